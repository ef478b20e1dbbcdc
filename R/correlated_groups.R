#' Groups of columns that go together
#'
#' Permuting one of several correlated columns creates rows that cannot occur, and lets the others
#' hide its importance. Permuting them as a group avoids both.
#'
#' The association of two columns lies between 0 and 1. It is the absolute Spearman correlation for
#' two numeric columns, the correlation ratio of the ranks for a numeric and a categorical one, and
#' Cramer's V for two categorical ones. The last two are corrected for what many levels give by
#' chance. Ranks are taken in up to 255 quantile bins; a missing number has the middle rank, and a
#' missing level is a level. The columns are clustered by average linkage on one minus the
#' association.
#'
#' @param data A data frame, tibble, data.table, or dense or sparse matrix, without the target. Or
#'   an explainer.
#' @param threshold A number between 0 and 1: the least mean association at which groups join.
#' @inheritParams model_parts
#' @return A named list of column names, fit for `variable_groups`, in which every column occurs
#'   once. A group is named as `"a + b"`, or `"a + b + 3 more"`. Its attribute `association` is the
#'   matrix of associations. `plot()` draws the dendrogram.
#' @export
#' @examples
#' train <- quakes[1:700, ]
#' test <- quakes[701:1000, ]
#' groups <- correlated_groups(train[names(train) != "depth"], threshold = 0.7)
#' groups
#' plot(groups)
#'
#' explainer <- as_explainer(lm(depth ~ ., train), test, "depth")
#' model_parts(explainer, variable_groups = groups, seed = 1)
correlated_groups <- function(data, threshold = 0.7, threads = NULL) {
  given <- if (inherits(data, "explainer")) data else list(data = data)
  data <- check_data(without_carried(given[["data"]], settings_of(given[["predict_function"]])))
  check_number(threshold, 0, 1)
  names <- column_names(data)
  # More rows than this hardly change an association.
  rows <- spread_rows(nrow(data), max(2e4, 1e8 %/% ncol(data)))
  # The matrix, and then either the engine's copy and codes or hclust()'s distances.
  bytes <- 20 * length(names)^2 + as.double(length(rows)) * length(names)
  check_memory(bytes, data, "Group some of the columns at a time.")
  coded <- coded_table(frame_of(data, rows))
  association <- column_associations(coded$table, coded$is_categorical, resolve_threads(threads))
  dimnames(association) <- list(names, names)
  tree <- if (length(names) > 1) cluster_columns(association)
  # Rounding can put equal heights out of order, which cutree() refuses.
  membership <- if (is.null(tree)) {
    1
  } else {
    stats::cutree(tree, k = length(names) - sum(tree$height <= 1 - threshold))
  }
  groups <- unname(split(names, membership))
  structure(
    groups,
    names = make.unique(vapply(groups, group_title, ""), " "),
    class = c("modelparts_groups", "list"),
    association = association,
    threshold = threshold,
    labels = column_labels(given[["labels"]], data)
  )
}

cluster_columns <- function(association) {
  # as.dist() would make several more matrices of this size.
  size <- nrow(association)
  below <- function(at) 1 - association[seq.int((at - 1) * size + at + 1, at * size)]
  distances <- unlist(lapply(seq_len(size - 1), below))
  attributes(distances) <- list(Size = size)
  stats::hclust(distances, "average")
}

#' @rdname correlated_groups
#' @param x,object The result of `correlated_groups()`.
#' @param max_vars A whole number: how many of the most associated columns to draw. `NULL` draws up
#'   to 30, and `Inf` all.
#' @param ... Not used.
#' @export
plot.modelparts_groups <- function(x, max_vars = NULL, ...) {
  check_dots(list(...))
  association <- attr(x, "association")
  closest <- apply(association - diag(nrow(association)), 1, max)
  shown <- sort(utils::head(order(-closest), min(check_max_vars(max_vars, 30), length(closest))))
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
    ggplot2::scale_x_reverse(limits = c(1, 0), expand = ggplot2::expansion(c(0.005, 0.03))) +
    ggplot2::scale_y_reverse(
      breaks = seq_along(names),
      labels = axis_names(names, attr(x, "labels")),
      expand = c(0, 0.6)
    ) +
    ggplot2::scale_colour_manual(
      values = plot_colours(max(nlevels(branches$group), 1)),
      na.value = ink
    ) +
    ggplot2::labs(
      title = "Columns that go together",
      x = "Association",
      y = NULL,
      subtitle = "Columns that join before the dashed line form a group",
      caption = if (length(shown) < length(closest)) {
        paste("The", length(shown), "most associated of", counted(length(closest)), "columns.")
      }
    ) +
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
