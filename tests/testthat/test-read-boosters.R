data <- awkward()
x <- numeric_features(data)
targets <- list(
  number = data$y,
  binary = as.numeric(data$y > 1),
  count = round(exp(data$y / 4)) + 1,
  class = findInterval(data$y, c(0, 2))
)
sparse <- Matrix::drop0(Matrix::Matrix(pmax(replace(x, is.na(x), 0), 0), sparse = TRUE))

test_that("xgboost is read for each objective and booster", {
  settings <- list(
    number = list(),
    number = list(objective = "reg:pseudohubererror", huber_slope = 9),
    number = list(booster = "dart", rate_drop = 0.3),
    number = list(num_parallel_tree = 3, subsample = 0.7),
    number = list(tree_method = "exact", gamma = 2),
    binary = list(objective = "binary:logistic"),
    count = list(objective = "count:poisson"),
    count = list(objective = "reg:tweedie"),
    class = list(objective = "multi:softprob", num_class = 3, num_parallel_tree = 2)
  )
  for (at in seq_along(settings)) {
    y <- targets[[names(settings)[at]]]
    model <- do.call(fit_xgboost, c(list(x, y), settings[[at]]))
    expect_native(
      as_explainer(model, x, y),
      if (names(settings)[at] == "binary") "log_loss",
      tolerance = 1e-5
    )
  }
})

test_that("xgboost is read for the rarer objectives", {
  objectives <- list(
    count = c("reg:squaredlogerror", "reg:absoluteerror", "reg:gamma"),
    binary = c("reg:logistic", "binary:logitraw", "binary:hinge"),
    binary = c("rank:pairwise", "rank:ndcg", "rank:map")
  )
  for (at in seq_along(objectives)) {
    y <- targets[[names(objectives)[at]]]
    for (objective in objectives[[at]]) {
      model <- fit_xgboost(x, y, objective = objective)
      loss <- if (startsWith(objective, "rank")) "one_minus_auc"
      expect_native(as_explainer(model, x, y), loss, tolerance = 1e-5)
    }
  }
  times <- survival::Surv(exp(data$y / 4), seq_along(data$y) %% 4 > 0)
  for (objective in c("survival:cox", "survival:aft")) {
    model <- xgboost::xgboost(x, times, objective, nrounds = 8, nthreads = 1)
    expect_native(as_explainer(model, x, times), tolerance = 1e-5)
  }
})

test_that("xgboost is read with several outputs, in trees of their own or in vectors", {
  second <- function(model, newdata) predict(model, newdata)[, 2]
  quantiles <- fit_xgboost(x, data$y, objective = "reg:quantileerror", quantile_alpha = 1:3 / 4)
  expect_native(as_explainer(quantiles, x, data$y, predict_function = second), tolerance = 1e-5)
  for (strategy in c("one_output_per_tree", "multi_output_tree")) {
    fit <- function(y, ...) fit_xgboost(x, y, multi_strategy = strategy, ...)
    model <- fit(cbind(targets$count, data$y))
    expect_native(as_explainer(model, x, data$y, predict_function = second), tolerance = 1e-5)
    model <- fit(targets$class, objective = "multi:softprob", num_class = 3)
    expect_native(as_explainer(model, x, targets$class), tolerance = 1e-5)
  }
})

test_that("xgboost's linear booster is read, and takes a missing value for zero", {
  fit <- function(x, y, ...) fit_xgboost(x, y, booster = "gblinear", ...)
  for (features in list(x, sparse, as.data.frame(x))) {
    expect_native(as_explainer(fit(features, data$y), features, data$y), tolerance = 1e-5)
  }
  model <- fit(x, targets$class, objective = "multi:softprob", num_class = 3, alpha = 0.05)
  expect_native(as_explainer(model, x, targets$class), tolerance = 1e-5)
  model <- fit(x, targets$binary, objective = "binary:hinge")
  expect_fallback(as_explainer(model, x, targets$binary), "hinge")
})

