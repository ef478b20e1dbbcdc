# The look that all plots share.

ink <- "#22304a"
palette <- c("#4c8fd1", "#f0a04b", "#55b59a", "#d9707f", "#9480c9", "#b8a94f", "#63b7cf", "#97a0ad")

plot_colours <- function(n) rep_len(palette, n)

# Colours that a legend must tell apart, and so cannot repeat.
legend_colours <- function(n) {
  if (n <= length(palette)) palette[seq_len(n)] else grDevices::hcl.colors(n, "Dark 3")
}

plot_theme <- function(...) {
  text <- function(...) ggplot2::element_text(colour = ink, ...)
  ggplot2::theme_minimal(base_size = 11) +
    ggplot2::theme(
      text = text(),
      axis.text = text(),
      plot.title = text(face = "bold"),
      axis.title.x = text(margin = ggplot2::margin(t = 8)),
      plot.subtitle = ggplot2::element_text(colour = "#5d687a"),
      plot.caption = ggplot2::element_text(colour = "#5d687a"),
      strip.text = text(face = "bold", hjust = 0, size = 10),
      plot.title.position = "plot",
      plot.caption.position = "plot",
      legend.position = "bottom",
      panel.grid.major.x = ggplot2::element_line(colour = "#e3e7ee"),
      panel.grid.major.y = ggplot2::element_blank(),
      panel.grid.minor = ggplot2::element_blank(),
      panel.spacing.x = ggplot2::unit(1.4, "lines"),
      plot.background = ggplot2::element_rect(fill = "white", colour = NA),
      plot.margin = ggplot2::margin(10, 16, 8, 10)
    ) +
    ggplot2::theme(...)
}

