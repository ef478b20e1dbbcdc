# Data frames, tibbles, data.tables, and dense and sparse matrices, all handled alike.

is_sparse <- function(data) isS4(data) && methods::is(data, "sparseMatrix")

as_compressed <- function(data) {
  Reduce(methods::as, c("CsparseMatrix", "generalMatrix", "dMatrix"), data)
}

# Check a container, and return it with a name for every column.
check_data <- function(data, arg = "data", min_rows = 2) {
  if (!is_container(data)) {
    fail_argument(data, arg, "a data frame or a matrix")
  }
  if (nrow(data) < min_rows || ncol(data) == 0) {
    fail(
      "data",
      "{.arg {arg}} needs at least {min_rows} row{?s} and one column, but it has
                  {nrow(data)} and {ncol(data)}."
    )
  }
  check_limit(nrow(data), "rows", "rows of data", "Explain a sample of the rows.")
  if (is.null(colnames(data)) && is_sparse(data)) {
    fail("data", c("The sparse matrix has no column names.", i = "Set them with {.fn colnames}."))
  }
  check_column_names(column_names(data))
  as_plain_numbers(data)
}

# Turn `integer64`, whose bits mean nothing as a double, into doubles.
# `x`: a data frame, a vector, or any other object, which is returned as it is.
as_plain_numbers <- function(x) {
  if (inherits(x, "integer64")) {
    rlang::check_installed("bit64", "to read integer64 values.")
    loadNamespace("bit64")
    return(structure(suppressWarnings(as.double(x)), dim = dim(x), dimnames = dimnames(x)))
  }
  if (!is.data.frame(x)) {
    return(x)
  }
  objects <- which(vapply(unclass(x), is.object, NA))
  is_long <- vapply(.subset(x, objects), inherits, NA, "integer64")
  if (!any(is_long)) {
    return(x)
  }
  columns <- .subset(x, seq_along(x))
  columns[objects[is_long]] <- lapply(columns[objects[is_long]], as_plain_numbers)
  frame_like(columns, x, .row_names_info(x, 0L))
}

check_column_names <- function(names) {
  blank <- which(is.na(names) | !nzchar(names))
  if (length(blank) > 0) {
    fail("data", c("Column {blank[1]} has no name.", i = "Give every column a name of its own."))
  }
  if (anyDuplicated(names)) {
    fail(
      "data",
      c(
        "These column names occur more than once: {.val {unique(names[duplicated(names)])}}.",
        i = "Give every column a name of its own."
      )
    )
  }
}

# The columns' names. Those of an unnamed matrix are their numbers.
column_names <- function(data) colnames(data) %||% as.character(seq_len(ncol(data)))

with_column_names <- function(data) {
  if (is.null(colnames(data))) `colnames<-`(data, column_names(data)) else data
}

get_column <- function(data, column) {
  if (is.data.frame(data)) {
    return(.subset2(data, column))
  }
  if (!inherits(data, "dgCMatrix")) {
    return(unname(data[, column]))
  }
  # Matrix's own `[` takes time for every other column.
  column <- if (is.character(column)) match(column, colnames(data)) else column
  stored <- seq.int(data@p[column] + 1, length.out = data@p[column + 1] - data@p[column])
  replace(numeric(nrow(data)), data@i[stored] + 1L, data@x[stored])
}

# Elements of a vector, or rows of a matrix or a data frame.
take <- function(values, rows) {
  if (length(dim(values)) == 2) values[rows, , drop = FALSE] else values[rows]
}

# A data frame of the same kind as another, with new columns.
frame_like <- function(columns, template, row_names) {
  kept <- attributes(template)
  # Groups, keys and indices describe the old rows, and a model frame's terms the old columns.
  kept[c("names", "row.names", "groups", "sorted", "index", ".internal.selfref", "terms")] <- NULL
  kept$class <- kept$class[!kept$class %in% c("grouped_df", "rowwise_df")]
  attributes(columns) <- c(list(names = names(columns), row.names = row_names), kept)
  if (inherits(columns, "data.table")) data.table::setalloccol(columns) else columns
}

# A plain data frame, without the checks and conversions of `data.frame()`.
new_frame <- function(...) {
  columns <- lapply(list(...), unname)
  list2DF(lapply(columns, rep_len, length(columns[[1]])))
}

# Tables one below another, with `NA` in the columns that some lack.
stack_tables <- function(tables) vctrs::vec_rbind(!!!unname(tables))

take_columns <- function(data, columns) {
  if (is.data.frame(data)) {
    frame_like(.subset(data, columns), data, .row_names_info(data, 0L))
  } else if (identical(columns, seq_len(ncol(data)))) {
    data
  } else {
    data[, columns, drop = FALSE]
  }
}

# Split a vector into `n` parts, without the cost of `factor()`.
split_by_index <- function(values, index, n) {
  unname(split.default(
    values,
    structure(as.integer(index), levels = character(n), class = "factor")
  ))
}

