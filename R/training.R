# Whether a task's rows are held out from its model's training rows. A verdict is `TRUE`, `FALSE`,
# or `NA` if nothing tells.

# The line that says why a task's rows allow no intervals, or `NULL` if they are held out.
# If the code `is_pooled` over the rows, the fit gets other values for the same rows.
why_not_held_out <- function(task, predictor, is_pooled = FALSE) {
  verdict <- task$held_out %||% (judge_task(task, predictor) && (!is_pooled || NA))
  why <- if (isFALSE(task$held_out)) {
    paste(
      "held_out = FALSE says that the model was fitted on these rows.",
      "Use other rows with held_out = TRUE, or cv_importance()."
    )
  } else if (isFALSE(verdict)) {
    paste(
      "the model seems to have been fitted on these rows. Use other rows or cv_importance(), or",
      "pass held_out = TRUE if they are new."
    )
  } else if (is.na(verdict)) {
    paste(
      "the model does not show whether it was fitted on these rows.",
      "If it was not, pass held_out = TRUE."
    )
  }
  if (!is.null(why)) paste("No intervals or p-values:", why)
}

judge_task <- function(task, predictor) {
  frame <- environment()
  inner_calls <- function() observed_calls(task, predictor, frame)
  if (!is_packages_function(task)) {
    return(judge_calls(inner_calls(), task))
  }
  y <- if (predictor$layout$scale %in% c("number", "survival")) first_numbers(task$y)
  call <- list(model = task$model_call$model, data = task$data, y = y)
  judge_call(call, task, inner_calls(), task$adapter[["record"]])
}

# Rows are held out if they are for each of the models that were asked.
judge_calls <- function(calls, task) {
  calls <- Filter(function(call) !inherits(call$model, preprocessors), calls)
  verdicts <- vapply(calls, function(call) judge_call(call, task, call[["inner"]]), NA)
  if (length(calls) > 0) all(verdicts) else NA
}

# These have a `predict()` too, but know no target.
preprocessors <- c("dummyVars", "prcomp", "preProcess", "princomp")

# `inner` has the calls that a framework or a wrapper made in turn. It is evaluated only if needed.
judge_call <- function(call, task, inner, read = NULL) {
  record <- record_of(call$model, read)
  x <- call[["data"]]
  if (!is.null(record[["inputs"]]) && !is.null(x)) {
    answered <- function() if (length(inner) == 1) inner[[1]] else call[names(call) == "values"]
    some <- function() take_rows(x, spread_rows(nrow(x), n_compared))
    x <- try_or(without_draws(suppressWarnings(record$inputs(some(), answered()))))
  }
  trained_y <- finish_values(call[["finish"]], first_numbers(record[["y"]]) %||% numeric(), NULL)
  verdicts <- c(
    judge_rows(x, record[["x"]]),
    judge_rows(cbind(y = call[["y"]]), cbind(y = trained_y))
  )
  if (!all(is.na(verdicts))) {
    return(if (length(unique(stats::na.omit(verdicts))) == 1) any(verdicts, na.rm = TRUE) else NA)
  }
  verdict <- judge_forest(record[["forest"]], call, task$n_given)
  if (is.na(verdict)) {
    verdict <- judge_calls(inner, task)
  }
  if (is.na(verdict) && has_other_names(task, record)) TRUE else verdict
}
