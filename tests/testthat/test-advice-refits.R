data <- toy(60)
x <- features(data)
fit_lm <- function(data, y) lm(y ~ ., data)
cv <- function(..., fit = fit_lm) cv_importance(fit, ..., B = 1, seed = 1)
null <- function(..., fit = fit_lm) null_importance(fit, ..., refits = 4, B = 1, seed = 1)

test_that("advice on the function that fits works", {
  weights <- rep(1:2, 30)
  expect_advice(
    cv(data, "y", weights = weights),
    "function(data, y, weights)" = {
      cv(data, "y", weights = weights, fit = function(data, y, weights) {
        lm(y ~ ., data, weights = weights)
      })
    },
    "leave it unused" = {
      cv(data, "y", weights = weights, fit = function(data, y, weights) fit_lm(data, y))
    }
  )
  expect_advice(
    cv(data, "y", offset = "b"),
    "function(data, y, offset)" = {
      cv(data, "y", offset = "b", fit = function(data, y, offset) lm(y ~ ., data, offset = offset))
    }
  )
  clash <- stats::setNames(data, c("a", "y", "c", "g", "price"))
  exact <- function(...) cv_importance(..., B = Inf, seed = 1)$importance
  expect_advice(
    cv(clash, "price"),
    "Rename that column" = cv(stats::setNames(clash, c("a", "b", "c", "g", "price")), "price"),
    "function(data, target)" = expect_equal(
      exact(function(data, target) lm(target ~ ., data), clash, "price"),
      exact(fit_lm, data, "y")
    )
  )
  expect_advice(
    suppressMessages(null(data, data$y)),
    "the name of the target's column" = null(data, "y")
  )
  named <- function(data, y) lm(y ~ a + b, data)
  drop <- function(fit, remove) drop_column_importance(fit, data, "y", folds = 2, remove = remove)
  expect_advice(
    drop(named, TRUE),
    "remove = FALSE" = drop(named, FALSE),
    "`y ~ .`" = drop(fit_lm, TRUE),
    "all_numeric_predictors()" = {
      steps <- recipes::step_center(recipes::recipe(y ~ ., data), recipes::all_numeric_predictors())
      drop(workflows::workflow(steps, parsnip::linear_reg()), TRUE)
    }
  )
  expect_advice(cv(data), "the name of its column" = cv(data, "y"), "the target" = cv(x, data$y))
})

test_that("advice on a framework's model to refit works", {
  tree <- parsnip::decision_tree("regression", min_n = tune::tune())
  flow <- workflows::workflow(y ~ ., tree)
  best <- data.frame(min_n = 5)
  expect_advice(
    cv(data, "y", fit = flow),
    "finalize_workflow()" = cv(data, "y", folds = 2, fit = tune::finalize_workflow(flow, best)),
    "finalize_model()" = cv(data, "y", folds = 2, fit = tune::finalize_model(tree, best))
  )
  linear <- workflows::workflow(y ~ ., parsnip::linear_reg())
  expect_advice(cv(x, fit = linear), "the target" = cv(x, data$y, folds = 2, fit = linear))
  expect_advice(
    cv(data, "y", fit = workflows::workflow(y ~ .)),
    "needs a model" = cv(data, "y", folds = 2, fit = linear)
  )
  open <- mlr3::lrn("regr.rpart", minsplit = paradox::to_tune(c(5, 10)))
  tuner <- function() {
    mlr3tuning::auto_tuner(
      mlr3tuning::tnr("random_search"),
      open,
      mlr3::rsmp("holdout"),
      term_evals = 1
    )
  }
  expect_advice(
    cv(data, "y", fit = open),
    "Set the values" = cv(data, "y", folds = 2, fit = mlr3::lrn("regr.rpart", minsplit = 5)),
    "auto_tuner()" = cv(data, "y", folds = 2, fit = tuner())
  )
})

