# A job is a probed task with everything that was asked of `model_parts()`. Some of what it needs
# shows only while it runs, so an attempt may end in `retry()`, and the job is then revised and
# started again from the same state of R's generator.

#' Run a job to its end
#' @param job A job.
#' @return The final job, with the `scores` of each of its `measures`.
#' @noRd
run_job <- function(job) {
  if (is.null(job$seed) && is.null(random_state())) {
    set.seed(NULL)
  }
  state <- random_state()
  job <- settle_job(job)
  on.exit(release_handle(job$task$native$handle))
  repeat {
    job$measures <- list_measures(job)
    outcome <- tryCatch(
      check_scores(if (is.finite(job$rounds)) permute(job) else score_all_pairs(job), job),
      modelparts_retry = identity,
      modelparts_bad_prediction = function(condition) {
        light_condition("modelparts_retry", "", lesson = "bad_prediction", fault = condition$fault)
      },
      modelparts_unreadable = function(condition) {
        light_condition(
          "modelparts_retry",
          "",
          lesson = "unreadable",
          why = conditionMessage(condition)
        )
      }
    )
    if (!inherits(outcome, "modelparts_retry")) {
      return(c(job, list(scores = outcome)))
    }
    set_random_state(state)
    job <- revise_job(job, outcome)
  }
}

#' Decide what can be decided before any draw: the rows, and how to call the model and the losses
#' @param job A job.
#' @noRd
settle_job <- function(job) {
  task <- job$task
  task$losses <- lapply(task$losses, observe_loss, task)
  if (!isTRUE(task$native$never_missing)) {
    # Most models either predict every incomplete row or none, so a sample shows whether to look.
    suspects <- task$incomplete
    dropped <- unpredictable_rows(task, suspects[spread_rows(length(suspects), 1000)])
    if (length(dropped) > 0 && length(suspects) > 1000) {
      dropped <- unpredictable_rows(task, suspects)
    }
    task <- drop_rows(task, dropped)
  }
  job$task <- task
  choose_calls(job)
}

#' Decide whether the predict function can be called on stacked rows
#' @param job A job.
#' @noRd
choose_calls <- function(job) {
  task <- job$task
  job$draw <- predict_draw(task)
  why <- if (any(vapply(task$losses, function(loss) isTRUE(loss$draws), NA))) {
    "the loss draws random numbers"
  } else if (job$draw == "unknown") {
    "it draws random numbers"
  } else if (is.null(task$native) && !rows_are_independent(new_caller(task), task$data)) {
    "a row's prediction depends on the other rows"
  }
  if (is.null(why)) job else revise_job(job, list(lesson = "stepwise", why = why))
}

#' @param job A job.
#' @param lesson A list: the `modelparts_retry` that ended an attempt.
#' @noRd
revise_job <- function(job, lesson) {
  if (lesson$lesson == "bad_prediction") {
    return(revise_for_prediction(job, lesson$fault))
  }
  if (lesson$lesson == "stratify") {
    job$strata <- list_strata(job)
  } else if (lesson$lesson == "unreadable") {
    job$task <- without_native(job$task, lesson$why, job$engine)
    job <- choose_calls(job)
  } else if (is.finite(job$rounds)) {
    job$task <- without_native(job$task, job$task$reason %||% lesson$why, job$engine)
    job$stepwise <- TRUE
  } else {
    fail_dependent_rows(lesson, "Use a finite {.arg B}.")
  }
  job
}

#' Stop because a method cannot work with one call for each permutation
#' @param lesson A list: a `modelparts_retry`.
#' @param advice A string of cli text.
#' @noRd
fail_dependent_rows <- function(lesson, advice = NULL) {
  if (!is.null(lesson$error)) {
    stop(lesson$error)
  }
  fail(
    "predict",
    c("This needs a model that predicts each row by itself, but {lesson$why}.", i = advice)
  )
}

