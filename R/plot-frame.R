# The words around a plot, from the description of its result.

# `x`, `max_vars`, `n`: as for `frame_strings()`.
# `remarks`: sentences on how this plot is drawn.
# `has_headings`: whether the panels name the model. If not, the subtitle does.
plot_frame <- function(x, max_vars = NULL, n = NULL, remarks = NULL, has_headings = TRUE) {
  # Preparing the plot has already given any warnings.
  words <- suppressWarnings(frame_strings(x, max_vars, n))
  subtitle <- c(if (!has_headings) shorten(words$label, 60), words$subtitle)
  caption <- paste(c(words$caption, remarks), collapse = " ")
  list(
    given_titles(words$title, paste(subtitle, collapse = ". ")),
    if (nzchar(caption)) ggplot2::labs(caption = wrap_lines(caption, page_width, 8.8))
  )
}

# A sentence on what a plot leaves out beyond what its result's description knows, or `NULL`.
omission_caption <- function(n_shown, n_all, noun = "variables", quality = "strongest") {
  shown_sentences(list(omission(seq_len(n_all), n_shown, noun, quality)))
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
