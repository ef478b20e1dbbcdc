# Display names. Results keep the columns' own names, and show the labels when they print or plot.

# The labels of a container's columns: those that are given, and then those that haven attaches.
# Gives a character vector whose names are columns, or `NULL` for none.
column_labels <- function(labels, data) {
  attached <- if (is.data.frame(data)) lapply(unclass(data), attr, "label", exact = TRUE)
  attached <- attached[lengths(attached) == 1]
  labels <- c(labels, unlist(lapply(Filter(is.character, attached), unname)))
  labels <- labels[!duplicated(names(labels)) & !is.na(labels) & nzchar(labels)]
  if (length(labels) > 0) labels
}

# Check `labels`, and return them as a named character vector.
check_labels <- function(labels, data) {
  if (is.null(labels)) {
    return(NULL)
  }
  given <- if (rlang::is_bare_list(labels) && all(lengths(labels) == 1)) unlist(labels) else labels
  if (!is.character(given) || !rlang::is_named(given)) {
    fail_argument(labels, "labels", 'a named character vector, such as c(column = "Label")')
  }
  # A dictionary may well describe more columns than the model uses.
  if (!any(names(given) %in% column_names(data))) {
    fail(
      "argument",
      c(
        "{.arg labels} names no column of the data.",
        suggestion(names(given)[1], column_names(data))
      )
    )
  }
  given
}

# Names as they are shown. Labels that are alike also get their column's name.
display_names <- function(names, labels) {
  distinct <- unique(as.character(names))
  shown <- unname(labels[match(distinct, names(labels))]) %||% distinct
  shown <- ifelse(is.na(shown), distinct, shown)
  is_alike <- shown %in% shown[duplicated(shown)] & shown != distinct
  replace(shown, is_alike, paste0(shown, " (", distinct, ")")[is_alike])[match(names, distinct)]
}

# Each value's label in a column from haven, or `NULL` for any other column.
# `column`: the column that the values are from, since taking rows can lose its attributes.
# Gives a character vector, with `NA` for a value without a label.
value_labels <- function(values, column = values) {
  codes <- attr(column, "labels", exact = TRUE)
  if (is.atomic(codes) && !is.null(names(codes))) {
    names(codes)[match(unclass(values), unclass(codes), incomparables = NA)]
  }
}

# Labels for groups that are named after their columns, and those of the columns.
with_group_labels <- function(groups, names, labels) {
  groups <- groups[lengths(groups) > 1]
  titles <- vapply(groups, function(at) group_title(names[at]), "")
  groups <- groups[
    names(groups) == joined_names(groups, names, "; ") | names(groups) == titles & !is.null(labels)
  ]
  c(
    labels,
    if (length(groups) > 0) {
      vapply(groups, function(at) group_title(display_names(names[at], labels)), "")
    }
  )
}

# A readable name for some columns.
group_title <- function(names) {
  if (length(names) > 3) {
    names <- c(names[1:2], paste(length(names) - 2, "more"))
  }
  paste(names, collapse = " + ")
}

# The names of each group's columns, as one string.
joined_names <- function(groups, names, separator) {
  is_single <- lengths(groups) == 1
  join <- function(group) paste(names[group], collapse = separator)
  joined <- character(length(groups))
  joined[is_single] <- names[unlist(groups[is_single], use.names = FALSE)]
  replace(joined, !is_single, vapply(groups[!is_single], join, ""))
}

# Labels for pairs of columns, or `NULL` if the columns have none.
# `pairs`: a data frame of each `variable` with its `first` and `second` column, or `NULL`.
pair_labels <- function(pairs, labels) {
  if (!is.null(pairs) && !is.null(labels)) {
    shown <- matrix(display_names(c(pairs$first, pairs$second), labels), ncol = 2)
    stats::setNames(paste(shown[, 1], "\u00d7", shown[, 2]), pairs$variable)
  }
}

# A table whose `variable` holds the names to show.
with_display_names <- function(table, labels) {
  if (!is.null(labels) && !is.null(table[["variable"]])) {
    table$variable <- display_names(table$variable, labels)
  }
  table
}

# A column from haven as its plain values, and any other as it is.
without_labels <- function(column) {
  if (inherits(column, "haven_labelled")) as.vector(unclass(column)) else column
}

# Which values are missing. A code that SPSS only calls missing is still a value to a model.
is_blank <- function(values) is.na(without_labels(values))

# The labels of several results' variables. The first label of a name counts.
joined_labels <- function(details) {
  labels <- unlist(unname(lapply(details, `[[`, "labels")))
  labels[!duplicated(names(labels))]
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

# Shorten long names in the middle, where they differ least. Distinct names stay distinct.
shorten <- function(names, width = 36) {
  long <- unique(as.character(names))
  is_long <- !is.na(long) & nchar(long) > width
  # The end of a word can say its opposite, as that of "disagree" does.
  from <- word_start(long, nchar(long) - width %/% 2 + 3, nchar(long) - width + 7)
  ends <- paste0("...", substring(long, from))
  short <- replace(long, is_long, paste0(substr(long, 1, width - nchar(ends)), ends)[is_long])
  for (alike in unique(short[duplicated(short)])) {
    at <- which(short == alike & is_long)
    short[at] <- around_difference(long[at], width)
  }
  # Names that fit come first, so that they never get a number.
  short[order(is_long)] <- make.unique(short[order(is_long)], " #")
  short[match(names, long)]
}

# Places in texts, each moved back to the start of its word if that is near enough.
word_start <- function(texts, at, earliest) {
  space <- regexpr(" [^ ]*$", substr(texts, 1, at))
  ifelse(space > 0 & space + 1 >= earliest, space + 1, at)
}

# Long names, cut to their start and the place where they first differ.
around_difference <- function(names, width) {
  places <- seq_len(min(nchar(names)))
  is_shared <- function(end) all(startsWith(names, substr(names[1], 1, end)))
  start <- width %/% 3
  room <- max(width - start - 5, 2)
  first <- sum(vapply(places, is_shared, NA)) + 1
  from <- word_start(names[1], first, first - room %/% 2)
  from <- max(
    if (substr(names[1], from - 1, from - 1) == " ") from else first - room %/% 3,
    start + 1
  )
  rest <- ifelse(nchar(names) >= from + room, "...", "")
  paste0(substr(names, 1, start), "...", substr(names, from, from + room - 1), rest)
}
