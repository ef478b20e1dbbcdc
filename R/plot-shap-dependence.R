# Each row's Shapley value against its value of the variable.
# `colour`: the user's choice of a variable, or `NULL`.
plot_dependence <- function(x, variables, max_vars, colour, may_transform) {
  matrices <- utils::head(shap_matrices(x), 12)
  about <- attr(matrices[[1]], "about")
  rows <- drawn_rows(matrices[[1]])
  # Classes take the colours, unless a variable does.
  n_each <- if (is.null(colour)) 1 else length(matrices)
  is_group <- is.na(about[["columns"]] %||% seq_len(ncol(matrices[[1]])))
  chosen <- choose_players(
    x,
    variables,
    max_vars,
    default = max(6 %/% n_each, 1),
    ranking = setdiff(shap_order(x), which(is_group))
  )
  shown <- drawable_players(x, chosen$at, is_asked = !is.null(variables))
  remarks <- if (is.null(variables)) {
    c(omission_caption(length(shown), sum(!is_group)), if (any(is_group)) "Groups are left out.")
  }
  shape <- grid_shape(length(shown) * n_each)
  if (n_each %in% 2:4) {
    shape[c("n_columns", "room")] <- list(n_each, 90 %/% n_each)
  }
  has_legend <- is.list(x) || !is.null(colour)
  if (has_legend) {
    shape$room <- round(0.75 * shape$room)
  }
  columns <- lapply(shown, function(variable) drawn_column(about, variable, rows))
  axes <- lapply(columns, column_axis, shape$room, may_transform)
  tint <- dependence_colours(x, colour, rows, may_transform)
  per_class <- function(names) {
    if (n_each > 1) paste0(rep(names, each = n_each), ", ", names(matrices)) else names
  }
  keys <- make.unique(per_class(colnames(matrices[[1]])[shown]))
  of_panel <- function(at, output) {
    new_frame(
      x = scattered_values(axes[[at]], as_points(columns[[at]])),
      value = matrices[[output]][rows, shown[at]],
      colour = tint$values %||% factor(output, seq_along(matrices)),
      panel = factor(keys[(at - 1) * n_each + min(output, n_each)], keys)
    )
  }
  each <- expand.grid(output = seq_along(matrices), at = seq_along(shown))
  points <- do.call(rbind, Map(of_panel, each$at, each$output))
  axes <- rep(axes, each = n_each)
  ggplot2::ggplot(
    points[!is.na(points$x), ],
    ggplot2::aes(.data$x, .data$value, colour = .data$colour)
  ) +
    ggplot2::geom_hline(yintercept = 0, colour = ink, linewidth = 0.3) +
    ggplot2::geom_point(size = if (length(rows) > 200) 1.2 else 1.8, alpha = 0.7, stroke = 0) +
    panels_with_axes(
      keys,
      axes,
      shape = shape,
      beside = numbers_width + has_legend * (legend_width + 30),
      names = per_class(player_names(x, shown))
    ) +
    ggplot2::scale_y_continuous(labels = axis_numbers) +
    tint$scale +
    ggplot2::labs(x = NULL, y = upward_title(paste("Contribution to the", shap_quantity(x)))) +
    plot_frame(x, n = length(matrices), remarks = remarks) +
    given_titles("Shapley values by the variable's value", shorten(about$label, 80)) +
    legend_theme()
}

# Of the variables `at`, those that stand for one plain column. One that `is_asked` for must.
drawable_players <- function(x, at, is_asked) {
  first <- shap_matrices(x)[[1]]
  is_drawable <- vapply(at, function(one) !is.null(shap_column(attr(first, "about"), one)), NA)
  if (is_asked && !all(is_drawable)) {
    fail(
      "variables",
      "The result has no single column of values for {.val {colnames(first)[at[!is_drawable]]}}."
    )
  }
  if (!any(is_drawable)) {
    fail("variables", "A dependence plot needs a variable that is a single column.")
  }
  at[is_drawable]
}

# Some rows of a variable's column, with any labels of its values.
drawn_column <- function(about, variable, rows) {
  column <- shap_column(about, variable)
  structure(column[rows], labels = attr(column, "labels", exact = TRUE))
}

column_axis <- function(column, room, may_transform) {
  plot_axis(
    as_points(column)[order(if (is.factor(column)) column else as.vector(unclass(column))), ],
    column,
    room,
    may_transform
  )
}

# The `values` that colour the rows, or `NULL` to colour by class, and their `scale`.
dependence_colours <- function(x, colour, rows, may_transform) {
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
  variable <- drawable_players(x, at, is_asked = TRUE)
  column <- drawn_column(attr(first, "about"), variable, rows)
  name <- legend_title(shorten(player_names(x, variable), 40))
  axis <- column_axis(column, 40, may_transform)
  points <- as_points(column)
  if (!axis$is_discrete) {
    return(list(
      values = axis$transform$inverse(replace(axis$place(points), is.na(points$value), NA)),
      scale = rank_scale(
        name = name,
        transform = axis$transform,
        breaks = axis$breaks,
        labels = function(values) sub("\n", " ", axis$labels(values), fixed = TRUE)
      )
    ))
  }
  # This much room holds seven levels, which leaves the palette's grey for the rest.
  axis <- column_axis(column, 18, may_transform)
  at <- axis$place(points)
  labels <- c(axis$labels, if (anyNA(at)) "(other)")
  list(
    values = factor(replace(at, is.na(at), length(labels)), seq_along(labels)),
    scale = by_level(name, labels)
  )
}
