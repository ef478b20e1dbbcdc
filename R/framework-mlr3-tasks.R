# mlr3's tasks, and the results of resampling that hold them.

#' A task's rows in use as a list of `data`, their `roles` and their `labels`
#' @param task An mlr3 `Task`.
#' @noRd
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

#' A task's roles, with its own list of them as `mlr3`
#' @param task An mlr3 `Task`, or `NULL`.
#' @noRd
task_roles <- function(task) {
  own <- Filter(length, as.list(task$col_roles))
  list(
    outcome = own[["target"]],
    aside = setdiff(unlist(own, use.names = FALSE), c(own[["feature"]], own[["target"]])),
    used = setdiff(own[["offset"]], own[["feature"]]),
    weights = own[["weights_measure"]],
    cluster = own[["group"]],
    mlr3 = own[!names(own) %in% c("feature", "target")]
  )
}

#' A model that can predict new rows: a copy with a task, if it is a learner that has lost its own
#' @param model Any object.
#' @param task An mlr3 `Task`.
#' @noRd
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

#' The learner of a result with one iteration
#' @param result An mlr3 `ResampleResult`.
#' @noRd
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

#' The task of the rows on which a resampled learner was tested
#' @param learner Any object.
#' @param result An mlr3 `ResampleResult`.
#' @noRd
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
