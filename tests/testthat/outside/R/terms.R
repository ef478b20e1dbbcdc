sum_of_terms <- function(slope, by_level) {
  structure(list(slope = slope, by_level = by_level), class = "sum_of_terms")
}

predict.sum_of_terms <- function(object, newdata, ...) {
  shift <- object$by_level[as.character(newdata$kind)]
  exp(0.2 + object$slope * newdata$a + sin(newdata$b) + shift + 0.3 * newdata$a * newdata$c^2)
}

# nolint next: object_name_linter.
model_adapter.sum_of_terms <- function(model, ...) {
  terms <- list(a = model$slope, b = sin, kind = model$by_level, list(a = 0.3, c = function(x) x^2))
  list(
    predict = function(model, newdata, ...) predict(model, newdata),
    engine = modelparts::engine_terms(terms, 0.2, "log")
  )
}
