# A model call is all that it takes to predict, as a plain list:
#
# * `model`, `predict`, `arguments`: the prediction is `predict(model, newdata, <arguments>)`.
# * `output`: a layout into which the answer is then brought, or `NULL`.
#
# The predict function of our explainers holds these, without the model, as its `settings`.

#' The predict function of an explainer
#' @param model_call A model call.
#' @param layout A layout into which to bring its predictions, or `NULL`.
#' @noRd
explainer_function <- function(model_call, layout) {
  # The function of another of our explainers keeps its own layout, and gets ours on top.
  if (!is.null(model_call$output)) {
    inner <- explainer_function(replace(model_call, "output", list(NULL)), model_call$output)
    model_call <- list(predict = inner, arguments = list())
  }
  settings <- structure(
    class = "modelparts_settings",
    list(
      format = 2L,
      # The adapters are not saved with an explainer, so that it gains from later releases.
      predict = if (!identical(model_call$predict, predict_by_adapter)) model_call$predict,
      arguments = model_call$arguments,
      output = layout
    )
  )
  predict <- function(model, newdata, ...) stats::predict(settings, model, newdata, ...)
  # An environment under the namespace loads the package when a saved explainer is opened.
  environment(predict) <- list2env(list(settings = settings), parent = topenv())
  structure(predict, class = c("modelparts_predict", "function"))
}

# Saved explainers call this, so its arguments must stay as they are.
#' @export
predict.modelparts_settings <- function(object, model, newdata, ...) {
  predict_raw(settings_call(object, model, list(...)), newdata)
}

#' @param settings A list of class `modelparts_settings`.
#' @param model A fitted model.
#' @param arguments A named list, which overrules that of the settings.
#' @noRd
settings_call <- function(settings, model, arguments) {
  if (settings$format > 2) {
    fail(
      "format",
      "This explainer was saved by a later version of modelparts. Please update the package."
    )
  }
  list(
    model = model,
    predict = settings$predict %||% predict_by_adapter,
    arguments = replace(settings$arguments, names(arguments), arguments),
    output = settings$output
  )
}

#' The model call for any explainer's predict function
#' @param predict A function.
#' @param model A fitted model.
#' @param arguments A named list: further arguments for it.
#' @noRd
new_model_call <- function(predict, model, arguments) {
  if (!inherits(predict, "modelparts_predict")) {
    return(list(model = model, predict = predict, arguments = arguments, output = NULL))
  }
  held <- environment(predict)
  settings_call(held$settings %||% format_1_settings(held), model, arguments)
}

#' The settings of an explainer that was saved in format 1
#'
#' Its predict function, which DALEX may call as it stands, also needs `call_predict()`,
#' `read_predictions()` and `adapter_of()` under these names.
#' @param held The environment of that function.
#' @noRd
format_1_settings <- function(held) {
  list(
    format = 1L,
    predict = if (home_package(held$predict) != "modelparts") held$predict,
    arguments = held$arguments,
    output = held$layout
  )
}

#' A model call's predictions, as the explainer's predict function gives them
#' @param model_call A model call.
#' @param data A container.
#' @noRd
predict_raw <- function(model_call, data) {
  raw <- call_predict(model_call$predict, model_call$model, data, model_call$arguments)
  layout <- model_call$output
  if (is.null(layout)) {
    return(raw)
  }
  predicted <- read_predictions(raw, layout, nrow(data))
  if (ncol(predicted) == 1) drop(predicted) else `colnames<-`(predicted, layout$classes)
}
