# The panels of every plot: their grid, their headings, and the axes that each has to itself.

# The columns of a grid of panels, and the characters that fit along the axis of each.
grid_shape <- function(n_panels, in_one_row = 3) {
  n_columns <- if (n_panels <= in_one_row) n_panels else ceiling(sqrt(n_panels))
  list(n_columns = n_columns, n_rows = ceiling(n_panels / n_columns), room = 90 %/% n_columns)
}

# The columns of panels to draw: one, for as long as their rows fit.
panel_columns <- function(n_panels, n_rows) {
  per_column <- max(floor(26 / (n_rows + 2)), 1)
  min(ceiling(n_panels / per_column), max(4, ceiling(sqrt(n_panels))))
}

# The variables to show by default: fewer if the panels need several rows.
fitting_rows <- function(n_panels, most = 20) {
  n_rows <- ceiling(n_panels / panel_columns(n_panels, most))
  if (n_rows == 1) most else max(24 %/% n_rows - 4, 3)
}

# One panel for each of the `keys`, which are the values of the column `by`.
# `names`, `notes`: a heading's two parts. Names may be shortened to fit, and notes never are.
# `beside`: the points of the page's width that axis labels and legends take.
# `scales`: a string, as for `ggplot2::facet_wrap()`.
# `titles`: an axis title for each panel. ggplot2 has only one, so these go in strips below.
plot_panels <- function(
  keys,
  n_columns,
  beside,
  names = keys,
  notes = "",
  by = "label",
  scales = "fixed",
  titles = NULL
) {
  width <- max((page_width - beside + 15) / n_columns - 20, 40)
  headings <- panel_headings(names, notes, width)
  if (!is.null(titles)) {
    headings <- paste0(wrap_lines(titles, width, heading_size), "\n", headings)
  }
  ggplot2::facet_wrap(
    by,
    ncol = n_columns,
    scales = scales,
    labeller = ggplot2::as_labeller(function(shown) headings[match(shown, keys)]),
    strip.position = if (is.null(titles)) "top" else "bottom"
  )
}

panel_headings <- function(names, notes, width) {
  size <- bold(heading_size)
  in_one_line <- trimws(paste(names, notes))
  if (all(text_width(in_one_line, size) <= width)) {
    return(in_one_line)
  }
  trimws(paste0(fit_names(names, width, size), "\n", wrap_lines(notes, width, size)))
}

# What axes note, for the headings of their panels.
axis_notes <- function(axes, ...) {
  vapply(axes, function(axis) bracketed(c(axis$note, axis$scaling)), "")
}

bracketed <- function(notes, sep = ", ") {
  if (length(notes) > 0) paste0("(", paste(notes, collapse = sep), ")") else ""
}

# Panels by the column `panel`, each with axes of its own. ggplot2 gives all panels copies of one
# scale, so the facet swaps in theirs. The layers stay in the data's units, and so a scale or a
# facet that the user adds takes over.
# `across`, `upward`: lists with an axis for each panel. Without `upward`, that axis is shared.
# `notes`: a function from those two lists to the headings' notes.
# `...`: for `plot_panels()`.
panels_with_axes <- function(keys, across, upward = NULL, shape, ..., notes = axis_notes) {
  free <- if (is.null(upward)) "free_x" else "free"
  headed <- function(across, upward) {
    notes <- notes(across, upward)
    plot_panels(keys, shape$n_columns, ..., notes = notes, by = "panel", scales = free)
  }
  as_drawn <- function(axes, scales) {
    if (isTRUE(scales[[1]]$is_own)) axes else lapply(axes, replace, "scaling", list(NULL))
  }
  plain <- headed(across, upward)
  facet <- ggplot2::ggproto(
    NULL,
    plain,
    # A layer that names one panel must not reorder them.
    compute_layout = function(data, params) {
      plain$compute_layout(list(new_frame(panel = factor(keys, keys))), params)
    },
    init_scales = function(layout, x_scale = NULL, y_scale = NULL, params) {
      scales <- plain$init_scales(layout, x_scale, y_scale, params)
      if (isTRUE(x_scale$is_placeholder)) {
        scales$x <- lapply(unname(across), panel_scale, "x", shape$room)
      }
      if (isTRUE(y_scale$is_placeholder)) {
        scales$y <- lapply(unname(upward), panel_scale, "y", shape$room)
      }
      scales
    },
    # Only now is it known whether the user has replaced the scales that the headings speak of.
    draw_panels = function(panels, layout, x_scales, y_scales, ranges, coord, data, theme, params) {
      drawn <- headed(as_drawn(across, x_scales), as_drawn(upward, y_scales))
      params$labeller <- drawn$params$labeller
      plain$draw_panels(panels, layout, x_scales, y_scales, ranges, coord, data, theme, params)
    },
    # A line is left out of the panels whose axis has no place for it.
    finish_data = function(data, layout, x_scales, y_scales, params) {
      at <- data[["xintercept"]] %||% data[["yintercept"]]
      if (is.null(at)) data else data[!is.na(at), ]
    }
  )
  placeholder <- function(scale) ggplot2::ggproto(NULL, scale, is_placeholder = TRUE)
  list(
    facet,
    placeholder(ggplot2::scale_x_continuous(labels = axis_numbers)),
    if (!is.null(upward)) placeholder(ggplot2::scale_y_continuous(labels = axis_numbers))
  )
}

# ggplot2 transforms data only by the whole plot's scale, so a panel's does that when it first maps
# them. ggplot2 then computes the statistics, resets the scale, and maps again.
panel_scale <- function(axis, side, room) {
  scale <- axis_scale(axis, side, room)
  positions <- function(self, x) {
    if (self$has_mapped) {
      return(x)
    }
    # An infinite value stands for the panel's edge.
    is_edge <- is.numeric(x) & is.infinite(x)
    replace(as.double(axis$read(x)), is_edge, as.double(x[is_edge]))
  }
  ggplot2::ggproto(
    NULL,
    scale,
    is_own = TRUE,
    has_mapped = FALSE,
    train = function(self, x) {
      ggplot2::ggproto_parent(scale, self)$train(c(axis$limits, positions(self, x)))
    },
    map = function(self, x, ...) positions(self, x),
    reset = function(self) {
      self$has_mapped <- TRUE
      ggplot2::ggproto_parent(scale, self)$reset()
    }
  )
}
