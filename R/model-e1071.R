#' @export
model_adapter.svm <- function(model, ...) {
  is_classifier <- model$type < 2
  predict <- function(model, newdata, ...) {
    if (is.null(model$terms)) {
      newdata <- as_model_matrix(newdata, colnames(model$SV))
    }
    on_complete_rows(used_columns(model, newdata), function(rows) {
      predicted <- stats::predict(model, rows, probability = is_classifier && model$compprob, ...)
      attr(predicted, "probabilities") %||% predicted
    })
  }
  if (!is_classifier) {
    return(new_adapter(predict))
  }
  new_adapter(predict, model$levels[sort(model$labels)], columns = model$levels[model$labels])
}

#' @export
model_support.svm <- function(model) {
  list(package = "e1071", lacks_probabilities = !model$compprob)
}
