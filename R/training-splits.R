# Telling the training rows from the numbers at which trees split, which come from their columns.

#' The data's columns that have some names or, for want of names, places
#' @param values A list with an element for each of a fit's columns.
#' @param data A container.
#' @param is_wanted A function of a column that gives a flag.
#' @return A list of up to four lists, each of a `column` and its `values`.
#' @noRd
paired_columns <- function(values, data, is_wanted = is.numeric) {
  places <- match(names(values), colnames(data))
  if (all(is.na(places))) {
    places <- match(sub("^(f|Column_)", "", names(values)), seq_len(ncol(data)) - 1)
  }
  pairs <- list()
  for (at in utils::head(which(!is.na(places)), 12)) {
    column <- get_column(data, places[at])
    if (!is.object(column) && is.null(dim(column)) && is_wanted(column)) {
      pairs <- c(pairs, list(list(column = column, values = values[[at]])))
    }
    if (length(pairs) == 4) break
  }
  pairs
}

#' Whether the data hold more of the numbers at which trees split than chance explains
#' @param record A record.
#' @param data A container.
#' @noRd
holds_splits <- function(record, data) {
  if (is.null(record[["splits"]])) {
    return(FALSE)
  }
  single <- function(x) readBin(writeBin(as.double(x), raw(), size = 4), "double", length(x), 4)
  count <- function(pair) {
    column <- single(pair$column)
    values <- sort(unique(single(pair$values)))
    controls <- unique(column[spread_rows(length(column), 100)])
    # On a grid, such as of row numbers, the data would hold any number that is made from theirs.
    some <- sort(pair$column[spread_rows(length(column), 100)])
    decoys <- single(some[-1] + diff(some))
    sought <- c(values, controls, decoys)
    counts <- tabulate(match(column, sought), length(sought))[match(sought, sought)]
    kind <- rep.int(1:3, lengths(list(values, controls, decoys)))
    chance <- max(mean(counts[kind == 2] > 1), mean(counts[kind == 3] > 0), na.rm = TRUE)
    c(n = length(values), found = sum(counts[kind == 1] > 0), chance = chance + 0.03)
  }
  counts <- vapply(paired_columns(record$splits, data), count, c(n = 0, found = 0, chance = 0))
  counts <- counts[, counts["chance", ] < 0.5, drop = FALSE]
  n <- sum(counts["n", ])
  chance <- sum(counts["n", ] * counts["chance", ]) / max(n, 1)
  # One column alone may describe units, such as shops, that recur in new rows.
  all(counts["found", counts["n", ] >= 8] > 0) &&
    stats::pbinom(sum(counts["found", ]) - 1, n, chance, lower.tail = FALSE) < training_level
}

#' Whether the data hold pairs of numbers midway between which trees split
#' @param record A record.
#' @param data A container.
#' @return `FALSE` if they would if they were training rows, and `NA` if that is not clear.
#' @noRd
judge_midpoints <- function(record, data) {
  # Sorting more rows would take longer than many a run.
  if (is.null(record[["midpoints"]]) || nrow(data) > 2e5) {
    return(NA)
  }
  pairs <- paired_columns(record$midpoints(), data, is_unrounded)
  totals <- c(n = 0, found = 0, expected = 0)
  for (at in seq_len(min(length(pairs), if (nrow(data) > 5000) 2 else 4))) {
    sorted <- sort.int(pairs[[at]]$column, method = "radix")
    totals <- totals + count_midpoints(unique(pairs[[at]]$values), sorted)
    chance <- totals[["expected"]] / max(totals[["n"]], 1)
    p_value <- stats::pbinom(totals[["found"]] - 1, totals[["n"]], chance, lower.tail = FALSE)
    if (p_value < training_level) {
      return(TRUE)
    }
  }
  # Both numbers of a pair must be among the rows.
  n_due <- 0.3 * totals[["n"]] * min(nrow(data) / (record[["n"]] %||% Inf), 1)^2
  if (totals[["found"]] == 0 && n_due > 4 && !record$is_processed) FALSE else NA
}

#' @param column A vector.
#' @noRd
is_unrounded <- function(column) {
  is.double(column) && mean(duplicated(column[spread_rows(length(column), 100)])) < 0.1
}

#' How many splits there are, how many lie midway between two numbers, and how many would by chance
#' @param splits A double vector.
#' @param sorted A sorted double vector.
#' @noRd
count_midpoints <- function(splits, sorted) {
  n <- length(sorted)
  if (n < 10) {
    return(numeric(3))
  }
  is_midway <- function(points) {
    below <- outer(findInterval(points, sorted, left.open = TRUE), 0:5, `-`)
    lower <- sorted[pmax.int(below, 1)]
    upper <- 2 * points - lower
    tolerance <- 1e-13 * (abs(lower) + abs(upper))
    nearest <- sorted[pmax.int(findInterval(upper + tolerance, sorted), 1)]
    rowSums(below > 0 & abs(nearest - upper) <= tolerance, na.rm = TRUE) > 0
  }
  # On a grid, a split that is moved by the gap between two numbers is still midway between others.
  at <- pmin.int(pmax.int(findInterval(splits, sorted), 1), n - 3)
  decoys <- splits + sorted[at + 3] - sorted[at + 1]
  is_found <- is_midway(c(splits, decoys[is.finite(decoys)]))
  is_split <- seq_along(is_found) <= length(splits)
  tied <- 2 * mean(sorted[-1] == sorted[-n])
  chance <- max(tied, (sum(is_found[!is_split]) + 0.5) / length(splits))
  if (chance < 0.5) {
    c(length(splits), sum(is_found[is_split]), chance * length(splits))
  } else {
    numeric(3)
  }
}

#' The numbers at which trees split, by column, with the most used first
#' @param values A double vector.
#' @param columns A character vector: the column of each.
#' @noRd
splits_by_column <- function(values, columns) {
  splits <- split(values, factor(columns, unique(columns)))
  splits[order(-lengths(splits))]
}
