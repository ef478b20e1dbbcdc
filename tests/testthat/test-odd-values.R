data <- toy()[c("a", "b", "y")]
fit <- function(data, y) lm(y ~ ., cbind(data, y))
methods <- list(
  permutation = function(data) model_parts(toy_explainer(data), B = 2, seed = 1),
  conditional = function(data) {
    model_parts(toy_explainer(data), B = 2, conditional = TRUE, seed = 1)
  },
  exact = function(data) model_parts(toy_explainer(data), B = Inf, seed = 1),
  coefficient = function(data) intrinsic_importance(toy_explainer(data), seed = 1),
  cv = function(data) cv_importance(fit, data, "y", folds = 2, B = 1, seed = 1),
  drop = function(data) drop_column_importance(fit, data, "y", folds = 2, seed = 1),
  null = function(data) null_importance(fit, data, "y", refits = 3, B = 1, seed = 1)
)

test_that("the text \"NA\" and missing values are different subgroups", {
  subgroups <- function(by) names(model_parts(toy_explainer(), B = 1, by = rep(by, 100), seed = 1))
  expect_identical(subgroups(c("NA", NA)), c("NA", "<NA>"))
  expect_identical(subgroups(addNA(c("NA", NA))), c("NA", "<NA>"))
  expect_identical(subgroups(c("EU", NA)), c("EU", "NA"))
})

test_that("a seed leaves the generator alone, even one that has no state yet", {
  forest <- ranger::ranger(y ~ ., data, num.trees = 30, keep.inbag = TRUE, seed = 1)
  explain <- function() as_explainer(forest, data, "y")
  others <- list(
    function(data) model_parts(explain(), B = 1, seed = 1, engine = "predict"),
    function(data) intrinsic_importance(explain(), "oob", seed = 1),
    function(data) shap_values(explain(), data[1:2, ], seed = 1),
    function(data) shap_importance(explain(), seed = 1),
    function(data) lime_values(explain(), data[1, ], seed = 1),
    function(data) surrogate_model(explain(), "linear", seed = 1)
  )
  withr::local_preserve_seed()
  kinds <- RNGkind("L'Ecuyer-CMRG", "Box-Muller")
  withr::defer(RNGkind(kinds[1], kinds[2]))
  for (method in c(methods, others)) {
    for (has_state in c(TRUE, FALSE)) {
      set.seed(1)
      state <- if (has_state) random_state()
      set_random_state(state)
      method(data)
      expect_identical(random_state(), state)
      set_random_state(NULL)
      expect_identical(RNGkind()[1:2], c("L'Ecuyer-CMRG", "Box-Muller"))
    }
  }
})

test_that("conditioning ignores the unit of a matrix's column", {
  x <- cbind(a = data$a, b = data$a + data$b)
  for (contain in conformance_containers[c("dense", "sparse")]) {
    run <- function(unit) {
      model <- function(x) x[, "a"] / unit + x[, "b"]
      explainer <- as_explainer(model, contain(x * rep(c(unit, 1), each = 200)), data$y)
      importance_of(model_parts(explainer, B = 2, conditional = TRUE, seed = 1))
    }
    expect_equal(run(2^530), run(1))
    expect_equal(run(2^-530), run(1))
  }
})

test_that("neither a column's unit nor a level for missing values changes a result", {
  data$b <- data$a + data$b
  data$g <- factor(toy()$g, labels = c("p", "q", "zz"))
  odd <- list(
    transform(data, a = a * 1e160),
    transform(data, a = a * 1e-160),
    transform(data, a = as.POSIXct("2024-01-01", tz = "UTC") + 600 * a),
    transform(data, g = addNA(factor(g, c("p", "q"))))
  )
  for (at in seq_along(odd)) {
    expect_equal(correlated_groups(odd[[at]]), correlated_groups(data), tolerance = 1e-6)
    for (name in names(methods)) {
      importance <- function(data) importance_of(methods[[name]](data))
      expect_equal(
        importance(odd[[at]]),
        importance(data),
        tolerance = 1e-5,
        info = paste(name, at)
      )
    }
  }
})

test_that("new values are taken in the explainer's units, time zone and labels", {
  data <- withr::with_seed(
    1,
    data.frame(
      wait = as.difftime(runif(40, 0, 30), units = "days"),
      time = as.POSIXct("2020-01-01", tz = "America/New_York") + runif(40, 0, 1e6),
      code = haven::labelled(rep(1:4, 10), c(one = 1L)),
      day = data.table::as.IDate("2020-01-01") + 1:40
    )
  )
  model <- function(x) {
    as.double(x$wait) + as.POSIXlt(x$time)$hour + as.double(x$code) + as.double(x$day) - 18262
  }
  explainer <- as_explainer(model, data, model(data))
  rows <- transform(data[1:2, ], code = c(1, 2), day = as.Date("2020-01-02") + 0:1)
  units(rows$wait) <- "weeks"
  attr(rows$time, "tzone") <- "UTC"
  found <- shap_values(explainer, rows, seed = 1)
  expect_equal(attr(found, "baseline"), mean(model(data)))
  expect_equal(unname(rowSums(found)), model(data[1:2, ]) - mean(model(data)))
  grid <- list(wait = as.difftime(1:2, units = "weeks"))
  expect_equal(diff(model_effects(explainer, "wait", grid = grid)$effect), 7)
})

test_that("effects take a scaled column, and SPSS's missing codes as values", {
  data <- data.frame(code = haven::labelled_spss(rep(c(1, 2, 8, 9), 10), c(refused = 9), 8:9))
  data$scaled <- scale(rep(1:5, 8))
  model <- function(x) as.vector(unclass(x$code)) + 3 * x$scaled[, 1]
  explainer <- as_explainer(model, data, model(data))
  for (type in c("partial", "accumulated")) {
    found <- model_effects(explainer, type = type)
    expect_equal(diff(found$effect[found$variable == "code"]), c(1, 6, 1))
    expect_equal(diff(found$effect[found$variable == "scaled"]), 3 * diff(data$scaled[1:5]))
    expect_draws(plot(found))
  }
  expect_identical(found$level[found$value == 9], "refused")
  data$both <- cbind(1:40, 0)
  explainer <- as_explainer(function(x) model(x) + x$both[, 1], data, model(data))
  expect_message(model_effects(explainer), "both", class = "modelparts_note_no_grid")
})