# Up to `size` indices, spread evenly from 1 to `n`.
spread_rows <- function(n, size) {
  if (size >= n) seq_len(n) else as.integer(round(seq.int(1, n, length.out = size)))
}

# Roughly the bytes that a container's values take.
data_bytes <- function(data) {
  if (is_sparse(data)) as.double(utils::object.size(data)) else 8 * prod(dim(data))
}

# A container as one number for each cell, equal where the values are.
# Gives a list: the engine's `table`, and for each column whether it `is_categorical`.
coded_table <- function(data) {
  if (!is.data.frame(data) && !is.character(data)) {
    return(list(table = engine_table(data), is_categorical = logical(ncol(data))))
  }
  columns <- lapply(seq_len(ncol(data)), get_column, data = data)
  is_plain <- function(column) {
    NCOL(column) == 1 && typeof(column) %in% c("double", "integer", "logical")
  }
  plain <- vapply(columns, is_plain, NA)
  is_categorical <- !plain | vapply(columns, function(x) is.factor(x) || is.logical(x), NA)
  columns[!plain] <- lapply(columns[!plain], function(column) {
    if (length(dim(column)) == 2) {
      column <- do.call(paste, lapply(as.data.frame(column), function(x) match(x, x)))
    }
    # match() compares the elements of a list by their printed form.
    keys <- if (is.list(column)) vapply(as.list(column), rlang::hash, "") else column
    replace(match(keys, keys), is.na(keys), NA)
  })
  list(table = engine_table(columns, nrow(data)), is_categorical = is_categorical)
}

# A matrix from an array whose third dimension has one slice.
drop_last <- function(x) {
  if (length(dim(x)) == 3 && dim(x)[3] == 1) array(x, dim(x)[1:2], dimnames(x)[1:2]) else x
}

# Cut the indices up to `n` into even runs of at most `size`.
chunks <- function(n, size) {
  ends <- round(seq(0, n, length.out = ceiling(n / size) + 1))
  lapply(seq_along(ends)[-1], function(at) seq.int(ends[at - 1] + 1, ends[at]))
}

is_class_like <- function(y) is.factor(y) || is.character(y) || is.logical(y)

# The distinct values of a target, as strings in their natural order.
observed_classes <- function(y) {
  if (is.factor(y)) levels(y)[tabulate(y, nlevels(y)) > 0] else as.character(sort(unique(y)))
}

is_container <- function(data) {
  is.data.frame(data) || is.matrix(data) || isS4(data) && length(dim(data)) == 2
}

# Whether two sets of predictions agree wherever the expected ones are not missing.
# `tolerance`: a number. It is relative to the expected values' size and, if they are far from zero,
#   to their spread.
predictions_agree <- function(found, expected, tolerance = 1e-10) {
  present <- !is.na(expected)
  finite <- expected[is.finite(expected)]
  sizes <- abs(expected[present]) + sum(abs(finite)) / max(length(finite), 1)
  spread <- if (length(finite) > 0) max(finite) - min(finite) else 0
  allowed <- pmax(tolerance * pmin(sizes, 100 * spread), 8 * .Machine$double.eps * sizes)
  isTRUE(all(
    found[present] == expected[present] | abs(found[present] - expected[present]) <= allowed
  ))
}

# Whether some rows get the same features alone as among others, as far as that can be seen.
# `n_rows`: the rows that the outer code was given for the whole.
differing_rows <- function(found, expected) {
  if (predictions_agree(found, expected)) {
    return(logical(nrow(found)))
  }
  agrees <- function(row) {
    predictions_agree(replace(expected, row(found) == row, found[row, ]), expected)
  }
  !vapply(seq_len(nrow(found)), agrees, NA)
}

# Describe numeric data to Rust, without copying it.
# `absent`: what a sparse matrix holds where it stores nothing.
engine_table <- function(x, n_rows = nrow(x), absent = 0) {
  blocks <- if (is_sparse(x)) {
    x <- as_compressed(x)
    list(list(i = x@i, p = x@p, x = x@x, absent = absent))
  } else if (is.list(x)) {
    x
  } else {
    list(as.matrix(x))
  }
  list(n_rows = n_rows, blocks = blocks)
}

# The values of an engine's table, as a matrix.
dense_values <- function(table) {
  expand <- function(block) {
    if (!is.list(block)) {
      return(unclass(block))
    }
    values <- matrix(block$absent, table$n_rows, length(block$p) - 1)
    replace(values, cbind(block$i + 1, rep.int(seq_len(ncol(values)), diff(block$p))), block$x)
  }
  blocks <- lapply(unname(table$blocks), expand)
  if (length(blocks) == 1) as.matrix(blocks[[1]]) else do.call(cbind, blocks)
}

# The sum of the values with each index up to `n`.
# `index`: an integer vector, in which `NA` counts for none.
sums_by <- function(values, index, n) vapply(split_by_index(as.vector(values), index, n), sum, 1)

# A power of two near the size of some numbers, by which their squares stay in range.
magnitude <- function(values) 2^floor(log2(max(abs(values), .Machine$double.xmin)))
