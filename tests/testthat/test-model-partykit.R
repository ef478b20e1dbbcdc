test_that("trees and forests give means or probabilities for every row", {
  for (data in list(toy(), toy_classes(factor(c("u", "v", "w"))))) {
    fits <- list(
      partykit::ctree(y ~ ., data),
      partykit::as.party(rpart::rpart(y ~ ., data, model = TRUE, xval = 0)),
      seeded(partykit::cforest(y ~ ., data, ntree = 3))
    )
    for (fit in fits) {
      expect_rows(fit, data, predict_leaves(fit, data), gap_is_missing = FALSE)
    }
  }
})

test_that("trees of models predict on the response scale", {
  data <- toy_classes(factor(c("no", "yes")))
  fit <- partykit::glmtree(y ~ a + g | b, data, family = binomial)
  expect_rows(fit, data, predict(fit, data, type = "response"))
  expect_identical(model_adapter(fit)$classes, c("no", "yes"))
})

test_that("a tree of models finds its offset in the data, or lacks it", {
  data <- toy_counts()
  fit <- partykit::glmtree(y ~ a | b, data, family = poisson, offset = log(time))
  expect_true(lacks_offset(fit, data))
  fit <- partykit::glmtree(y ~ a + offset(log(time)) | b, data, family = poisson)
  expect_false(lacks_offset(fit, data))
  expect_values(sum(dpois(data$y, adapted(fit, data), log = TRUE)), logLik(fit))
})

test_that("survival trees rank by the area under their curves, and give their curves", {
  data <- toy_survival()
  formula <- survival::Surv(time, status) ~ a + b
  rows <- data[1:8, ]
  # The default scores need the coin package.
  scores <- function(data, weights, control, ...) {
    function(subset, weights, info, estfun, object, ...) {
      list(estfun = cbind(log(data$data[[1]][, 1])), converged = TRUE)
    }
  }
  fits <- list(
    partykit::ctree(formula, data, ytrafo = scores),
    seeded(partykit::cforest(formula, data, ytrafo = scores, ntree = 3))
  )
  for (fit in fits) {
    mean_time <- function(curve) summary(curve, rmean = max(data$time))$table[["rmean"]]
    expect_values(adapted(fit, rows), -sapply(predict(fit, rows, type = "prob"), mean_time))
    at_times <- function(curve) summary(curve, c(0, 3, 9), extend = TRUE)$surv
    expected <- t(sapply(predict(fit, rows, type = "prob"), at_times))
    expect_values(model_adapter(fit)$curves(fit, rows, c(0, 3, 9)), expected)
    expect_values(model_adapter(fit)$curves(fit, rows, 3), expected[, 2])
  }
})

test_that("leaves whose curves stay above one half are still ranked", {
  data <- survival::nwtco
  tree <- rpart::rpart(survival::Surv(edrel, rel) ~ stage + age, data, cp = 0.005)
  y <- survival::Surv(data$edrel, data$rel)
  found <- model_parts(
    as_explainer(partykit::as.party(tree), data[c("stage", "age")], y),
    N = NULL,
    B = 1
  )
  expected <- survival::concordance(y ~ predict(tree), reverse = TRUE)$concordance
  expect_equal(full_loss(found), 1 - expected, tolerance = 0.01)
})
