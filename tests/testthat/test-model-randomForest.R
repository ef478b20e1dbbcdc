strings <- withr::with_seed(1, {
  frame <- data.frame(s = c("a", sample(c("b", "c", "d"), 599, TRUE)), x = rnorm(600))
  transform(frame, y = 10 * (s == "b") + 3 * x)
})

fit_strings <- function(data) {
  seeded(randomForest::randomForest(y ~ ., data, na.action = na.omit, ntree = 20, mtry = 2))
}

# The largest loss on a sample of unpermuted rows, which is about 6 if the codes have shifted.
worst_loss <- function(model, data, ...) {
  result <- suppressWarnings(model_parts(as_explainer(model, data, "y"), N = 100, seed = 1, ...))
  max(result$dropout_loss[result$variable == "_full_model_"])
}

test_that("strings keep their codes in samples that lack a rare one", {
  spec <- parsnip::set_engine(
    parsnip::rand_forest("regression", trees = 20, mtry = 2),
    "randomForest"
  )
  models <- seeded(list(
    fit_strings(strings),
    parsnip::fit_xy(spec, strings[1:2], strings$y),
    parsnip::fit(spec, y ~ ., strings),
    caret::train(
      strings[1:2],
      strings$y,
      method = "rf",
      ntree = 20,
      tuneGrid = data.frame(mtry = 2),
      trControl = caret::trainControl("none")
    )
  ))
  for (model in models) {
    expect_lt(worst_loss(model, strings), 1)
    expect_lt(worst_loss(model, strings, engine = "predict"), 1)
  }
  workflow <- parsnip::fit(workflows::workflow(y ~ ., spec), strings)
  expect_fault(as_explainer(workflow, strings, "y"), "levels", "factors")
})

test_that("a string that the fit left out has no code", {
  for (column in c("x", "y")) {
    data <- strings
    data[1, column] <- NA
    model <- fit_strings(data)
    explainer <- as_explainer(model, data, "y")
    expect_equal(predict(explainer)[-1], predict(model, data[-1, ]), ignore_attr = TRUE)
    expect_lt(worst_loss(model, data), 1)
  }
})

test_that("strings in other rows than those of training must be a factor", {
  model <- fit_strings(strings)
  for (other in list(strings[2:99, ], strings[600:1, ])) {
    expect_fault(as_explainer(model, other, "y"), "levels", "factor")
    coded <- transform(other, s = factor(s, letters[1:4]))
    expected <- predict(model, strings)[rownames(other)]
    expect_equal(predict(as_explainer(model, coded, "y")), expected, ignore_attr = TRUE)
  }
  own <- predict(as_explainer(model, strings, "y"), strings[2:9, ])
  expect_equal(own, predict(model, strings)[2:9], ignore_attr = TRUE)
})

test_that("a refit codes its test strings as its training rows", {
  fit <- function(data, y) randomForest::randomForest(data, y, ntree = 10, mtry = 2)
  found <- cv_importance(fit, strings, "y", folds = list(2:99, 100:199), seed = 1)
  expect_gt(importance_of(found, "s"), 5)
})

test_that("numbers in a character matrix are refused", {
  for (model in list(fit_strings(strings), ranger::ranger(y ~ ., strings, num.trees = 5))) {
    expect_fault(as_explainer(model, as.matrix(strings[1:2]), strings$y), "data", "held numbers")
  }
})

test_that("an ordered factor that randomForest would code differently is refused", {
  data <- withr::with_seed(
    1,
    data.frame(a = rnorm(90), o = gl(3, 1, 90, c("lo", "mid", "hi"), TRUE))
  )
  y <- 10 * as.integer(data$o)
  fit <- withr::with_seed(1, hushed(randomForest::randomForest(y ~ ., data, ntree = 10, mtry = 2)))
  expect_equal(model_effects(as_explainer(fit, data, y), "o")$effect, c(10, 20, 30))
  strings <- as.character(data$o)
  for (o in list(strings, factor(strings), droplevels(data$o[rep(2:3, 45)]))) {
    expect_error(as_explainer(fit, data.frame(a = data$a, o), y), class = "modelparts_error_levels")
  }
})
