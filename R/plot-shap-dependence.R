# Each row's Shapley value against its value of the variable.
# `colour`: the user's choice of a variable, or `NULL`.
plot_dependence <- function(x, variables, max_vars, colour) {
  matrices <- utils::head(shap_matrices(x), 12)
  about <- attr(matrices[[1]], "about")
  rows <- drawn_rows(matrices[[1]])
  shown <- dependence_variables(x, variables, max_vars)
  # Classes take the colours, unless a variable does.
  n_each <- if (is.null(colour)) 1 else length(matrices)
  if (is.null(variables)) {
    shown <- utils::head(shown, max(max_vars %/% n_each, 1))
  }
  shape <- grid_shape(length(shown) * n_each)
  if (n_each %in% 2:4) {
    shape[c("n_columns", "room")] <- list(n_each, 90 %/% n_each)
  }
  if (is.list(x) || !is.null(colour)) {
    shape$room <- round(0.75 * shape$room)
  }
  columns <- lapply(shown, function(variable) drawn_column(about, variable, rows))
  rulers <- lapply(columns, column_ruler, shape$room)
  tint <- dependence_colours(x, colour, rows)
  of_panel <- function(at, output) {
    new_frame(
      x = scattered_places(rulers[[at]], as_points(columns[[at]])),
      value = matrices[[output]][rows, shown[at]],
      colour = tint$values %||% factor(output, seq_along(matrices)),
      panel = factor((at - 1) * n_each + min(output, n_each), seq_len(length(shown) * n_each))
    )
  }
  each <- expand.grid(output = seq_along(matrices), at = seq_along(shown))
  points <- do.call(rbind, Map(of_panel, each$at, each$output))
  names <- rep(player_names(x, shown), each = n_each)
  names <- if (n_each > 1) paste0(names, ", ", names(matrices)) else names
  rulers <- rep(rulers, each = n_each)
  ggplot2::ggplot(
    points[!is.na(points$x), ],
    ggplot2::aes(.data$x, .data$value, colour = .data$colour)
  ) +
    ggplot2::geom_hline(yintercept = 0, colour = ink, linewidth = 0.3) +
    ggplot2::geom_point(size = if (length(rows) > 200) 1.2 else 1.8, alpha = 0.7, stroke = 0) +
    ruled_panels(
      panel_headings(names, lapply(rulers, `[[`, "note"), shape$room),
      rulers,
      shape = shape
    ) +
    ggplot2::scale_y_continuous(labels = function(at) number_text(at, 12)) +
    tint$scale +
    ggplot2::labs(
      title = "Shapley values by the variable's value",
      subtitle = shorten(about$label, 80),
      x = NULL,
      y = wrap_lines(paste("Contribution to the", shap_quantity(x)), 45),
      caption = join_caption(
        if (is.null(variables)) {
          omission_caption(length(shown), ncol(matrices[[1]]) - sum(is.na(about[["columns"]])))
        },
        if (is.null(variables) && anyNA(about[["columns"]])) "Groups are left out.",
        omission_caption(12, length(shap_matrices(x)), "classes", "first")
      )
    ) +
    legend_theme()
}

# The positions of the variables to draw: only those that stand for one column can be.
dependence_variables <- function(x, variables, max_vars) {
  first <- shap_matrices(x)[[1]]
  shown <- integer()
  for (variable in variables %||% shap_order(x)) {
    if (!is.null(shap_column(attr(first, "about"), variable))) {
      shown <- c(shown, variable)
    } else if (!is.null(variables)) {
      fail(
        "variables",
        "The result has no single column of values for {.val {colnames(first)[variable]}}."
      )
    }
    if (length(shown) == max_vars) break
  }
  if (length(shown) == 0) {
    fail("variables", "A dependence plot needs a variable that is a single column.")
  }
  shown
}

# Some rows of a variable's column, with any labels of its values.
drawn_column <- function(about, variable, rows) {
  column <- shap_column(about, variable)
  structure(column[rows], labels = attr(column, "labels", exact = TRUE))
}

column_ruler <- function(column, room) {
  new_ruler(
    as_points(column)[order(if (is.factor(column)) column else as.vector(unclass(column))), ],
    column,
    room
  )
}

# The `values` that colour the rows, or `NULL` to colour by class, and their `scale`.
dependence_colours <- function(x, colour, rows) {
  by_level <- function(name, labels, values = legend_colours(length(labels))) {
    ggplot2::scale_colour_manual(
      name = name,
      values = values,
      limits = as.character(seq_along(labels)),
      labels = shorten(labels, 18),
      guide = if (is.null(name)) {
        "none"
      } else {
        ggplot2::guide_legend(override.aes = list(size = 2.5, alpha = 1))
      }
    )
  }
  if (is.null(colour)) {
    return(list(
      scale = if (is.list(x)) by_level("Class", utils::head(names(x), 12)) else by_level(NULL, "")
    ))
  }
  first <- shap_matrices(x)[[1]]
  if (!rlang::is_string(colour)) {
    fail_argument(colour, "colour", "a variable's name")
  }
  at <- match_columns(colour, colnames(first), "colour", "the result")
  variable <- dependence_variables(x, at, 1)
  column <- drawn_column(attr(first, "about"), variable, rows)
  name <- wrap_lines(shorten(player_names(x, variable), 40), 16)
  ruler <- column_ruler(column, 40)
  points <- as_points(column)
  if (!ruler$is_discrete) {
    is_tick <- ruler$labels != missing_level
    return(list(
      values = replace(ruler$place(points), is.na(points$value), NA),
      scale = rank_scale(
        name = name,
        breaks = ruler$breaks[is_tick],
        labels = ruler$labels[is_tick]
      )
    ))
  }
  # This much room holds seven levels, which leaves the palette's grey for the rest.
  ruler <- column_ruler(column, 18)
  at <- ruler$place(points)
  labels <- c(ruler$labels, if (anyNA(at)) "(other)")
  list(
    values = factor(replace(at, is.na(at), length(labels)), seq_along(labels)),
    scale = by_level(name, labels)
  )
}
