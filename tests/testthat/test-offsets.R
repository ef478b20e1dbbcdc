counts <- withr::with_seed(1, {
  data <- data.frame(a = rnorm(300), b = rnorm(300), log_time = log(runif(300, 1, 30)))
  transform(data, y = rpois(300, exp(log_time + 0.5 * a + 0.2 * b - 1)))
})
x <- as.matrix(counts[c("a", "b")])
offset <- counts$log_time

# DALEX's draws, with the offset kept beside its row.
expect_offset_loop <- function(explainer, own, tolerance = 1e-9) {
  rmse <- function(y, predicted) sqrt(mean((y - predicted)^2))
  expected <- seeded({
    rows <- sample.int(300, 120)
    score <- function(x, y = counts$y[rows]) rmse(y, own(x, offset[rows]))
    full <- score(x[rows, ])
    baseline <- score(x[rows, ], counts$y[rows][sample.int(120)])
    permuted <- function(column) score(`[<-`(x[rows, ], , column, x[rows, column][sample.int(120)]))
    c("_full_model_" = full, "_baseline_" = baseline, vapply(c(a = "a", b = "b"), permuted, 1))
  })
  for (engine in c("auto", "predict")) {
    found <- seeded(model_parts(explainer, N = 120, B = 1, engine = engine))
    expect_equal(found$dropout_loss, unname(expected[found$variable]), tolerance = tolerance)
  }
}

test_that("an offset follows its row and is never permuted, for each package", {
  frame <- counts[c("a", "b")]
  by_link <- function(link) function(x, offset) exp(as.vector(link(as.data.frame(x))) + offset)
  for (model in list(
    glm(y ~ a + b + offset(log_time), poisson, counts),
    glm(counts$y ~ a + b, poisson, frame, offset = counts$log_time)
  )) {
    own <- by_link(function(x) cbind(1, x$a, x$b) %*% coef(model))
    expect_offset_loop(as_explainer(model, frame, counts$y, offset = offset), own)
    expect_offset_loop(as_explainer(model, counts, "y", offset = "log_time"), own)
  }
  smooth <- mgcv::gam(y ~ s(a) + b, poisson, counts, offset = log_time)
  own <- by_link(function(x) predict(smooth, x))
  expect_offset_loop(as_explainer(smooth, counts, "y", offset = "log_time"), own)
  path <- glmnet::glmnet(x, counts$y, "poisson", offset = offset, lambda = 0.01)
  own <- function(x, offset) drop(predict(path, x, newoffset = offset, type = "response"))
  expect_offset_loop(as_explainer(path, x, counts$y, offset = offset), own)
  expect_offset_loop(as_explainer(path, x, counts$y, newoffset = offset), own)
  tuned <- seeded(glmnet::cv.glmnet(x, counts$y, family = "poisson", offset = offset, nfolds = 3))
  own <- function(x, offset) drop(predict(tuned, x, newoffset = offset, type = "response"))
  expect_offset_loop(as_explainer(tuned, x, counts$y, newoffset = offset), own)
  training <- xgboost::xgb.DMatrix(x, label = counts$y, base_margin = offset)
  booster <- xgboost::xgb.train(list(objective = "count:poisson", nthread = 1), training, 10)
  own <- function(x, offset) predict(booster, x, base_margin = offset)
  expect_offset_loop(as_explainer(booster, x, counts$y, base_margin = offset), own, 1e-5)
  trees <- fit_gbm(counts, "poisson", formula = y ~ a + b + offset(log_time))
  own <- by_link(function(x) suppressWarnings(predict(trees, cbind(x, log_time = 0), 15)))
  expect_offset_loop(as_explainer(trees, counts, "y", offset = "log_time"), own)
})

test_that("an offset does not cost the direct route", {
  path <- glmnet::glmnet(x, counts$y, "poisson", offset = offset, lambda = 0.01)
  model <- glm(y ~ a + b, poisson, counts, offset = log_time)
  for (fit in list(path, model)) {
    explainer <- as_explainer(fit, counts[c("a", "b")], counts$y, offset = offset)
    expect_identical(attr(model_parts(explainer), "route"), "direct")
  }
})

test_that("any argument with a value for each row follows its row, even among equal rows", {
  own <- function(x, offset) exp(round(x[, "a"]) / 2 + offset - 1)
  f <- function(model, newdata, time) own(newdata, log(time))
  explainer <- as_explainer(1, round(x), counts$y, predict_function = f, time = exp(offset))
  expect_offset_loop(explainer, own)
  exact <- model_parts(explainer, "mse", B = Inf, variables = "a")
  grid <- outer(1:300, 1:300, function(i, k) (counts$y[i] - own(cbind(a = x[k, 1]), offset[i]))^2)
  expect_equal(exact$dropout_loss[2], mean(grid[row(grid) != col(grid)]))
})

test_that("an offset that is lacking, or cannot be used, is an error", {
  path <- glmnet::glmnet(x, counts$y, "poisson", offset = offset, lambda = 0.01)
  expect_fault(as_explainer(path, x, counts$y), "offset", "fitted with an offset")
  outside <- glm(y ~ a, poisson, counts, offset = counts$log_time)
  expect_fault(model_parts(dalex(outside, counts)), "offset")
  expect_fault(as_explainer(fit_ranger(counts), counts, "y", offset = offset), "offset", "no way")
  expect_fault(as_explainer(path, x, counts$y, offset = offset[-1]), "argument", "300")
  explainer <- as_explainer(path, x, counts$y, offset = offset)
  expect_fault(predict(explainer, x[300:1, ]), "offset", "other rows")
  expect_equal(predict(explainer, x[300:1, ], offset = rev(offset)), rev(predict(explainer)))
})

