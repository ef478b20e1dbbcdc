regression <- toy()
binary <- toy_classes(factor(c("no", "yes")))
three <- toy_classes(factor(c("low", "mid", "high")))
x <- as.matrix(regression[1:3])

expect_predicts <- function(model, data, type, expected, y = "y", ...) {
  explainer <- as_explainer(model, data, y, ...)
  expect_identical(explainer$model_info$type, type)
  found <- predict(explainer)
  if (is.matrix(found) && !is.null(colnames(expected))) {
    expected <- expected[, colnames(found)]
  }
  expect_equal(as.vector(found), as.vector(expected), tolerance = 1e-6)
  expect_identical(summary(model_parts(explainer, B = 2, seed = 1))$variable[1], "a")
}

test_that("regressions predict on the response scale, with their package's defaults", {
  counts <- transform(regression, y = round(exp(y / 3)))
  model <- mgcv::gam(y ~ s(a) + b, poisson, counts)
  expect_predicts(model, counts, "regression", fitted(model))
  model <- seeded(glmnet::cv.glmnet(x, regression$y))
  expect_predicts(model, regression[c(5, 3:1)], "regression", predict(model, x))
  model <- fit_gbm(regression, train.fraction = 0.5, shrinkage = 0.9)
  expect_predicts(model, regression, "regression", suppressMessages(predict(model, regression)))
  model <- e1071::svm(y ~ ., regression)
  expect_predicts(model, regression, "regression", fitted(model))
  model <- seeded(nnet::nnet(y ~ ., regression, size = 2, linout = TRUE, trace = FALSE))
  expect_predicts(model, regression, "regression", fitted(model))
  model <- loess(y ~ a + b, regression, surface = "direct")
  expect_predicts(model, regression, "regression", fitted(model))
  expect_predicts(function(data) 2 * data$a, regression, "regression", 2 * regression$a)
})

test_that("classifiers are recognised, and give probabilities", {
  codes <- as.integer(binary$y) - 1
  model <- glm(y ~ ., quasibinomial, binary)
  expect_predicts(model, binary, "classification", fitted(model))
  expect_predicts(model, binary, "classification", 1 - fitted(model), positive = "no")
  model <- fit_xgboost(x, codes, objective = "binary:logistic")
  expect_predicts(model, binary[c(3:1, 5)], "classification", predict(model, x))
  model <- fit_lightgbm(x, codes, objective = "binary")
  expect_predicts(model, binary[3:1], "classification", predict(model, x), y = codes)
  model <- fit_xgboost(x, as.integer(three$y) - 1, objective = "multi:softprob", num_class = 3)
  expect_predicts(model, x, "multiclass", predict(model, x), y = three$y)
  for (data in list(binary, three)) {
    type <- if (nlevels(data$y) == 2) "classification" else "multiclass"
    model <- nnet::multinom(y ~ ., data, trace = FALSE)
    expect_predicts(model, data, type, fitted(model))
    model <- seeded(nnet::nnet(y ~ ., data, size = 2, decay = 0.1, trace = FALSE))
    expect_predicts(model, data, type, fitted(model))
    model <- seeded(e1071::svm(y ~ ., data[order(data$y, decreasing = TRUE), ], probability = TRUE))
    expected <- attr(predict(model, data, probability = TRUE), "probabilities")
    expect_predicts(model, data, type, if (nlevels(data$y) == 2) expected[, "yes"] else expected)
  }
  expect_predicts(function(data) plogis(data$a), binary, "classification", plogis(binary$a))
  expect_predicts(
    function(data) plogis(data$a),
    x |> as.data.frame(),
    "classification",
    plogis(binary$a),
    y = codes
  )
})

test_that("an svm without probabilities says what to use, and leaves out only rows that it must", {
  explainer <- as_explainer(e1071::svm(y ~ a + b, binary), binary, "y")
  expect_fault(model_parts(explainer), "prediction_type", "one_minus_accuracy")
  expect_equal(
    full_loss(model_parts(explainer, "one_minus_accuracy")),
    mean(fitted(explainer$model) != binary$y)
  )
  holed <- within(regression, a[1:5] <- c[1:50] <- NA)
  expect_warning(model_parts(as_explainer(e1071::svm(y ~ a + b, regression), holed, "y")), "5 rows")
})

test_that("DALEX's functions take the explainer", {
  for (data in list(regression, binary, three)) {
    explainer <- as_explainer(fit_ranger(data, probability = is.factor(data$y)), data, "y")
    expect_parity(explainer, B = 2)
    expect_s3_class(DALEX::model_performance(explainer), "model_performance")
    expect_s3_class(DALEX::model_profile(explainer, "a", N = 10), "model_profile")
    expect_s3_class(DALEX::predict_parts(explainer, data[1, 1:4]), "predict_parts")
  }
})

test_that("columns named as the target or the weights leave the data, unless the model uses them", {
  data <- transform(regression, w = exp(c / 5))
  expect_named(as_explainer(lm(y ~ a, data), data, "y", weights = "w")$data, c("a", "b", "c", "g"))
  explainer <- as_explainer(lm(y ~ a + offset(log(w)), data), data, "y", weights = "w")
  expect_identical(explainer$data$w, explainer$weights)
  expect_output(print(explainer), "200 rows, 5 columns, weighted")
  expect_fault(as_explainer(lm(y ~ a, data), data, "yy"), "variables", "Did you mean \"y\"")
})

