# Finding a fit's training rows among the data. Other rows can equal them by chance, so matches
# count only as far as they outnumber those of the rows with each other.

# The most that chance may explain, in each of the several tests.
training_level <- 1e-4

#' As `judge_record()`, from the rows that a record holds
#' @param record A record whose `y` is comparable with the task's.
#' @param data A container.
#' @param y A double vector: its target.
#' @param probe A probe.
#' @noRd
judge_rows <- function(record, data, y, probe) {
  shared <- shared_columns(record[["x"]], data)
  trained <- list(x = record[["x"]], y = record$y)
  given <- list(x = data, y = y)
  if (isTRUE(record$is_partial)) {
    return(if (isTRUE(are_among(trained, given, shared))) TRUE else NA)
  }
  verdict <- are_among(given, trained, shared)
  if (isTRUE(verdict) || isFALSE(verdict) && !record$is_processed) {
    return(verdict)
  }
  is_found <- has_same_sequence(record, data, y) ||
    has_same_fitted(record, y, probe) ||
    record$is_processed && has_same_inputs(trained, y, probe) ||
    length(shared) > 0 &&
      if (is.na(verdict)) has_same_counts(given, trained, shared) else are_among(given, trained)
  if (isTRUE(is_found)) TRUE else NA
}

#' The names of a few columns that two containers have, with those that hold doubles first
#' @param x A container, or `NULL`.
#' @param data A container.
#' @noRd
shared_columns <- function(x, data) {
  names <- colnames(x)[colnames(x) %in% colnames(data)]
  if (is.data.frame(data) && length(names) > 0) {
    names <- utils::head(names, 50)
    is_plain <- function(column) is.atomic(column) && is.null(dim(column))
    names <- names[vapply(.subset(data, names), is_plain, NA)]
    is_double <- vapply(.subset(data, names), is.double, NA)
    names <- c(names[is_double], names[!is_double])
  }
  utils::head(names, 16)
}

#' Numbers without their last digits, which scaling and summing change. Anything else as strings.
#' @param values A vector.
#' @noRd
coarse <- function(values) {
  if (is.factor(values) || is.character(values)) {
    return(as.character(values))
  }
  # Sums that should be zero are first made so. The product then splits off the leading 30 bits.
  values <- (as.double(values) + 0.001) - 0.001
  spread <- values * (2^23 + 1)
  spread - (spread - values)
}

#' Up to `size` rows, in no pattern that sorted data or `spread_rows()` could share
#' @param n,size Counts.
#' @noRd
scattered_rows <- function(n, size) {
  if (n <= size) seq_len(n) else unique(ceiling((seq_len(size) * (sqrt(5) - 1) / 2) %% 1 * n))
}

#' Whether more of some rows are in a pool than chance explains
#' @param rows,pool Lists of a container `x` and a vector `y`.
#' @param columns A character vector: the columns to compare, beside `y`.
#' @param pool_size A count: the most rows of the pool to look at.
#' @return `FALSE` if hardly any are, and `NA` if chance may explain them.
#' @noRd
are_among <- function(rows, pool, columns = NULL, pool_size = 20000) {
  kept <- scattered_rows(length(pool$y), pool_size)
  asked <- spread_rows(length(rows$y), min(200 * length(pool$y) %/% length(kept), 20000))
  # Rows of the pool are looked up too, and show the rate of chance.
  controls <- kept[spread_rows(length(kept), max(length(asked), 200))]
  is_asked <- seq_len(length(asked) + length(controls)) <= length(asked)
  search <- list(keys = integer(length(is_asked)), rows = kept, found = 0L)
  look_up <- function(search, own, pooled) {
    is_coded_alike <- typeof(own) == "integer" &&
      typeof(pooled) == "integer" &&
      identical(levels(own), levels(pooled))
    part <- if (is_coded_alike) .subset else function(values, rows) coarse(values[rows])
    narrowed(search, c(part(own, asked), part(pooled, controls)), part(pooled, search$rows))
  }
  for (at in seq_along(columns)) {
    search <- look_up(search, get_column(rows$x, columns[at]), get_column(pool$x, columns[at]))
    if (sum(search$counts[is_asked] > 0) < 5) {
      return(FALSE)
    }
    # A few columns often tell the rows apart.
    if (at >= 3 && mean(search$counts[!is_asked] > 1) < 0.1) break
  }
  by_x <- search$counts
  search <- look_up(search, rows$y, pool$y)
  if (length(columns) > 0 && sum(search$counts[is_asked] > 0) < 5) {
    return(FALSE)
  }
  # How many other rows of the pool each one equals.
  twins <- search$counts - !is_asked
  unique_matches <- unique(search$keys[is_asked & twins == 1])
  is_beyond_chance <- length(unique_matches) >= 5 &&
    mean(twins[is_asked] == 1) > mean(twins[!is_asked] == 1) &&
    excess_p_value(twins > 0, is_asked) < training_level
  if (is_beyond_chance && !is_replicate(by_x, twins, is_asked, pool$y[controls])) TRUE else NA
}

#' A search, after one more column has been compared
#' @param search A list: the `keys` of the rows that are sought, the pool's `rows` that equal one of
#'   them so far, and the key `found` for each of those.
#' @param sought,pooled Vectors: the column, in the rows that are sought and in those `rows`.
#' @return The search, with the `counts` of the pool's rows that equal each one sought.
#' @noRd
narrowed <- function(search, sought, pooled) {
  n <- length(sought)
  pairs <- search$keys * n + match(sought, sought)
  keys <- match(pairs, pairs)
  found <- match(search$found * n + match(pooled, sought), pairs)
  is_found <- !is.na(found)
  list(
    keys = keys,
    rows = search$rows[is_found],
    found = found[is_found],
    counts = tabulate(found, n)[keys]
  )
}

