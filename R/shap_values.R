#' Shapley values
#'
#' `shap_values()` splits each prediction into one contribution for each variable.
#' `shap_importance()` gives their mean absolute values.
#'
#' Let \eqn{v(S)} be the mean prediction over the explainer's rows, with its weights, when the
#' variables in \eqn{S} are given the values of the row to explain. Then
#' \deqn{\phi_j = \sum_{S \not\ni j} \frac{|S|! \, (p - |S| - 1)!}{p!} \, (v(S \cup \{j\}) - v(S)).}
#' A row's values and the baseline add up to its prediction. Dummies and other features made from
#' one column count as that column. The engine and the framework never change what is estimated.
#'
#' @section Scale:
#' A model with a link, such as a glm or a booster, is explained before that link. For a softmax,
#' that is the log of a class's probability less its mean over the classes. Forests, SVMs, networks
#' with a hidden layer and ordinal models have no link. A survival model is explained by its risk
#' score, which is higher for an earlier event; the result says what that score is.
#'
#' Your own predict function is explained as it is. If it gives the model's own response, even
#' behind an encoder, `scale = "link"` works too, and is the default for `method = "tree_path"`.
#'
#' @section Exact and sampled values:
#' Values are exact for trees and sums of terms that the engine reads, on the scale before any link,
#' if each feature is made from one column. Trees use up to 10,000 background rows.
#'
#' They stay exact behind your own predict function, and the functions and S3 or R6 methods that it
#' calls, if its code does no more than these:
#'
#' * Select columns, and encode them with `as.matrix()`, `data.matrix()`, `model.matrix()`,
#'   `sparse.model.matrix()` or `xgb.DMatrix()`. Categories must be factors, and each term of a
#'   formula must be made from one column, row by row.
#' * Add up the predictions of one or more fits with constant weights, as in `(a + b) / 2`,
#'   `cbind(a, b) %*% weights` or `rowMeans(sapply(fits, predict, newdata))`. A mean of forests is
#'   such a sum; a mean of boosters' probabilities is not a sum of trees, and is sampled.
#'
#' Exact values of a large forest or booster take long, so each tree then draws a few background
#' rows of its own. The values are unbiased, add up, have a `std_error`, and err less than those of
#' 100 random background rows. The choice follows the sizes of the model and the data, and the draws
#' are the same in every call unless you set a `seed`. The baseline comes from the same draws. Give
#' `n_background`, such as `Inf`, for exact values.
#'
#' Any other values come from random orders of the variables, against 100 background rows that are
#' spread over the predictions. Each order is walked forwards and backwards, which leaves no
#' error from the orders if interactions involve at most two variables. The attribute `std_error`
#' covers the choice of both the orders and the background rows, though not a value so rare that
#' none of those holds it. Where that would pass the [limits on size][modelparts-limits],
#' `shap_importance()` explains fewer rows, and `shap_values()` takes fewer background rows.
#'
#' `method = "tree_path"` gives xgboost's and lightgbm's own values, for any trees that the engine
#' reads. An unknown variable then follows the training rows down each split, so the values also
#' reflect how those rows were correlated. Where a model does not keep their counts, as in
#' randomForest and by default in ranger, they come from the background. lightgbm's random forests
#' are explained as the mean of their trees, where lightgbm gives the sum.
#'
#' @param explainer An explainer, from [as_explainer()] or `DALEX::explain()`. `shap_importance()`
#'   also takes the result of `shap_values()`.
#' @param new_data A data frame or a matrix: the rows to explain. `NULL` for the explainer's.
#' @param method A string: `"marginal"` or `"tree_path"`.
#' @param scale `"link"`, `"response"`, or `NULL` for the default above.
#' @param weights A numeric vector with a case weight for each of the explainer's rows, or a
#'   column's name. They weight the background and, without `new_data`, the mean over the rows.
#'   `NULL` keeps the explainer's.
#' @param variables A character vector: the columns or groups to report. The others still get their
#'   share. `NULL` reports all.
#' @param variable_groups A named list of character vectors: columns that count as one variable.
#'   Groups cannot overlap, and each other column stays a variable of its own.
#' @param n_background A number: the most background rows, or `Inf` for all. `NULL` for the defaults
#'   above. Exact values are then exact for that sample.
#' @param B A number: the random orders for each background row. At least 2.
#' @param N A number: the most rows to explain, or `NULL` for all.
#' @inheritParams model_parts
#' @inheritParams cv_importance
#' @return `shap_values()` returns a matrix of rows by variables, with the attributes `baseline`,
#'   `scale` (`"link"` or `"response"`) and, for sampled values, `std_error`. With two classes it
#'   explains the positive one; with more, it returns a list with a matrix for each class. A row
#'   that the model cannot predict is `NA`.
#'
#'   `shap_importance()` returns an importance result, in which several classes are averaged. It
#'   has no intervals, since the spread over the rows misses the error of their shared background.
#' @seealso [plot.modelparts_shap()], [sage_importance()].
#' @export
#' @examples
#' train <- quakes[1:700, ]
#' test <- quakes[701:1000, ]
#' explainer <- as_explainer(lm(mag ~ stations * depth + long, train), test, "mag")
#' values <- shap_values(explainer, test[1:3, ])
#' values
#' rowSums(values) + attr(values, "baseline")
#' shap_importance(explainer, variable_groups = list(place = c("lat", "long")))
# nolint start: object_name_linter.
shap_values <- function(
  explainer,
  new_data = NULL,
  ...,
  method = "marginal",
  scale = NULL,
  variable_groups = NULL,
  n_background = NULL,
  B = 2,
  weights = NULL,
  positive = NULL,
  label = NULL,
  seed = NULL,
  engine = "auto",
  threads = NULL
) {
  given <- task_with_new_rows(explainer, new_data, list(...), weights, positive, label)
  job <- local_shap_job(given, c(as.list(environment()), N = Inf))
  shape <- c(nrow(job$rows), length(job$groups))
  width <- job$predictor$width
  check_memory(16 * prod(shape, width), job$rows, "Explain fewer rows at a time.")
  blank <- function(...) {
    matrix(NA_real_, shape[1], shape[2], dimnames = list(job$row_names, names(job$groups)))
  }
  whole <- list(
    values = lapply(seq_len(width), blank),
    baseline = matrix(NA_real_, shape[1], width)
  )
  explain_rows(job, function(rows, players, found) {
    whole$baseline[rows, ] <<- found$baseline
    for (name in intersect(c("values", "std_error"), names(found))) {
      whole[[name]] <<- whole[[name]] %||% lapply(seq_len(width), blank)
      for (output in seq_len(width)) {
        whole[[name]][[output]][rows, ] <<- 0
        whole[[name]][[output]][rows, players] <<- found[[name]][[output]]
      }
    }
  })
  shap_result(whole, job)
}

