# The explainer that a task is made from.

#' An explainer whose target and predictions are as the user has them
#' @inheritParams as_explainer
#' @noRd
new_explainer <- function(
  model,
  data,
  y,
  predict_function = NULL,
  weights = NULL,
  type = NULL,
  label = NULL
) {
  if (!is.null(type)) {
    check_choice(type, task_types)
  }
  explainer <- list(
    model = model,
    data = data,
    y = column_or_values(y, data, "y"),
    predict_function = predict_function %||% predict_by_adapter,
    weights = column_or_values(weights, data, "weights"),
    label = check_string(label %||% sub("^_", "", class(model)[1]), "label"),
    class = class(model),
    residual_function = explainer_residuals,
    model_info = structure(
      list(package = class(model)[1], ver = "", type = type),
      class = "model_info"
    )
  )
  explainer$data <- without_column(data, y)
  if (rlang::is_string(weights) && !uses_column(explainer, weights)) {
    explainer$data <- without_column(explainer$data, weights)
  }
  structure(explainer, class = c("modelparts_explainer", "explainer"))
}

#' Whether the model predicts otherwise, or not at all, without a column
#' @param explainer An explainer.
#' @param name A string.
#' @noRd
uses_column <- function(explainer, name) {
  rows <- take_rows(explainer$data, spread_rows(nrow(explainer$data), 100))
  attempt <- function(data) {
    code <- function() suppressWarnings(explainer$predict_function(explainer$model, data))
    tryCatch(without_draws(code(), seed = 1), error = function(error) NULL)
  }
  without <- attempt(without_column(rows, name))
  with <- attempt(rows)
  is.null(without) || !is.null(with) && !identical(with, without)
}

#' The residuals that DALEX's diagnostics ask an explainer for
#' @param model,data,y,predict_function The elements of an explainer.
#' @noRd
explainer_residuals <- function(model, data, y, predict_function) {
  predicted <- predict_function(model, data)
  if (is.matrix(predicted)) 1 - predicted[cbind(seq_along(y), as.integer(y))] else y - predicted
}
