# Objects of a framework that hold more than a model, or more than rows.

# What the first two arguments of `as_explainer()` hold.
# Gives a list of the `model` and the `data`, and perhaps `roles`, `labels`, `held_out` and whether
# the split `is_grouped`.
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

# What the `data` and the `folds` of a method that refits hold.
# Gives a list of the `data` and the `folds`, and perhaps `roles`, `labels`, an mlr3 `task`, whether
# a split `is_grouped`, and each row's `cluster`.
unpack_resamples <- function(data, folds = NULL) {
  if (inherits(data, c("rset", "rsplit"))) {
    fail(
      "argument",
      c(
        "{.arg data} must hold rows, not resamples.",
        i = if (missing(folds)) {
          "Give the data frame that they were made from."
        } else {
          "Give these by name, as {.arg folds}."
        }
      )
    )
  }
  if (inherits(folds, "initial_validation_split")) {
    folds <- rsample::validation_set(folds)
  }
  data <- data %||% rsample_splits(folds)[[1]]$data
  if (is.null(data)) {
    unless <- if (!missing(folds)) ", unless rsample's {.arg folds} hold it"
    fail("argument", paste0("{.arg data} is required", unless, "."))
  }
  inputs <- if (inherits(data, "Task")) c(unpack_task(data), task = data) else list(data = data)
  inputs$data <- check_data(inputs$data)
  splits <- rsample_splits(folds)
  if (is.null(splits)) {
    return(c(inputs, list(folds = folds)))
  }
  c(
    inputs,
    list(
      folds = rsample_folds(splits, inputs$data),
      cluster = rsample_groups(folds),
      is_grouped = has_grouped_splits(splits)
    )
  )
}

# As `unpack_inputs()`, for a result of tune.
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
  splits <- rsample_splits(result)
  data <- rsample::assessment(splits[[1]])
  roles <- roles_of(model, data)
  # The user did not choose these columns, so those that the workflow ignores are no variables.
  aside <- setdiff(names(data), c(roles$outcome, roles$predictors))
  list(
    model = model,
    data = data,
    roles = list(aside = aside),
    held_out = TRUE,
    is_grouped = has_grouped_splits(splits)
  )
}
