#' @rdname compare_importance
#' @param x,object The result of `compare_importance()`.
#' @inheritParams plot.modelparts
#' @export
plot.modelparts_comparison <- function(
  x,
  max_vars = NULL,
  ...,
  variables = NULL,
  label = NULL,
  title = NULL,
  subtitle = NULL
) {
  check_dots(list(...))
  chosen <- choose_variables(x$variable, seq_len(nrow(x)), variables, max_vars)
  shown <- plain_frame(x)[chosen$at, ]
  labels <- make.unique(check_plot_label(label %||% names(shown)[-1], ncol(x) - 1), " ")
  names <- axis_names(rev(shown$variable), attr(x, "labels"))
  points <- new_frame(
    value = unlist(shown[-1]),
    variable = shown$variable,
    label = rep(labels, each = nrow(shown))
  )
  points <- points[!is.na(points$value), ]
  points$variable <- factor(points$variable, rev(shown$variable))
  points$label <- factor(points$label, labels)
  ggplot2::ggplot(points, ggplot2::aes(.data$value, .data$variable)) +
    ggplot2::geom_vline(xintercept = 0, colour = ink, linewidth = 0.3) +
    ggplot2::geom_path(
      ggplot2::aes(group = .data$variable),
      points[points$variable %in% points$variable[duplicated(points$variable)], ],
      colour = "#c9d0db",
      linewidth = 1.2
    ) +
    ggplot2::geom_point(
      ggplot2::aes(colour = .data$label, shape = .data$label),
      size = 2.8,
      stroke = 1
    ) +
    ggplot2::scale_y_discrete(
      labels = names,
      limits = levels(points$variable)
    ) +
    ggplot2::scale_colour_manual(values = legend_colours(length(labels)), labels = shorten) +
    ggplot2::scale_shape_manual(
      values = rep_len(c(16, 2, 0, 4, 5, 6, 3), length(labels)),
      labels = shorten
    ) +
    ggplot2::guides(colour = ggplot2::guide_legend(ncol = if (sum(nchar(labels)) > 50) 2 else 5)) +
    ggplot2::labs(
      x = across_title("Share of the strongest variable's importance", labels_width(names)),
      y = NULL,
      colour = NULL,
      shape = NULL
    ) +
    plot_frame(x, chosen$limit) +
    given_titles(title, subtitle) +
    plot_theme()
}

#' @rdname compare_importance
#' @export
autoplot.modelparts_comparison <- function(object, ...) plot(object, ...)
