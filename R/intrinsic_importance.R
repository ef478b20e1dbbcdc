intrinsic_measures <- c("gain", "splits", "coefficient", "oob")

#' Importance that is particular to a kind of model
#'
#' These measures come from the fitted model itself. They are quick, but `"gain"` and `"splits"`
#' describe the training data and favour columns with many distinct values. See
#' `vignette("pitfalls", "modelparts")`.
#'
#' * `"gain"`, for trees: the loss or Gini reduction of a variable's splits, as the model's package
#'   reports it. ranger must be fitted with `importance = "impurity"` and, for a regression, without
#'   missing values, on which its gains are wrong.
#' * `"splits"`, for trees: how many splits use the variable. xgboost and lightgbm report this and
#'   the gain as shares of the total, and so does this function.
#' * `"coefficient"`, for linear models: \eqn{|\beta_j|} times the standard deviation of column
#'   \eqn{j} in the explainer's data. For a factor, a curve or an interaction, the standard
#'   deviation of what the variable adds to the linear predictor, which is the same thing.
#' * `"oob"`, for ranger and randomForest fits with `keep.inbag = TRUE`: the mean over the trees of
#'   the rise in error when the variable is permuted among the tree's out-of-bag rows. The error is
#'   the mean of \eqn{(y - f)^2} or, for a classifier, of \eqn{(1 - p)^2} with \eqn{p} the tree's
#'   share for the true class. The explainer must hold the training rows, in order.
#'
#' Dummies and other features made from one column count as that column.
#'
#' @param measure A string: `"gain"`, `"splits"`, `"coefficient"` or `"oob"`. The default (`NULL`)
#'   is the gain for trees and the coefficient for linear models.
#' @inheritParams model_parts
#' @inheritParams cv_importance
#' @return An importance result: a data frame with the columns of
#'   [summary()][summary.modelparts] and a `label`.
#' @export
#' @examples
#' explainer <- as_explainer(lm(mpg ~ wt + hp + qsec, mtcars), mtcars, "mpg")
#' intrinsic_importance(explainer, "coefficient")
intrinsic_importance <- function(explainer, measure = NULL, seed = NULL, threads = NULL) {
  if (!is.null(measure)) {
    check_choice(measure, intrinsic_measures)
  }
  task <- new_task(explainer, needs_y = identical(measure, "oob"))
  measure_model(task, measure, check_seed(seed), resolve_threads(threads))
}

#' @param task A task.
#' @param measure A string, or `NULL`.
#' @param seed A whole number, or `NULL`.
#' @param threads A count.
#' @noRd
measure_model <- function(task, measure, seed, threads) {
  reading <- read_native(task, "native", threads)
  if (!is.null(reading$reason)) {
    fail(
      "measure",
      c(
        "This model has no measure of its own here: {reading$reason}.",
        i = "{.fn model_parts} works on any model."
      )
    )
  }
  local_handle(reading$handle)
  is_trees <- reading$family == "trees"
  measure <- measure %||% if (is_trees) "gain" else "coefficient"
  suited <- if (is_trees) setdiff(intrinsic_measures, "coefficient") else "coefficient"
  if (!measure %in% suited) {
    kind <- if (is_trees) "trees" else "a linear model"
    fail(
      "measure",
      c(paste0("{.val {measure}} does not apply to ", kind, "."), i = "Use {.or {.val {suited}}}.")
    )
  }
  variables <- column_names(task$data)
  is_share <- !is.null(reading$gain)
  by_column <- function(values) {
    totals <- vapply(split_by_index(values, reading$source, length(variables)), sum, 1)
    new_frame(
      variable = variables,
      importance = if (is_share && any(totals > 0)) totals / sum(totals) else totals
    )
  }
  result <- function(title, statistics, method = NULL, ...) {
    new_result(task$label, title, method, statistics, ...)
  }
  switch(
    measure,
    gain = result(if (is_share) "Share of the gain" else "Gain", by_column(feature_gains(reading))),
    splits = result(
      if (is_share) "Share of the splits" else "Splits",
      by_column(checked(.Call(wrap__split_counts, reading$handle)))
    ),
    coefficient = result(
      "Standardised coefficient",
      new_frame(variable = variables, importance = contribution_sizes(task, reading, threads))
    ),
    oob = oob_importance(task, reading, seed_or_draw(seed), threads)
  )
}

#' Each feature's gain, as its package reports it
#' @param reading A reading of trees.
#' @noRd
feature_gains <- function(reading) {
  fit <- reading$fit
  if (inherits(fit, "ranger")) {
    check_ranger_gains(fit)
  }
  by_name <- function(gains) {
    replace(numeric(length(reading$features)), match(names(gains), reading$features), gains)
  }
  reading$gain %||%
    switch(
      utils::tail(class(fit), 1),
      ranger = ,
      rpart = by_name(fit$variable.importance),
      randomForest = as.matrix(fit$importance)[, NCOL(fit$importance)],
      gbm = gbm::relative.influence(fit, reading$n_trees / reading$n_outputs)
    )
}

