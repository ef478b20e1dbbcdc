# Calling the user's `fit`, and making sure that it fits what the study is about.
#
# For a framework's model, the adapter's `framework$refitting` gives a list:
#
# * `fit`: a `function(model, training, study)` of this package. See `fit_model()`.
# * `packages`, `code`: what a worker must load for it, and the user's functions that it calls.

# How to fit a framework's model, or `NULL` for a function.
refitting_of <- function(fit, data) {
  if (is.function(fit) && length(formals(args(fit))) >= 2) {
    return(NULL)
  }
  describe <- if (has_adapter(fit)) adapter_of(fit)$framework$refitting
  if (is.null(describe)) {
    fail_argument(
      fit,
      "fit",
      "a function(data, y) that returns a model, a workflow, a parsnip specification or a learner",
      c(
        i = if (inherits(fit, "tune_results")) {
          "Give the workflow itself. {.fn tune::extract_workflow} gets it from
           {.fn tune::last_fit}, or from results that were made with {.code save_workflow = TRUE}."
        }
      )
    )
  }
  describe(column_names(data))
}

# Stop if `fit` cannot take the study's weights or offset.
check_fit_arguments <- function(study) {
  arguments <- if (is.function(study$fit)) names(formals(args(study$fit))) else "weights"
  if (!is.null(row_values(study$data)[["offset"]]) && !"offset" %in% arguments) {
    fail("offset", "There is an offset, so {.arg fit} must be a {.code function(data, y, offset)}.")
  }
  if (!is.null(study$weights) && !"weights" %in% arguments) {
    fail(
      "argument",
      c(
        "There are weights, so {.arg fit} must be a {.code function(data, y, weights)}.",
        i = "To weight only the loss, give {.arg fit} that argument and leave it unused."
      )
    )
  }
}

# `training`: a list of the training rows' `data`, `y`, `weights` and `values`, and the names of the
#   columns that are `removed`.
fit_model <- function(study, training, is_shuffled) {
  blame_removal <- function(error) {
    if (length(training$removed) > 0 && !inherits(error, "modelparts_error")) {
      stop_if_exhausted(error)
      fail(
        "fit",
        parent = error,
        c(
          "{.arg fit} fails without {.val {training$removed}}.",
          i = "If a recipe or a formula names the column, use {.code remove = FALSE}, which shuffles
               it and keeps its place. Or name none, as {.code y ~ .} and selectors such as
               {.fn all_numeric_predictors} do."
        )
      )
    }
  }
  withCallingHandlers(error = blame_removal, {
    if (is.function(study$fit)) {
      call_fit(study, training, is_shuffled)
    } else {
      lapply(study$refitting$packages, loadNamespace)
      study$refitting$fit(study$fit, training, study)
    }
  })
}

call_fit <- function(study, training, is_shuffled) {
  is_read <- FALSE
  target <- function() {
    is_read <<- TRUE
    training$y
  }
  extras <- list(weights = training$weights, offset = training$values[["offset"]])
  model <- call_predict(study$fit, training$data, target(), Filter(Negate(is.null), extras))
  check_target_use(study, model, is_read, is_shuffled)
  model
}

# Stop if a column has taken the place of the target that `fit` was given.
check_target_use <- function(study, model, is_read, is_shuffled) {
  predictors <- setdiff(column_names(study$data), study$target_copies)
  name <- intersect(names(formals(args(study$fit)))[2], predictors)
  if (length(name) > 0 && (!is_read || name %in% response_names(model))) {
    fail(
      "fit",
      c(
        "{.arg fit} mistakes the predictor {.val {name}} for the target.",
        i = "Rename that column, or write {.code function(data, target) lm(target ~ ., data)}."
      )
    )
  }
  if (is_shuffled && !is_read && length(study$target_copies) > 0) {
    fail(
      "fit",
      c(
        "{.arg fit} never uses its second argument, so it does not see the shuffled target.",
        i = "Give {.arg y} as the name of the target's column, and fit to that argument."
      )
    )
  }
}

# The variables on the left of a model's formula, if it has one.
response_names <- function(model) {
  terms <- try_or(stats::terms(model))
  if (inherits(terms, "formula") && length(terms) == 3) all.vars(terms[[2]])
}