test_that("advice on folds works", {
  folds <- seeded(rsample::vfold_cv(data, 2))
  expect_advice(cv(folds, "y"), "as `folds`" = cv(y = "y", folds = folds))
  expect_advice(null(folds, "y"), "the data frame" = null(data, "y"))
  expect_advice(cv(y = "y"), "`folds` hold it" = cv(y = "y", folds = folds))
  expect_advice(null(y = "y"), "`data` is required" = null(data, "y"))
  for (other in list(data[-1, ], data[60:1, ])) {
    expect_advice(cv(other, "y", folds = folds), "Leave `data` out" = cv(y = "y", folds = folds))
  }
  task <- mlr3::as_task_regr(data, "y", id = "toy")
  resampling <- seeded(mlr3::rsmp("cv", folds = 2)$instantiate(task))
  expect_advice(
    cv(data[-1, ], "y", folds = resampling),
    "their task" = cv(task, folds = resampling)
  )
  sets <- list(1:40, 21:60)
  expect_advice(
    cv(data, "y", folds = sets),
    "list(train = )" = expect_equal(
      cv(data, "y", folds = list(train = sets))$importance,
      cv(data, "y", folds = list(41:60, 1:20))$importance
    ),
    "list(test = )" = cv(data, "y", folds = list(test = sets))
  )
  expect_advice(
    cv(data, "y", folds = list(-(1:20))),
    "its test rows" = cv(data, "y", folds = list(1:20)),
    "its train and test" = cv(data, "y", folds = list(list(train = 21:60, test = 1:20)))
  )
  id <- rep(1:20, each = 3)
  expect_advice(
    cv(data, "y", cluster = id, folds = rep(1:2, 30)),
    "within one fold" = cv(data, "y", cluster = id, folds = id %% 2),
    "a number of folds" = cv(data, "y", cluster = id, folds = 2)
  )
})

test_that("advice on a refit that cannot be scored works", {
  rare <- transform(data, g = replace(as.character(g), 1, "rare"))
  expect_advice(cv(rare, "y"), "merge that with another" = cv(data, "y"))
  few <- cbind(x["a"], y = rep(c(1, 0, 0, 0, 0, 0), 10))
  logistic <- function(data, y) glm(y ~ a, binomial, data)
  expect_advice(
    cv(few, "y", folds = 15, fit = logistic),
    "fewer folds" = cv(few, "y", folds = 3, fit = logistic)
  )
  steps <- transform(data, y = replace(y, 1:2, 0))
  drop <- function(folds) {
    drop_column_importance(fit_lm, steps, "y", folds = folds, loss_function = "one_minus_r2")
  }
  expect_advice(drop(rep(1:30, each = 2)), "fewer, larger folds" = drop(rep(1:3, each = 20)))
  two <- toy_classes(n = 60)
  fickle <- function(data, y) {
    if ("1" %in% rownames(data)) glm(y ~ a, binomial, data) else lm(y ~ a, data)
  }
  expect_advice(
    cv(two, "y", fit = fickle),
    "loss_function" = cv(two, "y", fit = fickle, loss_function = "rmse")
  )
})

test_that("advice on refits with a shuffled target works", {
  expect_advice(
    null(data, "y", null_fit = "gamma"),
    "\"normal\"" = null(data, "y", null_fit = "normal"),
    "\"empirical\"" = null(data, "y", null_fit = "empirical")
  )
  uneven <- cbind(data[1:55, ], id = rep(1:10, 1:10))
  even <- uneven[uneven$id >= 4 & sequence(1:10) <= 4, ]
  expect_advice(
    null(uneven, "y", cluster = "id"),
    "the same number of rows" = null(even, "y", cluster = "id"),
    "drop_column_importance()" = drop_column_importance(fit_lm, uneven, "y", cluster = "id")
  )
  selected <- function(refits, ...) {
    result <- null_importance(fit_lm, data, "y", refits = refits, B = 1, variables = c("a", "c"))
    select_variables(result, ...)
  }
  expect_advice(
    selected(4, alpha = 0.1),
    "refits = 10" = expect_equal(selected(10, alpha = 0.1)[1], "a")
  )
  expect_advice(
    selected(4, alpha = 0.2, adjust = "holm"),
    "refits = 10" = expect_equal(selected(10, alpha = 0.2, adjust = "holm")[1], "a")
  )
})
