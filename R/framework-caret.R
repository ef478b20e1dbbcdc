#' @export
model_adapter.train <- function(model, ...) {
  is_classifier <- model$modelType == "Classification"
  fit <- inner_adapter(model$finalModel)
  needs_complete_rows <- isTRUE(fit$needs_complete_rows) &&
    is.null(model$recipe) &&
    !any(grepl("Impute", names(model$preProcess$method)))
  as_type <- function(model, newdata, type, ...) {
    # By default caret leaves out incomplete rows.
    of_rows <- function(rows) stats::predict(model, rows, type, na.action = stats::na.pass, ...)
    newdata <- if (is.data.frame(newdata)) as_model_frame(newdata) else newdata
    if (needs_complete_rows) {
      on_complete_rows(used_columns(model, newdata), of_rows)
    } else {
      of_rows(newdata)
    }
  }
  decide <- function(model, newdata, ...) as_type(model, newdata, "raw", ...)
  predict <- function(model, newdata, type = NULL, ...) {
    if (is_classifier && is.null(type)) {
      probabilities_or_labels(as_type(model, newdata, "prob", ...), decide(model, newdata, ...))
    } else {
      as_type(model, newdata, type %||% "raw", ...)
    }
  }
  is_plain <- is.null(model$recipe) && !inherits(model, "train.formula")
  new_adapter(
    predict,
    if (is_classifier) model$levels,
    prepare = if (is.null(model$recipe)) inner_recoder(fit),
    training_rows = if (is_plain && !is.null(fit$training_rows)) {
      function(...) model$trainingData %||% fit$training_rows(...)
    },
    levels = model$xlevels %||%
      if (is_plain) fit[["levels"]] else lapply(model$recipe$orig_lvls, `[[`, "values"),
    numeric = if (is_plain) fit[["numeric"]],
    outcome = recipe_outcome(model$recipe),
    link = outer_link(fit),
    # caret's predict() passes no offset on.
    lacks_offset = if (!is.null(fit$lacks_offset)) function(data) fit$lacks_offset(NULL),
    decide = if (is_classifier && fit$has_own_rule) decide,
    package = "caret",
    record = caret_record,
    framework = caret_framework(model, fit)
  )
}

caret_framework <- function(model, inner) {
  list(
    class = "train",
    # A custom method is the user's code.
    swap = if (!identical(model[["method"]], "custom")) {
      function(model, swap) {
        model$recipe <- with_shared_dummies(model$recipe)
        `[[<-`(model, "finalModel", swap(model$finalModel))
      }
    },
    is_rowwise = function(data) {
      # caret clips negative shares, and rescales the rest.
      is_readable(inner) && !isTRUE(inner$has_negative_shares) && is_rowwise_caret(model, data)
    },
    mixed_columns = function(data) {
      c(mixed_in_recipe(model$recipe, data), mixed_in_terms(caret_terms(model), data))
    },
    keeps_names = !inherits(model, "train.formula") && is.null(model$recipe)
  )
}

is_rowwise_caret <- function(model, data) {
  # fmt: skip
  methods <- c(
    "lm", "lmStepAIC", "glm", "glmStepAIC", "glm.nb", "glmnet", "rf", "parRF", "ranger", "gbm",
    "rpart", "rpart1SE", "rpart2",
    "knn", "svmLinear", "svmLinear2", "svmLinearWeights", "svmPoly", "svmRadial", "svmRadialCost",
    "svmRadialSigma", "svmRadialWeights",
    "nnet", "multinom", "gam", "bam", "polr", "rlm"
  )
  # fmt: skip
  steps <- c(
    "center", "scale", "range", "BoxCox", "YeoJohnson", "expoTrans", "medianImpute", "ignore",
    "remove"
  )
  isTRUE(model[["method"]] %in% methods) &&
    all(names(model$preProcess$method) %in% steps) &&
    all(is.na(model$control$predictionBounds) | is.logical(model$control$predictionBounds)) &&
    !any(model$control$predictionBounds, na.rm = TRUE) &&
    has_rowwise_steps(model$recipe) &&
    !is.null(mixed_in_terms(caret_terms(model), data))
}

caret_terms <- function(model) if (inherits(model, "train.formula")) model$terms

caret_record <- function(model) {
  data <- model$trainingData
  if (!is.null(model$control$indexFinal)) {
    data <- take(data, model$control$indexFinal)
  }
  roles <- model$recipe$var_info
  outcome <- c(roles$variable[roles$role %in% "outcome"], ".outcome")[1]
  list(x = data, y = data[[outcome]], names = attr(data, "row.names"))
}
