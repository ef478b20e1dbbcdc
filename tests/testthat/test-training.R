has_p_values <- function(explainer, ...) {
  !all(is.na(summary(suppressWarnings(model_parts(explainer, B = 1, seed = 1, ...)))$p_value))
}

# The first 280 of 400 rows are for training.
row_sets <- seeded(list(
  same = 1:280,
  shuffled = sample(280),
  part = sample(280, 80),
  first = 1:400,
  among = sample(400, 200),
  new = 281:400
))

tested_sets <- function(model, data, ..., keeps_names = FALSE, engine = "auto") {
  is_tested <- function(rows) {
    rows <- if (keeps_names) data[rows, ] else `rownames<-`(data[rows, ], NULL)
    has_p_values(as_explainer(model, rows, "y", ...), engine = engine)
  }
  names(Filter(is_tested, row_sets))
}

numbers <- toy(400)[-4]
classes <- transform(toy_classes(c("no", "yes"), 400)[-4], y = factor(y))

test_that("a fit that keeps its rows gives p-values on new ones only", {
  for (data in list(numbers, classes)) {
    train <- data[1:280, ]
    family <- if (is.factor(data$y)) binomial else gaussian
    codes <- transform(train, y = target_codes(y))
    models <- seeded(list(
      frame = glm(y ~ ., family, train),
      fitted = nnet::nnet(y ~ ., train, size = 1, linout = !is.factor(data$y), trace = FALSE),
      e1071 = e1071::svm(y ~ ., train, probability = TRUE),
      kernlab = hushed(kernlab::ksvm(y ~ ., train, prob.model = is.factor(data$y))),
      gbm = fit_gbm(codes, if (is.factor(data$y)) "bernoulli" else "gaussian"),
      partykit = partykit::ctree(y ~ ., train)
    ))
    for (name in names(models)) {
      expect_equal(tested_sets(models[[name]], data), "new", label = name)
    }
  }
})

test_that("a numeric target, or the rows' numbers, can show it too", {
  train <- numbers[1:280, ]
  for (model in list(
    lm(y ~ poly(a, 2), train),
    lm(y ~ a, train, model = FALSE),
    rpart::rpart(y ~ ., train),
    fit_forest(train),
    fit_lightgbm(numeric_features(train), train$y),
    earth::earth(y ~ ., train),
    nlme::gls(y ~ ., train)
  )) {
    expect_equal(tested_sets(model, numbers), "new", label = class(model)[1])
  }
  forest <- fit_forest(classes[1:280, ])
  expect_equal(tested_sets(forest, classes, keeps_names = TRUE), "new")
  expect_length(tested_sets(forest, classes), 0)
  # Training rows that were numbered anew have no number in common with their old ones.
  forest <- fit_forest(classes[201:400, ])
  expect_false(has_p_values(as_explainer(forest, `rownames<-`(classes[201:400, ], NULL), "y")))
})

test_that("a forest's leaves show it, even for pure noise, on either engine", {
  for (data in list(numbers, classes)) {
    for (y in list(data$y, seeded(sample(data$y), 5))) {
      data$y <- y
      forest <- ranger::ranger(y ~ ., data[1:280, ], 100, probability = is.factor(y), seed = 1)
      expect_equal(tested_sets(forest, data), "new")
    }
    expect_equal(tested_sets(forest, data, engine = "predict"), "new")
  }
})

test_that("shallow or coarse forests never pass their training rows for new ones", {
  for (data in list(numbers, classes)) {
    coarse <- transform(data, a = sign(a), b = sign(b), c = round(c))
    fit <- function(data, ...) {
      settings <- list(num.trees = 100, probability = is.factor(data$y), seed = 1, ...)
      do.call(ranger::ranger, c(list(y ~ ., data[1:280, ]), settings))
    }
    found <- c(
      # It does hardly better on its own rows, so a sample of those and others can pass.
      setdiff(tested_sets(fit(coarse), coarse), "among"),
      tested_sets(fit(data, max.depth = 3), data),
      tested_sets(fit(data, min.node.size = 40), data),
      tested_sets(fit(data, sample.fraction = 0.2), data)
    )
    expect_length(setdiff(found, "new"), 0)
  }
})

test_that("it shows inside frameworks", {
  train <- classes[1:280, ]
  recipe <- recipes::step_normalize(recipes::recipe(y ~ ., train), "a", "b", "c")
  in_workflow <- function(spec) parsnip::fit(workflows::workflow(recipe, spec), train)
  loadNamespace("mlr3learners")
  models <- list(
    parsnip::fit(parsnip::logistic_reg(), y ~ ., train),
    in_workflow(parsnip::logistic_reg(penalty = 0.01, engine = "glmnet")),
    hushed(caret::train(y ~ ., train, method = "lda", trControl = caret::trainControl("none"))),
    mlr3::lrn("classif.log_reg")$train(mlr3::as_task_classif(train, target = "y"))
  )
  for (model in models) {
    expect_equal(tested_sets(model, classes), "new", label = class(model)[1])
  }
})

