test_that("multinom with an offset is refused", {
  data <- transform(toy_classes(factor(c("no", "yes"))), time = 2)
  fit <- nnet::multinom(y ~ a + offset(log(time)), data, trace = FALSE)
  expect_true(lacks_offset(fit, data))
  expect_fault(adapted(fit, data), "model", "offset")
})
