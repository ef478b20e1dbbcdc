#' @rdname lime_values
#' @param x,object The result of `lime_values()`. Up to 4 of its rows are drawn.
#' @export
plot.modelparts_lime <- function(x, ...) {
  check_dots(list(...))
  if (nrow(x) == 0) {
    fail("argument", "{.arg x} has no rows to draw.")
  }
  n_rows <- min(length(unique(x$row)), 4)
  shown <- first_explanations(x, 4, 20 %/% n_rows)
  # Results that were saved without contributions only have slopes.
  has_contributions <- "contribution" %in% names(x)
  as_bars <- function(lines) {
    value <- if (has_contributions) lines$contribution else lines$effect
    text <- paste(shorten(lines$variable, 28), "=", shorten(lines$value, 18))
    bars <- new_frame(
      text = replace(text, is.na(value), "(no clear effect)"),
      value = replace(value, is.na(value), 0),
      label = lime_headings(lines)
    )
    bars[order(-abs(bars$value)), ]
  }
  omitted <- lime_omissions(shown)
  plot_signed_bars(
    do.call(rbind, lapply(shown, as_bars)),
    title = if (has_contributions) "What each value contributes" else "Local slopes",
    subtitle = if (has_contributions) {
      "For the variables with the strongest local effects"
    } else {
      "How the prediction would change, and not what each value contributes"
    },
    x = if (has_contributions) {
      "Prediction minus its mean over this variable's values"
    } else {
      "Change for one SD more, or for having this level"
    },
    caption = if (length(omitted) > 0) paste(omitted, collapse = " ")
  )
}

#' @rdname lime_values
#' @export
autoplot.modelparts_lime <- function(object, ...) plot(object, ...)
