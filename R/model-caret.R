# caret's own models, knn3 and knnreg. framework-caret.R has train().

#' @export
model_adapter.knn3 <- function(model, ...) {
  predict <- function(model, newdata, type = "prob", ...) {
    # An unused level would shift the names of the columns.
    model$learn$y <- factor(model$learn$y)
    # It draws to break ties between labels, which says nothing about the probabilities.
    without_draws(predict_knn(model, newdata, type = type, ...))
  }
  new_adapter(predict, levels(factor(model$learn$y)), features = knn_features(model))
}

#' @export
model_adapter.knnreg <- function(model, ...) {
  new_adapter(predict_knn, features = knn_features(model))
}

#' @param model A `knn3` or a `knnreg`.
#' @param newdata A container.
#' @param ... Further arguments of `predict()`.
#' @noRd
predict_knn <- function(model, newdata, ...) {
  ask <- function(rows) stats::predict(model, rows, ...)
  if (is.null(model$terms)) {
    return(on_complete_rows(as_model_matrix(newdata, knn_features(model)), ask))
  }
  on_rows_with(newdata, right_side_variables(model$terms), function(rows) {
    # knnreg ignores its `xlevels`, and neither model records those of strings.
    rows <- recode_columns(rows, model$xlevels, function(column, levels, name) {
      factor(column, levels, ordered = attr(model$terms, "dataClasses")[[name]] == "ordered")
    })
    ask(with_dummy_levels(rows, model$terms, colnames(model$learn$X)))
  })
}

#' @param model A `knn3` or a `knnreg`.
#' @noRd
knn_features <- function(model) if (is.null(model$terms)) colnames(model$learn$X)

#' @export
model_support.knn3 <- function(model) list(package = "caret")

#' @export
model_support.knnreg <- model_support.knn3
