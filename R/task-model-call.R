# A model call is all that it takes to predict, as a plain list:
#
# * `model`, `predict`, `arguments`: the prediction is `predict(model, newdata, <arguments>)`.
# * `adapter`: the model's, if it is at hand.
# * `output`: a layout into which the answer is then brought, or `NULL`.
#
# The predict function of our explainers holds these, without the model, as its `settings`.

# The predict and residual functions of an explainer.
# `...`: further settings: the `data`, if `row_values()` go with them; the `offset_column` that
#   holds the offset, and whether the explainer `adds_offset` as a column that the model must not
#   get; the `role_columns` that the model gets, but which are no variables; and the `strings` from
#   `string_levels()`.
explainer_functions <- function(model_call, layout, ...) {
  # The function of another of our explainers keeps its own layout, and gets ours on top.
  if (!is.null(model_call$output)) {
    inner <- explainer_functions(replace(model_call, "output", list(NULL)), model_call$output)
    model_call <- list(predict = inner$predict_function, arguments = list())
  }
  settings <- list(
    format = 2L,
    # The adapters are not saved with an explainer, so that it gains from later releases.
    predict = if (!identical(model_call$predict, predict_by_adapter)) model_call$predict,
    method = if (identical(model_call$predict, predict_by_adapter)) {
      outside_method(model_call$model)
    },
    arguments = model_call$arguments,
    output = layout,
    ...
  )
  # An environment under the namespace loads the package when a saved explainer is opened.
  held <- list2env(
    list(settings = structure(settings, class = "modelparts_settings")),
    parent = topenv()
  )
  predict <- function(model, newdata, ...) stats::predict(settings, model, newdata, ...)
  residuals <- function(model, data, y, ...) stats::residuals(settings, model, data, y, ...)
  list(
    predict_function = structure(
      `environment<-`(predict, held),
      class = c("modelparts_predict", "function")
    ),
    residual_function = `environment<-`(residuals, held)
  )
}

# Saved explainers call these two, so their arguments must stay as they are.
#' @export
predict.modelparts_settings <- function(object, model, newdata, ...) {
  model_call <- settings_call(object, model, list(...))
  values <- new_row_values(object, newdata, names(model_call$arguments))
  newdata <- without_carried(newdata, object)
  if (is.null(object[["predict"]]) && !is.function(model) && is_container(newdata)) {
    newdata <- with_string_levels(as_plain_numbers(newdata), object$strings)
    model_call$adapter <- adapter_of(model)
    newdata <- conform_data(newdata, model, model_call$adapter)
  }
  predict_raw(model_call, with_row_values(newdata, values))
}

#' @export
residuals.modelparts_settings <- function(object, model, data, y, predict_function = NULL, ...) {
  predicted <- if (is.null(predict_function)) {
    stats::predict(object, model, data)
  } else {
    predict_function(model, data)
  }
  if (is.matrix(predicted)) {
    1 - predicted[cbind(seq_along(y), as.integer(y))]
  } else if (is_class_like(predicted)) {
    as.double(as.character(y) != predicted)
  } else {
    y - predicted
  }
}

# The values that go with rows, if they are an explainer's own or hold them as columns.
# `given`: the values that the caller gives, and which are not needed.
new_row_values <- function(settings, newdata, given = character()) {
  values <- row_values(settings[["data"]])
  values <- values[setdiff(names(values)[!is_role_value(values)], given)]
  lacking <- names(values)
  if ("offset" %in% lacking && isTRUE(settings$offset_column %in% colnames(newdata))) {
    values$offset <- as.double(as_plain_numbers(get_column(newdata, settings$offset_column)))
    lacking <- setdiff(lacking, "offset")
  }
  own <- with_row_values(settings[["data"]], NULL)
  if (length(lacking) > 0 && !identical(own, without_carried(newdata, settings))) {
    fail(
      "offset",
      c(
        "The explainer has {.arg {lacking}} for its own rows only, and these are other rows.",
        i = "Pass {.arg {lacking}} for them too.",
        i = if ("offset" %in% lacking) "Or give {.fn as_explainer} the name of the offset's column."
      )
    )
  }
  roles <- settings[["role_columns"]]
  roles <- roles[!paste0(role_mark, roles) %in% given]
  if (length(roles) == 0) {
    return(values)
  }
  if (!all(roles %in% colnames(newdata))) {
    fail("data", "The rows lack {.val {setdiff(roles, colnames(newdata))}}, which the model needs.")
  }
  c(values, as_role_values(newdata, roles))
}

# Rows without the columns that only hold their `row_values()`.
without_carried <- function(data, settings) {
  is_added <- isTRUE(settings$adds_offset) && settings$offset_column %in% colnames(data)
  without_columns(data, c(if (is_added) settings$offset_column, settings[["role_columns"]]))
}

# `arguments`: a named list, which overrules that of the settings.
settings_call <- function(settings, model, arguments) {
  if (settings$format > 2) {
    fail(
      "format",
      "This explainer was saved by a later version of modelparts. Please update the package."
    )
  }
  check_outside_method(model, settings[["method"]])
  list(
    model = model,
    predict = settings$predict %||% predict_by_adapter,
    arguments = replace(settings$arguments, names(arguments), arguments),
    output = settings$output
  )
}

# The model call for any explainer's predict function.
# `arguments`: a named list: further arguments for it.
new_model_call <- function(predict, model, arguments) {
  if (!inherits(predict, "modelparts_predict")) {
    return(list(model = model, predict = predict, arguments = arguments, output = NULL))
  }
  settings_call(settings_of(predict), model, arguments)
}

# The settings of one of our explainers, or `NULL`.
settings_of <- function(predict) {
  if (inherits(predict, "modelparts_predict")) {
    environment(predict)$settings %||% format_1_settings(environment(predict))
  }
}

# The settings of an explainer that was saved in format 1. Its predict function, which DALEX may
# call as it stands, also needs `call_predict()`, `read_predictions()` and `adapter_of()` under
# these names.
format_1_settings <- function(held) {
  list(
    format = 1L,
    predict = if (home_package(held$predict) != "modelparts") held$predict,
    arguments = held$arguments,
    output = held$layout
  )
}

# A model call's predictions, as the explainer's predict function gives them.
predict_raw <- function(model_call, data) {
  values <- row_values(data)
  rows <- with_role_columns(with_row_values(data, NULL), values)
  values <- values[!is_role_value(values)]
  arguments <- replace(model_call$arguments, names(values), values)
  if (!is.null(model_call$adapter) && ".adapter" %in% names(formals(model_call$predict))) {
    arguments$.adapter <- model_call$adapter
  }
  ask <- function() call_predict(model_call$predict, model_call$model, rows, arguments)
  raw <- if (is.null(model_call$on_error)) {
    ask()
  } else {
    withCallingHandlers(ask(), error = model_call$on_error)
  }
  layout <- model_call$output
  if (is.null(layout)) {
    return(raw)
  }
  predicted <- read_predictions(raw, layout, nrow(data))
  if (ncol(predicted) == 1) drop(predicted) else `colnames<-`(predicted, layout$classes)
}
