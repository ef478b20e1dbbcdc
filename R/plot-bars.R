# Bars of importance, with their boxes or intervals.

# One panel of bars for each result.
# `x`: the result or results, for the frame.
# `shown`: a data frame from `choose_bars()`.
# `spread`: a list of a `layer` and its `caption`, or `NULL`.
plot_bars <- function(x, shown, details, titles, thickness, spread) {
  n_shown <- nlevels(shown$variable)
  n_panels <- nlevels(shown$label)
  is_mixed <- length(unique(titles)) > 1
  # Panels side by side share their rows, or each would need its own labels.
  n_columns <- panel_columns(n_panels, if (is_mixed) Inf else n_shown)
  frees_rows <- n_columns == 1 && nrow(shown) < n_panels * n_shown
  is_apart <- !is_mixed && are_far_apart(shown)
  scales <- c("fixed", "free_x", "free_y", "free")[1 + (is_mixed || is_apart) + 2 * frees_rows]
  names <- axis_names(levels(shown$variable), joined_labels(details), if (n_columns > 1) 26 else 36)
  beside <- labels_width(names)
  h2 <- h2_layer(shown, n_columns)
  remarks <- c(spread$caption, if (is_apart) "Each panel has its own axis.")
  sizes <- vapply(details, subgroup_size, "")
  ggplot2::ggplot(shown, ggplot2::aes(y = .data$variable)) +
    bar_layer(ggplot2::aes(fill = .data$label), thickness) +
    ggplot2::geom_vline(
      ggplot2::aes(xintercept = .data$start),
      shown[!duplicated(shown$label), ],
      colour = ink,
      linewidth = 0.3
    ) +
    spread$layer +
    h2$layer +
    value_axis(
      expand = ggplot2::expansion(c(0.05, h2$margin %||% 0.05)),
      n.breaks = if (n_columns > 1) 4
    ) +
    ggplot2::scale_y_discrete(labels = function(at) names[match(at, levels(shown$variable))]) +
    ggplot2::scale_fill_manual(values = plot_colours(n_panels)) +
    plot_panels(
      levels(shown$label),
      n_columns,
      beside,
      names = bar_names(levels(shown$label), sizes, n_columns),
      notes = sizes,
      scales = scales,
      titles = if (is_mixed) titles
    ) +
    ggplot2::labs(x = if (!is_mixed) across_title(titles[[1]], beside), y = NULL) +
    plot_frame(x, attr(shown, "limit"), n_panels, remarks) +
    plot_theme() +
    if (is_mixed) {
      below <- ggplot2::element_text(face = "plain", hjust = 0.5, vjust = 1)
      ggplot2::theme(strip.placement = "outside", strip.text = below)
    }
}

# Bars from the column `start` to the column `end`, at the levels of `y`. A scale transforms both
# ends, as it would not the width of a tile or the base of a column.
bar_layer <- function(mapping, thickness) {
  ends <- ggplot2::aes(xmin = pmin(.data$start, .data$end), xmax = pmax(.data$start, .data$end))
  mapping[names(ends)] <- ends
  geom <- ggplot2::ggproto(
    NULL,
    ggplot2::GeomRect,
    required_aes = c("xmin", "xmax", "y"),
    setup_data = function(data, params) {
      data$ymin <- data$y - thickness / 2
      data$ymax <- data$y + thickness / 2
      data
    }
  )
  ggplot2::layer(geom, "identity", mapping = mapping, position = "identity", show.legend = FALSE)
}

# Whether panels start so far apart that one axis would leave no room for their bars, as the losses
# of classes often do.
are_far_apart <- function(shown) {
  isTRUE(
    max(vapply(split(shown, shown$label, drop = TRUE), bars_extent, 1)) < 0.6 * bars_extent(shown)
  )
}

# The length of axis that bars need, with any other values.
bars_extent <- function(bars, ...) diff(range(bars$start, bars$end, ..., na.rm = TRUE))

subgroup_size <- function(details) trimws(sized_label(replace(details, "label", "")))