test_that("it shows behind wrappers and the user's functions, for the rows that the fit gets", {
  data <- transform(numbers, a = exp(a), y = exp(y / 3))
  fit <- lm(y ~ ., transform(data, a = log(a), y = log(y))[1:280, ])
  undo <- function(model, newdata) exp(predict(model, transform(newdata, a = log(a))))
  expect_equal(tested_sets(fit, data, predict_function = undo), "new")
  expect_equal(tested_sets(function(newdata) undo(fit, newdata), data), "new")

  rlang::local_bindings(
    predict.boxed = function(object, newdata, ...) predict(object$fit, newdata),
    .env = globalenv()
  )
  boxed <- structure(list(fit = fit_forest(numbers[1:280, ])), class = "boxed")
  expect_equal(tested_sets(boxed, numbers), "new")
  # Each of several models must have been fitted on other rows.
  blend <- function(m, d) (predict(m[[1]], d) + predict(m[[2]], d)) / 2
  fits <- list(lm(y ~ ., numbers[1:280, ]), lm(y ~ ., numbers[281:400, ]))
  expect_length(tested_sets(fits, numbers, predict_function = blend), 0)
})

test_that("a target in other units is no evidence, unless the code shows how they change", {
  forest <- fit_ranger(transform(numbers, y = y / 1000)[1:280, ], trees = 50)
  thousands <- function(m, d) 1000 * predict(m, d)$predictions
  expect_equal(tested_sets(forest, numbers, predict_function = thousands), "new")
  hidden <- function(m, d) sapply(predict(m, d)$predictions, prod, 1000)
  expect_length(tested_sets(forest, numbers, predict_function = hidden), 0)
})

test_that("without evidence, one line names `held_out`, which brings the intervals", {
  x <- numeric_features(numbers)
  explainer <- dalex(fit_xgboost(x[1:280, ], numbers$y[1:280]), x[281:400, ], numbers$y[281:400])
  for (method in c(model_parts, sage_importance)) {
    withheld <- summary(method(explainer, seed = 1))
    expect_true(all(is.na(withheld$p_value)))
    expect_match(attr(withheld, "notes"), "held_out = TRUE", all = FALSE)
    expect_false(anyNA(summary(method(explainer, seed = 1, held_out = TRUE))$p_value))
  }
})

test_that("`held_out` has the last word, and rows without weight are held out", {
  model <- lm(y ~ ., numbers, weights = rep(1:0, c(280, 120)))
  expect_equal(tested_sets(model, numbers), "new")
  expect_equal(tested_sets(model, numbers, held_out = TRUE), names(row_sets))
  expect_length(tested_sets(model, numbers, held_out = FALSE), 0)
  expect_true(has_p_values(as_explainer(model, numbers, "y", held_out = FALSE), held_out = TRUE))
})

test_that("an adapter can give a record, and a model without one shows nothing", {
  model <- structure(list(), class = "modelparts_kept")
  adapter <- list(predict = function(model, newdata) newdata$a)
  rlang::local_bindings(model_adapter.modelparts_kept = function(...) adapter, .env = globalenv())
  expect_length(tested_sets(model, numbers), 0)
  adapter$record <- function(model) list(x = numbers[1:280, ], y = numbers$y[1:280])
  expect_equal(tested_sets(model, numbers), "new")
})

test_that("rows that chance could make equal are new only by their numbers", {
  data <- transform(classes, a = a > 0, b = b > 0, c = c > 0)
  model <- glm(y ~ ., binomial, data[1:280, ])
  expect_length(tested_sets(model, data), 0)
  expect_equal(tested_sets(model, data, keeps_names = TRUE), "new")
})

test_that("a small sample of many training rows is found, also after a trip through a file", {
  data <- toy(60000)
  model <- lm(y ~ ., data[1:50000, ])
  file <- withr::local_tempfile()
  utils::write.csv(data[seeded(sample(50000, 100)), ], file, row.names = FALSE)
  expect_false(has_p_values(as_explainer(model, utils::read.csv(file), "y")))
  expect_true(has_p_values(as_explainer(model, data[50001:60000, ], "y")))
})

test_that("looking changes neither the table nor R's generator", {
  forest <- fit_ranger(classes, trees = 50, probability = TRUE)
  run <- function(...) {
    explainer <- as_explainer(forest, classes[row_sets$among, ], "y", ...)
    seeded(list(model_parts(explainer, B = 2, engine = "predict")$dropout_loss, runif(1)))
  }
  expect_identical(run(), run(held_out = FALSE))
})

test_that("training rows that were rounded, rescaled or numbered anew do not pass for new ones", {
  forest <- fit_ranger(numbers, trees = 50)
  for (y in list(round(numbers$y, 2), numbers$y * 1.0001)) {
    expect_false(has_p_values(as_explainer(forest, features(numbers), y)))
  }
  machine <- seeded(e1071::svm(y ~ ., classes, probability = TRUE))
  expect_false(has_p_values(as_explainer(machine, round(features(classes), 4), classes$y)))
  scaled <- function(d) as.data.frame(scale(d))
  fit <- glm(classes$y ~ ., binomial, scaled(features(classes)))
  pooled <- function(m, d) predict(m, scaled(d), type = "response")
  expect_false(has_p_values(as_explainer(fit, classes, "y", predict_function = pooled)))
  renumbered <- `rownames<-`(classes[201:400, ], NULL)
  for (fit in list(fit_forest(renumbered), rpart::rpart(y ~ ., renumbered))) {
    expect_false(has_p_values(as_explainer(fit, classes[201:400, ], "y")))
  }
})

test_that("transformed columns and targets are evidence too", {
  fit <- glm(y ~ exp(a) + splines::ns(b, 2), binomial, classes[1:280, ])
  expect_equal(tested_sets(fit, classes), "new")
  forest <- fit_ranger(numbers[1:280, ], trees = 50)
  undo <- function(m, d) exp(predict(m, d)$predictions)
  expect_equal(tested_sets(forest, transform(numbers, y = exp(y)), predict_function = undo), "new")
})
