# Exact Shapley values, which need the engine to mix the features.

# Whether a mixer's predictions are sums that may have exact Shapley values.
has_exact_values <- function(mixer) {
  !is.null(mixer$weights) &&
    length(mixer$shortcut$mixed) == 0 &&
    mixer$shortcut$reading$family %in% c("trees", "terms")
}

# Hand over exact Shapley values in blocks of rows, or signal `unreadable()`.
# `mixer`: a mixer, whose data are the background and then the rows to explain.
# `use`: a function of some rows' places among those to explain, the `players` that matter, and a
#   list of their `values` and `baseline`: matrices of rows by players for each output, and one of
#   rows by outputs.
exact_shapley <- function(mixer, shares, groups, method, use, progress) {
  reading <- mixer$shortcut$reading
  of_feature <- replace(group_of_columns(groups)[mixer$shortcut$source], !reading$used, NA)
  active <- sort(unique(of_feature))
  who <- players(match(of_feature, active), max(length(active), 1))
  n_rows <- nrow(mixer$data) - length(shares)
  is_trees <- reading$family == "trees"
  cells <- (if (is_trees) 2^20 else 2^22) / (who$count * reading$n_outputs)
  for (rows in chunks(n_rows, ceiling(min(cells, if (is_trees) 4096)))) {
    # A part is about a second's work, and has enough trees for the threads.
    steps <- reading$size * (length(shares) + 4 * length(rows))
    n_parts <- ceiling(min(steps / 2^27, (reading$n_trees %||% 0) / 4 + 1))
    found <- NULL
    for (part in seq_len(max(n_parts, 1))) {
      spec <- list(
        method = method,
        shares = shares,
        rows = length(shares) + rows,
        part = part,
        n_parts = n_parts
      )
      threads <- mixer$predictor$threads
      new <- checked(.Call(wrap__shap_exact, mixer$model, mixer$features, who, spec, threads))
      found <- list(
        values = if (part == 1) new$values else Map(`+`, found$values, new$values),
        baseline = new$baseline + found$baseline %||% 0
      )
      progress((rows[1] - 1 + length(rows) * part / max(n_parts, 1)) / n_rows)
    }
    baseline <- matrix(found$baseline %*% mixer$weights, length(rows), ncol(mixer$weights), TRUE)
    values <- lapply(asplit(mixer$weights, 2), function(weights) {
      summed <- Reduce(`+`, Map(`*`, found$values[weights != 0], weights[weights != 0]))
      if (length(active) > 0) summed else summed[, 0, drop = FALSE]
    })
    shifts <- take(mixer$shifts, length(shares) + rows) %||% 0
    use(rows, active, list(values = values, baseline = baseline + shifts))
  }
}

# The family of the one fit whose predictions are proved to be a predictor's, or `NULL`.
proved_family <- function(predictor) {
  if (!is.null(predictor$structure)) predictor$answers[[1]]$reading$family
}
