# The look that all plots share.

ink <- "#22304a"
palette <- c("#4c8fd1", "#f0a04b", "#55b59a", "#d9707f", "#9480c9", "#b8a94f", "#63b7cf", "#97a0ad")

plot_colours <- function(n) rep_len(palette, n)

# Colours that a legend must tell apart, and so cannot repeat.
legend_colours <- function(n) {
  if (n <= length(palette)) palette[seq_len(n)] else grDevices::hcl.colors(n, "Dark 3")
}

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
      strip.text = text(face = "bold", hjust = 0, vjust = 0, size = heading_size),
      strip.clip = "off",
      plot.title.position = "plot",
      plot.caption.position = "plot",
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

# The theme for panels with a vertical axis of values.
curve_theme <- function(...) {
  plot_theme(
    panel.grid.major.y = ggplot2::element_line(colour = "#e3e7ee"),
    panel.spacing.x = ggplot2::unit(1, "lines"),
    axis.text = ggplot2::element_text(colour = ink, size = 8),
    axis.title.y = ggplot2::element_text(margin = ggplot2::margin(r = 8)),
    legend.box = "vertical",
    legend.spacing.y = ggplot2::unit(0, "lines"),
    legend.margin = ggplot2::margin(),
    legend.box.spacing = ggplot2::unit(0.3, "lines")
  ) +
    ggplot2::theme(...)
}

# The horizontal axis of a plot of values.
value_axis <- function(...) {
  ggplot2::scale_x_continuous(
    # The spaces make labels that would touch count as overlapping.
    labels = function(at) sprintf(" %s ", axis_numbers(at)),
    guide = ggplot2::guide_axis(check.overlap = TRUE),
    ...
  )
}

# The colours of a heat map.
heat_scale <- function(is_centred = FALSE, ...) {
  if (is_centred) {
    ggplot2::scale_fill_gradient2(
      low = "#e08a2b",
      mid = "#f7f8fa",
      high = "#3b7fc4",
      labels = axis_numbers,
      ...
    )
  } else {
    ggplot2::scale_fill_gradientn(
      colours = c("#f7f6e8", "#a5d6c6", "#3b7fc4"),
      labels = axis_numbers,
      ...
    )
  }
}

# The theme for such panels with a legend at their side.
legend_theme <- function(...) {
  curve_theme(
    legend.position = "right",
    legend.title = ggplot2::element_text(size = 9),
    legend.key.width = ggplot2::unit(0.6, "lines"),
    legend.box.spacing = ggplot2::unit(0.8, "lines"),
    ...
  )
}

heat_theme <- function(has_headings) {
  legend_theme(
    panel.grid.major.x = ggplot2::element_blank(),
    panel.grid.major.y = ggplot2::element_blank()
  ) +
    if (!has_headings) ggplot2::theme(strip.text = ggplot2::element_blank())
}

# Colours from a variable's low values to its high ones.
rank_scale <- function(...) {
  ggplot2::scale_colour_gradient(low = "#2b6cb8", high = "#f0a04b", na.value = "#97a0ad", ...)
}
