data <- transform(toy(300), g = as.character(g))
x <- features(data)
linear <- lm(y ~ ., data)

own <- function(f, rows = x, model = linear) as_explainer(model, rows, data$y, predict_function = f)

expect_loop_effects <- function(f, rows = x, model = linear, grid = list(a = c(-2, 2))) {
  at_value <- function(value) mean(f(model, replace(rows, names(grid), value)))
  for (engine in c("auto", "predict")) {
    found <- model_effects(own(f, rows, model), names(grid), grid = grid, engine = engine)
    expect_equal(found$effect, vapply(grid[[1]], at_value, 1, USE.NAMES = FALSE), tolerance = 1e-6)
  }
}

expect_plain_shapley <- function(explainer, plain, tolerance = 1e-6) {
  found <- shap_values(explainer, x[1, ], n_background = Inf, seed = 1)
  expect_equal(c(found), c(brute_shapley(plain, x, x[1, ])), tolerance = tolerance)
}

test_that("code that takes its dummies from the strings in a call is given every level", {
  dummies <- function(d) model.matrix(~ . - 1, d)
  ridge <- glmnet::glmnet(dummies(x), data$y, alpha = 0, lambda = 0.1)
  on_levels <- function(d) c(predict(ridge, dummies(transform(d, g = factor(g, c("p", "q", "r"))))))
  f <- function(m, d) c(predict(m, dummies(d)))
  expect_loop_effects(f, model = ridge)
  expect_plain_shapley(own(f, model = ridge), on_levels)
  by_level <- sapply(c("p", "q", "r"), function(level) mean(on_levels(transform(x, g = level))))
  expect_equal(model_effects(own(f, model = ridge), "g")$effect, unname(by_level))

  coded <- lm(data$y ~ ., as.data.frame(data.matrix(x)))
  f <- function(m, d) predict(m, as.data.frame(data.matrix(d)))
  found <- model_effects(own(f, model = coded), "g", grid = list(g = "r"))
  expect_equal(found$effect, mean(predict(coded, transform(x, g = 3))))
})

test_that("code may sort or merge the rows, if it restores their order", {
  sorting <- function(m, d) predict(m, d[order(d$a), ])[order(order(d$a))]
  merging <- function(m, d) {
    joined <- merge(cbind(d, id = seq_len(nrow(d))), data.frame(g = c("r", "q", "p"), more = 0))
    predict(m, joined)[order(joined$id)]
  }
  for (f in c(sorting, merging)) {
    expect_loop_effects(f)
    expect_plain_shapley(own(f), function(d) predict(linear, d))
  }
})

test_that("code may draw random numbers, and then repeats with a seed", {
  noisy <- function(m, d) predict(m, d) + rnorm(nrow(d), sd = 0.01)
  explainer <- own(noisy)
  found <- model_effects(explainer, "a", grid = list(a = 0:1), seed = 1)
  expect_equal(diff(found$effect), coef(linear)[["a"]], tolerance = 0.01)
  expect_identical(model_effects(explainer, "a", grid = list(a = 0:1), seed = 1), found)
  expect_plain_shapley(explainer, function(d) predict(linear, d), tolerance = 0.02)

  for (f in c(
    function(m, d) withr::with_seed(1, noisy(m, d)),
    function(m, d) predict(m, d) + ave(d$a, d$g, FUN = function(a) rnorm(length(a), sd = 0.01)),
    function(m, d) predict(m, d) + stats::rpois(nrow(d), exp(d$a)) / 1000
  )) {
    found <- model_effects(own(f), "a", grid = list(a = 0:1))
    expect_equal(diff(found$effect), coef(linear)[["a"]], tolerance = 0.01)
  }
  tied <- seeded(randomForest::randomForest(x[1:3], factor(data$y > 0), ntree = 4))
  labels <- function(m, d) as.numeric(predict(m, d) == "TRUE")
  expect_gt(
    diff(model_effects(own(labels, model = tied), "a", grid = list(a = c(-2, 2)))$effect),
    0.7
  )

  high <- as.numeric(data$y > 0)
  votes <- ranger::ranger(x = x[1:3], y = high, classification = TRUE, num.trees = 21, seed = 1)
  expect_loop_effects(function(m, d) predict(m, d)$predictions, model = votes)
})

test_that("effects take code that fills gaps from the other rows, as a loop would call it", {
  gaps <- transform(x, b = replace(b, 1:60 * 5, NA), g = factor(g))
  rough <- function(m, d) predict(m, randomForest::na.roughfix(d))
  by_mean <- function(m, d) {
    predicted <- predict(m, d)
    replace(predicted, is.na(predicted), mean(predicted, na.rm = TRUE))
  }
  for (f in c(rough, by_mean)) {
    expect_loop_effects(f, gaps)
    expect_loop_effects(f, gaps, grid = list(b = 0:1))
    slopes <- model_effects(own(f, gaps), "a", "accumulated")
    expect_equal(
      diff(range(slopes$effect)),
      coef(linear)[["a"]] * diff(range(x$a)),
      tolerance = 0.25
    )
    expect_false(anyNA(model_effects(own(f, gaps))$effect))
    expect_fault(shap_values(own(f, gaps), gaps[1, ]), "gaps", "Fill the gaps")
  }
})

test_that("a prediction that depends on the other rows is refused", {
  settings <- list(bins = 3)
  explainers <- c(
    lapply(
      c(
        y ~ cut(a, 3, labels = FALSE),
        y ~ cut(a, settings$bins, labels = FALSE),
        y ~ cut(a, labels = c("low", "mid", "high"), breaks = 3),
        y ~ I(a - mean(a))
      ),
      function(formula) as_explainer(lm(formula, data), data, "y")
    ),
    lapply(
      c(
        function(m, d) predict(m, transform(d, a = c(scale(a)))),
        function(m, d) predict(m, d) + c(0, d$c[-nrow(d)]),
        function(m, d) rank(predict(m, d)) / nrow(d),
        function(m, d) predict(m, transform(d, a = a - mean(a))) + rnorm(nrow(d), sd = 0.01),
        function(m, d) predict(m, transform(d, a = a - ave(a, g)))
      ),
      own
    )
  )
  for (explainer in explainers) {
    expect_fault(model_effects(explainer, "a"), "predict", "values in training")
    expect_fault(shap_values(explainer, x[1, ]), "predict", "values in training")
  }
})

test_that("dependence that only the grid brings out is refused too", {
  capped <- function(m, d) predict(m, d) / max(d$a, 10)
  expect_fault(model_effects(own(capped), "a", grid = list(a = c(0, 20))), "predict", "depends")
})

test_that("a call is row-wise only if its constants are fixed", {
  breaks <- c(-9, 0, 9)
  is_proved <- function(call) is_rowwise_call(substitute(call), "a", environment(), TRUE)
  expect_true(is_proved(cut(a, breaks)))
  expect_true(is_proved(scale(a, 1, FALSE)))
  expect_true(is_proved(factor(a, 1:2, c("x", "y"))))
  expect_false(is_proved(cut(a, length(breaks))))
  expect_false(is_proved(scale(a, center = 1)))
  expect_false(is_proved(splines::ns(a, df = 3, Boundary.knots = c(0, 1))))
  expect_false(is_proved(factor(a, lab = c("x", "y"))))
})
