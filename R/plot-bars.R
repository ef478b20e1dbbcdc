# Bars of importance, with their boxes or intervals.

# One panel of bars for each result.
# `shown`: a data frame from `choose_bars()`.
# `spread`: a list of a `layer` and its `caption`, or `NULL`.
plot_bars <- function(shown, details, titles, thickness, spread) {
  n_shown <- nlevels(shown$variable)
  n_panels <- nlevels(shown$label)
  is_mixed <- length(unique(titles)) > 1
  # Panels side by side share their rows, or each would need its own labels.
  n_columns <- panel_columns(n_panels, if (is_mixed) Inf else n_shown)
  frees_rows <- n_columns == 1 && nrow(shown) < n_panels * n_shown
  scales <- c("fixed", "free_x", "free_y", "free")[1 + is_mixed + 2 * frees_rows]
  names <- axis_names(levels(shown$variable), joined_labels(details), if (n_columns > 1) 26 else 36)
  width <- (80 - max(nchar(names))) %/% n_columns
  h2 <- h2_layer(shown, n_columns)
  noun <- if (is.null(details[[1]][["pairs"]])) "variables" else "pairs"
  caption <- c(omission_caption(n_shown, attr(shown, "n_variables"), noun), spread$caption)
  ggplot2::ggplot(shown, ggplot2::aes(y = .data$variable)) +
    ggplot2::geom_tile(
      ggplot2::aes(
        x = (.data$start + .data$end) / 2,
        width = abs(.data$end - .data$start),
        fill = .data$label
      ),
      height = thickness,
      show.legend = FALSE
    ) +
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
    ggplot2::labs(
      x = if (!is_mixed) wrap_lines(titles[[1]], max(width * n_columns + 12, 58)),
      y = NULL,
      caption = join_caption(caption)
    ) +
    plot_theme() +
    bar_panels(
      bar_headings(levels(shown$label), details, width),
      if (is_mixed) titles,
      n_columns,
      scales,
      width
    )
}

# Each panel's heading, with the size of any subgroup, by label.
bar_headings <- function(labels, details, width) {
  width <- max(floor(0.9 * width), 12)
  size <- function(one) {
    if (is.null(one[["n_subgroup"]])) "" else paste0("(", counted(one$n_subgroup), " rows)")
  }
  sizes <- vapply(details, size, "")
  # Subgroups of one model need the room for their own names.
  is_one_model <- all(nzchar(sizes)) && length(unique(sub(": .*", "", labels))) == 1
  is_tight <- is_one_model && length(labels) > 1 && any(nchar(labels) > width)
  headings <- two_lines(if (is_tight) sub("^.*?: ", "", labels, perl = TRUE) else labels, width)
  gap <- if (all(nchar(labels) + nchar(sizes) < width)) " " else "\n"
  stats::setNames(paste0(headings, ifelse(nzchar(sizes), gap, ""), sizes), labels)
}

# The panels. ggplot2 has one title for an axis, so several go in strips below the panels.
# `titles`: a character vector with an axis title for each panel, or `NULL`.
# `scales`: a string, as for `ggplot2::facet_wrap()`.
bar_panels <- function(headings, titles, n_columns, scales, width) {
  if (!is.null(titles)) {
    headings[] <- paste0(wrap_lines(titles, max(width + 2, 14)), "\n", headings)
  }
  below <- ggplot2::element_text(face = "plain", hjust = 0.5, vjust = 1, size = 9.5)
  list(
    ggplot2::facet_wrap(
      ggplot2::vars(.data$label),
      ncol = n_columns,
      scales = scales,
      labeller = ggplot2::as_labeller(function(labels) {
        unname(headings[match(labels, names(headings))])
      }),
      strip.position = if (is.null(titles)) "top" else "bottom"
    ),
    if (!is.null(titles)) ggplot2::theme(strip.placement = "outside", strip.text = below)
  )
}

# The title, and a subtitle that by default says how results were made, if they agree.
result_titles <- function(details, title, subtitle) {
  methods <- unique(unlist(lapply(details, `[[`, "method")))
  ggplot2::labs(
    title = title,
    subtitle = subtitle %||% if (length(methods) == 1) wrap_lines(methods, 80)
  )
}

# Friedman's statistic beside the bars that have it.
# Gives a list of the `layer` and the `margin` that it needs, or `NULL`.
h2_layer <- function(shown, n_columns) {
  if (!all(is.na(shown[["h2"]]))) {
    mapping <- ggplot2::aes(x = .data$end, label = sprintf(" H\u00b2 %.3f", .data$h2))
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
# Gives a data frame, whose attribute `n_variables` also counts those left out.
choose_bars <- function(bars, max_vars, strongest_on_top) {
  all <- stack_tables(bars)
  strength <- tapply(
    all$importance - all$null,
    factor(all$variable, rev(unique(all$variable))),
    mean
  )
  order <- utils::tail(names(sort(strength)), min(max_vars, length(strength)))
  shown <- all[all$variable %in% order, ]
  shown$variable <- factor(shown$variable, if (strongest_on_top) order else rev(order))
  shown$label <- factor(shown$label, names(bars))
  structure(shown, n_variables = length(strength))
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

# `withheld`: the lines that say why some bars have no interval.
interval_layer <- function(bars, thickness, level, withheld) {
  intervals <- bars[!is.na(bars$conf_low), ]
  if (nrow(intervals) == 0 && length(withheld) > 0) {
    return(list(caption = withheld))
  }
  if (nrow(intervals) == 0) {
    fail("argument", "{.code show_intervals = TRUE} needs a result with standard errors.")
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
    caption = c(
      paste0("Lines are ", sprintf("%s%% ", 100 * level), "confidence intervals."),
      if (any(is_cut)) "Those marked \u00bb go further.",
      withheld
    )
  )
}
