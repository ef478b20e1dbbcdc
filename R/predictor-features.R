# The features that the innermost fit gets, and the column that each is made from.

# The features that a model call hands to its fit.
# Gives a list of the fit's `reading`, the `columns` that it was given and their `features`.
capture_features <- function(engine_call, interceptor, data, mode = "capture", n_earlier = 0) {
  run <- function() suppressMessages(suppressWarnings(predict_raw(engine_call, data)))
  without_draws(intercept(interceptor, run(), mode, n_earlier = n_earlier)) %||%
    unreadable(interceptor$reason %||% "the predict function does not call predict() on the model")
}

# What a task's function hands to `predict()` for its model, or `NULL` unless it does so once.
rows_given_to_model <- function(task, data) {
  interceptor <- new_interceptor(1, FALSE, task$model_call)
  watched <- with_stand_ins(task$model_call, interceptor)
  if (!is.null(watched)) {
    intercept(interceptor, predict_raw(watched, data), "watch")
  }
  calls <- Filter(function(call) identical(call$model, task$model_call$model), interceptor$asked)
  if (length(calls) == 1) calls[[1]]$data
}

# Each feature's column where the structure of the code shows it, or else `NULL`.
# `seen`: a list: the fit's `reading`, and the names of the `columns` that it was given.
named_sources <- function(structure, seen, data) {
  columns <- match(seen$columns, colnames(data))
  if (isTRUE(structure$keeps_names) && !anyNA(columns) && !is.null(seen$columns)) {
    columns[seen$reading$source]
  } else if (isTRUE(structure$keeps_order) && length(seen$columns) %in% c(0, ncol(data))) {
    seen$reading$source
  }
}

# A task's one readable fit, for the measures that come from the fit itself.
# Gives a list: its `reading`, a function to `encode` data, the names of the `variables`, and the
# `source` of each feature among those. A feature that is not made from one column is a variable of
# its own. Signals `unreadable()` if there is no such fit.
local_inner_fit <- function(task, threads, frame = parent.frame()) {
  model <- task$model_call$model
  interceptor <- new_interceptor(threads, is_known_code(task), task$model_call)
  defer(function() clear_interceptor(interceptor), frame)
  interceptor$only <- if (is_known_model(task$adapter)) model
  engine_call <- with_stand_ins(task$model_call, interceptor)
  data <- frame_of(task$data, sort(telling_rows(task$data, max(1000, 2e6 %/% ncol(task$data)))))
  if (!is.null(engine_call) && !interceptor$is_known_code) {
    # Only running the code shows which fits it asks.
    ask <- function() intercept(interceptor, predict_raw(engine_call, data), "watch")
    try_or(without_draws(suppressMessages(suppressWarnings(ask()))))
  }
  if (interceptor$n_fits > 1) {
    unreadable("it is made of several fitted models")
  } else if (interceptor$n_fits == 0 && !is_readable(task$adapter)) {
    unreadable("the engine does not read ", describe_model(task))
  }
  complete <- setdiff(seq_len(nrow(data)), incomplete_rows(data))
  capture <- function(data) capture_features(engine_call, interceptor, data, "inspect")
  seen <- tryCatch(capture(data), modelparts_unreadable = function(error) NULL)
  # Gaps may be left out on the way, or be more than the engine can follow.
  if (!identical(seen$features$n_rows, nrow(data)) && length(complete) > 1) {
    data <- frame_of(data, complete)
  }
  structure <- call_structure(task, interceptor)
  if (is.null(seen) && task$origin == "user" && is_readable(task$adapter)) {
    # The function hides its features, as in an xgb.DMatrix with a base margin.
    # Those of the data may do.
    engine_call <- list(model = swap_fits(model, interceptor), predict = predict_by_adapter)
    engine_call$arguments <- list()
  }
  if (!identical(seen$features$n_rows, nrow(data))) {
    seen <- capture(data)
  }
  encode <- function(data) capture(data)$features
  source <- named_sources(structure, seen, data) %||% NA
  if (anyNA(source)) {
    traced <- traced_sources(encode, data, seen$features)
    source <- ifelse(
      is.na(rep_len(source, length(traced))),
      replace(traced, traced == 0, NA),
      source
    )
  }
  c(
    list(reading = seen$reading, encode = encode),
    name_features(source, seen$reading, column_names(data))
  )
}

# Give the features that have no column a variable of their own.
name_features <- function(source, reading, columns) {
  is_own <- is.na(source) & reading$used
  own <- unique(reading$features[is_own])
  # A feature that has replaced a column, as an imputed one has, is listed in the column's place.
  is_vacant <- own %in% columns & !match(own, columns) %in% source
  variables <- make.unique(c(columns, own[!is_vacant]), " ")
  places <- replace(match(own, columns), !is_vacant, length(columns) + seq_len(sum(!is_vacant)))
  source[is_own] <- places[match(reading$features[is_own], own)]
  list(variables = variables, source = source)
}

# The engine's description of who gets the credit for each feature.
players <- function(source, n_variables) {
  # A feature without a source is constant or unused, and earns nothing for the first variable.
  list(of_feature = replace(source, is.na(source), 1L), count = n_variables)
}
