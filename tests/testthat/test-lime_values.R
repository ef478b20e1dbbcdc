data <- toy(1000)

test_that("LIME recovers a linear model", {
  two_levels <- transform(data, g = factor(g == "q"))
  explainer <- toy_explainer(two_levels)
  row <- two_levels[two_levels$g == "TRUE", ][1, ]
  local <- lime_values(explainer, row, seed = 1)
  expect_equal(local$weight[order(local$variable)], unname(coef(explainer$model)[-1]))
  expect_equal(c(local$r_squared[1], local$local_prediction[1]), c(1, predict(explainer, row)))
  expect_identical(lime_values(explainer, row, max_vars = 1, seed = 1)$variable, "a")
  expect_equal(lime_values(explainer, row, seed = 1, engine = "predict"), local)
})

test_that("LIME recovers a local slope, whichever rows are explained with it", {
  explainer <- as_explainer(function(d) d$a^2 + 0.1 * d$b, data, "y")
  rows <- transform(data[1:2, ], a = c(1, -1.5))
  local <- lime_values(explainer, rows, max_vars = 2, seed = 1)
  expect_equal(local$weight[local$variable == "a"], c(2, -3), tolerance = 0.02)
  expect_equal(lime_values(explainer, rows[2, ], max_vars = 2, seed = 1)$weight, local$weight[3:4])
  expect_output(print(local), "Row 2: prediction")
  expect_draws(plot(local))
})

test_that("LIME explains class probabilities", {
  binary <- toy_classes(factor(c("no", "yes")), 1000)
  model <- glm(y ~ a + b, binomial, binary)
  row <- transform(binary[1, ], a = 0.2, b = 0)
  local <- lime_values(
    as_explainer(model, binary, "y"),
    row,
    bandwidth = 0.05,
    max_vars = 2,
    seed = 1
  )
  expect_equal(
    local$weight,
    unname(coef(model)[-1] * dlogis(predict(model, row))),
    tolerance = 0.02
  )
  expect_identical(local$class[1], "yes")
  skip_if_not_installed("nnet")
  flowers <- as_explainer(nnet::multinom(Species ~ ., iris, trace = FALSE), iris, "Species")
  expect_identical(
    unique(lime_values(flowers, iris[c(1, 150), ], seed = 1)$class),
    c("setosa", "virginica")
  )
  expect_fault(lime_values(flowers, iris[1, ], class = "setos"), "argument", "setosa")
})

test_that("LIME chooses by effect, and never an absent target", {
  flagged <- transform(data[c("a", "y")], flag = as.numeric(data$c > 1.5))
  explainer <- as_explainer(function(d) d$a + 3 * d$flag, flagged, flagged$y)
  row <- flagged[1, c("a", "flag")]
  expect_identical(lime_values(explainer, row, max_vars = 1, seed = 1)$variable, "a")
  expect_setequal(lime_values(explainer, row, seed = 1)$variable, c("a", "flag"))
  expect_fault(lime_values(explainer, transform(row, a = NA)), "prediction_missing", "\"1\"")
})

test_that("LIME is local on skewed columns, with or without an outlier", {
  skewed <- seeded(data.frame(income = rlnorm(2000, 10, 1), age = runif(2000, 20, 70)))
  rows <- data.frame(income = c(3000, 22000, 2e5), age = 40)
  logged <- function(d) log(d$income) + d$age / 10
  hump <- function(d) d$age / 10 - (log(d$income) - 10.6)^2
  for (first in c(skewed$income[1], 5e7)) {
    skewed$income[1] <- first
    income <- function(f) {
      local <- lime_values(as_explainer(f, skewed, f(skewed)), rows, seed = 1)
      local[local$variable == "income", ]
    }
    expect_lt(max(abs(income(logged)$weight * rows$income - 1)), 0.25)
    slopes <- -2 * (log(rows$income) - 10.6) / rows$income
    expect_lt(max(abs(income(hump)$weight / slopes - 1)), 0.3)
    expected <- log(rows$income) - mean(log(skewed$income))
    expect_equal(income(logged)$contribution, expected, tolerance = 0.01)
  }
})

test_that("LIME plots contributions, whose sign need not be the slope's", {
  f <- function(d) 2 * d$a + 3 * (d$g == "q")
  row <- transform(data[data$g == "q", ][1, ], a = -1)
  local <- lime_values(as_explainer(f, data, "y"), row, seed = 1)
  expected <- c(a = 2 * (-1 - mean(data$a)), g = 3 * mean(data$g != "q"))
  expect_equal(local$contribution, unname(expected[local$variable]), tolerance = 0.01)
  expect_equal(local$effect[local$variable == "g"], expected[["g"]])
  expect_equal(local$effect[local$variable == "a"], 2 * sd(data$a))
  expect_setequal(plot(local)$data$value, local$contribution)
})

