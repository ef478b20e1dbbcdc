# What is explained in each line of a result.
lime_headings <- function(x) {
  class <- ifelse(is.na(x$class), "prediction ", paste0("P(", x$class, ") = "))
  paste0(
    ifelse(grepl("^[0-9]+$", x$row), "Row ", ""),
    x$row,
    ": ",
    class,
    signif(x$prediction, 3),
    ifelse(is.na(x$r_squared), "", paste0(", R\u00b2 ", round(x$r_squared, 2)))
  )
}

# The lines of a result's first explanations, in a list.
# Gives a list of plain data frames. Attributes give the `n_rows` that there were, and the most
# `n_variables` in one of those that are kept.
first_explanations <- function(x, n_rows, n_variables) {
  # Results for several classes or models may have been joined.
  keys <- row_keys(list(x$row, x$class, x$prediction))
  index <- match(keys, unique(keys))
  lines <- split(which(index <= n_rows), index[index <= n_rows])
  strongest <- function(at) {
    with_display_names(
      plain_frame(x)[at[utils::head(order(-abs(x$effect[at])), n_variables)], ],
      attr(x, "labels")
    )
  }
  structure(
    unname(lapply(lines, strongest)),
    n_rows = max(index, 0),
    n_variables = max(lengths(lines), 0)
  )
}

# Sentences on what `first_explanations()` has left out, or `NULL`.
lime_omissions <- function(shown) {
  c(
    if (length(shown) < attr(shown, "n_rows")) {
      paste("The first", length(shown), "of", counted(attr(shown, "n_rows")), "rows.")
    },
    omission_caption(max(vapply(shown, nrow, 1L), 0), attr(shown, "n_variables"))
  )
}

no_variable_text <- "No variable has a clear effect nearby."

#' @export
print.modelparts_lime <- function(x, digits = 4, ...) {
  columns <- c("variable", "value", "weight", "effect")
  if (!all(c(columns, "row", "class", "prediction", "r_squared") %in% names(x))) {
    return(NextMethod())
  }
  columns <- intersect(c(columns, "contribution"), names(x))
  writeLines(attr(x, "remark") %||% character())
  shown <- first_explanations(x, 10, 20)
  for (at in seq_along(shown)) {
    lines <- shown[[at]]
    writeLines(c(if (at > 1) "", lime_headings(lines[1, ])))
    if (anyNA(lines$variable)) {
      writeLines(no_variable_text)
    } else {
      print(lines[columns], digits = digits, ..., row.names = FALSE)
    }
  }
  omitted <- lime_omissions(shown)
  if (length(omitted) > 0) {
    writeLines(c("", paste(c(omitted, "See as.data.frame() for all."), collapse = " ")))
  }
  invisible(x)
}
