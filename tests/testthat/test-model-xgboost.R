x <- as.matrix(iris[2:4])
classes <- as.integer(iris$Species) - 1
train <- function(y, ..., data = x) {
  xgboost::xgb.train(list(nthread = 1, ...), xgboost::xgb.DMatrix(data, label = y, nthread = 1), 5)
}
expect_own_measures <- function(model, data, y) {
  own <- xgboost::xgb.importance(model)
  for (measure in c("gain", "splits")) {
    found <- intrinsic_importance(as_explainer(model, data, y), measure)
    testthat::expect_equal(
      found$importance[match(own$Feature, found$variable)],
      own[[c(gain = "Gain", splits = "Frequency")[[measure]]]],
      tolerance = 1e-5
    )
  }
}

test_that("xgboost's link and an offset give its prediction with that base margin", {
  binary <- as.numeric(classes == 1)
  models <- list(
    train(iris[[1]]),
    train(iris[[1]], booster = "gblinear"),
    train(classes, objective = "count:poisson"),
    train(iris[[1]], objective = "survival:cox"),
    train(binary, objective = "binary:logistic"),
    train(binary, objective = "binary:logitraw"),
    train(binary, objective = "binary:hinge"),
    train(pmin(classes, 1:3 - 1), objective = "multi:softprob", num_class = 3),
    train(classes, objective = "multi:softmax", num_class = 3),
    xgboost::xgboost(x, iris$Species, nrounds = 3, nthreads = 1)
  )
  for (model in models) {
    adapter <- model_adapter(model)
    link <- adapter$offset$link(model, x)
    offset <- unname(0 * link + sin(seq_along(link)))
    expect_equal(
      adapter$offset$inverse(link + offset),
      adapter$predict(model, x, base_margin = offset),
      tolerance = 1e-5
    )
    expect_equal(
      c(adapter$offset$link(model, x[7, , drop = FALSE])),
      c(cbind(link)[7, ]),
      ignore_attr = TRUE
    )
    expect_false(adapter$lacks_offset(x))
  }
})

test_that("a base margin in a booster's call is known", {
  models <- list(
    xgboost::xgboost(x, iris[[1]], nrounds = 2, nthreads = 1, base_margin = x[, 1]),
    xgboost::xgb.train(
      list(nthread = 1),
      xgboost::xgb.DMatrix(x, label = classes, base_margin = x[, 1], nthread = 1),
      2
    )
  )
  for (model in models) {
    expect_true(model_adapter(model)$lacks_offset(x))
  }
})

test_that("any booster takes a type", {
  model <- train(classes, objective = "count:poisson")
  ask <- model_adapter(model)$predict
  expect_equal(ask(model, x, type = "raw"), predict(model, x, outputmargin = TRUE))
  expect_fault(ask(model, x, type = "class"), "argument")
  model <- xgboost::xgboost(x, iris$Species, nrounds = 2, nthreads = 1)
  expect_equal(
    model_adapter(model)$predict(model, x, type = "class"),
    predict(model, x, type = "class")
  )
})

test_that("a column of another type than xgboost recorded is refused", {
  data <- iris[4:5]
  model <- train(iris[[1]], data = data)
  expect_native(as_explainer(model, data, iris[[1]]), tolerance = 1e-5)
  for (convert in c(as.integer, as.character)) {
    changed <- transform(data, Species = convert(Species))
    expect_fault(as_explainer(model, changed, iris[[1]]), "data", "Species.*categories")
  }
  changed <- transform(data, Petal.Width = factor(Petal.Width))
  explainer <- DALEX::explain(model, changed, iris[[1]], verbose = FALSE)
  expect_fault(model_parts(explainer), "data", "Petal.Width.*numbers")
})

test_that("multi:softmax is read, and has xgboost's own measures", {
  model <- train(classes, objective = "multi:softmax", num_class = 3)
  explainer <- as_explainer(model, x, classes)
  expect_equal(max.col(predict(explainer, x), "first") - 1, predict(model, x))
  expect_native(explainer, "log_loss", tolerance = 1e-5)
  expect_own_measures(model, x, classes)
})

test_that("after early stopping the measures count all trees, and predictions do not", {
  rows <- lapply(split(1:150, 1:2), function(at) {
    xgboost::xgb.DMatrix(x[at, ], label = iris[at, 1], nthread = 1)
  })
  models <- list(
    xgboost::xgb.train(
      list(nthread = 1),
      rows[[1]],
      99,
      evals = rows[2],
      early_stopping_rounds = 9,
      verbose = 0
    ),
    xgboost::xgboost(
      x,
      iris[[1]],
      eval_set = 1:50 * 3,
      early_stopping_rounds = 9,
      nthreads = 1,
      verbosity = 0
    )
  )
  for (model in models) {
    before <- predict(model, x)
    expect_own_measures(model, x, iris[[1]])
    expect_identical(predict(model, x), before)
    expect_native(as_explainer(model, x, iris[[1]]), tolerance = 1e-5)
  }
})

test_that("a booster of xgboost 1.7 is understood, and its flat predictions put in columns", {
  current <- train(classes, objective = "multi:softprob", num_class = 3)
  own <- predict(current, x)
  config <- '{"learner":{"learner_model_param":{"num_class":"3","num_feature":"3"},
    "learner_train_param":{"objective":"multi:softprob"},"objective":{"name":"multi:softprob"}}}'
  local_mocked_bindings(xgb.config = function(object) config, .package = "xgboost")
  local_mocked_bindings(live_booster = identity)
  method <- utils::getS3method("predict", "xgb.Booster")
  withr::defer(registerS3method("predict", "xgb.Booster", method))
  registerS3method("predict", "xgb.Booster", function(object, newdata, reshape = FALSE, ...) {
    if (reshape) own else as.vector(t(own))
  })
  model <- structure(list(handle = NULL, feature_names = colnames(x)), class = "xgb.Booster")
  adapter <- model_adapter(model)
  expect_identical(adapter$classes, c("0", "1", "2"))
  expect_identical(adapter$features, colnames(x))
  expect_equal(adapter$predict(model, x), own)
  expect_contains(model_adapter(model)$dalex, "fails")
})
