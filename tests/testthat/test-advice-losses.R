data <- toy(60)
x <- features(data)
explainer <- toy_explainer(data)
two <- toy_classes(factor(c("no", "yes")), 60)
squared <- function(observed, predicted) mean((observed - predicted)^2)

test_that("advice on a loss of the user's own works", {
  weights <- rep(1:2, 30)
  weighted <- function(observed, predicted, weights) {
    weighted.mean((observed - predicted)^2, weights)
  }
  expect_weighted <- function(loss) {
    found <- model_parts(explainer, loss, weights = weights)
    expect_equal(full_loss(found), weighted(data$y, predict(explainer), weights))
  }
  expect_advice(
    model_parts(explainer, squared, weights = weights),
    "function(observed, predicted, weights)" = expect_weighted(weighted),
    "a built-in loss" = expect_weighted("mse")
  )
  mean_error <- function(observed, predicted) {
    squared(if (is.list(observed)) unlist(observed) else observed[, 1], predicted)
  }
  for (y in list(cbind(data$y, data$b), as.list(data$y))) {
    odd <- as_explainer(function(d) 2 * d$a, x, y)
    expect_advice(
      model_parts(odd),
      "takes such a target" = expect_equal(
        full_loss(model_parts(odd, mean_error)),
        squared(data$y, 2 * x$a)
      )
    )
  }
})

test_that("advice on a loss that cannot be averaged over all pairs works", {
  classifier <- as_explainer(glm(y ~ a, binomial, two), two)
  expect_advice(
    model_parts(classifier, B = Inf),
    "rmse" = model_parts(classifier, "rmse", B = Inf),
    "log_loss" = model_parts(classifier, "log_loss", B = Inf),
    "brier" = model_parts(classifier, "brier", B = Inf),
    "a finite `B`" = model_parts(classifier, B = 2)
  )
  noisy <- function(observed, predicted) squared(observed, predicted) + runif(1) / 100
  expect_advice(
    model_parts(explainer, noisy, B = Inf),
    "a finite `B`" = model_parts(explainer, noisy, B = 2)
  )
})

test_that("advice on a loss that does not suit the classes works", {
  model <- glm(y ~ a, binomial, two)
  negatives <- two[two$y == "no", ]
  expect_advice(
    model_parts(as_explainer(model, negatives)),
    "every class" = model_parts(as_explainer(model, two)),
    "log_loss" = model_parts(as_explainer(model, negatives), "log_loss")
  )
  labeller <- as_explainer(
    function(d) factor(d$a > 0, c(FALSE, TRUE), c("no", "yes")),
    negatives,
    "y"
  )
  expect_advice(
    model_parts(labeller, "one_minus_f1"),
    "one_minus_accuracy" = expect_equal(
      full_loss(model_parts(labeller, "one_minus_accuracy")),
      mean(negatives$a > 0)
    )
  )
  three <- toy_classes(factor(c("u", "v", "w")), 60)
  multiclass <- as_explainer(MASS::lda(y ~ a + b, three), three)
  expect_advice(
    model_parts(multiclass, "one_minus_auc"),
    "log_loss" = model_parts(multiclass, "log_loss"),
    "per_class = TRUE" = expect_named(
      model_parts(multiclass, "one_minus_auc", per_class = TRUE),
      c("u", "v", "w")
    )
  )
})

test_that("advice on a loss without a usable value works", {
  exact <- as_explainer(function(d) d$a, x, x$a)
  quietly <- function(...) suppressMessages(model_parts(exact, ...))
  expect_advice(quietly(type = "ratio"), "type = \"difference\"" = quietly(type = "difference"))
  expect_advice(
    model_parts(as_explainer(function(d) d$a, x, rep(1, 60), type = "regression"), "one_minus_r2"),
    "may be constant" = model_parts(explainer, "one_minus_r2")
  )
  classifier <- as_explainer(glm(y ~ a, binomial, two), two)
  expect_advice(
    model_parts(classifier, by = two$y == "no" & two$c > 0),
    "lack a class" = model_parts(classifier, by = two$c > 0)
  )
})

test_that("advice on survival targets works", {
  time <- exp(-data$y / 2 + data$c / 2)
  y <- survival::Surv(time, rep(c(1, 1, 0), 20))
  cox <- survival::coxph(y ~ a + b, x)
  risks <- as_explainer(cox, x, y)
  expect_concordance <- function(explainer) {
    found <- model_parts(explainer, "one_minus_concordance")
    expect_equal(full_loss(found), 1 - survival::concordance(cox)$concordance)
  }
  own <- function(f, ...) as_explainer(cox, x, y, predict_function = f, ...)
  expect_advice(
    model_parts(risks, "rmse"),
    "one_minus_concordance" = expect_concordance(risks),
    "integrated_brier" = model_parts(risks, "integrated_brier", B = 1)
  )
  expect_advice(
    model_parts(explainer, "one_minus_concordance"),
    "for no other" = model_parts(explainer, "rmse")
  )
  expect_advice(
    model_parts(own(function(model, d) -predict(model, d))),
    "negate them" = expect_concordance(own(function(model, d) predict(model, d)))
  )
  expect_advice(
    as_explainer(cox, x, data$y),
    "Surv(time, status)" = expect_concordance(risks),
    "a `predict_function` for it" = model_parts(
      as_explainer(cox, x, data$y, predict_function = function(model, d) 2 * d$a)
    )
  )
  curves <- function(model, newdata, times = NULL, offset = 0) {
    risk <- predict(model, newdata) + offset
    if (is.null(times)) {
      return(risk)
    }
    baseline <- survival::basehaz(model)
    exp(-outer(exp(risk), stepfun(baseline$time, c(0, baseline$hazard))(times)))
  }
  brier <- function(explainer) full_loss(model_parts(explainer, "integrated_brier", B = 1))
  expect_advice(
    brier(own(function(model, d) predict(model, d))),
    "times = NULL" = expect_equal(brier(own(curves)), brier(risks)),
    "one_minus_concordance" = expect_concordance(own(function(model, d) predict(model, d)))
  )
  expect_advice(
    brier(as_explainer(cox, x, y, offset = x$c / 10)),
    "`offset` too" = brier(own(curves, offset = x$c / 10)),
    "one_minus_concordance" = model_parts(as_explainer(cox, x, y, offset = x$c / 10))
  )
  training <- cbind(x, time)
  lean <- survival::coxph(survival::Surv(time) ~ a, training, y = FALSE)
  full <- survival::coxph(survival::Surv(time) ~ a, training, y = FALSE, model = TRUE)
  training <- training[1:10, ]
  expect_advice(brier(as_explainer(lean, x, y)), "model = TRUE" = brier(as_explainer(full, x, y)))
})
