# Reading an xgboost fit for the engine.

xgboost_engine <- function(model, finish) {
  new_engine(
    paste0(
      rep(c("", "modelparts_parsnip ", "modelparts_softmax "), 2),
      rep(c("", "xgboost "), each = 3),
      "xgb.Booster"
    ),
    read_xgboost,
    honoured = c(
      "outputmargin",
      "type",
      "validate_features",
      "iterationrange",
      "iteration_range",
      if (is_old_xgboost(model)) "reshape"
    ),
    # mlr3 passes it, and xgboost does not use it.
    ignored = "objective",
    plain_call = plain_xgboost_call,
    finish = finish,
    on_worker = xgboost_on_threads
  )
}

# The call for the margins of all trees. `xgb.importance()` counts those after an early stop too.
plain_xgboost_call <- function(call) {
  fit <- without_class(without_class(call$fit, "modelparts_parsnip"), "modelparts_softmax")
  arguments <- if (is_old_xgboost(fit)) {
    list(outputmargin = TRUE, reshape = TRUE)
  } else if (inherits(fit, "xgboost")) {
    list(type = "raw", iteration_range = "all")
  } else {
    list(outputmargin = TRUE, iterationrange = "all")
  }
  arguments$validate_features <- call$arguments$validate_features
  list(fit = fit, arguments = arguments)
}

# A copy with a number of threads. A plan with one worker runs on the user's own model.
xgboost_on_threads <- function(model, threads) {
  setting <- list(nthread = threads)
  if (!is_old_xgboost(model)) {
    return(xgboost::`xgb.model.parameters<-`(xgboost::xgb.copy.Booster(model), setting))
  }
  # Without its handle, the booster is rebuilt from its bytes.
  copy <- live_booster(`[<-`(live_booster(model), "handle", list(NULL)))
  copy$params$nthread <- threads
  getExportedValue("xgboost", "xgb.parameters<-")(copy, setting)
}

# The bytes of a booster whose trees are those that a call uses.
# `rounds`: the call's range of iterations, or `NULL`.
xgboost_dump <- function(model, rounds) {
  model <- live_booster(model)
  is_stopped <- !is.null(xgboost::xgb.attr(model, "best_iteration"))
  if (is_old_xgboost(model) && (is_stopped || !is.null(rounds))) {
    unreadable("this version of xgboost does not record which trees belong to which round")
  }
  if (!is.null(rounds) && !identical(rounds, "all")) {
    unreadable("predict() is told to use only some of the trees")
  }
  if (is_stopped && !is.null(rounds)) {
    model <- xgboost::`xgb.attr<-`(xgboost::xgb.copy.Booster(model), "best_iteration", NULL)
  }
  xgboost::xgb.save.raw(model, "ubj")
}

# `arguments`: a named list: those of `predict()`.
read_xgboost <- function(model, data, arguments, threads) {
  is_linked <- read_type(arguments$type, c("response", "raw")) == "response" &&
    !isTRUE(arguments$outputmargin)
  dump <- xgboost_dump(model, arguments$iterationrange %||% arguments$iteration_range)
  booster <- checked(.Call(wrap__read_xgboost, dump, threads))
  # Finding the objective takes as long as reading a small model.
  may_give_labels <- is_linked && booster$model$n_outputs > 1
  if (may_give_labels && !inherits(model, "modelparts_softmax")) {
    if (xgboost_facts(model)$objective == "multi:softmax") {
      release_handle(booster$model$handle)
      unreadable("predict() gives the labels of multi:softmax")
    }
  }
  features <- xgboost_features(model)
  is_by_name <- arguments$validate_features %||% inherits(model, "xgboost")
  source <- if (isTRUE(is_by_name) && length(features) > 0 && !is.null(colnames(data))) {
    named_inputs(features, data)$source
  } else {
    seq_len(ncol(data))
  }
  if (booster$model$family != "trees") {
    return(linear_booster_reading(linked_if(booster$model, is_linked), data, source))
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

linear_booster_reading <- function(model, data, source) {
  encoding <- column_encoding(data, source)
  encode <- encoding$encode
  # A missing value adds nothing.
  filled <- function(values) if (anyNA(values)) replace(values, is.na(values), 0) else values
  encoding$encode <- function(data) {
    if (is.data.frame(data) && any(vapply(.subset(data, source), is.factor, NA))) {
      unreadable("a linear booster is given a factor")
    }
    rapply(encode(data), filled, how = "replace")
  }
  new_reading(model, encoding, tolerance = 1e-6, never_missing = TRUE)
}
