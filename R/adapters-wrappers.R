# How the frameworks that wrap other packages' models predict.

#' @export
model_adapter.model_fit <- function(model, ...) tidymodels_adapter(model)

#' @export
model_adapter.workflow <- function(model, ...) {
  tidymodels_adapter(workflows::extract_fit_parsnip(model))
}

#' @param fit A parsnip `model_fit`.
#' @noRd
tidymodels_adapter <- function(fit) {
  if (fit$spec$mode == "classification") {
    new_adapter(predict_type("prob", identity), fit$lvl)
  } else {
    new_adapter(predict_type("numeric", identity))
  }
}

#' @export
model_adapter.train <- function(model, ...) {
  is_classifier <- model$modelType == "Classification"
  type <- if (is_classifier && is.function(model$modelInfo$prob)) "prob" else "raw"
  # By default caret leaves out incomplete rows.
  predict <- function(...) predict_type(type, identity)(..., na.action = stats::na.pass)
  new_adapter(predict, if (is_classifier) model$levels)
}

#' @export
model_adapter.Learner <- function(model, ...) {
  task <- model$state$train_task
  predict <- function(model, newdata) {
    if ("prob" %in% model$predict_types && model$predict_type != "prob") {
      model <- model$clone()
      model$predict_type <- "prob"
    }
    # A target with other levels would swap the classes.
    newdata <- as.data.frame(as_model_frame(newdata))
    newdata <- newdata[setdiff(names(newdata), task$target_names)]
    # mlr3 draws to break ties between labels, which says nothing about the probabilities.
    prediction <- without_draws(model$predict_newdata(newdata))
    prediction$data$prob %||% prediction$response
  }
  if (model$task_type != "classif") {
    return(new_adapter(predict))
  }
  new_adapter(predict, task$class_names, positive = if (!is.na(task$positive)) task$positive)
}
