# mlr3's tasks, and the results of resampling that hold them.

# A task's rows in use as a list of `data`, their `roles` and their `labels`.
unpack_task <- function(task) {
  roles <- task_roles(task)
  columns <- c(task$feature_names, roles$outcome, roles$aside)
  labels <- task$labels
  list(
    # Without `rows`, they would be sorted by the task's order.
    data = as.data.frame(task$data(rows = task$row_ids, cols = columns)),
    roles = roles,
    labels = if (!all(is.na(labels))) labels[!is.na(labels)]
  )
}

# A task's roles, with its `positive` class, and its own list of them as `mlr3`.
task_roles <- function(task) {
  own <- Filter(length, as.list(task$col_roles))
  list(
    outcome = own[["target"]],
    aside = setdiff(unlist(own, use.names = FALSE), c(own[["feature"]], own[["target"]])),
    used = setdiff(own[["offset"]], own[["feature"]]),
    weights = own[["weights_measure"]],
    cluster = own[["group"]],
    positive = if (isTRUE(!is.na(task$positive))) task$positive,
    mlr3 = own[!names(own) %in% c("feature", "target")]
  )
}

# A model that can predict new rows: a copy with a task, if it is a learner that has lost its own.
with_train_task <- function(model, task) {
  if (
    !inherits(model, "Learner") || is.null(model$state$model) || !is.null(model$state$train_task)
  ) {
    return(model)
  }
  task <- task$clone(deep = TRUE)
  features <- model$state$feature_names %||% task$feature_names
  lacking <- setdiff(features, task$feature_names)
  if (length(lacking) > 0) {
    fail("data", "The task lacks {.val {lacking}}, which the learner was trained on.")
  }
  task$col_roles$feature <- features
  copy <- model$clone()
  copy$state$train_task <- task
  copy
}

# The learner of a result with one iteration.
only_learner <- function(result) {
  if (result$iters != 1) {
    fail(
      "model",
      c(
        "This result holds {result$iters} learners, but an explainer is for one.",
        i = "Pick one, as in {.code as_explainer(result$learners[[1]], result)}. Or give the
             learner, the task and the resampling to {.fn cv_importance}."
      )
    )
  }
  result$learners[[1]]
}

# The task of the rows on which a resampled learner was tested.
test_task <- function(learner, result) {
  is_it <- function(stored) inherits(learner, "Learner") && identical(stored$state, learner$state)
  # `result$learners` is sorted by the learners' settings, and so out of order if they were tuned.
  iterations <- data.table::as.data.table(result)
  at <- iterations$iteration[Position(is_it, iterations$learner)]
  if (is.na(at)) {
    fail("model", "{.arg model} is none of the {.field learners} of this {.cls ResampleResult}.")
  }
  task <- result$task$clone(deep = TRUE)
  task$row_roles$use <- unique(result$resampling$test_set(at))
  task
}

# The task of a refit's training rows.
training_task <- function(type, training, study) {
  target <- unused_name(study$y_name %||% ".outcome", training)
  y <- if (type == "classif") as_classes(training$y) else training$y
  data <- training_frame(training, target, y)
  data[] <- lapply(data, without_labels)
  roles <- c(list(feature = column_names(training$data)), study$roles$mlr3)
  if (study$has_own_weights) {
    roles$weights_learner <- unused_name(".weights", training)
    data <- with_column(data, roles$weights_learner, training$weights)
  }
  task <- if (type == "regr") {
    mlr3::as_task_regr(data, target = target, id = "refit")
  } else {
    positive <- study$positive %||%
      study$roles$positive %||%
      if (!is.factor(training$y)) levels(y)[2]
    positive <- intersect(as.character(positive), if (nlevels(y) == 2) levels(y))
    mlr3::as_task_classif(data, target, id = "refit", positive = if (length(positive) > 0) positive)
  }
  task$col_roles[names(roles)] <- lapply(roles, intersect, names(data))
  task
}

# The training and test rows of each iteration, as positions among the given rows.
resampling_folds <- function(resampling, task, seed) {
  if (!resampling$is_instantiated) {
    resampling <- resampling$clone(deep = TRUE)
    without_draws(resampling$instantiate(task), seed)
  }
  of_iteration <- function(at) {
    ids <- list(train = resampling$train_set(at), test = resampling$test_set(at))
    lapply(ids, match, task$row_ids)
  }
  folds <- lapply(seq_len(resampling$iters), of_iteration)
  if (!isTRUE(resampling$task_nrow == task$nrow) || anyNA(folds, recursive = TRUE)) {
    fail(
      "argument",
      c(
        "The {.arg folds} were instantiated on other rows than those of {.arg data}.",
        i = "Give their task as {.arg data}."
      )
    )
  }
  folds
}

# A task that only says how to draw folds.
folding_task <- function(n_rows, role, values) {
  data <- data.frame(target = numeric(n_rows), by = factor(values %||% 0))
  task <- mlr3::as_task_regr(data, target = "target")
  if (is.null(values)) task else task$set_col_roles("by", role)
}
