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

#' @inheritParams read_model
#' @noRd
read_xgboost <- function(model, data, threads, tuning) {
  booster <- checked(.Call(wrap__read_xgboost, xgboost::xgb.save.raw(model, "ubj"), threads))
  # Of xgboost's two classes, only this one looks at column names.
  tuning$origin <- if (inherits(model, "xgboost")) "adapter" else tuning$origin
  source <- matrix_source(data, xgboost::getinfo(model, "feature_name"), tuning)
  if (is.data.frame(data)) {
    needed <- checked(.Call(wrap__level_counts, booster$model$handle))
    for (at in which(needed[seq_along(source)] > 0)) {
      column <- get_column(data, source[at])
      if (is.factor(column)) check_level_count(column, needed[at], names(data)[source[at]])
    }
  }
  convert <- function(values) if (is.factor(values)) as.integer(values) - 1L else as_feature(values)
  c(
    booster$model,
    column_encoding(source, absent = NA_real_, convert),
    list(gain = booster$gain, tolerance = 1e-5, never_missing = TRUE)
  )
}