test_that("xgboost is read with categories, sparse data and early stopping", {
  frame <- features(data)
  for (y in list(data$y, factor(targets$binary, labels = c("no", "yes")), factor(targets$class))) {
    model <- xgboost::xgboost(frame, y, nrounds = 8, nthreads = 1, max_cat_to_onehot = 1)
    expect_native(
      as_explainer(model, frame[8:1], y),
      if (is.factor(y)) "log_loss",
      tolerance = 1e-5
    )
  }
  expect_native(as_explainer(fit_xgboost(sparse, data$y), sparse, data$y), tolerance = 1e-5)
  stopped <- seeded(xgboost::xgboost(
    x,
    data$y,
    nrounds = 99,
    learning_rate = 0.9,
    eval_set = 0.3,
    early_stopping_rounds = 3,
    nthreads = 1,
    verbosity = 0
  ))
  expect_native(as_explainer(stopped, x, data$y), tolerance = 1e-5)
})

test_that("lightgbm is read for each objective and way of missing", {
  settings <- list(
    number = list(objective = "regression"),
    number = list(objective = "regression", reg_sqrt = TRUE),
    number = list(objective = "quantile", use_missing = FALSE),
    number = list(objective = "regression", zero_as_missing = TRUE),
    number = list(
      objective = "regression",
      boosting = "rf",
      bagging_freq = 1,
      bagging_fraction = 0.7
    ),
    number = list(
      objective = "regression",
      categorical = c("g", "many"),
      min_data_per_group = 5,
      cat_smooth = 1
    ),
    binary = list(objective = "binary", sigmoid = 2),
    count = list(objective = "poisson"),
    class = list(objective = "multiclass", num_class = 3),
    class = list(objective = "multiclassova", num_class = 3)
  )
  for (at in seq_along(settings)) {
    y <- targets[[names(settings)[at]]]
    expect_native(as_explainer(do.call(fit_lightgbm, c(list(x, y), settings[[at]])), x, y))
  }
  for (zero in c(TRUE, FALSE)) {
    expect_native(as_explainer(
      fit_lightgbm(sparse, data$y, objective = "regression", zero_as_missing = zero),
      sparse,
      data$y
    ))
  }
  model <- fit_lightgbm(x, data$y, objective = "regression")
  expect_parity(dalex(model, x, data$y), B = 2)
  expect_fallback(
    as_explainer(fit_lightgbm(x, data$y, objective = "regression", linear_tree = TRUE), x, data$y),
    "linear"
  )
})

test_that("a truncated or edited dump is refused or read, and never panics", {
  dumps <- list(
    xgb = xgboost::xgb.save.raw(fit_xgboost(x, data$y, rounds = 2, max_depth = 3), "ubj"),
    lgb = charToRaw(fit_lightgbm(
      x,
      data$y,
      objective = "regression",
      rounds = 2,
      categorical = "many"
    )$save_model_to_string())
  )
  withr::local_seed(1)
  for (kind in names(dumps)) {
    outcomes <- replicate(400, {
      dump <- dumps[[kind]]
      dump[sample(length(dump), 3)] <- sample(c(charToRaw("0123456789-"), as.raw(1:3)), 3)
      dump <- if (runif(1) < 0.2) dump[seq_len(sample(length(dump), 1))] else dump
      read <- if (kind == "xgb") {
        .Call(wrap__read_xgboost, dump, 1)
      } else {
        .Call(wrap__read_lightgbm, rawToChar(dump), 1)
      }
      if (!inherits(read, "modelparts_fault")) {
        .Call(wrap__model_predict, read$model$handle, engine_table(x), 0, 1)
      }
      inherits(read, "modelparts_fault")
    })
    expect_setequal(outcomes, c(TRUE, FALSE))
  }
})

test_that("lightgbm is read as it predicts now, and not as it was saved", {
  model <- fit_lightgbm(x, data$y, objective = "regression")
  model$update()
  expect_native(as_explainer(model, x, data$y))
  model$best_iter <- 5L
  expect_native(as_explainer(model, x, data$y))
  model$drop_raw()
  expect_native(as_explainer(model, x, data$y))
})
