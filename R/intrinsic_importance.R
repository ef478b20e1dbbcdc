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
#'   \eqn{j} in the explainer's data. For a factor or a curve, the standard deviation of what the
#'   variable adds to the linear predictor, which is the same thing. An interaction counts in full
#'   for each of its variables: the measure is the root of half the mean squared change in the
#'   predictor when a row takes the variable from another.
#' * `"oob"`, for ranger and randomForest fits with `keep.inbag = TRUE`: the mean over the trees of
#'   the rise in error when the variable is permuted among the tree's out-of-bag rows. The error is
#'   the mean of \eqn{(y - f)^2} or, for a classifier, of \eqn{(1 - p)^2} with \eqn{p} the tree's
#'   share for the true class. The explainer must hold the training rows, in order. There is no
#'   interval: the spread over the trees shrinks as trees are added, though no rows are.
#'
#' Dummies and other features made from one column count as that column. A feature that is made from
#' several, such as a principal component, is listed under its own name.
#'
#' @param explainer An explainer, from [as_explainer()] or `DALEX::explain()`.
#' @param measure A string: `"gain"`, `"splits"`, `"coefficient"` or `"oob"`. The default (`NULL`)
#'   is the gain for trees and the coefficient for linear models.
#' @inheritParams shap_values
#' @inheritParams model_parts
#' @inheritParams cv_importance
#' @return An importance result: a data frame with the columns of
#'   [summary()][summary.modelparts] and a `label`.
#' @export
#' @examples
#' explainer <- as_explainer(lm(mpg ~ wt + hp + qsec, mtcars), mtcars, "mpg")
#' intrinsic_importance(explainer, "coefficient")
intrinsic_importance <- function(
  explainer,
  measure = NULL,
  seed = NULL,
  threads = NULL,
  variable_groups = NULL
) {
  if (!is.null(measure)) {
    check_choice(measure, intrinsic_measures)
  }
  task <- new_task(explainer, needs_y = identical(measure, "oob"))
  measure_model(task, measure, check_seed(seed), resolve_threads(threads), variable_groups)
}

measure_model <- function(task, measure, seed, threads, variable_groups = NULL) {
  tryCatch(
    measure_fit(task, measure, seed, threads, variable_groups),
    modelparts_unreadable = function(error) {
      fail(
        "measure",
        c(
          "This model has no measure of its own here: {conditionMessage(error)}.",
          i = "{.fn model_parts} works on any model."
        )
      )
    }
  )
}

# The measures that suit each family of models, the default first.
family_measures <- list(trees = c("gain", "splits", "oob"), terms = "coefficient")

measure_fit <- function(task, measure, seed, threads, variable_groups) {
  inner <- local_inner_fit(task, threads)
  if (!is.null(variable_groups)) {
    groups <- resolve_players(inner$variables, variable_groups)
    inner[c("variables", "source")] <- list(names(groups), group_of_columns(groups)[inner$source])
  }
  reading <- inner$reading
  suited <- family_measures[[reading$family]] %||%
    unreadable("it is neither trees nor a linear model")
  measure <- measure %||% suited[1]
  if (!measure %in% suited) {
    kind <- if (reading$family == "trees") "trees" else "a linear model"
    engine <- reading$adapter$engine
    lacks_gain <- is.null(reading$gain %||% try_or(engine$gains(reading)))
    lacks_oob <- is.null(engine$bags$counts) || inherits(task$y, "Surv")
    suited <- setdiff(suited, c(if (lacks_gain) "gain", if (lacks_oob) "oob"))
    fail(
      "measure",
      c(paste0("{.val {measure}} does not apply to ", kind, "."), i = "Use {.or {.val {suited}}}.")
    )
  }
  is_share <- !is.null(reading$gain)
  by_variable <- function(values) {
    totals <- sums_by(values, inner$source, length(inner$variables))
    new_frame(
      variable = inner$variables,
      importance = if (is_share && any(totals > 0)) totals / sum(totals) else totals
    )
  }
  result <- function(title, statistics) {
    new_result(task$label, title, NULL, statistics, positive = task$positive, labels = task$labels)
  }
  switch(
    measure,
    gain = result(
      if (is_share) "Share of the gain" else "Gain",
      by_variable(reading$gain %||% reading$adapter$engine$gains(reading))
    ),
    splits = result(
      if (is_share) "Share of the splits" else "Splits",
      by_variable(checked(.Call(wrap__split_counts, reading$handle)))
    ),
    coefficient = result(
      "Standardised coefficient",
      new_frame(variable = inner$variables, importance = contribution_sizes(task, inner, threads))
    ),
    oob = oob_importance(task, inner, seed_or_draw(seed), threads)
  )
}

# The standard deviation of what each variable adds to a linear predictor, averaged over classes.
# `inner`: a list from `local_inner_fit()`.
contribution_sizes <- function(task, inner, threads) {
  model <- inner$reading$handle
  rows <- frame_of(task$data, spread_rows(nrow(task$data), max(1000, 2e7 %/% ncol(task$data))))
  features <- inner$encode(rows)
  is_finite <- is.finite(rowSums(checked(.Call(wrap__model_predict, model, features, 0, threads))))
  if (sum(is_finite) < 2) {
    fail("data", "The model predicts fewer than two of the rows.")
  }
  if (!all(is_finite) && features$n_rows == nrow(rows)) {
    features <- inner$encode(take_rows(rows, which(is_finite)))
  }
  who <- players(inner$source, length(inner$variables))
  shares <- rep(1 / features$n_rows, features$n_rows)
  spec <- list(
    method = "marginal",
    shares = shares,
    rows = seq_along(shares),
    part = 1,
    n_parts = 1
  )
  found <- checked(.Call(wrap__shap_exact, model, features, who, spec, threads))
  spread <- function(values) sqrt(colSums(values^2) / (nrow(values) - 1))
  sizes <- Reduce(`+`, lapply(found$values, spread)) / length(found$values)
  # Shapley values would share an interaction out among its variables.
  in_products <- lapply(inner$reading$products, function(term) unique(inner$source[term]))
  interacting <- setdiff(unlist(in_products[lengths(in_products) > 1]), NA)
  if (length(interacting) > 0) {
    sizes[interacting] <- interaction_sizes(inner, dense_values(features), interacting, threads)
  }
  sizes
}

# The spread of a linear predictor as one variable changes, from pairs of rows.
# `inner`: a list from `local_inner_fit()`.
interaction_sizes <- function(inner, features, variables, threads) {
  # Rows may be sorted, so neighbours would be no fair donors.
  n_rows <- min(nrow(features), 20000)
  features <- take(features, without_draws(sample.int(nrow(features), n_rows), seed = 1))
  n_donors <- min(n_rows - 1, ceiling(min(1e5, 1e7 / ncol(features)) / n_rows))
  rows <- rep(seq_len(n_rows), n_donors)
  donors <- (rows + rep(seq_len(n_donors), each = n_rows) - 1) %% n_rows + 1
  handle <- local_handle(checked(.Call(wrap__model_without_link, inner$reading$handle)))
  predict <- function(x) checked(.Call(wrap__model_predict, handle, engine_table(x), 0, threads))
  own <- take(predict(features), rows)
  size <- function(variable) {
    moved <- which(inner$source == variable)
    mixed <- take(features, rows)
    mixed[, moved] <- features[donors, moved]
    mean(sqrt(colMeans((predict(mixed) - own)^2) / 2))
  }
  vapply(variables, size, 1)
}
