correlated <- seeded(within(data.frame(x1 = rnorm(2000), x3 = rnorm(2000)), {
  x2 <- 0.9 * x1 + sqrt(0.19) * rnorm(2000)
  y <- 2 * x1 + x3 + rnorm(2000, sd = 0.3)
}))
correlated_explainer <- as_explainer(lm(y ~ ., correlated), correlated, "y")

# The exact draw of one column given the others.
draw_exactly <- function(data, columns) {
  other <- switch(columns, x1 = data$x2, x2 = data$x1)
  if (is.null(other)) rnorm(nrow(data)) else 0.9 * other + sqrt(0.19) * rnorm(nrow(data))
}

run_sampler <- function(sampler, ..., explainer = correlated_explainer, seed = 1) {
  model_parts(explainer, "mse", conditional = sampler, seed = seed, ...)
}

test_that("an exact sampler gives the known values, on every engine", {
  native <- run_sampler(draw_exactly, engine = "native")
  expect_equal(importance_of(native, c("x1", "x2", "x3")), c(1.52, 0, 2), tolerance = 0.05)
  expect_same_table(run_sampler(draw_exactly, engine = "predict"), native)
  unseeded <- function(engine) seeded(run_sampler(draw_exactly, engine = engine, seed = NULL))
  expect_same_table(unseeded("predict"), unseeded("native"))
})

test_that("a seed fixes a variable's draws, and leaves R's generator alone", {
  seeded({
    state <- random_state()
    all <- run_sampler(draw_exactly, N = NULL)
    expect_identical(random_state(), state)
  })
  alone <- run_sampler(draw_exactly, variables = "x3", N = NULL)
  expect_equal(importance_of(alone, "x3"), importance_of(all, "x3"))
  expect_equal(anyDuplicated(alone$dropout_loss[alone$variable == "x3"]), 0)
})

test_that("a group's draw replaces its columns by name, in every container", {
  zero_x1 <- function(data, columns) cbind(x2 = data[, "x2"], x1 = 0)
  x <- as.matrix(correlated[c("x1", "x2", "x3")])
  model <- function(d) 2 * d[, "x1"] + d[, "x2"]
  for (data in list(x, as.data.frame(x), Matrix::Matrix(x, sparse = TRUE))) {
    found <- run_sampler(
      zero_x1,
      explainer = as_explainer(model, data, model(x)),
      variable_groups = list(both = c("x1", "x2")),
      N = NULL,
      B = 1
    )
    expect_equal(importance_of(found, "both"), mean(4 * x[, "x1"]^2))
  }
})

test_that("levels may come as strings, and unread columns are not asked for", {
  data <- data.frame(g = factor(rep(c("a", "b"), 10)), unread = 1:20)
  explainer <- as_explainer(function(d) as.double(d$g), data, as.double(data$g) + 1)
  all_b <- function(data, columns) if (columns == "g") rep("b", 20) else stop("not needed")
  expect_equal(importance_of(run_sampler(all_b, explainer = explainer), "g"), -0.5)
  all_c <- function(data, columns) rep("c", 20)
  expect_fault(run_sampler(all_c, explainer = explainer), "sampler", "no level")
})

test_that("a sampler works in cross-validation", {
  fit <- function(data, y) lm(y ~ ., data)
  found <- cv_importance(
    fit,
    correlated,
    "y",
    loss_function = "mse",
    conditional = draw_exactly,
    B = 2,
    seed = 1
  )
  expect_equal(importance_of(found, c("x1", "x2", "x3")), c(1.52, 0, 2), tolerance = 0.05)
})

test_that("a bad sampler is refused", {
  giving <- function(value) run_sampler(function(data, columns) value, variables = "x1")
  expect_fault(run_sampler(function(data) data), "argument", "conditional")
  expect_fault(run_sampler(draw_exactly, B = Inf), "argument", "finite")
  expect_fault(giving(NULL), "sampler", "must return")
  expect_fault(giving(correlated["x2"]), "sampler", "must return")
  expect_fault(giving(1:3), "sampler", "3 values")
  expect_fault(giving(rep(NA_real_, 2000)), "sampler", "missing")
  expect_fault(giving(rep("a", 2000)), "sampler", "character")
  expect_error(run_sampler(function(data, columns) stop("my own fault")), "my own fault")
})
