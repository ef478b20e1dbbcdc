data <- toy()

test_that("integer64 is a number everywhere", {
  plain <- transform(data, a = round(a * 3e9), y = round(y * 1e10), size = rep(1:4, 50))
  long <- plain
  long[c("a", "y", "size")] <- lapply(plain[c("a", "y", "size")], bit64::as.integer64)
  model <- lm(y ~ a + b, plain)
  run <- function(data) {
    explainer <- as_explainer(model, data, "y", weights = data$size)
    list(
      model_parts(explainer, by = data$size, seed = 1),
      lime_values(explainer, data[1, ], seed = 1),
      predict(explainer, data),
      correlated_groups(data)
    )
  }
  expect_equal(run(long), run(plain))
})

test_that("a value that differs from a level only in case or spaces is an error that names both", {
  typed <- transform(data, g = replace(as.character(g), 3, "Q "))
  novel <- recipes::step_novel(recipes::recipe(y ~ ., data), g)
  for (model in list(
    fit_ranger(data),
    fit_gbm(data),
    fit_forest(data),
    lm(y ~ ., data),
    parsnip::fit(workflows::workflow(novel, parsnip::decision_tree("regression")), data),
    mlr3::lrn("regr.rpart")$train(mlr3::as_task_regr(data, target = "y"))
  )) {
    expect_fault(as_explainer(model, typed, "y"), "levels", "\"Q \".*\"q\"")
  }
})

test_that("numbers where the model had levels are converted or refused", {
  coded <- transform(data, g = factor(10 * as.integer(g)))
  for (model in list(fit_ranger(coded), fit_gbm(coded), fit_forest(coded), lm(y ~ ., coded))) {
    run <- function(g) model_parts(as_explainer(model, replace(coded, "g", list(g)), "y"), seed = 1)
    expect_equal(run(10 * as.integer(coded$g)), run(coded$g))
    expect_fault(run(as.integer(coded$g)), "data", "levels")
  }
})
