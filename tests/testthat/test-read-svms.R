# Neither the first row nor the order of appearance follows the levels.
svm_classes <- function(n_classes) {
  labels <- letters[seq_len(n_classes)]
  data <- toy_classes(factor(labels), 150)
  data[order(seq_len(150) != match(labels[2], data$y)), ]
}

ksvm <- function(...) {
  utils::capture.output(fit <- seeded(kernlab::ksvm(...)))
  fit
}

test_that("an svm answers as predict() does, for every kernel and kind of answer", {
  for (kernel in c("linear", "polynomial", "radial", "sigmoid")) {
    fit <- function(data, ...) seeded(e1071::svm(y ~ ., data, kernel = kernel, coef0 = 0.3, ...))
    for (type in c("eps-regression", "nu-regression")) {
      expect_stand_in(fit(toy(), type = type), toy(seed = 2))
    }
    for (n_classes in c(2, 3, 5)) {
      data <- svm_classes(n_classes)
      model <- fit(data, probability = TRUE, class.weights = c(b = 3))
      expect_stand_in(model, data)
      expect_stand_in(model, data, probability = TRUE)
    }
    data <- svm_classes(2)
    expect_stand_in(fit(data, type = "nu-classification"), data, decision.values = TRUE)
  }
})

test_that("a ksvm answers as predict() does, for every kernel and kind of answer", {
  kernels <- list(
    kernlab::vanilladot(),
    kernlab::polydot(3, 0.2, 0.5),
    kernlab::rbfdot(0.2),
    kernlab::laplacedot(0.3),
    kernlab::tanhdot(0.05, 0.1)
  )
  for (kernel in kernels) {
    for (type in c("eps-svr", "nu-svr")) {
      expect_stand_in(ksvm(y ~ ., toy(), kernel = kernel, type = type), toy(seed = 2))
    }
    for (n_classes in c(2, 3, 5)) {
      data <- svm_classes(n_classes)
      model <- ksvm(y ~ ., data, kernel = kernel, prob.model = TRUE)
      expect_stand_in(model, data)
      expect_stand_in(model, data, "prob")
    }
  }
  data <- svm_classes(2)
  expect_stand_in(ksvm(y ~ ., data, type = "nu-svc"), data, type = "decision")
  expect_stand_in(ksvm(y ~ ., data, type = "C-bsvc"), data)
  expect_stand_in(ksvm(y ~ ., data, class.weights = c(a = 1, b = 3)), data)
  expect_stand_in(ksvm(y ~ ., toy(), type = "eps-bsvr"), toy())
  expect_stand_in(ksvm(y ~ ., toy_classes(c(7, 3)), type = "C-svc"), toy())
})

test_that("SVMs follow their scaling, their factors and their unused classes", {
  data <- awkward(gaps = FALSE)
  x <- numeric_features(data)[, c("a", "b", "ties", "many")]
  for (scale in list(TRUE, FALSE, c(TRUE, FALSE, FALSE, TRUE))) {
    for (newdata in list(x, unname(x), as.data.frame(x))) {
      expect_stand_in(e1071::svm(x, data$y, scale = scale), newdata)
      expect_stand_in(ksvm(x, data$y, scaled = scale), newdata)
    }
  }
  x <- cbind(x, constant = 1)
  expect_stand_in(suppressWarnings(e1071::svm(x, data$y)), x)
  expect_stand_in(suppressWarnings(ksvm(x, data$y)), x)
  for (formula in list(y ~ ., y ~ a * g + log(abs(b)))) {
    expect_stand_in(e1071::svm(formula, data), data)
    expect_stand_in(ksvm(formula, data), data)
  }
  data <- toy_classes(factor(c("w", "u"), c("u", "v", "w")))
  model <- seeded(e1071::svm(y ~ ., data, probability = TRUE))
  expect_stand_in(model, data)
  expect_stand_in(model, data, probability = TRUE)
})

