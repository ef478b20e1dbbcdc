# The formula's specials must be found by their plain names.
strata <- survival::strata
pspline <- survival::pspline
frailty <- survival::frailty

lives <- transform(toy_survival(), y = log(time), h = gl(2, 1, 200))
lifetime <- survival::Surv(lives$time, lives$status)

fit_lives <- function(fit, side, ...) {
  formula <- stats::update(side, survival::Surv(time, status) ~ .)
  do.call(fit, list(formula, lives, ...))
}

test_that("coxph is read with its strata, splines, offsets, clusters and aliases", {
  gaps <- within(lives, a[2] <- h[5] <- NA)
  sides <- list(
    ~ a * g + splines::ns(b, 3),
    ~ a + strata(h) + g + strata(I(c > 0)),
    ~ a + offset(b / 2),
    ~ b + I(2 * b) + a
  )
  for (side in sides) {
    fit <- fit_lives(survival::coxph, side)
    expect_read(fit, gaps, reference = "sample")
    expect_reading(fit, gaps, type = "risk", reference = "sample")
    expect_native(as_explainer(fit, gaps[c("a", "b", "c", "g", "h")], lifetime))
  }
  fit <- fit_lives(survival::coxph, ~ a + g, cluster = quote(h))
  expect_read(fit, lives)
  expect_reading(fit, lives, reference = "zero")
  reading <- expect_read(fit_lives(survival::coxph, ~ pspline(a) + b), lives)
  expect_identical(reading$mixed, "a")
  for (fit in list(survival::coxph, survival::survreg)) {
    expect_native(as_explainer(fit_lives(fit, ~ pspline(a) + b), lives[c("a", "b")], lifetime))
  }
})

test_that("centring within strata, frailties and expected counts are left to survival", {
  stratified <- fit_lives(survival::coxph, ~ a + strata(h))
  expect_unreadable(stratified, lives, "stratum")
  expect_unreadable(stratified, lives, "expected", type = "expected")
  crossed <- fit_lives(survival::coxph, ~ a * strata(h))
  expect_unreadable(crossed, lives, "interaction", reference = "sample")
  expect_unreadable(fit_lives(survival::coxph, ~ a + frailty(g)), lives, "frailty")
})

test_that("survreg is read on both scales, and its offset is never dropped from a risk", {
  x <- lives[c("a", "b", "c", "g", "h")]
  for (distribution in c("weibull", "lognormal", "gaussian")) {
    fit <- fit_lives(survival::survreg, ~ a * g + strata(h) + poly(b, 2), dist = distribution)
    expect_read(fit, lives, type = "lp")
    expect_reading(fit, lives)
  }
  expect_native(as_explainer(fit, x, lifetime))
  expect_identical(attr(model_parts(as_explainer(fit, x, lifetime), seed = 1), "route"), "direct")
  # No probe need see the one row that has an offset.
  x$c <- replace(numeric(200), 3, 5)
  expect_native(as_explainer(fit_lives(survival::survreg, ~ a + offset(c)), x, lifetime))
})

test_that("the Shapley values of survival models are those of the risk score", {
  data <- lives[c("a", "b", "g", "h")]
  data$y <- lifetime
  cox <- fit_lives(survival::coxph, ~ a * g + b + strata(h))
  expect_exact_shap(cox, data, function(x) predict(cox, x, reference = "sample"), "response")
  weibull <- fit_lives(survival::survreg, ~ a * g + b)
  expect_exact_shap(weibull, data, function(x) -predict(weibull, x, "lp"), "response")
})

test_that("polr is read for each method, and its Shapley values stay probabilities", {
  data <- toy_classes(factor(1:4))
  for (method in c("logistic", "probit", "loglog", "cloglog", "cauchit")) {
    fit <- MASS::polr(y ~ a * g + poly(b, 2), data, method = method)
    expect_reading(fit, within(data, a[2] <- NA), type = "probs")
  }
  expect_read(fit, data, type = "probs")
  expect_reading(MASS::polr(y ~ a + offset(b), data), data, type = "probs")
  sampled <- shap_values(as_explainer(fit, data, "y"), data[1, ], seed = 1)
  expect_identical(attr(sampled[[1]], "scale"), "response")
})

test_that("rlm is read as lm is", {
  data <- awkward()
  expect_read(MASS::rlm(y ~ a * g + rank + offset(b), data), data)
  fit <- MASS::rlm(y ~ a * g + b, toy())
  expect_parity(dalex(fit, toy()), B = 2)
  expect_exact_shap(fit, toy(), function(x) predict(fit, x), "response")
})

test_that("glmnet is read when it is relaxed, and when it has an offset", {
  counts <- toy_counts()
  x <- as.matrix(counts[c("a", "b", "c")])
  y <- counts$y
  offset <- log(counts$time)
  for (relax in c(FALSE, TRUE)) {
    arguments <- list(x, y, family = "poisson", offset = offset, relax = relax, nlambda = 8)
    tuned <- seeded(do.call(glmnet::cv.glmnet, c(arguments, nfolds = 3)))
    for (fit in list(do.call(glmnet::glmnet, arguments), tuned)) {
      expect_native(as_explainer(fit, x, y, offset = offset))
    }
  }
  relaxed <- do.call(glmnet::glmnet, list(x, y, relax = TRUE))
  expect_native(as_explainer(relaxed, x, y, s = 0.1, gamma = 0.3))
  expect_native(as_explainer(seeded(glmnet::cv.glmnet(x, y, relax = TRUE, nfolds = 3)), x, y))
})
