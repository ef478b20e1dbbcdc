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

knitted <- function(x, ...) strsplit(knitr::knit_print(x, ...), "\n")[[1]]

test_that("`max_vars` keeps the strongest variables of every result, wherever it is shown", {
  strongest <- c("V40", "V39")
  narrow <- wide[33:40]
  steep <- function(data) drop(as.matrix(data) %*% 4^(1:8))
  explainer <- as_explainer(steep, narrow, steep(narrow))
  result <- model_parts(explainer, B = 2, seed = 1)
  row <- narrow[1, ]
  row[] <- 1
  for (x in list(
    result,
    model_parts(explainer, c("rmse", "mae"), B = 2, seed = 1),
    summary(result),
    test_difference(result, model_parts(as_explainer(rowSums, narrow, steep(narrow)), seed = 1)),
    compare_importance(result, result),
    shap_values(explainer, row, seed = 1),
    shap_values(explainer, narrow[1:12, ], seed = 1),
    model_effects(explainer, grid = 3),
    model_effects(explainer, c("V38", "V39", "V40"), grid = 2),
    lime_values(explainer, row, seed = 1),
    surrogate_model(explainer, "linear", seed = 1)
  )) {
    # A surrogate's intercept is one of its terms.
    max_vars <- 2 + inherits(x, "modelparts_surrogate")
    for (show in list(printed, knitted)) {
      lines <- show(x, max_vars = max_vars)
      expect_setequal(variables_in(lines), strongest)
      expect_match(lines, "^\\.\\.\\. and \\d+ more (variable|term)", all = FALSE)
      expect_no_match(show(x, max_vars = Inf), "more (variable|term)")
      expect_fault(show(x, max_vars = 0), "argument")
      expect_fault(show(x, max_var = 2), "argument")
    }
  }
  for (x in list(result, shap_values(explainer, row, seed = 1))) {
    expect_identical(summary(x, max_vars = 2)$variable, strongest)
  }
  expect_identical(tidy(result, max_vars = 2)$variable, strongest)
})

test_that("a short summary adjusts its p-values for all the variables", {
  result <- model_parts(toy_explainer(), seed = 1)
  short <- summary(result, adjust = "bonferroni", max_vars = 3)
  expect_equal(log(short$p_value[3]), log(4 * summary(result)$p_value[3]))
  expect_output(print(short), "left out, by max_vars = 3")
})

test_that("knitted importance has the model's own loss, whatever its type", {
  data <- toy()
  explainer <- toy_explainer(data)
  rmse <- sqrt(mean((data$y - predict(explainer$model, data))^2))
  for (type in c("raw", "difference", "ratio")) {
    lines <- knitted(model_parts(explainer, type = type, seed = 1))
    expect_match(lines, sprintf("own loss is %.3f.", rmse), fixed = TRUE, all = FALSE)
  }
})

test_that("a plot's frame has the words that are printed", {
  result <- model_parts(explainer, B = 2, seed = 1)
  expect_identical(
    frame_strings(result, max_vars = 5),
    list(
      title = "Variable importance",
      subtitle = printed(result)[2],
      caption = "The 5 strongest of 40 variables.",
      label = explainer$label,
      quantity = "Root mean square error (RMSE) after permutation"
    )
  )
  expect_null(frame_strings(result)$caption)
  other <- model_parts(explainer, B = 3, variables = c("V1", "V2"), seed = 1)
  words <- frame_strings(list(a = other, b = result[result$variable != "V1", ], c = other), 5, 2)
  expect_null(words$subtitle)
  expect_identical(words$caption, "The 5 strongest of 40 variables. The first 2 of 3 results.")
})

test_that("the dots reach print.data.frame()", {
  lines <- printed(summary(model_parts(toy_explainer(), seed = 1)), row.names = TRUE)
  expect_match(lines, "^1 +a ", all = FALSE)
})
