test_that("an offset is found in the formula, and otherwise taken from the user", {
  data <- toy_counts()
  discrete <- function(...) mgcv::bam(..., discrete = TRUE)
  for (fit_with in list(mgcv::gam, mgcv::bam, discrete)) {
    fit <- fit_with(y ~ s(a, k = 4) + g + offset(log(time)), poisson, data)
    expect_false(lacks_offset(fit, data))
    expect_true(lacks_offset(fit, toy()))
    expect_offset(fit, data, fitted(fit), 1e-6)
  }
  for (fit_with in list(mgcv::gam, mgcv::bam)) {
    fit <- fit_with(y ~ s(a, k = 4) + g, poisson, data, offset = log(time))
    expect_true(lacks_offset(fit, data))
    expect_offset(fit, data, predict(fit, data, type = "response") * data$time)
  }
})

test_that("ordered and unordered classes get their probabilities", {
  data <- transform(toy_classes(1:3), time = toy_counts()$time)
  fit <- mgcv::gam(y ~ a + g + offset(log(time)), mgcv::ocat(R = 3), data)
  expect_rows(fit, data, predict(fit, data, type = "response"))
  expect_offset(fit, data, predict(fit, data, type = "response"))
  data$y <- data$y - 1
  fit <- mgcv::gam(list(y ~ a + g, ~a), mgcv::multinom(2), data)
  expect_rows(fit, data, predict(fit, data, type = "response"))
  expect_identical(model_adapter(fit)$classes, c("0", "1", "2"))
})

test_that("cox.ph gives risks, strata and its own curves", {
  data <- transform(toy_survival(), site = as.integer(g))
  for (formula in c(time ~ s(a, k = 4) + b, cbind(time, site) ~ s(a, k = 4) + b)) {
    fit <- mgcv::gam(formula, mgcv::cox.ph(), data, weights = status)
    rows <- data[c("a", "b", "site")]
    expect_values(adapted(fit, rows), fit$linear.predictors)
    own <- function(at) predict(fit, cbind(rows, time = at), type = "response")
    times <- c(2, 7.5, 1e4)
    expect_values(model_adapter(fit)$curves(fit, rows, times), sapply(times, own))
  }
  expect_values(model_adapter(fit)$strata(rows), data$site)
})

test_that("a family with several parameters gives its mean or an error", {
  data <- toy_counts()
  for (family in list(mgcv::gaulss(), mgcv::gammals(), mgcv::ziplss())) {
    data$y <- toy_counts()$y + (family$family == "gammals")
    fit <- mgcv::gam(list(y ~ g, ~1), family, data)
    expect_values(mean(adapted(fit, data)), mean(data$y), 0.02)
  }
  expect_fault(adapted(mgcv::gam(list(y ~ a, ~1), mgcv::gumbls(), toy()), data), "model", "gumbls")
})
