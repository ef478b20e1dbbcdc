# Large tree models, whose trees each draw a background of their own.

large_rows <- function(n) {
  x <- matrix(rnorm(n * 4), n, dimnames = list(NULL, letters[1:4]))
  data.frame(x, y = x[, 1] * x[, 2] + x[, 3] + rnorm(n))
}

large_forest <- withr::with_seed(1, ranger::ranger(y ~ ., large_rows(1500), num.trees = 240))

test_that("a large forest's default values estimate those of all subsets, within their errors", {
  withr::local_seed(2)
  x <- large_rows(6000)[1:4]
  weights <- 1 + 9 * (x$c > 1)
  explainer <- as_explainer(large_forest, x, weights = weights)
  predict <- function(rows) stats::predict(large_forest, rows)$predictions
  expected <- brute_shapley(function(rows) predict(rows) * weights / mean(weights), x, x[1, ])[, 1]
  exact <- shap_values(explainer, x[1, ], n_background = Inf)
  expect_equal(unname(exact[1, ]), expected)
  expect_null(attr(exact, "std_error"))
  # Many rows swap the roles of the rows and the draws.
  for (n_rows in c(1, 30)) {
    scores <- vapply(1:25, FUN.VALUE = expected, function(seed) {
      values <- shap_values(explainer, x[seq_len(n_rows), ], seed = seed)
      expect_equal(sum(values[1, ]) + attr(values, "baseline"), predict(x[1:2, ])[1])
      unname(values[1, ] - expected) / attr(values, "std_error")[1, ]
    })
    expect_lt(abs(mean(scores)), 0.4)
    expect_equal(sd(scores), 1, tolerance = 0.25)
  }
})

test_that("sampled trees give the same values on any threads, and leave R's generator alone", {
  withr::local_seed(3)
  x <- large_rows(6000)[1:4]
  explainer <- as_explainer(large_forest, x)
  state <- .Random.seed
  values <- shap_values(explainer, x[1:3, ], threads = 1)
  expect_identical(.Random.seed, state)
  expect_identical(shap_values(explainer, x[1:3, ], threads = 2), values)
  expect_output(print(values), "Sampled, with standard errors")
})

test_that("a large forest that is checked on some trees still answers as predict() does", {
  withr::local_seed(4)
  data <- large_rows(1500)
  expect_stand_in(large_forest, data[1:50, ])
  data$y <- cut(data$y + rnorm(1500), 3)
  fit <- ranger::ranger(
    y ~ .,
    data,
    num.trees = 500,
    probability = TRUE,
    min.node.size = 1,
    node.stats = TRUE
  )
  expect_stand_in(fit, data[1:50, ])
})

test_that("the standard error allows for a rare value that no tree has drawn", {
  withr::local_seed(5)
  data <- large_rows(6000)
  x <- cbind(data[1:4], rare = as.double(1:6000 %in% 101:103))
  fit <- ranger::ranger(x = x, y = data$y + 200 * x$rare, num.trees = 100, mtry = 4)
  explainer <- as_explainer(fit, x)
  exact <- shap_values(explainer, x[1, ], n_background = Inf)[1, "rare"]
  for (seed in 1:5) {
    values <- shap_values(explainer, x[1:20, ], seed = seed)
    expect_lt(abs(values[1, "rare"] - exact), 4 * attr(values, "std_error")[1, "rare"])
  }
})
