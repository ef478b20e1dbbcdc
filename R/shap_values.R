#' Shapley values
#'
#' `shap_values()` splits each prediction into one contribution for each variable.
#' `shap_importance()` gives their mean absolute values.
#'
#' With \eqn{v(S)} the mean prediction when only the variables in \eqn{S} have the row's values,
#' \deqn{\phi_j = \sum_{S \not\ni j} \frac{|S|! \, (p - |S| - 1)!}{p!} \, (v(S \cup \{j\}) - v(S)).}
#' A row's values and the baseline add up to its prediction. How the mean is taken depends on the
#' model:
#'
#' | Model | Method | Scale |
#' |---|---|---|
#' | Trees that the engine reads | Exact TreeSHAP, as in xgboost and lightgbm | Before the link |
#' | Sums of terms that it reads | Exact, over all of the explainer's rows | Before the link |
#' | Any other, or `engine = "predict"` | Random orders over `n_background` rows | Response |
#'
#' Exact values need each of the model's features to be made from one column. Your own predict
#' function is explained as it is, by random orders, unless you ask for `engine = "native"` and it
#' does no more than call `predict()`.
#'
#' TreeSHAP weights a tree's branches by the training rows that took them. Where the model does not
#' keep those counts, as in randomForest and by default in ranger, they come from up to 10,000 rows
#' of the explainer's data. Each random order is walked forwards and backwards, which is exact for a
#' model whose interactions involve at most two variables; the standard error covers the choice of
#' orders. Dummies and other features made from one column count as that column.
#'
#' @param explainer An explainer, from [as_explainer()] or `DALEX::explain()`. `shap_importance()`
#'   also takes the result of `shap_values()`.
#' @param new_data A data frame or a matrix: the rows to explain. `NULL` uses the explainer's.
#' @param n_background A whole number: the background rows for random orders.
#' @param B A whole number of at least 2: the random orders for each background row.
#' @param N A number: the most rows to average over. `NULL` uses all of them.
#' @inheritParams model_parts
#' @inheritParams cv_importance
#' @return `shap_values()` returns a matrix of rows by variables, with the attributes `baseline`,
#'   `scale` (`"link"` or `"response"`) and, for random orders, `std_error`. With two classes it
#'   explains the positive one; with more, it returns a list with a matrix for each class. A row
#'   that the model cannot predict is `NA`.
#'
#'   `shap_importance()` returns an importance result, in which several classes are averaged. It
#'   has no intervals, since the spread over the rows misses the error of their shared background.
#' @seealso [plot.modelparts_shap()].
#' @export
#' @examples
#' train <- quakes[1:700, ]
#' test <- quakes[701:1000, ]
#' explainer <- as_explainer(lm(mag ~ stations * depth + long, train), test, "mag")
#' values <- shap_values(explainer, test[1:3, ])
#' values
#' rowSums(values) + attr(values, "baseline")
#'
#' shap_importance(explainer)
# nolint start: object_name_linter.
shap_values <- function(
  explainer,
  new_data = NULL,
  ...,
  n_background = 100,
  B = 2,
  seed = NULL,
  engine = "auto",
  threads = NULL
) {
  given <- task_with_new_rows(explainer, new_data, list(...))
  explain_rows(given, new_data, Inf, n_background, B, seed, engine, threads)
}

#' @rdname shap_values
#' @export
shap_importance <- function(
  explainer,
  new_data = NULL,
  ...,
  N = 1000,
  n_background = 100,
  B = 2,
  seed = NULL,
  engine = "auto",
  threads = NULL
) {
  # nolint end
  if (inherits(explainer, "modelparts_shap")) {
    check_dots(as.list(match.call())[-(1:2)], own = character())
    return(mean_absolute_shap(explainer))
  }
  given <- task_with_new_rows(explainer, new_data, list(...))
  mean_absolute_shap(explain_rows(
    given,
    new_data,
    check_sample_size(N),
    n_background,
    B,
    seed,
    engine,
    threads
  ))
}

#' @param given A list from `task_with_new_rows()`.
#' @param sample_size A count: the most rows to explain.
#' @param repeats Any object: `B` as the user gave it.
#' @inheritParams shap_values
#' @noRd
explain_rows <- function(
  given,
  new_data,
  sample_size,
  n_background,
  repeats,
  seed,
  engine,
  threads
) {
  options <- list(
    n_background = check_count(n_background),
    repeats = check_count(repeats, 2, limits$rounds, "B"),
    threads = resolve_threads(threads)
  )
  task <- given$task
  rows <- given$rows
  predictor <- local_plain_predictor(task, engine, options$threads)
  # Exact values of all rows need no random numbers, and take none.
  options$seed <- if (nrow(rows) > sample_size) seed_or_draw(seed) else check_seed(seed)
  chosen <- if (nrow(rows) > sample_size) {
    sort(without_draws(sample.int(nrow(rows), sample_size), options$seed))
  } else {
    seq_len(nrow(rows))
  }
  about <- list(
    label = task$label,
    weights = if (is.null(new_data)) task$weights[chosen],
    names = list(rownames(new_data %||% rows)[chosen], column_names(rows)),
    remark = predictor$remark
  )
  rows <- frame_of(rows, chosen)
  check_limit(
    prod(dim(rows), ncol(predictor$probe$predicted)),
    "result_rows",
    "Shapley values",
    "Explain fewer rows at a time."
  )
  task <- with_predictable_rows(task, predictor)
  # The user's own function is explained as it is, and not before the model's link.
  found <- if (task$origin != "user" || engine == "native") exact_shap(predictor, task, rows)
  found <- found %||% sampled_shap(predictor, task, rows, options)
  shap_result(found, c(about, list(values = numeric_values(rows))), output_names(predictor))
}

#' @param predictor A predictor.
#' @param task Its task.
#' @param rows A container: the rows to explain.
#' @return A list: the `values` and the `baseline` of each output, and their `scale`. `NULL` if the
#'   predictor has no exact values.
#' @noRd
exact_shap <- function(predictor, task, rows) {
  known <- setdiff(seq_len(nrow(rows)), unpredictable_rows(predictor, rows))
  found <- exact_shapley(
    predictor,
    task$data,
    if (length(known) > 0) frame_of(rows, known) else take_rows(task$data, 1:2)
  )
  if (is.null(found)) {
    return(NULL)
  }
  if (!all(is.finite(found$baseline))) {
    fail(
      "prediction_missing",
      "The model's mean prediction on the explainer's data is not a finite number."
    )
  }
  at <- match(seq_len(nrow(rows)), known)
  suspects <- known[is.na(rowSums(found$values[[1]]))[seq_along(known)]]
  at[unpredictable_rows(predictor, rows, suspects)] <- NA
  if (anyNA(at)) {
    found$values <- lapply(found$values, take, at)
  }
  found
}