#' @param job A job.
#' @param fault A list: the `fault` of a `modelparts_bad_prediction`.
#' @noRd
revise_for_prediction <- function(job, fault) {
  task <- job$task
  if (fault$kind == "missing" && is.na(fault$group) && !isTRUE(job$is_scanned)) {
    dropped <- unpredictable_rows(task, seq_len(nrow(task$data)))
    job$task <- drop_rows(task, dropped)
    job[c("is_scanned", "strata")] <- list(TRUE, NULL)
    if (length(dropped) > 0) {
      return(job)
    }
  }
  # An infinite feature is beyond the engine's exact sums, though the model may cope with it.
  if (fault$kind == "missing" && !is.null(task$native) && job$engine == "auto") {
    return(revise_job(job, list(lesson = "unreadable", why = "the engine met an infinite value")))
  }
  fail_prediction(fault, names(job$groups))
}

#' Each row's subgroup or class, as a factor, or `NULL`
#' @param job A job.
#' @noRd
job_subgroups <- function(job) {
  task <- job$task
  if (job$per_class) {
    classes <- task$layout$classes
    return(droplevels(factor(task$target$y, seq_along(classes) - 1, classes)))
  }
  if (!is.null(job$by)) droplevels(job$by[task$rows])
}

#' What to score: each loss, in each subgroup or class
#' @param job A job.
#' @return A list of losses that also have the `subgroup`'s name, and its `code` or `class`.
#' @noRd
list_measures <- function(job) {
  names <- levels(job_subgroups(job))
  in_subgroups <- function(loss) {
    # A loss that compares classes cannot be scored on the rows of one.
    is_against_rest <- job$per_class && is.null(loss$fun) && loss$form != "rows"
    lapply(seq_along(names), function(at) {
      where <- if (is_against_rest) {
        list(class = match(names[at], job$task$layout$classes))
      } else {
        list(code = at)
      }
      c(loss, subgroup = names[at], where)
    })
  }
  measures <- if (is.null(names)) {
    job$task$losses
  } else {
    unlist(lapply(job$task$losses, in_subgroups), FALSE)
  }
  check_result_rows(job, length(measures))
  measures
}

#' Refuse a job whose tables would be past the limit
#' @param job A job.
#' @param n_measures A count.
#' @noRd
check_result_rows <- function(job, n_measures) {
  n_blocks <- if (is.finite(job$rounds)) job$rounds + 1 else 1
  n_rows <- n_measures * (length(job$groups) + 2) * n_blocks
  check_limit(n_rows, "result_rows", "rows of results", "Use fewer rounds or variables.")
}

#' What the engine needs to score a job's built-in measures
#' @param job A job.
#' @noRd
engine_scoring <- function(job) {
  list(
    target = job$task$target,
    codes = job_subgroups(job),
    is_ratio = job$type == "ratio",
    measures = lapply(
      Filter(function(measure) is.null(measure$fun), job$measures),
      function(measure) measure[names(measure) %in% c("name", "parameter", "code", "class")]
    )
  )
}

#' The rows of each class and subgroup, and how many of them each sample takes
#' @param job A job.
#' @noRd
list_strata <- function(job) {
  task <- job$task
  kind <- switch(task$layout$scale, class = task$target$y, survival = task$target$events)
  keys <- Filter(
    Negate(is.null),
    list(kind, job_subgroups(job), if (!is.null(task$weights)) task$weights > 0)
  )
  rows <- split(seq_len(nrow(task$data)), keys, drop = TRUE)
  spare <- job$sample_size - length(rows)
  if (spare < 0) {
    fail(
      "argument",
      "{.arg N} is too small to hold each of the {length(rows)} classes and subgroups."
    )
  }
  # One row from each, and the others in proportion.
  shares <- spare * cumsum(lengths(rows) - 1) / sum(lengths(rows) - 1)
  Map(
    function(rows, size) list(rows = rows, size = size),
    unname(rows),
    1 + diff(c(0, round(shares)))
  )
}

#' Return the scores if every loss is a number
#' @param scores A list with an element for each measure.
#' @param job A job.
#' @noRd
check_scores <- function(scores, job) {
  task <- job$task
  has_kinds <- task$layout$scale %in%
    c("class", "survival") ||
    !is.null(job$by) ||
    any(task$weights == 0)
  for (at in seq_along(scores)) {
    measure <- job$measures[[at]]
    where <- if (is.null(measure$subgroup)) "" else " in {.val {measure$subgroup}}"
    if (anyNA(c(scores[[at]]$full, scores[[at]]$baseline))) {
      if (has_kinds && is.null(job$strata) && job$sample_size < nrow(task$data)) {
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