#' Fisher's one-sided test of whether something is more common in the rows asked than in the others
#' @param happens,is_asked Logical vectors.
#' @noRd
excess_p_value <- function(happens, is_asked) {
  n_asked <- sum(is_asked)
  n_others <- length(is_asked) - n_asked
  stats::phyper(sum(happens[is_asked]) - 1, n_asked, n_others, sum(happens), lower.tail = FALSE)
}

#' Whether rows repeat a design with new outcomes, of which many then agree by chance
#' @param by_x An integer vector: the pool's rows that have each row's columns, or `NULL`.
#' @param twins An integer vector: the pool's other rows that have its target too.
#' @param is_asked A logical vector: whether the row is not one of the pool.
#' @param y A vector: some of the pool's targets.
#' @noRd
is_replicate <- function(by_x, twins, is_asked, y) {
  clashes <- by_x - (!is_asked) > 0 & twins == 0
  length(by_x) > 0 &&
    mean(clashes[is_asked]) > mean(clashes[!is_asked]) + 1 / 100 &&
    mean(duplicated(y)) > mean(twins[is_asked] > 0) / 4
}

#' Whether the probe's rows have the predictions and the targets of training rows
#' @inheritParams judge_rows
#' @noRd
has_same_fitted <- function(record, y, probe) {
  some <- take(unname(record[["fitted"]]), spread_rows(length(record$y), 100))
  # Among few distinct predictions, the probe's few rows would show nothing.
  if (length(unique(coarse(some))) < 0.6 * length(some) || is.null(some)) {
    return(FALSE)
  }
  # The greatest probability is the same in any order of the classes.
  is_binary <- ncol(probe$predicted) == 1 && all(y == 0 | y == 1)
  as_key <- function(predicted) {
    if (NCOL(predicted) > 1) {
      predicted <- predicted[cbind(seq_len(nrow(predicted)), max.col(predicted, "first"))]
    }
    list2DF(list(fitted = as.double(unname(if (is_binary) abs(predicted - 0.5) else predicted))))
  }
  real <- which(probe$is_real)
  given <- list(x = as_key(take(probe$predicted, real)), y = y[probe$rows[real]])
  isTRUE(are_among(given, list(x = as_key(record$fitted), y = record$y), "fitted", Inf))
}

#' Whether the probe's rows are training rows by the time that they reach the fit
#' @param trained A list of a container `x`, or `NULL`, and a vector `y`.
#' @inheritParams judge_rows
#' @noRd
has_same_inputs <- function(trained, y, probe) {
  inputs <- if (length(probe$answers) == 1) probe$answers[[1]][["data"]]
  shared <- shared_columns(trained$x, inputs)
  real <- which(probe$is_real)
  length(shared) > 0 &&
    nrow(inputs) == length(probe$rows) &&
    isTRUE(are_among(list(x = take(inputs, real), y = y[probe$rows[real]]), trained, shared, Inf))
}

#' Whether the targets agree row for row, by position or by name, in an order that is not planned
#' @inheritParams judge_rows
#' @noRd
has_same_sequence <- function(record, data, y) {
  agree <- function(trained, rows) {
    identical(coarse(record$y[trained]), coarse(y[rows])) && is_irregular(y[rows])
  }
  n <- min(length(y), length(record$y), 2000)
  first <- seq_len(n)
  if (agree(first, first) || agree(length(record$y) - n + first, length(y) - n + first)) {
    return(TRUE)
  }
  kept <- seq_len(min(length(record[["names"]]), 2000))
  names <- if (is.data.frame(data)) attr(data, "row.names") else rownames(data)
  trained <- record[["names"]][kept]
  # Strings cost far more than numbers, both to make and to match.
  trained <- if (is.integer(names) && is.character(trained)) strtoi(trained, 10L) else trained
  places <- match(names, trained)
  named <- which(!is.na(places))
  rows <- named[match(kept, places[named])]
  agree(kept[!is.na(rows)], rows[!is.na(rows)])
}

#' Whether values are neither sorted nor in a cycle, as those of two sets of rows could both be
#' @param y A vector.
#' @noRd
is_irregular <- function(y) {
  runs <- rle(y > min(y, Inf) & y >= stats::median(y))$lengths
  length(runs) >= 10 && length(unique(runs)) >= 4
}

#' Whether each kind of row is just as frequent in two sets, in more ways than chance explains
#' @inheritParams are_among
#' @noRd
has_same_counts <- function(rows, pool, columns) {
  n <- length(rows$y)
  if (n != length(pool$y) || !isTRUE(all.equal(sum(rows$y), sum(pool$y)))) {
    return(FALSE)
  }
  both <- function(column) {
    c(coarse(get_column(rows$x, column)), coarse(get_column(pool$x, column)))
  }
  by_x <- row_keys(lapply(columns, both))
  keys <- row_keys(list(by_x, coarse(c(rows$y, pool$y))))
  keys <- match(keys, keys)
  counts <- tabulate(keys[seq_len(n)], 2 * n)
  if (!identical(counts, tabulate(keys[-seq_len(n)], 2 * n))) {
    return(FALSE)
  }
  # A design may fix how often each `x` occurs, and a stratified split one more count.
  kinds <- order(counts, decreasing = TRUE)[seq_len(sum(counts > 0))]
  free <- counts[kinds][duplicated(by_x[kinds])][-1]
  prod(1 / sqrt(2 * pi * free)) < 10 * training_level
}
