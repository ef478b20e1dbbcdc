# Exact importance, for `B = Inf`.

#' One attempt at a job without shuffles
#' @param job A job.
#' @return As for `permute()`, with one round.
#' @noRd
score_all_pairs <- function(job) {
  check_rowwise_losses(job$measures)
  rows <- if (is.null(job$seed)) sample_rows(job) else without_draws(sample_rows(job), job$seed)
  scoring <- engine_scoring(job)
  scoring$target <- lapply(scoring$target, `[`, rows)
  scoring$codes <- scoring$codes[rows]
  score <- if (is.null(job$task$native)) all_pairs_stacked else all_pairs_native
  found <- score(job, rows, scoring, local_progress("Averaging over donors"))
  field <- function(name, at) vapply(found$groups, function(group) group[[name]][at], 1)
  lapply(seq_along(job$measures), function(at) {
    list(
      full = found$full[at],
      baseline = found$baseline$loss[at],
      permuted = cbind(field("loss", at)),
      std_error = field("std_error", at)
    )
  })
}

#' The job's one sample of rows, in ascending order
#' @param job A job.
#' @noRd
sample_rows <- function(job) {
  rows <- seq_len(nrow(job$task$data))
  if (job$sample_size >= length(rows)) {
    return(rows)
  }
  pick <- function(stratum) stratum$rows[sample.int(length(stratum$rows), stratum$size)]
  sort(unlist(lapply(job$strata %||% list(list(rows = rows, size = job$sample_size)), pick)))
}

#' @param measures A list of measures.
#' @noRd
check_rowwise_losses <- function(measures) {
  for (measure in Filter(function(measure) measure$form != "rows", measures)) {
    fail(
      "loss",
      c(
        "{.code B = Inf} needs a built-in loss that is a sum or a mean over rows, not
         {.val {measure$title}}.",
        i = "Use a loss such as {.val rmse}, {.val log_loss} or {.val brier}, or a finite {.arg B}."
      )
    )
  }
}

fewer_pairs <- "Use fewer rows ({.arg N}) or variables, or a finite {.arg B}."

#' @param job A job.
#' @param rows An ascending integer vector: the rows to use.
#' @param scoring A list from `engine_scoring()`, for those rows.
#' @param progress A function of the share that is done.
#' @noRd
all_pairs_native <- function(job, rows, scoring, progress) {
  frame <- frame_of(job$task$data, rows)
  job$features <- group_features(job$task$native, job$groups, ncol(frame))
  predictor <- local_handle(bind_native(job, frame))
  pairs <- checked(.Call(
    wrap__pairs_new,
    scoring,
    predict_native(job$task$native, frame, job$threads)
  ))
  local_handle(pairs$handle)
  cost <- function(predictor, group) {
    checked(.Call(wrap__pairs_cost, pairs$handle, predictor, group, job$threads))
  }
  costs <- vapply(seq_along(job$groups), cost, 1, predictor = predictor)
  check_limit(sum(costs, cost(NULL, 1)), "engine_steps", "steps", fewer_pairs)
  groups <- lapply(seq_along(job$groups), function(group) {
    progress(sum(costs[seq_len(group - 1)]) / sum(costs))
    checked(.Call(wrap__pairs_native, pairs$handle, predictor, group, job$threads))
  })
  list(full = pairs$full, groups = groups, baseline = exact_baseline(pairs, job$threads))
}

#' @param pairs A list with the `handle` of the engine's all-pairs scorer.
#' @param threads A count.
#' @noRd
exact_baseline <- function(pairs, threads) {
  checked(.Call(wrap__pairs_native, pairs$handle, NULL, 1, threads))
}

#' @inheritParams all_pairs_native
#' @noRd
all_pairs_stacked <- function(job, rows, scoring, progress) {
  n_rows <- length(rows)
  table <- coded_table(frame_of(job$task$data, rows))$table
  donors <- lapply(job$groups, function(group) checked(.Call(wrap__distinct_rows, table, group)))
  counts <- as.double(n_rows) * lengths(donors)
  check_limit(sum(counts), "predictions", "predictions", fewer_pairs)
  answer <- new_answerer(
    new_asking(new_caller(job$task), job$task$data, rows, job$groups),
    job$threads
  )
  ask <- function(group, rows, donors, is_last = FALSE) {
    answer(
      list(group = rep.int(group, length(rows)), row = rows, donor = donors),
      function(share) NULL,
      is_last
    )
  }
  pairs <- checked(.Call(wrap__pairs_new, scoring, ask(0L, seq_len(n_rows), seq_len(n_rows))))
  local_handle(pairs$handle)
  groups <- lapply(seq_along(job$groups), function(group) {
    grid <- local_handle(checked(.Call(wrap__grid_new, pairs$handle, table, job$groups[[group]])))
    for (block in chunks(n_rows, ceiling(2^18 / length(donors[[group]])))) {
      is_last <- group == length(job$groups) && max(block) == n_rows
      predicted <- ask(
        group,
        rep(block, each = length(donors[[group]])),
        rep(donors[[group]], length(block)),
        is_last
      )
      checked(.Call(wrap__grid_add, pairs$handle, grid, group, predicted))
      progress(
        (sum(counts[seq_len(group - 1)]) + counts[group] * max(block) / n_rows) / sum(counts)
      )
    }
    checked(.Call(wrap__grid_results, pairs$handle, grid))
  })
  list(full = pairs$full, groups = groups, baseline = exact_baseline(pairs, job$threads))
}
