# Large models, mostly with default settings. Each is explained on rows that it has not seen.

on_split <- function(data, n_train, fit, ...) {
  is_train <- seq_len(nrow(data)) %in% sample.int(nrow(data), n_train)
  test <- data[!is_train, ]
  y <- if (is.factor(test$y)) as.integer(test$y) - 1 else test$y
  type <- if (is.factor(test$y)) "classification" else "regression"
  workload(fit(data[is_train, ]), test[names(test) != "y"], y, type = type, ...)
}

diamonds <- function() with_y(ggplot2::diamonds, "price")
hotels <- function() {
  data <- modeldata::hotel_rates
  with_y(
    data[vapply(data, function(x) is.numeric(x) || nlevels(x) %in% 2:10, NA)],
    "avg_price_per_room"
  )
}
spam <- function() {
  with_y(get(utils::data("spam", package = "kernlab", envir = environment()))[-(51:57)], "type")
}

large <- list(
  "large-ranger-diamonds" = function() {
    on_split(diamonds(), 20000, function(data) ranger::ranger(y ~ ., data))
  },
  "large-ranger-hotels" = function() {
    on_split(hotels(), 11000, function(data) ranger::ranger(y ~ ., data))
  },
  "large-xgboost-1000-rounds" = function() on_simulation(fit_xgboost(1000, max_depth = 8), 2e4, 20),
  "large-ksvm-spam" = function() {
    probability <- function(model, newdata) kernlab::predict(model, newdata, "probabilities")[, 2]
    fit <- function(data) kernlab::ksvm(y ~ ., data, prob.model = TRUE)
    on_split(spam(), 3000, fit, predict_function = probability)
  },
  "large-knn-spam" = function() {
    probability <- function(model, newdata) predict(model, newdata)[, 2]
    fit <- function(data) caret::knn3(y ~ ., data)
    on_split(spam(), 3000, fit, predict_function = probability)
  },
  "large-blend-hotels" = function() {
    fit <- function(data) {
      list(forest = ranger::ranger(y ~ ., data, num.trees = 200), linear = lm(y ~ ., data))
    }
    blend <- function(model, newdata) {
      0.7 * predict(model$forest, newdata)$predictions + 0.3 * predict(model$linear, newdata)
    }
    data <- hotels()
    on_split(data[vapply(data, is.numeric, NA)], 10000, fit, predict_function = blend)
  }
)

# These are never profiled.
large_unprofiled <- list(
  "large-randomforest-diamonds" = function() {
    data <- transform(diamonds(), y = factor(cut == "Ideal"), price = y, cut = NULL)
    on_split(data, 10000, fit_forest)
  },
  "large-lightgbm-1000-rounds" = function() {
    on_simulation(fit_lightgbm(1000, objective = "regression"), 5e4, 30)
  },
  "large-workflow-ranger-hotels" = function() {
    loadNamespace("DALEXtra")
    on_split(hotels(), 10000, fit_workflow(parsnip::rand_forest("regression"), with_dummies))
  }
)
