# The interactions of pairs, as a heat map.

# Whether every variable of some pieces is a known pair.
has_pairs <- function(pieces) {
  is_paired <- function(piece) {
    all(piece$details$statistics$variable %in% piece$details[["pairs"]]$variable)
  }
  all(vapply(pieces, is_paired, NA))
}

# The lower triangle of the variables in the strongest pairs, with a panel for each piece.
plot_pairs <- function(results, pieces, variables, max_vars) {
  details <- lapply(pieces, `[[`, "details")
  of_piece <- function(one) {
    cells <- one$pairs[match(one$statistics$variable, one$pairs$variable), ]
    cbind(cells, importance = one$statistics$importance, label = one$label)
  }
  cells <- do.call(rbind, lapply(unname(details), of_piece))
  cells <- cells[order(-cells$importance), ]
  all <- unique(c(rbind(cells$first, cells$second)))
  shape <- grid_shape(length(pieces))
  chosen <- choose_variables(
    all,
    seq_along(all),
    variables,
    if (!is.null(max_vars)) max(check_count(max_vars), 2),
    if (length(pieces) > 1) 8 else 10
  )
  shown <- chosen$names
  omitted <- omission_caption(chosen$limit %||% Inf, length(all), quality = "most interacting")
  places <- lapply(cells[c("first", "second")], match, shown)
  cells$across <- factor(shown[pmin(places$first, places$second)], utils::head(shown, -1))
  cells$down <- factor(shown[pmax(places$first, places$second)], rev(shown[-1]))
  cells$label <- factor(cells$label, names(pieces))
  cells <- cells[!is.na(cells$across), ]
  if (nrow(cells) == 0) {
    fail("variables", "{.arg variables} must name both variables of at least one pair.")
  }
  names <- stats::setNames(axis_names(shown, joined_labels(details), 22), shown)
  name <- function(variables) unname(names[match(variables, shown)])
  titles <- unique(vapply(details, axis_title, ""))
  largest <- max(cells$importance, 0, na.rm = TRUE)
  decimals <- max(1 - floor(log10(max(largest, 1e-300))), 0)
  has_room <- length(shown) * shape$n_columns <= 12 && decimals <= 4 && largest < 1e5
  ggplot2::ggplot(cells, ggplot2::aes(.data$across, .data$down, fill = .data$importance)) +
    ggplot2::geom_tile(colour = "white", linewidth = 0.6) +
    (if (has_room) {
      text <- formatC(cells$importance, digits = decimals, format = "f")
      ggplot2::geom_text(
        label = text,
        size = 2.7,
        colour = ifelse(cells$importance > 0.8 * largest, "white", ink)
      )
    }) +
    plot_panels(names(pieces), shape$n_columns, labels_width(names) + legend_width) +
    ggplot2::scale_x_discrete(
      labels = name,
      drop = FALSE,
      guide = ggplot2::guide_axis(angle = 45)
    ) +
    ggplot2::scale_y_discrete(labels = name, drop = FALSE) +
    heat_scale(limits = c(0, if (largest > 0) largest else 1)) +
    ggplot2::labs(x = NULL, y = NULL, fill = legend_title(paste(titles, collapse = ", or "))) +
    plot_frame(results, n = length(pieces), remarks = omitted) +
    ggplot2::labs(title = "Interactions of pairs") +
    heat_theme(has_headings = TRUE)
}
