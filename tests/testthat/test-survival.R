data <- withr::with_seed(1, {
  data <- data.frame(site = factor(sample(2, 200, TRUE)), b = rnorm(200))
  data$a <- rnorm(200) + 3 * (data$site == 2)
  transform(data, time = round(rexp(200, exp(a + b / 2)), 3) + 0.001, status = rbinom(200, 1, 0.7))
})
x <- data[c("a", "b", "site")]
y <- survival::Surv(data$time, data$status)
strata <- survival::strata

test_that("concordance is the model's own, with strata and with late entry", {
  late <- survival::Surv(data$time * seq(0, 0.9, length.out = 200), data$time, data$status)
  for (target in list(y, late)) {
    for (formula in list(target ~ a + b, target ~ a + b + strata(site))) {
      model <- survival::coxph(formula, x)
      found <- model_parts(as_explainer(model, x, target), B = 2, seed = 1)
      expect_equal(full_loss(found), 1 - survival::concordance(model)$concordance)
      expect_equal(importance_of(found, "site"), 0)
    }
  }
})

test_that("the integrated Brier score is the mean over time of the weighted squared errors", {
  model <- survival::coxph(y ~ a + b, x)
  times <- seq(min(data$time[data$status == 1]), 1, length.out = 50)
  curves <- t(summary(survival::survfit(model, x), times = times)$surv)
  # At a tie, the event comes before the censoring.
  censored <- survival::survfit(survival::Surv(time - 1e-6 * status, 1 - status) ~ 1, data)
  uncensored <- stepfun(censored$time, c(1, censored$surv))
  at_time <- function(k) {
    has_died <- data$time <= times[k] & data$status == 1
    errors <- ifelse(has_died, curves[, k]^2 / uncensored(data$time - 2e-6), 0)
    mean(errors + (data$time > times[k]) * (1 - curves[, k])^2 / uncensored(times[k]))
  }
  scores <- vapply(1:50, at_time, 1)
  expected <- mean(scores[-1] + scores[-50]) / 2
  loss <- builtin_loss("integrated_brier", horizon = 1)
  explainer <- as_explainer(model, x, y, held_out = TRUE)
  found <- model_parts(explainer, list(loss, "one_minus_concordance"), seed = 1)
  expect_equal(full_loss(found[[1]]), expected)
  expect_gt(summary(found[[1]])$conf_low[1], 0)
  expect_equal(full_loss(found[[2]]), 1 - survival::concordance(model)$concordance)
  expect_equal(loss(y, `colnames<-`(curves, times)), expected)
  expect_fault(model_parts(as_explainer(function(d) d$a, x, y), loss), "loss", "curves")
})
