data <- toy_classes(0:1, 600)
train <- data[1:400, ]
test <- data[401:600, ]

test_that("an own function with a target of 0 and 1 is scored as DALEX scores it", {
  other <- function(m, d) 1 - predict(m, d, type = "response")
  for (formula in c(y ~ ., y ~ c)) {
    fit <- glm(formula, binomial, train)
    for (y in list(1 - test$y, test$y == 0)) {
      explainer <- dalex(fit, test, y, predict_function = other)
      expect_parity(explainer, B = 2)
      ours <- as_explainer(fit, features(test), y, predict_function = other)
      expect_same_table(seeded(model_parts(ours)), seeded(model_parts(explainer)))
    }
  }
})

test_that("`positive` says which class an own function's predictions are for", {
  fit <- glm(y ~ ., binomial, train)
  other <- function(m, d) 1 - predict(m, d, type = "response")
  explainer <- dalex(fit, test, predict_function = other)
  expect_warning(model_parts(explainer), class = "modelparts_warning_baseline")
  expect_equal(
    full_loss(model_parts(explainer, positive = 0)),
    plain_losses$one_minus_auc(factor(test$y), predict(fit, test))
  )
})

test_that("a factor with the levels 1 and 0 is never inverted without a word", {
  reversed <- transform(data, y = factor(y, c(1, 0)))
  fit <- glm(y ~ ., binomial, reversed)
  expect_parity(dalex(fit, data, as.numeric(reversed$y) - 1), B = 2)
  expect_fault(model_parts(dalex(fit, data)), "positive", "as a factor")
  expect_fault(as_explainer(fit, features(data), as.numeric(reversed$y) - 1), "positive")
  right <- plain_losses$one_minus_auc(reversed$y, fitted(fit))
  expect_equal(full_loss(model_parts(as_explainer(fit, data, "y"))), right)
  expect_equal(full_loss(model_parts(as_explainer(fit, reversed, "y"))), right)
})

test_that("the user's function sets the kind of prediction", {
  veteran <- survival::veteran
  x <- veteran[c("karno", "age")]
  stars <- cut(veteran$time, c(0, 30, 120, Inf))
  cox <- survival::coxph(survival::Surv(time, status) ~ karno + age, veteran)
  rating <- function(type) function(m, d) drop(predict(m, d, type = type) %*% 1:3)
  cases <- list(
    list(
      cox,
      as.numeric(veteran$time <= 90),
      function(m, d) 1 - predict(m, transform(d, time = 90, status = 1), type = "survival"),
      DALEX::loss_one_minus_auc
    ),
    list(MASS::polr(stars ~ ., x), as.numeric(stars), rating("probs")),
    list(
      seeded(randomForest::randomForest(x, stars, ntree = 9)),
      as.numeric(stars),
      rating("prob")
    ),
    list(
      survival::survreg(survival::Surv(time, status) ~ karno + age, veteran),
      veteran$time,
      function(m, d) predict(m, d, type = "quantile", p = 0.5)
    )
  )
  for (case in cases) {
    loss <- c(case, DALEX::loss_root_mean_square)[[4]]
    theirs <- dalex(case[[1]], x, case[[2]], predict_function = case[[3]])
    expected <- seeded(DALEX::model_parts(theirs, loss, B = 2))
    ours <- as_explainer(case[[1]], x, case[[2]], predict_function = case[[3]])
    expect_same_table(seeded(model_parts(ours, B = 2)), expected)
    expect_same_table(seeded(model_parts(theirs, loss, B = 2)), expected)
  }
})

test_that("an own function's output is not called a risk, and times are not taken for risks", {
  veteran <- survival::veteran
  y <- survival::Surv(veteran$time, veteran$status)
  fit <- survival::survreg(y ~ karno, veteran)
  time <- function(m, d) predict(m, d)
  explainer <- as_explainer(fit, veteran["karno"], y, predict_function = time)
  shown <- utils::capture.output(print(model_effects(explainer)), print(shap_values(explainer)))
  expect_no_match(shown, "risk")
  expect_fault(model_parts(explainer), "positive", "negate")
  negated <- as_explainer(fit, veteran["karno"], y, predict_function = function(m, d) -time(m, d))
  expect_equal(full_loss(model_parts(negated)), 1 - survival::concordance(fit)$concordance)
})

test_that("a model of times gives them when they, or a regression, are asked for", {
  veteran <- survival::veteran
  x <- veteran[c("karno", "age")]
  y <- survival::Surv(veteran$time, veteran$status)
  bounds <- xgboost::xgb.DMatrix(
    as.matrix(x),
    label_lower_bound = veteran$time,
    label_upper_bound = ifelse(veteran$status == 1, veteran$time, Inf),
    nthread = 1
  )
  booster <- xgboost::xgb.train(list(objective = "survival:aft", nthread = 1), bounds, 20)
  for (fit in list(survival::survreg(y ~ karno + age, x), booster)) {
    own <- function(x) predict(fit, if (inherits(fit, "survreg")) x else as.matrix(x))
    at_grid <- sapply(c(30, 90), function(value) mean(own(transform(x, karno = value))))
    timed <- as_explainer(fit, x, y, type = "response")
    for (explainer in list(
      timed,
      as_explainer(fit, x, type = "regression"),
      as_explainer(fit, x, veteran$time)
    )) {
      effects <- model_effects(explainer, "karno", grid = list(karno = c(30, 90)))
      expect_equal(effects$effect, at_grid, tolerance = 1e-6)
      values <- shap_values(explainer, x[1, ], seed = 1)
      expect_equal(
        sum(values) + attr(values, "baseline"),
        unname(own(x[1, ])),
        tolerance = 1e-5,
        ignore_attr = TRUE
      )
    }
    expect_equal(
      full_loss(model_parts(explainer)),
      sqrt(mean((veteran$time - own(x))^2)),
      tolerance = 1e-6
    )
    expect_equal(full_loss(model_parts(timed)), 1 - survival::concordance(y ~ own(x))$concordance)
  }
})

test_that("an offset keeps the type of prediction that was asked for", {
  counts <- toy_counts()
  fit <- glm(y ~ a + b, poisson, counts, offset = log(time))
  for (type in c("link", "response")) {
    explainer <- as_explainer(
      fit,
      counts[c("a", "b")],
      counts$y,
      offset = log(counts$time),
      type = type
    )
    expect_equal(predict(explainer), predict(fit, type = type), ignore_attr = TRUE)
  }
})

test_that("effects and Shapley values name a transformed outcome", {
  explainer <- as_explainer(lm(log(mpg) ~ wt, mtcars), mtcars[c("mpg", "wt")], "mpg")
  expect_output(print(model_effects(explainer)), "log\\(mpg\\)")
  expect_output(print(shap_values(explainer)), "log\\(mpg\\)")
})
