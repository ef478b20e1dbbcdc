# Simulates the level and the coverage of conditional importance. The first argument is the number
# of runs for each case, and a second picks cases by a pattern.
#
# In every case x2 adds nothing to the other columns, though the model leans on it. Where the true
# importance of x1 is known, its interval and its test are checked too. The shares are in percent:
# `rejects` and `covers` of the runs that give a number, and `finds` and `withheld` of all runs.

source("bench/timing.R")
library(modelparts)

arguments <- commandArgs(TRUE)
n_runs <- as.integer(c(arguments, 300)[1])

normals <- function(n, p, prefix = "z") {
  stats::setNames(as.data.frame(matrix(rnorm(n * p), n)), paste0(prefix, seq_len(p)))
}

# `model` gives the model for a run, and `truth` is the importance of x1.
new_case <- function(name, sizes, simulate, model, truth = NA, ...) {
  lapply(sizes, function(n) {
    list(name = name, n = n, simulate = simulate, model = model, truth = truth, more = list(...))
  })
}

# Given x2, the variance of x1 is 1 - rho^2, and the model's slope is `slope`.
linear <- function(name, sizes, rho, slope = 1.3, n_noise = 0, ...) {
  simulate <- function(n) {
    data <- normals(n, 3 + n_noise, "x")
    data$x2 <- rho * data$x1 + sqrt(1 - rho^2) * data$x2
    data$y <- 2 * data$x1 + data$x3 + rnorm(n)
    data
  }
  slopes <- c(slope, max(2 - slope, 1e-6), 1, rep(0.01, n_noise))
  model <- function(data) drop(as.matrix(data[seq_along(slopes)]) %*% slopes)
  new_case(name, sizes, simulate, function() model, 4 * slope * (1 - rho^2), ...)
}

# The target is `signal` plus noise, and x2 is a `measure` of it. The model takes half of each.
proxy <- function(name, sizes, columns, signal, measure = noisy, ...) {
  simulate <- function(n) {
    data <- columns(n)
    cbind(data, x2 = measure(signal(data)), y = signal(data) + rnorm(n, sd = 0.5))
  }
  model <- function(data) (signal(data) + as.numeric(data$x2)) / 2
  new_case(name, sizes, simulate, function() model, ...)
}

noisy <- function(signal) signal + rnorm(length(signal), sd = 0.3)
some <- function(p) function(n) normals(n, p)
total <- function(data) rowSums(data[paste0("z", 1:20)]) / sqrt(20)
product <- function(data) data$z1 * data$z2
bodies <- function(n) data.frame(weight = rnorm(n, 75, 12), height = rnorm(n, 1.7, 0.1))
bmi <- function(data) data$weight / data$height^2 / 5
levels_of <- function(count) function(n) data.frame(level = factor(sample(count, n, TRUE), 1:count))
level_mean <- function(data) 1.4 * sin(2.3 * as.integer(data$level))
first <- function(data) data$z1
pair <- function(data) data$z1 + data$z2

for_forest <- function(n) {
  data <- normals(n, 2)
  cbind(data, x2 = noisy(product(data)), y = product(data) + rnorm(n, sd = 0.5))
}
forest <- function() ranger::ranger(y ~ ., for_forest(1000), num.trees = 30, num.threads = 1)

skewed <- function(n) {
  data <- data.frame(x1 = rexp(n), x2 = rexp(n), x3 = rexp(n))
  cbind(data, y = 2 * data$x1 + data$x3 + rnorm(n))
}

two_proxies <- function(n) {
  data <- normals(n, 2)
  cbind(data, x2 = noisy(data$z1), x3 = noisy(pair(data)), y = pair(data) + rnorm(n))
}

exact_sampler <- function(data, columns) {
  other <- data[[setdiff(c("x1", "x2"), columns)]]
  0.9 * other + sqrt(0.19) * rnorm(nrow(data))
}

fitted_sampler <- function(data, columns) {
  fit <- lm.fit(cbind(1, as.matrix(data[setdiff(names(data), columns)])), data[[columns]])
  fit$fitted.values + sample(fit$residuals)
}

