rises <- function(simulate, truth, ..., n = 3000) {
  data <- seeded(simulate(n))
  y <- truth(data) + seeded(rnorm(n, sd = 0.2), 2)
  importance_of(model_parts(as_explainer(truth, data, y), "mse", conditional = TRUE, seed = 1, ...))
}

normals <- function(n) data.frame(x1 = rnorm(n), x2 = rnorm(n), x3 = rnorm(n))

expect_within <- function(found, expected) {
  expect_lt(max(abs(found - expected) / pmax(expected, 0.05)), 0.15)
}

test_that("independent columns keep their usual importance", {
  expect_within(rises(normals, function(d) 2 * d$x1 + d$x2 + 0.5 * d$x3), c(8, 2, 0.5))
  expect_within(rises(normals, function(d) 2 * d$x1 * d$x2 + d$x3), c(8, 8, 2))
})

test_that("linear dependence gives the known values, also on samples and on many columns", {
  correlated <- function(n) transform(normals(n), x2 = 0.9 * x1 + sqrt(0.19) * x2)
  truth <- function(d) 2 * d$x1 + d$x3
  expect_within(rises(correlated, truth, N = NULL), c(1.52, 0, 2))
  expect_within(rises(correlated, truth, n = 20000), c(1.52, 0, 2))
  expect_within(rises(correlated, truth, n = 1000), c(1.52, 0, 2))
  spread_out <- function(n) {
    others <- matrix(rnorm(10 * n), n)
    data.frame(x1 = rowSums(others) / sqrt(10) + rnorm(n, sd = 0.5), others)
  }
  expect_within(rises(spread_out, function(d) 2 * d$x1, variables = "x1"), 2)
})

test_that("non-linear dependence gives the known values", {
  first <- function(simulate, truth = function(d) 2 * d$x1) {
    rises(simulate, truth, variables = "x1", N = NULL)
  }
  expect_within(first(function(n) transform(normals(n), x1 = x2^2 + 0.5 * x1)), 2)
  expect_within(first(function(n) transform(normals(n), x1 = sin(3 * x2) + abs(x3) + 0.5 * x1)), 2)
  expect_within(first(function(n) transform(normals(n), x1 = x2 * x3 + 0.5 * x1)), 2)
  # Given its square, only the sign is left to shuffle.
  expect_lt(first(function(n) transform(normals(n), x2 = x1^2), function(d) d$x1^2), 0.1)
})

test_that("categorical columns are conditioned, and conditioned on", {
  by_level <- function(n) {
    level <- sample(letters[1:6], n, TRUE)
    data.frame(
      x1 = match(level, letters) %% 3 * 2 + rnorm(n, sd = 0.5),
      x2 = level,
      x3 = toupper(level)
    )
  }
  expect_within(rises(by_level, function(d) 2 * d$x1 + (d$x3 == "A")), c(2, 0, 0))
})

test_that("both engines agree, and a target left in the data is not conditioned on", {
  data <- transform(toy(), c = a + c / 3)
  explainer <- as_explainer(fit_ranger(data), data, "y")
  expect_native(explainer, conditional = TRUE)
  leaky <- as_explainer(explainer$model, data, data$y)
  run <- function(explainer) model_parts(explainer, conditional = TRUE, variables = "b", seed = 1)
  expect_same_table(run(leaky), run(explainer))
})

test_that("associations equal their definitions, and group what goes together", {
  data <- transform(toy(), a2 = exp(a) + c / 5, level = cut(b, 5), text = paste(g), constant = 1)[
    -5
  ]
  groups <- correlated_groups(data)
  expect_setequal(groups, list(c("a", "a2"), c("b", "level"), "c", c("g", "text"), "constant"))
  association <- attr(groups, "association")
  expect_equal(association["a", "a2"], cor(data$a, data$a2, method = "spearman"))
  expect_equal(
    association["b", "level"],
    sqrt(summary(lm(rank(b) ~ level, data))$adj.r.squared),
    tolerance = 1e-6
  )
  expect_equal(association["g", "text"], 1)
  expect_draws(plot(groups))
  expect_output(print(groups), "Together: a, a2")
  explainer <- as_explainer(function(d) d$a, data, toy()$y)
  expect_parity(explainer, variable_groups = groups, B = 2, engines = "predict")
})
