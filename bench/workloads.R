# Each workload is a function that gives a model, its data and target, and the rows to use.

workload <- function(model, data, y, n_rows = 1000, rounds = 10, ...) {
  explainer <- DALEX::explain(model, data, y, verbose = FALSE, ...)
  list(explainer = explainer, n_rows = n_rows, rounds = rounds)
}

# Standard normal columns, with linear, product and sine effects.
simulate <- function(n_rows, n_columns) {
  x <- matrix(
    rnorm(n_rows * n_columns),
    n_rows,
    dimnames = list(NULL, paste0("x", seq_len(n_columns)))
  )
  signal <- drop(x %*% (1 / seq_len(n_columns))) + x[, 1] * x[, 2] + sin(2 * x[, 3])
  list(x = x, y = signal + rnorm(n_rows, sd = 0.5))
}

on_table <- function(fit, train, test, target, ...) {
  model <- fit(reformulate(".", target), train)
  y <- test[[target]]
  workload(model, test[names(test) != target], if (nlevels(y) == 2) as.numeric(y) - 1 else y, ...)
}

on_apartments <- function(fit) on_table(fit, DALEX::apartments, DALEX::apartments_test, "m2.price")

on_titanic <- function(fit, as_target = identity) {
  titanic <- DALEX::titanic_imputed
  titanic$survived <- as_target(titanic$survived)
  on_table(fit, titanic, titanic, "survived")
}

on_fifa <- function(fit) {
  fifa <- DALEX::fifa[setdiff(
    names(DALEX::fifa),
    c("nationality", "overall", "potential", "wage_eur")
  )]
  fifa$value_eur <- log10(fifa$value_eur)
  on_table(fit, fifa, fifa, "value_eur")
}

on_simulation <- function(
  fit,
  n_rows,
  n_columns,
  use = 1000,
  as_data = identity,
  as_target = identity,
  ...
) {
  train <- simulate(n_rows, n_columns)
  test <- simulate(n_rows, n_columns)
  workload(fit(as_data(train$x), as_target(train$y)), as_data(test$x), as_target(test$y), use, ...)
}

fit_xgboost <- function(rounds, ...) {
  function(x, y) {
    data <- xgboost::xgb.DMatrix(x, label = y)
    xgboost::xgb.train(list(eta = 0.05, nthread = 2, ...), data, rounds)
  }
}

fit_lightgbm <- function(rounds, ...) {
  function(x, y) {
    parameters <- list(learning_rate = 0.05, num_threads = 2, verbose = -1, ...)
    lightgbm::lgb.train(parameters, lightgbm::lgb.Dataset(x, label = y), rounds)
  }
}

fit_ranger <- function(...) {
  function(formula, data) ranger::ranger(formula, data, num.threads = 2, ...)
}

# The engine was tuned on these.
standard <- list(
  "lm-apartments" = function() on_apartments(lm),
  "glm-titanic" = function() on_titanic(function(formula, data) glm(formula, binomial, data)),
  "lm-wide" = function() on_simulation(function(x, y) lm(y ~ ., x), 1e4, 50, NULL, as.data.frame),
  "ranger-apartments" = function() on_apartments(fit_ranger()),
  "ranger-fifa" = function() on_fifa(fit_ranger(num.trees = 250)),
  "randomforest-titanic" = function() on_titanic(randomForest::randomForest, factor),
  "gbm-fifa" = function() {
    on_fifa(function(formula, data) {
      gbm::gbm(formula, "gaussian", data, n.trees = 250, interaction.depth = 4)
    })
  },
  "xgboost-wide" = function() on_simulation(fit_xgboost(300, max_depth = 6), 1e4, 50, NULL),
  "lightgbm-wide" = function() on_simulation(fit_lightgbm(300, objective = "regression"), 1e4, 50)
)

# And on these. With 5,000 columns, ten rounds would take each peer several minutes.
extreme <- list(
  "xgboost-depth-12" = function() on_simulation(fit_xgboost(200, max_depth = 12), 2e4, 20, 5000),
  "glmnet-5000-columns" = function() {
    on_simulation(function(x, y) glmnet::glmnet(x, y), 150, 5000, rounds = 1)
  }
)

# No setting was chosen on these: deep and shallow trees, several classes, few rows, many columns.
untuned <- list(
  "ranger-hr-multiclass" = function() {
    on_table(fit_ranger(probability = TRUE, num.trees = 200), DALEX::HR, DALEX::HR_test, "status")
  },
  "ranger-iris-150-rows" = function() {
    on_table(fit_ranger(probability = TRUE), iris, iris, "Species")
  },
  "randomforest-dragons" = function() {
    on_table(randomForest::randomForest, DALEX::dragons, DALEX::dragons_test, "life_length")
  },
  "rpart-fifa" = function() on_fifa(function(formula, data) rpart::rpart(formula, data, cp = 1e-4)),
  "ranger-happiness" = function() {
    on_table(fit_ranger(), DALEX::happiness_train, DALEX::happiness_test, "score")
  },
  "lightgbm-255-leaves" = function() {
    on_simulation(fit_lightgbm(100, objective = "regression", num_leaves = 255), 2e4, 30, 2000)
  },
  "xgboost-stumps-auc" = function() {
    fit <- fit_xgboost(1000, max_depth = 1, objective = "binary:logistic")
    on_simulation(
      fit,
      5000,
      30,
      NULL,
      as_target = function(y) as.numeric(y > 0),
      type = "classification"
    )
  },
  "lightgbm-5-classes" = function() {
    fit <- fit_lightgbm(100, objective = "multiclass", num_class = 5)
    classes <- function(y) factor(findInterval(y, c(-1.5, -0.5, 0.5, 1.5)))
    on_simulation(
      function(x, y) fit(x, as.integer(y) - 1),
      5000,
      20,
      as_target = classes,
      type = "multiclass"
    )
  },
  "xgboost-5000-columns" = function() {
    on_simulation(fit_xgboost(100, max_depth = 4), 150, 5000, rounds = 1)
  }
)

sets <- list(standard = standard, extreme = extreme, untuned = untuned)
workloads <- do.call(c, unname(sets))
