# SAGE over every subset, with all rows as the background.
brute_sage <- function(own, x, loss, weights = rep(1, nrow(x))) {
  row <- rep(seq_len(nrow(x)), each = nrow(x))
  worth <- function(known) {
    mixed <- x[rep(seq_len(nrow(x)), nrow(x)), ]
    mixed[known] <- x[row, known]
    -loss(rowsum(weights * as.matrix(own(mixed)), row) / sum(weights))
  }
  stats::setNames(shapley(worth, ncol(x)), names(x))
}

expect_near <- function(found, expected, share) {
  expect_close(importance_of(found, names(expected)), expected, share, max(expected))
}

test_that("a sum of independent columns has the closed form, and an unused column zero", {
  x <- seeded(data.frame(a = rnorm(3000), b = rnorm(3000), c = rnorm(3000)))
  y <- 2 * x$a + x$b + seeded(rnorm(3000), 2)
  explainer <- as_explainer(function(x) 2 * x$a + x$b, x, y, held_out = TRUE)
  found <- sage_importance(explainer, "mse", B = 10, seed = 1)
  expect_true(all(abs(found$importance[1:2] - c(4, 1)) < 3 * found$std_error[1:2]))
  expect_true(all(found$std_error[1:2] < c(0.25, 0.12)))
  expect_identical(unlist(found[3, c("importance", "p_value")], use.names = FALSE), c(0, 1))
})

test_that("values equal brute force, with weights and a sampled background", {
  data <- transform(toy(60), b = b + a, y = y + a * b)
  weights <- rep(1:3, 20)
  explainer <- as_explainer(lm(y ~ a * b + g, data), data, "y", weights = weights)
  mse <- function(predicted) weighted.mean((data$y - predicted)^2, weights)
  expected <- brute_sage(function(x) predict(explainer, x), features(data), mse, weights)
  whole <- sage_importance(explainer, "mse", n_background = Inf, tolerance = 0.005, seed = 1)
  expect_near(whole, expected, 0.02)
  expect_equal(sum(whole$importance), sum(expected))
  expect_near(sage_importance(explainer, "mse", n_background = 8, seed = 1), expected, 0.08)
  expect_output(print(whole), "fitted on these rows")
  expect_true(all(is.na(whole$p_value)) && !anyNA(whole$std_error))
})

test_that("rank losses, classes and own losses equal brute force, on each engine", {
  for (labels in list(c("u", "v"), c("u", "v", "w"))) {
    data <- toy_classes(factor(labels), 60)[c("a", "b", "y")]
    explainer <- as_explainer(fit_ranger(data, probability = TRUE), data, "y")
    loss <- if (length(labels) == 2) {
      function(predicted) plain_losses$one_minus_auc(data$y, predicted[, 1])
    } else {
      function(predicted) plain_losses$cross_entropy(data$y, predicted) / 60
    }
    expected <- brute_sage(function(x) predict(explainer, x), features(data), loss)
    for (engine in c("native", "predict")) {
      expect_near(sage_importance(explainer, n_background = Inf, engine = engine), expected, 1e-3)
    }
  }
  explainer <- toy_explainer(toy(50))
  groups <- list(ab = c("a", "b"))
  run <- function(loss) sage_importance(explainer, loss, variable_groups = groups, seed = 1)
  expect_equal(run(function(y, predicted) mean(abs(y - predicted)))[1:6], run("mae")[1:6])
  expect_setequal(run("mae")$variable, c("ab", "c", "g"))
})
