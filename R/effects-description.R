# How effects describe themselves: see `result-description.R`.

#' @export
describe_result.modelparts_effects <- function(x, view) {
  # Someone who has picked a few rows wants to see them.
  if (!is_effects(x) || nrow(x) <= 10 && view$medium != "plot") {
    return(describe_plain_table(x, view))
  }
  describe_effects(split_effects(x), view)
}

describe_effects <- function(pieces, view) {
  max_vars <- most_variables(view, console = 10)
  of_piece <- function(piece) {
    details <- piece$details
    variables <- effect_variables(list(piece))
    new_section(
      view,
      effect_extremes(piece, utils::head(variables, max_vars)),
      label = details$label,
      quantity = paste0(effect_titles[[details$type]], " (", effect_quantity(details), ")"),
      method = paste0(with_current_thousands(details$method), curves_text(piece$table)),
      lines = details$remark,
      omitted = list(omission(variables, max_vars))
    )
  }
  titles <- unique(effect_titles[vapply(pieces, function(piece) piece$details$type, "")])
  n_points <- sum(vapply(pieces, function(piece) nrow(piece$table), 1L))
  new_description(
    if (length(titles) == 1) titles else "Effects",
    lapply(utils::head(pieces, most_results(view)), of_piece),
    list(omitted_results(length(pieces), most_results(view))),
    notes = if (view$medium != "plot") "Strength is the effect's standard deviation over the rows.",
    hint = paste("plot(x) draws the", counted(n_points), "points, and tidy(x) lists them.")
  )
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
    text <- place_text(points$value, points$level)
    if (is.null(points[["value2"]])) {
      return(text)
    }
    second <- place_text(points$value2, points$level2)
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

place_text <- function(values, levels) {
  mark <- if (any(abs(values) >= 1e4, na.rm = TRUE)) thousands_mark() else ""
  numbers <- vapply(values, format, "", digits = 4, scientific = 4, big.mark = mark)
  shorten(ifelse(is.na(levels), numbers, levels), 19)
}
