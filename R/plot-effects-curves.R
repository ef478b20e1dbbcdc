# The effects of single variables: lines over numbers, and dots over levels.

# `table`: a data frame from `effect_series()`.
# Gives a list of the `plot` and its `caption`.
plot_effect_curves <- function(table, variables, details, quantity, max_curves, may_transform) {
  shape <- grid_shape(length(variables))
  table$panel <- factor(table$variable, variables)
  means <- without_individuals(table)
  data <- lapply(variables, effect_data, details)
  axis_of <- function(points, data) {
    plot_axis(unique(points[c("value", "level")]), data$columns[[1]], shape$room, may_transform)
  }
  axes <- Map(axis_of, split(means, means$panel), data)
  styles <- curve_styles(means)
  rows <- unique(table[["row"]][!is.na(table[["row"]])])
  n_each <- max(max_curves %/% nrow(unique(means[c("label", "class")])), 1)
  shown <- rows[spread_rows(length(rows), n_each)]
  individuals <- if (length(shown) > 0) place_curves(table[table$row %in% shown, ], axes, styles)
  means <- place_curves(means, axes, styles)
  if (nrow(means) == 0) {
    fail("argument", "The result has no finite effect to draw.")
  }
  heights <- c(means$effect, individuals$effect)
  bars <- distribution_bars(axes, data)
  lowest_tick <- if (is.null(bars)) -Inf else band_height(heights, 1)
  plot <- ggplot2::ggplot(means, ggplot2::aes(.data$x, .data$effect, colour = .data$colour)) +
    distribution_layer(bars, heights) +
    curve_layers(means, individuals) +
    panels_with_axes(
      variables,
      axes,
      shape = shape,
      beside = numbers_width,
      names = effect_names(variables, details)
    ) +
    ggplot2::scale_y_continuous(
      breaks = function(limits) Filter(function(at) at >= lowest_tick, pretty(limits)),
      labels = axis_numbers,
      expand = ggplot2::expansion(c(if (is.null(bars)) 0.05 else 0, 0.05))
    ) +
    style_scales(means, styles) +
    ggplot2::labs(x = NULL, y = upward_title(quantity)) +
    curve_theme()
  caption <- if (length(rows) > 0) {
    count <- if (length(shown) < length(rows)) paste(length(shown), "of ")
    paste0(
      "Thin lines are ",
      count,
      counted(length(rows)),
      " rows, and thick ones the mean of all."
    )
  }
  list(plot = plot, caption = c(caption, if (!is.null(bars)) "Grey bars show the data."))
}

# The columns that set the `colour` and the `line`: of those that vary, the richest gets colour.
# `table`: a data frame from `effect_series()`.
curve_styles <- function(table) {
  counts <- vapply(table[c("class", "subgroup", "label")], nlevels, 1L)
  varying <- names(sort(-counts[counts > 1]))
  list(colour = utils::head(varying, 1), line = varying[-1])
}

# Add each point's `x`, its `curve`, `colour` and `line`, and whether it `is_level`, `is_alone` and
# `is_dot`.
place_curves <- function(table, axes, styles) {
  style <- function(names) {
    if (length(names) == 0) {
      return(factor(rep("", nrow(table))))
    }
    interaction(table[names], sep = ", ", drop = TRUE, lex.order = TRUE)
  }
  table[c("colour", "line")] <- lapply(styles, style)
  series <- as.integer(interaction(table$line, table$colour, drop = TRUE))
  table$curve <- row_codes(table[intersect(c("panel", "colour", "line", "row"), names(table))])
  of_panel <- function(axis, at) {
    points <- table[at, ]
    points$is_alone <- axis$is_discrete | is.na(points$value)
    # Dots of one level stand side by side.
    shift <- (series[at] - (max(series) + 1) / 2) * min(0.7 / max(series), 0.2) * axis$step
    points$x <- axis$value(axis$place(points) + points$is_alone * shift)
    points$is_level <- rep(axis$is_discrete, length(at))
    points <- points[!is.na(points$x) & is.finite(points$effect), ]
    n_joined <- stats::ave(as.double(!points$is_alone), points$curve, FUN = sum)
    points$is_alone <- points$is_alone | n_joined < 2
    points$is_dot <- points$is_alone | n_joined <= 10
    points
  }
  do.call(rbind, unname(Map(of_panel, axes, split(seq_len(nrow(table)), table$panel))))
}

