test_that("earth predicts on the response scale", {
  for (labels in list(0:1, c(FALSE, TRUE), factor(c("no", "yes")))) {
    data <- toy_classes(labels)
    fit <- hushed(earth::earth(y ~ ., data, glm = list(family = binomial)))
    expect_rows(fit, data, predict(fit, type = "response"))
    expect_values(adapted(fit, data, type = "link"), predict(fit))
    expect_identical(model_adapter(fit)$type, "classification")
  }
})

test_that("earth without a formula finds its columns", {
  data <- toy()
  fit <- earth::earth(data[1:2], data$y)
  expect_rows(fit, data, fitted(fit))
  x <- unname(as.matrix(data[1:2]))
  expect_values(adapted(earth::earth(x, data$y), x), fitted(fit))
})

test_that("a factor fitted by least squares gives labels", {
  data <- toy_classes(factor(c("u", "v", "w")))
  fit <- fit_earth(y ~ ., data = data)
  expect_rows(fit, data, predict(fit, type = "class"))
})

test_that("earth finds its offset in the data, or lacks it", {
  data <- toy_counts()
  fit <- earth::earth(y ~ a + b + offset(log(time)), data, glm = list(family = poisson))
  expect_values(adapted(fit, data), predict(fit, type = "response"))
  expect_false(lacks_offset(fit, data))
  expect_true(lacks_offset(fit, toy()))
})
