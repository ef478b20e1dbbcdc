# The words around a plot.

# `caption`: sentences, or `NULL`.
plot_frame <- function(title, subtitle = NULL, caption = NULL) {
  list(
    given_titles(title, subtitle),
    if (length(caption) > 0) {
      ggplot2::labs(caption = wrap_lines(paste(caption, collapse = " "), page_width, 8.8))
    }
  )
}

# Titles in place of those that a plot has. `NULL` changes nothing, and "" leaves no gap.
given_titles <- function(title, subtitle) {
  fit <- function(text, arg, size) {
    if (is.language(text)) {
      return(text)
    }
    if (!rlang::is_string(text)) {
      fail_argument(text, arg, "a string, or NULL")
    }
    if (nzchar(text)) wrap_lines(text, page_width, size)
  }
  list(
    if (!is.null(title)) ggplot2::labs(title = fit(title, "title", bold(13.2))),
    if (!is.null(subtitle)) ggplot2::labs(subtitle = fit(subtitle, "subtitle", 11))
  )
}
