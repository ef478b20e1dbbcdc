# Running a job to its end. An attempt may end in `retry()`. It is then revised, and started again
# from the same state of R's generator.

# Run a job for each kind of prediction that the losses need, each with the same draws.
# Gives a list of what `run_job()` gives.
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

# Gives a list: the `job`, its last `attempt`, and the `scores` of each of that one's measures.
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
  withheld <- if (!isFALSE(job$intervals)) {
    why_not_held_out(task, predictor, identical(attempt$mixer$dependence, depends_on_rows))
  }
  repeat {
    outcome <- tryCatch(
      check_scores(run_attempt(job, attempt), job, attempt),
      modelparts_retry = identity,
      modelparts_bad_prediction = identity,
      modelparts_unreadable = identity
    )
    if (!inherits(outcome, "condition")) {
      return(without_unscored(job, c(attempt, withheld = withheld), outcome))
    }
    set_random_state(state)
    attempt <- revise_attempt(job, attempt, outcome)
  }
}

new_job <- function(options, task, predictor, losses) {
  layout <- predictor$layout
  if (options$per_class && layout$scale != "class") {
    fail("argument", "{.code per_class = TRUE} needs a classifier, but the task is {layout$type}.")
  }
  losses <- lapply(losses(layout$type), fit_loss, task, layout, predictor$probe)
  losses <- lapply(losses, with_builtin_twin, layout, !is.null(task$weights))
  fixed(c(options, list(losses = losses, layout = layout)))
}

run_attempt <- function(job, attempt) {
  why <- if (any(vapply(job$losses, function(loss) isTRUE(loss$draws), NA))) {
    "the loss draws random numbers"
  } else {
    attempt$mixer$dependence
  }
  if (!is.null(why) && !is_one_by_one(attempt$mixer)) {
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

revise_attempt <- function(job, attempt, lesson) {
  if (inherits(lesson, "modelparts_bad_prediction")) {
    return(revise_for_prediction(job, attempt, lesson$fault))
  }
  if (inherits(lesson, "modelparts_unreadable")) {
    predictor <- fall_back(attempt$mixer, conditionMessage(lesson))
    return(new_attempt(job, attempt$task, predictor, attempt$is_scanned))
  }
  if (lesson$lesson == "stratify") {
    return(replace(attempt, "strata", list(list_strata(job, attempt))))
  }
  if (is.infinite(job$rounds) && !is.null(lesson$error)) {
    stop(lesson$error)
  } else if (is.infinite(job$rounds)) {
    check_rowwise_losses(attempt$measures)
    fail_dependent_rows(lesson$why, "Use a finite {.arg B}.")
  }
  note_idle_workers(lesson$why)
  replace(attempt, "mixer", list(one_by_one(attempt$mixer)))
}

# `fault`: a list: the `fault` of a `modelparts_bad_prediction`.
revise_for_prediction <- function(job, attempt, fault) {
  task <- attempt$task
  predictor <- attempt$mixer$predictor
  if (fault$kind == "missing" && is.na(fault$group) && !attempt$is_scanned) {
    dropped <- unpredictable_rows(predictor, task$data, seq_len(nrow(task$data)))
    return(new_attempt(job, without_rows(task, dropped), predictor, is_scanned = TRUE))
  }
  # An infinite feature is beyond the engine's updates, though the model may cope with it.
  cautious <- if (fault$kind == "missing") without_shortcut(attempt$mixer)
  if (!is.null(cautious)) {
    return(new_attempt(job, task, cautious, attempt$is_scanned))
  }
  is_builtin <- vapply(attempt$measures, function(measure) is.null(measure$fun), NA)
  is_plain <- vapply(attempt$measures, function(measure) is.null(measure[["class"]]), NA)
  can_skip <- fault$kind == "missing" && !is.na(fault$group) && is.finite(job$rounds)
  if (!can_skip || !any(is_builtin) || !all(is_plain)) {
    fail_prediction(fault, names(job$groups))
  }
  replace(attempt, "measures", list(lapply(attempt$measures, run_in_r)))
}

# The scores, with `NULL` for a subgroup whose loss is not always a number.
check_scores <- function(scores, job, attempt) {
  task <- attempt$task
  has_kinds <- job$layout$scale %in%
    c("class", "survival") ||
    !is.null(job$by) ||
    any(task$weights == 0)
  is_unscored <- vapply(scores, function(found) anyNA(c(found$full, found$baseline)), NA)
  if (
    any(is_unscored) && has_kinds && is.null(attempt$strata) && job$sample_size < nrow(task$data)
  ) {
    retry("stratify")
  }
  is_failed <- is_unscored | vapply(scores, function(found) anyNA(found$permuted), NA)
  if (!is.null(attempt$subgroups) && job$type == "ratio") {
    is_failed <- is_failed | vapply(scores, function(found) isTRUE(mean(found$full) <= 0), NA)
  }
  keys <- vapply(attempt$measures, `[[`, "", "title")
  is_hopeless <- is_failed & (is.null(attempt$subgroups) | !keys %in% keys[!is_failed])
  for (at in utils::head(which(is_hopeless), 1)) {
    fail_score(scores[[at]], attempt$measures[[at]], job, attempt)
  }
  replace(scores, is_failed, list(NULL))
}

fail_score <- function(scores, measure, job, attempt) {
  if (!is.null(measure[["source"]]) && !is.null(measure[["code"]])) {
    # The loss may fail on any rows, and then has its own words for that.
    probe <- attempt$mixer$predictor$probe
    rows <- match(probe$ids, attempt$task$rows)
    known <- which(!is.na(rows) & stats::complete.cases(probe$predicted))
    score_in_r(measure, attempt$task, job$layout, rows[known], take(probe$predicted, known))
  }
  where <- if (is.null(measure$subgroup)) "" else " in any subgroup"
  failed <- names(job$groups)[rowSums(is.na(scores$permuted)) > 0]
  if (anyNA(c(scores$full, scores$baseline))) {
    fail(
      "loss_value",
      c(
        paste0("{measure$title} is not a number for the unpermuted rows", where, "."),
        i = "The target may be constant there, or lack a class that the loss needs."
      )
    )
  } else if (length(failed) > 0) {
    fail(
      "loss_value",
      "{measure$title} is not a number{where} after {.val {failed[1]}} is permuted."
    )
  }
  fail_ratio(mean(scores$full))
}

fail_ratio <- function(loss) {
  fail(
    "ratio",
    c(
      "A ratio needs a positive full-model loss, but it is {format(loss)}.",
      i = "Use {.code type = \"difference\"}."
    )
  )
}

# An outcome without the subgroups that could not be scored, which a warning names.
without_unscored <- function(job, attempt, scores) {
  is_left <- lengths(scores) == 0
  left <- attempt$measures[is_left]
  titles <- vapply(left, `[[`, "", "title")
  for (title in unique(titles)) {
    caution(
      "subgroups",
      "Left out {.val {vapply(left[titles == title], `[[`, '', 'subgroup')}}, where {title} cannot
       be scored. The target may be constant there or lack a class, or a ratio may divide by 0."
    )
  }
  attempt$measures <- attempt$measures[!is_left]
  list(job = job, attempt = attempt, scores = scores[!is_left])
}
