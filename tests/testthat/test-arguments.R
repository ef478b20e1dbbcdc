explainer <- toy_explainer()

test_that("nothing is silently ignored, and a misspelt name gets a suggestion", {
  expect_fault(
    model_parts(explainer, variable_group = list(x = "a")),
    "argument",
    "variable_groups"
  )
  expect_fault(model_parts(explainer, variable = "a"), "argument", "\"variables\"")
  expect_fault(model_parts(explainer, lossfunction = "mae"), "argument", "loss_function")
  expect_fault(model_parts(explainer, n = 10), "argument", "\"N\"")
  expect_fault(model_parts(explainer, cutoff = 0.3), "argument", "builtin_loss")
  expect_fault(model_parts(explainer, "rmse", "ratio"), "argument", "no name")
  expect_fault(model_parts(explainer, "rsme"), "argument", "Did you mean \"rmse\"")
  expect_fault(model_parts(explainer, type = "diff"), "argument", "Did you mean \"difference\"")
  expect_fault(model_parts(explainer, N = 10, n_sample = 20), "argument", "only one")
  expect_fault(model_parts(lm(y ~ a, toy())), "argument", "as_explainer")
})

test_that("an argument that the predict function or its method has is forwarded", {
  data <- toy()
  scaled <- dalex(1, data, predict_function = function(model, newdata, slope = 1) slope * newdata$a)
  expect_equal(full_loss(model_parts(scaled, slope = 2)), sqrt(mean((data$y - 2 * data$a)^2)))
  forest <- fit_ranger(data)
  expected <- sqrt(mean((data$y - predict(forest, data, num.trees = 2)$predictions)^2))
  expect_equal(full_loss(model_parts(dalex(forest, data), num.trees = 2)), expected)
  # DALEX's method for glm has dots, but drops them.
  expect_fault(model_parts(dalex(glm(y ~ ., data = data), data), se.fit = TRUE), "argument")
})

test_that("numbers are validated before anything runs", {
  for (size in list(0, 0.5, 1, -1, NA, "50", 1:2)) {
    expect_fault(model_parts(explainer, N = size), "argument", "`N`")
  }
  for (rounds in list(NA, NULL, "3")) {
    expect_fault(model_parts(explainer, B = rounds), "argument", "`B`")
  }
  expect_fault(model_parts(explainer, threads = 0), "argument", "threads")
  expect_fault(model_parts(explainer, seed = "a"), "argument", "seed")
  expect_fault(model_parts(explainer, conditional = NA), "argument", "conditional")
})

test_that("sizes past the limits are refused at once", {
  expect_fault(model_parts(explainer, B = 1e9), "limit")
  expect_fault(model_parts(explainer, threads = 1e6), "limit")
  wide <- matrix(0, 2, 200)
  expect_fault(model_parts(as_explainer(rowSums, wide, 1:2), B = 1e6), "limit", "MB of memory")
  tall <- list2DF(list(a = seq_len(2e8)))
  expect_fault(as_explainer(rowSums, tall, 1), "limit", "rows of data")
})

test_that("variables are resolved to names, or refused", {
  by_name <- model_parts(explainer, variables = c("a", "c"), seed = 1)
  for (variables in list(
    c(1, 3),
    c(TRUE, FALSE, TRUE, FALSE),
    list("a", "c"),
    factor(c("a", "c"))
  )) {
    expect_identical(model_parts(explainer, variables = variables, seed = 1), by_name)
  }
  expect_setequal(
    summary(model_parts(explainer, variable_groups = list(x = "a", c("b", "c"))))$variable,
    c("x", "b; c")
  )
  expect_warning(
    model_parts(explainer, variable_groups = list("a")),
    class = "modelparts_warning_unnamed_groups"
  )
  expect_fault(model_parts(explainer, variables = "aa"), "variables", "Did you mean \"a\"")
  expect_fault(
    model_parts(explainer, variable_groups = list(x = c("a", "bb"))),
    "variables",
    "\"bb\""
  )
  expect_fault(model_parts(explainer, variables = -1), "argument")
  expect_fault(model_parts(explainer, variables = c("a", "a")), "variables", "more than once")
  expect_fault(model_parts(explainer, variables = character()), "variables", "at least one")
  expect_fault(
    model_parts(explainer, variable_groups = list(x = NULL)),
    "variables",
    "at least one"
  )
})
