# Taking and mixing the rows of a container.

# Rows of a container, some of whose columns come from other rows.
# `sources`: a list with an element for each column: `NULL`, or the rows that it comes from.
# `keep_names`: whether the result has the row names of `rows`, which must then differ.
take_rows <- function(data, rows, sources = vector("list", ncol(data)), keep_names = TRUE) {
  taken <- take_cells(data, rows, sources, keep_names)
  values <- row_values(data)
  if (is.null(values)) taken else with_row_values(taken, lapply(values, take, rows))
}

# The values that go with a container's rows and are never permuted, such as an offset.
# Gives a named list of vectors or matrices, or `NULL`.
row_values <- function(data) attr(data, "modelparts_rows", exact = TRUE)

with_row_values <- function(data, values) {
  if (length(values) > 0 || !is.null(row_values(data))) {
    attr(data, "modelparts_rows") <- if (length(values) > 0) values
  }
  data
}

take_cells <- function(data, rows, sources, keep_names) {
  moved <- which(lengths(sources) > 0)
  if (is.data.frame(data)) {
    sources[lengths(sources) == 0] <- list(rows)
    is_named <- keep_names && !inherits(data, c("tbl_df", "data.table"))
    row_names <- if (is_named) {
      attr(data, "row.names")[rows]
    } else {
      counted_row_names(length(rows), data)
    }
    return(frame_like(Map(take, .subset(data, seq_along(sources)), sources), data, row_names))
  }
  taken <- data[rows, , drop = FALSE]
  if (!keep_names && !is.null(rownames(taken))) {
    rownames(taken) <- NULL
  }
  if (is_sparse(data) && length(moved) > 0) {
    return(replace_sparse_columns(taken, data, sources, moved))
  }
  if (length(moved) > 0) {
    taken[, moved] <- data[
      unlist(sources[moved]) + rep((moved - 1) * nrow(data), each = length(rows))
    ]
  }
  taken
}

# The row names 1 to `n`. Many predict methods turn row numbers into strings, which can take half
# their time. Strings that are kept from call to call spare them that.
counted_row_names <- function(n, data) {
  if (n < 2000 || n > 20000 || !identical(class(data), "data.frame")) {
    return(.set_row_names(n))
  }
  if (length(session$row_names) < n) {
    session$row_names <- paste0(seq_len(n))
  }
  session$row_names[seq_len(n)]
}

replace_sparse_columns <- function(taken, data, sources, moved) {
  from <- as_compressed(data[, moved, drop = FALSE])
  entries <- lapply(seq_along(moved), function(at) {
    stored <- seq.int(from@p[at] + 1, length.out = from@p[at + 1] - from@p[at])
    stored[match(sources[[moved[at]]], from@i[stored] + 1L)]
  })
  rows <- lapply(entries, function(entry) which(!is.na(entry)))
  kept <- as_compressed(taken)
  columns <- rep.int(seq_len(ncol(kept)), diff(kept@p))
  stays <- !columns %in% moved
  mixed <- Matrix::sparseMatrix(
    i = c(kept@i[stays] + 1L, unlist(rows)),
    j = c(columns[stays], rep.int(moved, lengths(rows))),
    x = c(kept@x[stays], from@x[unlist(Map(`[`, entries, rows))]),
    dims = dim(taken),
    dimnames = dimnames(taken)
  )
  as_sparse_like(mixed, data)
}

as_sparse_like <- function(mixed, data) {
  layouts <- c("RsparseMatrix", "TsparseMatrix", "lMatrix", "nMatrix")
  Reduce(methods::as, Filter(function(layout) methods::is(data, layout), layouts), mixed)
}

# The rows of one container followed by those of another with the same columns.
stack_rows <- function(first, second) {
  join <- function(a, b) if (length(dim(a)) == 2) rbind(a, b) else with_contrasts_of(c(a, b), a)
  stacked <- if (is.data.frame(first)) {
    frame_like(
      Map(join, first, second),
      first,
      counted_row_names(nrow(first) + nrow(second), first)
    )
  } else {
    rbind(first, second)
  }
  with_row_values(stacked, Map(join, row_values(first), row_values(second)))
}

# `model.matrix()` codes a factor by its own contrasts, which `c()` and `factor()` drop.
with_contrasts_of <- function(column, original) {
  if (is.factor(original) && identical(levels(column), levels(original))) {
    attr(column, "contrasts") <- attr(original, "contrasts")
  }
  column
}

# Some rows of a container, without a copy if they are all of them.
frame_of <- function(data, rows) {
  if (length(rows) == nrow(data)) data else take_rows(data, rows)
}

# Data whose huge or tiny columns are rescaled, so that their squares are numbers.
on_moderate_scale <- function(data) {
  unit_of <- function(values) {
    largest <- if (rlang::is_bare_double(values)) max(abs(values[is.finite(values)]), 0) else 0
    # A power of two changes no digit.
    if (largest > 1e30 || largest > 0 && largest < 1e-30) 2^floor(log2(largest)) else 1
  }
  if (is.data.frame(data)) {
    rescale <- function(values) if (unit_of(values) == 1) values else values / unit_of(values)
    return(frame_like(lapply(data, rescale), data, .row_names_info(data, 0L)))
  }
  # Taking every column of a sparse matrix in turn would be slow.
  suspects <- if (is_sparse(data)) {
    cells <- as_compressed(data)
    unique(rep.int(seq_len(ncol(data)), diff(cells@p))[which(abs(log10(abs(cells@x))) > 30)])
  }
  for (at in suspects %||% seq_len(ncol(data))) {
    unit <- unit_of(get_column(data, at))
    if (unit != 1) data[, at] <- data[, at] / unit
  }
  data
}

# A container with other values in some columns.
with_columns <- function(data, columns, values) {
  if (is.data.frame(data)) {
    all <- replace(.subset(data, seq_along(data)), columns, values)
    return(frame_like(all, data, .row_names_info(data, 0L)))
  }
  kept <- row_values(data)
  data[, columns] <- do.call(cbind, values)
  with_row_values(data, kept)
}