cases <- c(
  linear("correlation 0.9", c(50, 100, 300, 1000), 0.9),
  linear("correlation 0.9, true slope", c(50, 100, 300, 1000), 0.9, slope = 2),
  linear("correlation 0.99", c(100, 1000), 0.99),
  linear("correlation 0.2", 100, 0.2),
  linear("correlation 0.9, 50 noise columns", 300, 0.9, n_noise = 50),
  linear("correlation 0.9, 200 noise columns", 1000, 0.9, n_noise = 200),
  linear("correlation 0.9, N = 200", 3000, 0.9, N = 200),
  new_case(
    "independent and skewed",
    500,
    skewed,
    function() {
      function(data) 2 * data$x1 + 0.3 * data$x2 + data$x3
    },
    8
  ),
  proxy("square", c(200, 1000), some(1), function(data) data$z1^2),
  proxy("product", c(200, 1000, 5000), some(2), product),
  new_case("product, forest", 1000, for_forest, forest),
  proxy("product of three", 1000, some(3), function(data) product(data) * data$z3),
  proxy("ratio", 1000, bodies, bmi),
  proxy("ratio, exact", 1000, bodies, bmi, identity),
  proxy("means of 40 levels", c(200, 1000), levels_of(40), level_mean),
  proxy("sum of 20", c(200, 1000), some(20), total),
  proxy("copy", c(100, 1000), some(1), first, identity),
  proxy("changing spread", 1000, some(1), first, function(x) x + rnorm(x, sd = exp(x / 2) / 3)),
  proxy("binary", c(200, 1000), some(2), pair, function(x) rbinom(x, 1, plogis(2 * x))),
  proxy("four classes", 1000, some(2), pair, function(x) cut(noisy(x), c(-Inf, -1:1, Inf))),
  proxy("greater of two", 1000, some(2), function(data) pmax(data$z1, data$z2)),
  proxy("sine of a product", 1000, some(2), function(data) sin(2 * product(data))),
  proxy("means of 400 levels", 2000, levels_of(400), level_mean),
  new_case(
    "group of two",
    1000,
    two_proxies,
    function() {
      function(data) (data$x2 + data$x3 + data$z2) / 2 + 0.01 * data$z1
    },
    variable_groups = list(x2 = c("x2", "x3"))
  ),
  linear("own sampler, exact", 300, 0.9, conditional = exact_sampler),
  linear("own sampler, fitted to the rows", 300, 0.9, conditional = fitted_sampler)
)

run_once <- function(case) {
  data <- case$simulate(case$n)
  explainer <- as_explainer(case$model(), data[names(data) != "y"], data$y, held_out = TRUE)
  variables <- if (is.null(case$more$variable_groups)) c(if (!is.na(case$truth)) "x1", "x2")
  options <- list(conditional = TRUE, variables = variables, threads = 1)
  table <- summary(do.call(model_parts, c(list(explainer, "mse"), modifyList(options, case$more))))
  useful <- table[match("x1", table$variable), ]
  useless <- table[match("x2", table$variable), ]
  c(
    x2 = useless$importance,
    withheld = is.na(useless$std_error),
    rejects = if (is.na(useless$std_error)) NA else isTRUE(useless$p_value <= 0.05),
    x1 = useful$importance,
    covers = useful$conf_low <= case$truth & case$truth <= useful$conf_high,
    finds = if (is.na(case$truth)) NA else isTRUE(useful$p_value <= 0.05)
  )
}

summarise_case <- function(case) {
  set.seed(1)
  means <- rowMeans(replicate(n_runs, run_once(case)), na.rm = TRUE)
  means[is.nan(means)] <- NA
  data.frame(
    case = case$name,
    rows = case$n,
    x2 = round(means[["x2"]], 4),
    as.list(100 * means[c("rejects", "withheld")]),
    truth = case$truth,
    x1 = means[["x1"]],
    as.list(100 * means[c("covers", "finds")])
  )
}

cases <- Filter(function(case) grepl(c(arguments[-1], "")[1], case$name), cases)
report(do.call(rbind, lapply(cases, summarise_case)), "coverage-conditional")