# `means`, `individuals`: data frames from `place_curves()`. The second may be `NULL`.
curve_layers <- function(means, individuals) {
  is_plain <- nlevels(means$colour) == 1 && !is.null(individuals)
  look <- if (is_plain) list(colour = ink)
  lines <- ggplot2::aes(group = .data$curve, linetype = .data$line)
  dots <- ggplot2::aes(shape = .data$line)
  layer <- function(geom, mapping, data, ...) {
    if (NROW(data) > 0) do.call(geom, c(list(mapping, data), ...))
  }
  # Only a line can show which dots belong to one row.
  is_joined <- if (!is.null(individuals)) {
    n_levels <- stats::ave(as.double(individuals$is_level), individuals$curve, FUN = sum)
    !individuals$is_alone | n_levels > 1
  } else {
    logical()
  }
  faint <- list(alpha = 0.3, show.legend = FALSE)
  list(
    layer(ggplot2::geom_line, lines, individuals[is_joined, ], faint, linewidth = 0.25),
    layer(ggplot2::geom_point, dots, individuals[!is_joined, ], faint, size = 0.6),
    layer(ggplot2::geom_line, lines, means[!means$is_alone, ], look, linewidth = 0.8),
    layer(ggplot2::geom_point, dots, means[means$is_dot, ], look, size = 1.8)
  )
}

style_scales <- function(means, styles) {
  scale <- function(make, names, levels, values, order) {
    words <- c(label = "Model", class = "Class", subgroup = "Subgroup")[names]
    labels <- shorten(levels, 40)
    n_columns <- min(max(80 %/% (max(nchar(labels)) + 6), 1), length(levels))
    guide <- ggplot2::guide_legend(ncol = n_columns, byrow = TRUE, order = order)
    make(
      name = toString(words),
      values = rep_len(values, length(levels)),
      limits = levels,
      labels = labels,
      guide = if (length(names) > 0) guide else "none"
    )
  }
  colours <- levels(means$colour)
  list(
    scale(ggplot2::scale_colour_manual, styles$colour, colours, legend_colours(length(colours)), 1),
    scale(
      ggplot2::scale_linetype_manual,
      styles$line,
      levels(means$line),
      c("solid", "22", "11", "4212", "62", "13"),
      2
    ),
    scale(ggplot2::scale_shape_manual, styles$line, levels(means$line), c(16, 2, 0, 4, 5, 6), 2),
    ggplot2::theme(legend.key.height = ggplot2::unit(0.8, "lines"))
  )
}

# A histogram of each panel's data, in a band below the curves.
# Gives a data frame of `panel`, `left`, `right` and the `share` of the band's height, or `NULL`.
distribution_bars <- function(axes, data) {
  of_panel <- function(axis, data, panel) {
    points <- as_points(data$columns[[1]] %||% logical())
    at <- axis$place(points)
    is_binned <- !is.na(at) & !is.na(points$value) & !axis$is_discrete
    width <- if (axis$is_discrete) 0.7 else diff(axis$limits) / 32
    if (length(unique(at[is_binned])) > 25) {
      start <- min(at[is_binned])
      width <- (max(at[is_binned]) - start) / 25
      at[is_binned] <- start + (pmin((at[is_binned] - start) %/% width, 24) + 0.5) * width
    }
    centres <- unique(at[!is.na(at)])
    totals <- sums_by(data$weights %||% double(), match(at, centres), length(centres))
    if (sum(totals) > 0) {
      left <- axis$value(centres - width / 2)
      new_frame(
        left = if (axis$is_discrete) left else positive_edges(left, points$value),
        right = axis$value(centres + width / 2),
        share = totals / max(totals),
        panel = factor(panel, names(axes))
      )
    }
  }
  do.call(rbind, unname(Map(of_panel, axes, data, names(axes))))
}

# Where a share of the band's height lies, below curves of some `heights`.
band_height <- function(heights, share) {
  ends <- range(heights)
  span <- if (diff(ends) > 1e-12 * max(abs(ends))) diff(ends) else max(abs(ends), 1)
  ends[1] - (0.17 - 0.13 * share) * span
}

# `bars`: a data frame from `distribution_bars()`, or `NULL`.
distribution_layer <- function(bars, heights) {
  if (is.null(bars)) {
    return(NULL)
  }
  # The band's heights are in no units, so it is laid out once the scale has placed the curves.
  stat <- ggplot2::ggproto(
    NULL,
    ggplot2::Stat,
    required_aes = "share",
    compute_panel = function(data, scales) {
      # The curves warn of what the scale has no place for.
      at <- suppressWarnings(scales$y$transform(heights))
      at <- if (any(is.finite(at))) at[is.finite(at)] else 0
      cbind(data, ymin = band_height(at, 0), ymax = band_height(at, data$share))
    }
  )
  ggplot2::geom_rect(
    ggplot2::aes(xmin = .data$left, xmax = .data$right, share = .data$share),
    bars,
    stat = stat,
    fill = "#c9d0db",
    inherit.aes = FALSE
  )
}
