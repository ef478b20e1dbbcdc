# How importance results and their summaries describe themselves: see `result-description.R`.

#' @export
describe_result.modelparts <- function(x, view) {
  if (!is_whole_result(x)) {
    return(describe_plain_table(x, view))
  }
  labels <- unique(x$label)
  shown <- x[x$label %in% utils::head(labels, most_results(view)), ]
  describe_pieces(split_result(shown), view, length(labels))
}

#' @export
describe_result.modelparts_list <- function(x, view) {
  shown <- utils::head(unname(unclass(x)), most_results(view))
  pieces <- unlist(lapply(shown, split_result), recursive = FALSE)
  describe_pieces(rename_repeats(pieces), view, length(x))
}

# DALEX's results, and several that are drawn together.
#' @export
describe_result.default <- function(x, view) {
  results <- if (rlang::is_bare_list(x)) x else list(x)
  if (is_effects(results[[1]])) {
    describe_effects(effect_pieces(results), view)
  } else {
    describe_pieces(as_pieces(results, use_names = TRUE), view)
  }
}

# Whether a table, which may be a subset of a result, still has what it takes to show one.
is_whole_result <- function(x) {
  all(c("variable", "label") %in% names(x)) &&
    nrow(x) > 0 &&
    (!is_permutation_table(x) || any(x$permutation == 0))
}

describe_pieces <- function(pieces, view, n_results = length(pieces)) {
  new_description(
    "Variable importance",
    lapply(utils::head(pieces, most_results(view)), piece_section, view),
    list(omitted_results(n_results, most_results(view)))
  )
}

piece_section <- function(piece, view) {
  details <- piece$details
  is_permutation <- is_permutation_table(piece$table)
  # The console shows the losses that DALEX's users know. A reader cannot ask for their summary.
  shows_losses <- is_permutation && view$medium != "document"
  table <- if (shows_losses) {
    mean_losses(piece$table)
  } else if (is_permutation) {
    summarise_details(details)
  } else {
    piece$table[names(piece$table) != "label"]
  }
  max_vars <- most_variables(view)
  table <- without_empty_columns(strongest_rows(table, details$statistics, max_vars))
  noun <- if (is.null(details[["pairs"]])) "variables" else "pairs"
  new_section(
    view,
    with_display_names(table, details[["labels"]]),
    label = sized_label(details),
    quantity = if (shows_losses) axis_title(details) else importance_title(details),
    method = with_current_thousands(details[["method"]]),
    lines = details[["remark"]],
    omitted = list(omission(details$statistics$variable, max_vars, noun)),
    notes = if (!shows_losses) {
      c(
        own_loss_line(piece),
        level_line(table),
        if (!is.null(table[["h2"]])) "h2 is Friedman's H\u00b2: the share that is interaction.",
        details[["withheld"]] %||% details[["caveat"]]
      )
    }
  )
}

mean_losses <- function(table) {
  means <- table[table$permutation == 0, ]
  new_frame(variable = means$variable, mean_dropout_loss = means$dropout_loss)
}

# A table or, if it is too long, its strongest variables between its reference rows.
# `table`, `statistics`: data frames with a `variable`. The second has its `importance`.
strongest_rows <- function(table, statistics, max_vars) {
  if (nrow(statistics) <= max_vars) {
    return(table)
  }
  strongest <- statistics$variable[strongest_places(statistics$importance, max_vars)]
  rows <- match(c(reserved_names[1], strongest, reserved_names[2]), table$variable)
  table[rows[!is.na(rows)], , drop = FALSE]
}

sized_label <- function(details) {
  size <- details[["n_subgroup"]]
  if (is.null(size)) {
    return(details[["label"]])
  }
  paste0(details$label, " (", counted(size), if (size == 1) " row)" else " rows)")
}

# What the values in a piece's own table are.
axis_title <- function(details) {
  title <- with_current_decimal(details[["title"]])
  switch(
    details[["type"]] %||% "other",
    raw = paste(title, "after permutation"),
    difference = paste0(title, ", difference from the full model"),
    ratio = paste0(title, ", ratio to the full model"),
    other = title
  )
}

# What a piece's importance is.
importance_title <- function(details) {
  if (is.null(details[["type"]])) {
    return(axis_title(details))
  }
  paste(with_current_decimal(change_title(details)), "after permutation")
}

# A change in the loss says little without the loss itself.
own_loss_line <- function(piece) {
  details <- piece$details
  in_table <- if (identical(details[["type"]], "raw")) {
    means <- mean_losses(piece$table)
    means$mean_dropout_loss[means$variable == reserved_names[1]]
  }
  loss <- c(in_table, details[["means"]]$full)[1]
  if (!is.null(loss) && !is.na(loss)) {
    noun <- if (identical(details[["direction"]], "maximize")) "score" else "loss"
    paste0("The model's own ", noun, " is ", rounded_text(loss, loss), ".")
  }
}

level_line <- function(table, level = 0.95) {
  if (!is.null(level) && !all(is.na(table[["conf_low"]]))) {
    paste0("Intervals are ", format(100 * level), "%.")
  }
}

#' @export
describe_result.modelparts_summary <- function(x, view) {
  table <- plain_frame(x)
  strengths <- table[["importance"]] %||%
    if (is.numeric(table[["difference"]])) abs(table$difference)
  if (!is.numeric(strengths) || nrow(table) == 0) {
    return(describe_plain_table(x, view))
  }
  table$variable <- table[["variable_label"]] %||% table[["variable"]]
  labels <- as.character(table[["label"]] %||% character(nrow(table)))
  rows <- unname(split(seq_along(labels), match(labels, labels)))
  stored <- details_of(x)
  places <- summary_places(x)
  max_vars <- most_variables(view)
  of_result <- function(rows) {
    details <- if (!is.na(places[rows[1]])) stored[[places[rows[1]]]]
    details$label <- table[["label"]][rows[1]] %||% details[["label"]]
    shown <- table[rows[strongest_places(strengths[rows], max_vars)], , drop = FALSE]
    new_section(
      view,
      without_empty_columns(shown[!names(shown) %in% c("label", "variable_label")]),
      label = as.vector(sized_label(details)),
      quantity = importance_title(details),
      method = with_current_thousands(details[["method"]]),
      omitted = list(omission(table[["variable"]][rows] %||% rows, max_vars))
    )
  }
  n <- most_results(view)
  notes <- attr(x, "notes") %||% character()
  # A note on one result starts with its label.
  for (label in setdiff(labels, utils::head(unique(labels), n))) {
    notes <- notes[!startsWith(notes, paste0(label, ": "))]
  }
  new_description(
    if (is.null(table[["importance"]])) "Differences in importance" else "Variable importance",
    lapply(utils::head(rows, n), of_result),
    list(omitted_results(length(rows), n)),
    c(level_line(table, stored[[1]][["level"]]), notes)
  )
}
