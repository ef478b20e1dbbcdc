# Choosing the columns that a surrogate may use, within a budget of memory.

# A fit holds about this much for each cell of its design, in several copies.
surrogate_cell_bytes <- 80

# The columns that a surrogate could use.
# Gives a list of integer vectors: each `column`, and its `width` in a linear model.
usable_columns <- function(task, variables) {
  data <- task$data
  width <- function(column) {
    values <- get_column(data, column)
    if (!is.atomic(values) || NCOL(values) != 1) {
      return(NA)
    }
    n_levels <- if (is_class_like(values)) length(unique(values)) else 2 + anyNA(values)
    if (n_levels > 50) NA else max(n_levels - 1, 1)
  }
  columns <- if (is.null(variables)) {
    setdiff(seq_len(ncol(data)), target_columns(task))
  } else {
    unique(match_columns(variables, column_names(data), "variables"))
  }
  is_mixed <- is.data.frame(data) || is.character(data)
  widths <- if (is_mixed) vapply(columns, width, 1) else rep(1, length(columns))
  if (all(is.na(widths)) || !is.null(variables) && anyNA(widths)) {
    fail("variables", "A surrogate needs columns that are plain vectors, with at most 50 levels.")
  }
  list(column = columns[!is.na(widths)], width = widths[!is.na(widths)])
}

# The widest design that a surrogate may have. Refuses if that would be too narrow.
surrogate_room <- function(data, n_rows, widths, needs_all) {
  needed <- if (needs_all) sum(widths) else min(sum(widths), 50)
  # A linear model also holds matrices of its width squared.
  bytes <- (surrogate_cell_bytes * n_rows + 8 * needed) * needed
  check_memory(bytes, data, "Use fewer rows ({.arg N}) or {.arg variables}.")
  max(needed, min(2e8 %/% (surrogate_cell_bytes * n_rows), 500))
}

# The columns that are most related to the predictions, as far as there is room.
# `room`: the most that their widths may add up to.
related_columns <- function(data, usable, rows, predicted, room, progress) {
  chosen <- integer()
  residuals <- predicted / max(abs(predicted))
  # Strong columns hide weak ones, so the second round looks at what the first has left.
  for (round in 1:2) {
    open <- setdiff(seq_along(usable$column), chosen)
    centred <- scale(residuals, scale = FALSE)
    advance <- function(share) progress((round - 1 + share) / 2)
    ranked <- c(chosen, open[order(-explained(data, usable$column[open], rows, centred, advance))])
    chosen <- ranked[seq_len(max(sum(cumsum(usable$width[ranked]) <= room * round / 2), 1))]
    if (round == 1) {
      design <- do.call(
        cbind,
        lapply(surrogate_columns(data, usable$column[chosen], rows), as_design)
      )
      residuals <- qr.resid(qr(cbind(1, design)), residuals)
    }
  }
  usable$column[sort(chosen)]
}

# A column as centred numbers of size at most 1, or as dummies, with zeros for what is not finite.
as_design <- function(values) {
  design <- if (is.factor(values)) {
    outer(as.integer(values), seq_len(nlevels(values)), `==`) + 0
  } else {
    centred <- as.double(values) - mean(as.double(values)[is.finite(values)])
    centred / max(abs(centred[is.finite(centred)]), 0)
  }
  replace(design, !is.finite(design), 0)
}

# The squares of some residuals that each column explains: by a line or a V, or by its levels.
# `residuals`: a double matrix whose columns have a mean of zero.
explained <- function(data, columns, rows, residuals, progress) {
  by_line <- function(x, sums = colSums, product = crossprod) {
    squares <- sums(x^2) - sums(x)^2 / nrow(x)
    ifelse(squares > 1e-10, rowSums(as.matrix(product(x, residuals))^2) / squares, 0)
  }
  if (is_sparse(data)) {
    x <- as_compressed(data[rows, columns, drop = FALSE])
    x@x[!is.finite(x@x)] <- 0
    sizes <- rep.int(Matrix::colSums(abs(x)), diff(x@p))
    x@x <- x@x / pmax(sizes, .Machine$double.xmin)
    of <- function(x) by_line(x, Matrix::colSums, Matrix::crossprod)
    return(pmax(of(x), of(abs(x))))
  }
  of_column <- function(values) {
    x <- as.matrix(as_design(values))
    if (is.factor(values)) {
      # Each level explains something by chance.
      by_levels <- sum(crossprod(x, residuals)^2 / pmax(colSums(x), 1))
      return(by_levels - (ncol(x) - 2) * sum(residuals^2) / nrow(x))
    }
    max(by_line(cbind(x, abs(x), is.na(values))))
  }
  unlist(lapply(chunks(length(columns), max(2^18 %/% length(rows), 1)), function(at) {
    progress(at[1] / length(columns))
    vapply(surrogate_columns(data, columns[at], rows), of_column, 1, USE.NAMES = FALSE)
  }))
}

# The predictions for mixed rows, or `NULL` if the model refuses rows that are not in the data.
try_mixed_rows <- function(predictor, data, rows, sources) {
  tryCatch(
    suppressMessages(suppressWarnings(predict_rows(predictor, data, rows, sources))),
    error = function(error) {
      if (inherits(stop_if_exhausted(error), "modelparts_error_native")) stop(error)
    }
  )
}

# Which columns change a prediction. It is found from predictions alone, so every route agrees.
# `values`: a list: those columns' values.
is_read <- function(predictor, data, columns, values, rows, predicted, progress) {
  # Most columns show on a few rows whose value differs from the next row's.
  n_trials <- 20
  trials <- lapply(values, function(x) utils::head(which(diff(match(x, x)) != 0), n_trials))
  shows <- function(at) {
    progress(at[1] / length(columns))
    asked <- unlist(trials[at], use.names = FALSE)
    of <- rep.int(at, lengths(trials[at]))
    sources <- vector("list", ncol(data))
    sources[columns[at]] <- lapply(at, function(column) rows[asked + (of == column)])
    found <- try_mixed_rows(predictor, data, rows[asked], sources)
    changes <- function(column) {
      own <- take(predicted, asked[of == column])
      is.null(found) || !predictions_agree(take(found, of == column), own)
    }
    vapply(at, changes, NA)
  }
  row_cells <- data_bytes(data) / nrow(data) / 8
  varying <- which(lengths(trials) > 0)
  parts <- chunks(length(varying), min(max(2^21 %/% (n_trials * row_cells), 1), 100))
  read <- varying[unlist(lapply(parts, function(at) shows(varying[at])))]
  open <- columns[setdiff(varying, read)]
  late <- if (length(open) > 0) {
    changing_columns(new_mixer(predictor, data), utils::head(rows, 2000), open)
  }
  columns %in% c(columns[read], late)
}
