classes_of <- function(data, n) {
  transform(data, y = cut(rank(data$y), n, labels = c("low", "high", "mid")[seq_len(n)]))
}

test_that("ranger is read in every factor mode, with missing values and unseen levels", {
  for (mode in c("ignore", "order", "partition")) {
    data <- awkward(gaps = mode != "partition")
    unseen <- transform(
      data,
      many = factor(replace(as.character(many), 1:20, "new")),
      g = as.character(g)
    )
    for (train in list(data, classes_of(data, 2), classes_of(data, 3))) {
      model <- fit_ranger(train, respect.unordered.factors = mode, probability = is.factor(train$y))
      expect_native(as_explainer(model, train, "y"))
      expect_native(
        as_explainer(model, features(unseen), train$y),
        variable_groups = list(x = c("a", "many"), z = c("a", "g"))
      )
    }
  }
  clean <- awkward(gaps = FALSE)
  expect_native(dalex(fit_ranger(clean), awkward()))
  expect_native(dalex(fit_ranger(clean, splitrule = "extratrees"), clean))
  expect_native(as_explainer(fit_ranger(classes_of(clean, 3)), classes_of(clean, 3), "y"))
  expect_fallback(
    dalex(fit_ranger(clean, respect.unordered.factors = "partition"), awkward()),
    "missing level"
  )
  sparse <- Matrix::Matrix(pmax(numeric_features(clean), 0), sparse = TRUE)
  expect_native(as_explainer(
    ranger::ranger(x = sparse, y = clean$y, num.trees = 5),
    sparse,
    clean$y
  ))
})

test_that("randomForest is read, for formulas and matrices", {
  data <- awkward(gaps = FALSE)
  for (train in list(data, classes_of(data, 2), classes_of(data, 3))) {
    expect_native(as_explainer(fit_forest(train), train, "y"))
  }
  expect_native(dalex(fit_forest(data, corr.bias = TRUE), awkward()))
  x <- numeric_features(data)
  expect_native(as_explainer(randomForest::randomForest(x, data$y, ntree = 5), x[, 8:1], data$y))
  expect_parity(
    dalex(fit_forest(classes_of(data, 2)), data, as.integer(classes_of(data, 2)$y) - 1),
    B = 2
  )
})

test_that("levels in another order, or as strings, give the result of clean data", {
  data <- awkward(gaps = FALSE)
  shuffled <- transform(data, many = factor(many, letters[c(3:12, 1:2)]), g = as.character(g))
  for (model in list(
    fit_forest(data),
    fit_gbm(data),
    fit_ranger(data),
    rpart::rpart(y ~ ., data)
  )) {
    for (engine in c("native", "predict")) {
      run <- function(data) {
        model_parts(
          dalex(model, data, precalculate = FALSE, model_info = list(type = "regression")),
          seed = 1,
          B = 2,
          engine = engine
        )
      }
      expect_same_table(run(shuffled), run(data))
    }
  }
})

test_that("gbm is read for each distribution, with NA, NaN and unseen levels", {
  data <- awkward()
  test <- transform(
    data,
    b = replace(b, 1:10, NaN),
    many = factor(replace(as.character(many), 1:20, "new"))
  )
  binary <- transform(data, y = as.numeric(y > 1))
  trains <- list(
    gaussian = data,
    laplace = data,
    bernoulli = binary,
    adaboost = binary,
    poisson = transform(data, y = round(exp(y / 4))),
    multinomial = classes_of(data, 3)
  )
  for (distribution in names(trains)) {
    train <- trains[[distribution]]
    expect_native(as_explainer(fit_gbm(train, distribution), features(test), train$y))
  }
  expect_native(as_explainer(
    fit_gbm(data, formula = y ~ exp(b) + a + g, train.fraction = 0.5, shrinkage = 0.9),
    data,
    "y"
  ))
  expect_parity(dalex(fit_gbm(data), data), B = 2)
})

