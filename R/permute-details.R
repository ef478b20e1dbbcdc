# What a permutation table says beyond its losses: see `result.R`.

permutation_details <- function(scores, measure, label, job, attempt) {
  is_ratio <- job$type == "ratio"
  means <- list(full = mean(scores$full), permuted = rowMeans(scores$permuted))
  importance <- if (is_ratio) means$permuted / means$full else means$permuted - means$full
  spreads <- scores$spreads
  if (measure$direction == "maximize") {
    slopes <- if (is_ratio) importance^-2 else rep(1, length(importance))
    spreads$std_error <- spreads$std_error * slopes
    spreads$skew <- -spreads$skew
    spreads$blocks <- Map(function(sums, slope) -slope * sums, spreads$blocks, slopes)
    importance <- if (is_ratio) 1 / importance else -importance
  }
  counts <- count_units(measure, job, attempt)
  has_clusters <- !is.null(attempt$task$cluster)
  unit <- if (has_clusters) "clusters" else "rows"
  # A yardstick metric has an event of its own.
  positive <- job$layout$positive[is.null(measure[["metric"]] %||% measure[["twin"]])]
  list(
    label = label,
    labels = with_group_labels(job$groups, column_names(attempt$task$data), attempt$task$labels),
    title = measure$title,
    type = job$type,
    direction = measure$direction,
    statistics = new_frame(
      variable = names(job$groups),
      importance = importance,
      std_error = spreads$std_error * if (has_clusters) sqrt(counts[1] / (counts[1] - 1)) else 1,
      df = pmin(spreads$df, min(counts) - 1),
      skew = spreads$skew
    ),
    n_rows = nrow(attempt$task$data),
    subgroup = if (!job$per_class) measure[["subgroup"]],
    class = if (job$per_class) measure[["subgroup"]],
    loss = loss_key(measure),
    n_subgroup = if (!is.null(measure$subgroup)) sum(attempt$subgroups == measure$subgroup),
    means = means,
    blocks = stats::setNames(spreads$blocks, names(job$groups))[lengths(spreads$blocks) > 0],
    rows_key = job$rows_key,
    df = min(counts) - 1,
    null = as.double(is_ratio),
    method = paste0(describe_job(job, attempt), positive_text(positive)),
    positive = positive,
    remark = attempt$mixer$predictor$remark,
    error = paste0("Intervals cover the sampling of ", unit, ", for this fitted model."),
    caveat = scores[["caveat"]],
    withheld = attempt[["withheld"]] %||%
      why_withheld(scores, job) %||%
      why_too_few(counts[1], counts[2], unit)
  )
}

# The line that says why a run has no intervals however many its rows, or `NULL`.
why_withheld <- function(scores, job) {
  why <- if (isFALSE(job$intervals)) {
    "intervals = FALSE was asked for."
  } else if (isFALSE(scores$is_resampled)) {
    "resampling this loss would take long. Pass intervals = TRUE to do so."
  } else if (!all(is.finite(scores$spreads$std_error) | scores[["has_caveat"]] %||% FALSE)) {
    "the loss is not a number for some samples of the rows."
  }
  if (!is.null(why)) paste("No intervals or p-values:", why)
}

# The units that a measure is scored on, and those of the rarest kind that it rests on.
# Gives two counts. The second may be infinite.
count_units <- function(measure, job, attempt) {
  task <- attempt$task
  rounds <- if (is.finite(job$rounds)) job$rounds else 1
  # The chance that a row is in any of the samples.
  seen <- 1 - (1 - min(job$sample_size / nrow(task$data), 1))^rounds
  rows <- if (is.null(measure[["code"]])) {
    seq_len(nrow(task$data))
  } else {
    attempt$members[[measure$code]]
  }
  if (!is.null(task$weights)) {
    rows <- rows[task$weights[rows] > 0]
  }
  count <- function(rows) {
    n_rows <- round(seen * length(rows))
    if (is.null(task$cluster)) n_rows else min(n_rows, count_clusters(task$cluster[rows]))
  }
  y <- function() attempt$target$y[rows]
  rarest <- if (job$layout$scale == "survival") {
    count(rows[attempt$target$events[rows] == 1])
  } else if (!is.null(measure[["class"]])) {
    min(count(rows[y() == measure$class - 1]), count(rows[y() != measure$class - 1]))
  } else if (job$layout$scale == "class" && measure$form != "rows") {
    counts <- vapply(split_by_index(rows, y() + 1, length(job$layout$classes)), count, 1)
    min(counts[counts > 0], Inf)
  }
  c(count(rows), rarest %||% Inf)
}

# A string that is the same for tasks on the same rows, however their targets are coded.
key_of_rows <- function(task) {
  y <- utils::head(if (is.atomic(task$y)) as.vector(unclass(task$y)), min(nrow(task$data), 200))
  pattern <- if (length(unique(y)) <= 10 || !is.numeric(y)) match(y, unique(y)) else order(y)
  rlang::hash(list(task$n_given, pattern, task$cluster))
}

describe_job <- function(job, attempt) {
  n_rows <- nrow(attempt$task$data)
  is_sample <- job$sample_size < n_rows
  rows <- if (is_sample) {
    paste0(
      "a ",
      if (!is.null(attempt$strata)) "stratified ",
      "sample of ",
      counted(job$sample_size),
      " of "
    )
  } else {
    "all "
  }
  paste0(
    if (is.finite(job$rounds)) {
      paste(counted(job$rounds), if (job$rounds == 1) "round" else "rounds")
    } else {
      "All pairs"
    },
    if (job$conditional) " of conditional permutation",
    " on ",
    rows,
    counted(n_rows),
    if (!is.null(attempt$task$weights)) " weighted",
    " rows"
  )
}
