# What can be proved about the code between the data and the innermost predict(), without running
# it.

#' Whether the code around a task's fit is ours or of a package whose source we have read
#' @param task A task.
#' @noRd
is_known_code <- function(task) {
  model <- task$model_call$model
  is_known_model <- is_readable(model) || !is.null(model_support(model)$swap)
  is_known_model &&
    switch(
      task$origin,
      adapter = home_package(find_method("model_adapter", model, "modelparts")) == "modelparts",
      dalex = TRUE,
      user = home_package(yhat_method(task$model_call$predict, model)) == "DALEXtra" &&
        is.null(attr(model, "encoder"))
    )
}

#' What is proved about a task's model call
#' @param task A task.
#' @return `NULL`, unless each column that the fit gets is made row by row from one of the data, and
#'   its predictions are at most picked or complemented. Then a list of flags:
#'
#' * `is_bare`: whether no framework is around the fit.
#' * `keeps_names`: whether a column that has the name of one of the data is made from that one.
#' * `keeps_order`: whether columns that have lost their names are in the data's order.
#' @noRd
call_structure <- function(task) {
  is_known <- is_known_code(task)
  model <- if (is_known) {
    task$model_call$model
  } else if (task$origin == "user") {
    predicted_model(task$model_call)
  }
  support <- model_support(model)
  is_usual <- task$origin != "adapter" || identical(task$model_call$predict, predict_by_adapter)
  # Only our adapter hides such draws, which the engine could not replay.
  hides_draws <- task$origin == "adapter" || !isTRUE(support$draws_on_ties)
  if (
    is_usual && is.null(row_values(task$data)) && hides_draws && is_columnwise(model, task$data)
  ) {
    is_bare <- is_readable(model)
    list(
      is_bare = is_bare,
      keeps_names = is_bare || isTRUE(support$keeps_names),
      keeps_order = is_bare && is_known
    )
  }
}
