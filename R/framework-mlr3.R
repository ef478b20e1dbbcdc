#' @export
model_adapter.Learner <- function(model, ...) {
  load_packages("mlr3")
  task <- model$state$train_task
  if (is.null(task)) {
    return(list(
      predict = fail_untrained_learner,
      package = "mlr3",
      framework = learner_framework(model)
    ))
  }
  ask <- function(learner, newdata) {
    # A target with other levels would swap the classes.
    newdata <- as_model_frame(newdata)
    newdata <- newdata[setdiff(names(newdata), task$target_names)]
    newdata[] <- lapply(newdata, without_labels)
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
    probabilities_or_labels(
      ask(with_probabilities(model), newdata)$data$prob,
      decide(model, newdata)
    )
  }
  levels <- stats::setNames(task$col_info$levels, task$col_info$id)
  levels <- levels[setdiff(names(levels), task$target_names)]
  link <- outer_link(inner_adapter(only_fit(model)))
  adapter <- list(
    predict = predict,
    levels = levels,
    package = "mlr3",
    framework = learner_framework(model)
  )
  if (model$task_type != "classif") {
    is_inverted <- any(vapply(model[["graph"]]$pipeops, inherits, NA, "PipeOpTargetInvert"))
    return(with_fields(adapter, type = "regression", link = if (!is_inverted) link))
  }
  tuned <- tuned_learner(model)
  has_own_rule <- !is_plain_learner(tuned) || inner_adapter(learner_fit(tuned))$has_own_rule
  classifier <- new_adapter(
    predict,
    # mlr3 moves the positive class to the front, where a target coded 0 and 1 does not expect it.
    sort(task$class_names),
    positive = if (!is.na(task$positive)) task$positive,
    link = link,
    decide = if (has_own_rule) decide
  )
  utils::modifyList(adapter, classifier)
}

# The learner that an `AutoTuner` has trained, or any other learner itself.
tuned_learner <- function(learner) {
  is_tuner <- class(learner)[1] == "AutoTuner" && is.null(learner$fallback)
  (if (is_tuner) learner$state$model[["learner"]]) %||% learner
}

# A copy of a learner that shares no other learner with it.
copy_learner <- function(learner) {
  # Even a deep clone shares what an AutoTuner tunes, and what it has trained.
  detach <- function(copy) {
    if (inherits(copy, "AutoTuner")) {
      copy$instance_args$learner <- copy_learner(copy$instance_args$learner)
    }
    for (step in if (inherits(copy, "GraphLearner")) copy$graph$pipeops) {
      detach(step$learner)
    }
  }
  copy <- learner$clone(deep = TRUE)
  detach(copy)
  if (!is.null(copy$state$model) && !is_plain_learner(copy)) {
    copy_inner <- function(fit) if (inherits(fit, "Learner")) copy_learner(fit) else fit
    copy$state$model <- map_state(copy$state$model, copy_inner)
  }
  copy
}

# A copy of a trained classifier that predicts probabilities.
with_probabilities <- function(learner) {
  copy <- copy_learner(learner)
  inner <- copy
  # A graph does not pass the type on to what an AutoTuner in it has trained.
  while (inherits(inner, "Learner") && "prob" %in% inner$predict_types) {
    inner$predict_type <- "prob"
    inner <- only_fit(inner)
  }
  copy
}

# Whether a learner is one of mlr3's own wrappers around one fit.
is_plain_learner <- function(learner) {
  environmentName(topenv(learner$.__enclos_env__)) %in% c("mlr3", "mlr3learners")
}

# Whether a learner or a step, with all that it holds, was written in mlr3's own packages.
is_packaged_learner <- function(learner) {
  parts <- c(learner[["graph"]]$pipeops, learner[["learner"]])
  startsWith(environmentName(topenv(learner$.__enclos_env__)), "mlr3") &&
    all(vapply(parts, is_packaged_learner, NA))
}

