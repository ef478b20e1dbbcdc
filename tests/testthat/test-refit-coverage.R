# A quick part of bench/coverage-refits.R.

fit_lm <- function(data, y) lm(y ~ ., data)

# Within a cluster of `size` rows, all rows are the same.
simulate_rows <- function(n_units, size = 1) {
  data <- data.frame(a = rnorm(n_units), b = rnorm(n_units), z = rnorm(n_units))
  data$y <- data$a + 0.3 * data$b + rnorm(n_units)
  data[rep(seq_len(n_units), each = size), ]
}

expect_holds <- function(run, truth, n_runs = 25) {
  outcome <- function() {
    found <- run()
    found <- found[order(found$variable), ]
    c(found$conf_low[1:2] <= truth & truth <= found$conf_high[1:2], found$p_value[c(1, 3)] <= 0.05)
  }
  rates <- rowMeans(seeded(replicate(n_runs, outcome())))
  expect_gte(min(rates[1:2]), 0.92)
  expect_gte(rates[3], 0.8)
  expect_lte(rates[4], 0.07)
}

test_that("cross-validated intervals hold with repeats, ratios and clusters", {
  run <- function(data, ...) cv_importance(fit_lm, data, "y", loss_function = "mse", folds = 3, ...)
  # A fitted slope b has the importance 2 b beta, and the full loss is 1 + 4 / n.
  truth <- 2 * c(1, 0.3)^2
  expect_holds(function() run(simulate_rows(150), repeats = 2), truth)
  expect_holds(function() run(simulate_rows(150), type = "ratio"), 1 + truth / 1.04)
  expect_holds(function() run(simulate_rows(150, 6), cluster = rep(1:150, each = 6)), truth)
})

test_that("drop-column intervals hold with clusters", {
  run <- function() {
    id <- rep(1:200, each = 6)
    drop_column_importance(fit_lm, simulate_rows(200, 6), "y", cluster = id, loss_function = "mse")
  }
  expect_holds(run, c(1, 0.3)^2)
})
