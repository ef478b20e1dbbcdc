# Finding the rows of a container that are worth a look.

# Where values are missing.
# Gives a list of integer vectors: each gap's `row` and `column`.
find_gaps <- function(data) {
  if (is_sparse(data)) {
    data <- as_compressed(data)
    at <- which(is.na(data@x))
    return(list(row = data@i[at] + 1L, column = findInterval(at - 1, data@p)))
  }
  blocks <- if (is.data.frame(data)) unclass(data) else list(as.matrix(data))
  # Without its class, anyNA() takes the fast path.
  has_gaps <- function(block) is.atomic(block) && anyNA(unclass(block))
  columns <- which(vapply(blocks, has_gaps, NA, USE.NAMES = FALSE))
  cells <- lapply(blocks[columns], function(block) which(is.na(unclass(block))) - 1L)
  at <- as.double(unlist(cells, use.names = FALSE))
  list(
    row = as.integer(at %% nrow(data)) + 1L,
    column = if (is.data.frame(data)) rep.int(columns, lengths(cells)) else at %/% nrow(data) + 1
  )
}

# The rows that have a missing value.
incomplete_rows <- function(data) {
  rows <- find_gaps(data)$row
  if (length(rows) > 1) sort(unique(rows)) else rows
}

# A row with a gap for each column that has one, as far as `limit` allows.
gap_rows <- function(data, limit) {
  gaps <- find_gaps(data)
  # A row with other gaps too might get no prediction, and then show nothing.
  fewest_first <- if (length(gaps$row) > 1) {
    order(tabulate(gaps$row)[gaps$row])
  } else {
    seq_along(gaps$row)
  }
  rows <- unique(gaps$row[fewest_first][!duplicated(gaps$column[fewest_first])])
  rows[spread_rows(length(rows), limit)]
}

# Evenly spread rows, and then others that bring each level and a gap in each column.
telling_rows <- function(data, size) {
  rows <- spread_rows(nrow(data), size)
  if (size >= nrow(data)) {
    return(rows)
  }
  unseen_levels <- function(values) {
    if (!is.factor(values)) {
      return(match(setdiff(values, values[rows]), values))
    }
    codes <- unclass(values)
    unseen <- which(tabulate(codes[rows], nlevels(values)) == 0)
    first <- if (length(unseen) > 0) match(unseen, codes)
    first[!is.na(first)]
  }
  columns <- if (is.data.frame(data)) Filter(is_class_like, unclass(data))
  others <- unique(unlist(lapply(columns[lengths(columns) == nrow(data)], unseen_levels)))
  unique(c(rows, gap_rows(data, 300), others[spread_rows(length(others), 300)]))
}

# Rows with the least and the greatest number of a column, for as many columns as `limit` allows.
extreme_rows <- function(data, limit) {
  rows <- spread_rows(nrow(data), 5000)
  ends <- function(column) {
    values <- if (is.data.frame(data)) take(.subset2(data, column), rows) else data[rows, column]
    if (rlang::is_bare_numeric(values, length(rows))) rows[c(which.min(values), which.max(values))]
  }
  unique(unlist(lapply(spread_rows(ncol(data), limit / 2), ends), use.names = FALSE))
}

# For each row, the first that has the same values in some columns.
first_alike_rows <- function(data, columns) {
  vctrs::vec_duplicate_id(dense_values(coded_table(take_columns(data, columns))$table))
}

# Rows at even steps through their weights, so that each occurs about as often as it weighs.
rows_by_weight <- function(weights, size = length(weights), start = 0.5) {
  findInterval((seq_len(size) - start) / size, cumsum(proportions(weights))) + 1L
}

# For each row, the first that is equal in all the columns.
row_codes <- function(columns) {
  vctrs::vec_duplicate_id(list2DF(lapply(unname(as.list(columns)), unclass)))
}
