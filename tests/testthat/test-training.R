finds_training <- function(explainer, engine = "auto") {
  task <- new_task(explainer)
  predictor <- local_predictor(task, function(type) list(), engine, 1)
  is_training(task, predictor)
}

# The first 280 of 400 rows are for training.
row_sets <- seeded(list(
  same = 1:280,
  shuffled = sample(280),
  part = sample(280, 80),
  first = 1:400,
  among = sample(400),
  new = 281:400
))

found_sets <- function(model, data, ...) {
  is_found <- function(rows) {
    finds_training(as_explainer(model, `rownames<-`(data[rows, ], NULL), "y", ...))
  }
  names(Filter(is_found, row_sets))
}

all_sets <- setdiff(names(row_sets), "new")
numbers <- toy(400)[-4]
classes <- transform(toy_classes(c("no", "yes"), 400)[-4], y = factor(y))

test_that("training rows are found in any order, in part and among others", {
  for (data in list(numbers, classes)) {
    train <- data[1:280, ]
    family <- if (is.factor(data$y)) binomial else gaussian
    objective <- if (is.factor(data$y)) "binary:logistic" else "reg:squarederror"
    codes <- transform(train, y = target_codes(y))
    models <- seeded(list(
      frame = glm(y ~ ., family, train),
      fitted = glm(y ~ poly(a, 2), family, train),
      residuals = nnet::nnet(y ~ ., train, size = 1, linout = !is.factor(data$y), trace = FALSE),
      e1071 = e1071::svm(y ~ ., train),
      kernlab = kernlab::ksvm(y ~ ., train),
      gbm = fit_gbm(codes, if (is.factor(data$y)) "bernoulli" else "gaussian"),
      lightgbm = fit_lightgbm(numeric_features(train), codes$y, objective = task_of(data$y)),
      xgboost = fit_xgboost(numeric_features(train), codes$y, objective = objective)
    ))
    for (name in names(models)) {
      # A small part of the rows holds few of a booster's splits.
      unsure <- if (name %in% c("lightgbm", "xgboost")) "part"
      found <- found_sets(models[[name]], data)
      expect_equal(setdiff(found, unsure), setdiff(all_sets, unsure), label = name)
    }
  }
})

test_that("a forest's training rows are found, even if they are pure noise", {
  expect_equal(found_sets(fit_ranger(numbers[1:280, ], trees = 50), numbers), all_sets)
  expect_equal(found_sets(fit_forest(numbers[1:280, ]), numbers), all_sets)
  noise <- transform(classes, y = seeded(sample(y), 5))
  forests <- list(
    fit_ranger(noise[1:280, ], trees = 100),
    fit_ranger(noise[1:280, ], trees = 100, probability = TRUE),
    seeded(randomForest::randomForest(y ~ ., noise[1:280, ], ntree = 100))
  )
  for (forest in forests) {
    expect_equal(setdiff(found_sets(forest, noise), "part"), setdiff(all_sets, "part"))
  }
})

test_that("with rounded columns, a forest's small error shows its training rows", {
  data <- transform(round(toy(400)[1:3], 1), y = seeded(gl(2, 200)[sample(400)], 5))
  forest <- fit_ranger(data[1:280, ], trees = 100, probability = TRUE)
  found <- found_sets(forest, data)
  expect_true(all(c("same", "shuffled", "first") %in% found))
  expect_false("new" %in% found)
})

test_that("totals show the whole of the training rows", {
  x <- numeric_features(classes[1:280, ])
  y <- classes$y[1:280]
  whole <- c("same", "shuffled", "first")
  expect_equal(found_sets(glmnet::glmnet(x, numbers$y[1:280]), numbers), whole)
  expect_equal(found_sets(glmnet::glmnet(x, y, "binomial"), classes), whole)
  expect_equal(found_sets(MASS::lda(x, y), classes), whole)
  expect_equal(found_sets(e1071::naiveBayes(x, y), classes), whole)
})

test_that("training rows are found inside frameworks", {
  train <- classes[1:280, ]
  recipe <- recipes::step_normalize(recipes::recipe(y ~ ., train), "a", "b", "c")
  spec <- parsnip::logistic_reg(penalty = 0.01, engine = "glmnet")
  loadNamespace("mlr3learners")
  models <- list(
    parsnip::fit(parsnip::logistic_reg(), y ~ ., train),
    parsnip::fit(workflows::workflow(recipe, spec), train),
    hushed(caret::train(y ~ ., train, method = "lda", trControl = caret::trainControl("none"))),
    mlr3::lrn("classif.log_reg")$train(mlr3::as_task_classif(train, target = "y"))
  )
  for (model in models) {
    expect_equal(found_sets(model, classes), all_sets, label = class(model)[1])
  }
})

