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
# `seed`: lets each tree of a large model draw a background of its own. `use` then also gets the
#   values' `std_error`.
exact_shapley <- function(mixer, shares, groups, method, use, progress, seed = NULL) {
  reading <- mixer$shortcut$reading
  of_feature <- replace(group_of_columns(groups)[mixer$shortcut$source], !reading$used, NA)
  active <- sort(unique(of_feature))
  who <- players(match(of_feature, active), max(length(active), 1))
  n_rows <- nrow(mixer$data) - length(shares)
  is_trees <- reading$family == "trees"
  cells <- (if (is_trees) 2^20 else 2^22) / (who$count * reading$n_outputs)
  may_sample <- !is.null(seed) && method == "marginal"
  plan <- if (is_trees) {
    checked(.Call(wrap__tree_shap_plan, mixer$model, length(shares), n_rows, may_sample))
  }
  spec <- list(method = method, shares = shares)
  # The fits of a sum must not draw alike.
  spec$sampling <- if (!is.null(plan$draws)) list(size = plan$draws, seed = seed + reading$size)
  for (rows in chunks(n_rows, ceiling(min(cells, if (is_trees) 4096)))) {
    # A part is at most about a second's work, and has enough trees for the threads.
    spec$n_parts <- if (is_trees) {
      ceiling(min(plan$cost * length(rows) / n_rows / 5e8 + 0.1, reading$n_trees / 8))
    } else {
      1
    }
    spec$rows <- length(shares) + rows
    advance <- function(share) progress((rows[1] - 1 + length(rows) * share) / n_rows)
    found <- shapley_in_parts(mixer, who, spec, advance)
    weighted <- function(matrices, weights) {
      lapply(asplit(weights, 2), function(weights) {
        summed <- Reduce(`+`, Map(`*`, matrices[weights != 0], weights[weights != 0]))
        if (length(active) > 0) summed else summed[, 0, drop = FALSE]
      })
    }
    baseline <- matrix(found$baseline %*% mixer$weights, length(rows), ncol(mixer$weights), TRUE)
    block <- list(
      values = weighted(found$values, mixer$weights),
      baseline = baseline + take(mixer$shifts, spec$rows) %||% 0
    )
    # Only a softmax weighs several sums together, and each of its trees feeds one.
    if (!is.null(found$variances)) {
      block$std_error <- lapply(weighted(found$variances, mixer$weights^2), sqrt)
    }
    use(rows, active, block)
  }
}

shapley_in_parts <- function(mixer, who, spec, progress) {
  threads <- mixer$predictor$threads
  found <- NULL
  for (part in seq_len(spec$n_parts)) {
    spec$part <- part
    new <- checked(.Call(wrap__shap_exact, mixer$model, mixer$features, who, spec, threads))
    found <- if (part == 1) {
      new
    } else {
      list(
        values = Map(`+`, found$values, new$values),
        variances = if (!is.null(new$variances)) Map(`+`, found$variances, new$variances),
        baseline = found$baseline + new$baseline
      )
    }
    progress(part / spec$n_parts)
  }
  found
}

# The family of the one fit whose predictions are proved to be a predictor's, or `NULL`.
proved_family <- function(predictor) {
  if (!is.null(predictor$structure)) predictor$answers[[1]]$reading$family
}
