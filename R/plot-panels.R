# Panels that each have their own ruler.

# The columns of a grid of panels, and the characters that fit across each.
grid_shape <- function(n_panels, in_one_row = 3) {
  n_columns <- if (n_panels <= in_one_row) n_panels else ceiling(sqrt(n_panels))
  list(n_columns = n_columns, n_rows = ceiling(n_panels / n_columns), room = 90 %/% n_columns)
}

# A panel's heading, with what its ruler notes.
panel_headings <- function(names, notes, room) {
  names <- two_lines(names, max(ceiling(0.75 * room), 10))
  paste0(
    names,
    vapply(notes, function(note) if (is.null(note)) "" else paste0("\n(", note, ")"), "")
  )
}

across_scale <- function(ruler, room) {
  labels <- ruler$labels
  is_crowded <- ruler$is_discrete && (max(nchar(labels)) + 1) * length(labels) > room
  ggplot2::scale_x_continuous(
    breaks = ruler$breaks,
    labels = if (is_crowded) shorten(labels, if (room > 40) 22 else 15) else labels,
    expand = c(0, 0),
    guide = if (is_crowded) {
      ggplot2::guide_axis(angle = 45)
    } else {
      ggplot2::guide_axis(check.overlap = TRUE)
    }
  )
}

upward_scale <- function(ruler) {
  ggplot2::scale_y_continuous(
    breaks = ruler$breaks,
    labels = shorten(ruler$labels, 18),
    expand = c(0, 0),
    guide = ggplot2::guide_axis(check.overlap = TRUE)
  )
}

# One panel for each level of the column `panel`, each with its own axes. ggplot2 gives all panels
# copies of one scale, so the facet swaps in the panels' own. A scale that the user adds to the plot
# takes their place.
# `across`, `upward`: lists with a ruler for each panel. Without `upward`, that axis is shared.
ruled_panels <- function(headings, across, upward = NULL, shape = grid_shape(length(headings))) {
  plain <- ggplot2::facet_wrap(
    ggplot2::vars(.data$panel),
    ncol = shape$n_columns,
    scales = if (is.null(upward)) "free_x" else "free",
    labeller = ggplot2::as_labeller(stats::setNames(headings, seq_along(headings))),
    drop = FALSE
  )
  init_scales <- function(layout, x_scale = NULL, y_scale = NULL, params) {
    scales <- plain$init_scales(layout, x_scale, y_scale, params)
    if (isTRUE(x_scale$is_stand_by)) {
      scales$x <- lapply(across, function(ruler) across_scale(ruler, shape$room))
    }
    if (isTRUE(y_scale$is_stand_by)) {
      scales$y <- lapply(upward, upward_scale)
    }
    scales
  }
  stand_by <- function(scale) ggplot2::ggproto(NULL, scale, is_stand_by = TRUE)
  limits <- unlist(lapply(across, `[[`, "limits"))
  corners <- new_frame(panel = factor(rep(seq_along(across), each = 2)), x = limits)
  list(
    ggplot2::geom_blank(ggplot2::aes(x = .data$x), corners, inherit.aes = FALSE),
    ggplot2::ggproto(NULL, plain, init_scales = init_scales),
    stand_by(ggplot2::scale_x_continuous()),
    if (!is.null(upward)) stand_by(ggplot2::scale_y_continuous())
  )
}
