test_that("discriminant analyses give the posterior of the classes that they saw", {
  data <- toy_classes(factor(c("u", "v", "w")))
  for (fit in list(MASS::lda(y ~ ., data), MASS::qda(y ~ ., data), MASS::lda(data[1:2], data$y))) {
    own <- predict(fit, if (is.null(fit$terms)) data[1:2] else data)
    expect_rows(fit, data, own$posterior)
    expect_values(adapted(fit, data, type = "class"), own$class)
  }
  fit <- hushed(MASS::lda(y ~ ., data[data$y != "v", ]))
  expect_identical(model_adapter(fit)$classes, c("u", "w"))
})

test_that("polr gives probabilities, and takes its offset from the user", {
  data <- toy_classes(factor(c("u", "v", "w")))
  fit <- MASS::polr(y ~ a + g, data)
  expect_rows(fit, data, fitted(fit))
  expect_false(lacks_offset(fit, data))
  data$time <- toy_counts()$time
  for (method in c("logistic", "probit", "loglog", "cloglog", "cauchit")) {
    fit <- hushed(MASS::polr(y ~ b + g + offset(log(time)), data, method = method))
    expect_true(lacks_offset(fit, data))
    expect_offset(fit, data, fitted(fit))
  }
})

test_that("rlm loads MASS and gives its fitted values", {
  fit <- MASS::rlm(y ~ ., toy())
  expect_rows(fit, toy(), fitted(fit))
  expect_identical(model_adapter(fit)$package, "MASS")
})

test_that("glmmPQL predicts on the response scale, with its offset", {
  data <- toy_counts()
  fit <- hushed(MASS::glmmPQL(y ~ a + b + offset(log(time)), ~ 1 | g, poisson, data))
  expect_rows(fit, data, exp(fitted(fit)))
  expect_offset(fit, data, exp(fitted(fit)))
  expect_false(lacks_offset(fit, data))
  expect_true(lacks_offset(fit, toy()))
  expect_identical(model_adapter(fit)$formula[[2]], quote(y))
})
