# Finding out which column each result of row-wise code is made from.

# Each feature's column, found by shuffling every column in a way of its own.
# `encode`: a function from a container to the engine's table of features.
# `mixed`: columns that are shuffled together, and count as the first.
# Gives an integer vector, with 0 for a constant feature and NA for one that follows no column.
traced_sources <- function(encode, data, features, mixed = integer()) {
  n_rows <- nrow(data)
  order <- without_draws(sample.int(n_rows), seed = 1)
  # Shifts of one order put even a value that occurs once in another row for each column. With more
  # columns than rows, each digit of a column's number takes a copy of the rows.
  places <- n_rows^(seq_len(max(ceiling(log(ncol(data) + 1, n_rows)), 1)) - 1)
  shuffle <- function(column) {
    shifted <- function(shift) c(order[seq.int(shift + 1, n_rows)], order[seq_len(shift)])
    unlist(lapply((column - 1) %/% places %% n_rows, shifted))
  }
  sources <- lapply(replace(seq_len(ncol(data)), mixed, mixed[1]), shuffle)
  shuffled <- encode(take_rows(data, sources[[1]], sources, keep_names = FALSE))
  if (features$n_rows != n_rows || shuffled$n_rows != length(sources[[1]])) {
    unreadable("its preprocessing leaves out rows")
  }
  distinct <- setdiff(seq_along(sources), mixed[-1])
  c(0L, distinct)[1 + checked(.Call(wrap__follow_sources, features, shuffled, sources[distinct]))]
}
