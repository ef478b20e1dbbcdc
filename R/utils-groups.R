reserved_names <- c("_full_model_", "_baseline_")

# What to permute.
# Gives a named list of column indices.
resolve_groups <- function(names, variables = NULL, variable_groups = NULL) {
  if (!is.null(variable_groups) && !is.list(variable_groups)) {
    fail_argument(variable_groups, "variable_groups", "a list of column names")
  }
  arg <- if (is.null(variable_groups)) "variables" else "variable_groups"
  given <- variable_groups %||% variables %||% names
  if (length(given) == 0 || any(lengths(given) == 0)) {
    fail(
      "variables",
      "{.arg {arg}} must name at least one column{if (is.list(given)) ' in each group'}."
    )
  }
  if (!is.null(variable_groups) && is.null(names(given))) {
    caution(
      "unnamed_groups",
      "{.arg variable_groups} has no names, so each group is named after its columns."
    )
  }
  if (is.list(given)) {
    groups <- lapply(unclass(given), function(group) unique(match_columns(group, names, arg)))
  } else {
    groups <- as.list(match_columns(given, names, arg))
    names(groups) <- if (is.character(given)) names(given)
  }
  names(groups) <- group_names(groups, names)
  groups
}

# `groups`: a list of column indices, which may have names.
group_names <- function(groups, names) {
  labels <- rlang::names2(groups)
  unnamed <- !nzchar(labels)
  labels[unnamed] <- joined_names(groups[unnamed], names, "; ")
  if (anyDuplicated(labels)) {
    fail("variables", "{.val {labels[duplicated(labels)][1]}} is listed more than once.")
  }
  if (any(labels %in% reserved_names)) {
    fail(
      "variables",
      c(
        "{.val {intersect(labels, reserved_names)}} cannot name a variable: the result uses it.",
        i = "Rename the column, or give it another name in {.arg variable_groups}."
      )
    )
  }
  labels
}

# The subgroups of rows that `by` describes.
resolve_subgroups <- function(by, data) {
  if (is.null(by)) {
    return(NULL)
  }
  values <- as_plain_numbers(column_or_values(by, data, "by"))
  if (!is.atomic(values) || length(values) != nrow(data)) {
    fail_argument(by, "by", paste("a column's name, or a vector of length", nrow(data)))
  }
  check_limit(
    length(unique(values)),
    "subgroups",
    "subgroups",
    "Merge the values of {.arg by} into fewer groups, as {.fn cut} does for numbers."
  )
  labels <- value_labels(values)
  subgroups <- factor(without_labels(values), exclude = NULL)
  if (!is.null(labels)) {
    labels <- labels[match(seq_len(nlevels(subgroups)), as.integer(subgroups))]
    levels(subgroups) <- display_names(
      levels(subgroups),
      stats::setNames(labels, levels(subgroups))
    )
  }
  names <- levels(subgroups)
  # Missing values are not the text "NA".
  candidates <- c("NA", utils::tail(make.unique(c(names[!is.na(names)], "<NA>"), " "), 1))
  levels(subgroups)[is.na(names)] <- setdiff(candidates, names)[1]
  subgroups
}

# `values`: a column's name, or anything else, which is returned.
column_or_values <- function(values, data, arg) {
  if (rlang::is_string(values)) {
    get_column(data, match_columns(values, column_names(data), arg))
  } else {
    values
  }
}

without_columns <- function(data, names) {
  if (length(names) > 0) take_columns(data, which(!column_names(data) %in% names)) else data
}

with_column <- function(data, name, values) {
  if (is.data.frame(data)) {
    columns <- c(.subset(data, seq_along(data)), stats::setNames(list(values), name))
    frame_like(columns, data, .row_names_info(data, 0L))
  } else {
    cbind(data, matrix(values, dimnames = list(NULL, name)))
  }
}

# The indices of columns that are given by name, position or flag.
match_columns <- function(columns, names, arg, where = "the data") {
  if (is.logical(columns) && length(columns) == length(names) && !anyNA(columns) && any(columns)) {
    return(which(unname(columns)))
  }
  if (is.numeric(columns) && all(columns %in% seq_along(names))) {
    return(as.integer(columns))
  }
  if (!is.character(columns) && !is.factor(columns)) {
    expected <- paste("column names, or positions from 1 to", length(names))
    fail_argument(columns, arg, expected)
  }
  at <- match(as.character(columns), names)
  if (anyNA(at)) {
    unknown <- as.character(columns[is.na(at)])
    fail(
      "variables",
      c(
        "{.arg {arg}} names {.val {unknown}}, which {?is/are} not in {where}.",
        suggestion(unknown[1], names)
      )
    )
  }
  at
}

# The variables that share a whole: each group, and then each column that is in none.
# Gives a named list of column indices, in which every column occurs once.
resolve_players <- function(names, variable_groups) {
  groups <- if (!is.null(variable_groups)) resolve_groups(names, NULL, variable_groups)
  grouped <- unlist(groups, use.names = FALSE)
  if (anyDuplicated(grouped)) {
    fail(
      "variables",
      c(
        "{.val {names[grouped[duplicated(grouped)][1]]}} is in more than one group.",
        i = "Put each column in at most one group."
      )
    )
  }
  groups <- c(groups, as.list(setdiff(seq_along(names), grouped)))
  stats::setNames(groups, group_names(groups, names))
}

# The places of the `variables` to report, among all that a method has measured.
reported_variables <- function(variables, names) {
  if (is.null(variables)) {
    return(seq_along(names))
  }
  if (length(variables) == 0) {
    fail("variables", "{.arg variables} must name at least one column.")
  }
  unique(match_columns(variables, names, "variables", "the columns and groups"))
}

# For each column, the group from `resolve_players()` that holds it.
group_of_columns <- function(groups) {
  rep.int(seq_along(groups), lengths(groups))[order(unlist(groups, use.names = FALSE))]
}
