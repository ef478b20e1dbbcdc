# The values at which effects are shown. An axis is a list: a `column`'s index, its grid's `values`
# in that column's type, whether it `is_categorical`, and any `labels` of those values.

# What `variables` asks for.
# Gives a named list with one or two column indices for each panel.
resolve_panels <- function(task, predictor, variables) {
  names <- column_names(task$data)
  is_plain <- function(column) {
    values <- if (is.data.frame(task$data)) get_column(task$data, column) else 0
    is.atomic(values) && NCOL(values) == 1 && !is.complex(values) && !is.raw(values)
  }
  columns_of <- function(given) {
    is_pair <- rlang::is_string(given) && !given %in% names
    unique(match_columns(if (is_pair) split_pair(given, names) else given, names, "variables"))
  }
  panels <- if (is.null(variables)) {
    columns <- default_columns(task, predictor)
    skipped <- names[Filter(Negate(is_plain), columns)]
    if (length(skipped) > 0) {
      note(
        "no_grid",
        "Leaving out columns without a grid of values, such as matrices: ",
        toString(quoted(skipped), 200),
        "."
      )
    }
    as.list(Filter(is_plain, columns))
  } else if (is.list(variables) || is.character(variables)) {
    unique(lapply(unname(variables), columns_of))
  } else {
    as.list(columns_of(variables))
  }
  if (length(panels) == 0 || !all(lengths(panels) %in% 1:2)) {
    fail("variables", "{.arg variables} must name columns, or pairs of them.")
  }
  for (column in Filter(Negate(is_plain), unique(unlist(panels)))) {
    fail("variables", "{.val {names[column]}} is a list or a matrix, which has no grid of values.")
  }
  stats::setNames(panels, make.unique(joined_names(panels, names, ":"), " "))
}

# The two names in `"a:b"`, or the string itself if it names no pair.
split_pair <- function(text, names) {
  cuts <- gregexpr(":", text, fixed = TRUE)[[1]]
  sides <- lapply(cuts, function(at) c(substr(text, 1, at - 1), substring(text, at + 1)))
  Find(function(pair) all(pair %in% names), sides) %||% text
}

# Check `grid`, and return its `count` and the `values` that it gives, by column.
check_grid <- function(grid, data) {
  if (!is.list(grid)) {
    return(list(count = if (!is.null(grid)) check_count(grid, 2, limits$grid_points)))
  }
  if (!rlang::is_named(grid) || anyDuplicated(names(grid))) {
    fail_argument(grid, "grid", "a count, or a list of values with a column's name for each")
  }
  columns <- match_columns(names(grid), column_names(data), "grid")
  check_limit(max(lengths(grid)), "grid_points", "points in a grid", "Give fewer values.")
  align <- function(values, column, name) {
    if (!is.atomic(values) || length(values) == 0) {
      fail_argument(values, paste0("grid$", name), "a vector of values")
    }
    values <- unique(align_column(
      as_plain_numbers(values),
      axis_column(data, column),
      name,
      "grid"
    ))
    if (is_class_like(values)) values else sort(values, na.last = TRUE)
  }
  list(
    values = replace(vector("list", ncol(data)), columns, Map(align, grid, columns, names(grid)))
  )
}

# Stop, and name the column, if the model fails on values that the user has given.
try_grid <- function(grid, task, predictor) {
  for (column in which(lengths(grid$values) > 0)) {
    name <- column_names(task$data)[column]
    axis <- list(column = column, values = grid$values[[column]])
    frame <- with_grid_rows(take_rows(task$data, 1L), list(list(axis)))
    rows <- frame$donors[[1]][spread_rows(length(axis$values), 200)]
    withCallingHandlers(
      suppressWarnings(predict_rows(predictor, frame$data, rows)),
      error = function(error) {
        stop_if_exhausted(error)
        fail(
          "argument",
          parent = error,
          c(
            "The model fails on the {.arg grid} for {.val {name}}.",
            i = "Give values like those in its column, or leave it out of {.arg grid}."
          )
        )
      }
    )
    caution_unseen_levels(unseen_levels(stats::setNames(list(axis$values), name), task$levels))
  }
}

