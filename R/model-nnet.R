#' @export
model_adapter.nnet <- function(model, ...) {
  convert <- if (is.null(model$terms)) {
    function(data) as_model_matrix(data, NULL)
  } else {
    as_model_frame
  }
  n_outputs <- model$n[3]
  codes <- if (model$softmax) colnames(model$fitted.values) %||% seq_len(n_outputs) else 0:1
  is_classifier <- model$softmax || model$entropy && n_outputs == 1
  adapter <- new_adapter(predict_type("raw", convert), model$lev %||% if (is_classifier) codes)
  # A logistic output fitted by least squares may be either.
  if (is.null(adapter$classes) && model$nsunits == model$nunits) {
    adapter$type <- NULL
  }
  adapter
}

#' @export
model_adapter.multinom <- function(model, ...) {
  has_offset <- !is.null(attr(model$terms, "offset"))
  predict <- function(model, newdata, ...) {
    # The offset is an input of the network, which predict() does not fill.
    if (has_offset) {
      fail(
        "model",
        c(
          "nnet cannot predict from a {.fn multinom} fit with an offset.",
          i = predict_function_advice
        )
      )
    }
    predicted <- predict_type("probs")(model, newdata, ...)
    if (nrow(newdata) == 1 && is.numeric(predicted)) t(predicted) else predicted
  }
  new_adapter(
    predict,
    if (length(model$lev) > 0) model$lev else model$lab,
    lacks_offset = function(data) has_offset
  )
}

#' @export
model_support.nnet <- function(model) list(package = "nnet")
