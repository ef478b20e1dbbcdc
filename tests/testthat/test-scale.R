data <- transform(toy(400), y = 1000 * exp(y / 4))

expect_rmse <- function(explainer, y, predicted, title) {
  result <- model_parts(explainer, B = 1, seed = 1)
  expect_equal(full_loss(result), sqrt(mean((y - unlist(predicted))^2)))
  expect_match(attr(result, "loss_name"), title)
}

test_that("a transformed target is scored on the model's scale, whichever scale it is given on", {
  recipe <- recipes::step_log(recipes::recipe(y ~ ., data), y, skip = TRUE)
  models <- seeded(list(
    lm(log(y) ~ ., data),
    randomForest::randomForest(log(y) ~ ., data, ntree = 10),
    rpart::rpart(log(y) ~ ., data),
    parsnip::fit(parsnip::linear_reg(), log(y) ~ ., data),
    parsnip::fit(workflows::workflow(log(y) ~ ., parsnip::linear_reg()), data),
    parsnip::fit(workflows::workflow(recipe, parsnip::linear_reg()), data),
    caret::train(log(y) ~ ., data, "lm", trControl = caret::trainControl("none"))
  ))
  for (model in models) {
    own <- predict(model, data)
    expect_rmse(as_explainer(model, data, "y"), log(data$y), own, "of log\\(y\\)$")
    expect_rmse(as_explainer(model, features(data), log(data$y)), log(data$y), own, "RMSE\\)$")
  }
  expect_rmse(dalex(models[[1]], data), log(data$y), fitted(models[[1]]), "log")
})

test_that("slight transformations are told apart too", {
  small <- transform(data, y = y / 2000, size = exp(c / 5))
  for (formula in list(sqrt(y) ~ a, log1p(y) ~ b, I(y / 2) ~ a, scale(y) ~ a, I(y / size) ~ a)) {
    model <- lm(formula, small)
    scaled <- as.vector(model$model[[1]])
    expect_rmse(as_explainer(model, small, "y"), scaled, fitted(model), " of ")
    if (!"size" %in% all.vars(formula)) {
      expect_rmse(as_explainer(model, features(small), scaled), scaled, fitted(model), "RMSE\\)$")
    }
  }
})

test_that("a custom loss gets the scale that it was written for, and so do refits", {
  explainer <- as_explainer(lm(log(y) ~ ., data), data, "y")
  own <- fitted(explainer$model)
  plain <- model_parts(explainer, function(o, p) mean(abs(o - p)), B = 1)
  expect_equal(full_loss(plain), mean(abs(log(data$y) - own)))
  back <- model_parts(explainer, function(o, p) mean(abs(o - exp(p))), B = 1)
  expect_equal(full_loss(back), mean(abs(data$y - exp(own))))
  for (method in list(cv_importance, drop_column_importance)) {
    run <- function(fit, y) importance_of(method(fit, features(data), y, seed = 1))
    expect_equal(
      run(function(data, y) lm(log(y) ~ ., data), data$y),
      run(function(data, y) lm(y ~ ., data), log(data$y))
    )
  }
})

test_that("an evident mismatch is an error, and a warning for the user's own function", {
  model <- lm(y ~ ., transform(data, y = log(y)))
  expect_fault(model_parts(as_explainer(model, data, "y")), "scale")
  own <- as_explainer(model, data, "y", predict_function = function(m, d) predict(m, d))
  expect_warning(model_parts(own), class = "modelparts_warning_scale")
  back <- as_explainer(model, data, "y", predict_function = function(m, d) exp(predict(m, d)))
  expect_no_warning(model_parts(back))
})

test_that("an unknown class on its link scale is an error, and takes a type", {
  rlang::local_bindings(
    predict.linked = function(object, newdata, type = "link") {
      predict(object$fit, newdata, type = type)
    },
    .env = globalenv()
  )
  for (mean in c(0.5, 2, 20)) {
    counts <- transform(data, y = seeded(rpois(400, mean * exp(a / 2))))
    shares <- transform(data, y = seeded(rbinom(400, 1, plogis(log(mean) / 2 + 2 * a))))
    for (fit in list(glm(y ~ a, poisson, counts), glm(y ~ a, binomial, shares))) {
      model <- structure(list(fit = fit), class = "linked")
      expect_fault(model_parts(as_explainer(model, fit$data, "y"), "rmse"), "scale")
      found <- model_parts(as_explainer(model, fit$data, "y", type = "response"), "rmse", B = 1)
      expect_equal(full_loss(found), sqrt(mean(residuals(fit, "response")^2)))
    }
  }
})

test_that("poor models on the right scale are not refused", {
  for (seed in 1:40) {
    noise <- withr::with_seed(
      seed,
      data.frame(matrix(rnorm(900), 60), y = rexp(60)^(seed %% 3 + 1))
    )
    overfit <- lm(y ~ ., noise[1:20, ])
    shifted <- transform(toy(60, seed), y = y + 50 + 3 * seq_len(60) / 10)
    expect_no_error(suppressWarnings({
      model_parts(as_explainer(overfit, noise[-(1:20), ], "y"), B = 1)
      model_parts(as_explainer(lm(y ~ a, shifted[1:20, ]), shifted[41:60, ], "y"), B = 1)
    }))
  }
})

