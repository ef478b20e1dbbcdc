# The data as a surrogate sees them: numbers and factors, with nothing missing.

#' Some rows of the columns that a surrogate uses, as a named list
#' @param task A task.
#' @param variables As the user gave them.
#' @param rows An integer vector.
#' @noRd
surrogate_columns <- function(task, variables, rows) {
  names <- column_names(task$data)
  is_usable <- function(column) {
    values <- get_column(task$data, column)
    is.atomic(values) &&
      NCOL(values) == 1 &&
      !(is_class_like(values) && length(unique(values)) > 50)
  }
  usable <- if (is.data.frame(task$data)) Filter(is_usable, seq_along(names)) else seq_along(names)
  columns <- if (is.null(variables)) {
    setdiff(usable, target_columns(task))
  } else {
    unique(match_columns(variables, names, "variables"))
  }
  if (length(columns) == 0 || !all(columns %in% usable)) {
    fail("variables", "A surrogate needs columns that are plain vectors, with at most 50 levels.")
  }
  data <- as_model_frame(take_columns(take_rows(task$data, rows), columns))
  as_plain <- function(x) if (is_class_like(x)) factor(x, ordered = FALSE) else x
  stats::setNames(lapply(data, as_plain), names[columns])
}

#' An empty copy of a column. If the column has missing values, its `fill` stands in for them.
#' @param column A factor, or numbers of any class.
#' @noRd
column_template <- function(column) {
  template <- column[0]
  if (anyNA(column) && is.factor(column)) {
    levels(template) <- union(levels(column), "(missing)")
    attr(template, "fill") <- "(missing)"
  } else if (anyNA(column)) {
    finite <- as.double(column)[is.finite(column)]
    attr(template, "fill") <- if (length(finite) > 0) stats::median(finite) else 0
  }
  template
}

#' A plain data frame with names that are safe in a formula
#' @param columns A list of vectors.
#' @param templates A named list: the template of each.
#' @return The frame, with a flag at the end for each column of numbers that has a fill. Its
#'   attribute `columns` has the template of each column, under the user's name.
#' @noRd
surrogate_frame <- function(columns, templates) {
  filled <- function(column, template) {
    values <- if (is.factor(template)) as.character(column) else as.double(column)
    values[is.na(values)] <- attr(template, "fill") %||% NA
    if (is.factor(template)) factor(values, levels(template)) else values
  }
  is_flagged <- vapply(templates, function(x) is.numeric(attr(x, "fill")), NA)
  flag <- function(column) factor(is.na(column), c(FALSE, TRUE), c("present", "missing"))
  frame <- list2DF(unname(c(Map(filled, columns, templates), lapply(columns[is_flagged], flag))))
  templates <- c(templates, lapply(templates[is_flagged], flag))
  names(frame) <- make.names(c(".prediction", sub("^\\.+", "", names(templates))), TRUE)[-1]
  structure(frame, columns = templates)
}
