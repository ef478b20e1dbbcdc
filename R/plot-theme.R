# The look that all plots share.

ink <- "#22304a"
palette <- c("#4c8fd1", "#f0a04b", "#55b59a", "#d9707f", "#9480c9", "#b8a94f", "#63b7cf", "#97a0ad")

#' @param n A count.
#' @noRd
plot_colours <- function(n) rep_len(palette, n)

#' @param ... Further theme elements.
#' @noRd
plot_theme <- function(...) {
  text <- function(...) ggplot2::element_text(colour = ink, ...)
  ggplot2::theme_minimal(base_size = 11) +
    ggplot2::theme(
      text = text(),
      axis.text = text(),
      plot.title = text(face = "bold"),
      axis.title.x = text(margin = ggplot2::margin(t = 8)),
      plot.subtitle = ggplot2::element_text(colour = "#5d687a"),
      plot.caption = ggplot2::element_text(colour = "#5d687a"),
      strip.text = text(face = "bold", hjust = 0, size = 10),
      plot.title.position = "plot",
      legend.position = "bottom",
      panel.grid.major.x = ggplot2::element_line(colour = "#e3e7ee"),
      panel.grid.major.y = ggplot2::element_blank(),
      panel.grid.minor = ggplot2::element_blank(),
      panel.spacing.x = ggplot2::unit(1.4, "lines"),
      plot.background = ggplot2::element_rect(fill = "white", colour = NA),
      plot.margin = ggplot2::margin(10, 16, 8, 10)
    ) +
    ggplot2::theme(...)
}

#' The columns of panels to draw: one, for as long as their rows fit
#' @param n_panels A count.
#' @param n_rows A count: the most rows in a panel.
#' @noRd
panel_columns <- function(n_panels, n_rows) {
  per_column <- max(floor(30 / (n_rows + 2)), 1)
  min(ceiling(n_panels / per_column), max(4, ceiling(sqrt(n_panels))))
}

#' One panel for each value of the column `label`
#' @inheritParams panel_columns
#' @param scales A string, as for `ggplot2::facet_wrap()`.
#' @noRd
plot_panels <- function(n_panels, n_rows, scales = "fixed") {
  n_columns <- panel_columns(n_panels, n_rows)
  heading <- function(labels) wrap_lines(shorten(labels, 160 %/% n_columns), 60 %/% n_columns)
  ggplot2::facet_wrap(
    ggplot2::vars(.data$label),
    ncol = n_columns,
    scales = scales,
    labeller = ggplot2::as_labeller(heading)
  )
}

#' @param texts A character vector.
#' @param width A count.
#' @noRd
wrap_lines <- function(texts, width) {
  vapply(strwrap(texts, width, simplify = FALSE), paste, "", collapse = "\n")
}

#' The horizontal axis of a plot of values
#' @noRd
value_axis <- function() {
  ggplot2::scale_x_continuous(guide = ggplot2::guide_axis(check.overlap = TRUE))
}

#' Check `max_vars`, and return it as a count
#' @param max_vars Any object.
#' @param default A count.
#' @noRd
check_max_vars <- function(max_vars, default = 20) {
  if (is.null(max_vars)) default else check_count(max_vars)
}

#' A caption for a plot that leaves variables out, or `NULL`
#' @param n_shown,n_variables Counts.
#' @noRd
omission_caption <- function(n_shown, n_variables) {
  if (n_shown < n_variables) {
    paste("The", n_shown, "strongest of", counted(n_variables), "variables.")
  }
}

#' Bars to either side of zero
#' @param bars A data frame of `text`, `value` and `label`, from the top down, with a panel for each
#'   label.
#' @param ... Arguments of `ggplot2::labs()`.
#' @noRd
plot_signed_bars <- function(bars, ...) {
  bars$key <- factor(seq_len(nrow(bars)), rev(seq_len(nrow(bars))))
  bars$label <- factor(bars$label, unique(bars$label))
  ggplot2::ggplot(bars, ggplot2::aes(.data$value, .data$key, fill = .data$value < 0)) +
    ggplot2::geom_col(width = 0.7, orientation = "y", show.legend = FALSE) +
    ggplot2::geom_vline(xintercept = 0, colour = ink, linewidth = 0.3) +
    plot_panels(nlevels(bars$label), max(table(bars$label)), "free_y") +
    value_axis() +
    ggplot2::scale_y_discrete(labels = function(key) bars$text[as.integer(key)]) +
    ggplot2::scale_fill_manual(values = c("FALSE" = palette[1], "TRUE" = palette[2])) +
    ggplot2::labs(y = NULL, ...) +
    plot_theme()
}
