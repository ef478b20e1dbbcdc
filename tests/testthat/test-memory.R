test_that("memory that the system would not give is a classed error", {
  expect_fault(check_room(2^60), "memory")
  expect_null(check_room(2^20))
})

test_that("work past the limit on memory is refused, and the limit can be raised", {
  expect_fault(check_memory(2^29 + 2^10, matrix(0), "Do less."), "limit")
  rlang::local_options(modelparts.spare_bytes = 2^61)
  expect_fault(check_memory(2^60, matrix(0), "Do less."), "memory")
})

test_that("each of many subgroups gets what it gets when the others are merged", {
  data <- toy(1200)
  explainer <- as_explainer(lm(y ~ ., toy(100)), data, "y")
  many <- rep_len(1:40, 1200)
  statistics <- function(by, ...) {
    result <- model_parts(explainer, by = by, seed = 1, ...)[["1"]]
    attr(result, "details")[[1]][c("statistics", "blocks")]
  }
  for (type in c("difference", "ratio")) {
    for (rounds in c(2, 30, Inf)) {
      expect_equal(
        statistics(many, type = type, B = rounds, N = 1000),
        statistics(pmin(many, 2), type = type, B = rounds, N = 1000)
      )
    }
  }
})

test_that("a subgroup too small for intervals keeps no blocks, and gets no test", {
  explainer <- as_explainer(lm(y ~ ., toy(100)), toy(200), "y")
  small <- model_parts(explainer, by = rep(1:2, c(10, 190)), seed = 1)[[1]]
  expect_length(attr(small, "details")[[1]]$blocks, 0)
  expect_identical(test_difference(small, variables = c("a", "b"))$p_value, NA_real_)
})

test_that("a result too large to hold is refused before the model is asked", {
  explainer <- as_explainer(function(x) x[, 1], matrix(1:400, 4), 1:4)
  explainer$predict_function <- function(model, newdata) stop("asked")
  expect_fault(model_parts(explainer, B = 1e6), "limit", "MB of memory")
})

test_that("too many refits are refused before any fold is dealt or model fitted", {
  data <- toy(200)
  never <- function(data, y) stop("fitted")
  local_mocked_bindings(dealt_units = function(...) stop("dealt"))
  expect_fault(cv_importance(never, data, "y", folds = 20, repeats = 50001), "limit", "refits")
  expect_fault(cv_importance(never, data, "y", folds = 20, repeats = 50000), "limit", "memory")
  expect_fault(null_importance(never, data, "y", refits = 9e5), "limit", "memory")
})

test_that("too many columns to cluster are refused, and comparing in steps changes nothing", {
  expect_fault(correlated_groups(matrix(0, 2, 9000)), "limit", "memory")
  coded <- coded_table(toy(700))
  in_steps <- function(seconds) column_associations(coded$table, coded$is_categorical, 2, seconds)
  expect_identical(in_steps(0), in_steps(100))
})
