# What can be proved about the code between the data and the innermost predict(), without running
# it.

# Whether the code around a task's fit is ours or of a package whose source we have read.
is_known_code <- function(task) {
  model <- task$model_call$model
  is_known_model(task$adapter) &&
    switch(
      task$origin,
      adapter = has_our_adapter(model) ||
        is_stated_call(task$model_call) && is.null(task$adapter[["prepare"]]),
      dalex = TRUE,
      user = home_package(yhat_method(task$model_call$predict, model)) == "DALEXtra" &&
        is.null(attr(model, "encoder"))
    )
}

# What is proved about a task's model call.
# Gives `NULL`, unless the columns that the fit gets are made row by row, and so are the task's
# predictions from the fit's. Then a list:
#
# * `is_bare`: whether no framework or encoder is around the fit.
# * `keeps_names`: whether a column that has the name of one of the data is made from that one.
# * `keeps_order`: whether columns that have lost their names are in the data's order.
# * `may_hide_draws`: whether the outer code may put R's generator back after the fit's draws.
# * `mixed_columns`: the framework's or the encoder's.
# * `finish`: `NULL` if the fit's predictions are at most picked or complemented. Otherwise a
#   `function(values, offset)` that is applied to them first. `hides_link`: whether that is the
#   user's.
#
# A part of a sum also has its `choice`, and the count of the `n_earlier_calls` of `predict()`.
call_structure <- function(task, interceptor) {
  if (is_known_code(task)) {
    return(structure_around(task$adapter, task))
  }
  own <- if (task$origin == "user") own_form(task, interceptor)
  if (isTRUE(own$is_single)) structure_around(adapter_at(interceptor, own$models[[1]]), task, own)
}

# What holds for each of a number of calls of `predict()`, or `NULL` unless the task's predictions
# are proved to be linear in their answers.
sum_structure <- function(task, interceptor, n_calls) {
  own <- if (!is_known_code(task)) own_form(task, interceptor)
  if (!isTRUE(own$is_linear) || length(own$models) != n_calls) {
    return(NULL)
  }
  each <- lapply(own$models, function(model) {
    structure_around(adapter_at(interceptor, model), task, own)
  })
  if (all(lengths(each) > 0)) {
    mixers <- Filter(Negate(is.null), lapply(each, `[[`, "mixed_columns"))
    list(
      is_bare = all(vapply(each, `[[`, NA, "is_bare")),
      keeps_names = all(vapply(each, `[[`, NA, "keeps_names")),
      mixed_columns = function(data) unlist(lapply(mixers, function(mixed) mixed(data)))
    )
  }
}

own_form <- function(task, interceptor) {
  model_call <- task$model_call
  is_guessed <- isTRUE(task$adapter$guessed) && identical(model_call$predict, predict_by_adapter)
  if (is_guessed && task$origin == "adapter") {
    # That is all that the adapter of an unknown class does.
    ask <- function(model, rows) stats::predict(model, rows)
    model_call$predict <- `environment<-`(ask, globalenv())
  }
  if (task$origin == "user" || is_guessed) {
    read_own_function(model_call, task$data, function(model) adapter_at(interceptor, model))
  }
}

# `own`: what `read_own_function()` gives, or `NULL` for known code.
structure_around <- function(adapter, task, own = NULL) {
  is_encoded <- isTRUE(own$is_encoded)
  # What a framework says of the columns does not hold for features that are made of them.
  if (is_encoded && !is_readable(adapter)) {
    return(NULL)
  }
  framework <- adapter[["framework"]]
  is_bare <- is_readable(adapter) && !is_encoded
  is_usual <- task$origin != "adapter" || identical(task$model_call$predict, predict_by_adapter)
  # Only our adapter hides such draws, which the engine could not replay.
  hides_draws <- task$origin == "adapter" || !isTRUE(framework$draws_on_ties)
  values <- names(row_values(task$data))
  inverse <- if (identical(values, "offset") && task$origin == "adapter" && is_bare) {
    if (!is.null(task$adapter[["offset"]])) {
      offset_inverse(task$adapter, task$model_call$arguments[["type"]])
    }
  }
  is_plain <- task$origin == "adapter" && is.null(task$model_call$arguments[["type"]])
  last_step <- if (is_plain) task$adapter$engine$finish
  knows_values <- is.null(values) || !is.null(inverse)
  if (is_usual && knows_values && hides_draws && is_rowwise(adapter, task$data)) {
    list(
      is_bare = is_bare,
      keeps_names = is_bare || isTRUE(framework$keeps_names),
      keeps_order = is_bare && is.null(own),
      may_hide_draws = task$origin == "adapter",
      mixed_columns = if (is_encoded) function(data) own$mixed else framework$mixed_columns,
      finish = if (!is.null(inverse)) with_offset_added(inverse) else own$finish %||% last_step,
      hides_link = !is.null(own$finish)
    )
  }
}

with_offset_added <- function(inverse) {
  force(inverse)
  function(values, offset) inverse(values + offset)
}
