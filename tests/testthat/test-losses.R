weights <- rep(c(1, 3, 0, 2), 50)
repeated <- rep(1:200, weights)

expect_loss <- function(loss, y, predicted, oracle) {
  expect_equal(loss(y, predicted), oracle(y, predicted))
  expect_equal(loss(y, predicted, weights), oracle(take(y, repeated), take(predicted, repeated)))
}

test_that("losses for numbers equal independent ones", {
  data <- toy()
  y <- round(exp(data$y / 3), 1)
  mu <- exp(data$a / 2)
  deviance <- function(family) function(y, mu) mean(family$dev.resids(y, mu, 1))
  expect_loss(builtin_loss("rmse"), y, mu, yardstick::rmse_vec)
  expect_loss(builtin_loss("mse"), y, mu, function(y, mu) yardstick::rmse_vec(y, mu)^2)
  expect_loss(builtin_loss("sse"), y, mu, DALEX::loss_sum_of_squares)
  expect_loss(builtin_loss("mae"), y, mu, yardstick::mae_vec)
  expect_loss(builtin_loss("one_minus_r2"), y, mu, function(y, mu) {
    1 - yardstick::rsq_trad_vec(y, mu)
  })
  expect_loss(builtin_loss("pinball", quantile = 0.9), y, mu, function(y, mu) {
    mean((y - mu) * (0.9 - (y < mu)))
  })
  expect_loss(builtin_loss("poisson_deviance"), floor(y), mu, deviance(poisson()))
  expect_loss(builtin_loss("gamma_deviance"), y, mu, deviance(Gamma()))
  expect_loss(
    builtin_loss("tweedie_deviance", power = 1.3),
    floor(y),
    mu,
    deviance(mgcv::Tweedie(1.3))
  )
  expect_loss(builtin_loss("tweedie_deviance", power = 3), y, mu, deviance(inverse.gaussian()))
  expect_fault(builtin_loss("gamma_deviance")(floor(y), mu), "target", "positive")
  expect_fault(builtin_loss("poisson_deviance")(y, mu - 1), "prediction_range", "positive")
})

test_that("losses for two classes equal yardstick's, with tied scores", {
  data <- toy_classes(factor(c("no", "yes")))
  p <- round(plogis(data$a), 1) * 0.9 + 0.05
  of <- function(metric, reverse = TRUE) {
    function(y, p) abs(reverse - metric(y, p, event_level = "second"))
  }
  at_cutoff <- function(metric) {
    function(y, p) of(metric)(y, factor(p >= 0.3, c(FALSE, TRUE), levels(y)))
  }
  expect_loss(builtin_loss("one_minus_auc"), data$y, p, of(yardstick::roc_auc_vec))
  expect_loss(builtin_loss("one_minus_pr_auc"), data$y, p, of(yardstick::pr_auc_vec))
  expect_loss(builtin_loss("log_loss"), data$y, p, of(yardstick::mn_log_loss_vec, FALSE))
  expect_loss(builtin_loss("brier"), data$y, p, function(y, p) yardstick::brier_class_vec(y, 1 - p))
  expect_loss(
    builtin_loss("one_minus_f1", cutoff = 0.3),
    data$y,
    p,
    at_cutoff(yardstick::f_meas_vec)
  )
  expect_loss(
    builtin_loss("one_minus_balanced_accuracy", cutoff = 0.3),
    data$y,
    p,
    at_cutoff(yardstick::bal_accuracy_vec)
  )
  expect_loss(
    builtin_loss("one_minus_accuracy", cutoff = 0.3),
    data$y,
    p,
    at_cutoff(yardstick::accuracy_vec)
  )
})

test_that("losses for more classes equal independent ones", {
  data <- toy_classes(factor(c("low", "mid", "high")))
  p <- predict(nnet::multinom(y ~ a, data, trace = FALSE), type = "probs")
  of_labels <- function(metric) {
    function(y, p) 1 - metric(y, factor(colnames(p)[max.col(p)], levels(y)))
  }
  expect_loss(builtin_loss("cross_entropy"), data$y, p, DALEX::loss_cross_entropy)
  expect_loss(builtin_loss("log_loss"), data$y, p, yardstick::mn_log_loss_vec)
  expect_loss(builtin_loss("brier"), data$y, p, function(y, p) 2 * yardstick::brier_class_vec(y, p))
  expect_loss(builtin_loss("one_minus_accuracy"), data$y, p, of_labels(yardstick::accuracy_vec))
  expect_loss(builtin_loss("one_minus_f1"), data$y, p, of_labels(yardstick::f_meas_vec))
  expect_loss(
    builtin_loss("one_minus_balanced_accuracy"),
    data$y,
    p,
    of_labels(yardstick::recall_vec)
  )
})

