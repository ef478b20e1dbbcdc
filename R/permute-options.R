# The options of `model_parts()`, which the refit methods share.

# `rounds`, `sample_size`: `B` and `N` as the user gave them.
check_options <- function(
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
  options <- list(
    type = sub("variable_importance", "raw", check_choice(type, importance_types)),
    rounds = check_rounds(rounds),
    sample_size = check_sample_size(sample_size),
    groups = resolve_groups(column_names(data), variables, variable_groups),
    conditional = check_conditional(conditional),
    sampler = if (is.function(conditional)) conditional,
    per_class = check_flag(per_class),
    by = resolve_subgroups(by, data),
    seed = check_seed(seed),
    engine = check_choice(engine, engines),
    threads = resolve_threads(threads)
  )
  if (options$per_class && !is.null(options$by)) {
    fail("argument", "Use {.arg per_class} or {.arg by}, not both.")
  }
  if (options$conditional && is.infinite(options$rounds)) {
    fail("argument", "{.arg conditional} needs a finite {.arg B}.")
  }
  options
}

importance_types <- c("raw", "ratio", "difference", "variable_importance")

# Check `conditional`, and return whether the importance is conditional.
check_conditional <- function(conditional) {
  parameters <- if (is.function(conditional)) names(formals(args(conditional)))
  if (!rlang::is_bool(conditional) && length(parameters) < 2 && !"..." %in% parameters) {
    fail_argument(conditional, "conditional", "TRUE, FALSE or a function(data, columns)")
  }
  !isFALSE(conditional)
}

# Check the number of rounds, and return it as DALEX rounds it.
check_rounds <- function(rounds) {
  if (!is_number(rounds)) {
    fail_argument(rounds, "B", "a number of rounds, or Inf")
  }
  if (rounds == Inf) Inf else check_count(max(1, round(rounds)), max = limits$rounds, arg = "B")
}
