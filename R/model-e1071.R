#' @export
model_adapter.svm <- function(model, ...) {
  is_classifier <- model$type < 2
  ask <- function(model, newdata, probability, ...) {
    if (is.null(model$terms)) {
      newdata <- as_model_matrix(newdata, colnames(model$SV))
    }
    on_complete_rows(used_columns(model, newdata), function(rows) {
      predicted <- stats::predict(model, rows, probability = probability, ...)
      attr(predicted, "probabilities") %||% predicted
    })
  }
  predict <- function(model, newdata, ...) {
    ask(model, newdata, is_classifier && model$compprob, ...)
  }
  if (!is_classifier) {
    return(new_adapter(predict))
  }
  new_adapter(
    predict,
    model$levels[sort(model$labels)],
    columns = model$levels[model$labels],
    # Its labels come from the decision values.
    decide = if (model$compprob) function(model, newdata, ...) ask(model, newdata, FALSE, ...)
  )
}

#' @export
model_support.svm <- function(model) {
  list(package = "e1071", lacks_probabilities = !model$compprob)
}

#' @export
model_adapter.naiveBayes <- function(model, ...) {
  is_seen <- as.vector(model$apriori > 0)
  predict <- function(model, newdata, type = "raw", ...) {
    # A class without rows has no mean, which would make every probability missing.
    model$levels <- model$levels[is_seen]
    model$apriori <- model$apriori[is_seen]
    model$tables <- lapply(model$tables, take, is_seen)
    # predict() would go on without a column that it does not find.
    newdata <- take_columns(newdata, match_features(newdata, names(model$tables)))
    newdata <- stats::setNames(as.data.frame(as_model_frame(newdata)), names(model$tables))
    stats::predict(model, newdata, type = type, ...)
  }
  levels <- lapply(model$tables[!model$isnumeric], colnames)
  new_adapter(
    predict,
    names(model$apriori)[is_seen],
    levels = Filter(function(x) !identical(x, c("FALSE", "TRUE")), levels),
    numeric = names(model$tables)[model$isnumeric]
  )
}

#' @export
model_support.naiveBayes <- function(model) list(package = "e1071")