test_that("training rows are found behind DALEX and the user's functions", {
  data <- transform(numbers, y = exp(y / 3))
  fit <- lm(log(y) ~ ., data[1:280, ])
  undo <- function(model, newdata) exp(predict(model, newdata))
  expect_equal(found_sets(fit, data, predict_function = undo), all_sets)
  expect_equal(found_sets(function(newdata) undo(fit, newdata), data), all_sets)
  model <- lm(y ~ ., numbers[1:280, ])
  for (engine in c("auto", "predict")) {
    expect_true(finds_training(dalex(model, numbers[1:280, ]), engine))
    expect_false(finds_training(dalex(model, numbers[281:400, ]), engine))
  }
})

test_that("`held_out` has the last word, and rows without weight are held out", {
  model <- lm(y ~ ., numbers, weights = rep(1:0, c(280, 120)))
  expect_equal(found_sets(model, numbers), all_sets)
  expect_length(found_sets(model, numbers, held_out = TRUE), 0)
  expect_equal(found_sets(model, numbers, held_out = FALSE), names(row_sets))
})

test_that("an adapter can give a record, and a model without one shows nothing", {
  model <- structure(list(), class = "modelparts_kept")
  adapter <- list(predict = function(model, newdata) newdata$a)
  rlang::local_bindings(model_adapter.modelparts_kept = function(...) adapter, .env = globalenv())
  expect_length(found_sets(model, numbers), 0)
  adapter$record <- function(model) list(x = numbers[1:280, ], y = numbers$y[1:280])
  expect_equal(found_sets(model, numbers), all_sets)
})

test_that("new rows that equal training rows by chance or by design are not taken for them", {
  design <- expand.grid(a = 1:4, b = 1:4, c = 1:4)
  coin <- function(p) factor(rbinom(64, 1, p), 0:1)
  makers <- list(
    replicate = function() transform(design, y = coin(plogis(a - b))),
    coarse = function() transform(design[sample(64, 64, TRUE), ] %% 2, y = coin(0.5)),
    sorted = function() transform(design[sample(64, 64, TRUE), ], y = gl(2, 32)),
    cycle = function() transform(design, a = rnorm(64), c = 1:64, y = gl(2, 1, 64))
  )
  withr::local_seed(1)
  for (make in makers) {
    for (round in 1:5) {
      train <- make()
      booster <- fit_xgboost(numeric_features(train), target_codes(train$y), rounds = 3)
      test <- make()
      for (model in list(glm(y ~ ., binomial, train), fit_ranger(train), fit_forest(train))) {
        expect_false(finds_training(dalex(model, test, target_codes(test$y))))
      }
      expect_false(finds_training(dalex(booster, numeric_features(test), target_codes(test$y))))
    }
  }
})

test_that("coarse training rows are found by their counts", {
  data <- transform(classes, a = a > 0, b = b > 0, c = c > 0)
  found <- found_sets(glm(y ~ ., binomial, data[1:280, ]), data)
  expect_equal(found, c("same", "shuffled", "first"))
})

test_that("a sample of many training rows is found", {
  data <- toy(60000)
  model <- lm(y ~ ., data[1:50000, ])
  expect_true(finds_training(as_explainer(model, data[seeded(sample(60000, 2000)), ], "y")))
  expect_false(finds_training(as_explainer(model, data[50001:60000, ], "y")))
})

test_that("looking changes neither the table nor R's generator", {
  forest <- fit_ranger(classes, trees = 50, probability = TRUE)
  run <- function(...) {
    explainer <- as_explainer(forest, classes[row_sets$among, ], "y", ...)
    seeded(list(model_parts(explainer, B = 2, engine = "predict")$dropout_loss, runif(1)))
  }
  expect_identical(run(), run(held_out = FALSE))
})

test_that("a forest on pure noise gets intervals only on held-out rows", {
  noise <- transform(numbers, y = seeded(rnorm(400), 5))
  forest <- fit_ranger(noise[1:280, ], trees = 50)
  on_rows <- function(rows) model_parts(as_explainer(forest, noise[rows, ], "y"), seed = 1)
  expect_true(all(is.na(summary(on_rows(1:280))$p_value)))
  expect_output(print(summary(on_rows(1:280))), "fitted on these rows")
  expect_false(anyNA(summary(on_rows(281:400))$p_value))
})

test_that("a forest's confusion matrix shows its training rows, however coarse they are", {
  data <- transform(classes, a = sign(a), b = sign(b), c = sign(c))
  expect_equal(found_sets(fit_ranger(data[1:280, ]), data), c("same", "first"))
})
