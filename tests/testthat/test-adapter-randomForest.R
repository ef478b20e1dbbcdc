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

test_that("other rows with other strings are refused", {
  expect_fault(
    as_explainer(fit_strings(strings[-1, ]), strings[1:99, ], "y"),
    "levels",
    "4 distinct"
  )
  expect_fault(as_explainer(fit_strings(strings), strings[2:99, ], "y"), "levels", "at least 4")
})

test_that("the stray thresholds of splits that gain nothing are not taken for codes", {
  cars <- ggplot2::mpg[c("manufacturer", "displ", "year", "cyl", "drv", "class", "hwy")]
  for (seed in 1:5) {
    model <- withr::with_seed(seed, randomForest::randomForest(hwy ~ ., cars))
    expect_equal(
      predict(as_explainer(model, cars, "hwy")),
      predict(model, cars),
      ignore_attr = TRUE
    )
  }
})

test_that("numbers in a character matrix are refused", {
  for (model in list(fit_strings(strings), ranger::ranger(y ~ ., strings, num.trees = 5))) {
    expect_fault(as_explainer(model, as.matrix(strings[1:2]), strings$y), "data", "held numbers")
  }
})
