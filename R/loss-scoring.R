# Scoring one set of predictions, in Rust or in R.

# A loss on all of a task's rows, with each row's influence if the loss has one.
score_loss <- function(loss, task, layout, predicted) {
  if (!is.null(loss$fun)) {
    return(list(loss = score_in_r(loss, task, layout, seq_len(nrow(predicted)), predicted)))
  }
  target <- code_target(task, layout, list(loss))
  tryCatch(
    checked(.Call(wrap__loss_score, loss[c("name", "parameter")], target, predicted)),
    modelparts_bad_prediction = function(condition) fail_prediction(condition$fault)
  )
}

# A function that gives the loss of some of a task's rows, from a matrix of predictions for all.
new_scorer <- function(rows, loss, task, layout) {
  if (!is.null(loss$fun)) {
    return(function(predicted) {
      without_draws(score_in_r(loss, task, layout, rows, take(predicted, rows)))
    })
  }
  target <- target_rows(code_target(task, layout, list(loss)), rows)
  function(predicted) score_rows(loss[c("name", "parameter")], target, take(predicted, rows))
}

target_rows <- function(target, rows) {
  per_row <- setdiff(names(target), c("times", "censoring_at"))
  replace(target, per_row, lapply(target[per_row], `[`, rows))
}

score_rows <- function(spec, target, predicted) {
  reply <- .Call(wrap__loss_score, spec, target, predicted)
  if (isTRUE(reply$kind %in% c("missing", "range"))) fail_prediction(reply) else checked(reply)$loss
}

# A loss that runs in R, on some of a task's rows.
score_in_r <- function(loss, task, layout, rows, predicted) {
  value <- loss$fun(observed_for(loss, task, layout, rows), predicted, task$weights[rows], layout)
  if (
    length(value) != 1 || !(is.numeric(unclass(value)) || is.logical(value)) || is.factor(value)
  ) {
    fail(
      "loss",
      "{.arg loss_function} must return one number, not {.obj_type_friendly {value}}
                  of length {length(value)}."
    )
  }
  as.double(value)
}

# Make a loss ready for a task.
fit_loss <- function(loss, task, layout, probe) {
  if (!is.null(loss$source)) {
    loss$takes_labels <- wants_labels(loss, layout)
    loss$takes_codes <- wants_codes(loss, task, layout)
    loss$takes_given <- wants_given_scale(loss, task, layout, probe)
    loss <- observe_loss(loss, task, layout, probe)
  }
  if (!is.null(task$scale) && !isTRUE(loss$takes_given)) {
    loss$title <- loss$loss_name <- paste(loss$title, "of", task$scale)
  }
  loss
}

# A custom loss's value, or NA if it objects to its arguments.
try_loss <- function(loss, ...) {
  attempt <- function() as.double(without_draws(suppressMessages(loss$fun(...)), seed = 1))[1]
  tryCatch(try_or(attempt(), NA_real_), warning = function(warning) NA_real_)
}

# Whether a custom loss was written for the user's own two classes, and not for 0 and 1.
wants_labels <- function(loss, layout) {
  if (
    !setequal(layout$values, c("0", "1")) ||
      identical(as.character(layout$y_values), layout$values) && !is.factor(layout$y_values)
  ) {
    return(FALSE)
  }
  # On the target that it was written for, a loss tells good predictions from bad ones best.
  codes <- rep(1:2, 10)
  good <- cbind(c(0.1, 0.9)[codes] + seq(-0.05, 0.05, length.out = 20))
  score <- function(values) {
    vapply(list(values[codes], values[3 - codes]), try_loss, 1, loss = loss, good, NULL, layout)
  }
  scores <- cbind(score(as.double(layout$values)), score(layout$y_values))
  gaps <- scores[2, ] - scores[1, ]
  works <- is.finite(gaps) & abs(gaps) > 1e-9 * pmax(abs(scores[1, ]), abs(scores[2, ]))
  # A loss that looks for a level by its place gets the other class from 0 and 1, or the reverse.
  is_worse <- sign(gaps[1]) * (scores[1, 1] - scores[1, 2]) > 1e-9
  works[2] && (!works[1] || sign(gaps[1]) == sign(gaps[2]) && is_worse)
}

# Whether a custom loss gets a refit's two classes as 0 and 1, as it would from `as_explainer()`.
wants_codes <- function(loss, task, layout) {
  codes <- c("0", "1")
  !is.null(task$n_classes) &&
    length(layout$classes) == 2 &&
    !layout$gives_labels &&
    !setequal(layout$values, codes) &&
    !wants_labels(loss, replace(layout, "values", list(codes))) &&
    !is.na(try_loss(loss, rep(0:1, 10), cbind(1:20 / 21), NULL, layout))
}

# Whether a custom loss compares the model's predictions with the untransformed target by itself.
wants_given_scale <- function(loss, task, layout, probe) {
  at <- which(probe$is_real & !is.na(probe$predicted[, 1]))
  rows <- probe$rows[at]
  skill <- function(y) {
    score <- function(at) {
      try_loss(loss, y[rows], take(probe$predicted, at), task$weights[rows], layout)
    }
    abs(log(abs(score(rev(at)) / score(at))))
  }
  !is.null(task$given_y) &&
    !is.na(skill(task$given_y)) &&
    !isTRUE(skill(task$y) >= skill(task$given_y) / 2)
}

# The target of some rows, in the form that a loss in R takes.
observed_for <- function(loss, task, layout, rows) {
  y <- take(if (isTRUE(loss$takes_given)) task$given_y else task$y, rows)
  if (isTRUE(loss$takes_codes)) {
    return(class_codes(y, layout$values))
  }
  if (isTRUE(loss$takes_labels)) layout$y_values[class_codes(y, layout$values) + 1] else y
}

# Try a custom loss on the probe, to see which argument it evaluates first and whether it draws.
observe_loss <- function(loss, task, layout, probe) {
  order <- NULL
  seen <- function(name, value) {
    order <<- c(order, name)
    value
  }
  rows <- probe$rows
  trial <- function() {
    loss$fun(
      seen("y", observed_for(loss, task, layout, rows)),
      seen("predicted", probe$predicted),
      task$weights[rows],
      layout
    )
  }
  # If the loss is at fault, and not these few rows, it fails again in the run.
  quietly <- function() {
    try_or(suppressMessages(suppressWarnings(trial())))
  }
  loss$draws <- !took_draws(observe_draws(quietly()), numeric())
  loss$predicts_first <- identical(order[1], "predicted")
  loss
}
