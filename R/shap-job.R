# One request for Shapley values. A job is a list: the checked options, the `task`, its `predictor`,
# the `rows` to explain, the players' `groups` of columns, and what the result is `about`.

# Check a request, and make a job that is freed when the calling function returns.
# `given`: a list from `task_with_new_rows()`.
# `options`: a named list of the arguments of `shap_importance()`.
local_shap_job <- function(given, options, frame = parent.frame()) {
  task <- given$task
  size <- options$n_background
  job <- list(
    method = check_choice(options$method, c("marginal", "tree_path"), "method"),
    groups = resolve_players(column_names(task$data), options$variable_groups),
    n_background = if (!is.null(size)) check_count(size, arg = "n_background"),
    repeats = check_count(options$B, 2, limits$rounds, "B"),
    seed = check_seed(options$seed)
  )
  scale <- if (!is.null(options$scale)) check_choice(options$scale, c("link", "response"), "scale")
  predictor <- local_plain_predictor(task, options$engine, options$threads, frame)
  predictor <- checked_on(predictor, given$rows)
  chosen <- seq_len(nrow(given$rows))
  # Exact values of all rows need no random numbers, and take none.
  if (length(chosen) > check_sample_size(options$N)) {
    job$seed <- seed_or_draw(job$seed)
    chosen <- sort(without_draws(sample.int(length(chosen), options$N), job$seed))
  }
  job$predictor <- on_scale(predictor, task, scale, job$method == "tree_path")
  job$task <- with_predictable_rows(task, predictor)
  job$rows <- frame_of(given$rows, chosen)
  job$row_names <- rownames(options$new_data %||% given$rows)[chosen]
  job$scale <- scale_of(job$predictor)
  job$about <- list(
    label = task$label,
    labels = with_group_labels(job$groups, column_names(task$data), task$labels),
    weights = if (is.null(options$new_data)) task$weights[chosen],
    quantity = describe_quantity(job$predictor, task),
    is_probability = gives_probabilities(job$predictor),
    remark = predictor$remark
  )
  job
}

# Hand over a job's values in blocks of rows. Rows that the model cannot predict are left out.
# `use`: as for `exact_shapley()`. It may get some rows again, to replace them.
explain_rows <- function(job, use) {
  known <- setdiff(seq_len(nrow(job$rows)), unpredictable_rows(job$predictor, job$rows))
  if (length(known) == 0) {
    return(invisible())
  }
  rows <- frame_of(job$rows, known)
  use_known <- function(at, players, found) {
    if (anyNA(found$values, recursive = TRUE)) {
      check_missing_values(job$predictor, take_rows(rows, at), found$values)
    }
    use(known[at], players, found)
  }
  progress <- local_progress("Explaining")
  job$seed <- if (is.null(job$n_background)) job$seed else seed_or_draw(job$seed)
  reason <- tryCatch(
    explain_exactly(job, rows, use_known, progress),
    modelparts_unreadable = conditionMessage
  )
  if (is.null(reason)) {
    return(invisible())
  }
  if (job$method == "tree_path") {
    fail(
      "method",
      c(
        "{.code method = \"tree_path\"} does not work here: {reason}.",
        i = "The default, {.val marginal}, works for any model and scale."
      )
    )
  }
  job$seed <- seed_or_draw(job$seed)
  sampled_shapley(job, rows, use_known, progress)
}

# Only a row that the model cannot predict may go without values.
check_missing_values <- function(predictor, rows, values) {
  lacking <- which(!stats::complete.cases(do.call(cbind, values)))
  if (any(stats::complete.cases(suppressWarnings(predict_rows(predictor, rows, lacking))))) {
    fail(
      "prediction_missing",
      c(
        "The model predicts a missing or infinite value for some mixes of the rows' values.",
        i = "Make the predict function handle every mix, or join columns that only make sense
             together in {.arg variable_groups}."
      )
    )
  }
}

# The same from the engine, or signal `unreadable()`.
explain_exactly <- function(job, rows, use, progress) {
  predictor <- job$predictor
  sum <- find_sum(predictor, job$task)
  family <- if (is.null(sum)) proved_family(predictor) else sum_family(sum, job$method)
  if (!isTRUE(family %in% c("trees", if (job$method == "marginal") "terms"))) {
    unreadable(
      predictor$reason %||%
        "it needs models made of trees, whose predictions are at most weighted and added"
    )
  }
  size <- job$n_background %||% if (family == "trees") 10000 else Inf
  # A sample that only bounds the cost is the same in every call.
  seed <- if (is.null(job$n_background)) 1 else job$seed
  background <- draw_background(job$task, predictor, size, seed)
  # A package's own values are those of its margins as they stand.
  if (job$method == "tree_path") {
    predictor <- with_raw_margins(predictor)
  }
  checked_use <- function(at, players, found) {
    if (!all(is.finite(found$baseline))) {
      fail(
        "prediction_missing",
        "The model's mean prediction on the explainer's data is not a finite number."
      )
    }
    use(at, players, found)
  }
  tree_seed <- if (is.null(job$n_background)) job$seed %||% 1
  if (is.null(sum)) {
    mixer <- local_mixer(predictor, stack_rows(background$data, rows))
    check_exact_values(mixer)
    exact_shapley(
      mixer,
      background$shares,
      job$groups,
      job$method,
      checked_use,
      progress,
      tree_seed
    )
  } else {
    summed_shapley(sum, background, rows, job$groups, job$method, checked_use, progress, tree_seed)
  }
  NULL
}
