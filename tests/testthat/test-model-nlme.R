test_that("lme and gls give their fitted values", {
  data <- toy()
  fit <- nlme::lme(y ~ a + b, data, ~ 1 | g)
  expect_rows(fit, data, fitted(fit))
  expect_values(adapted(fit, data[1:2], level = 0), fitted(fit, level = 0))
  fit <- nlme::gls(y ~ a + g, data)
  expect_rows(fit, data, fitted(fit))
  expect_identical(model_adapter(fit)$levels, list(g = levels(data$g)))
})

test_that("nonlinear fits give their fitted values", {
  data <- datasets::Loblolly
  start <- c(top = 103, start = -8.5, rate = -3.3)
  fit <- nlme::nlme(
    height ~ SSasymp(age, top, start, rate),
    data,
    top + start + rate ~ 1,
    top ~ 1,
    start = start
  )
  expect_values(adapted(fit, data), fitted(fit))
})