test_that("SVMs give DALEX's numbers, with tied rows too", {
  data <- toy()
  expect_parity(dalex(e1071::svm(y ~ ., data), data), B = 2)
  shares <- function(model, newdata) kernlab::predict(model, newdata, "probabilities")[, 2]
  expect_parity(dalex(ksvm(y ~ ., data), data, predict_function = kernlab::predict), B = 2)
  data <- transform(toy_classes(factor(c("no", "yes"))), a = round(a), b = b > 0, c = NULL)
  data <- data[order(data$y), ]
  y <- as.integer(data$y) - 1
  expect_parity(dalex(seeded(e1071::svm(y ~ ., data, probability = TRUE)), data, y), B = 2)
  model <- ksvm(y ~ ., data, prob.model = TRUE)
  expect_parity(dalex(model, data, y, predict_function = shares), B = 2)
  # DALEX takes an svm's columns to be in the order of the levels.
  data <- svm_classes(3)
  data <- data[order(data$y), ]
  expect_parity(dalex(seeded(e1071::svm(y ~ ., data, probability = TRUE)), data), B = 2)
})

test_that("a ksvm is found in a function's environment, and is left as it was", {
  data <- toy()
  model <- ksvm(y ~ ., data)
  predict <- function(unused, newdata) exp(kernlab::predict(model, newdata)[, 1] / 10)
  expect_native(as_explainer(list(), data, "y", predict_function = predict))
  expect_identical(as.vector(class(model)), "ksvm")
  expect_null(attr(model, "modelparts"))
})

test_that("ksvm goes direct in caret and parsnip, unless caret clips its probabilities", {
  route <- function(model, data) {
    explainer <- as_explainer(model, data, "y")
    expect_native(explainer)
    attr(model_parts(explainer, B = 2), "route")
  }
  train <- function(data) {
    control <- caret::trainControl("none", classProbs = is.factor(data$y))
    grid <- data.frame(sigma = 0.2, C = 1)
    seeded(caret::train(y ~ ., data, method = "svmRadial", tuneGrid = grid, trControl = control))
  }
  for (data in list(toy(), svm_classes(2), svm_classes(3))) {
    expect_identical(route(train(data), data), "direct")
  }
  expect_identical(route(train(svm_classes(4)), svm_classes(4)), "through")
  data <- svm_classes(4)
  model <- seeded(parsnip::fit(parsnip::svm_rbf("classification"), y ~ ., data))
  expect_identical(route(model, data), "direct")
})

test_that("rows with gaps are left out, or left to predict()", {
  data <- awkward()
  complete <- stats::na.omit(data)
  for (model in list(e1071::svm(y ~ ., complete), ksvm(y ~ ., complete))) {
    expect_native(as_explainer(model, data, "y"))
    expect_left_to_predict(model, data, "gaps|missing")
  }
  expect_left_to_predict(e1071::svm(y ~ b, complete), data, "missing values")
  x <- as.matrix(data[1:3])
  expect_stand_in(ksvm(as.matrix(complete[1:3]), complete$y), x)
})

test_that("other SVMs are left to predict()", {
  data <- svm_classes(3)
  x <- as.matrix(data[1:3])
  expect_left_to_predict(e1071::svm(x), x, "one class")
  expect_left_to_predict(e1071::svm(x, data$y), x, "decision value", decision.values = TRUE)
  expect_left_to_predict(e1071::svm(x, data$y), x, "without probabilities", probability = TRUE)
  expect_left_to_predict(ksvm(x, data$y, type = "spoc-svc"), x, "spoc-svc")
  expect_left_to_predict(ksvm(x, data$y, kernel = "anovadot"), x, "anovakernel")
  model <- ksvm(x, data$y, prob.model = TRUE)
  expect_left_to_predict(model, x, "votes", type = "votes")
  expect_left_to_predict(model, x, "coupler", type = "probabilities", coupler = "pkpd")
})

test_that("an svm that contradicts itself is an error", {
  data <- svm_classes(3)
  model <- e1071::svm(y ~ ., data)
  model$nSV[1] <- model$nSV[1] + 1000L
  expect_fault(model_parts(as_explainer(model, data, "y"), "accuracy"), "model", "corrupt")
})
