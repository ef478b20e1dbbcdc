# From the options of `model_parts()` to a job.

#' Check the options
#' @param data A container.
#' @param rounds,sample_size Any objects: `B` and `N` as the user gave them.
#' @inheritParams model_parts
#' @noRd
new_job <- function(
  data,
  type,
  rounds,
  sample_size,
  variables,
  variable_groups,
  conditional,
  seed,
  engine,
  threads,
  per_class = FALSE,
  by = NULL
) {
  list(
    type = sub("variable_importance", "raw", check_choice(type, importance_types)),
    rounds = check_rounds(rounds),
    sample_size = check_sample_size(sample_size),
    groups = resolve_groups(column_names(data), variables, variable_groups),
    conditional = check_flag(conditional),
    per_class = check_flag(per_class),
    by = resolve_subgroups(by, data),
    seed = check_seed(seed),
    engine = check_choice(engine, engines),
    threads = resolve_threads(threads)
  )
}

importance_types <- c("raw", "ratio", "difference", "variable_importance")
engines <- c("auto", "native", "predict")

#' Check the number of rounds, and return it as DALEX rounds it
#' @param rounds Any object: `B` as the user gave it.
#' @noRd
check_rounds <- function(rounds) {
  if (!is_number(rounds)) {
    fail_argument(rounds, "B", "a number of rounds, or Inf")
  }
  if (rounds == Inf) Inf else check_count(max(1, round(rounds)), max = limits$rounds, arg = "B")
}

#' Give a job its probed task
#' @param job A list of checked options.
#' @param task A task.
#' @param losses A function of the task's type that gives a list of losses.
#' @noRd
prepare_job <- function(job, task, losses) {
  if (job$per_class && !is.null(job$by)) {
    fail("argument", "Use {.arg per_class} or {.arg by}, not both.")
  }
  if (job$conditional && is.infinite(job$rounds)) {
    fail("argument", "{.code conditional = TRUE} needs a finite {.arg B}.")
  }
  check_result_rows(job, n_measures = 1)
  task <- drop_rows(task, missing_targets(task$y))
  for_type <- function(type) {
    lapply(losses(type), c, per_class = job$per_class)
  }
  size <- if (is.finite(job$rounds)) min(job$sample_size, call_rows(task$data)) else 1000
  job$task <- choose_engine(task, for_type, job$engine, job$threads, size)
  if (job$per_class && job$task$layout$scale != "class") {
    fail(
      "argument",
      "{.code per_class = TRUE} needs a classifier, but the task is {job$task$type}."
    )
  }
  job
}
