# How a task's predictions are made of those of its fit.

# Which of the fit's predictions the task's are, or `NULL` if the probe does not show that.
# `seen`: a list: the `reading`, and the `values` that it gave for the probe.
# Gives a list: the `columns` among those that the fit's method returns, and whether to take their
# `complement`.
find_choice <- function(seen, predictor) {
  layout <- predictor$layout
  expected <- predictor$probe$predicted
  offset <- row_values(predictor$probe$data)$offset
  values <- seen$values
  if (nrow(expected) > nrow(values) && is.null(offset)) {
    expected <- take(expected, stats::complete.cases(expected))
  }
  if (nrow(expected) != nrow(values) || all(is.na(expected))) {
    return(NULL)
  }
  values <- finish_values(predictor$structure$finish, values, offset)
  agrees <- function(columns, complement = FALSE) {
    found <- values[, columns, drop = FALSE]
    ncol(found) == ncol(expected) &&
      predictions_agree(if (complement) 1 - found else found, expected, 1e-13)
  }
  width <- ncol(values)
  classes <- layout$positive %||% layout$classes %||% layout$names
  by_name <- match_classes(classes, seen$reading$classes[seen$reading$columns])
  orders <- if (ncol(expected) == 1) {
    as.list(seq_len(width))
  } else if (ncol(expected) == width) {
    unique(list(seq_len(width), layout$columns, width + 1L - layout$columns))
  }
  orders <- if (length(by_name) > 0 && agrees(by_name)) list(by_name) else Filter(agrees, orders)
  if (length(orders) == 1) {
    list(columns = orders[[1]], complement = FALSE)
  } else if (width == 1 && agrees(1, complement = TRUE)) {
    list(columns = 1L, complement = TRUE)
  }
}

# `finish`: a function as in `call_structure()`, or `NULL`.
finish_values <- function(finish, values, offset) {
  if (is.null(finish)) values else `dim<-`(suppressWarnings(finish(values, offset)), dim(values))
}