test_that("an unknown model says how to write a predict function, and can be taught", {
  model <- structure(list(slope = 2), class = "home_made")
  expect_fault(as_explainer(model, regression, "y"), "predict", "predict_function")
  rlang::local_bindings(.env = globalenv(), model_adapter.home_made = function(model, ...) {
    list(
      predict = function(model, newdata, ...) plogis(model$slope * newdata$a),
      classes = c("no", "yes")
    )
  })
  expect_predicts(
    model,
    transform(binary, y = factor(y, c("yes", "no"))),
    "classification",
    plogis(2 * binary$a)
  )
})

test_that("a matrix model names the columns that are absent or not numeric", {
  model <- fit_xgboost(x, regression$y)
  expect_fault(as_explainer(model, regression[-2], "y"), "data", "\"b\"")
  expect_fault(
    as_explainer(model, transform(regression, b = as.character(b)), "y"),
    "data",
    "\"b\" is not"
  )
})

test_that("too few levels are an error for a model that knows only their positions", {
  strings <- transform(regression, g = as.character(g))
  rows <- regression$g != "p"
  forest <- fit_forest(strings)
  expect_fault(as_explainer(forest, strings[rows, ], "y"), "levels", "factor")
  expect_equal(
    predict(as_explainer(forest, regression[rows, ], "y")),
    unname(predict(forest, strings)[rows])
  )
  booster <- xgboost::xgboost(
    features(regression),
    9 * (regression$g == "r"),
    nrounds = 2,
    nthreads = 1
  )
  expect_fault(as_explainer(booster, droplevels(regression[rows, ]), "y"), "levels")
})

test_that("matrix columns in another order are put right, in a DALEX explainer too", {
  for (model in list(fit_xgboost(x, regression$y), glmnet::glmnet(x, regression$y))) {
    run <- function(x) model_parts(dalex(model, x, regression$y), seed = 1)
    expect_same_table(run(x[, 3:1]), run(x))
  }
})

test_that("positive can say which of the model's classes a 1 stands for", {
  reversed <- transform(binary, y = factor(y, c("yes", "no")))
  codes <- as.numeric(binary$y == "yes")
  for (model in list(glm(y ~ ., binomial, reversed), fit_ranger(reversed, probability = TRUE))) {
    expected <- model_parts(as_explainer(model, reversed, "y"), "brier", seed = 1)
    expect_same_table(
      model_parts(as_explainer(model, binary[1:4], codes, positive = "yes"), "brier", seed = 1),
      expected
    )
    expect_same_table(
      model_parts(dalex(model, binary, codes), "brier", positive = "yes", seed = 1),
      expected
    )
  }
})

test_that("models that fail on gaps, or have no probabilities, are still explained", {
  holed <- within(regression, {
    a[1:3] <- NA
    unused <- NA
  })
  train <- function(...) seeded(caret::train(y ~ ., ..., trControl = caret::trainControl("none")))
  forests <- list(
    randomForest::randomForest(regression[1:4], regression$y, ntree = 5),
    train(regression, "rf", ntree = 5)
  )
  for (model in forests) {
    expect_warning(model_parts(as_explainer(model, holed, "y"), B = 1), "3 rows")
  }
  loadNamespace("mlr3learners")
  learner <- mlr3::lrn("classif.ranger", num.trees = 5)$train(mlr3::as_task_classif(
    binary,
    target = "y"
  ))
  for (model in list(train(binary, "ranger", num.trees = 5), learner)) {
    expect_lt(
      full_loss(model_parts(as_explainer(model, binary, "y"), "one_minus_accuracy", B = 1)),
      0.2
    )
  }
  two_species <- iris[1:100, ]
  expect_native(as_explainer(rpart::rpart(Species ~ ., two_species), two_species, "Species"))
  rare <- within(transform(regression, g = as.character(g)), g[1] <- y[1] <- NA)
  rare$g[1] <- "rare"
  expect_warning(model_parts(as_explainer(lm(y ~ ., rare), rare, "y")), "1 row")
})

test_that("a model that goes by position refuses an extra column", {
  data <- toy()
  x <- unname(as.matrix(data[c("a", "b", "c")]))
  with_target <- cbind(data$y, x)
  for (model in list(randomForest::randomForest(x, data$y, ntree = 5), glmnet::glmnet(x, data$y))) {
    expect_fault(as_explainer(model, with_target, data$y), "data", "by position")
    expect_fault(as_explainer(model, as.data.frame(with_target), data$y), "data", "by position")
    expect_equal(
      predict(as_explainer(model, with_target, "1")),
      predict(as_explainer(model, x, data$y))
    )
  }
})

test_that("a model that ignores its data is refused", {
  explainer <- as_explainer(lm(mtcars$mpg ~ mtcars$wt), mtcars, "mpg")
  expect_fault(model_parts(explainer), "prediction_shape", "ignores")
})
