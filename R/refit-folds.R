# Which rows a refit is tested on, and how rows are shuffled. A cluster always stays whole.

#' Each row's unit, from 1: its cluster, or else the row itself
#' @param study A study.
#' @noRd
row_units <- function(study) {
  if (is.null(study$cluster)) {
    seq_len(nrow(study$data))
  } else {
    match(study$cluster, unique(study$cluster))
  }
}

#' What a study's units are called
#' @param study A study.
#' @noRd
unit_name <- function(study) if (is.null(study$cluster)) "rows" else "clusters"

#' Each row's class or event status as a code from 1, or `NULL` if the target has no classes
#' @param y A target.
#' @noRd
row_kinds <- function(y) {
  kind <- if (inherits(y, "Surv")) {
    unclass(y)[, ncol(y)]
  } else if (is.null(dim(y)) && is.atomic(y)) {
    y
  }
  if (is_class_like(kind) || length(unique(kind)) %in% 2:10) match(kind, unique(kind))
}

#' A random order of the units in which classes are spread evenly
#' @param y A target.
#' @param units An integer vector from `row_units()`.
#' @param stratify A flag.
#' @noRd
dealt_units <- function(y, units, stratify) {
  dealt <- sample.int(max(units))
  kinds <- if (stratify) row_kinds(y)
  if (is.null(kinds)) {
    return(dealt)
  }
  # A cluster counts as the rarest class in it.
  rarest_first <- order(tabulate(kinds)[kinds])
  dealt[order(kinds[rarest_first][match(dealt, units[rarest_first])])]
}

#' The test rows of each fold
#' @param study A study.
#' @inheritParams cv_importance
#' @noRd
test_sets <- function(study, folds, repeats, stratify) {
  n_rows <- nrow(study$data)
  check_count(repeats, max = limits$rounds)
  check_flag(stratify)
  if (is.numeric(folds) && length(folds) == 1) {
    if (check_count(folds, min = 2) > n_rows / 2) {
      fail("argument", "{.arg folds} can be at most {n_rows %/% 2}, so that each has two rows.")
    }
    check_refits(study, folds * repeats, length(study$options$groups), 4 * n_rows * repeats)
    units <- row_units(study)
    if (folds > max(units)) {
      fail("argument", "{.arg folds} can be at most {max(units)}, the number of clusters.")
    }
    deal <- function(at) {
      places <- match(units, dealt_units(study$y, units, stratify))
      split_by_index(seq_len(n_rows), (places - 1) %% folds + 1, folds)
    }
    sets <- without_draws(unlist(lapply(seq_len(repeats), deal), FALSE), study$seed)
    return(check_test_sets(sets, study))
  }
  if (repeats > 1) {
    fail("argument", "{.arg repeats} needs a number of {.arg folds}, not the folds themselves.")
  }
  given_test_sets(study, folds)
}

#' @param study A study.
#' @param folds Any object.
#' @noRd
given_test_sets <- function(study, folds) {
  if (is.atomic(folds) && length(folds) == study$n_given && !anyNA(folds)) {
    folds <- split(seq_along(folds), folds, drop = TRUE)
  }
  is_rows <- function(rows) is.numeric(rows) && all(rows %in% seq_len(study$n_given))
  if (!is.list(folds) || length(folds) == 0 || !all(vapply(folds, is_rows, NA))) {
    fail_argument(folds, "folds", "a number, each row's fold, or a list of positive row numbers")
  }
  check_test_sets(lapply(unname(folds), function(rows) which(study$rows %in% rows)), study)
}

#' @param sets A list of test rows.
#' @param study A study.
#' @noRd
check_test_sets <- function(sets, study) {
  if (any(pmin(lengths(sets), nrow(study$data) - lengths(sets)) < 2)) {
    fail("argument", "Each of the {.arg folds} needs two rows to test on and two to train on.")
  }
  splits_cluster <- function(rows) any(study$cluster[rows] %in% study$cluster[-rows])
  if (any(vapply(sets, splits_cluster, NA))) {
    fail(
      "argument",
      c(
        "The {.arg folds} put rows of one {.arg cluster} among both training and test rows.",
        i = "Keep each cluster within one fold, or give a number of folds."
      )
    )
  }
  sets
}

#' The rows of a stratified share of the units or, for a share of 0, all rows
#' @param y A target.
#' @param units An integer vector from `row_units()`.
#' @param share A number.
#' @noRd
holdout_rows <- function(y, units, share) {
  dealt <- dealt_units(y, units, stratify = TRUE)
  which(share == 0 | units %in% dealt[diff(floor(share * seq(0, length(dealt)))) > 0])
}

#' A random order of the rows, in which clusters of one size trade places as wholes
#' @param study A study.
#' @noRd
shuffled_rows <- function(study) {
  if (is.null(study$cluster)) {
    return(sample.int(nrow(study$data)))
  }
  units <- row_units(study)
  sizes <- tabulate(units)[units]
  replace(units, order(sizes, units), order(sizes, sample.int(max(units))[units]))
}

#' A shuffle within the training rows and within the test rows, so that each keeps its levels
#' @param train,test Integer vectors that together hold every row.
#' @param refit A refit.
#' @noRd
blinding_rows <- function(train, test, refit) {
  rows <- c(train, test)
  # The fit must start from the same draws as the full one, and these must differ from them.
  seed <- without_draws(sample.int(.Machine$integer.max, 1), refit$seed)
  replace(rows, rows, without_draws(c(sample(train), sample(test)), seed))
}

#' Refuse refits that are too many, or whose results could not all be held
#' @param study A study.
#' @param n_refits A count.
#' @param n_groups A count: the importances that each gives.
#' @param other_bytes A number: what else is held for them.
#' @noRd
check_refits <- function(study, n_refits, n_groups, other_bytes = 0) {
  advice <- "Use fewer folds, repeats, refits or variables."
  check_limit(n_refits, "rounds", "refits", advice)
  # What is kept of a refit, and of each of its importances.
  check_memory(n_refits * (5000 + 150 * n_groups) + other_bytes, study$data, advice)
}
