# The explainer that a task is made from.

# An explainer whose target and predictions are as the user has them.
# `arguments`: a named list: further arguments for the predict function.
new_explainer <- function(
  model,
  data,
  y,
  predict_function = NULL,
  weights = NULL,
  type = NULL,
  label = NULL,
  arguments = list(),
  cluster = NULL,
  held_out = NULL
) {
  explainer <- list(
    model = model,
    data = data,
    y = column_or_values(y, data, "y"),
    predict_function = predict_function %||% predict_by_adapter,
    weights = column_or_values(weights, data, "weights"),
    label = check_string(label %||% sub("^_", "", class(model)[1]), "label"),
    class = class(model),
    y_name = if (rlang::is_string(y)) y,
    model_info = structure(
      list(package = class(model)[1], ver = "", type = type),
      class = "model_info"
    )
  )
  explainer$cluster <- column_or_values(cluster, data, "cluster")
  explainer$held_out <- held_out
  explainer$data <- without_columns(data, if (rlang::is_string(y)) y)
  for (name in Filter(rlang::is_string, list(weights, arguments[["offset"]], cluster))) {
    if (!uses_column(explainer, name, split_arguments(arguments, data))) {
      explainer$data <- without_columns(explainer$data, name)
    }
  }
  structure(explainer, class = c("modelparts_explainer", "explainer"))
}

# Those of the columns that are set aside which the predictions need.
needed_roles <- function(explainer, roles, arguments) {
  aside <- intersect(roles$aside, column_names(explainer$data))
  # The user's own function may need more than the adapter does.
  for (needed in list(roles$used, union(roles$used, roles$required))) {
    rest <- setdiff(aside, needed)
    if (length(rest) == 0 || !uses_column(explainer, rest, arguments)) {
      return(intersect(aside, needed))
    }
  }
  aside
}

# Whether the model predicts otherwise, or not at all, without some columns.
uses_column <- function(explainer, names, arguments) {
  model_call <- new_model_call(explainer$predict_function, explainer$model, arguments$constant)
  needs_columns(model_call, with_row_values(explainer$data, arguments$per_row), names)
}

needs_columns <- function(model_call, data, names) {
  data <- take_rows(data, spread_rows(nrow(data), 100))
  attempt <- function(columns) {
    rows <- with_row_values(columns, row_values(data))
    try_or(without_draws(suppressWarnings(predict_raw(model_call, rows)), seed = 1))
  }
  without <- attempt(without_columns(data, names))
  with <- attempt(data)
  is.null(without) || !is.null(with) && !identical(with, without)
}
