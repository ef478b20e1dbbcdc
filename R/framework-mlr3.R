#' @export
model_adapter.Learner <- function(model, ...) {
  task <- model$state$train_task
  if (is.null(task)) {
    fail(
      "model",
      c(
        "This learner does not hold the task that it was trained on, so mlr3 cannot predict from
         it.",
        i = "Train it with {.code $train(task)}, or pass a {.arg predict_function} that calls
             {.code $predict_newdata(newdata, task)}."
      )
    )
  }
  ask <- function(learner, newdata) {
    # A target with other levels would swap the classes.
    newdata <- as_model_frame(newdata)
    newdata <- newdata[setdiff(names(newdata), task$target_names)]
    # mlr3 draws to break ties between labels, which says nothing about the probabilities.
    without_draws(learner$predict_newdata(newdata))
  }
  decide <- function(model, newdata) ask(model, newdata)$response
  predict <- function(model, newdata) {
    if (model$predict_type == "prob") {
      return(ask(model, newdata)$data$prob)
    }
    if (!"prob" %in% model$predict_types || holds_label_model(model)) {
      return(decide(model, newdata))
    }
    # A graph's learners are shared by its shallow copies.
    asked_more <- model$clone(deep = TRUE)
    asked_more$predict_type <- "prob"
    probabilities_or_labels(ask(asked_more, newdata)$data$prob, decide(model, newdata))
  }
  levels <- stats::setNames(task$col_info$levels, task$col_info$id)
  levels <- levels[setdiff(names(levels), task$target_names)]
  link <- outer_link(inner_adapter(only_fit(model)))
  if (model$task_type != "classif") {
    is_inverted <- any(vapply(model[["graph"]]$pipeops, inherits, NA, "PipeOpTargetInvert"))
    return(new_adapter(predict, levels = levels, link = if (!is_inverted) link))
  }
  has_own_rule <- !is_plain_learner(model) || inner_adapter(learner_fit(model))$has_own_rule
  new_adapter(
    predict,
    # mlr3 moves the positive class to the front, where a target coded 0 and 1 does not expect it.
    sort(task$class_names),
    positive = if (!is.na(task$positive)) task$positive,
    levels = levels,
    link = link,
    decide = if (has_own_rule) decide
  )
}

#' Whether a learner is one of mlr3's own wrappers around one fit
#' @param learner An mlr3 `Learner`.
#' @noRd
is_plain_learner <- function(learner) {
  environmentName(topenv(learner$.__enclos_env__)) %in% c("mlr3", "mlr3learners")
}

#' @param learner An mlr3 `Learner`.
#' @noRd
learner_fit <- function(learner) {
  if (is.object(learner$model)) learner$model else learner$model[["model"]]
}

#' @export
model_support.Learner <- function(model) {
  list(
    package = "mlr3",
    record = learner_record,
    swap = function(model, swap) {
      copy <- model$clone()
      copy$state$model <- map_state(model$state$model, swap)
      copy
    },
    is_rowwise = function(model, data) {
      is_plain_learner(model) &&
        is.null(model$fallback) &&
        !"offset" %in% model$state$train_task$properties &&
        is_readable(learner_fit(model))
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

#' The fits and learners in a learner's state
#' @param learner A `Learner`.
#' @noRd
inner_fits <- function(learner) {
  fits <- list()
  map_state(learner$state$model, function(fit) {
    if (length(model_support(fit)) > 0) {
      fits <<- c(fits, list(fit))
    }
    fit
  })
  fits
}

#' The fit that makes a learner's predictions, or `NULL` unless there is just one
#' @inheritParams inner_fits
#' @noRd
only_fit <- function(learner) {
  fits <- inner_fits(learner)
  if (length(fits) == 1) fits[[1]]
}

learner_record <- function(learner) {
  list(fits = inner_fits(learner), is_processed = !is_plain_learner(learner))
}