learner_fit <- function(learner) {
  if (is.object(learner$model)) learner$model else learner$model[["model"]]
}

fail_untrained_learner <- function(model, ...) {
  if (is.null(model$state)) {
    fail("model", c("This learner is not trained.", i = "Train it with {.code $train(task)}."))
  }
  if (is.null(model$state$model)) {
    fail(
      "model",
      c("This learner holds no model.", i = "Resample with {.code store_models = TRUE}.")
    )
  }
  fail(
    "model",
    c(
      "This learner does not hold the task that it was trained on, so mlr3 cannot predict from
         it.",
      i = "Give its {.cls Task} or its {.cls ResampleResult} as the {.arg data} of
             {.fn as_explainer}."
    )
  )
}

learner_framework <- function(model) {
  list(
    class = "Learner",
    swap = function(model, swap) {
      if (!is_packaged_learner(model)) {
        return(model)
      }
      copy <- model$clone()
      copy$state$model <- map_state(model$state$model, swap)
      copy
    },
    is_rowwise = function(data) {
      tuned <- tuned_learner(model)
      is_plain_learner(tuned) &&
        is.null(tuned$fallback) &&
        !"offset" %in% tuned$state$train_task$properties &&
        is_readable(adapter_if_any(learner_fit(tuned)))
    },
    roles = function(data) task_roles(model$state$train_task),
    refitting = function(columns) learner_refitting(model),
    keeps_names = TRUE,
    draws_on_ties = model$task_type == "classif"
  )
}

# Apply a function to each model in a learner's state, such as that of each step of a graph.
map_state <- function(state, change) {
  if (is.character(state) && !is.null(attr(state, "model"))) {
    # mlr3learners hides a booster in this way.
    `attr<-`(state, "model", change(attr(state, "model")))
  } else if (typeof(state) == "list" && !is.data.frame(state) && !has_adapter(state)) {
    `attributes<-`(lapply(unclass(state), map_state, change), attributes(state))
  } else if (is.object(state) && !is.data.frame(state)) {
    change(state)
  } else {
    state
  }
}

# Whether a learner holds a fit that was trained to give labels only.
holds_label_model <- function(learner) {
  is_found <- FALSE
  map_state(learner$state$model, function(fit) {
    lacks <- if (inherits(fit, "Learner")) {
      holds_label_model(fit)
    } else {
      adapter_if_any(fit)$lacks_probabilities
    }
    is_found <<- is_found || isTRUE(lacks)
    fit
  })
  is_found
}

# The fits and learners in a learner's state.
inner_fits <- function(learner) {
  fits <- list()
  map_state(learner$state$model, function(fit) {
    if (has_adapter(fit)) {
      fits <<- c(fits, list(fit))
    }
    fit
  })
  fits
}

# The fit that makes a learner's predictions, or `NULL` unless there is just one.
only_fit <- function(learner) {
  fits <- inner_fits(learner)
  if (length(fits) == 1) fits[[1]]
}

learner_refitting <- function(learner) {
  rlang::check_installed("mlr3", "to train this learner.")
  if (!learner$task_type %in% c("regr", "classif")) {
    fail("fit", "For a learner of type {.val {learner$task_type}}, make {.arg fit} a function.")
  }
  values <- learner$param_set$values
  open <- names(Filter(function(value) inherits(value, "TuneToken"), values))
  if (length(open) > 0 && !inherits(learner, "AutoTuner")) {
    fail(
      "fit",
      c(
        "{.arg fit} still has {.fn to_tune} in place of {.val {open}}.",
        i = "Set the values, or wrap the learner in {.fn mlr3tuning::auto_tuner}."
      )
    )
  }
  list(fit = fit_learner, packages = "mlr3", code = Filter(rlang::is_closure, values))
}

fit_learner <- function(learner, training, study) {
  copy <- copy_learner(learner)
  copy$reset()
  copy$train(training_task(learner$task_type, training, study))
}
