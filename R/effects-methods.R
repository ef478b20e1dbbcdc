# Subsetting and joining effects. As for importance, a piece is one label's `table` and `details`.

#' @export
`[.modelparts_effects` <- function(x, ...) `[.modelparts`(x, ...)

#' @export
# nolint next: object_name_linter.
rbind.modelparts_effects <- function(..., deparse.level = 1) {
  parts <- Filter(Negate(is.null), list(...))
  if (!all(vapply(parts, is_effects, NA))) {
    return(do.call(rbind, lapply(parts, function(x) if (is.data.frame(x)) plain_frame(x) else x)))
  }
  pieces <- effect_pieces(parts)
  if (length(pieces) == 0) {
    return(parts[[1]])
  }
  table <- like_result(stack_tables(lapply(pieces, `[[`, "table")), parts[[1]])
  attr(table, "details") <- lapply(unname(pieces), `[[`, "details")
  table
}

# Whether an object has all that printing and plotting effects need.
is_effects <- function(x) {
  inherits(x, "modelparts_effects") &&
    all(c("variable", "value", "level", "effect", "label") %in% names(x)) &&
    length(details_of(x)) > 0
}

# The pieces of some results, with labels made unique.
# `results`: a list of effects. Their names become labels.
effect_pieces <- function(results) {
  of_result <- function(x, name) {
    if (!is_effects(x)) {
      fail_argument(x, "x", "a result of model_effects(), with all its columns")
    }
    pieces <- split_effects(x)
    rename <- function(piece) {
      relabel(piece, toString(c(name, if (length(pieces) > 1) piece$details$label)))
    }
    if (nzchar(name)) lapply(pieces, rename) else pieces
  }
  pieces <- unlist(unname(Map(of_result, results, rlang::names2(results))), recursive = FALSE)
  pieces <- Reduce(add_effect_piece, pieces, list())
  labels <- vapply(pieces, function(piece) piece$details$label, "")
  types <- vapply(pieces, function(piece) piece$details$type, "")
  has_other_type <- vapply(
    seq_along(pieces),
    function(at) any(labels == labels[at] & types != types[at]),
    NA
  )
  rename_repeats(Map(relabel, pieces, ifelse(has_other_type, paste0(labels, ", ", types), labels)))
}

split_effects <- function(x) {
  stored <- details_of(x)
  labels <- as.character(x$label)
  distinct <- unique(labels)
  at <- match(distinct, vapply(stored, `[[`, "", "label"))
  # Users rename a result by writing to its label column.
  at[is.na(at)] <- if (length(distinct) == length(stored)) which(is.na(at)) else 1
  of_label <- function(label, details) {
    table <- if (length(distinct) == 1) plain_frame(x) else plain_frame(x)[labels == label, ]
    table$variable <- as.character(table$variable)
    # These are blank where only another piece has them.
    is_empty <- vapply(table, function(column) all(is.na(column)), NA)
    table <- table[!(is_empty & names(table) %in% c("class", "subgroup", "row"))]
    relabel(list(table = table, details = details), label)
  }
  unname(Map(of_label, distinct, stored[at]))
}

# Add a piece to a list or, if it holds further rows of one that is there, to that one.
add_effect_piece <- function(pieces, piece) {
  for (at in seq_along(pieces)) {
    if (identical(pieces[[at]]$details, piece$details)) {
      table <- stack_tables(list(pieces[[at]]$table, piece$table))
      if (!vctrs::vec_duplicate_any(table)) {
        pieces[[at]]$table <- table
        return(pieces)
      }
    }
  }
  c(pieces, list(piece))
}

# A piece's rows for some variables, with the `weight` of each one's curve.
effect_rows <- function(piece, variables) {
  table <- piece$table[piece$table$variable %in% variables, ]
  curves <- piece$details$curve_weights
  table$weight <- curves$weight[match(table[["row"]], curves$row)] %||% rep(1, nrow(table))
  table
}

# A table of effects, with the mean in place of any individual curves.
# `table`: a data frame from `effect_rows()`.
without_individuals <- function(table) {
  if (is.null(table[["row"]])) {
    return(table)
  }
  table$row <- NULL
  point <- vctrs::vec_group_id(table[!names(table) %in% c("effect", "weight")])
  sums <- rowsum(table$weight * cbind(table$effect, !is.na(table$effect)), point, na.rm = TRUE)
  table <- table[!duplicated(point), ]
  table$effect <- unname(sums[, 1] / sums[, 2])
  table
}

# The variables that pieces hold, strongest first.
effect_variables <- function(pieces) {
  variables <- unique(unlist(lapply(pieces, function(piece) unique(piece$table$variable))))
  strengths <- lapply(pieces, function(piece) {
    piece$details$strength[match(variables, names(piece$details$strength))]
  })
  strength <- rowMeans(do.call(cbind, strengths), na.rm = TRUE)
  variables[order(-round(1e6 * strength / max(strength, 1e-300, na.rm = TRUE)))]
}

# The names to show for variables and pairs.
effect_names <- function(variables, details) {
  columns <- unlist(unname(lapply(details, `[[`, "columns")), recursive = FALSE)
  labels <- joined_labels(details)
  of_pair <- function(pair) paste(display_names(pair, labels), collapse = " \u00d7 ")
  display_names(variables, c(vapply(columns[lengths(columns) == 2], of_pair, ""), labels))
}

effect_titles <- c(
  partial = "Partial dependence",
  accumulated = "Accumulated local effects",
  ice = "Individual effects"
)

# What a piece's effects are, in words.
effect_quantity <- function(details) {
  start <- c(partial = "mean ", accumulated = "change in the ", ice = "")[[details$type]]
  paste0(start, predicted_text(details, details$positive))
}

# The rows behind a variable's effects, from the first piece that has them.
# Gives a list of its one or two `columns`, their `names`, and the `weights`. Or `NULL`.
effect_data <- function(variable, details) {
  one <- Find(function(one) variable %in% names(one$columns), details)
  if (!is.null(one)) {
    names <- one$columns[[variable]]
    list(
      columns = lapply(match(names, column_names(one$data)), axis_column, data = one$data),
      names = names,
      weights = one$weights %||% rep(1, nrow(one$data))
    )
  }
}
