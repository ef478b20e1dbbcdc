fit_nnet <- function(...) seeded(nnet::nnet(..., decay = 0.05, maxit = 60, trace = FALSE))

fit_multinom <- function(...) nnet::multinom(..., trace = FALSE)

three_classes <- toy_classes(factor(c("low", "mid", "top")))

test_that("networks are read with their factors, interactions, gaps and skip layers", {
  data <- awkward()
  sums <- list(g = "contr.sum")
  for (formula in list(y ~ ., y ~ a * g + poly(b, 2):rank + I(b * c), y ~ 0 + g + a)) {
    expect_read(fit_nnet(formula, data, size = 3, linout = TRUE), data)
    expect_read(fit_nnet(formula, data, size = 2, linout = TRUE, skip = TRUE), data)
  }
  expect_read(fit_nnet(y ~ ., data, size = 0, linout = TRUE, skip = TRUE), data)
  expect_read(fit_nnet(y ~ ., data, size = 2, linout = TRUE, contrasts = sums), data)
  expect_read(fit_nnet(y ~ pmax(a, b) + c, data, size = 2, linout = TRUE), data)
  expect_read(fit_nnet(y ~ ., three_classes, size = 3), three_classes)
  expect_read(fit_nnet(y ~ ., three_classes, size = 1, skip = TRUE), three_classes)
  expect_read(fit_nnet(y ~ ., toy_classes(), size = 3, entropy = TRUE), toy_classes())
})

test_that("units that nnet rounds to 0 or 1 are rounded alike", {
  data <- toy_classes()
  fit <- fit_nnet(y ~ ., data, size = 3, entropy = TRUE)
  fit$wts <- 10 * fit$wts
  expect_true(all(0:1 %in% predict(fit, data)))
  expect_reading(fit, data)
})

test_that("a network without a formula takes columns by position, and only finite values", {
  x <- numeric_features(three_classes)
  fit <- fit_nnet(x, nnet::class.ind(three_classes$y), size = 2, softmax = TRUE)
  expect_reading(fit, x)
  expect_reading(fit, Matrix::Matrix(x, sparse = TRUE))
  expect_native(as_explainer(fit, x, three_classes$y))
  expect_reading(fit_nnet(x, x[, 1:2], size = 2, linout = TRUE), as.data.frame(x))
  expect_unreadable(fit, replace(x, 5, NA), "not finite")
  expect_unreadable(fit, replace(x, 5, Inf), "not finite")
})

test_that("a network that contradicts itself is refused before nnet reads beyond it", {
  fit <- fit_nnet(y ~ ., toy(), size = 2, linout = TRUE)
  fit$conn[2] <- 1e6
  expect_fault(model_parts(as_explainer(fit, toy(), "y")), "model", "corrupt")
})

test_that("multinom is read for two classes or more, but not for its labels", {
  data <- within(three_classes, a[3] <- g[8] <- NA)
  for (formula in list(y ~ ., y ~ a * g + splines::ns(b, 2), y ~ 0 + a + g)) {
    expect_read(fit_multinom(formula, data), data, type = "probs")
  }
  expect_read(fit_multinom(y ~ ., toy_classes()), toy_classes(), type = "probs")
  expect_unreadable(fit_multinom(y ~ ., data), data, "class")
})

test_that("multinom's Shapley values are those of the centred log-probabilities", {
  fit <- fit_multinom(y ~ a * g + b, three_classes)
  own <- function(x) to_link(predict(fit, x, "probs"), "multiclass")
  expect_exact_shap(fit, three_classes, own, "link")
  fit <- fit_multinom(y ~ a * g + b, toy_classes())
  expect_exact_shap(fit, toy_classes(), function(x) qlogis(predict(fit, x, "probs")), "link")
})

test_that("parsnip's softmax of a network's probabilities is kept", {
  withr::local_package("parsnip")
  spec <- parsnip_spec(parsnip::mlp(hidden_units = 2), "multiclass", "nnet")
  explainer <- as_explainer(seeded(parsnip::fit(spec, y ~ ., three_classes)), three_classes, "y")
  expect_native(explainer)
  expect_identical(attr(model_parts(explainer, seed = 1), "route"), "through")
})
