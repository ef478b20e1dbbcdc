# How local explanations describe themselves: see `result-description.R`.

#' @export
describe_result.modelparts_lime <- function(x, view) {
  columns <- c("variable", "value", "weight", "effect")
  if (!all(c(columns, "row", "class", "prediction", "r_squared") %in% names(x)) || nrow(x) == 0) {
    return(describe_plain_table(x, view))
  }
  columns <- intersect(c(columns, "contribution"), names(x))
  max_vars <- most_variables(view, console = 20)
  shown <- first_explanations(x, most_results(view), max_vars)
  of_row <- function(lines, size) {
    is_empty <- anyNA(lines$variable)
    new_section(
      view,
      if (!is_empty) lines[columns],
      label = lime_headings(lines[1, ]),
      lines = if (is_empty) "No variable has a clear effect nearby.",
      omitted = list(omission(seq_len(size), max_vars))
    )
  }
  new_description(
    "Local linear explanations",
    Map(of_row, shown, attr(shown, "sizes")),
    list(omitted_results(attr(shown, "n_rows"), most_results(view), "rows")),
    notes = if (view$medium != "plot") attr(x, "remark")
  )
}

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
# Gives a list of plain data frames. Attributes give the `n_rows` that there were, and the `sizes`
# that those which are kept had.
first_explanations <- function(x, n_rows, n_variables) {
  # Results for several classes or models may have been joined.
  index <- vctrs::vec_group_id(new_frame(row = x$row, class = x$class, prediction = x$prediction))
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
    sizes = lengths(lines, use.names = FALSE)
  )
}