#' @rdname shap_values
#' @export
shap_importance <- function(
  explainer,
  new_data = NULL,
  ...,
  method = "marginal",
  scale = NULL,
  variables = NULL,
  variable_groups = NULL,
  N = 1000,
  n_background = NULL,
  B = 2,
  weights = NULL,
  positive = NULL,
  label = NULL,
  seed = NULL,
  engine = "auto",
  threads = NULL
) {
  # nolint end
  if (inherits(explainer, "modelparts_shap")) {
    check_dots(as.list(match.call())[-(1:2)], c("variables", "label"), character())
    return(mean_absolute_shap(explainer, variables, label))
  }
  given <- task_with_new_rows(explainer, new_data, list(...), weights, positive, label)
  job <- local_shap_job(given, as.list(environment()))
  job$may_skip_rows <- missing(N)
  shown <- reported_variables(variables, names(job$groups))
  # The values of wide data are too many to keep.
  sizes <- NULL
  last_row <- 0
  n_skipped <- NULL
  explain_rows(job, function(rows, players, found) {
    before <- if (rows[1] > last_row && identical(found$n_skipped, n_skipped)) sizes
    n_skipped <<- found$n_skipped
    last_row <<- max(rows)
    new <- sum_sizes(found$values, job$about$weights[rows])
    new$sums <- replace(numeric(length(job$groups)), players, new$sums)
    sizes <<- if (is.null(before)) new else Map(`+`, before, new)
  })
  about <- c(job$about, list(scale = job$scale, output = job$predictor$layout$positive))
  importance_of_sizes(sizes, names(job$groups), nrow(job$rows) - sum(n_skipped), about, shown)
}
