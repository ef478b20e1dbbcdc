data <- toy(120)
x <- features(data)

# The predictions of all rows, with some columns set to one value each.
predict_at <- function(explainer, values, rows = explainer$data) {
  for (name in names(values)) {
    rows[[name]][] <- values[[name]]
  }
  as.matrix(predict(explainer, rows))
}

loop_effects <- function(explainer, name, grid, weights = rep(1, nrow(explainer$data))) {
  at <- function(value) weights %*% predict_at(explainer, stats::setNames(list(value), name))
  as.vector(do.call(rbind, lapply(grid, at))) / sum(weights)
}

test_that("partial dependence equals DALEX's on the same rows and grid, on each engine", {
  explainer <- dalex(fit_ranger(data), data)
  grid <- list(a = c(-1.25, 0, 0.1, 3), g = levels(data$g))
  for (name in names(grid)) {
    profile <- seeded(DALEX::model_profile(
      explainer,
      name,
      N = 70,
      variable_splits = grid[name],
      variable_type = if (name == "g") "categorical" else "numerical"
    ))
    for (engine in c("native", "predict")) {
      found <- seeded(model_effects(explainer, name, grid = grid, N = 70, engine = engine))
      expect_equal(found$effect, profile$agr_profiles$`_yhat_`)
    }
  }
})

test_that("weights, subgroups, pairs and individual curves follow a loop over predict()", {
  model <- glm(y > 0 ~ a * b + g + I(a * c), binomial, data)
  weights <- rep(0:3, 30)
  explainer <- as_explainer(model, x, data$y > 0, weights = weights)
  grid <- list(a = c(-1, 0.5), b = c(0, 1, 2))
  found <- model_effects(explainer, c("a", "b"), grid = grid, by = "g")
  for (name in names(grid)) {
    shown <- found$effect[found$variable == name & found$subgroup == "q"]
    expect_equal(shown, loop_effects(explainer, name, grid[[name]], weights * (x$g == "q")))
  }
  pair <- model_effects(explainer, "b:g", grid = grid)
  expect_identical(pair, model_effects(explainer, list(c("b", "g")), grid = grid))
  at <- function(b, g) weighted.mean(predict_at(explainer, list(b = b, g = g)), weights)
  expect_equal(pair$effect, unlist(Map(at, pair$value, pair$level2)))
  expect_identical(nrow(pair), 9L)
  curves <- model_effects(explainer, "b", "ice", grid)
  expect_identical(unique(curves$row), which(weights > 0))
  expect_equal(curves$effect[curves$value == 1], predict_at(explainer, list(b = 1))[weights > 0])
  link <- model_effects(explainer, "b", "ice", grid, scale = "link")
  expect_equal(plogis(link$effect), curves$effect)
})

test_that("classes, dates, text and missing values each get their points", {
  odd <- transform(
    toy_classes(factor(c("u", "v", "w"))),
    day = as.Date("2020-01-01") + round(9 * b)
  )
  odd <- transform(odd, b = NULL, g = as.character(g), a = replace(a, 1:30, NA))
  explainer <- as_explainer(rpart::rpart(y ~ ., odd, cp = 0.001), odd, "y")
  found <- model_effects(explainer, grid = 5)
  expect_identical(found$variable[1], "a")
  expect_equal(found, model_effects(explainer, grid = 5, engine = "predict"), ignore_attr = TRUE)
  for (name in c("a", "day", "g")) {
    shown <- found[found$variable == name, ]
    points <- shown[shown$class == "u", ]
    grid <- switch(name, a = points$value, day = as.Date(points$level), g = points$level)
    expect_true(all(grid %in% odd[[name]]))
    expect_equal(shown$effect, loop_effects(explainer, name, grid))
  }
  expect_identical(found$level[found$variable == "a"][1:6], c(rep(NA, 5), "(missing)"))
})

test_that("matrices, dense or sparse, give the effects of a linear model", {
  dense <- numeric_features(data) * (seeded(runif(480)) < 0.3)
  for (rows in list(dense, Matrix::Matrix(dense, sparse = TRUE))) {
    model <- glmnet::glmnet(rows, data$y, lambda = 0.01)
    found <- model_effects(as_explainer(model, rows, data$y), "a")
    slope <- coef(model)["a", 1]
    expected <- mean(predict(model, rows)) + slope * (found$value - mean(dense[, "a"]))
    expect_equal(found$effect, expected)
    expect_gt(nrow(found), 25)
  }
})

