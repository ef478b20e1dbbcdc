# The effects of pairs: a heat map for each pair, model, class and subgroup.

# Gives a list of the `plot` and its `caption`.
plot_effect_pairs <- function(table, variables, details, quantity) {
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
  maps <- Map(effect_map, parts, factor(seq_along(parts)), list(details), list(shape))
  part <- function(name) lapply(maps, `[[`, name)
  heading <- function(part) {
    toString(vapply(part[1, names(series), drop = FALSE], as.character, ""))
  }
  is_one <- length(variables) == 1
  notes <- lapply(maps, function(map) {
    notes <- c(across = map$across$note, up = map$upward$note)
    if (!is_one && length(notes) > 0) paste0(names(notes), ": ", notes, collapse = ";\n")
  })
  headings <- panel_headings(vapply(parts, heading, ""), notes, shape$room)
  if (!is_one) {
    pairs <- effect_names(vapply(parts, function(part) part$variable[1], ""), details)
    pairs <- sub(
      " \u00d7 ",
      " \u00d7\n",
      axis_names(pairs, NULL, round(1.3 * shape$room)),
      fixed = TRUE
    )
    headings <- paste0(pairs, if (length(series) > 0) "\n", headings)
  }
  sides <- effect_data(variables[1], details)$names
  side_title <- function(side, ruler) {
    if (is_one && !is.null(sides)) {
      name <- axis_names(sides, joined_labels(details), 50)[side]
      paste0(name, if (!is.null(ruler$note)) paste0(" (", ruler$note, ")"))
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
    ruled_panels(headings, part("across"), part("upward"), shape) +
    heat_scale(is_centred) +
    ggplot2::labs(
      x = side_title(1, maps[[1]]$across),
      y = side_title(2, maps[[1]]$upward),
      fill = wrap_lines(quantity, 14)
    ) +
    heat_theme(has_headings = length(parts) > 1)
  caption <- c(
    omission_caption(length(parts), nlevels(panel), "panels", "first"),
    if (!is_one) "A pair's first variable runs across.",
    if (!is.null(dots)) "Dots show the data."
  )
  list(plot = plot, caption = caption)
}

# One heat map: its rulers `across` and `upward`, its `cells`, and the data's `dots`.
# `table`: a data frame: the effects of one pair and series.
effect_map <- function(table, panel, details, shape) {
  data <- effect_data(table$variable[1], c(details[as.character(table$label[1])], details))
  sides <- list(table[c("value", "level")], new_frame(value = table$value2, level = table$level2))
  rooms <- c(shape$room, 56 %/% shape$n_rows)
  rulers <- lapply(1:2, function(at) new_ruler(unique(sides[[at]]), data$columns[[at]], rooms[at]))
  edges <- Map(cell_edges, rulers, sides)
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
    at <- Map(scattered_places, rulers, lapply(data$columns, as_points), 1:2)
    stats::na.omit(new_frame(x = at[[1]], y = at[[2]], panel = panel))
  }
  list(
    across = rulers[[1]],
    upward = rulers[[2]],
    cells = cells[!is.na(cells$left + cells$bottom), ],
    dots = dots
  )
}

# The `low` and `high` edges of each point's cell, which reaches half way to its neighbours.
cell_edges <- function(ruler, points) {
  at <- ruler$place(points)
  is_alone <- ruler$is_discrete | is.na(points$value)
  places <- sort(unique(at[!is_alone]))
  margin <- if (length(places) > 1) diff(range(places)) * 0.03 else ruler$step / 2
  cuts <- c(places[1] - margin, midpoints(places), places[length(places)] + margin)
  list(
    low = ifelse(is_alone, at - ruler$step / 2, cuts[match(at, places)]),
    high = ifelse(is_alone, at + ruler$step / 2, cuts[match(at, places) + 1])
  )
}
