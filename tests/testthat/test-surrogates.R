data <- toy(1000)

test_that("a surrogate tree recovers a tree, in the user's own words", {
  named <- stats::setNames(data, c("a (cm)", "b", "c", "the group", "y"))
  named[[1]] <- round(named[[1]])
  steps <- function(d) 10 * (d[[1]] > 0) + 3 * (d[[1]] > 0 & d[[4]] != "q")
  surrogate <- surrogate_model(as_explainer(steps, named, "y"), seed = 1)
  expect_equal(surrogate$fidelity, 1)
  expect_identical(
    surrogate$rules$rule,
    c("a (cm) >= 0.5 & the group in {p, r}", "a (cm) >= 0.5 & the group = q", "a (cm) < 0.5")
  )
  expect_equal(predict(surrogate, named[1:9, ]), steps(named[1:9, ]), ignore_attr = TRUE)
  expect_output(print(surrogate), "250 held-out rows")
  expect_draws(plot(surrogate))
})

test_that("a linear surrogate recovers a linear model, and fidelity is held out", {
  explainer <- toy_explainer(data)
  surrogate <- surrogate_model(explainer, "linear", seed = 1)
  expect_equal(sort(surrogate$rules$coefficient), sort(unname(coef(explainer$model))))
  expect_identical(surrogate$rules$rule[1:3], c("a", "b", "g = q (not p)"))
  expect_draws(plot(surrogate))
  jagged <- as_explainer(function(d) sin(1e4 * d$a), data, "y")
  expect_lt(surrogate_model(jagged, max_depth = 20, seed = 1)$fidelity, 0)
})

test_that("surrogates cover the rows with missing values", {
  gaps <- transform(data, a = replace(a, 1:300, NA), g = replace(g, 250:450, NA))
  linear <- function(d) ifelse(is.na(d$a), 5, 2 * d$a) + 3 * is.na(d$g)
  surrogate <- surrogate_model(as_explainer(linear, gaps, "y"), "linear", seed = 1)
  expect_equal(predict(surrogate, gaps), linear(gaps), ignore_attr = TRUE)
  expect_contains(surrogate$rules$rule, c("a = missing (not present)", "g = (missing) (not p)"))

  gaps$a <- round(gaps$a)
  steps <- function(d) 10 * (is.na(d$a) | d$a < 1) + 3 * is.na(d$a)
  surrogate <- surrogate_model(as_explainer(steps, gaps, "y"), seed = 1)
  expect_equal(predict(surrogate, gaps), steps(gaps), ignore_attr = TRUE)
  expect_equal(sum(surrogate$rules$share), 1)
  expect_identical(
    surrogate$rules$rule,
    c(paste("(a < 0.5 or missing) & a =", c("missing", "present")), "a >= 0.5")
  )

  gaps$b[1:9] <- Inf
  expect_fault(surrogate_model(as_explainer(steps, gaps, "y"), "linear", seed = 1), "data", "\"b\"")
})

test_that("surrogates imitate classifiers", {
  explainer <- as_explainer(
    ranger::ranger(Species ~ ., iris, num.trees = 20, seed = 1),
    iris,
    "Species"
  )
  surrogate <- surrogate_model(explainer, seed = 1)
  expect_setequal(surrogate$rules$prediction, levels(iris$Species))
  expect_gt(surrogate$fidelity, 0.85)
  expect_draws(plot(surrogate))
  expect_draws(plot(surrogate_model(explainer, "linear", seed = 1)))
})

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
