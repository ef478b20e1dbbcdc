# Exact importance, for `B = Inf`.

# One attempt at a job without shuffles.
score_all_pairs <- function(job, attempt) {
  check_rowwise_losses(attempt$measures)
  rows <- if (is.null(job$seed)) {
    sample_rows(job, attempt)
  } else {
    without_draws(sample_rows(job, attempt), job$seed)
  }
  # Each measure sums what every row gives, and each loss keeps some numbers for every row.
  row_bytes <- 8 * length(attempt$measures) + 100 * length(job$losses)
  advice <- "Use fewer rows ({.arg N}), or a finite {.arg B}."
  check_memory(row_bytes * length(rows), attempt$task$data, advice)
  scoring <- engine_scoring(job, attempt)
  scoring$target <- lapply(scoring$target, `[`, rows)
  scoring$codes <- scoring$codes[rows]
  scoring$units <- units_of(attempt$task, rows)
  progress <- local_progress("Averaging over donors")
  found <- score_pairs(attempt$mixer, describe_run(job, attempt), rows, scoring, progress)
  lapply(seq_along(attempt$measures), function(at) {
    spreads <- lapply(found$groups, function(group) lapply(group$spreads, `[`, at))
    list(
      full = found$full[at],
      baseline = found$baseline$loss[at],
      permuted = cbind(vapply(found$groups, function(group) group$loss[at], 1)),
      spreads = do.call(Map, c(list(c), spreads))
    )
  })
}

# The job's one sample of rows, in ascending order.
sample_rows <- function(job, attempt) {
  rows <- seq_len(nrow(attempt$task$data))
  if (job$sample_size >= length(rows)) {
    return(rows)
  }
  pick <- function(stratum) stratum$rows[sample.int(length(stratum$rows), stratum$size)]
  sort(unlist(lapply(attempt$strata %||% list(list(rows = rows, size = job$sample_size)), pick)))
}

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
