# The words around a plot, from the same description that is printed and knitted.
#
# A plot method calls `frame_strings()` with its result and its limits. It passes the `title` and
# the `subtitle` to `ggplot2::labs()` unless the user gave their own, and adds to the `caption` what
# only the plot knows, such as what its boxes span.
#
# `x` is any result, or a plain list of importance results or of effects, whose names become labels.
# `max_vars` and `n` are the most variables and results (panels, classes, explained rows) that the
# plot draws. `NULL` stands for all.
#
# Each string is `NULL` if there is nothing to say, and none is wrapped or shortened:
# * `title`: the kind of result.
# * `subtitle`: how it came about, if that is the same for all its parts.
# * `caption`: what is left out, and any notes on the whole result.
# * `label`, `quantity`: whose numbers these are and what they measure, if the same for all parts.
#   They suit a plot without panel headings, and its axis.
frame_strings <- function(x, max_vars = NULL, n = NULL) {
  description <- describe_result(x, new_view("plot", max_vars, n))
  field <- function(name) lapply(description$sections, `[[`, name)
  shared <- function(name) {
    values <- unique(unlist(field(name)))
    if (length(values) == 1) values
  }
  omitted <- c(unlist(field("omitted"), recursive = FALSE), description$omitted)
  sentences <- c(shown_sentences(omitted), description$notes)
  list(
    title = description$title,
    subtitle = shared("method"),
    caption = if (length(sentences) > 0) paste(sentences, collapse = " "),
    label = shared("label"),
    quantity = shared("quantity")
  )
}

# Panels share their rows, so the sections' omissions of one kind count together.
shown_sentences <- function(omitted) {
  nouns <- vapply(omitted, `[[`, "", "noun")
  sentence <- function(alike) {
    first <- alike[[1]]
    count <- length(unique(unlist(lapply(alike, `[[`, "items"))))
    if (count > first$limit) {
      limit <- if (first$limit > 1) counted(first$limit)
      shown <- if (first$quality == "first") c("first", limit) else c(limit, first$quality)
      paste("The", paste(shown, collapse = " "), "of", counted(count), paste0(first$noun, "."))
    }
  }
  unlist(lapply(split(omitted, factor(nouns, unique(nouns))), sentence), use.names = FALSE)
}
