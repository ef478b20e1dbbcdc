# A tree is drawn from left to right, so that each leaf has a line of its own for long names.

plot_surrogate_tree <- function(x, max_leaves) {
  nodes <- place_nodes(x$model, max_leaves)
  deepest <- max(nodes$depth, 1)
  ends <- nodes[nodes$is_end, ]
  edges <- nodes[-1, ]
  edges$from <- nodes$y[match(edges$id %/% 2, nodes$id)]
  edges$to <- ifelse(edges$is_end, deepest, edges$depth)

  # Text is fitted to a figure of 7 by 5 inches, whose panel is about 480 by 270 points.
  points <- if (nrow(ends) > 8 || deepest > 3) {
    7
  } else if (deepest > 2) {
    8.5
  } else {
    9.5
  }
  ends$text <- leaf_texts(x, ends)
  leaf_share <- (max(nchar(ends$text)) * 0.56 * points + 12) / 480
  characters <- 480 * (1 - leaf_share) / deepest / (0.55 * points)
  n_lines <- pmin(pmax((edge_gaps(edges) * 270 / nrow(ends) - 2) %/% (1.3 * points), 2), 4)
  widths <- floor(characters * (edges$to - edges$depth + 1) - 2)
  columns <- split_columns(x$model, x$columns)
  edges$text <- as.character(Map(
    edge_text,
    list(x$model),
    list(columns),
    edges$id,
    widths,
    n_lines
  ))

  is_class <- is.character(x$rules$prediction)
  ends$fill <- if (is_class) {
    plot_colours(max(ends$value))[ends$value]
  } else {
    shade <- (ends$value - min(ends$value)) / max(diff(range(ends$value)), .Machine$double.xmin)
    paste0(palette[1], sprintf("%02x", as.integer(30 + 225 * shade)))
  }
  line <- function(mapping) {
    ggplot2::geom_segment(mapping, edges, colour = "#aab3c2", lineend = "square")
  }
  aes <- ggplot2::aes
  size <- points / ggplot2::.pt
  remarks <- c(
    "Each end shows its prediction and its share of the rows.",
    if (nrow(ends) < nrow(x$rules)) {
      paste("Those marked + split further: the tree has", counted(nrow(x$rules)), "leaves.")
    }
  )
  ggplot2::ggplot(mapping = aes(y = .data$y)) +
    line(aes(.data$depth - 1, xend = .data$depth - 1, yend = .data$from)) +
    line(aes(.data$depth - 1, xend = .data$to, yend = .data$y)) +
    ggplot2::geom_text(
      aes(.data$depth - 1 + 0.008 * deepest, label = .data$text),
      edges,
      hjust = 0,
      size = size,
      lineheight = if (nrow(ends) > 12) 1 else 1.15,
      colour = ink
    ) +
    ggplot2::geom_point(aes(deepest), ends, shape = 15, size = 1.5 * size, colour = "white") +
    ggplot2::geom_point(aes(deepest, colour = I(.data$fill)), ends, shape = 15, size = 1.5 * size) +
    ggplot2::geom_text(
      aes(deepest * (1 + 0.02 / (1 - leaf_share)), label = .data$text),
      ends,
      hjust = 0,
      size = size,
      colour = ink
    ) +
    ggplot2::coord_cartesian(
      c(0, deepest / (1 - leaf_share)),
      -c(nrow(ends) + 0.5, 0.5),
      expand = FALSE,
      clip = "off"
    ) +
    ggplot2::labs(x = NULL, y = NULL) +
    plot_frame(x, remarks = remarks) +
    plot_theme(axis.text = ggplot2::element_blank(), panel.grid.major.x = ggplot2::element_blank())
}

# The nodes to draw, which are those under the largest splits.
# Gives a data frame, with each node before its children.
place_nodes <- function(model, max_leaves) {
  frame <- model$frame
  id <- as.numeric(row.names(frame))
  nodes <- new_frame(
    id = id,
    depth = floor(log2(id + 0.5)),
    value = frame$yval,
    share = frame$n / frame$n[1],
    is_leaf = frame$var == "<leaf>"
  )
  inner <- nodes[!nodes$is_leaf & nodes$depth < max(4, log2(max_leaves)), ]
  opened <- utils::head(inner$id[order(-inner$share)], max_leaves - 1)
  nodes <- nodes[id == 1 | id %/% 2 %in% opened, ]
  nodes$is_end <- !nodes$id %in% opened
  nodes$y <- -cumsum(nodes$is_end)
  for (at in rev(which(!nodes$is_end))) {
    nodes$y[at] <- mean(nodes$y[nodes$id %/% 2 == nodes$id[at]])
  }
  nodes
}

