#' Plot a summary of importance, or a test of differences
#'
#' Draws the summary's own numbers: a bar for each importance or difference, and a line for its
#' interval.
#'
#' @param x,object The result of [summary.modelparts()] or [test_difference()], or some of its rows.
#' @param ... Not used.
#' @param label A string: a name in place of the model's label. Or `NULL`.
#' @inheritParams plot.modelparts
#' @return A ggplot.
#' @export
#' @examples
#' explainer <- as_explainer(lm(mag ~ ., quakes[1:500, ]), quakes[501:1000, ], "mag")
#' importance <- model_parts(explainer, seed = 1)
#' plot(summary(importance, level = 0.9))
#' plot(test_difference(importance, variables = c("long", "depth")))
plot.modelparts_summary <- function(
  x,
  ...,
  variables = NULL,
  max_vars = NULL,
  label = NULL,
  bar_width = 10,
  desc_sorting = TRUE,
  title = NULL,
  subtitle = NULL
) {
  check_dots(list(...))
  table <- plain_frame(x)
  table$end <- table[["importance"]] %||% table[["difference"]]
  if (!all(c("variable", "end") %in% names(table)) || nrow(table) == 0) {
    fail(
      "argument",
      "The summary needs some rows, with their {.field variable} and {.field importance}."
    )
  }
  # Differences are ranked by their size.
  table$importance <- table[["importance"]] %||% abs(table$end)
  stored <- details_of(x)
  labels <- as.character(table[["label"]] %||% rep(stored[[1]][["label"]] %||% "", nrow(table)))
  details <- lapply(unique(labels), summary_details, stored, table)
  at <- match(labels, unique(labels))
  names(details) <- unique(labels)
  if (!is.null(label)) {
    names(details) <- paste0(check_plot_label(label), if (max(at) > 1) paste(",", names(details)))
  }
  table$label <- names(details)[at]
  table$null <- table$start <- vapply(details, `[[`, 1, "null")[at]
  if (anyDuplicated(table[c("label", "variable")])) {
    fail("argument", "The summary lists a variable twice. Give each result its own {.field label}.")
  }
  bars <- stats::setNames(split(table, at), names(details))
  shown <- choose_bars(bars, variables, max_vars, check_flag(desc_sorting))
  thickness <- check_number(bar_width, 0) / 14
  spread <- if (all(c("conf_low", "conf_high") %in% names(shown))) {
    interval_layer(shown, thickness)
  }
  titles <- vapply(details, importance_title, "")
  plot_bars(x, shown, details, titles, thickness, spread) + given_titles(title, subtitle)
}

#' @rdname plot.modelparts_summary
#' @export
autoplot.modelparts_summary <- function(object, ...) plot(object, ...)

# One label's details. Taking a summary's columns loses them, and older summaries have none.
summary_details <- function(label, stored, table) {
  at <- if (length(stored) == 1) 1 else match(label, names(stored))
  details <- if (is.na(at)) list(title = "Importance") else stored[[at]]
  details$null <- details[["null"]] %||% 0
  details$labels <- details[["labels"]] %||%
    if (!is.null(table[["variable_label"]])) stats::setNames(table$variable_label, table$variable)
  details
}
