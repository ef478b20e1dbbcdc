test_that("svm decides by its decision values", {
  data <- toy_classes(factor(c("u", "v", "w")))
  fit <- seeded(e1071::svm(y ~ ., data, probability = TRUE))
  expect_values(model_adapter(fit)$decide(fit, data), predict(fit, data))
})

test_that("naiveBayes gives the probabilities of the classes that it saw", {
  data <- toy_classes(factor(c("u", "w"), c("u", "v", "w")))
  fit <- e1071::naiveBayes(y ~ ., data)
  expected <- predict(e1071::naiveBayes(y ~ ., droplevels(data)), data, "raw")
  expect_rows(fit, data, expected, gap_is_missing = FALSE)
  expect_values(adapted(fit, data, type = "class"), predict(fit, data))
  expect_identical(model_adapter(fit)$levels, list(g = levels(data$g)))
  expect_fault(adapted(fit, data[-1]), "data", "lack")
})
