# The cases of scale.R. Each has a shape, and a `prepare` that makes the data of that shape and
# gives them with the call to measure.

source("bench/workloads.R")
library(modelparts)

sparse_table <- function(n_rows, n_columns) {
  names <- list(NULL, paste0("x", seq_len(n_columns)))
  x <- Matrix::rsparsematrix(n_rows, n_columns, 0.01, dimnames = names)
  list(x = x, y = Matrix::rowSums(x[, 1:20]) + rnorm(n_rows))
}

new_case <- function(shape, prepare) list(shape = shape, prepare = prepare)

# model_parts() on all the rows of large data.
large_case <- function(kind, shape) {
  new_case(shape, function(n_rows, n_columns) {
    is_sparse <- kind == "xgboost, sparse"
    test <- if (is_sparse) sparse_table(n_rows, n_columns) else simulate(n_rows, n_columns)
    train <- if (is_sparse) test else simulate(2000, n_columns)
    model <- switch(
      kind,
      glmnet = glmnet::glmnet(train$x, train$y, alpha = 0, lambda = 0.1),
      "function" = function(x) x[, 1] * x[, 2],
      "lightgbm, DALEX" = fit_lightgbm(100, objective = "regression")(train$x, train$y),
      fit_xgboost(100, max_depth = 6)(train$x, train$y)
    )
    explainer <- if (kind == "lightgbm, DALEX") {
      # Such a function copies the data, which takes up some of the bound.
      as_matrix <- function(model, newdata) predict(model, as.matrix(newdata))
      workload(model, as.data.frame(test$x), test$y, predict_function = as_matrix)$explainer
    } else {
      as_explainer(model, test$x, test$y)
    }
    rounds <- if (kind == "function") 1 else 10
    list(x = test$x, run = function() model_parts(explainer, N = NULL, B = rounds, threads = 2))
  })
}

dense_shapes <- list(c(1e5, 20), c(1e6, 20), c(2000, 500), c(2000, 5000))
large_shapes <- list(
  glmnet = dense_shapes,
  xgboost = dense_shapes,
  "lightgbm, DALEX" = list(c(1e6, 20)),
  "function" = list(c(1e5, 20), c(1e6, 20)),
  "xgboost, sparse" = list(c(2e4, 500), c(2e4, 5000))
)

# Ridge regression reads every column, and boosting only some.
fit_ridge <- function(data, y) {
  family <- if (is.factor(y)) "multinomial" else "gaussian"
  glmnet::glmnet(data, y, family, alpha = 0, lambda = 1)
}

explain_with <- function(fit, x, y) {
  rows <- seq_len(min(nrow(x), 2000))
  as_explainer(fit(x[rows, ], y[rows]), x, y, held_out = TRUE)
}

# Each of these gives a function of the data and the target, which gives the call.
on_model <- function(method, ..., fit = fit_xgboost(30, max_depth = 4), as_target = identity) {
  function(x, y) {
    explainer <- explain_with(fit, x, as_target(y))
    function() method(explainer, ..., threads = 2)
  }
}

on_refits <- function(method, ...) {
  function(x, y) function() method(fit_ridge, x, y, ..., threads = 2)
}

on_results <- function(method) {
  function(x, y) {
    explainer <- explain_with(fit_ridge, x, y)
    results <- lapply(1:2, function(seed) model_parts(explainer, seed = seed))
    function() method(results[[1]], results[[2]])
  }
}

by_subgroup <- function(explainer, ...) {
  model_parts(explainer, by = rep_len(1:50, nrow(explainer$data)), ...)
}

of_rows <- function(method, n_rows) {
  function(explainer, ...) method(explainer, explainer$data[seq_len(n_rows), , drop = FALSE], ...)
}

calls <- list(
  model_parts = on_model(model_parts, fit = fit_ridge),
  "model_parts, by" = on_model(by_subgroup, fit = fit_ridge),
  "model_parts, per_class" = on_model(
    model_parts,
    "one_minus_auc",
    per_class = TRUE,
    fit = fit_ridge,
    as_target = function(y) factor(rank(y) %/% (length(y) / 4 + 1))
  ),
  "model_parts, losses" = on_model(model_parts, list("rmse", "mae"), fit = fit_ridge),
  "model_parts, B = Inf" = on_model(model_parts, B = Inf),
  "model_parts, conditional" = on_model(model_parts, conditional = TRUE, fit = fit_ridge),
  correlated_groups = function(x, y) function() correlated_groups(x, threads = 2),
  intrinsic_importance = on_model(intrinsic_importance),
  cv_importance = on_refits(cv_importance, folds = 3),
  drop_column_importance = on_refits(drop_column_importance, folds = 2, variables = c("x1", "x2")),
  null_importance = on_refits(null_importance, refits = 3),
  compare_importance = on_results(compare_importance),
  test_difference = on_results(test_difference),
  select_variables = on_results(function(first, second) select_variables(first)),
  shap_values = on_model(of_rows(shap_values, 100)),
  shap_importance = on_model(shap_importance),
  model_effects = on_model(model_effects),
  "model_effects, accumulated" = on_model(model_effects, type = "accumulated"),
  interaction_importance = on_model(interaction_importance),
  sage_importance = on_model(sage_importance, fit = fit_xgboost(10, max_depth = 2), B = 10),
  lime_values = on_model(of_rows(lime_values, 1)),
  surrogate_model = on_model(surrogate_model)
)

usual_shapes <- list(dense = c(2000, 50), sparse = c(2000, 200))
tables <- list(dense = simulate, sparse = sparse_table)

method_case <- function(method, storage, shape) {
  force(method)
  force(storage)
  new_case(shape, function(n_rows, n_columns) {
    table <- tables[[storage]](n_rows, n_columns)
    list(x = table$x, run = calls[[method]](table$x, table$y))
  })
}

cases <- list()
case_name <- function(name, shape) sprintf("%s: %.0f x %.0f", name, shape[1], shape[2])
for (kind in names(large_shapes)) {
  for (shape in large_shapes[[kind]]) {
    cases[[case_name(paste("large,", kind), shape)]] <- do.call(large_case, list(kind, shape))
  }
}
for (method in names(calls)) {
  for (storage in names(tables)) {
    for (shape in lapply(list(1, c(10, 1), c(1, 10)), `*`, usual_shapes[[storage]])) {
      name <- case_name(paste0(method, ", ", storage), shape)
      cases[[name]] <- method_case(method, storage, shape)
    }
  }
}