test_that("accumulated effects recover a term, however the columns are correlated", {
  close <- transform(x, b = a + b / 10)
  f <- function(x) x$a^2 + 3 * x$b + 2 * (x$g == "r")
  explainer <- as_explainer(f, close, f(close))
  found <- model_effects(explainer, "a", "accumulated", grid = 10)
  expect_equal(diff(found$effect), diff(found$value^2))
  counts <- table(cut(close$a, found$value, include.lowest = TRUE))
  expect_equal(weighted.mean(head(found$effect, -1) + found$effect[-1], counts), 0)
  levels <- model_effects(explainer, "g", "accumulated")
  expect_equal(levels$effect, c(0, 0, 2) - 2 * mean(x$g == "r"))
  # Steps that hold no row still have the model's slope.
  wide <- model_effects(explainer, "b", "accumulated", list(b = c(-9, -8, 0, 1e-9, 9)), by = "g")
  expect_equal(diff(wide$effect[1:5]), 3 * diff(wide$value[1:5]))
})

test_that("accumulated effects follow a loop over the steps, and a pair only interacts", {
  f <- function(x) x$a * x$b + sin(x$a) + x$c
  explainer <- as_explainer(f, x, f(x))
  found <- model_effects(explainer, "a", "accumulated", grid = 6)
  step <- cut(x$a, found$value, labels = FALSE, include.lowest = TRUE)
  changes <- f(transform(x, a = found$value[step + 1])) - f(transform(x, a = found$value[step]))
  expect_equal(diff(found$effect), as.vector(tapply(changes, step, mean)))
  expect_equal(model_effects(explainer, "a:c", "accumulated", 5)$effect, numeric(25))
  even <- expand.grid(a = c(-1.5, -0.5, 0.5, 1.5), b = c(-0.5, 0.5), c = 1:2)
  pair <- model_effects(
    as_explainer(f, even, f(even)),
    "a:b",
    "accumulated",
    list(a = -2:2, b = -1:1)
  )
  expect_equal(pair$effect, pair$value * pair$value2)
})

test_that("bad variables and grids are refused, and rows without a prediction left out", {
  explainer <- toy_explainer(data)
  expect_fault(model_effects(explainer, "aa"), "variables", "Did you mean")
  expect_fault(model_effects(explainer, list(c("a", "b", "c"))), "variables", "pairs")
  expect_fault(model_effects(explainer, grid = list(g = "new")), "data", "grid")
  expect_fault(model_effects(explainer, grid = list(1:3)), "argument", "grid")
  expect_fault(model_effects(explainer, "a", grid = list(a = NA)), "prediction_missing", "\"a\"")
  expect_fault(
    model_effects(explainer, "a:b", "ice", list(a = 1:300, b = 1:300), N = 1000),
    "limit"
  )
  gaps <- as_explainer(explainer$model, transform(x, b = replace(b, 1:5, NA)), data$y)
  expect_warning(found <- model_effects(gaps, "a"), class = "modelparts_warning_missing")
  expect_equal(
    found$effect,
    model_effects(as_explainer(explainer$model, data[-(1:5), ], "y"), "a")$effect
  )
})

test_that("columns without a finite value are flat, and bytes are left out", {
  odd <- transform(x, none = NA_real_, endless = Inf, bytes = as.raw(1))
  explainer <- as_explainer(function(x) x$a, odd, data$y)
  for (type in c("partial", "accumulated")) {
    expect_message(found <- model_effects(explainer, type = type), "bytes")
    expect_setequal(found$variable, setdiff(names(odd), "bytes"))
    expect_equal(found$effect[found$variable == "endless"], (type == "partial") * mean(x$a))
  }
})

test_that("a grid suits its column's type, or is refused by name", {
  data <- transform(toy(), count = rep(1:4, 50))[c("a", "count", "y")]
  recipe <- recipes::recipe(y ~ ., data)
  workflow <- parsnip::fit(workflows::workflow(recipe, parsnip::linear_reg()), data)
  effects <- function(fit, ...) {
    model_effects(as_explainer(fit, data, "y"), ...names(), grid = list(...))
  }
  expect_equal(
    diff(effects(workflow, count = c(1, 3))$effect),
    2 * coef(lm(y ~ ., data))[["count"]]
  )
  for (fit in list(workflow, lm(y ~ factor(count), data))) {
    expect_fault(effects(fit, count = 1.5), "argument", "`grid` for \"count\"")
  }
  expect_fault(effects(workflow, a = as.Date("2020-01-01")), "data", "\"a\"")
})
