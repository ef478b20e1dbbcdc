# Which rows a refit is tested on.

#' A random order of the rows in which classes are spread evenly
#' @param y A target.
#' @param stratify A flag.
#' @noRd
dealt_rows <- function(y, stratify) {
  rows <- sample.int(NROW(y))
  kind <- if (inherits(y, "Surv")) {
    unclass(y)[, ncol(y)]
  } else if (is.null(dim(y)) && is.atomic(y)) {
    y
  }
  has_classes <- is_class_like(kind) || length(unique(kind)) %in% 2:10
  if (stratify && has_classes) rows[order(match(kind, unique(kind))[rows])] else rows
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
    deal <- function(at) {
      unname(split(dealt_rows(study$y, stratify), rep_len(seq_len(folds), n_rows)))
    }
    return(lapply(without_draws(unlist(lapply(seq_len(repeats), deal), FALSE), study$seed), sort))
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
  sets <- lapply(unname(folds), function(rows) which(study$rows %in% rows))
  if (any(pmin(lengths(sets), nrow(study$data) - lengths(sets)) < 2)) {
    fail("argument", "Each of the {.arg folds} needs two rows to test on and two to train on.")
  }
  sets
}

#' A stratified share of the rows or, for a share of 0, all of them
#' @param y A target.
#' @param share A number.
#' @noRd
holdout_rows <- function(y, share) {
  rows <- dealt_rows(y, stratify = TRUE)
  sort(if (share == 0) rows else rows[diff(floor(share * seq(0, length(rows)))) > 0])
}
