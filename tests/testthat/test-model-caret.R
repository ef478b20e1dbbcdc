test_that("knn3 gives the shares of the classes that it saw, and draws nothing", {
  data <- toy_classes(factor(c("u", "w"), c("u", "v", "w")))
  fit <- caret::knn3(y ~ ., data, k = 4)
  expect_rows(fit, data, predict(caret::knn3(y ~ ., droplevels(data), k = 4), data))
  expect_identical(colnames(adapted(fit, data)), c("u", "w"))
  expect_true(took_draws(observe_draws(adapted(fit, data)), numeric()))
})

test_that("knnreg finds its columns and the levels of its factors", {
  data <- toy()
  for (training in list(data, transform(data, g = as.character(g)))) {
    fit <- caret::knnreg(y ~ ., training)
    expect_rows(fit, data, predict(fit, training))
  }
  fit <- caret::knnreg(data[1:2], data$y)
  expect_rows(fit, data, predict(fit, data[1:2]))
})
