#' @rdname plot.modelparts_effects
#' @param digits A whole number: the digits to show.
#' @param n A whole number: the most models to print.
#' @export
print.modelparts_effects <- function(x, digits = 4, ..., max_vars = 10, n = 10) {
  check_count(max_vars)
  check_count(n)
  # Someone who has picked a few rows wants to see them.
  if (!is_effects(x) || nrow(x) <= 10) {
    print(plain_frame(x), digits = digits, ...)
    return(invisible(x))
  }
  pieces <- split_effects(x)
  for (piece in utils::head(pieces, n)) {
    details <- piece$details
    variables <- effect_variables(list(piece))
    writeLines(c(
      effects_heading(details),
      paste0(details$method, curves_text(piece$table)),
      details$remark
    ))
    ranges <- effect_extremes(piece, utils::head(variables, max_vars))
    print(ranges, digits = digits, ..., row.names = FALSE)
    write_omitted(length(variables) - max_vars, "variable", "max_vars")
  }
  write_omitted(length(pieces) - n, "result", "n")
  writeLines(paste(
    "plot(x) draws the",
    counted(nrow(x)),
    "points, and as.data.frame(x) lists them."
  ))
  invisible(x)
}

curves_text <- function(table) {
  counts <- lengths(lapply(
    list(classes = table[["class"]], subgroups = table[["subgroup"]]),
    unique
  ))
  counts <- counts[counts > 1]
  if (length(counts) > 0) paste(", over", paste(counts, names(counts), collapse = " and "))
}

# Each variable's strength, and its lowest and highest effects with their places.
effect_extremes <- function(piece, variables) {
  table <- without_individuals(effect_rows(piece, variables))
  rows <- split(seq_len(nrow(table)), factor(table$variable, variables))
  extreme <- function(which) table[vapply(rows, function(at) at[which(table$effect[at])][1], 1L), ]
  place <- function(points) {
    text <- shorten(point_text(points), 19)
    if (is.null(points[["value2"]])) {
      return(text)
    }
    second <- shorten(point_text(new_frame(value = points$value2, level = points$level2)), 19)
    ifelse(is.na(points$value2) & is.na(points$level2), text, paste0(text, "; ", second))
  }
  lowest <- extreme(which.min)
  highest <- extreme(which.max)
  new_frame(
    variable = shorten(effect_names(variables, list(piece$details)), 24),
    strength = zapsmall(piece$details$strength[variables], 10),
    lowest = lowest$effect,
    at = place(lowest),
    highest = highest$effect,
    at = place(highest)
  )
}

effects_heading <- function(details) {
  paste0(details$label, ": ", effect_titles[[details$type]], " (", effect_quantity(details), ")")
}
