# Whether a table, which may be a subset of a result, still has what it takes to show one.
is_whole_result <- function(x) {
  all(c("variable", "label") %in% names(x)) &&
    nrow(x) > 0 &&
    (!is_permutation_table(x) || any(x$permutation == 0))
}

# What a piece's values are.
axis_title <- function(details) {
  switch(
    details$type %||% "other",
    raw = paste(details$title, "after permutation"),
    difference = paste0(details$title, ", difference from the full model"),
    ratio = paste0(details$title, ", ratio to the full model"),
    other = details$title
  )
}
