fit_lm <- function(data, y) lm(y ~ ., data)

test_that("a result without p-values needs n or a threshold", {
  coefficients <- intrinsic_importance(toy_explainer())
  expect_fault(select_variables(coefficients), "argument", "threshold")
  expect_identical(select_variables(coefficients, n = 2), c("a", "b"))
  statistics <- data.frame(variable = "a", importance = 1)
  withheld <- new_result("model", "Loss", NULL, statistics, withheld = "Too {few} rows.")
  expect_error(select_variables(withheld), "Too {few} rows.", fixed = TRUE)
})

test_that("too few refits to reject are an error that says how many are needed", {
  run <- function(refits) null_importance(fit_lm, toy(), "y", refits = refits, B = 1, seed = 1)
  expect_fault(select_variables(run(9)), "refits", "refits = 20")
  result <- run(19)
  expect_contains(select_variables(result), c("a", "b"))
  expect_fault(select_variables(result, adjust = "holm"), "refits", "refits = 80")
  expect_contains(select_variables(result, alpha = 0.2, adjust = "holm"), c("a", "b"))
})
