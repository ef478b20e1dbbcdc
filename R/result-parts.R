# A piece is one label's share of a result: its `table` and its `details`. Printing, summaries,
# plots and comparisons all work on pieces, so they treat every result alike, and DALEX's too.

is_result <- function(x) inherits(x, c("modelparts", "feature_importance_explainer"))

# Whether an argument among results is rather a misplaced option.
is_option <- function(x) !is.list(x) && !inherits(x, "modelparts_shap")

# The pieces of results and of lists of them, with labels made unique.
# `results`: a list. Their names become labels if `use_names`.
as_pieces <- function(results, use_names = FALSE) {
  pieces_of <- function(x, name = "") {
    pieces <- if (inherits(x, "modelparts_shap")) {
      split_result(mean_absolute_shap(x))
    } else if (is_result(x)) {
      split_result(x)
    } else if (is.list(x) && !is.data.frame(x) && length(x) > 0 && !inherits(x, "explainer")) {
      unlist(lapply(unname(unclass(x)), pieces_of), recursive = FALSE)
    } else {
      fail_argument(x, "x", "an importance result, such as from model_parts()")
    }
    rename <- function(piece) {
      relabel(piece, toString(c(name, if (length(pieces) > 1) piece$details$label)))
    }
    if (use_names && nzchar(name)) lapply(pieces, rename) else pieces
  }
  pieces <- unlist(unname(Map(pieces_of, results, rlang::names2(results))), recursive = FALSE)
  if (
    length(pieces) == 0 ||
      any(vapply(pieces, function(piece) nrow(piece$details$statistics) == 0, NA))
  ) {
    fail("argument", "The result has no variable's mean left in it.")
  }
  rename_repeats(pieces)
}

split_result <- function(x) {
  stored <- details_of(x)
  labels <- as.character(x$label)
  stored_labels <- vapply(stored, `[[`, "", "label")
  lapply(unique(labels), function(label) {
    table <- plain_frame(x)[labels == label, ]
    # Users rename a result by writing to its label column.
    at <- if (length(stored) == 1 && all(labels == label)) 1 else match(label, stored_labels)
    details <- if (is.na(at)) details_from_table(table, x) else stored[[at]]
    shown <- if (is_permutation_table(table)) {
      table$variable[table$permutation == 0]
    } else {
      table$variable
    }
    details <- with_new_names(details, table, x)
    if (!all(setdiff(shown, reserved_names) %in% details$statistics$variable)) {
      details <- details_from_table(table, x)
    }
    # Older permutation tables name their loss only in an attribute.
    if (length(stored) == 1) {
      details$loss <- details[["loss"]] %||% attr(x, "loss", exact = TRUE)
    }
    is_kept <- details$statistics$variable %in% shown
    details$statistics <- details$statistics[is_kept, ]
    details$rounds <- take(details$rounds, is_kept)
    relabel(list(table = table, details = details), label)
  })
}

# Details whose variables have the names that the user has written into the table. A variable is
# recognised by its importance, so that even names that were swapped are followed.
with_new_names <- function(details, table, x) {
  if (!is_permutation_table(table) && !all(c("importance", "std_error") %in% names(table))) {
    return(details)
  }
  stored <- details$statistics
  shown <- details_from_table(table, x)$statistics
  tolerance <- 1e-9 * max(abs(c(stored$importance, details[["means"]]$full)), 0, na.rm = TRUE)
  is_alike <- function(row, at) {
    (abs(shown$importance[row] - stored$importance[at]) <= tolerance) %in% TRUE
  }
  places <- match(shown$variable, stored$variable)
  places[!is_alike(seq_along(places), places) | duplicated(places)] <- NA
  renamed <- which(is.na(places))
  for (row in renamed) {
    places[row] <- setdiff(which(is_alike(row, seq_len(nrow(stored)))), places)[1]
    if (is.na(places[row])) {
      return(details)
    }
  }
  if (length(renamed) == 0) {
    return(details)
  }
  # Variables that the table no longer has must not keep a name that another has taken.
  names <- replace(rep(NA_character_, nrow(stored)), places, shown$variable)
  rename <- function(old) names[match(old, stored$variable)]
  details$statistics$variable <- names
  details$labels <- details[["labels"]][!names(details[["labels"]]) %in% shown$variable[renamed]]
  if (length(details[["blocks"]]) > 0) {
    names(details$blocks) <- rename(names(details$blocks))
  }
  if (!is.null(details[["pairs"]])) {
    details$pairs$variable <- rename(details$pairs$variable)
  }
  details
}

# Details for a table that has none, such as DALEX's, or whose values were changed.
details_from_table <- function(table, x) {
  details <- details_of(x)[[1]] %||% list(title = attr(x, "loss_name", exact = TRUE) %||% "Loss")
  details[key_fields] <- shared_keys(details_of(x))[key_fields]
  details[c("df", "rounds", "error", "blocks")] <- list(NaN, NULL, NULL, NULL)
  if (!is_permutation_table(table)) {
    return(replace(details, "statistics", list(table[c("variable", "importance", "std_error")])))
  }
  means <- table[table$permutation == 0, ]
  full <- means$dropout_loss[match(reserved_names[1], means$variable)]
  means <- means[!means$variable %in% reserved_names, ]
  # DALEX does not record the type, but it shows in the full model's loss.
  details$type <- details$type %||%
    if (isTRUE(full == 0)) {
      "difference"
    } else if (isTRUE(full == 1)) {
      "ratio"
    } else {
      "raw"
    }
  details$direction <- details$direction %||%
    if (details$title == "Accuracy") "maximize" else "minimize"
  details$null <- as.double(details$type == "ratio")
  importance <- means$dropout_loss - if (details$type == "raw") full else 0
  details$statistics <- new_frame(
    variable = as.character(means$variable),
    importance = orient(importance, details),
    std_error = NA_real_
  )
  details
}

# Turn a change in the loss into an importance, or back.
orient <- function(values, details) {
  if (!identical(details$direction, "maximize")) {
    values
  } else if (details$null == 1) {
    1 / values
  } else {
    -values
  }
}

relabel <- function(piece, label) {
  piece$table$label <- piece$details$label <- label
  piece
}

rename_repeats <- function(pieces) {
  labels <- make.unique(vapply(pieces, function(piece) piece$details$label, ""), sep = " ")
  stats::setNames(Map(relabel, pieces, labels), labels)
}

# The lines that say why some pieces have no intervals.
withheld_lines <- function(details) {
  lines <- lapply(details, function(one) one[["withheld"]] %||% one[["caveat"]])
  if (length(unique(lines)) == 1) {
    return(lines[[1]])
  }
  has_line <- lengths(lines) > 0
  sprintf("%s: %s", vapply(details[has_line], `[[`, "", "label"), as.character(lines[has_line]))
}

# The subgroup, class and loss, as far as some details agree on them.
shared_keys <- function(details) {
  shared <- function(field) {
    values <- unique(lapply(details, `[[`, field))
    if (length(values) == 1) values[[1]]
  }
  lapply(stats::setNames(nm = key_fields), shared)
}
