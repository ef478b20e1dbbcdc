#' @export
model_adapter.earth <- function(model, ...) {
  glm <- model$glm.list[[1]]
  classes <- if (is.character(model$levels)) model$levels
  default <- if (earth_lacks_probabilities(model)) "class" else "response"
  predict <- function(model, newdata, type = default, ...) {
    variables <- if (is.null(model$terms)) model$namesx else right_side_variables(model$terms)
    if (is.null(model$terms)) {
      newdata <- earth_columns(newdata, variables)
    }
    predicted <- on_rows_with(newdata, variables, function(rows) {
      stats::predict(model, rows, type = type, ...)
    })
    # Each class has a model of its own, so their probabilities need not sum to 1.
    if (type == "response" && length(classes) > 2 && is.matrix(predicted)) {
      predicted <- `colnames<-`(predicted / rowSums(predicted), classes)
    }
    if (NCOL(predicted) == 1) as.vector(predicted) else predicted
  }
  lacks_offset <- function(data) !is.null(model$call$offset) || is_offset_outside(model$terms, data)
  if (is.null(classes)) {
    family_adapter(predict, glm$family, glm$y, lacks_offset = lacks_offset)
  } else {
    new_adapter(
      predict,
      classes,
      is_binomial = if (default != "class") TRUE,
      lacks_offset = lacks_offset
    )
  }
}

#' The columns of a fit without a formula, in its order and under its names
#' @param data A container.
#' @param features A character vector.
#' @noRd
earth_columns <- function(data, features) {
  # earth numbers the columns of an unnamed matrix.
  is_invented <- !all(features %in% colnames(data)) &&
    identical(features, paste0(sub("1$", "", features[1]), seq_along(features)))
  columns <- match_features(data, if (is_invented) paste0("V", seq_along(features)) else features)
  stats::setNames(as.data.frame(as_model_frame(take_columns(data, columns))), features)
}

#' Whether a factor was fitted by least squares, whose scores are no probabilities
#' @param model An `earth`.
#' @noRd
earth_lacks_probabilities <- function(model) {
  family <- model$glm.list[[1]]$family$family
  is.character(model$levels) && !isTRUE(family %in% c("binomial", "quasibinomial"))
}

#' @export
model_support.earth <- function(model) {
  list(package = "earth", lacks_probabilities = earth_lacks_probabilities(model))
}
