# Whether a task's rows are those that its model was fitted on. Each fit shows what it can of them
# in a record, which is a list with any of these elements:
#
# * `y`, `x`, `fitted`, `names`: for each training row its target, its columns in a container, its
#   prediction and its name. `is_partial`: whether these are only some rows, and no fair sample.
# * `splits`: by column, single-precision numbers that it held in training.
# * `midpoints`: a function that gives, by column, numbers midway between two close ones in it.
# * `n`, `mean`, `variance`: the number of rows, and those of their target. `means`: by column.
# * `deviances`: mean deviances of a classifier on those rows, one of which is of its predictions.
# * `oob`: a forest's `n_trees`, what it `predicted` out of bag, and the `error` of that: the mean
#   squared error, the share of wrong labels, or the mean squared gap from 1 of the true class.
#   With labels, also the counts of their `confusion` matrix.
# * `fits`: a framework's inner fits. `is_processed`: whether its columns and theirs may differ from
#   the data's.

#' Whether some of a task's rows are, beyond reasonable doubt, its model's training rows
#' @param task A task.
#' @param predictor Its predictor.
#' @noRd
is_training <- function(task, predictor) {
  if (!is.null(task$held_out)) {
    return(!task$held_out)
  }
  records <- task_records(task, predictor)
  for (record in records) {
    verdict <- judge_record(record, task, predictor, is_alone = sum(is_of_fit(records)) == 1)
    if (!is.na(verdict)) {
      return(verdict)
    }
  }
  FALSE
}

#' @param records A list of records.
#' @noRd
is_of_fit <- function(records) vapply(records, function(record) is.null(record[["fits"]]), NA)

#' The records of a task's model and of the fits inside it, outermost first
#' @inheritParams is_training
#' @noRd
task_records <- function(task, predictor) {
  records <- records_of(task$model_call$model, task$adapter[["record"]])
  if (length(records) == 0 && task$origin == "user") {
    # The fits that the user's function has been seen to ask.
    fits <- lapply(utils::head(predictor$probe$answers, 3), function(answer) answer$reading$fit)
    records <- unlist(lapply(fits, records_of), FALSE)
  }
  is_processed <- task$origin == "user" && !is_known_code(task)
  for (at in seq_along(records)) {
    is_processed <- is_processed || isTRUE(records[[at]]$is_processed)
    records[[at]]$is_processed <- is_processed
  }
  records
}

#' @param model Any object.
#' @param read A function of the model that gives its record, or `NULL` for that of its package.
#' @noRd
records_of <- function(model, read = NULL) {
  read <- read %||% model_support(model)[["record"]] %||% frame_record
  # A fit may have been trimmed of whatever its predictions do not need.
  record <- try_or(Filter(length, read(model)))
  if (length(record) > 0) c(list(record), unlist(lapply(record[["fits"]], records_of), FALSE))
}

#' `TRUE` for training rows, `FALSE` for others, and `NA` if the record does not tell
#' @param record A record.
#' @inheritParams is_training
#' @param is_alone A flag: whether no other fit has a share in the predictions.
#' @noRd
judge_record <- function(record, task, predictor, is_alone) {
  layout <- predictor$layout
  y <- comparable_target(task, layout, record)
  if (has_same_totals(record, y, layout) || has_same_means(record, task$data)) {
    return(TRUE)
  }
  verdict <- NA
  if (!is.null(record[["y"]])) {
    record$y <- comparable_labels(record$y, layout)
    verdict <- judge_rows(record, task$data, y, predictor$probe)
  }
  if (is.na(verdict)) {
    verdict <- if (holds_splits(record, task$data)) TRUE else judge_midpoints(record, task$data)
  }
  if (is.na(verdict)) judge_errors(record, y, task, predictor, is_alone) else verdict
}

#' As `judge_record()`, from further predictions
#' @inheritParams judge_record
#' @param y A double vector: the task's target.
#' @noRd
judge_errors <- function(record, y, task, predictor, is_alone) {
  predict <- function(rows) {
    # Whatever the model has to say, it says again in the run.
    try_or(
      suppressMessages(suppressWarnings(predict_rows(predictor, task$data, rows))),
      matrix(NA_real_, length(rows), ncol(predictor$probe$predicted))
    )
  }
  is_forest <- !is.null(record[["oob"]]) && is_alone && gives_fits_predictions(task)
  is_found <- has_same_deviance(record, y, predictor$layout, predict) ||
    is_forest && beats_oob_error(record, y, predictor, predict)
  if (is_found) TRUE else NA
}

#' Whether no code of the user's can have made the predictions better than the fit's
#' @param task A task.
#' @noRd
gives_fits_predictions <- function(task) is_known_code(task) || !is.null(call_structure(task))

#' A task's target as plain numbers on the fit's scale, with classes counted from 0
#' @param task A task.
#' @param layout Its layout.
#' @param record A record.
#' @noRd
comparable_target <- function(task, layout, record) {
  if (layout$scale == "class") {
    return(class_codes(task$y, layout$values))
  }
  y <- first_numbers(task$y)
  if (task$origin != "user" || !is.numeric(record[["y"]]) || !isTRUE(min(y) >= 0)) {
    return(y)
  }
  # The user's function may undo a logarithm.
  scales <- list(identity, log, log1p)
  some <- y[spread_rows(length(y), 200)]
  trained <- coarse(first_numbers(take(record$y, spread_rows(NROW(record$y), 20000))))
  n_found <- vapply(scales, function(scale) sum(coarse(scale(some)) %in% trained), 1)
  scales[[which.max(n_found)]](y)
}

#' The record of a fit that keeps its model frame or its residuals, as `lm()` does
#' @param model Any object.
#' @param frame Any object: its model frame, if it has one.
#' @param fitted A vector or a matrix: its predictions for the training rows, or `NULL`.
#' @param y Their target, for want of a frame.
#' @noRd
frame_record <- function(
  model,
  frame = model[["model"]],
  fitted = model[["fitted.values"]],
  y = model[["y"]] %||% (fitted + model[["residuals"]])
) {
  if (!is.object(model) || !is.list(model) && !isS4(model)) {
    return(NULL)
  }
  record <- if (is.data.frame(frame) && identical(attr(attr(frame, "terms"), "response"), 1L)) {
    list(x = take_columns(frame, -1), y = .subset2(frame, 1), names = attr(frame, "row.names"))
  } else if (length(y) > 0) {
    list(y = y, names = rownames(fitted) %||% names(fitted) %||% names(y))
  }
  if (is.numeric(fitted) && NROW(fitted) == NROW(record$y)) {
    record$fitted <- fitted
  }
  weights <- if (is.data.frame(frame)) .subset2(frame, "(weights)")
  if (any(weights == 0)) lapply(record, take, weights != 0) else record
}
