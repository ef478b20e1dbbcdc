# Each fit shows what it keeps of its training rows in a record, a list with any of these elements:
#
# * `x`, `y`, `names`: their columns in a container, their numeric target, and their names.
# * `inputs`: a `function(data, call)` that makes such an `x` of the rows that `predict()` gets, if
#   they differ. `call` may have the `data` that the innermost fit got, and the `values` that it
#   gave.
# * `forest`: see `training-forests.R`.

record_of <- function(model, read = NULL) {
  read <- read %||% adapter_if_any(model)[["record"]] %||% frame_record
  # A fit may have been trimmed of whatever its predictions do not need.
  try_or(Filter(length, read(model)))
}

first_numbers <- function(y) {
  if (is.numeric(y)) as.double(if (is.matrix(y)) unclass(y)[, 1] else y)
}

# The record of a fit that keeps its model frame, as `lm()` does, or else its target `y`.
frame_record <- function(model, frame = model[["model"]], y = NULL, names = NULL) {
  if (!is.data.frame(frame) || !identical(attr(attr(frame, "terms"), "response"), 1L)) {
    return(list(y = y, names = names))
  }
  record <- list(x = take_columns(frame, -1), y = frame[[1]], names = attr(frame, "row.names"))
  terms <- stats::delete.response(attr(frame, "terms"))
  if (!all(vapply(as.list(attr(terms, "variables"))[-1], is.symbol, NA))) {
    # Of a basis, the first column will do.
    flat <- function(frame) {
      list2DF(lapply(frame, function(x) if (is.matrix(x)) unclass(x)[, 1] else x))
    }
    record$x <- flat(record$x)
    inputs <- function(data, call) {
      flat(stats::model.frame(terms, as_model_frame(data), na.action = stats::na.pass))
    }
  } else {
    inputs <- NULL
  }
  weights <- .subset2(frame, "(weights)")
  c(if (any(weights == 0)) lapply(record, take, weights != 0) else record, inputs = inputs)
}

# The record of a fit that keeps its predictions for the training rows, and its residuals.
fitted_record <- function(model) {
  fitted <- model$fitted.values
  list(
    x = cbind(fitted = as.matrix(fitted)[, 1]),
    inputs = function(data, call) {
      cbind(fitted = as.matrix(call[["values"]] %||% predict_by_adapter(model, data))[, 1])
    },
    y = fitted + model$residuals,
    names = rownames(as.matrix(fitted))
  )
}
