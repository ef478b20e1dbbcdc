# Bars to either side of zero.
# `bars`: a data frame of `text`, `value` and `label`, from the top down, with a panel for each
#   label.
# `title`: that of the horizontal axis.
# `...`: for `plot_panels()`.
plot_signed_bars <- function(bars, title, n_columns, ...) {
  bars$key <- factor(seq_len(nrow(bars)), rev(seq_len(nrow(bars))))
  bars$label <- factor(bars$label, unique(bars$label))
  # Each column of panels has labels of its own.
  texts <- shorten(bars$text, 50 %/% n_columns)
  beside <- labels_width(texts)
  bars$start <- 0
  bars$end <- bars$value
  ggplot2::ggplot(bars, ggplot2::aes(.data$value, .data$key)) +
    bar_layer(ggplot2::aes(fill = .data$value < 0), 0.7) +
    ggplot2::geom_vline(xintercept = 0, colour = ink, linewidth = 0.3) +
    plot_panels(levels(bars$label), n_columns, n_columns * beside, ..., scales = "free_y") +
    value_axis() +
    ggplot2::scale_y_discrete(labels = function(key) texts[as.integer(key)]) +
    ggplot2::scale_fill_manual(values = c("FALSE" = palette[1], "TRUE" = palette[2])) +
    ggplot2::labs(x = across_title(title, beside), y = NULL) +
    plot_theme()
}
