# The loop of a permutation run. It lives in R, so that errors and interrupts in the user's
# functions behave as usual; Rust hands out the batches and scores them.

# One attempt at a job with a finite number of rounds.
# For each measure, its `full` and `baseline` losses by round, its `permuted` losses by group and
# round, and the groups' `spreads`.
permute <- function(job, attempt, is_own = TRUE) {
  mixer <- attempt$mixer
  run <- describe_run(job, attempt, is_own)
  size <- batch_size(mixer, run)
  plan <- plan_run(job, attempt, run, size)
  handle <- local_handle(checked(.Call(wrap__run_new, plan, engine_scoring(job, attempt))))
  share_bytes <- checked(.Call(wrap__run_share_bytes, handle))
  check_memory(share_bytes + result_bytes(job, attempt$measures), run$data, smaller_result)
  custom <- new_custom_scores(job, attempt, is_one_by_one(mixer))
  record <- function(predictions) {
    add_custom_scores(custom, handle, batch, predictions, function() progress(batch$progress))
  }
  score <- batch_scorer(mixer, c(run, record = record), environment())
  progress <- local_progress("Permuting")
  done <- 0
  rows <- NULL
  while (!is.null(batch <- checked(.Call(wrap__run_advance, handle, job$threads)))) {
    batch$rows <- rows <- batch$frame %||% rows
    score(handle, batch, function(share) progress(done + share * (batch$progress - done)))
    done <- batch$progress
    progress(done)
  }
  results <- checked(.Call(wrap__run_results, handle))
  if (!is.null(results$twister)) {
    set_random_state(c(random_state()[1], results$twister))
  }
  replace(finish_custom_scores(custom, job, attempt), !custom$is_custom, results$scores)
}

# The engine's description of a job's rounds.
# `size`: a list from `batch_size()`, or `NULL`.
plan_run <- function(job, attempt, run, size) {
  data <- attempt$task$data
  list(
    n_rows = nrow(data),
    sample_size = run$n_rows,
    rounds = job$rounds,
    keys = joined_names(job$groups, enc2utf8(column_names(data)), "\t"),
    active = run$is_active,
    strata = attempt$strata,
    neighbourhoods = attempt$neighbourhoods,
    predict_draws = attempt$mixer$draws,
    predicts_first = run$predicts_first,
    seed = job$seed,
    twister = if (is.null(job$seed) && !is.null(size)) twister_state(),
    batch = size,
    variance_bytes = 2^25 + data_bytes(data) / 4
  )
}
