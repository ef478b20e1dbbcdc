# Running a job to its end. An attempt may end in `retry()`. It is then revised, and started again
# from the same state of R's generator.

#' Run a job for each kind of prediction that the losses need, each with the same draws
#' @param options A list from `check_options()`.
#' @param task A task.
#' @param losses A list of losses, or `NULL` for the task's default.
#' @return A list of what `run_job()` gives.
#' @noRd
run_jobs <- function(options, task, losses) {
  if (is.null(losses)) {
    return(list(run_job(options, task, function(type) list(default_loss(type)))))
  }
  kinds <- vapply(losses, prediction_kind, "", task)
  # Each horizon has times of its own.
  kinds <- ifelse(kinds == "curves", vapply(losses, `[[`, "", "title"), kinds)
  run <- function(kind) {
    own <- losses[kinds == kind]
    run_job(options, task_for_loss(task, own[[1]]), function(type) own)
  }
  if (is.null(options$seed) && is.null(random_state())) {
    set.seed(NULL)
  }
  others <- lapply(unique(kinds)[-1], function(kind) without_draws(run(kind)))
  c(list(run(kinds[1])), others)
}

#' @param options A list from `check_options()`.
#' @param task A task.
#' @param losses A function of the task's type that gives a list of losses.
#' @return A list: the `job`, its last `attempt`, and the `scores` of each of that one's measures.
#' @noRd
run_job <- function(options, task, losses) {
  check_memory(result_bytes(options), task$data, smaller_result)
  options$rows_key <- key_of_rows(task)
  task <- without_rows(task, missing_targets(task$y))
  for_type <- function(type) {
    chosen <- losses(type)
    has_subgroups <- options$per_class || !is.null(options$by)
    lapply(if (has_subgroups) lapply(chosen, as_mean) else chosen, c, per_class = options$per_class)
  }
  size <- if (is.finite(options$rounds)) min(options$sample_size, call_rows(task$data)) else 1000
  predictor <- local_predictor(task, for_type, options$engine, options$threads, size)
  task <- with_matching_scale(task, predictor, for_type(predictor$layout$type))
  job <- new_job(options, task, predictor, for_type)
  if (is.null(job$seed) && is.null(random_state())) {
    set.seed(NULL)
  }
  state <- random_state()
  attempt <- new_attempt(job, with_predictable_rows(task, predictor), predictor)
  repeat {
    outcome <- tryCatch(
      check_scores(run_attempt(job, attempt), job, attempt),
      modelparts_retry = identity,
      modelparts_bad_prediction = identity,
      modelparts_unreadable = identity
    )
    if (!inherits(outcome, "condition")) {
      return(list(job = job, attempt = attempt, scores = outcome))
    }
    set_random_state(state)
    attempt <- revise_attempt(job, attempt, outcome)
  }
}

#' @inheritParams run_job
#' @param predictor The task's predictor.
#' @noRd
new_job <- function(options, task, predictor, losses) {
  layout <- predictor$layout
  if (options$per_class && layout$scale != "class") {
    fail("argument", "{.code per_class = TRUE} needs a classifier, but the task is {layout$type}.")
  }
  losses <- lapply(losses(layout$type), fit_loss, task, layout, predictor$probe)
  losses <- lapply(losses, with_builtin_twin, layout, !is.null(task$weights))
  options$withheld <- if (!isFALSE(options$intervals)) why_not_held_out(task, predictor)
  fixed(c(options, list(losses = losses, layout = layout)))
}

#' @param job A job.
#' @param attempt An attempt.
#' @noRd
run_attempt <- function(job, attempt) {
  why <- if (any(vapply(job$losses, function(loss) isTRUE(loss$draws), NA))) {
    "the loss draws random numbers"
  } else {
    attempt$predictor$dependence
  }
  if (!is.null(why) && !is_one_by_one(attempt$predictor)) {
    retry("stepwise", why = why)
  }
  if (is.infinite(job$rounds)) {
    score_all_pairs(job, attempt)
  } else if (job$conditional) {
    permute_conditionally(job, attempt)
  } else {
    permute_in_parts(job, attempt)
  }
}

#' @param job A job.
#' @param attempt An attempt.
#' @param lesson The condition that ended it.
#' @noRd
revise_attempt <- function(job, attempt, lesson) {
  if (inherits(lesson, "modelparts_bad_prediction")) {
    return(revise_for_prediction(job, attempt, lesson$fault))
  }
  if (inherits(lesson, "modelparts_unreadable")) {
    predictor <- fall_back(attempt$predictor, conditionMessage(lesson))
    return(new_attempt(job, attempt$task, predictor, attempt$is_scanned))
  }
  if (lesson$lesson == "stratify") {
    return(replace(attempt, "strata", list(list_strata(job, attempt))))
  }
  if (is.infinite(job$rounds) && !is.null(lesson$error)) {
    stop(lesson$error)
  } else if (is.infinite(job$rounds)) {
    fail_dependent_rows(lesson$why, "Use a finite {.arg B}.")
  }
  note_idle_workers(lesson$why)
  replace(attempt, "predictor", list(one_by_one(attempt$predictor)))
}

#' @param job A job.
#' @param attempt An attempt.
#' @param fault A list: the `fault` of a `modelparts_bad_prediction`.
#' @noRd
revise_for_prediction <- function(job, attempt, fault) {
  task <- attempt$task
  predictor <- attempt$predictor
  if (fault$kind == "missing" && is.na(fault$group) && !attempt$is_scanned) {
    dropped <- unpredictable_rows(predictor, task$data, seq_len(nrow(task$data)))
    return(new_attempt(job, without_rows(task, dropped), predictor, is_scanned = TRUE))
  }
  # An infinite feature is beyond the engine's updates, though the model may cope with it.
  cautious <- if (fault$kind == "missing") without_shortcut(predictor)
  if (is.null(cautious)) {
    fail_prediction(fault, names(job$groups))
  }
  new_attempt(job, task, cautious, attempt$is_scanned)
}

#' Return the scores if every loss is a number
#' @param scores A list with an element for each measure.
#' @param job A job.
#' @param attempt An attempt.
#' @noRd
check_scores <- function(scores, job, attempt) {
  task <- attempt$task
  has_kinds <- job$layout$scale %in%
    c("class", "survival") ||
    !is.null(job$by) ||
    any(task$weights == 0)
  for (at in seq_along(scores)) {
    measure <- attempt$measures[[at]]
    where <- if (is.null(measure$subgroup)) "" else " in {.val {measure$subgroup}}"
    if (anyNA(c(scores[[at]]$full, scores[[at]]$baseline))) {
      if (has_kinds && is.null(attempt$strata) && job$sample_size < nrow(task$data)) {
        retry("stratify")
      }
      fail(
        "loss_value",
        c(
          paste0("{measure$title} is not a number for the unpermuted rows", where, "."),
          i = "The target may be constant there, or lack a class that the loss needs."
        )
      )
    }
    failed <- names(job$groups)[rowSums(is.na(scores[[at]]$permuted)) > 0]
    if (length(failed) > 0) {
      fail(
        "loss_value",
        paste0("{measure$title} is not a number", where, " after {.val {failed[1]}} is permuted.")
      )
    }
  }
  scores
}
