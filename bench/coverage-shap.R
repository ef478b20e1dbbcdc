# The error of the default Shapley values of large tree models, beside that of 100 random background
# rows, and how often two standard errors cover it.

source("bench/contenders.R")
library(modelparts)

on_classes <- function(y) findInterval(y, stats::quantile(y, c(0.3, 0.7)))
models <- list(
  "forest, 500 trees" = function() {
    on_split(hotels(), 4000, function(data) ranger::ranger(y ~ ., data))
  },
  "forest, 50 trees" = function() {
    on_split(diamonds()[1:30000, ], 20000, function(data) {
      ranger::ranger(y ~ ., data, num.trees = 50)
    })
  },
  "probability forest" = function() {
    on_split(churn(), 2500, function(data) ranger::ranger(y ~ ., data, probability = TRUE))
  },
  "booster" = function() on_simulation(fit_xgboost(500, max_depth = 8), 1e4, 20),
  "booster, three classes" = function() {
    fit <- fit_xgboost(300, max_depth = 7, objective = "multi:softprob", num_class = 3)
    train <- simulate(1e4, 10)
    test <- simulate(1e4, 10)
    list(explainer = as_explainer(fit(train$x, on_classes(train$y)), test$x))
  }
)

assess <- function(name, n_rows, n_seeds = 10) {
  set.seed(1)
  explainer <- models[[name]]()$explainer
  explain <- function(explainer, rows, ...) {
    values <- shap_values(explainer, rows, ...)
    if (is.list(values)) values[[1]] else values
  }
  by_size <- function(n_rows) {
    rows <- explainer$data[seq_len(n_rows), ]
    exact <- unclass(explain(explainer, rows, n_background = Inf))
    relative <- function(values) sqrt(sum((unclass(values) - exact)^2) / sum(exact^2))
    of_seed <- function(seed) {
      values <- explain(explainer, rows, seed = seed)
      errors <- abs(unclass(values) - exact)
      is_sampled <- !is.null(attr(values, "std_error"))
      few <- explainer
      few$data <- explainer$data[sample.int(nrow(few$data), 100), ]
      few$y <- NULL
      c(
        is_sampled = is_sampled,
        error = relative(values),
        of_100_rows = relative(explain(few, rows, n_background = Inf)),
        covered = mean(errors <= 1.96 * (if (is_sampled) attr(values, "std_error") else 0) + 1e-9)
      )
    }
    data.frame(model = name, n_rows, t(rowMeans(sapply(seq_len(n_seeds), of_seed))))
  }
  do.call(rbind, lapply(n_rows, by_size))
}

report(do.call(rbind, lapply(names(chosen(models)), assess, c(5, 200))), "coverage-shap")