# For each edge, the distance to the nearest that runs beside it.
edge_gaps <- function(edges) {
  gap <- function(at) {
    is_beside <- edges$depth <= edges$to[at] & edges$to >= edges$depth[at]
    min(abs(edges$y - edges$y[at])[setdiff(which(is_beside), at)])
  }
  vapply(seq_len(nrow(edges)), gap, 1)
}

leaf_texts <- function(x, ends) {
  classes <- attr(x$model, "ylevels")
  predictions <- if (is.null(classes)) {
    digits <- 2 + ceiling(log10(max(abs(ends$value)) / diff(range(ends$value))))
    digits <- if (is.finite(digits)) min(max(digits, 3), 12) else 3
    vapply(ends$value, format, "", digits = digits)
  } else {
    shorten(classes[ends$value], 26)
  }
  shares <- ifelse(ends$share < 0.01, "<1", round(100 * ends$share))
  paste0(predictions, " (", shares, "%)", ifelse(ends$is_leaf, "", " +"))
}

# The condition that leads to a node: its variable above the edge, and its values below.
edge_text <- function(model, columns, id, width, n_lines) {
  split <- match(id %/% 2, as.numeric(row.names(model$frame))[model$frame$var != "<leaf>"])
  column <- columns[[split]]
  side <- split_side(model, split, id %% 2 == 0, column)
  each <- n_lines %/% 2
  width <- max(width, 8)
  below <- if (length(side$levels) > 0) {
    level_lines(side$levels, split_side(model, split, id %% 2 == 1, column)$levels, width, each)
  } else {
    bound <- if (side$has_upper) paste("<", side$upper) else paste(">=", side$lower)
    break_lines(paste0(bound, if (side$has_missing) " or missing"), width)
  }
  names <- template_names(columns)
  above <- fitted_lines(c(names[split], names), width, each)
  # Equally many lines on each side leave the edge between them.
  blank <- function(lines) character(max(length(above), length(below)) - length(lines))
  paste(c(blank(above), above, below, blank(below)), collapse = "\n")
}

# As many of a side's levels as fit, or the other side's if those all do.
# Gives a character vector of lines.
level_lines <- function(levels, others, width, n_lines) {
  first <- function(count) {
    paste0("= ", toString(levels[seq_len(count)]), " +", length(levels) - count, " more")
  }
  whole <- c(paste("=", toString(levels)), paste("not", toString(others)))
  texts <- c(whole, vapply(rev(seq_len(length(levels) - 1)), first, ""))
  more <- if (length(levels) > 1) paste0(" +", length(levels) - 1, " more")
  Find(function(lines) length(lines) <= n_lines, lapply(texts, break_lines, width)) %||%
    fitted_lines(c(levels, others), width, n_lines, "= ", more)
}

# A text in at most `n_lines` lines, shortened if it must be.
# `texts`: the text, and then those from which it must stay distinct.
# `before`, `after`: what goes around the text, and is never shortened.
fitted_lines <- function(texts, width, n_lines, before = NULL, after = NULL) {
  for (size in seq(max(min(nchar(texts[1]), width * n_lines), 6), 6)) {
    lines <- break_lines(paste0(before, shorten(texts, size)[1], after), width)
    if (length(lines) <= n_lines) {
      break
    }
  }
  lines
}

# Break a text into lines after spaces, dots and underscores, or else wherever a line is full.
break_lines <- function(text, width) {
  text <- gsub("\\s+", " ", text)
  line <- sprintf("\\S.{0,%d}(?:$|(?= )|(?<=_)|(?<=\\.)(?![.\\d]))|\\S{%d}", width - 1, width)
  regmatches(text, gregexpr(line, text, perl = TRUE))[[1]]
}
