# Which rows each refit is trained and tested on.
#
# Splits are a list:
#
# * `test`: for each fold, its test rows, in order.
# * `train`: for each fold, its training rows, which may repeat, or `NULL` for all the other rows.
# * `is_grouped`: whether they keep groups of rows whole.

new_splits <- function(study, inputs, repeats, stratify) {
  folds <- inputs$folds
  check_count(repeats, max = limits$rounds)
  check_flag(stratify)
  is_count <- is.numeric(folds) && length(folds) == 1
  if (!is_count && repeats > 1) {
    fail("argument", "{.arg repeats} needs a number of {.arg folds}, not the folds themselves.")
  }
  if (inherits(folds, "Resampling")) {
    folds <- resampling_folds(
      folds,
      resampling_task(study, inputs$task, folds, stratify),
      study$seed
    )
  }
  splits <- if (is_count) {
    drawn_splits(study, folds, repeats, stratify)
  } else {
    given_splits(study, folds)
  }
  check_splits(c(splits, is_grouped = isTRUE(inputs$is_grouped)), study)
}

drawn_splits <- function(study, folds, repeats, stratify) {
  n_rows <- nrow(study$data)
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
  test <- without_draws(unlist(lapply(seq_len(repeats), deal), FALSE), study$seed)
  list(test = test, train = vector("list", length(test)))
}

# The mlr3 task whose rows a resampling is of.
resampling_task <- function(study, task, resampling, stratify) {
  is_clustered <- !is.null(study$cluster)
  lacks_groups <- is_clustered && is.null(study$roles$cluster) && !resampling$is_instantiated
  if (!is.null(task) && !lacks_groups) {
    return(task)
  }
  values <- if (is_clustered) {
    study$cluster
  } else if (stratify) {
    row_kinds(study$y)
  }
  values <- if (!is.null(values)) replace(integer(study$n_given), study$rows, values)
  folding_task(study$n_given, if (is_clustered) "group" else "stratum", values)
}

given_splits <- function(study, folds) {
  if (is.atomic(folds) && length(folds) == study$n_given && !anyNA(folds)) {
    folds <- list(test = unname(split(seq_along(folds), folds, drop = TRUE)))
  }
  if (is.list(folds) && length(folds) == 1 && isTRUE(names(folds) %in% c("train", "test"))) {
    folds <- with_other_side(folds, study$n_given)
  } else if (is.list(folds) && length(folds) > 0 && all(vapply(folds, is.numeric, NA))) {
    check_test_sets(folds, study$n_given)
  }
  is_pair <- function(x) is.list(x) && length(x) == 2 && setequal(names(x), c("train", "test"))
  is_rows <- function(rows) is.numeric(rows) && all(rows %in% seq_len(study$n_given))
  is_fold <- function(x) is_rows(x) || is_pair(x) && is_rows(x$train) && is_rows(x$test)
  if (is_pair(folds)) {
    are_lists <- is.list(folds$train) && is.list(folds$test) && diff(lengths(folds)) == 0
    folds <- if (are_lists) Map(list, train = folds$train, test = folds$test) else list(folds)
  }
  if (!is.list(folds) || length(folds) == 0 || !all(vapply(folds, is_fold, NA))) {
    fail_argument(
      folds,
      "folds",
      "a number, each row's fold, resamples of rsample or mlr3, or a list of positive row numbers",
      c(
        i = "In a list, a fold is its test rows, or a list of its {.field train} and {.field test}."
      )
    )
  }
  test_rows <- function(fold) which(study$rows %in% if (is.list(fold)) fold$test else fold)
  training_rows <- function(fold, test) {
    rows <- if (is.list(fold)) match(fold$train, study$rows)
    rows <- rows[!is.na(rows)]
    if (!identical(rows, setdiff(seq_along(study$rows), test))) rows
  }
  test <- lapply(unname(folds), test_rows)
  list(test = test, train = Map(training_rows, unname(folds), test))
}

# Training or test sets alone, with all the other rows on the other side.
with_other_side <- function(folds, n_rows) {
  sets <- if (is.list(folds[[1]])) folds[[1]] else folds[1]
  sides <- list(sets, lapply(sets, setdiff, x = seq_len(n_rows)))
  stats::setNames(sides, union(names(folds), c("train", "test")))
}

# Stop if a plain list may hold training rows, as caret's do.
check_test_sets <- function(sets, n_rows) {
  counts <- tabulate(unlist(sets), n_rows)
  # The rows are dealt out, or split into halves, for which the side does not matter.
  is_clear <- setequal(names(sets), c("train", "test")) ||
    all(counts == 1) ||
    all(counts == length(sets) / 2) && all(abs(lengths(sets) - n_rows / 2) < n_rows / 10)
  is_suspect <- lengths(sets) >= n_rows / 2 |
    vapply(sets, anyDuplicated, 1L) > 0 |
    grepl("^(Resample|Training)[0-9]+$", rlang::names2(sets))
  if (!is_clear && any(is_suspect)) {
    fail(
      "argument",
      c(
        "The {.arg folds} may hold training rows, as caret's do, or test rows.",
        i = "Say which they are, with {.code folds = list(train = )} or {.code list(test = )}."
      )
    )
  }
}

# One fold's training rows.
training_set <- function(at, splits, study) {
  splits$train[[at]] %||% setdiff(seq_len(nrow(study$data)), splits$test[[at]])
}

check_splits <- function(splits, study) {
  for (at in seq_along(splits$test)) {
    test <- splits$test[[at]]
    train <- unique(training_set(at, splits, study))
    if (min(length(test), length(train)) < 2) {
      fail("argument", "Each of the {.arg folds} needs two rows to test on and two to train on.")
    }
    if (any(test %in% train)) {
      fail(
        "argument",
        "Fold {at} of the {.arg folds} trains on {sum(test %in% train)} of its own test rows."
      )
    }
    if (any(study$cluster[test] %in% study$cluster[train])) {
      fail(
        "argument",
        c(
          "The {.arg folds} put rows of one {.arg cluster} among both training and test rows.",
          i = "Keep each cluster within one fold, or give a number of folds."
        )
      )
    }
  }
  splits
}

# The start of each fold's refits: its rows and its seed.
fold_refits <- function(splits, study) {
  Map(
    list,
    test = splits$test,
    train = splits$train,
    seed = refit_seeds(study, length(splits$test))
  )
}
