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
  predict <- function(model, newdata, ...) {
    probabilities <- predict_type("probs")(model, newdata, ...)
    if (nrow(newdata) == 1) t(probabilities) else probabilities
  }
  new_adapter(predict, if (length(model$lev) > 0) model$lev else model$lab)
}

#' @export
model_support.nnet <- function(model) list(package = "nnet")
