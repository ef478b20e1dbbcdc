options(ranger.num.threads = 2, cli.progress_show_after = Inf)
if (!"lgr" %in% absent_packages) {
  lgr::get_logger("mlr3")$set_threshold("warn")
}

# `a` is strong, `b` is weaker, `c` is noise and `g` is a factor with an effect.
toy <- function(n = 200, seed = 1) {
  withr::with_seed(seed, {
    data <- data.frame(a = rnorm(n), b = rnorm(n), c = rnorm(n))
    data$g <- factor(sample(c("p", "q", "r"), n, TRUE))
    data$y <- 2 * data$a + data$b + 0.5 * (data$g == "q") + rnorm(n, sd = 0.5)
    data
  })
}

toy_classes <- function(labels = c(0, 1), n = 200, seed = 1) {
  data <- toy(n, seed)
  noisy <- data$y + withr::with_seed(seed + 1, rnorm(n))
  data$y <- labels[cut(rank(noisy), length(labels), labels = FALSE)]
  data
}

# Gaps, ties, extreme values, and factors that are ordered or have many or unused levels.
awkward <- function(n = 300, seed = 2, gaps = TRUE) {
  data <- toy(n, seed)
  withr::with_seed(seed, {
    data$ties <- round(data$b + rnorm(n))
    data$tiny <- data$a * 1e-12 + rnorm(n, sd = 1e-12)
    data$rank <- ordered(cut(data$y + rnorm(n), 4, labels = c("low", "mid", "high", "top")))
    data$many <- factor(sample(letters[1:12], n, TRUE), letters[12:1])
    data$y <- data$y + as.integer(data$many) %% 3
    for (column in if (gaps) c("a", "ties", "g")) {
      data[sample(n, n / 10), column] <- NA
    }
  })
  data
}

features <- function(data) data[names(data) != "y"]

numeric_features <- function(data) data.matrix(features(data))

# Its rows pass for held-out ones, so that its results have intervals.
toy_explainer <- function(data = toy(), ..., held_out = TRUE) {
  as_explainer(lm(y ~ ., data), data, "y", ..., held_out = held_out)
}

dalex <- function(model, data, y = data$y, ...) {
  force(y)
  DALEX::explain(model, if (is.data.frame(data)) features(data) else data, y, ..., verbose = FALSE)
}

seeded <- function(code, seed = 1) withr::with_seed(seed, code)

fit_xgboost <- function(x, y, ..., rounds = 12) {
  data <- xgboost::xgb.DMatrix(x, label = y, nthread = 1)
  xgboost::xgb.train(list(nthread = 1, ...), data, rounds)
}

fit_lightgbm <- function(x, y, ..., rounds = 12, categorical = NULL) {
  data <- lightgbm::lgb.Dataset(x, label = y, categorical_feature = categorical)
  lightgbm::lgb.train(list(num_threads = 1, verbose = -1, min_data_in_leaf = 5, ...), data, rounds)
}

fit_ranger <- function(data, ..., trees = 15) {
  ranger::ranger(y ~ ., data, num.trees = trees, seed = 1, ...)
}

fit_gbm <- function(data, distribution = "gaussian", ..., formula = y ~ .) {
  seeded(suppressWarnings(gbm::gbm(
    formula,
    distribution,
    data,
    n.trees = 15,
    interaction.depth = 3,
    ...
  )))
}

fit_forest <- function(data, ...) seeded(randomForest::randomForest(y ~ ., data, ntree = 15, ...))

importance_of <- function(result, variables = sort(summary(result)$variable)) {
  table <- summary(result)
  table$importance[match(variables, table$variable)]
}

full_loss <- function(result) result$dropout_loss[1]
