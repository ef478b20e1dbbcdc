# What makes the engine's numbers into predictions on a predictor's scale.

# A mixer's parts for the engine's model with its link.
local_responses <- function(direct, data, frame) {
  shortcut <- direct$shortcut
  is_plain <- is.null(shortcut$finish)
  finish <- function(values, rows) {
    linked_values(task_values(shortcut, values, take(row_values(data)$offset, rows)), direct$link)
  }
  list(
    model = local_chosen_model(direct, frame),
    width = length(if (is_plain) shortcut$choice$columns else shortcut$reading$columns),
    finish = if (!is_plain) finish,
    weights = if (is_plain && shortcut$reading$is_linear) diag(length(shortcut$choice$columns))
  )
}

# The same, before the link.
local_margins <- function(direct, data, frame) {
  reading <- direct$shortcut$reading
  choice <- direct$shortcut$choice
  is_negative <- choice$complement || isTRUE(direct$link$is_negated)
  weights <- margin_weights(direct$link, length(reading$columns), choice$columns, is_negative)
  shifts <- if (!is.null(row_values(data))) row_values(data)$offset %*% weights
  list(
    model = local_before_link(reading, frame),
    width = nrow(weights),
    finish = function(values, rows) values %*% weights + (take(shifts, rows) %||% 0),
    weights = weights,
    shifts = shifts
  )
}

# `finish`: a function as in `call_structure()`, or `NULL`.
finish_values <- function(finish, values, offset) {
  if (is.null(finish)) values else `dim<-`(suppressWarnings(finish(values, offset)), dim(values))
}

# The task's predictions, from all those of the fit.
task_values <- function(shortcut, values, offset) {
  values <- finish_values(shortcut$finish, values, offset)
  if (ncol(values) > 1) {
    values <- values[, shortcut$choice$columns, drop = FALSE]
  }
  if (shortcut$choice$complement) 1 - values else values
}
