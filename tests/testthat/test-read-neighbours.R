# Few distinct rows, so that distances tie exactly, or nearly if `noise` is small.
on_grid <- function(data, noise = 0) {
  data[1:3] <- round(data[1:3]) + noise * seeded(rnorm(3 * nrow(data)))
  data
}

test_that("neighbours answer and draw as predict() does, whatever ties", {
  for (noise in c(0, 3e-5, 1)) {
    for (k in c(1, 2, 6, 40)) {
      newdata <- on_grid(toy(seed = 2))
      expect_stand_in(caret::knnreg(y ~ ., on_grid(toy(), noise), k = k), newdata)
      for (labels in list(c("u", "v"), c("w", "u", "x", "v"))) {
        data <- on_grid(toy_classes(factor(labels)), noise)
        expect_stand_in(caret::knn3(y ~ ., data, k = k), newdata)
      }
    }
  }
})

test_that("neighbours take matrices, and columns of any size", {
  data <- awkward(gaps = FALSE)
  x <- numeric_features(data)
  for (x in list(x, x * 1e30, x * 1e-30, x + 1e9, sweep(x, 2, 1e3^(1:8), "*"), x[, 1:2] > 0)) {
    expect_stand_in(caret::knnreg(x, data$y), x[300:1, ])
    expect_stand_in(caret::knn3(x, data$rank, k = 4), as.data.frame(x))
  }
  expect_stand_in(caret::knnreg(y ~ ., data), data)
})

# caret looks for its own models on the search path.
train_knn <- function(data) {
  withr::local_environment(list2env(list(knn3 = caret::knn3, knnreg = caret::knnreg)))
  caret::train(
    y ~ .,
    data,
    method = "knn",
    preProcess = c("center", "scale"),
    tuneGrid = data.frame(k = 4),
    trControl = caret::trainControl("none")
  )
}

test_that("knnreg gives DALEX's numbers", {
  data <- on_grid(toy())
  expect_parity(dalex(caret::knnreg(y ~ ., data), data), B = 2)
  expect_parity(dalex(train_knn(data), data), B = 2)
})

test_that("knn3 gives DALEX's numbers, and leaves its generator's state", {
  data <- on_grid(toy_classes(factor(c("no", "yes"))))
  y <- as.integer(data$y) - 1
  expect_parity(dalex(caret::knn3(y ~ ., data, k = 4), data, y), B = 2)
  expect_parity(dalex(train_knn(data), data, y), B = 2)
  data <- on_grid(toy_classes(factor(c("u", "v", "w"))))
  expect_parity(dalex(train_knn(data), data), B = 2)
})

test_that("neighbours leave out rows with gaps, and leave lots to predict()", {
  data <- awkward()
  model <- caret::knnreg(y ~ ., data)
  expect_native(as_explainer(model, data, "y"))
  expect_left_to_predict(model, data, "missing")
  data <- on_grid(toy_classes(factor(c("no", "yes"))))
  expect_left_to_predict(caret::knn3(y ~ ., data), data, "class", type = "class")
  expect_left_to_predict(caret::knn3(y ~ ., data, use.all = FALSE), data, "at random")
  expect_left_to_predict(caret::knn3(y ~ ., data, l = 4), data, "votes")
})