test_that("successes and failures are scored as shares, weighted by the trials", {
  trials <- rep(1:8, 50)
  hits <- seeded(rbinom(400, trials, plogis(data$a)))
  model <- glm(cbind(hits, trials - hits) ~ a, binomial, data)
  found <- model_parts(as_explainer(model, data["a"], cbind(hits, trials - hits)), "mse", B = 1)
  expect_equal(full_loss(found), weighted.mean((hits / trials - fitted(model))^2, trials))
})

test_that("a transformed count is scored on the model's scale or refused, however it is written", {
  data <- toy_counts()
  x <- data[c("a", "b")]
  expect_own_rmse <- function(model, ...) {
    found <- model_parts(as_explainer(model, ...), B = 1)
    expect_equal(found$dropout_loss[1], sqrt(mean(resid(lm(sqrt(y) ~ a + b, data))^2)))
  }
  expect_own_rmse(lm(sqrt(data$y) ~ a + b, data), x, data$y)
  expect_own_rmse(lm(sqrt(data[, "y"]) ~ a + b, data), x, data$y)
  expect_own_rmse(with(list(y = 3), lm(sqrt(y) ~ a + b, data)), x, data$y)
  recipe <- recipes::recipe(y ~ a + b, data) |>
    recipes::step_mutate(dplyr::across(y, sqrt), skip = TRUE)
  expect_own_rmse(parsnip::fit(workflows::workflow(recipe, parsnip::linear_reg()), data), x, data$y)
  formula <- sqrt(y) ~ a + b
  for (model in list(
    ranger::ranger(formula, data, num.trees = 20, seed = 1),
    lm(I((y - mean(y)) / sd(y)) ~ a + b, data),
    lm(I(y / (3 * time)) ~ a + b, data)
  )) {
    expect_fault(model_parts(as_explainer(model, x, data$y)), "scale")
  }
})

test_that("DALEX's functions get the target on the model's scale", {
  data <- transform(toy(), y = exp(y / 3))
  model <- lm(log(y) ~ a + b, data)
  explainer <- as_explainer(model, data, "y")
  expect_equal(DALEX::model_performance(explainer)$measures$rmse, sqrt(mean(resid(model)^2)))
  expect_output(print(model_parts(explainer)), "of log\\(y\\)")
})

test_that("models that are merely poor are not taken for ones on another scale", {
  for (seed in 1:60) {
    n_rows <- c(12, 40, 300)[seed %% 3 + 1]
    data <- seeded(as.data.frame(matrix(rexp((30 + n_rows) * 16), ncol = 16)), seed)
    explainer <- as_explainer(lm(V1 ~ ., data[1:30, ]), data[-(1:30), ], "V1")
    expect_no_error(model_parts(explainer, B = 1, variables = "V2"))
  }
})

test_that("rows that have drifted, and boosters of few rounds, get DALEX's table", {
  quietly <- function(explainer) suppressWarnings(expect_parity(explainer, B = 1, tolerance = 1e-5))
  train <- toy(300)
  test <- toy(300, 2)
  for (level in c(0, 3, 50)) {
    fit <- lm(y ~ ., transform(train, y = y + level))
    for (drift in c(function(y) y + 5, function(y) 3 * y, function(y) y / 5 - 20)) {
      quietly(dalex(fit, test, drift(test$y + level)))
    }
  }
  growth <- transform(toy(400), a = seq(0, 3, length.out = 400))
  growth$y <- growth$a^2 + growth$b^2 / 400
  quietly(dalex(lm(y ~ a + c, growth[1:130, ]), growth[-(1:130), ]))
  claims <- transform(toy(3000), y = seeded(rpois(3000, exp(-2.6 + 0.3 * a))))
  quietly(dalex(glm(y ~ ., poisson, claims), claims[claims$y > 0, ]))
  timid <- fit_xgboost(numeric_features(train), 20 * train$y, eta = 0.005)
  for (shift in c(0, 30)) {
    quietly(dalex(timid, numeric_features(test), 20 * test$y + shift))
  }
  for (rounds in 1:4) {
    booster <- fit_xgboost(numeric_features(data), data$y, rounds = rounds, base_score = 0.5)
    quietly(dalex(booster, numeric_features(data), data$y))
  }
})

test_that("a forest that was given a usual transformation of the target is refused", {
  test <- transform(toy(300, 2), y = 1000 * exp(y / 4))
  for (scaled in list(log(data$y), log10(data$y), sqrt(data$y), data$y / 1000, c(scale(data$y)))) {
    forest <- ranger::ranger(x = features(data), y = scaled, num.trees = 30, seed = 1)
    expect_fault(model_parts(as_explainer(forest, test, "y")), "scale")
  }
})
