wide <- seeded(as.data.frame(matrix(rnorm(400 * 40), 400)))
weighted <- function(data) drop(as.matrix(data) %*% 1.5^(1:40))
explainer <- as_explainer(weighted, wide, weighted(wide))
printed <- function(x, ...) utils::capture.output(print(x, ...))
variables_in <- function(lines) unlist(regmatches(lines, gregexpr("V\\d+", lines)))

test_that("long results show their strongest variables, and say how to see the others", {
  result <- model_parts(explainer, B = 2, seed = 1)
  for (x in list(result, summary(result), compare_importance(result, result))) {
    expect_identical(variables_in(printed(x, max_vars = 3)), c("V40", "V39", "V38"))
    expect_match(printed(x), "and 10 more .*max_vars = Inf", all = FALSE)
    expect_setequal(variables_in(printed(x, max_vars = Inf)), names(wide))
    expect_no_match(printed(x, max_vars = Inf), "shows all")
    expect_fault(printed(x, max_vars = 0), "argument")
  }
})

test_that("only the first of many results are shown", {
  results <- model_parts(explainer, B = 1, by = rep(1:25, 16), variables = "V40", seed = 1)
  for (x in list(results, as.data.frame(results), summary(results), compare_importance(results))) {
    expect_match(printed(x), "and 15 more results: print(x, n = Inf)", fixed = TRUE, all = FALSE)
    expect_no_match(printed(x), ": 11\\b")
    expect_match(printed(x, n = Inf), ": 25\\b", all = FALSE)
  }
})

test_that("the closest of many groups are shown", {
  wide[1:3] <- wide[4:6] + wide[7:9] * rep(c(0.5, 0.01, 0.3), each = 400)
  lines <- printed(correlated_groups(wide), n = 1, max_vars = 2)
  expect_identical(variables_in(lines), c("V2", "V5", "V7", "V8"))
  expect_match(lines, "and 32 more columns", all = FALSE)
  expect_match(lines, "and 2 more groups", all = FALSE)
})
