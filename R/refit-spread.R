# How far an importance from refits would move on new data.
#
# A spread is a list of `std_error`, `df` and `skew`, each with a value for every variable.

# The spread of a sum of parts, with Satterthwaite's degrees of freedom.
# `power`: 2 adds variances, and 1 standard errors, which holds for any correlation.
add_spreads <- function(spreads, power = 2) {
  field <- function(name) do.call(cbind, lapply(spreads, `[[`, name))
  parts <- field("std_error")^power
  total <- rowSums(parts)
  shares <- parts / total
  # A part that does not vary has neither degrees of freedom nor a skew.
  summed <- function(x) rowSums(replace(x, which(parts == 0), 0))
  list(
    std_error = total^(1 / power),
    df = 1 / summed(shares^2 / field("df")),
    skew = summed(shares^(3 / power) * field("skew"))
  )
}

# A spread that is a multiple of the variance between refits.
spread_between <- function(values, multiple, df) {
  std_error <- sqrt(multiple * apply(values, 1, stats::var))
  list(std_error = std_error, df = rep(df, nrow(values)), skew = numeric(nrow(values)))
}

# The statistics of a result from refits.
refit_statistics <- function(variable, importance, null, spread) {
  statistics <- new_frame(variable = variable, importance = importance)
  if (is.null(spread)) {
    return(statistics)
  }
  # An importance is about the square of a fitted effect, so a low estimate has a low error too.
  of_square <- pmin(spread$std_error / abs(importance - null), 0.3, na.rm = TRUE)
  spread$skew <- ifelse(abs(spread$skew) > of_square, spread$skew, of_square)
  cbind(statistics, lapply(spread, unname))
}

# How many test sets a tested row is in, on average over the sets' rows.
times_tested <- function(sets) {
  counts <- tabulate(unlist(sets))
  sum(counts^2) / sum(counts)
}

# Why the test rows are too few for an interval, or `NULL`.
why_too_few_tested <- function(study, sets) {
  rows <- unique(unlist(sets))
  rows <- if (is.null(study$weights)) rows else rows[study$weights[rows] > 0]
  units <- row_units(study)[rows]
  kinds <- if (study$n_classes == 2 || !rlang::is_bare_numeric(study$y)) row_kinds(study$y)[rows]
  if (inherits(study$y, "Surv")) {
    kinds <- replace(rep(1, length(rows)), unclass(study$y)[rows, ncol(study$y)] == 0, NA)
  }
  n_rarest <- if (is.null(kinds)) Inf else min(vapply(split(units, kinds), count_clusters, 1))
  why_too_few(count_clusters(units), n_rarest, unit_name(study))
}

# Why the way of splitting allows no interval, or `NULL`.
why_splits_are_untested <- function(splits, study) {
  is_forward <- function(at) max(training_set(at, splits, study)) < min(splits$test[[at]])
  is_first <- function(at) {
    identical(sort(training_set(at, splits, study)), sort(training_set(1, splits, study)))
  }
  why <- if (length(splits$test) == 1) {
    "one split does not show the noise of refitting. Use several folds."
  } else if (is.na(Position(Negate(is_forward), seq_along(splits$test)))) {
    "these folds run forward in time, so their rows cannot be taken as independent draws."
  } else if (is.na(Position(Negate(is_first), seq_along(splits$test)))) {
    "all folds train on the same rows, which does not show the noise of refitting."
  } else if (splits$is_grouped && is.null(study$cluster)) {
    "these folds keep groups of rows whole. Give the groups as cluster."
  }
  if (!is.null(why)) paste("No intervals or p-values:", why)
}

# The size of the test sets over that of the training sets.
test_to_train <- function(splits, study) {
  size <- function(at) length(unique(training_set(at, splits, study)))
  mean(lengths(splits$test)) / mean(vapply(seq_along(splits$test), size, 1))
}

# The variance of the refits' mean on new data, over the variance between the refits. To first
# order, a refit is a mean over its training rows. So this is the sum of the rows' squared mean
# shares in a training set, over the sum of those shares' variances. That is the jackknife's factor
# for folds that train on all other rows, and 1 for the bootstrap.
training_multiple <- function(splits, study) {
  n_sets <- length(splits$test)
  if (all(lengths(splits$train) == 0)) {
    return((1 - 1 / n_sets) / test_to_train(splits, study))
  }
  sums <- squares <- 0
  for (at in seq_len(n_sets)) {
    rows <- training_set(at, splits, study)
    shares <- tabulate(rows, nrow(study$data)) / length(rows)
    sums <- sums + shares
    squares <- squares + shares^2
  }
  sum((sums / n_sets)^2) / (sum(squares - sums^2 / n_sets) / (n_sets - 1))
}
