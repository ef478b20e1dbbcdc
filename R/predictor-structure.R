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
# * `is_bare`: whether no framework is around the fit.
# * `keeps_names`: whether a column that has the name of one of the data is made from that one.
# * `keeps_order`: whether columns that have lost their names are in the data's order.
# * `may_hide_draws`: whether the outer code may put R's generator back after the fit's draws.
# * `mixed_columns`: the framework's.
# * `finish`: `NULL` if the fit's predictions are at most picked or complemented. Otherwise a
#   `function(values, offset)` that is applied to them first. `hides_link`: whether that is the
#   user's.
call_structure <- function(task, interceptor) {
  is_known <- is_known_code(task)
  own <- if (!is_known && task$origin == "user") read_own_function(task$model_call)
  adapter <- if (is_known) task$adapter else adapter_at(interceptor, own$model)
  framework <- adapter[["framework"]]
  is_bare <- is_readable(adapter)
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
      keeps_order = is_bare && is_known,
      may_hide_draws = task$origin == "adapter",
      mixed_columns = framework$mixed_columns,
      finish = if (!is.null(inverse)) with_offset_added(inverse) else own$finish %||% last_step,
      hides_link = !is.null(own$finish)
    )
  }
}

with_offset_added <- function(inverse) {
  force(inverse)
  function(values, offset) inverse(values + offset)
}