test_that("LIME names no column that is unused, or whose effect is noise", {
  rare <- transform(data, rare = factor(seq_along(a) %% 30 == 0), copy = a)
  rough <- function(d) d$a + sin(1e4 * d$b)
  local <- lime_values(as_explainer(rough, rare, "y"), rare[21:40, ], seed = 1)
  expect_in(local$variable, c("a", "b"))
  expect_equal(local$weight[local$variable == "a"], rep(1, 20))
  expect_lt(sum(local$variable == "b"), 4)
})

test_that("a level that few other rows have does not inflate an effect", {
  rare <- transform(data, rare = factor(seq_along(a) <= 40))
  f <- function(d) d$a + 5 * (d$rare == "TRUE")
  local <- lime_values(as_explainer(f, rare, "y"), rare[c(1, 100), ], seed = 1)
  expect_identical(local$variable, c("rare", "a", "a", "rare"))
  expect_equal(local$weight[c(1, 4)], c(5, -5))
  expect_equal(local$effect[c(1, 4)], c(5 * 0.96, -5 * 0.04))
})

test_that("a row around which the model is flat is listed without variables", {
  step <- as_explainer(function(d) as.numeric(d$a > 2), data, "y")
  local <- lime_values(step, transform(data[1:2, ], a = c(-2, 2)), seed = 1)
  expect_identical(local$variable, c(NA, "a"))
  expect_output(print(local), "No variable has a clear effect")
  expect_draws(plot(local))
  expect_draws(plot(local[1, ]))
})

test_that("LIME works at any scale, and with times and a level that is NA", {
  for (size in c(1e160, 1e-160)) {
    scaled <- transform(data, a = a * size)
    local <- lime_values(as_explainer(function(d) 2 * d$a, scaled, "y"), scaled[1, ], seed = 1)
    expect_equal(c(local$weight, local$effect / size, local$r_squared), c(2, 2 * sd(data$a), 1))
  }
  odd <- transform(data, a = .POSIXct(1.7e9 + 60 * a, "UTC"), g = addNA(replace(g, 1:300, NA)))
  f <- function(d) (as.double(d$a) - 1.7e9) / 10 + (as.integer(d$g) == 4)
  expect_equal(lime_values(as_explainer(f, odd, "y"), odd[1, ], seed = 1)$weight, c(0.1, 1))
})

test_that("sparse neighbours stay sparse, and are those of the dense matrix", {
  skip_if_not_installed("Matrix")
  x <- seeded(Matrix::rsparsematrix(500, 600, 0.01, dimnames = list(NULL, paste0("w", 1:600))))
  slopes <- seeded(rnorm(600))
  fullest <- 0
  f <- function(d) {
    if (isS4(d) && nrow(d) > 1000) {
      fullest <<- max(fullest, length(d@x) / nrow(d))
    }
    as.vector(d %*% slopes)
  }
  explain <- function(x) lime_values(as_explainer(f, x, f(x)), x[1:2, ], seed = 1)
  local <- explain(x)
  expect_equal(local$weight, slopes[match(local$variable, colnames(x))])
  expect_true(fullest > 0 && fullest < 20)
  expect_equal(explain(as.matrix(x)), local)
})

test_that("skipping the unused columns of wide data changes nothing", {
  wide <- seeded(as.data.frame(matrix(rnorm(100 * 250), 100)))
  wide$y <- wide$V1 + 2 * wide$V240
  explainer <- as_explainer(lm(y ~ V1 + V240, wide), wide, "y")
  local <- lime_values(explainer, wide[1, ], seed = 1)
  expect_identical(local$variable, c("V240", "V1"))
  expect_equal(lime_values(explainer, wide[1, ], seed = 1, engine = "predict"), local)
})

test_that("LIME refuses what would not fit in memory, and prints only its first rows", {
  explainer <- toy_explainer(data)
  expect_fault(lime_values(explainer, data[1, ], n_neighbours = 1e8), "limit", "memory")
  local <- lime_values(explainer, data[1:12, ], n_neighbours = 100, seed = 1)
  expect_output(print(local), "and 2 more rows")
  expect_draws(plot(local))
})