#' The standard deviation of what each column adds to a linear predictor, averaged over classes
#' @param task A task.
#' @param reading Its reading.
#' @param threads A count.
#' @noRd
contribution_sizes <- function(task, reading, threads) {
  rows <- frame_of(task$data, spread_rows(nrow(task$data), max(1000, 2e7 %/% ncol(task$data))))
  rows <- frame_of(rows, which(is.finite(rowSums(predict_native(reading, rows, threads)))))
  if (nrow(rows) < 2) {
    fail("data", "The model predicts fewer than two of the rows.")
  }
  features <- reading$encode(rows)
  found <- checked(.Call(
    wrap__shap_exact,
    reading$handle,
    features,
    features,
    players(reading, ncol(rows)),
    threads
  ))
  Reduce(`+`, lapply(found$values, function(values) sqrt(colSums(values^2) / (nrow(rows) - 1)))) /
    reading$n_outputs
}

#' @param task A task.
#' @param reading Its reading.
#' @param seed A whole number.
#' @param threads A count.
#' @noRd
oob_importance <- function(task, reading, seed, threads) {
  fit <- reading$fit
  bags <- fit$inbag.counts %||% fit[["inbag"]]
  if (!inherits(fit, c("ranger", "randomForest")) || is.null(bags)) {
    fail(
      "measure",
      c(
        "{.val oob} needs a forest that kept its bags.",
        i = "Fit ranger or randomForest with {.code keep.inbag = TRUE}."
      )
    )
  }
  bags <- engine_table(bags, if (is.list(bags)) length(bags[[1]]) else nrow(bags))
  check_training_rows(task, reading, bags)
  y <- if (reading$n_outputs > 1) forest_classes(task, reading$classes) else as.double(task$y)
  rises <- checked(.Call(
    wrap__oob_rises,
    reading$handle,
    reading$encode(task$data),
    y,
    bags,
    players(reading, ncol(task$data)),
    seed,
    threads
  ))
  rises <- rises[, !is.na(rises[1, ]), drop = FALSE]
  statistics <- new_frame(
    variable = column_names(task$data),
    importance = rowMeans(rises),
    std_error = checked(.Call(wrap__resampled_std_errors, rises, 0)),
    p_value = NA_real_
  )
  new_result(
    task$label,
    "Out-of-bag error, rise after permutation",
    paste("Mean over", counted(ncol(rises)), "trees"),
    statistics,
    df = ncol(rises) - 1,
    error = "Intervals cover the choice of trees only, and shrink as trees are added."
  )
}

#' Each row's class as an index, from 0, into a forest's outputs
#' @param task A task.
#' @param classes A character vector: the class of each output.
#' @noRd
forest_classes <- function(task, classes) {
  values <- observed_classes(task$y)
  names <- if (length(task$classes) == 2 && is.numeric(task$y)) task$classes else values
  at <- match_classes(names, classes)
  if (is.null(at) && !is.factor(task$y) && length(values) == 2) {
    at <- match_classes(task$adapter$classes, classes)
  }
  (at %||% match_columns_to_classes(names, classes))[class_codes(task$y, values) + 1] - 1
}

#' Stop unless the data give the out-of-bag predictions that the forest recorded
#' @param task A task.
#' @param reading Its reading.
#' @param bags The engine's table of bags.
#' @noRd
check_training_rows <- function(task, reading, bags) {
  fit <- reading$fit
  rows <- seq_len(min(nrow(task$data), 50))
  is_same <- bags$n_rows == nrow(task$data) && !anyNA(task$y)
  recorded <- take(fit$predictions %||% fit$votes %||% fit$predicted, if (is_same) rows else 1)
  if (is_same && length(recorded) > 0 && is.null(fit$coefs)) {
    found <- checked(.Call(
      wrap__oob_predictions,
      reading$handle,
      reading$encode(take_rows(task$data, rows)),
      bags
    ))
    gaps <- if (reading$n_outputs == 1) {
      abs(found - recorded) / max(abs(recorded), 1e-300, na.rm = TRUE)
    } else if (is.matrix(recorded)) {
      abs(apply(found, 1, max) - apply(recorded / rowSums(recorded), 1, max))
    } else {
      apply(found, 1, max) - found[cbind(rows, match(as.character(recorded), reading$classes))]
    }
    is_same <- all(gaps < 1e-8, na.rm = TRUE)
  }
  if (!is_same) {
    fail(
      "data",
      c(
        "{.val oob} needs the rows that the forest was fitted on, in the same order.",
        i = "For other rows, use {.fn model_parts}."
      )
    )
  }
}
