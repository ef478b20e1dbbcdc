plot_beeswarm <- function(x, variables, max_vars) {
  matrices <- utils::head(shap_matrices(x), 12)
  chosen <- choose_players(x, variables, max_vars, fitting_rows(length(matrices), 15))
  shown <- chosen$at
  names <- shorten(player_names(x, shown))
  beside <- labels_width(names)
  points <- do.call(rbind, lapply(unname(matrices), swarm_points, shown))
  points$label <- factor(points$label, unique(points$label))
  ggplot2::ggplot(points, ggplot2::aes(.data$value, .data$height, colour = .data$rank)) +
    ggplot2::geom_vline(xintercept = 0, colour = ink, linewidth = 0.3) +
    ggplot2::geom_point(
      size = if (nrow(matrices[[1]]) > 200) 0.7 else 1.6,
      alpha = 0.8,
      stroke = 0.2
    ) +
    plot_panels(levels(points$label), panel_columns(length(matrices), length(shown)), beside + 55) +
    value_axis() +
    ggplot2::scale_y_reverse(breaks = seq_along(shown), labels = names) +
    rank_scale(limits = 0:1, breaks = 0:1, labels = c("low", "high")) +
    ggplot2::labs(
      x = across_title(paste("Contribution to the", shap_quantity(x)), beside),
      y = NULL,
      colour = "Value"
    ) +
    plot_frame(x, chosen$limit, length(matrices)) +
    plot_theme(legend.position = "right", legend.key.width = ggplot2::unit(0.5, "lines"))
}

swarm_points <- function(x, shown) {
  rows <- drawn_rows(x)
  step <- diff(range(x[rows, shown], 0, 1e-300)) / 80
  swarm <- function(at) {
    value <- x[rows, shown[at]]
    bin <- round(value / step)
    # Within a bin, points go up and down from the middle in turn.
    place <- stats::ave(bin, bin, FUN = function(same) seq_along(same) %/% 2 * (-1)^seq_along(same))
    column <- shap_column(attr(x, "about"), shown[at])[rows] %||% rep(NA, length(rows))
    ranks <- rank(numeric_values(list2DF(list(column))), na.last = "keep")
    spread <- range(ranks, (length(rows) + 1) / 2, na.rm = TRUE)
    new_frame(
      value = value,
      height = at + 0.4 * place / max(abs(place), 4),
      label = shap_heading(x),
      rank = if (diff(spread) > 0) (ranks - spread[1]) / diff(spread) else NA_real_
    )
  }
  do.call(rbind, lapply(seq_along(shown), swarm))
}
