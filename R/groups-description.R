# How groups of columns describe themselves: see `result-description.R`.

#' @export
describe_result.modelparts_groups <- function(x, view) {
  max_vars <- most_variables(view)
  n <- most_results(view, document = 20)
  together <- unclass(x)[lengths(x) > 1]
  if (length(together) > n) {
    mean_association <- function(group) {
      (sum(attr(x, "association")[group, group]) / length(group) - 1) / (length(group) - 1)
    }
    together <- together[order(-vapply(together, mean_association, 1))]
  }
  shown <- utils::head(together, n)
  alone <- unlist(x[lengths(x) == 1])
  listed <- function(names, heading) {
    paste(heading, toString(display_names(utils::head(names, max_vars), attr(x, "labels"))))
  }
  lines <- c(vapply(shown, listed, "", "Together:"), if (length(alone) > 0) listed(alone, "Alone:"))
  sizes <- c(lengths(shown), length(alone))
  # A dendrogram limits all its columns together, and a list those of each group.
  n_listed <- if (view$medium == "plot") max_vars else sum(pmin(sizes, max_vars))
  section <- new_section(
    view,
    new_frame(columns = lines),
    quantity = paste("Columns grouped at an association of", format(attr(x, "threshold"))),
    kinds = "prose",
    omitted = list(
      omission(seq_len(sum(sizes)), n_listed, "columns", "most associated"),
      omission(names(together), n, "groups", "closest", arg = "n")
    )
  )
  new_description("Groups of associated columns", list(section))
}
