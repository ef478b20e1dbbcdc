data <- awkward(gaps = FALSE)[c("a", "b", "c", "g", "rank", "many", "y")]
binary <- transform(data, y = factor(y > 1, labels = c("no", "yes")))
three <- transform(data, y = cut(y, c(-Inf, 0, 2, Inf), c("low", "mid", "high")))

expect_native_wrapper <- function(model, data) {
  expect_native(as_explainer(model, data, "y"), if (is.factor(data$y)) "brier", tolerance = 1e-5)
}

test_that("the engine inside a parsnip fit is reached", {
  # parsnip finds its own contrasts only while it is attached.
  withr::local_package("parsnip")
  forest <- function(mode, engine) parsnip::rand_forest(mode, engine, trees = 8)
  specs <- list(
    list(parsnip::linear_reg(), data),
    list(parsnip::logistic_reg(), binary),
    list(parsnip::linear_reg(engine = "glmnet", penalty = 0.05), data),
    list(parsnip::multinom_reg(engine = "glmnet", penalty = 0.02), three),
    list(forest("regression", "ranger"), data),
    list(forest("classification", "ranger"), three),
    list(forest("classification", "randomForest"), binary),
    list(parsnip::decision_tree("classification"), binary),
    list(
      parsnip::set_engine(parsnip::boost_tree("classification", trees = 8), "xgboost", nthread = 1),
      binary
    )
  )
  for (spec in specs) {
    expect_native_wrapper(seeded(parsnip::fit(spec[[1]], y ~ ., spec[[2]])), spec[[2]])
  }
  expect_parity(
    dalex(parsnip::fit(forest("regression", "ranger"), y ~ ., data), data),
    B = 2,
    N = 100
  )
})

test_that("the engine inside a workflow is reached", {
  recipe <- recipes::recipe(y ~ ., data) |>
    recipes::step_normalize(a, b) |>
    recipes::step_poly(c) |>
    recipes::step_other(many, threshold = 0.09) |>
    recipes::step_dummy(recipes::all_nominal_predictors())
  dummies <- recipes::step_dummy(
    recipes::recipe(y ~ ., data),
    g,
    many,
    rank,
    one_hot = TRUE,
    sparse = "yes"
  )
  boost <- parsnip::set_engine(parsnip::boost_tree("regression", trees = 8), "xgboost", nthread = 1)
  fit <- function(preprocessor, spec) {
    seeded(parsnip::fit(workflows::workflow(preprocessor, spec), data))
  }
  expect_native_wrapper(fit(recipe, parsnip::linear_reg()), data)
  expect_native_wrapper(fit(recipe, boost), data)
  expect_native_wrapper(fit(dummies, boost), data)
  expect_native_wrapper(
    fit(y ~ a + exp(a) + g, parsnip::linear_reg(engine = "glmnet", penalty = 0.01)),
    data
  )
  expect_native_wrapper(fit(recipes::step_pca(recipe, a, b), parsnip::linear_reg()), data)
  expect_native_wrapper(fit(y ~ a * g, boost), data)
})

test_that("the engine inside a caret model is reached", {
  control <- caret::trainControl("none", classProbs = TRUE)
  train <- function(...) seeded(suppressWarnings(caret::train(..., trControl = control)))
  boosting <- data.frame(n.trees = 10, interaction.depth = 2, shrinkage = 0.2, n.minobsinnode = 5)
  expect_native_wrapper(train(y ~ ., data, "lm", preProcess = c("center", "scale")), data)
  expect_native_wrapper(train(y ~ ., binary, "glm"), binary)
  expect_native_wrapper(train(y ~ ., binary, "gbm", tuneGrid = boosting, verbose = FALSE), binary)
  expect_native_wrapper(
    train(y ~ ., three, "glmnet", tuneGrid = data.frame(alpha = 1, lambda = 0.02)),
    three
  )
  expect_native_wrapper(train(features(three), three$y, "rf", ntree = 8), three)
  expect_native_wrapper(train(y ~ ., data, "ranger", num.trees = 8), data)
  expect_native_wrapper(train(y ~ ., data, "rpart", tuneGrid = data.frame(cp = 0.01)), data)
  expect_native_wrapper(train(y ~ ., data, "lm", preProcess = "pca"), data)
})

test_that("the engine inside an mlr3 learner is reached", {
  loadNamespace("mlr3learners")
  train <- function(id, data, ...) {
    task <- if (is.factor(data$y)) {
      mlr3::as_task_classif(data, target = "y")
    } else {
      mlr3::as_task_regr(data, target = "y")
    }
    expect_native_wrapper(seeded(mlr3::lrn(id, ...)$train(task)), data)
  }
  numbers <- function(data) data[c("c", "b", "a", "y")]
  train("regr.ranger", data, num.trees = 8)
  train("regr.lm", data[-5])
  train("regr.glmnet", numbers(data))
  train("classif.rpart", binary)
  train("classif.log_reg", binary, predict_type = "prob")
  train("classif.ranger", three, num.trees = 8, predict_type = "prob")
  train("classif.cv_glmnet", numbers(binary), nfolds = 3)
  train("classif.xgboost", numbers(binary), nrounds = 8)
  train("classif.xgboost", numbers(three), nrounds = 8, predict_type = "prob")
})
