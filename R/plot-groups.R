#' @rdname correlated_groups
#' @param x,object The result of `correlated_groups()`.
#' @param variables A character vector: the columns to draw, which the dendrogram puts in order.
#'   `NULL` for the most associated.
#' @param max_vars A whole number: the most columns to draw. `NULL` draws all the `variables`, or
#'   else up to 30. `Inf` shows all.
#' @param ... Not used.
#' @inheritParams plot.modelparts
#' @export
plot.modelparts_groups <- function(
  x,
  max_vars = NULL,
  ...,
  variables = NULL,
  title = NULL,
  subtitle = NULL
) {
  check_dots(list(...))
  association <- attr(x, "association")
  closest <- apply(association - diag(nrow(association)), 1, max)
  chosen <- choose_variables(rownames(association), order(-closest), variables, max_vars, 30)
  shown <- sort(chosen$at)
  if (length(shown) < 2) {
    fail("argument", "A dendrogram needs at least two columns.")
  }
  tree <- cluster_columns(association[shown, shown])
  names <- rownames(association)[shown][tree$order]
  branches <- dendrogram_branches(tree)
  group <- rep(ifelse(lengths(x) > 1, seq_along(x), NA), lengths(x))[match(names, unlist(x))]
  is_joined <- branches$xend >= attr(x, "threshold")
  branches$group <- factor(ifelse(is_joined, group[round(branches$y)], NA))
  ggplot2::ggplot(branches) +
    ggplot2::geom_vline(
      xintercept = attr(x, "threshold"),
      linetype = "dashed",
      colour = "#97a0ad"
    ) +
    ggplot2::geom_segment(
      ggplot2::aes(.data$x, .data$y, xend = .data$xend, yend = .data$yend, colour = .data$group),
      linewidth = 0.7,
      lineend = "square",
      show.legend = FALSE
    ) +
    ggplot2::scale_x_reverse(
      limits = c(1, 0),
      labels = axis_numbers,
      expand = ggplot2::expansion(c(0.005, 0.03))
    ) +
    ggplot2::scale_y_reverse(
      breaks = seq_along(names),
      labels = axis_names(names, attr(x, "labels")),
      expand = c(0, 0.6)
    ) +
    ggplot2::scale_colour_manual(
      values = plot_colours(max(nlevels(branches$group), 1)),
      na.value = ink
    ) +
    ggplot2::labs(x = "Association", y = NULL) +
    plot_frame(
      x,
      chosen$limit,
      remarks = "Columns that join before the dashed line form a group."
    ) +
    given_titles(title, subtitle) +
    plot_theme(axis.text.y = ggplot2::element_text(size = if (length(names) > 24) 7.5))
}

#' @rdname correlated_groups
#' @export
autoplot.modelparts_groups <- function(object, ...) plot(object, ...)

# The line segments of a dendrogram, with association across and leaves down.
dendrogram_branches <- function(tree) {
  n_leaves <- length(tree$order)
  node <- ifelse(tree$merge < 0, -tree$merge, n_leaves + tree$merge)
  across <- c(rep(1, n_leaves), pmax(1 - tree$height, 0))
  down <- order(tree$order)
  for (join in seq_len(nrow(node))) {
    down[n_leaves + join] <- mean(down[node[join, ]])
  }
  joins <- across[-seq_len(n_leaves)]
  new_frame(
    x = c(across[node], joins),
    xend = rep(joins, 3),
    y = c(down[node], down[node[, 1]]),
    yend = c(down[node], down[node[, 2]])
  )
}
