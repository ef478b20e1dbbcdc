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
    if (
      model$predict_type == "prob" || !"prob" %in% model$predict_types || holds_label_model(model)
    ) {
      return(ask(model))
    }
    # A graph's learners are shared by its shallow copies.
    asked_more <- model$clone(deep = TRUE)
    asked_more$predict_type <- "prob"
    probabilities_or_labels(ask(asked_more), ask(model))
  }
  if (model$task_type != "classif") {
    return(new_adapter(predict))
  }
  # mlr3 moves the positive class to the front, where a target coded 0 and 1 does not expect it.
  new_adapter(predict, sort(task$class_names), positive = if (!is.na(task$positive)) task$positive)
}

#' @export
model_support.Learner <- function(model) {
  list(
    package = "mlr3",
    swap = function(model, swap) {
      copy <- model$clone()
      copy$state$model <- map_state(model$state$model, swap)
      copy
    },
    is_columnwise = function(model, data) {
      fit <- if (is.object(model$model)) model$model else model$model$model
      environmentName(topenv(model$.__enclos_env__)) %in%
        c("mlr3", "mlr3learners") &&
        is.null(model$fallback) &&
        !"offset" %in% model$state$train_task$properties &&
        is_readable(fit)
    },
    keeps_names = TRUE,
    draws_on_ties = model$task_type == "classif"
  )
}

#' Apply a function to each model in a learner's state, such as that of each step of a graph
#' @param state Any object.
#' @param change A function of any object.
#' @noRd
map_state <- function(state, change) {
  if (is.character(state) && !is.null(attr(state, "model"))) {
    # mlr3learners hides a booster in this way.
    `attr<-`(state, "model", change(attr(state, "model")))
  } else if (
    typeof(state) == "list" && !is.data.frame(state) && length(model_support(state)) == 0
  ) {
    `attributes<-`(lapply(unclass(state), map_state, change), attributes(state))
  } else if (is.object(state) && !is.data.frame(state)) {
    change(state)
  } else {
    state
  }
}

#' Whether a learner holds a fit that was trained to give labels only
#' @param learner An mlr3 `Learner`.
#' @noRd
holds_label_model <- function(learner) {
  is_found <- FALSE
  map_state(learner$state$model, function(fit) {
    lacks <- if (inherits(fit, "Learner")) {
      holds_label_model(fit)
    } else {
      model_support(fit)$lacks_probabilities
    }
    is_found <<- is_found || isTRUE(lacks)
    fit
  })
  is_found
}