test_that("concordance equals the survival package's, with ties and weights", {
  data <- toy()
  y <- survival::Surv(ceiling(exp(-data$y / 2) * 3), data$c > -0.5)
  risk <- round(data$a, 1)
  loss <- builtin_loss("one_minus_concordance")
  expect_equal(loss(y, risk), survival::concordance(y ~ risk)$concordance)
  expect_equal(
    loss(y, risk, weights + 1),
    survival::concordance(y ~ risk, weights = weights + 1)$concordance
  )
  expect_fault(loss(data$y, risk), "loss", "Surv")
})

test_that("scores that agree to 15 digits tie, as in DALEX", {
  data <- toy_classes()
  saturated <- plogis(30 + 5 * data$a)
  expect_equal(
    builtin_loss("one_minus_auc")(data$y, saturated),
    DALEX::loss_one_minus_auc(data$y, saturated),
    tolerance = 1e-12
  )
})

test_that("a parameter must be the loss's own", {
  expect_fault(builtin_loss("rmse", cutoff = 0.3), "argument", "no parameter")
  expect_fault(builtin_loss("pinball", 0.3), "argument", "quantile")
  expect_fault(builtin_loss("pinball", quantile = 2), "argument", "below 1")
  expect_fault(builtin_loss("tweedie_deviance", power = 0.5), "argument")
})

test_that("a built-in loss works in DALEX too", {
  data <- toy_classes()
  explainer <- dalex(fit_ranger(transform(data, y = factor(y)), probability = TRUE), data)
  expect_parity(explainer, builtin_loss("one_minus_auc"), B = 2)
  expect_parity(explainer, builtin_loss("log_loss"), B = 2)
})

test_that("a function is DALEX's loss by its code, not its name", {
  impostor <- structure(
    function(o, p) mean(abs(o - p)),
    loss_name = attr(DALEX::loss_root_mean_square, "loss_name")
  )
  expect_same_table(
    model_parts(toy_explainer(), impostor, seed = 1),
    model_parts(toy_explainer(), "mae", seed = 1)
  )
})

test_that("a custom loss must give one number, whose name is dropped", {
  result <- model_parts(toy_explainer(), function(o, p) quantile(abs(o - p), 0.9), B = 1)
  expect_setequal(result$variable, c("_full_model_", "a", "b", "c", "g", "_baseline_"))
  expect_fault(model_parts(toy_explainer(), function(o, p) o - p), "loss", "length 200")
  expect_fault(model_parts(toy_explainer(), function(o) 1), "loss", "two arguments")
})

test_that("yardstick's metrics keep their direction and score the positive class", {
  explainer <- toy_explainer(weights = weights)
  expect_same_table(
    model_parts(explainer, yardstick::rmse, seed = 1, B = 2),
    model_parts(explainer, seed = 1, B = 2)
  )
  expect_equal(
    importance_of(model_parts(explainer, yardstick::rsq_trad, seed = 1, B = 2)),
    importance_of(model_parts(explainer, "one_minus_r2", seed = 1, B = 2))
  )
  data <- toy_classes(factor(0:1))
  binary <- suppressWarnings(dalex(glm(y ~ ., binomial, data), data))
  run <- function(loss) model_parts(binary, loss, seed = 1, B = 2)
  expect_equal(importance_of(run(yardstick::roc_auc)), importance_of(run("one_minus_auc")))
  f1 <- yardstick::metric_tweak("f1", yardstick::f_meas, event_level = "second")
  expect_equal(importance_of(run(f1)), importance_of(run("one_minus_f1")))
  expect_same_table(
    run(DALEX::get_loss_yardstick(yardstick::roc_auc, reverse = TRUE)),
    run("one_minus_auc")
  )
  expect_named(
    run(yardstick::metric_set(yardstick::roc_auc, yardstick::accuracy)),
    c("roc_auc", "accuracy")
  )
  expect_parity(dalex(lm(y ~ ., toy()), toy()), DALEX::get_loss_yardstick(yardstick::mae), B = 2)
})
