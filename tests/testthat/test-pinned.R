# The numbers that `seed = 42` gave in the first release. Users' reports depend on them.

# No random numbers are drawn here, so only the package's own can move the results.
pinned_data <- function() {
  i <- 1:90
  data <- data.frame(a = sin(i), b = sin(i) / 2 + cos(i * 2.3), g = gl(3, 1, 90, c("p", "q", "r")))
  data$y <- 2 * data$a + data$b + (data$g == "q") + sin(i^2)
  data
}

numbers <- pinned_data()
classes <- transform(numbers, y = factor(y + 2 * cos(seq_along(y)^2) > 0))
fit_lm <- function(data, y) lm(y ~ ., data)
fit_glm <- function(data, y) glm(y ~ ., binomial, data)
linear <- as_explainer(lm(y ~ ., numbers), numbers, "y")
logistic <- as_explainer(glm(y ~ ., binomial, classes), classes, "y")
plain <- as_explainer(function(x) x$a * (2 + x$b * (x$g == "q")) + x$b, numbers, "y")

mean_losses <- function(explainer, ...) {
  result <- model_parts(explainer, ..., seed = 42)
  means <- as.data.frame(result)[result$permutation == 0, ]
  means$dropout_loss[order(means$variable, method = "radix")]
}

statistics <- function(result, columns = "importance") {
  table <- summary(result)
  unlist(lapply(unclass(table)[columns], `[`, order(table$variable)), use.names = FALSE)
}

sampled_shap <- function(explainer) {
  rows <- explainer$data[2, ]
  found <- shap_values(explainer, rows, n_background = 20, seed = 42, engine = "predict")
  c(found, attr(found, "baseline"), attr(found, "std_error"))
}

local_effects <- function(explainer) {
  found <- lime_values(explainer, explainer$data[2, ], n_neighbours = 300, seed = 42)
  c(found$effect[order(found$variable)], found$local_prediction[1], found$r_squared[1])
}

expect_pinned <- function(found, expected) expect_equal(unname(found), expected, tolerance = 1e-7)

test_that("permutation importance keeps its numbers", {
  expect_pinned(
    mean_losses(linear),
    c(2.93429729, 0.697178037, 2.04148517, 1.54849475, 0.912759671)
  )
  expect_pinned(
    mean_losses(logistic),
    c(0.49063786, 0.132201646, 0.439969136, 0.164248971, 0.166923868)
  )
  expect_pinned(mean_losses(plain), c(2.89325393, 0.826360598, 2.20176207, 1.59375828, 0.902091294))
})

test_that("importance on sampled rows keeps its numbers", {
  expect_pinned(
    mean_losses(linear, N = 40),
    c(2.80425026, 0.694406909, 2.07255334, 1.43869309, 0.932350691)
  )
  expect_pinned(
    mean_losses(logistic, N = 40),
    c(0.513250841, 0.139414474, 0.407148584, 0.173811623, 0.157736631)
  )
  expect_pinned(
    mean_losses(plain, N = 40),
    c(2.77846411, 0.832181644, 2.19410423, 1.43840119, 0.923617488)
  )
  expect_pinned(
    mean_losses(linear, N = 40, B = Inf),
    c(3.24243624, 0.693521697, 2.18827501, 1.61099675, 0.889360307)
  )
})

test_that("the importance of groups keeps its numbers", {
  expect_pinned(
    mean_losses(linear, variable_groups = list(ab = c("a", "b"), bg = c("b", "g"))),
    c(2.93429729, 0.697178037, 2.96124363, 1.64754827)
  )
  expect_pinned(
    mean_losses(plain, variable_groups = list(ab = c("a", "b"), bg = c("b", "g"))),
    c(2.89325393, 0.826360598, 2.9489267, 1.52703366)
  )
})

test_that("conditional importance keeps its numbers", {
  expect_pinned(
    mean_losses(linear, conditional = TRUE),
    c(2.93429729, 0.697178037, 1.69286444, 1.39589044, 0.92673421)
  )
  expect_pinned(
    mean_losses(logistic, conditional = TRUE),
    c(0.49063786, 0.132201646, 0.26316872, 0.15144033, 0.1590535)
  )
  expect_pinned(
    mean_losses(plain, conditional = TRUE),
    c(2.89325393, 0.826360598, 1.73069758, 1.40239566, 0.93235964)
  )
})

test_that("cross-validated importance keeps its numbers", {
  expect_pinned(
    statistics(cv_importance(fit_lm, numbers, "y", seed = 42)),
    c(1.27466898, 0.70213502, 0.189888453)
  )
  expect_pinned(
    statistics(cv_importance(fit_glm, classes, "y", seed = 42)),
    c(0.21586039, 0.0150227273, -0.0140454545)
  )
})

test_that("drop-column importance keeps its numbers", {
  expect_pinned(
    statistics(drop_column_importance(fit_lm, numbers, "y", remove = TRUE, seed = 42)),
    c(0.673279632, 0.391767396, 0.0901681352)
  )
  expect_pinned(
    statistics(drop_column_importance(fit_glm, classes, "y", remove = TRUE, seed = 42)),
    c(0.121785714, -0.025974026, -0.0415584416)
  )
})

test_that("null importance keeps its numbers", {
  tested <- c("importance", "p_value")
  expect_pinned(
    statistics(null_importance(fit_lm, numbers, "y", refits = 19, seed = 42), tested),
    c(1.25460972, 0.863316142, 0.235305695, 0.05, 0.05, 0.05)
  )
  expect_pinned(
    statistics(null_importance(fit_glm, classes, "y", refits = 19, seed = 42), tested),
    c(0.311111111, 0.0680555556, 0.0546296296, 0.05, 0.15, 0.25)
  )
})

test_that("a sample of Shapley values keeps its numbers", {
  expect_pinned(
    sampled_shap(logistic),
    c(1.73333568, 0.318337194, 0.774822319, 0.661971985, 0.100472368, 0.0886943358, 0.106211944)
  )
  expect_pinned(
    sampled_shap(plain),
    c(1.81098991, 0.447418593, 0.0930165149, 0.121096925, 0.168408633, 0.17217478, 0.0427051985)
  )
})

test_that("LIME keeps its numbers", {
  expect_pinned(
    local_effects(linear),
    c(1.37248073, 0.958584401, 0.599856872, 3.11329453, 0.999158481)
  )
  expect_pinned(
    local_effects(logistic),
    c(0.0886800127, 0.0307571249, 0.0470494999, 0.970665931, 0.873507976)
  )
  expect_pinned(
    local_effects(plain),
    c(1.64304593, 1.2073736, 0.18491623, 2.46265903, 0.942594147)
  )
})
