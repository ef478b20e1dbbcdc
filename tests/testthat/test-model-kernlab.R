test_that("ksvm gives probabilities, and decides by its decision values", {
  for (labels in list(c("no", "yes"), c("u", "v", "w"))) {
    data <- toy_classes(factor(labels))
    fit <- seeded(kernlab::ksvm(y ~ ., data, prob.model = TRUE))
    expect_rows(fit, data, kernlab::predict(fit, data, "probabilities"))
    expect_values(model_adapter(fit)$decide(fit, data), kernlab::predict(fit, data))
    fit <- seeded(kernlab::ksvm(y ~ ., data))
    expect_rows(fit, data, kernlab::predict(fit, data))
  }
})

test_that("ksvm finds its columns and the levels of its factors", {
  data <- toy()
  fit <- seeded(kernlab::ksvm(as.matrix(data[1:2]), data$y))
  expect_rows(fit, data, kernlab::predict(fit, data[1:2]))
  data$group <- rep(c("s", "t"), 100)
  fit <- seeded(kernlab::ksvm(y ~ ., data))
  expect_rows(fit, data, kernlab::predict(fit, data))
  expect_identical(model_adapter(fit)$numeric, c("a", "b", "c"))
  levels(data$g)[2] <- "other"
  expect_fault(adapted(fit, data), "levels")
})
