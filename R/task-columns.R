# Bringing the data's columns into line with those that the model was fitted on.

# The data, fit for a model's own predict().
conform_data <- function(data, model, adapter) {
  if (is.data.frame(data)) {
    recorded <- if (is.list(model) && is.object(model)) unclass(model)
    classes <- attr(recorded[["terms"]], "dataClasses")
    check_numeric_columns(data, adapter[["numeric"]] %||% names(which(classes[-1] == "numeric")))
    data <- conform_levels(data, training_levels(model, adapter))
  }
  (adapter[["prepare"]] %||% identity)(data)
}

# The levels that columns had in training, as far as the model records them.
training_levels <- function(model, adapter) {
  recorded <- if (is.list(model) && is.object(model)) unclass(model)[["xlevels"]]
  Filter(is.character, as.list(adapter[["levels"]] %||% recorded %||% attr(model, "xlevels")))
}

# For each column that has any, the levels that the model never saw.
unseen_levels <- function(data, levels) {
  names <- if (is.list(data)) intersect(names(Filter(length, levels)), names(data))
  unseen <- function(name) {
    column <- .subset2(data, name)
    if (!identical(levels(column), levels[[name]])) {
      setdiff(observed_classes(column), levels[[name]])
    }
  }
  Filter(length, lapply(stats::setNames(nm = names), unseen))
}

# Many packages predict for such levels without a word.
caution_unseen_levels <- function(unseen) {
  for (name in names(unseen)) {
    caution(
      "levels",
      "The model never saw {.val {unseen[[name]]}} in {.val {name}}, and can only guess there."
    )
  }
}

# `levels`: a named list: the levels that columns had in training.
conform_levels <- function(data, levels) {
  columns <- .subset(data, seq_along(data))
  names <- names(levels)[names(levels) %in% names(data) & lengths(levels) > 0]
  is_new <- !vapply(names, function(name) identical(levels(columns[[name]]), levels[[name]]), NA)
  if (!any(is_new)) {
    return(data)
  }
  for (name in names[is_new]) {
    columns[[name]] <- conform_column(columns[[name]], levels[[name]], name)
  }
  frame_like(columns, data, .row_names_info(data, 0L))
}

conform_column <- function(column, levels, name) {
  unseen <- setdiff(observed_classes(column), c(levels, NA))
  if (!is.factor(column) && !is.character(column)) {
    if (length(unseen) > 0) {
      fail(
        "data",
        c(
          "{.val {name}} had the levels {.val {levels}} in training, but holds {.val {unseen[1]}}.",
          i = "Give it as a factor with those levels."
        )
      )
    }
    return(factor(as.character(column), levels, exclude = NULL))
  }
  plain <- function(text) tolower(gsub("[\\s\\p{Z}]", "", enc2utf8(text), perl = TRUE))
  alike <- match(plain(unseen), plain(levels))
  for (at in which(!is.na(alike))) {
    fail(
      "levels",
      c(
        "{.val {name}} holds {.val {unseen[at]}}, but the model was fitted on
         {.val {levels[alike[at]]}}.",
        i = "Write the values as in training. They differ only in case or spaces."
      )
    )
  }
  column
}

# Make factors of the strings that a model knows only by their place in its training data.
# `levels`: a named list: the sorted strings of each such column, or `NULL`.
with_string_levels <- function(data, levels) {
  recode_columns(data, levels, function(x, levels, name) {
    if (is.character(x)) factor(x, levels) else x
  })
}

# The sorted strings of each column of training data, if the model codes them by their place.
string_levels <- function(explainer, data, y, adapter) {
  if (!is.null(adapter$training_rows) && is.data.frame(data)) {
    training <- explainer[["training"]] %||% list(data = data, y = y)
    rows <- adapter$training_rows(training$data, training$y)
    strings <- Filter(is.character, as.list(rows))
    # The rows that the fit left out gave their strings no code.
    sorted <- function(x, name) union(levels(factor(x)), levels(factor(training$data[[name]])))
    if (isTRUE(attr(rows, "is_part"))) {
      Map(sorted, strings, names(strings))
    } else {
      lapply(strings, function(x) levels(factor(x)))
    }
  }
}