# Subgroups of one model need the room for their own names.
bar_names <- function(labels, sizes, n_columns) {
  is_one_model <- all(nzchar(sizes)) && length(unique(sub(": .*", "", labels))) == 1
  is_tight <- length(labels) > 1 && any(nchar(labels) > 54 / n_columns)
  if (is_one_model && is_tight) sub("^.*?: ", "", labels, perl = TRUE) else labels
}

# Friedman's statistic beside the bars that have it.
# Gives a list of the `layer` and the `margin` that it needs, or `NULL`.
h2_layer <- function(shown, n_columns) {
  if (!all(is.na(shown[["h2"]]))) {
    text <- function(h2) paste(" H\u00b2", formatC(h2, digits = 3, format = "f"))
    mapping <- ggplot2::aes(x = .data$end, label = text(.data$h2))
    list(
      layer = ggplot2::geom_text(
        mapping,
        shown[!is.na(shown$h2), ],
        hjust = 0,
        size = 3,
        colour = ink
      ),
      margin = 0.22 * n_columns^1.5
    )
  }
}

# The bars to draw, in one order for all panels.
# `bars`: a named list of data frames from `piece_bars()`.
# Gives a data frame, whose attribute `limit` is that of `choose_variables()`.
choose_bars <- function(bars, variables, max_vars, strongest_on_top) {
  all <- stack_tables(bars)
  names <- unique(all$variable)
  strength <- tapply(all$importance - all$null, factor(all$variable, names), mean)
  chosen <- choose_variables(
    names,
    order(-strength, na.last = NA),
    variables,
    max_vars,
    fitting_rows(length(bars))
  )
  shown <- all[all$variable %in% chosen$names, ]
  shown$variable <- factor(
    shown$variable,
    if (strongest_on_top) rev(chosen$names) else chosen$names
  )
  shown$label <- factor(shown$label, names(bars))
  structure(shown, limit = chosen$limit)
}

# `bars`: a data frame from `choose_bars()`, with the quartiles for boxes.
# Gives a list of the `layer` and its `caption`, or `NULL`.
box_layer <- function(bars, thickness) {
  boxes <- bars[!is.na(bars$middle), ]
  mapping <- ggplot2::aes(
    xmin = .data$least,
    xlower = .data$lower,
    xmiddle = .data$middle,
    xupper = .data$upper,
    xmax = .data$greatest
  )
  if (nrow(boxes) > 0) {
    list(
      layer = ggplot2::geom_boxplot(
        mapping,
        boxes,
        stat = "identity",
        position = "identity",
        orientation = "y",
        width = 0.36 * thickness,
        colour = ink,
        fill = "white",
        linewidth = 0.35
      )
    )
  }
}

# Gives a list of the `layer` and its `caption`, or `NULL` if no bar has an interval.
interval_layer <- function(bars, thickness) {
  intervals <- bars[!is.na(bars$conf_low), ]
  if (nrow(intervals) == 0) {
    return(NULL)
  }
  # One very wide interval, as of a rare value, would squeeze all the bars of its panel.
  by_panel <- function(x, summary) stats::ave(x, intervals$label, FUN = summary)
  reach <- pmax(
    2 * by_panel(abs(intervals$end - intervals$start), max),
    4 * by_panel(abs(intervals$conf_high - intervals$conf_low), stats::median)
  )
  is_cut <- intervals$conf_high > intervals$start + reach
  intervals$conf_high <- pmin(intervals$conf_high, intervals$start + reach)
  list(
    layer = list(
      ggplot2::geom_errorbar(
        ggplot2::aes(xmin = .data$conf_low, xmax = .data$conf_high),
        intervals,
        orientation = "y",
        width = 0.36 * thickness,
        colour = ink,
        linewidth = 0.5
      ),
      if (any(is_cut)) {
        ggplot2::geom_text(
          ggplot2::aes(x = .data$conf_high),
          intervals[is_cut, ],
          label = "\u00bb",
          hjust = -0.2,
          vjust = 0.4,
          colour = ink
        )
      }
    ),
    caption = if (any(is_cut)) "Lines marked \u00bb go further."
  )
}
