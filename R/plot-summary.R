#' Plot a summary of importance
#'
#' Draws the summary's own numbers: a bar for each importance, and a line for its interval.
#'
#' @param x,object The result of [summary.modelparts()], or some of its rows.
#' @param ... Not used.
#' @inheritParams plot.modelparts
#' @return A ggplot.
#' @export
#' @examples
#' explainer <- as_explainer(lm(mag ~ ., quakes[1:500, ]), quakes[501:1000, ], "mag")
#' plot(summary(model_parts(explainer, seed = 1), level = 0.9))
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
  if (!all(c("variable", "importance") %in% names(table)) || nrow(table) == 0) {
    fail(
      "argument",
      "The summary needs some rows, with their {.field variable} and {.field importance}."
    )
  }
  stored <- details_of(x)
  labels <- as.character(table[["label"]] %||% rep(names(stored)[1] %||% "", nrow(table)))
  details <- lapply(stats::setNames(nm = unique(labels)), summary_details, stored)
  if (!is.null(label)) {
    renamed <- paste0(check_plot_label(label), if (length(details) > 1) paste(",", names(details)))
    labels <- renamed[match(labels, names(details))]
    names(details) <- renamed
  }
  table$label <- labels
  table$null <- table$start <- vapply(details, `[[`, 1, "null")[match(labels, names(details))]
  table$end <- table$importance
  if (anyDuplicated(table[c("label", "variable")])) {
    fail("argument", "The summary lists a variable twice. Give each result its own {.field label}.")
  }
  bars <- split(table, factor(labels, names(details)))
  shown <- choose_bars(bars, variables, max_vars, check_flag(desc_sorting))
  thickness <- check_number(bar_width, 0) / 14
  spread <- if (!all(is.na(shown[["conf_low"]] + shown[["conf_high"]]))) {
    interval_layer(shown, thickness)
  }
  titles <- vapply(details, importance_title, "")
  plot_bars(x, shown, details, titles, thickness, spread) + given_titles(title, subtitle)
}

#' @rdname plot.modelparts_summary
#' @export
autoplot.modelparts_summary <- function(object, ...) plot(object, ...)

# One label's details. Taking a summary's columns loses them, and older summaries have none.
summary_details <- function(label, stored) {
  at <- if (length(stored) == 1) 1 else match(label, names(stored))
  found <- if (is.na(at)) list(title = "Importance", null = 0) else stored[[at]]
  replace(found, "label", label)
}
