#' Plot Shapley values
#'
#' A beeswarm has a point for each row and variable, coloured by the rank of the variable's value.
#' Categorical variables are grey. Up to 2,000 rows are drawn.
#'
#' @param x,object The result of [shap_values()].
#' @param type A string: `"beeswarm"`, or `"bar"` for the mean absolute values.
#' @param max_vars A whole number: how many of the strongest variables to show. `NULL` shows up to
#'   15, and `Inf` all.
#' @param ... Not used.
#' @return A ggplot.
#' @export
#' @examples
#' train <- quakes[1:700, ]
#' test <- quakes[701:1000, ]
#' values <- shap_values(as_explainer(lm(mag ~ ., train), test, "mag"))
#' plot(values)
#' plot(values, type = "bar")
plot.modelparts_shap <- function(x, type = "beeswarm", max_vars = NULL, ...) {
  check_dots(list(...))
  max_vars <- check_max_vars(max_vars, 15)
  importance <- suppressWarnings(mean_absolute_shap(x))
  if (check_choice(type, c("beeswarm", "bar")) == "bar") {
    return(plot(importance, max_vars = max_vars))
  }
  shown <- utils::head(importance$variable, max_vars)
  matrices <- shap_matrices(x)
  points <- do.call(rbind, lapply(unname(matrices), swarm_points, shown))
  points$label <- factor(points$label, unique(points$label))
  ggplot2::ggplot(points, ggplot2::aes(.data$value, .data$height, colour = .data$rank)) +
    ggplot2::geom_vline(xintercept = 0, colour = ink, linewidth = 0.3) +
    ggplot2::geom_point(
      size = if (nrow(matrices[[1]]) > 200) 0.7 else 1.6,
      alpha = 0.8,
      stroke = 0.2
    ) +
    plot_panels(length(matrices), length(shown)) +
    value_axis() +
    ggplot2::scale_y_reverse(breaks = seq_along(shown), labels = shorten(shown)) +
    ggplot2::scale_colour_gradient(
      low = "#2b6cb8",
      high = "#f0a04b",
      na.value = "#97a0ad",
      limits = 0:1,
      breaks = 0:1,
      labels = c("low", "high")
    ) +
    ggplot2::labs(
      title = "Shapley values",
      y = NULL,
      colour = "Value",
      x = paste0("Contribution to the prediction, on the ", attr(matrices[[1]], "scale"), " scale"),
      caption = omission_caption(length(shown), nrow(importance))
    ) +
    plot_theme(legend.position = "right", legend.key.width = ggplot2::unit(0.5, "lines"))
}

#' @rdname plot.modelparts_shap
#' @export
autoplot.modelparts_shap <- function(object, ...) plot(object, ...)

#' @param x One matrix of Shapley values.
#' @param shown A character vector: the variables, from the top down.
#' @noRd
swarm_points <- function(x, shown) {
  complete <- which(stats::complete.cases(unclass(x)))
  rows <- complete[spread_rows(length(complete), 2000)]
  step <- diff(range(x[rows, shown], 0, 1e-300)) / 80
  swarm <- function(at) {
    column <- match(shown[at], colnames(x))
    value <- x[rows, column]
    bin <- round(value / step)
    # Within a bin, points go up and down from the middle in turn.
    place <- stats::ave(bin, bin, FUN = function(same) seq_along(same) %/% 2 * (-1)^seq_along(same))
    ranks <- rank(shap_colours(attr(x, "about"), rows, column), na.last = "keep")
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

shap_colours <- function(about, rows, variable) {
  column <- about$columns[variable] %||% variable
  if (is.na(column)) NA * rows else numeric_values(take_columns(take(about$values, rows), column))
}
