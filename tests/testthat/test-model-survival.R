strata <- survival::strata

survfit_rows <- function(fit, rows, times) {
  one <- function(row) summary(survival::survfit(fit, rows[row, ]), times, extend = TRUE)$surv
  t(sapply(seq_len(nrow(rows)), one))
}

test_that("Cox models give uncentred risks, their strata and survfit()'s curves", {
  data <- transform(toy_survival(), start = time %/% 3, h = c("long", "s"), w = 1:4 / 2)
  data$y <- survival::Surv(data$time, data$status)
  data$span <- survival::Surv(data$start, data$time, data$status)
  fits <- list(
    survival::coxph(y ~ a + g, data),
    survival::coxph(y ~ a + offset(b), data, weights = w, y = FALSE),
    survival::coxph(y ~ a + strata(g), data, ties = "breslow", weights = w),
    survival::coxph(y ~ a + strata(g) + strata(h), data, x = TRUE),
    survival::coxph(y ~ a * strata(g), data),
    survival::coxph(span ~ a + b + strata(g), data)
  )
  rows <- data[1:6, c("a", "b", "g", "h")]
  times <- c(0, 2, 7.5, 20, 1e4)
  for (fit in fits) {
    adapter <- model_adapter(fit)
    expect_values(adapted(fit, rows), fit$linear.predictors[1:6])
    expect_values(adapted(fit, rows[2, ]), fit$linear.predictors[2])
    expect_values(adapter$curves(fit, rows, times), survfit_rows(fit, rows, times))
  }
})

test_that("concordance within the strata is survival's own", {
  data <- transform(toy_survival(), h = c("long", "s"))
  y <- survival::Surv(data$time, data$status)
  fits <- list(
    survival::coxph(y ~ a + strata(g, h), data),
    survival::survreg(y ~ a + strata(g), data)
  )
  for (fit in fits) {
    stratum <- model_adapter(fit)$strata(data)
    expect_identical(model_adapter(fit)$strata(data[2, ]), stratum[2])
    found <- survival::concordance(y ~ adapted(fit, data) + strata(stratum), reverse = TRUE)
    expect_values(found$concordance, survival::concordance(fit)$concordance)
  }
})

test_that("stratified curves stop without the training data or the stratum", {
  training <- toy_survival()
  fit <- survival::coxph(survival::Surv(time, status) ~ a + strata(g), training)
  curves <- model_adapter(fit)$curves
  expect_fault(curves(fit, transform(training, g = "new"), 1), "data", "new")
  training <- training[200:1, ]
  expect_fault(curves(fit, training, 1), "model", "training data")
})

test_that("offsets reach the risks", {
  data <- toy_survival()
  y <- survival::Surv(data$time, data$status)
  data$time <- toy_counts()$time
  for (fit in list(
    survival::coxph(y ~ a + offset(log(time)), data),
    survival::coxph(y ~ a + strata(g) + offset(log(time)), data),
    survival::survreg(y ~ a + offset(log(time)), data)
  )) {
    expected <- fit$linear.predictors * if (inherits(fit, "coxph")) 1 else -1
    expect_values(adapted(fit, data), expected)
    expect_offset(fit, data, expected)
    expect_false(lacks_offset(fit, data))
    expect_true(lacks_offset(fit, toy()))
  }
})

test_that("survreg's curves invert its quantiles", {
  data <- toy_survival()
  for (dist in c("weibull", "lognormal", "t")) {
    fit <- survival::survreg(survival::Surv(time, status) ~ a + strata(g), data, dist = dist)
    times <- predict(fit, data, type = "quantile", p = 0.3)[1:5]
    expect_values(diag(model_adapter(fit)$curves(fit, data[1:5, ], times)), rep(0.7, 5))
  }
})

test_that("curves that are rebuilt are checked against the package's own", {
  data <- toy_survival()
  y <- survival::Surv(data$time, data$status)
  times <- c(2.5, 4, 7)
  for (fit in list(
    survival::coxph(y ~ a + strata(g), data),
    survival::survreg(y ~ a + strata(g), data),
    mgcv::gam(time ~ s(a), mgcv::cox.ph(), data, weights = status)
  )) {
    curves <- curves_by_adapter(fit, data[1:3, ], times)
    matches <- model_adapter(fit)$matches_curves
    expect_true(matches(fit, data[1:3, ], times, curves))
    expect_false(matches(fit, data[1:3, ], times, curves^1.001))
  }
  local_mocked_bindings(baseline_hazard = function(y, risk, weights, is_efron, times) times / 9)
  explainer <- as_explainer(survival::coxph(y ~ a, data), data["a"], y)
  expect_fault(model_parts(explainer, "integrated_brier"), "model", "cannot be rebuilt")
})
