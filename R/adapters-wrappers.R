# How the frameworks that wrap other packages' models predict.

#' @export
model_adapter.model_fit <- function(model, ...) {
  c(tidymodels_adapter(model), prepare = forest_recoder(model$fit))
}

#' @export
model_adapter.workflow <- function(model, ...) {
  prepare <- function(data) {
    check_workflow_strings(model)
    data
  }
  c(tidymodels_adapter(workflows::extract_fit_parsnip(model)), prepare = prepare)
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

#' Probabilities, or else labels. Some engines can give probabilities only if fitted to.
#' @param probabilities,labels Expressions.
#' @noRd
probabilities_or_labels <- function(probabilities, labels) {
  found <- tryCatch(suppressWarnings(probabilities), error = function(error) NULL)
  if (all(is.na(found))) labels else found
}

#' @export
model_adapter.train <- function(model, ...) {
  is_classifier <- model$modelType == "Classification"
  needs_complete_rows <- inherits(model$finalModel, "randomForest") &&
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
  prepare <- if (is.null(model$recipe)) forest_recoder(model$finalModel)
  new_adapter(predict, if (is_classifier) model$levels, prepare = prepare)
}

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
