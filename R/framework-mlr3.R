#' @export
model_adapter.Learner <- function(model, ...) {
  task <- model$state$train_task
  predict <- function(model, newdata) {
    # A target with other levels would swap the classes.
    newdata <- as.data.frame(as_model_frame(newdata))
    newdata <- newdata[setdiff(names(newdata), task$target_names)]
    # mlr3 draws to break ties between labels, which says nothing about the probabilities.
    ask <- function(learner) {
      prediction <- without_draws(learner$predict_newdata(newdata))
      prediction$data$prob %||% prediction$response
    }
    if (!"prob" %in% model$predict_types || model$predict_type == "prob") {
      return(ask(model))
    }
    asked_more <- model$clone()
    asked_more$predict_type <- "prob"
    probabilities_or_labels(ask(asked_more), ask(model))
  }
  if (model$task_type != "classif") {
    return(new_adapter(predict))
  }
  # mlr3 moves the positive class to the front, where a target coded 0 and 1 does not expect it.
  new_adapter(predict, sort(task$class_names), positive = if (!is.na(task$positive)) task$positive)
}

#' @inheritParams read_model
#' @noRd
read_mlr3 <- function(model, data, threads, tuning) {
  fit <- if (is.object(model$model)) model$model else model$model$model
  task <- model$state$train_task
  if (!is.null(model$fallback) || "offset" %in% task$properties) {
    unreadable("the learner has a fallback or an offset")
  }
  source <- named_inputs(model$state$feature_names %||% task$feature_names, data)$source
  takes_matrix <- inherits(fit, c("xgb.Booster", "glmnet", "cv.glmnet"))
  preprocess <- function(data) {
    data <- take_columns(data, source)
    if (takes_matrix) as_model_matrix(data, NULL) else data
  }
  # mlr3 predicts from a whole glmnet path at this penalty.
  tuning$lambda <- model$param_set$values[["s"]] %||% if (inherits(fit, "glmnet")) 0.01
  read_wrapped(fit, preprocess, data, threads, tuning)
}