test_that("explanations of predictions keep each row's own offset", {
  model <- glm(y ~ a + b + offset(log_time), poisson, counts)
  explainer <- as_explainer(model, counts, "y", offset = "log_time")
  rows <- counts[c(5, 9), ]
  values <- shap_values(explainer, rows, scale = "response", n_background = 300, seed = 1)
  for (engine in c("native", "predict")) {
    margins <- shap_values(explainer, rows, engine = engine, seed = 1)
    expect_equal(rowSums(margins) + attr(margins, "baseline"), predict(model, rows))
  }
  worth <- function(known, row) {
    mixed <- counts
    mixed[c(known, "log_time")] <- rows[row, c(known, "log_time")]
    mean(predict(model, mixed, type = "response"))
  }
  for (row in 1:2) {
    share <- (worth("a", row) - worth(NULL, row) + worth(c("a", "b"), row) - worth("b", row)) / 2
    expect_equal(values[row, "a"], share, ignore_attr = TRUE)
    expect_equal(attr(values, "baseline")[row], worth(NULL, row))
  }
  local <- lime_values(explainer, rows, seed = 1)
  expect_equal(unique(local$prediction), unname(fitted(model)[c(5, 9)]))
  expect_gt(min(local$r_squared), 0.9)
})

test_that("refits get the offset of their own rows", {
  fit <- function(data, y, offset) glm(y ~ a + b + offset(offset), poisson, cbind(data, y, offset))
  test <- 1:100
  found <- drop_column_importance(
    function(data, y, offset) glm(y ~ ., poisson, cbind(data, y), offset = offset),
    counts,
    "y",
    offset = "log_time",
    folds = list(test),
    remove = TRUE
  )
  rmse <- function(formula) {
    model <- glm(formula, poisson, counts[-test, ], offset = log_time)
    sqrt(mean((counts$y[test] - predict(model, counts[test, ], type = "response"))^2))
  }
  expect_equal(importance_of(found, "a"), rmse(y ~ b) - rmse(y ~ a + b))
  expect_setequal(cv_importance(fit, counts, "y", offset = "log_time")$variable, c("a", "b"))
  expect_fault(cv_importance(function(data, y) 1, counts, "y", offset = "log_time"), "offset")
})

test_that("rpart's offsets and exposures, and one inside caret, are not dropped", {
  rates <- rpart::rpart(y ~ a + b + offset(log_time), counts, method = "poisson")
  exposed <- rpart::rpart(cbind(exp(log_time), y) ~ a + b, counts, method = "poisson")
  shifted <- rpart::rpart(y ~ a + b + offset(log_time), counts)
  for (model in list(rates, exposed, shifted)) {
    expect_fault(as_explainer(model, counts, "y"), "offset")
    own <- function(x, offset) {
      values <- predict(model, data.frame(x, log_time = 0))
      if (model$method == "anova") values + offset else values * exp(offset)
    }
    expect_offset_loop(as_explainer(model, counts, "y", offset = "log_time"), own)
  }
  tuned <- caret::train(
    x,
    counts$y,
    method = "gbm",
    offset = offset,
    verbose = FALSE,
    trControl = caret::trainControl("none"),
    tuneGrid = data.frame(n.trees = 5, interaction.depth = 1, shrinkage = 0.1, n.minobsinnode = 5)
  )
  expect_fault(as_explainer(tuned, x, counts$y), "offset")
})

test_that("an offset of the wrong shape is refused, and 0 leaves it out", {
  path <- glmnet::glmnet(x, counts$y, "poisson", offset = offset, lambda = 0.01)
  expect_fault(as_explainer(path, x, counts$y, offset = cbind(offset, offset)), "offset", "2 col")
  expect_values(
    predict(as_explainer(path, x, counts$y, offset = 0)),
    predict(path, x, newoffset = 0 * offset, type = "response")
  )
})

test_that("DALEX's functions keep each row's offset", {
  model <- glm(y ~ a + b, poisson, counts, offset = log_time)
  path <- glmnet::glmnet(x, counts$y, "poisson", offset = offset, lambda = 0)
  for (explainer in list(
    as_explainer(model, counts, "y", offset = "log_time"),
    as_explainer(path, x, counts$y, offset = offset)
  )) {
    parts <- DALEX::model_parts(explainer, B = 1)
    full <- parts$dropout_loss[parts$variable == "_full_model_"][1]
    expect_equal(full, sqrt(mean((counts$y - fitted(model))^2)), tolerance = 1e-4)
    expect_setequal(summary(model_parts(explainer))$variable, c("a", "b"))
    row <- explainer$data[7, , drop = FALSE]
    expect_equal(lime_values(explainer, row)$prediction[1], fitted(model)[[7]], tolerance = 1e-4)
  }
  explainer <- as_explainer(model, counts, "y", offset = "log_time")
  profile <- DALEX::model_profile(explainer, "a", N = NULL)$agr_profiles
  expected <- function(a) mean(predict(model, replace(counts, "a", a), type = "response"))
  expect_equal(profile[["_yhat_"]], vapply(profile[["_x_"]], expected, 1))
})
