# What makes the engine's numbers into predictions on a predictor's scale.

# A mixer's parts for the engine's model with its link.
local_responses <- function(mixer, frame) {
  shortcut <- mixer$shortcut
  is_plain <- is.null(shortcut$finish)
  finish <- function(values, rows) {
    linked_values(
      task_values(shortcut, values, take(row_values(mixer$data)$offset, rows)),
      mixer$predictor$link
    )
  }
  list(
    model = local_chosen_model(shortcut, frame),
    width = length(if (is_plain) shortcut$choice$columns else shortcut$reading$columns),
    finish = if (!is_plain) finish,
    weights = if (is_plain && shortcut$reading$is_linear) diag(length(shortcut$choice$columns))
  )
}

# The same, before the link.
local_margins <- function(mixer, frame) {
  reading <- mixer$shortcut$reading
  choice <- mixer$shortcut$choice
  is_negative <- choice$complement || isTRUE(mixer$predictor$link$is_negated)
  weights <- margin_weights(
    mixer$predictor$link,
    length(reading$columns),
    choice$columns,
    is_negative
  )
  shifts <- if (!is.null(row_values(mixer$data))) row_values(mixer$data)$offset %*% weights
  list(
    model = local_before_link(reading, frame),
    width = nrow(weights),
    finish = function(values, rows) values %*% weights + (take(shifts, rows) %||% 0),
    weights = weights,
    shifts = shifts
  )
}
