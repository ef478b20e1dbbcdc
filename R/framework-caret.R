#' @export
model_adapter.train <- function(model, ...) {
  is_classifier <- model$modelType == "Classification"
  inner <- model_support(model$finalModel)
  needs_complete_rows <- isTRUE(inner$needs_complete_rows) &&
    is.null(model$recipe) &&
    !any(grepl("Impute", names(model$preProcess$method)))
  predict <- function(model, newdata, ...) {
    # By default caret leaves out incomplete rows.
    as_type <- function(type, rows) {
      stats::predict(model, rows, type, na.action = stats::na.pass, ...)
    }
    of_rows <- function(rows) {
      if (is_classifier) {
        probabilities_or_labels(as_type("prob", rows), as_type("raw", rows))
      } else {
        as_type("raw", rows)
      }
    }
    if (needs_complete_rows) {
      on_complete_rows(used_columns(model, newdata), of_rows)
    } else {
      of_rows(newdata)
    }
  }
  prepare <- if (is.null(model$recipe)) inner$recode
  new_adapter(predict, if (is_classifier) model$levels, prepare = prepare)
}

#' @export
model_support.train <- function(model) {
  list(
    package = "caret",
    swap = function(model, swap) `[[<-`(model, "finalModel", swap(model$finalModel)),
    is_columnwise = is_columnwise_caret,
    keeps_names = !inherits(model, "train.formula") && is.null(model$recipe)
  )
}

#' @param model A caret `train`.
#' @param data A container.
#' @noRd
is_columnwise_caret <- function(model, data) {
  # fmt: skip
  methods <- c(
    "lm", "lmStepAIC", "glm", "glmStepAIC", "glm.nb", "glmnet", "rf", "parRF", "ranger", "gbm",
    "rpart", "rpart1SE", "rpart2"
  )
  # fmt: skip
  steps <- c(
    "center", "scale", "range", "BoxCox", "YeoJohnson", "expoTrans", "medianImpute", "ignore",
    "remove"
  )
  model$method %in%
    methods &&
    all(names(model$preProcess$method) %in% steps) &&
    all(is.na(model$control$predictionBounds) | is.logical(model$control$predictionBounds)) &&
    !any(model$control$predictionBounds, na.rm = TRUE) &&
    has_columnwise_steps(model$recipe) &&
    has_columnwise_terms(if (inherits(model, "train.formula")) model$terms, data) &&
    is_readable(model$finalModel)
}
