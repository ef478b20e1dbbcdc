test_that("summary() has fixed columns, strongest first, and compares the mean losses", {
  explainer <- toy_explainer()
  for (type in c("raw", "difference", "ratio")) {
    table <- summary(model_parts(explainer, type = type, N = 50, seed = 1))
    expect_named(
      table,
      c("variable", "importance", "std_error", "conf_low", "conf_high", "p_value")
    )
    expect_identical(table$variable[1:2], c("a", "b"))
    raw <- model_parts(explainer, N = 50, seed = 1)
    rounds <- split(raw$dropout_loss[raw$permutation > 0], raw$variable[raw$permutation > 0])
    compare <- if (type == "ratio") `/` else `-`
    expect_equal(table$importance[1], compare(mean(rounds$a), mean(rounds$`_full_model_`)))
  }
})

test_that("an unused variable has no importance and no error", {
  data <- toy()
  for (engine in c("native", "predict")) {
    table <- summary(model_parts(
      as_explainer(lm(y ~ a, data), data, "y", held_out = TRUE),
      N = 50,
      variables = "c",
      engine = engine
    ))
    expect_equal(
      unlist(table[-1]),
      c(importance = 0, std_error = 0, conf_low = 0, conf_high = 0, p_value = 1)
    )
  }
})

test_that("intervals and p-values follow from the standard error", {
  result <- model_parts(toy_explainer(), seed = 1)
  table <- summary(result, level = 0.8, adjust = "holm")
  plain <- qt(0.9, 199) * table$std_error
  for (margin in list(table$conf_high - table$importance, table$importance - table$conf_low)) {
    expect_true(all(margin >= plain & margin < 1.6 * plain))
  }
  expect_equal(table$p_value, p.adjust(summary(result)$p_value, "holm"))
  # An interval that just reaches zero has the level that the p-value leaves.
  for (skew in c(-0.4, 0, 0.4)) {
    p_value <- t_inference(2, 1, 30, skew, 0, 0.95)$p_value
    expect_equal(t_inference(2, 1, 30, skew, 0, 1 - 2 * p_value)$conf_low, 0)
  }
  expect_equal(
    confint(result, c("b", "a"), 0.8),
    matrix(
      c(table$conf_low[2:1], table$conf_high[2:1]),
      2,
      dimnames = list(c("b", "a"), c("10 %", "90 %"))
    )
  )
  expect_fault(summary(result, levle = 0.9), "argument", "level")
})

test_that("standard errors match the spread over fresh data", {
  expect_calibrated <- function(simulate, ...) {
    tables <- lapply(1:250, function(seed) {
      summary(model_parts(seeded(simulate(), seed), ..., variables = "a", seed = seed))
    })
    table <- do.call(rbind, tables)
    expect_equal(sqrt(mean(table$std_error^2)) / sd(table$importance), 1, tolerance = 0.13)
  }
  linear <- lm(y ~ ., toy(2000))
  logistic <- glm(y ~ ., binomial, toy_classes(n = 2000))
  fresh <- function(model, data, ...) {
    function() dalex(model, data(n = 300, seed = sample(1e6, 1)), precalculate = FALSE, ...)
  }
  expect_calibrated(fresh(linear, toy), "mse", B = 1)
  expect_calibrated(fresh(linear, toy, weights = rep(1:3, 100)), type = "ratio", N = 100, B = 4)
  expect_calibrated(fresh(linear, toy), "one_minus_r2", B = Inf)
  expect_calibrated(fresh(logistic, toy_classes), "log_loss", B = 5)
})

test_that("following a subset of the rows gives nearly the same error", {
  explainer <- toy_explainer(toy(12000))
  run <- function() summary(model_parts(explainer, N = NULL, B = 2, seed = 1))$std_error[1]
  all_rows <- run()
  plan <- plan_run
  local_mocked_bindings(plan_run = function(...) replace(plan(...), "variance_bytes", 1))
  expect_equal(run(), all_rows, tolerance = 0.1)
  expect_false(identical(run(), all_rows))
})

test_that("variables are selected by threshold, count or significance", {
  result <- model_parts(toy_explainer(), seed = 1)
  expect_identical(select_variables(result), c("a", "b", "g"))
  expect_identical(select_variables(result, threshold = 0.5), c("a", "b"))
  expect_identical(select_variables(result, n = 1, alpha = 0.01, adjust = "holm"), "a")
  theirs <- seeded(DALEX::model_parts(toy_explainer()))
  expect_identical(select_variables(theirs, n = 2), c("a", "b"))
  expect_fault(select_variables(theirs, alpha = 0.05), "argument", "p-values")
})
