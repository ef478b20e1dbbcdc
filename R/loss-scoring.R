# Scoring one set of predictions, in Rust or in R.

#' A loss on all of a task's rows, with each row's influence if the loss has one
#' @param loss A loss.
#' @param task A task, or a list of its `y` and `weights`.
#' @param layout Its layout.
#' @param predicted A double matrix.
#' @noRd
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

#' A loss that runs in R, on some of a task's rows
#' @param loss A loss with a `fun`.
#' @param task A task.
#' @param layout Its layout.
#' @param rows An integer vector: the rows whose targets the predictions meet.
#' @param predicted A double matrix.
#' @noRd
score_in_r <- function(loss, task, layout, rows, predicted) {
  value <- loss$fun(take(task$y, rows), predicted, task$weights[rows], layout)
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

#' Try a custom loss on the probe, to see which argument it evaluates first and whether it draws
#' @param loss A loss.
#' @param task A task.
#' @param layout Its layout.
#' @param probe A list: some `rows` of the task, and what is `predicted` for them.
#' @noRd
observe_loss <- function(loss, task, layout, probe) {
  if (!is.null(loss$predicts_first)) {
    return(loss)
  }
  order <- NULL
  seen <- function(name, value) {
    order <<- c(order, name)
    value
  }
  rows <- probe$rows
  trial <- function() {
    loss$fun(
      seen("y", take(task$y, rows)),
      seen("predicted", probe$predicted),
      task$weights[rows],
      layout
    )
  }
  # If the loss is at fault, and not these few rows, it fails again in the run.
  quietly <- function() {
    tryCatch(suppressMessages(suppressWarnings(trial())), error = function(error) NULL)
  }
  loss$draws <- !took_draws(observe_draws(quietly()), numeric())
  loss$predicts_first <- identical(order[1], "predicted")
  loss
}
