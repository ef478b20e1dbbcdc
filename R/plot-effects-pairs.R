# The effects of pairs: a heat map for each pair, model, class and subgroup.

# Gives a list of the `plot` and its `caption`.
plot_effect_pairs <- function(table, variables, details, quantity, may_transform) {
  table <- without_individuals(table)
  series <- Filter(function(column) nlevels(column) > 1, table[c("label", "class", "subgroup")])
  panel <- interaction(
    c(list(match(table$variable, variables)), series),
    drop = TRUE,
    lex.order = TRUE
  )
  parts <- utils::head(unname(split(table, panel)), max(9, length(variables)))
  shape <- grid_shape(length(parts), in_one_row = if (length(variables) > 1) 2 else 3)
  # Each panel's upward axis takes some of its width.
  shape$room <- max(shape$room - 12, 12)
  of_parts <- function(columns) {
    vapply(
      parts,
      function(part) toString(vapply(part[1, columns, drop = FALSE], as.character, "")),
      ""
    )
  }
  keys <- make.unique(of_parts(c("variable", names(series))))
  maps <- Map(effect_map, parts, factor(keys, keys), list(details), list(shape), may_transform)
  part <- function(name) lapply(maps, `[[`, name)
  is_one <- length(variables) == 1
  names <- of_parts(names(series))
  # Shortened as a whole, a pair would lose the sign between its variables.
  pairs <- axis_names(effect_names(of_parts("variable"), details), NULL, round(1.2 * shape$room))
  notes <- function(across, upward) {
    # One pair's other notes are in the axis titles, which cannot follow a scale that is added.
    fields <- c(if (!is_one) "note", "scaling")
    notes <- unlist(Map(map_note, across, upward, list(fields)))
    if (is_one) notes else trimws(paste0(pairs, "\n", trimws(paste(shorten(names), notes))))
  }
  headings <- if (is_one) names else ""
  has_headings <- length(parts) > 1 || any(nzchar(notes(part("across"), part("upward"))))
  labels <- unlist(lapply(part("upward"), function(axis) if (axis$is_discrete) axis$labels))
  beside <- shape$n_columns * labels_width(c("100,000", shorten(labels, 18))) + legend_width + 20
  sides <- effect_data(variables[1], details)$names
  side_title <- function(side, axis, fit, ...) {
    if (is_one && !is.null(sides)) {
      name <- axis_names(sides, joined_labels(details), 50)[side]
      fit(trimws(paste(name, bracketed(axis$note))), ...)
    }
  }
  cells <- do.call(rbind, part("cells"))
  dots <- do.call(rbind, part("dots"))
  is_centred <- all(vapply(details, `[[`, "", "type") == "accumulated")
  plot <- ggplot2::ggplot(cells) +
    ggplot2::geom_rect(ggplot2::aes(
      xmin = .data$left,
      xmax = .data$right,
      ymin = .data$bottom,
      ymax = .data$top,
      fill = .data$effect
    )) +
    (if (!is.null(dots)) {
      ggplot2::geom_point(
        ggplot2::aes(.data$x, .data$y),
        dots,
        colour = ink,
        alpha = 0.35,
        size = 0.9,
        stroke = 0
      )
    }) +
    panels_with_axes(keys, part("across"), part("upward"), shape, beside, headings, notes = notes) +
    heat_scale(is_centred) +
    ggplot2::labs(
      x = side_title(1, maps[[1]]$across, across_title, numbers_width),
      y = side_title(2, maps[[1]]$upward, upward_title),
      fill = legend_title(quantity)
    ) +
    heat_theme(has_headings)
  caption <- c(
    omission_caption(length(parts), nlevels(panel), "panels", "first"),
    if (!is_one) "A pair's first variable runs across.",
    if (!is.null(dots)) "Dots show the data."
  )
  list(plot = plot, caption = caption)
}

map_note <- function(across, upward, fields) {
  notes <- vapply(list(across = across, up = upward), \(axis) toString(unlist(axis[fields])), "")
  bracketed(paste0(names(notes), ": ", notes)[nzchar(notes)], "; ")
}

# One heat map: its axes `across` and `upward`, its `cells`, and the data's `dots`.
# `table`: a data frame: the effects of one pair and series.
effect_map <- function(table, panel, details, shape, may_transform) {
  data <- effect_data(table$variable[1], c(details[as.character(table$label[1])], details))
  sides <- list(table[c("value", "level")], new_frame(value = table$value2, level = table$level2))
  rooms <- c(shape$room, 56 %/% shape$n_rows)
  axes <- lapply(1:2, function(at) {
    plot_axis(unique(sides[[at]]), data$columns[[at]], rooms[at], may_transform)
  })
  edges <- Map(cell_edges, axes, sides)
  cells <- new_frame(
    effect = table$effect,
    left = edges[[1]]$low,
    right = edges[[1]]$high,
    bottom = edges[[2]]$low,
    top = edges[[2]]$high,
    panel = panel
  )
  # The kept rows do not say which subgroup they are in.
  dots <- if (!is.null(data) && nlevels(table$subgroup) == 1) {
    at <- Map(scattered_values, axes, lapply(data$columns, as_points), 1:2)
    stats::na.omit(new_frame(x = at[[1]], y = at[[2]], panel = panel))
  }
  list(
    across = axes[[1]],
    upward = axes[[2]],
    cells = cells[!is.na(cells$left + cells$bottom), ],
    dots = dots
  )
}

# The `low` and `high` edges of each point's cell, which reaches half way to its neighbours.
cell_edges <- function(axis, points) {
  at <- axis$place(points)
  is_alone <- axis$is_discrete | is.na(points$value)
  places <- sort(unique(at[!is_alone]))
  margin <- if (length(places) > 1) diff(range(places)) * 0.03 else axis$step / 2
  cuts <- c(places[1] - margin, midpoints(places), places[length(places)] + margin)
  low <- axis$value(ifelse(is_alone, at - axis$step / 2, cuts[match(at, places)]))
  list(
    low = if (axis$is_discrete) low else positive_edges(low, points$value),
    high = axis$value(ifelse(is_alone, at + axis$step / 2, cuts[match(at, places) + 1]))
  )
}
