# Exact importance, with every row as each other row's donor.

fewer_pairs <- "Use fewer rows ({.arg N}) or variables, or a finite {.arg B}."

# One group's exact losses and spreads, from the engine.
# `pairs`: a list with the `handle` of the engine's all-pairs scorer, and its `sums`.
# `bound`: an external pointer from `bind_features()`, or `NULL` for the baseline.
# `seconds`: about the time between its calls.
exact_group <- function(pairs, bound, group, threads, progress, seconds = 0.25) {
  repeat {
    step <- .Call(wrap__pairs_advance, pairs$handle, pairs$sums, bound, group, seconds, threads)
    if (!is.null(checked(step)$results)) {
      return(step$results)
    }
    progress(step$progress)
  }
}

exact_baseline <- function(pairs, threads) {
  exact_group(pairs, NULL, 1, threads, local_progress("Averaging the baseline", environment()))
}

#' @export
score_pairs.modelparts_in_engine <- function(mixer, run, rows, scoring, progress) {
  threads <- mixer$predictor$threads
  model <- local_chosen_model(mixer$shortcut)
  features <- direct_features(mixer$predictor, mixer$shortcut, mixer$data, rows)
  bound <- local_handle(bind_features(model, features, mixer, run))
  own <- checked(.Call(wrap__model_predict, model, features, 0, threads))
  pairs <- checked(.Call(wrap__pairs_new, scoring, own))
  local_handle(pairs$handle)
  cost <- function(bound, group) {
    progress(0)
    checked(.Call(wrap__pairs_cost, pairs$handle, bound, group, threads))
  }
  costs <- vapply(seq_along(run$groups), cost, 1, bound = bound)
  check_limit(sum(costs, cost(NULL, 1)), "engine_steps", "steps", fewer_pairs)
  ends <- cumsum(costs)
  total <- max(ends, 1)
  groups <- lapply(seq_along(run$groups), function(group) {
    advance <- function(share) progress((ends[group] - (1 - share) * costs[group]) / total)
    advance(0)
    exact_group(pairs, bound, group, threads, advance)
  })
  list(full = pairs$full, groups = groups, baseline = exact_baseline(pairs, threads))
}

#' @export
score_pairs.modelparts_in_r <- function(mixer, run, rows, scoring, progress) {
  n_rows <- length(rows)
  table <- coded_table(frame_of(run$data, rows))$table
  donors <- lapply(run$groups, function(group) checked(.Call(wrap__distinct_rows, table, group)))
  counts <- as.double(n_rows) * lengths(donors)
  check_limit(sum(counts), "predictions", "predictions", fewer_pairs)
  answer <- new_answerer(new_stacker(mixer, run, rows))
  ask <- function(group, rows, donors, is_last = FALSE) {
    questions <- list(group = rep.int(group, length(rows)), row = rows, donor = donors)
    answer(questions, function(share) NULL, is_last)
  }
  pairs <- checked(.Call(wrap__pairs_new, scoring, ask(0L, seq_len(n_rows), seq_len(n_rows))))
  local_handle(pairs$handle)
  groups <- lapply(seq_along(run$groups), function(group) {
    grid <- local_handle(checked(.Call(wrap__grid_new, table, run$groups[[group]])))
    for (block in chunks(n_rows, ceiling(2^18 / length(donors[[group]])))) {
      is_last <- group == length(run$groups) && max(block) == n_rows
      receivers <- rep(block, each = length(donors[[group]]))
      predicted <- ask(group, receivers, rep(donors[[group]], length(block)), is_last)
      checked(.Call(wrap__grid_add, pairs$handle, grid, group, predicted))
      done <- sum(counts[seq_len(group - 1)]) + counts[group] * max(block) / n_rows
      progress(done / sum(counts))
    }
    checked(.Call(wrap__grid_results, pairs$handle, grid))
  })
  list(
    full = pairs$full,
    groups = groups,
    baseline = exact_baseline(pairs, mixer$predictor$threads)
  )
}
