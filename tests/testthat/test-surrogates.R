data <- toy(1000)

test_that("a surrogate tree recovers a tree, in the user's own words", {
  skip_if_not_installed("rpart")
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
  skip_if_not_installed("rpart")
  explainer <- toy_explainer(data)
  surrogate <- surrogate_model(explainer, "linear", seed = 1)
  expect_equal(sort(surrogate$rules$coefficient), sort(unname(coef(explainer$model))))
  expect_identical(surrogate$rules$rule[1:3], c("a", "b", "g = q (not p)"))
  expect_draws(plot(surrogate))
  jagged <- as_explainer(function(d) sin(1e4 * d$a), data, "y")
  expect_lt(surrogate_model(jagged, max_depth = 20, seed = 1)$fidelity, 0)
})

test_that("surrogates cover the rows with missing values", {
  skip_if_not_installed("rpart")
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
  explainer <- as_explainer(steps, gaps, "y")
  expect_fault(surrogate_model(explainer, "linear", variables = "b", seed = 1), "data", "\"b\"")
})

test_that("surrogates imitate classifiers", {
  skip_if_not_installed("rpart")
  skip_if_not_installed("ranger")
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

test_that("a linear surrogate is not ruled by rare levels", {
  rare <- transform(data, g = factor(replace(as.character(g), 1, "one")))
  f <- function(d) d$a + 0.5 * (d$g == "q") + 50 * (d$g == "one")
  rules <- surrogate_model(as_explainer(f, rare, "y"), "linear", seed = 1)$rules
  expect_identical(rules$rule[1:2], c("a", "g = q (not p)"))
  expect_equal(rules$effect[2], 0.5 * sd(rare$g == "q"), tolerance = 0.05)
  expect_equal(unlist(rules[rules$rule == "g = one (not p)", -1]), c(50, NA), ignore_attr = TRUE)
})

test_that("a linear surrogate credits the collinear columns that the model relies on", {
  sums <- transform(data, total = a + b, unused = a^3)
  f <- function(d) d$total + 0.1 * d$a + 0.2 * d$b
  rules <- surrogate_model(as_explainer(f, sums, "y"), "linear", seed = 1)$rules
  expect_identical(rules$rule, c("total", "b", "a", "(Intercept)"))
  expect_equal(rules$coefficient, c(1, 0.2, 0.1, 0))
})

test_that("surrogates work at any scale, and with times and a level that is NA", {
  skip_if_not_installed("rpart")
  for (size in c(1e160, 1e-160)) {
    scaled <- transform(data, a = a * size)
    explainer <- as_explainer(function(d) 2 * d$a, scaled, "y")
    linear <- surrogate_model(explainer, "linear", seed = 1)
    expect_equal(c(linear$rules$effect[1] / size, linear$fidelity), c(2, 1), tolerance = 0.05)
    expect_gt(surrogate_model(explainer, seed = 1)$fidelity, 0.9)
  }
  odd <- transform(data, a = .POSIXct(1.7e9 + 60 * a, "UTC"), g = addNA(replace(g, 1:300, NA)))
  f <- function(d) (as.double(d$a) - 1.7e9) / 60 + (as.integer(d$g) == 4)
  linear <- surrogate_model(as_explainer(f, odd, "y"), "linear", seed = 1)
  expect_equal(predict(linear, odd), f(odd), ignore_attr = TRUE)
  expect_equal(linear$rules$coefficient[linear$rules$rule == "(Intercept)"], -1.7e9 / 60)
  tree <- surrogate_model(as_explainer(f, odd, "y"), seed = 1)
  expect_gt(cor(predict(tree, odd), f(odd)), 0.9)
  expect_match(tree$rules$rule, "2023-11-14 22:")
})

test_that("wide data are narrowed to the columns that matter, sparse or dense", {
  skip_if_not_installed("Matrix")
  x <- seeded(Matrix::rsparsematrix(400, 900, 0.1, dimnames = list(NULL, paste0("w", 1:900))))
  f <- function(d) as.vector(d[, c(5, 500, 900)] %*% c(100, 2, 1))
  for (x in list(x, as.matrix(x))) {
    surrogate <- surrogate_model(as_explainer(f, x, f(x)), "linear", seed = 1)
    expect_identical(surrogate$rules$rule, c("w5", "w500", "w900", "(Intercept)"))
    expect_equal(predict(surrogate, x), f(x), ignore_attr = TRUE)
    expect_output(print(surrogate), "of 900 columns")
  }
  long <- Matrix::sparseMatrix(1:900, 1:900, x = 1, dims = c(1e4, 900), dimnames = dimnames(x))
  explainer <- as_explainer(f, long, f(long))
  expect_fault(surrogate_model(explainer, variables = colnames(x), N = 1e4), "limit", "memory")
})

test_that("a tree of several classes splits a factor of many levels", {
  skip_if_not_installed("rpart")
  many <- data.frame(g = factor(rep(1:45, 20)))
  classes <- factor(c("x", "y", "z")[as.integer(many$g) %% 3 + 1])
  f <- function(d) `colnames<-`(diag(3)[as.integer(d$g) %% 3 + 1, , drop = FALSE], levels(classes))
  surrogate <- surrogate_model(as_explainer(f, many, classes), seed = 1)
  expect_equal(predict(surrogate, many), classes, ignore_attr = TRUE)
  expect_draws(plot(surrogate))
})

test_that("a tree is drawn with its splits and leaves, and a deep one is capped", {
  skip_if_not_installed("rpart")
  texts <- function(plot) unlist(lapply(ggplot2::ggplot_build(plot)$data, `[[`, "label"))
  named <- data.frame("a {cm}" = rep(0:1, 50), check.names = FALSE)
  stump <- surrogate_model(as_explainer(function(d) 10 * d[[1]], named, data$y[1:100]), seed = 1)
  expect_identical(
    sub(" \\(\\d+%\\)", "", texts(plot(stump))),
    c("a {cm}\n< 0.5", "a {cm}\n>= 0.5", "0", "10"),
    ignore_attr = TRUE
  )
  deep <- surrogate_model(toy_explainer(data), max_depth = 8, seed = 1)
  expect_length(grep("%", texts(plot(deep))), 16)
  expect_length(grep("%", texts(plot(deep, max_vars = 5))), 5)
  expect_draws(plot(deep, max_vars = 1))
  expect_output(print(deep), "and \\d+ more leaves")
})

test_that("surrogates and LIME follow the weights, and pass over unused columns", {
  data <- toy(400)
  f <- function(x) x$a * ifelse(x$g == "p", 1, -1)
  explainer <- as_explainer(f, features(data), f(data), weights = ifelse(data$g == "p", 1000, 0:1))
  found <- surrogate_model(explainer, "linear", seed = 1)
  expect_equal(found$rules$coefficient[found$rules$rule == "a"], 1, tolerance = 0.05)
  expect_false(any(c("b", "c") %in% found$rules$rule))
  local <- lime_values(explainer, data[match("p", data$g), ], seed = 1)
  expect_equal(local$weight[local$variable == "a"], 1, tolerance = 0.05)
})