# The theme for panels with a vertical axis of values.
curve_theme <- function(...) {
  plot_theme(
    panel.grid.major.y = ggplot2::element_line(colour = "#e3e7ee"),
    panel.spacing.x = ggplot2::unit(1, "lines"),
    axis.text = ggplot2::element_text(colour = ink, size = 8),
    axis.title.y = ggplot2::element_text(margin = ggplot2::margin(r = 8)),
    strip.text = ggplot2::element_text(colour = ink, face = "bold", hjust = 0, vjust = 0, size = 9),
    legend.box = "vertical",
    legend.spacing.y = ggplot2::unit(0, "lines"),
    legend.margin = ggplot2::margin(),
    legend.box.spacing = ggplot2::unit(0.3, "lines")
  ) +
    ggplot2::theme(...)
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

# One panel for each value of the column `label`.
# `scales`: a string, as for `ggplot2::facet_wrap()`.
plot_panels <- function(n_panels, n_rows, scales = "fixed") {
  n_columns <- panel_columns(n_panels, n_rows)
  heading <- function(labels) wrap_lines(shorten(labels, 160 %/% n_columns), 60 %/% n_columns)
  ggplot2::facet_wrap(
    ggplot2::vars(.data$label),
    ncol = n_columns,
    scales = scales,
    labeller = ggplot2::as_labeller(heading)
  )
}

wrap_lines <- function(texts, width) {
  vapply(strwrap(texts, width, simplify = FALSE), paste, "", collapse = "\n")
}

# Texts on at most two lines. Distinct ones stay distinct.
two_lines <- function(texts, width) {
  lines <- strwrap(texts, width + 1, simplify = FALSE)
  first <- shorten(vapply(lines, `[`, "", 1), width)
  rest <- shorten(vapply(lines, function(one) paste(one[-1], collapse = " "), ""), width)
  ifelse(nzchar(rest), paste0(first, "\n", rest), first)
}

# The horizontal axis of a plot of values.
value_axis <- function(...) {
  ggplot2::scale_x_continuous(
    # The spaces make labels that would touch count as overlapping.
    labels = function(at) sprintf(" %s ", number_text(at, 12)),
    guide = ggplot2::guide_axis(check.overlap = TRUE),
    ...
  )
}

# Check `max_vars`, and return it as a count.
check_max_vars <- function(max_vars, default = 20) {
  if (is.null(max_vars)) default else check_count(max_vars)
}

# A caption for a plot that leaves variables out, or `NULL`.
# `noun`, `quality`: what is left out, and how the rest was chosen.
omission_caption <- function(n_shown, n_variables, noun = "variables", quality = "strongest") {
  if (n_shown < n_variables) {
    paste("The", n_shown, quality, "of", counted(n_variables), paste0(noun, "."))
  }
}

# Sentences as one caption that fits the page, or `NULL` for none.
join_caption <- function(...) {
  if (length(c(...)) > 0) wrap_lines(paste(c(...), collapse = " "), 100)
}

# Names as an axis shows them. Each member of a pair or a group is shortened by itself.
axis_names <- function(names, labels, width = 36) {
  shown <- display_names(names, labels)
  joints <- gregexpr(" [+\u00d7] ", shown)
  members <- regmatches(shown, joints, invert = TRUE)
  for (size in 2:3) {
    at <- which(lengths(members) == size & nchar(shown) > width)
    short <- shorten(unlist(members[at]), max((width + 7) %/% size - 3, 9))
    members[at] <- split_by_index(short, rep(seq_along(at), each = size), length(at))
  }
  join <- function(members, joints) paste0(members, c(joints, ""), collapse = "")
  joined <- as.character(Map(join, members, regmatches(shown, joints)))
  is_joint <- lengths(members) %in% 2:3 & !joined %in% joined[duplicated(joined)]
  ifelse(is_joint, joined, shorten(shown, width))
}

# Numbers as text, each with the digits that it needs.
# `digits`: the most significant digits, though whole numbers are never rounded.
number_text <- function(x, digits = 4) {
  vapply(
    x,
    format,
    "",
    digits = digits,
    scientific = 4,
    big.mark = if (any(abs(x) >= 1e4, na.rm = TRUE)) "," else ""
  )
}

# What a model predicts, in words.
# `about`: a list with any `quantity`, and whether the prediction `is_probability`.
predicted_text <- function(about, class) {
  words <- if (isTRUE(about$is_probability)) {
    c("probability", "of")
  } else {
    c(about$quantity %||% "prediction", "for")
  }
  if (is.null(class)) words[1] else paste(words[1], words[2], quoted(shorten(class)))
}

capitalise <- function(text) paste0(toupper(substr(text, 1, 1)), substring(text, 2))

# Bars to either side of zero.
# `bars`: a data frame of `text`, `value` and `label`, from the top down, with a panel for each
#   label.
plot_signed_bars <- function(bars, ...) {
  bars$key <- factor(seq_len(nrow(bars)), rev(seq_len(nrow(bars))))
  bars$label <- factor(bars$label, unique(bars$label))
  ggplot2::ggplot(bars, ggplot2::aes(.data$value, .data$key, fill = .data$value < 0)) +
    ggplot2::geom_col(width = 0.7, orientation = "y", show.legend = FALSE) +
    ggplot2::geom_vline(xintercept = 0, colour = ink, linewidth = 0.3) +
    plot_panels(nlevels(bars$label), max(table(bars$label)), "free_y") +
    value_axis() +
    ggplot2::scale_y_discrete(labels = function(key) bars$text[as.integer(key)]) +
    ggplot2::scale_fill_manual(values = c("FALSE" = palette[1], "TRUE" = palette[2])) +
    ggplot2::labs(y = NULL, ...) +
    plot_theme()
}

# The colours of a heat map.
heat_scale <- function(is_centred = FALSE, ...) {
  labels <- function(at) number_text(at, 12)
  if (is_centred) {
    ggplot2::scale_fill_gradient2(
      low = "#e08a2b",
      mid = "#f7f8fa",
      high = "#3b7fc4",
      labels = labels,
      ...
    )
  } else {
    ggplot2::scale_fill_gradientn(
      colours = c("#f7f6e8", "#a5d6c6", "#3b7fc4"),
      labels = labels,
      ...
    )
  }
}

# The theme for such panels with a legend at their side.
legend_theme <- function(...) {
  curve_theme(
    legend.position = "right",
    legend.title = ggplot2::element_text(size = 9),
    legend.key.width = ggplot2::unit(0.6, "lines"),
    legend.box.spacing = ggplot2::unit(0.8, "lines"),
    ...
  )
}

heat_theme <- function(has_headings) {
  legend_theme(
    panel.grid.major.x = ggplot2::element_blank(),
    panel.grid.major.y = ggplot2::element_blank()
  ) +
    if (!has_headings) ggplot2::theme(strip.text = ggplot2::element_blank())
}

# Colours from a variable's low values to its high ones.
rank_scale <- function(...) {
  ggplot2::scale_colour_gradient(low = "#2b6cb8", high = "#f0a04b", na.value = "#97a0ad", ...)
}