new_axis <- function(column, data, grid, count, shows_missing) {
  own <- axis_column(data, column)
  is_missing <- is_blank(own)
  values <- grid$values[[column]] %||% own[grid_rows(own, grid$count %||% count)]
  if (is.null(grid$values[[column]]) && any(is_missing) && (shows_missing || length(values) == 0)) {
    values <- c(values, own[which(is_missing)[1]])
  }
  list(
    column = column,
    values = values,
    is_categorical = is_class_like(own),
    labels = value_labels(values, own)
  )
}

# A column as a vector, even if it is a matrix of one column, as from `scale()`.
axis_column <- function(data, column) {
  values <- get_column(data, column)
  if (is.matrix(values)) as.vector(values) else values
}

# Rows that hold a column's quantiles or its most frequent levels, in their order. The values occur
# in the data, so that whole numbers stay whole and the model accepts them.
grid_rows <- function(values, count) {
  keys <- if (is.character(values)) match(values, sort(unique(values))) else unclass(values)
  present <- which(if (any(is.finite(keys))) is.finite(keys) else !is.na(keys))
  sorted <- present[order(keys[present])]
  distinct <- sorted[!duplicated(keys[sorted])]
  if (length(distinct) <= count) {
    return(distinct)
  }
  if (is_class_like(values)) {
    return(distinct[sort(order(-tabulate(keys)[keys[distinct]])[seq_len(count)])])
  }
  quantiles <- function(rows, count) rows[spread_rows(length(rows), count)]
  rows <- quantiles(sorted, count)
  rows <- rows[!duplicated(keys[rows])]
  # Where one value fills many quantiles, as zero does in counts, others take their place.
  others <- distinct[!keys[distinct] %in% keys[rows]]
  rows <- c(rows, if (length(rows) < count / 2) quantiles(others, count - length(rows)))
  rows[order(keys[rows])]
}

# The data, followed by rows that hold each panel's grid.
# `axes`: a list with a list of one or two axes for each panel.
# Gives a list of those `data`, and the `donors` of each panel: rows for all combinations of its
# values, with the first axis varying fastest.
with_grid_rows <- function(data, axes) {
  values <- vector("list", ncol(data))
  donors <- vector("list", length(axes))
  for (panel in seq_along(axes)) {
    columns <- vapply(axes[[panel]], `[[`, 1L, "column")
    points <- grid_points(axes[[panel]])
    # Panels of different columns share rows.
    places <- max(lengths(values[columns])) + seq_along(points[[1]])
    for (side in seq_along(columns)) {
      new <- axes[[panel]][[side]]$values[points[[side]]]
      old <- values[[columns[side]]] %||% new
      values[[columns[side]]] <- c(old[rep_len(seq_along(old), places[1] - 1)], new)
    }
    donors[[panel]] <- nrow(data) + places
  }
  n_rows <- max(lengths(values))
  columns <- which(lengths(values) > 0)
  fill <- function(x, column) {
    x <- x[rep_len(seq_along(x), n_rows)]
    if (is.data.frame(data) && is.matrix(get_column(data, column))) as.matrix(x) else x
  }
  values <- Map(fill, values[columns], columns)
  rows <- with_columns(take_rows(data, rep(1L, n_rows), keep_names = FALSE), columns, values)
  list(data = stack_rows(data, rows), donors = donors)
}

# For each of a panel's axes, its index at every point.
grid_points <- function(axes) {
  unname(as.list(expand.grid(
    lapply(axes, function(axis) seq_along(axis$values)),
    KEEP.OUT.ATTRS = FALSE
  )))
}

# Each value's nearest point on an axis, or `NA` for a level that is not on it.
nearest_points <- function(axis, values) {
  if (axis$is_categorical) {
    return(match(values, axis$values))
  }
  points <- as.double(axis$values[!is_blank(axis$values)])
  nearest <- findInterval(as.double(values), points[-1] / 2 + points[-length(points)] / 2) + 1L
  replace(nearest, is_blank(values), match(TRUE, is_blank(axis$values)))
}
