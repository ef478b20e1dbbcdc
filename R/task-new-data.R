# Rows to explain that are not the explainer's.

# The task's columns that named new rows do not have.
lacking_columns <- function(new_data, task) {
  is_by_position <- is.null(colnames(new_data)) && NCOL(new_data) %in% c(1, ncol(task$data))
  if (!is_by_position) which(!column_names(task$data) %in% colnames(new_data)) else integer()
}

# A task without the columns that new rows lack, if its model predicts the same without them.
without_idle_columns <- function(task, new_data) {
  lacking <- if (is_container(new_data)) {
    setdiff(lacking_columns(new_data, task), target_columns(task))
  }
  names <- column_names(task$data)[lacking]
  if (
    length(names) %in% c(0, ncol(task$data)) || needs_columns(task$model_call, task$data, names)
  ) {
    return(task)
  }
  changed(
    task,
    data = with_row_values(without_columns(task$data, names), row_values(task$data))
  )
}

# Rows to explain, with the columns, types and levels of the task's data.
align_new_data <- function(new_data, task) {
  data <- with_row_values(task$data, NULL)
  if (is.numeric(new_data) && is.null(dim(new_data)) && length(new_data) == ncol(data)) {
    new_data <- t(new_data)
  }
  new_data <- check_data(new_data, "new_data", min_rows = 1)
  names <- column_names(data)
  at <- if (is.null(colnames(new_data)) && ncol(new_data) == ncol(data)) {
    seq_along(names)
  } else {
    match(names, colnames(new_data))
  }
  # New rows rarely have the target, which the model does not use.
  lacking <- setdiff(lacking_columns(new_data, task), target_columns(task))
  if (length(lacking) > 0) {
    fail("data", "{.arg new_data} lacks {.val {names[lacking]}}.")
  }
  if (!is.data.frame(data)) {
    aligned <- as_model_matrix(take_columns(new_data, replace(at, is.na(at), 1L)), NULL)
    colnames(aligned) <- colnames(data)
    return(if (is_sparse(data)) as_compressed(aligned) else as.matrix(aligned))
  }
  align <- function(column, at, name) {
    if (is.na(at)) {
      take(column, rep(1L, nrow(new_data)))
    } else {
      with_contrasts_of(align_column(get_column(new_data, at), column, name), column)
    }
  }
  frame_like(Map(align, data, at, names), data, .set_row_names(nrow(new_data)))
}

# Data whose factors also have those levels of other rows that the model has seen.
with_levels_of <- function(data, other, trained) {
  for (name in if (is.data.frame(data)) {
    intersect(names(trained), intersect(names(data), names(other)))
  }) {
    column <- get_column(data, name)
    known <- trained[[name]]
    is_lacking <- is.factor(column) && any(setdiff(other[[name]], levels(column)) %in% known)
    if (is_lacking) {
      data <- with_columns(data, name, list(factor(column, union(known, levels(column)))))
    }
  }
  data
}

align_column <- function(values, column, name, arg = "new_data") {
  if (is.factor(column)) {
    codes <- match(as.character(values), levels(column))
    unseen <- unique(as.character(values[is.na(codes) & !is.na(values)]))
    if (length(unseen) > 0) {
      fail(
        "data",
        "In {.arg {arg}}, {.val {name}} has levels that the explainer lacks: {.val {unseen}}."
      )
    }
    return(structure(codes, levels = levels(column), class = class(column)))
  }
  if (is.logical(values) && all(is.na(values))) {
    return(take(column, rep(NA_integer_, length(values))))
  }
  values <- like_column(if (is.factor(values)) as.character(values) else values, column)
  is_time <- inherits(values, c("Date", "POSIXt", "difftime"))
  is_alike <- mode(values) == mode(column) &&
    (inherits(values, class(column)[1]) || !is.object(column) && !is_time)
  if (!is_alike) {
    fail(
      "data",
      "In {.arg {arg}}, {.val {name}} is {.obj_type_friendly {values}}, but in the explainer it is
       {.obj_type_friendly {column}}."
    )
  }
  values
}

# Values in a column's units, time zone and labels. Joining the two would otherwise change both.
like_column <- function(values, column) {
  are_both <- function(class) inherits(values, class) && inherits(column, class)
  values <- without_labels(values)
  if (are_both("difftime") && units(values) != units(column)) {
    units(values) <- units(column)
  } else if (are_both("POSIXct")) {
    attr(values, "tzone") <- attr(column, "tzone")
  } else if (
    are_both("Date") ||
      !is.object(values) && (inherits(column, "haven_labelled") || rlang::is_bare_integer(column))
  ) {
    plain <- as.vector(unclass(values))
    stored <- suppressWarnings(as.vector(plain, typeof(column)))
    if (mode(plain) == mode(column) && all(stored == plain, na.rm = TRUE)) {
      values <- `attributes<-`(stored, attributes(unname(column[0])))
    }
  }
  values
}

# A container's values as a numeric matrix, with NA in the categorical columns.
numeric_values <- function(data) {
  if (!is.data.frame(data)) {
    return(if (is.character(data)) array(NA_real_, dim(data)) else unname(as.matrix(data)))
  }
  is_ordered <- function(x) {
    NCOL(x) == 1 && (is.ordered(x) || !is.factor(x) && mode(x) %in% c("numeric", "logical"))
  }
  do.call(
    cbind,
    lapply(unname(as.list(data)), function(x) {
      if (is_ordered(x)) as.double(x) else rep(NA_real_, nrow(data))
    })
  )
}

# A task and the rows to explain, for a method that needs no target.
# `dots`: a named list. Arguments that go with the explainer's rows may be given for the new ones.
# Gives a list of the `task` and the `rows`.
task_with_new_rows <- function(explainer, new_data, dots, weights, positive, label = NULL) {
  own <- names(formals(rlang::caller_fn()))
  check_explainer(explainer, needs_y = FALSE)
  settings <- settings_of(explainer[["predict_function"]])
  is_for_new <- !is.null(new_data) & names(dots) %in% names(row_values(settings[["data"]]))
  task <- new_task(
    explainer,
    weights,
    positive,
    dots = if (any(is_for_new)) dots[!is_for_new] else dots,
    label,
    needs_y = FALSE,
    own = own
  )
  if (is.null(new_data)) {
    return(list(task = task, rows = task$data))
  }
  task <- without_idle_columns(task, new_data)
  task <- changed(task, data = with_levels_of(task$data, new_data, task$levels))
  rows <- align_new_data(new_data, task)
  given <- dots[is_for_new]
  given$offset <- if (!is.null(given$offset)) check_offset(given$offset, nrow(rows))
  settings <- replace(as.list(settings), "data", list(task$data))
  values <- c(given, new_row_values(settings, new_data, names(given)))
  rows <- with_row_values(rows, values[names(row_values(task$data))])
  unseen <- unseen_levels(rows, task$levels)
  if (length(unseen) > 0) {
    first <- unlist(Map(match, unseen, .subset(rows, names(unseen))))
    without_draws(suppressWarnings(first_prediction(task, take_rows(rows, unique(first)))))
    caution_unseen_levels(unseen)
  }
  list(task = task, rows = rows)
}
