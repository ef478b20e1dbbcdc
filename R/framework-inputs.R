# Objects of a framework that hold more than a model, or more than rows.

#' What the first two arguments of `as_explainer()` hold
#' @param model,data Any objects.
#' @return A list of the `model` and the `data`, and perhaps `roles`, `labels` and `held_out`.
#' @noRd
unpack_inputs <- function(model, data) {
  if (inherits(model, "tune_results")) {
    inputs <- unpack_last_fit(model)
    return(if (is.null(data)) inputs else unpack_inputs(inputs$model, data))
  }
  if (inherits(model, "ResampleResult")) {
    return(unpack_inputs(only_learner(model), data %||% model))
  }
  if (inherits(data, "ResampleResult")) {
    return(c(unpack_inputs(model, test_task(model, data)), held_out = TRUE))
  }
  if (inherits(data, "Task")) {
    return(c(list(model = with_train_task(model, data)), unpack_task(data)))
  }
  if (is.null(data)) {
    fail("argument", "{.arg data} is required: the rows to explain the model on.")
  }
  list(model = model, data = data)
}

#' As `unpack_inputs()`, for a result of tune
#' @param result A `tune_results` object.
#' @noRd
unpack_last_fit <- function(result) {
  if (!inherits(result, "last_fit")) {
    fail(
      "model",
      c(
        "These results of tuning or resampling hold no final model.",
        i = "Pass the result of {.fn tune::last_fit}, after {.fn tune::finalize_workflow} if you
             tuned. Or give the workflow and the resamples to {.fn cv_importance}."
      )
    )
  }
  rlang::check_installed(c("rsample", "workflows"), "to read the result of `last_fit()`.")
  model <- .subset2(result, ".workflow")[[1]]
  if (!inherits(model, "workflow") || !workflows::is_trained_workflow(model)) {
    fail(
      "model",
      c("This {.fn last_fit} holds no fitted workflow.", i = "See {.fn tune::show_notes} for why.")
    )
  }
  data <- rsample::assessment(.subset2(result, "splits")[[1]])
  roles <- roles_of(model, data)
  # The user did not choose these columns, so those that the workflow ignores are no variables.
  aside <- setdiff(names(data), c(roles$outcome, roles$predictors))
  list(model = model, data = data, roles = list(aside = aside), held_out = TRUE)
}
