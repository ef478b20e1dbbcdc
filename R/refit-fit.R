# Calling the user's `fit`, and making sure that it fits what the study is about.

#' Stop if `fit` cannot take the study's weights or offset
#' @param study A study.
#' @noRd
check_fit_arguments <- function(study) {
  arguments <- names(formals(args(study$fit)))
  if (!is.null(row_values(study$data)[["offset"]]) && !"offset" %in% arguments) {
    fail("offset", "There is an offset, so {.arg fit} must be a {.code function(data, y, offset)}.")
  }
  if (!is.null(study$weights) && !"weights" %in% arguments) {
    fail(
      "argument",
      c(
        "There are weights, so {.arg fit} must be a {.code function(data, y, weights)}.",
        i = "To weight only the loss, give it that argument and leave it unused."
      )
    )
  }
}

#' @param study A study.
#' @param training A list of the training rows' `data`, `y`, `weights` and `values`.
#' @param is_shuffled A flag: whether `y` is shuffled.
#' @noRd
fit_model <- function(study, training, is_shuffled) {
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

#' Stop if a column has taken the place of the target that `fit` was given
#' @param study A study.
#' @param model What `fit` returned.
#' @param is_read A flag: whether `fit` evaluated its second argument.
#' @param is_shuffled A flag: whether that was shuffled.
#' @noRd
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

#' The variables on the left of a model's formula, if it has one
#' @param model Any object.
#' @noRd
response_names <- function(model) {
  terms <- try_or(stats::terms(model))
  if (inherits(terms, "formula") && length(terms) == 3) all.vars(terms[[2]])
}
