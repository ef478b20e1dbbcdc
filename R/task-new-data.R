# What the methods that explain predictions, and not losses, share.

#' A probed task that needs no target, with its engine chosen
#' @param task A task.
#' @param engine Any object: `engine` as the user gave it.
#' @param threads A count.
#' @noRd
prediction_task <- function(task, engine, threads) {
  check_choice(engine, engines)
  # Without a loss, predictions that do not match the target can still be explained.
  task <- choose_engine(task, list(list(needs = "anything", fun = identity)), engine, threads)
  if (!is.null(task$layout$labels) && task$layout$scale != "class") {
    fail(
      "prediction_type",
      c("The model predicts labels, but numbers are needed.", i = predict_function_advice)
    )
  }
  task
}

#' The name of each column of a task's predictions, or `NULL` if there is one plain number
#' @param task A probed task.
#' @noRd
output_names <- function(task) {
  layout <- task$layout
  width <- ncol(task$probe$predicted)
  layout$positive %||%
    layout$classes %||%
    if (width > 1) layout$names %||% as.character(seq_len(width))
}

#' Stop unless the predict function treats each row by itself
#' @param task A probed task.
#' @noRd
check_independent_rows <- function(task) {
  if (is.null(task$native) && !rows_are_independent(new_caller(task), task$data)) {
    fail_dependent_rows(list(why = "its predictions depend on the other rows or on chance"))
  }
}

#' Predict mixed rows, natively if the task can, in calls of bounded size
#' @param task A probed task.
#' @param data A container.
#' @param threads A count.
#' @param rows,sources As for `take_rows()`.
#' @noRd
predict_rows <- function(
  task,
  data,
  threads,
  rows = seq_len(nrow(data)),
  sources = vector("list", ncol(data))
) {
  predict <- function(at) {
    mixed <- take_rows(data, rows[at], lapply(sources, `[`, at), keep_names = FALSE)
    without_draws(
      if (is.null(task$native)) {
        predict_checked(task, mixed)
      } else {
        predict_native(task$native, mixed, threads)
      }
    )
  }
  do.call(rbind, lapply(chunks(length(rows), call_rows(data)), predict))
}

#' A task without the rows that its model cannot predict
#' @param task A probed task.
#' @noRd
with_predictable_rows <- function(task) {
  if (isTRUE(task$native$never_missing)) {
    task
  } else {
    drop_rows(task, unpredictable_rows(task, task$incomplete))
  }
}

#' The new rows that the model cannot predict
#' @param task A probed task.
#' @param rows A container.
#' @param suspects An integer vector: rows to ask about, beside the incomplete ones.
#' @noRd
unpredictable_new_rows <- function(task, rows, suspects = integer()) {
  task$data <- rows
  if (!isTRUE(task$native$never_missing)) {
    unpredictable_rows(task, union(incomplete_rows(rows), suspects))
  }
}

#' The task's columns that named new rows do not have
#' @param new_data A container.
#' @param task A task.
#' @noRd
lacking_columns <- function(new_data, task) {
  is_by_position <- is.null(colnames(new_data)) && NCOL(new_data) %in% c(1, ncol(task$data))
  if (!is_by_position) which(!column_names(task$data) %in% colnames(new_data)) else integer()
}

#' Rows to explain, with the columns, types and levels of the task's data
#' @param new_data Any object.
#' @param task A probed task.
#' @noRd
align_new_data <- function(new_data, task) {
  data <- task$data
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
      align_column(get_column(new_data, at), column, name)
    }
  }
  frame_like(Map(align, data, at, names), data, .set_row_names(nrow(new_data)))
}

#' @param values A column of the new data.
#' @param column The same column of the explainer's data.
#' @param name A string.
#' @noRd
align_column <- function(values, column, name) {
  if (is.factor(column)) {
    codes <- match(as.character(values), levels(column))
    unseen <- unique(as.character(values[is.na(codes) & !is.na(values)]))
    if (length(unseen) > 0) {
      fail(
        "data",
        "In {.arg new_data}, {.val {name}} has levels that the explainer lacks: {.val {unseen}}."
      )
    }
    return(structure(codes, levels = levels(column), class = class(column)))
  }
  if (is.logical(values) && all(is.na(values))) {
    return(take(column, rep(NA_integer_, length(values))))
  }
  values <- if (is.factor(values)) as.character(values) else values
  if (mode(values) != mode(column) || is.object(column) && !inherits(values, class(column)[1])) {
    fail(
      "data",
      "In {.arg new_data}, {.val {name}} is {.obj_type_friendly {values}}, but the model
                  has {.obj_type_friendly {column}}."
    )
  }
  values
}

#' A container's values as a numeric matrix, with NA in the categorical columns
#' @param data A container.
#' @noRd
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
