# Simulates how often 95% intervals cover the truth, and how often null p-values reject.

source("bench/timing.R")
library(modelparts)

n_runs <- 2000

# x1 is strong and x2 is weak.
simulate <- function(n_rows, task) {
  data <- data.frame(x1 = rnorm(n_rows), x2 = rnorm(n_rows))
  signal <- 2 * data$x1 + 0.3 * data$x2
  data$y <- if (task == "regression") signal + rnorm(n_rows) else rbinom(n_rows, 1, plogis(signal))
  data
}

true_model <- function(task) {
  model <- glm(y ~ ., if (task == "regression") gaussian else binomial, simulate(100, task))
  model$coefficients[] <- c(0, 2, 0.3)
  model
}

coverage <- function(name, task, loss, ..., n_rows = 500, weighted = FALSE, type = "difference") {
  model <- true_model(task)
  importance <- function(n_rows, ...) {
    data <- simulate(n_rows, task)
    explainer <- as_explainer(model, data, "y", weights = if (weighted) runif(n_rows, 0.2, 2))
    table <- summary(model_parts(explainer, loss, type = type, ...))
    table[order(table$variable), ]
  }
  truth <- importance(4e6, N = NULL, B = 4)$importance
  options <- list(n_rows, ...)
  covers <- vapply(
    seq_len(n_runs),
    function(run) {
      table <- do.call(importance, options)
      table$conf_low < truth & truth < table$conf_high
    },
    logical(2)
  )
  data.frame(
    case = name,
    loss = loss,
    strong = 100 * mean(covers[1, ]),
    weak = 100 * mean(covers[2, ])
  )
}

set.seed(1)
report(
  name = "coverage",
  rbind(
    coverage("B = 1", "regression", "mse", B = 1),
    coverage("B = 10", "regression", "mse"),
    coverage("B = 50", "regression", "mse", B = 50),
    coverage("B = Inf", "regression", "rmse", B = Inf),
    coverage("B = 10", "regression", "rmse"),
    coverage("B = 10", "regression", "mae"),
    coverage("ratio", "regression", "rmse", type = "ratio"),
    coverage("weights", "regression", "rmse", weighted = TRUE),
    coverage("N = 200 of 2,000", "regression", "rmse", N = 200, n_rows = 2000),
    coverage("B = 10", "classification", "one_minus_auc"),
    coverage("B = 10", "classification", "log_loss"),
    coverage("B = Inf", "classification", "brier", B = Inf),
    coverage("B = 10", "classification", "one_minus_accuracy"),
    coverage("ratio", "classification", "one_minus_auc", type = "ratio"),
    coverage("weights", "classification", "one_minus_auc", weighted = TRUE),
    coverage("N = 200 of 2,000", "classification", "one_minus_auc", N = 200, n_rows = 2000)
  )
)

rejections <- function(name, fit, ...) {
  noise <- function() as.data.frame(matrix(rnorm(100 * 21), 100))
  options <- list(...)
  p_values <- replicate(60, do.call(null_importance, c(list(fit, noise(), "V1"), options))$p_value)
  data.frame(case = name, tests = length(p_values), at_5_percent = 100 * mean(p_values <= 0.05))
}

fit_forest <- function(data, y) {
  ranger::ranger(x = data, y = y, num.trees = 30, importance = "impurity")
}
report(
  name = "null-level",
  rbind(
    rejections("lm, permutation, empirical", function(data, y) lm(y ~ ., data)),
    rejections("ranger, gain, empirical", fit_forest, measure = "gain"),
    rejections("ranger, gain, gamma", fit_forest, measure = "gain", null_fit = "gamma")
  )
)
