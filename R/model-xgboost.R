#' @export
model_adapter.xgb.Booster <- function(model, ...) {
  learner <- xgboost::xgb.config(model)$learner
  objective <- learner$objective$name
  features <- xgboost::getinfo(model, "feature_name")
  predict <- function(model, newdata, ...) {
    if ("c" %in% xgboost::getinfo(model, "feature_type") && is.data.frame(newdata)) {
      return(stats::predict(model, take_columns(newdata, match_features(newdata, features)), ...))
    }
    stats::predict(model, as_model_matrix(newdata, features), ...)
  }
  n_classes <- max(as.integer(learner$learner_model_param$num_class), 2)
  is_classifier <- grepl("^(binary|multi):", objective)
  classes <- attr(model, "metadata")$y_levels %||% if (is_classifier) seq_len(n_classes) - 1
  adapter <- switch(
    objective,
    "survival:cox" = new_adapter(predict, type = "survival"),
    "survival:aft" = new_adapter(function(...) -predict(...), type = "survival"),
    "binary:logitraw" = new_adapter(function(...) stats::plogis(predict(...)), classes),
    "multi:softmax" = new_adapter(
      function(...) softmax(predict(..., outputmargin = TRUE)),
      classes
    ),
    # Its target may be classes or shares.
    "reg:logistic" = new_adapter(predict, type = NULL),
    new_adapter(predict, classes)
  )
  c(adapter, list(features = features))
}

#' @param margins A numeric matrix.
#' @noRd
softmax <- function(margins) {
  odds <- exp(margins - apply(margins, 1, max))
  odds / rowSums(odds)
}

#' @export
model_support.xgb.Booster <- function(model) {
  list(
    package = "xgboost",
    classes = paste0(
      rep(c("", "modelparts_parsnip "), 2),
      rep(c("", "xgboost "), each = 2),
      "xgb.Booster"
    ),
    read = read_xgboost,
    honoured = c("outputmargin", "type", "validate_features"),
    # mlr3 passes it, and xgboost does not use it.
    ignored = "objective",
    # A plan with one worker runs in the user's own process, on the user's own model.
    on_worker = function(model, threads) {
      xgboost::`xgb.model.parameters<-`(xgboost::xgb.copy.Booster(model), list(nthread = threads))
    },
    dalex_gives_numbers = TRUE
  )
}

#' @param model An `xgb.Booster`.
#' @param data A container.
#' @param arguments A named list: those of `predict()`.
#' @param threads A count.
#' @noRd
read_xgboost <- function(model, data, arguments, threads) {
  is_linked <- read_type(arguments$type, c("response", "raw")) == "response" &&
    !isTRUE(arguments$outputmargin)
  booster <- checked(.Call(wrap__read_xgboost, xgboost::xgb.save.raw(model, "ubj"), threads))
  features <- xgboost::getinfo(model, "feature_name")
  is_by_name <- arguments$validate_features %||% inherits(model, "xgboost")
  source <- if (isTRUE(is_by_name) && length(features) > 0 && !is.null(colnames(data))) {
    named_inputs(features, data)$source
  } else {
    seq_len(ncol(data))
  }
  if (is.data.frame(data)) {
    needed <- checked(.Call(wrap__level_counts, booster$model$handle))
    for (at in which(needed[seq_along(source)] > 0)) {
      column <- get_column(data, source[at])
      if (is.factor(column)) check_level_count(column, needed[at], names(data)[source[at]])
    }
  }
  convert <- function(values) if (is.factor(values)) as.integer(values) - 1L else as_feature(values)
  new_reading(
    linked_if(booster$model, is_linked),
    column_encoding(data, source, absent = NA_real_, convert),
    gain = booster$gain,
    tolerance = 1e-6,
    never_missing = TRUE
  )
}
