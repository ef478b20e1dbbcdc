#' @rdname lime_values
#' @param x,object The result of `lime_values()`. Up to 4 of its rows are drawn, each with as many
#'   variables as fit, unless `plot()` gets `max_vars` or `variables`.
#' @param variables For `plot()`, a character vector: the variables to draw, in that order. `NULL`
#'   for the strongest.
#' @param title,subtitle Strings, or `NULL`, as in [plot.modelparts()].
#' @export
plot.modelparts_lime <- function(
  x,
  ...,
  variables = NULL,
  max_vars = NULL,
  title = NULL,
  subtitle = NULL
) {
  check_dots(list(...))
  if (nrow(x) == 0) {
    fail("argument", "{.arg x} has no rows to draw.")
  }
  if (!is.null(variables)) {
    names <- unique(x$variable)
    variables <- choose_variables(names, NULL, variables, max_vars)$names
    x <- x[x$variable %in% variables, ]
  }
  fitting <- c(20, 10, 5, 4)[min(length(unique(x$row)), 4)]
  limit <- check_max_vars(max_vars, if (is.null(variables)) fitting else Inf)
  shown <- first_explanations(x, 4, limit)
  asked <- display_names(variables, attr(x, "labels"))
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
    bars[order(match(lines$variable, asked), -abs(bars$value)), ]
  }
  bars <- do.call(rbind, lapply(shown, as_bars))
  axis_title <- if (has_contributions) {
    "Prediction minus its mean over this variable's values"
  } else {
    "Change for one SD more, or for having this level"
  }
  # Headings hold numbers, which must not be shortened.
  plot_signed_bars(bars, axis_title, n_columns = 1, names = "", notes = unique(bars$label)) +
    plot_frame(x, limit, length(shown)) +
    given_titles(title, subtitle)
}

#' @rdname lime_values
#' @export
autoplot.modelparts_lime <- function(object, ...) plot(object, ...)
