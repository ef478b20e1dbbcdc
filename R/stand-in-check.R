# No reading is used before it has matched the real predict() method, whose answer also shows the
# form in which predictions must be returned.

# Read a call, and check the reading on the rows where readers go wrong.
# Gives the reading, with its `fit` and `adapter`, and the real method's answer as its `template`.
checked_reading <- function(call, threads) {
  # Reading comes first: it catches a corrupt model, on which its own predict() could hang.
  reading <- call$adapter$engine$read(call$fit, call$newdata, call$arguments, threads)
  on.exit(if (is.null(reading$template)) release_handle(reading$handle))
  if (length(reading$source) != length(reading$used)) {
    unreadable("the data and the model differ in their number of columns")
  }
  template <- trial_answer(reading, call, threads)
  reading <- c(reading, list(fit = call$fit, adapter = call$adapter, template = template))
}

# The real method's answer for the trial rows, or `unreadable()` if the engine's differs.
trial_answer <- function(reading, call, threads) {
  engine <- call$adapter$engine
  # One reader takes every tree, so some trees show its faults. It has found all of them intact.
  if (!is.null(engine$cut) && reading$size > 1e5 && reading$n_trees > 50) {
    call[c("fit", "arguments")] <- engine$cut(call, spread_rows(reading$n_trees, 25))
    reading <- engine$read(call$fit, call$newdata, call$arguments, threads)
    local_handle(reading$handle)
  }
  rows <- trial_rows(reading, call$newdata, engine$trial_size)
  found <- without_draws(suppressWarnings(predict_reading(reading, rows, threads)), seed = 1)
  real <- try_or(
    predict_really(call, rows),
    unreadable("its own predict() fails on some of the rows")
  )
  candidate <- c(reading, list(template = real))
  expected <- values_within(real, reading)
  # This only lists the rows that a rank-deficient fit has doubts about.
  attr(expected, "non-estim") <- NULL
  is_same <- is.numeric(expected) &&
    length(expected) == length(found) &&
    identical(
      attributes(expected),
      attributes(values_within(present_values(found, candidate, rows), reading))
    ) &&
    identical(which(is.na(as.vector(expected))), which(is.na(as.vector(found)))) &&
    predictions_agree(found, as.vector(expected), reading$tolerance)
  if (!is_same) {
    unreadable("the engine's predictions differ from those of its predict()")
  }
  real
}

# Rows with each level and with a gap in each column, and others with values on thresholds.
trial_rows <- function(reading, newdata, size) {
  rows <- if (nrow(newdata) > 2.5 * size) telling_rows(newdata, size) else seq_len(nrow(newdata))
  edges <- checked(.Call(wrap__model_boundaries, reading$handle))
  columns <- reading$source[edges$feature]
  is_free <- function(column) {
    !is.data.frame(newdata) || rlang::is_bare_numeric(get_column(newdata, column))
  }
  usable <- which(reading$is_column[edges$feature] & !isS4(newdata))
  usable <- usable[vapply(columns[usable], is_free, NA)]
  trial <- take_rows(newdata, c(rows, rep_len(rows, max(length(usable), 1))), keep_names = FALSE)
  cells <- if (is.data.frame(trial)) as.list(trial) else trial
  for (at in seq_along(usable)) {
    column <- columns[usable[at]]
    if (is.data.frame(trial)) {
      cells[[column]][length(rows) + at] <- edges$value[usable[at]]
    } else {
      cells[length(rows) + at, column] <- edges$value[usable[at]]
    }
  }
  if (is.data.frame(trial)) {
    return(frame_like(cells, trial, .set_row_names(nrow(trial))))
  }
  `rownames<-`(cells, seq_len(nrow(cells)))
}

# The engine's predictions, with a column for each that the real method returns.
predict_reading <- function(
  reading,
  newdata,
  threads,
  block_rows = 0,
  features = reading$encode(newdata)
) {
  values <- checked(.Call(wrap__model_predict, reading$handle, features, block_rows, threads))
  if (!is.null(reading$blank_rows)) {
    values[reading$blank_rows(newdata), ] <- NA
  }
  if (is.unsorted(reading$columns)) values[, reading$columns] else values
}

# `answer`: what the real method returns.
values_within <- function(answer, reading) (reading$extract %||% identity)(answer)

# Predictions in the form of a reading's template.
present_values <- function(values, reading, newdata) {
  form <- attributes(values_within(reading$template, reading))
  form <- form[names(form) %in% c("names", "dim", "dimnames", "class")]
  names <- rownames(newdata) %||% if (reading$counts_rows) as.character(seq_len(nrow(newdata)))
  if (!is.null(form[["dim"]])) {
    form[["dim"]][1] <- nrow(newdata)
  }
  if (!is.null(form$names)) {
    form$names <- names
  }
  if (!is.null(form$dimnames[[1]])) {
    form$dimnames[1] <- list(names)
  }
  attributes(values) <- form
  if (is.null(reading$complete)) values else reading$complete(values, reading$template, newdata)
}

# The real method's answer to a call, for other rows.
predict_really <- function(call, rows) {
  without_draws(suppressMessages(call$ask(call, rows)), seed = 1)
}

# Give the predictions of the rows as given, wherever they recur, the real method's rounding. A
# calibration, for one, has steps at just those values.
# `values`: a double matrix from `predict_reading()`.
# `block_rows`: the first rows, which are as given.
with_real_bits <- function(values, reading, call, block_rows) {
  given <- seq_len(min(block_rows, nrow(values)))
  # Each round repeats many rows. For one row, packages drop dimensions in ways of their own.
  is_new <- matrix(!duplicated(as.vector(values[given, ])), length(given))
  given <- given[rowSums(is_new) > 0 | given <= 2]
  real <- predict_really(call, take_rows(call$newdata, given, keep_names = FALSE))
  at <- match(values, values[given, ])
  replace(values, !is.na(at), as.vector(values_within(real, reading))[at[!is.na(at)]])
}