test_that("rpart is read with each use of surrogates", {
  data <- transform(awkward(), flag = c > 0)
  for (train in list(data, classes_of(data, 2), classes_of(data, 3))) {
    for (use in 0:2) {
      model <- rpart::rpart(y ~ ., train, cp = 0.001, minsplit = 8, usesurrogate = use, xval = 0)
      expect_native(as_explainer(model, train, "y"))
    }
  }
  expect_native(dalex(rpart::rpart(y ~ exp(a) + b, data, maxsurrogate = 0, maxcompete = 0), data))
  stump <- rpart::rpart(y ~ c, data, cp = 1)
  expect_equal(importance_of(model_parts(dalex(stump, data), variables = "c")), 0)
})

test_that("a corrupt forest gives an error, where its own predict() would hang or crash", {
  data <- toy()
  forest <- fit_ranger(data)
  inner <- which(forest$forest$child.nodeIDs[[1]][[1]] > 0)[2]
  edit <- function(field, path, value) {
    forest$forest[[field]][[path]] <- value
    forest
  }
  broken <- list(
    edit("child.nodeIDs", c(1, 1, inner), inner - 1),
    edit("child.nodeIDs", c(2, 2, 1), 1e7),
    edit("split.varIDs", c(3, 1), 99),
    edit("split.values", 4, 1),
    edit("child.nodeIDs", 1, NULL)
  )
  for (model in broken) {
    expect_fault(as_explainer(model, data, "y"), "model", "corrupt")
  }
})

test_that("no edit of a model's numbers crashes or hangs a reader", {
  data <- awkward(100, gaps = FALSE)
  models <- list(
    forest = fit_ranger(data, trees = 2),
    forest = fit_forest(data),
    trees = fit_gbm(data),
    splits = rpart::rpart(y ~ ., data),
    frame = rpart::rpart(y ~ ., data),
    coefficients = lm(y ~ ., data)
  )
  damage <- function(x) {
    at <- sample(length(x), 1)
    if (is.list(x) && length(x[[at]]) > 0) {
      x[[at]] <- damage(x[[at]])
    } else if (is.numeric(x)) {
      if (runif(1) < 0.2) {
        x <- x[seq_len(at)]
      } else {
        x[at] <- sample(c(-1, 0, 1, 2, 7, 0.5, 1e9, NA, Inf), 1)
      }
    }
    x
  }
  withr::local_seed(1)
  outcomes <- vapply(
    rep(seq_along(models), 60),
    function(at) {
      model <- models[[at]]
      try(model[[names(models)[at]]] <- damage(model[[names(models)[at]]]), silent = TRUE)
      predict_broken <- function() {
        nrow(predict_reading(model_adapter(model)$engine$read(model, data, list(), 1), data, 1))
      }
      tryCatch(as.character(suppressWarnings(predict_broken())), error = function(error) {
        if (grepl("panic", conditionMessage(error))) "panic" else "error"
      })
    },
    ""
  )
  expect_setequal(outcomes, c("100", "error"))
})

test_that("numbers that were read as text are an error, and not level codes", {
  data <- toy()
  spoilt <- transform(data, a = replace(a, 2, "N/A"))
  for (model in list(fit_ranger(data), fit_forest(data), fit_gbm(data))) {
    expect_fault(as_explainer(model, spoilt, "y"), "data", "N/A")
    expect_fault(as_explainer(model, transform(spoilt, a = factor(a)), "y"), "data", "N/A")
  }
  expect_fault(as_explainer(lm(y ~ ., data), spoilt, "y"), "data", "N/A")
})

test_that("many rounds on all rows give the losses of few rounds at a time, to the last bit", {
  data <- awkward(2000, gaps = FALSE)
  for (model in list(fit_ranger(data, trees = 20), fit_forest(data))) {
    losses <- function(rounds) {
      found <- model_parts(as_explainer(model, data, "y"), N = NULL, B = rounds, seed = 1)
      found$dropout_loss[found$permutation %in% 1:3]
    }
    expect_identical(losses(40), losses(3))
  }
})
