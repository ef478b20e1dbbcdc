cars <- transform(mtcars[1:4], cyl = factor(cyl))
grow <- function(...) ranger::ranger(..., num.trees = 10, num.threads = 1, seed = 1)

test_that("ranger predicts quantiles when asked", {
  model <- grow(mpg ~ ., cars, quantreg = TRUE)
  own <- predict(model, cars, type = "quantiles", quantiles = 0.9)$predictions
  expect_equal(model_adapter(model)$predict(model, cars, type = "quantiles", quantiles = 0.9), own)
})

test_that("ranger tells its columns, and a formula that its call spells out", {
  adapter <- model_adapter(grow(mpg ~ ., cars))
  expect_identical(adapter$levels, list(cyl = c("4", "6", "8")))
  expect_identical(adapter$numeric, c("disp", "hp"))
  expect_equal(adapter$formula[[2]], quote(mpg))
  models <- list(
    ranger::ranger(log(mpg) ~ ., cars, num.trees = 2),
    ranger::ranger(data = cars, "log(mpg) ~ .", num.trees = 2),
    do.call(ranger::ranger, list(cars, formula = log(mpg) ~ ., num.trees = 2))
  )
  for (model in models) {
    formula <- model_adapter(model)$formula
    expect_equal(eval(formula[[2]], cars, environment(formula)), log(cars$mpg))
  }
  expect_null(model_adapter(ranger::ranger(x = cars[-1], y = cars$mpg, num.trees = 2))$formula)
})

test_that("a survival forest's curves are steps at its death times", {
  data <- survival::veteran
  model <- grow(survival::Surv(time, status) ~ karno + age, data)
  own <- predict(model, data)
  times <- c(0, own$unique.death.times[5] + c(0, 0.1), 1e4)
  expected <- cbind(1, own$survival[, c(5, 5, ncol(own$survival))])
  curves <- model_adapter(model)$curves
  expect_equal(curves(model, data, times), expected)
  expect_equal(curves(model, data[2, ], times), expected[2, , drop = FALSE])
})

test_that("a forest without a record of levels, as from ranger 0.14, takes factors", {
  for (mode in c("ignore", "partition")) {
    model <- grow(mpg ~ ., cars, respect.unordered.factors = mode)
    model$forest$covariate.levels <- NULL
    expect_equal(predict(as_explainer(model, cars, "mpg"), cars), predict(model, cars)$predictions)
    expect_native(as_explainer(model, cars, "mpg"))
    expect_native(DALEX::explain(model, cars[-1], cars$mpg, verbose = FALSE))
  }
  words <- transform(cars, cyl = letters[cyl])
  expect_fault(as_explainer(model, words, "mpg"), "levels", "no record")
  numbers <- grow(mpg ~ ., mtcars[1:4])
  expect_fault(as_explainer(numbers, cars, "mpg"), "data", "held numbers")
})

test_that("a survival forest is read for its risk, its curves and its own answer", {
  data <- survival::veteran
  y <- survival::Surv(data$time, data$status)
  for (has_stats in c(FALSE, TRUE)) {
    model <- grow(survival::Surv(time, status) ~ ., data, node.stats = has_stats, keep.inbag = TRUE)
    explainer <- as_explainer(model, data[-(3:4)], y)
    expect_equal(c(predict(explainer, data)), rowSums(predict(model, data)$chf), ignore_attr = TRUE)
    expect_native(explainer)
    expect_native(explainer, "integrated_brier")
    risk <- function(model, newdata) 1 - predict(model, newdata)$survival[, 40]
    expect_native(as_explainer(model, data[-(3:4)], y, predict_function = risk))
  }
  expect_fault(intrinsic_importance(explainer, "oob"), "measure", "survival")
  model$forest$chf[[2]] <- list(1)
  expect_fault(model_parts(as_explainer(model, data[-(3:4)], y)), "model", "corrupt")
})
