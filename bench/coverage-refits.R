# Simulates how often the intervals of the refit methods cover the truth, and how often their tests
# reject. Usage: Rscript bench/coverage-refits.R [runs] [pattern of cases]
#
# `strong` and `weak` are the coverage of 95% intervals, `useless` the rejections of 5% tests, and
# `power` those of the weak variable. All are percentages of the runs that gave a number.

source("bench/timing.R")
library(modelparts)
options(ranger.num.threads = 1)

n_runs <- as.integer(c(commandArgs(TRUE), 60)[1])
pattern <- c(commandArgs(TRUE)[-1], "")[1]

# Each design makes a sample: `a` is strong, `b` is weak, and `z1` to `z3` are useless.
design <- function(n_rows, column = rnorm, outcome = noisy, size = 1, correlation = 0) {
  function() {
    id <- rep(seq_len(n_rows / size), each = size)
    draw <- function(from) {
      if (size == 1) from(n_rows) else (from(max(id))[id] + from(n_rows)) / sqrt(2)
    }
    data <- data.frame(sapply(c("a", "b", "z1", "z2", "z3"), function(name) draw(column)))
    data$z1 <- correlation * data$b + sqrt(1 - correlation^2) * data$z1
    data$y <- outcome(data$a + 0.3 * data$b, draw(rnorm))
    list(data = data, cluster = if (size > 1) id)
  }
}
noisy <- function(signal, noise) signal + noise
classes <- function(shift) function(signal, noise) as.integer(signal + noise + shift > 0)
skewed <- function(n) rexp(n) - 1

linear <- function(data, y) lm(y ~ ., data)
logistic <- function(data, y) suppressWarnings(glm(y ~ ., binomial, data))
tree <- function(data, y) rpart::rpart(y ~ ., data, xval = 0)
forest <- function(data, y) {
  ranger::ranger(x = data, y = y, num.trees = 30, importance = "impurity")
}
own_mae <- function(observed, predicted) mean(abs(observed - predicted))

# The mean importance of `a` and `b` on new rows, for models fitted to all folds but one.
true_importance <- function(
  method,
  fit,
  simulate,
  loss_function = NULL,
  type = "difference",
  folds = 5,
  ...
) {
  new_rows <- function() do.call(rbind, replicate(5, simulate()$data, simplify = FALSE))
  loss <- function(model, rows) {
    predicted <- model_predictions(model, rows)
    switch(
      if (is.function(loss_function)) "own" else loss_function,
      own = loss_function(rows$y, predicted),
      mse = mean((rows$y - predicted)^2),
      rmse = sqrt(mean((rows$y - predicted)^2)),
      one_minus_auc = 1 -
        (mean(rank(predicted)[rows$y == 1]) - (sum(rows$y) + 1) / 2) / sum(!rows$y)
    )
  }
  shuffle <- function(rows, name) replace(rows, name, list(sample(rows[[name]])))
  fitted <- function(rows) fit(rows[names(rows) != "y"], rows$y)
  losses <- function() {
    train <- simulate()$data
    train <- head(train, (1 - 1 / folds) * nrow(train))
    test <- new_rows()
    model <- fitted(train)
    without <- function(name) {
      loss(if (method == "cv") model else fitted(shuffle(train, name)), shuffle(test, name))
    }
    c(loss(model, test), without("a"), without("b"))
  }
  means <- rowMeans(replicate(max(n_runs, 40), losses()))
  if (type == "ratio") means[-1] / means[1] else means[-1] - means[1]
}

model_predictions <- function(model, rows) {
  switch(
    class(model)[1],
    ranger = predict(model, rows)$predictions,
    glm = predict(model, rows, type = "response"),
    predict(model, rows)
  )
}

methods <- list(cv = cv_importance, drop = drop_column_importance, null = null_importance)

case <- function(method, name, fit, simulate, ...) {
  if (!grepl(pattern, paste(method, name))) {
    return(NULL)
  }
  set.seed(1)
  options <- list(...)
  truth <- if (method == "null") NA else true_importance(method, fit, simulate, ...)
  run <- function() {
    drawn <- simulate()
    found <- do.call(
      methods[[method]],
      c(list(fit, drawn$data, "y", cluster = drawn$cluster, threads = 1), options)
    )
    found <- found[order(found$variable), ]
    c(found$conf_low[1:2] <= truth & truth <= found$conf_high[1:2], found$p_value[-1] <= 0.05)
  }
  runs <- replicate(n_runs, run())
  percent <- function(rows) 100 * mean(runs[rows, ], na.rm = TRUE)
  data.frame(
    method = method,
    case = name,
    runs = n_runs,
    withheld = 100 * mean(is.na(runs[3, ])),
    strong = percent(1),
    weak = percent(2),
    useless = percent(4:6),
    power = percent(3)
  )
}

with_intervals <- function(method) {
  regression <- function(name, fit, simulate) {
    case(method, name, fit, simulate, loss_function = "mse")
  }
  rbind(
    regression("lm, 200 rows", linear, design(200)),
    regression("lm, 30 rows", linear, design(30)),
    regression("lm, skewed columns", linear, design(200, skewed)),
    regression("lm, correlated columns", linear, design(200, correlation = 0.9)),
    regression("lm, 30 clusters of 8", linear, design(240, size = 8)),
    case(method, "lm, 2 folds", linear, design(200), loss_function = "mse", folds = 2),
    case(method, "lm, own loss", linear, design(200), loss_function = own_mae),
    case(
      method,
      "glm, AUC",
      logistic,
      design(200, outcome = classes(0)),
      loss_function = "one_minus_auc"
    ),
    case(
      method,
      "glm, 10% positive",
      logistic,
      design(400, outcome = classes(-1.85)),
      loss_function = "one_minus_auc"
    ),
    regression("rpart", tree, design(200)),
    case(method, "ranger", forest, design(200), loss_function = "rmse")
  )
}

report(
  name = "coverage-refits",
  rbind(
    with_intervals("cv"),
    case("cv", "lm, 4 repeats", linear, design(200), loss_function = "mse", repeats = 4),
    case("cv", "lm, ratio", linear, design(200), loss_function = "mse", type = "ratio"),
    with_intervals("drop"),
    case("null", "lm, 50 rows", linear, design(50), refits = 19, B = 2),
    case("null", "lm, skewed columns", linear, design(200, skewed), refits = 19, B = 2),
    case("null", "lm, 50 clusters of 6", linear, design(300, size = 6), refits = 19, B = 2),
    case(
      "null",
      "glm, 10% positive",
      logistic,
      design(400, outcome = classes(-1.85)),
      refits = 19,
      B = 2
    ),
    case("null", "ranger, gain", forest, design(200), refits = 19, measure = "gain"),
    case(
      "null",
      "ranger, gain, gamma",
      forest,
      design(200),
      refits = 19,
      measure = "gain",
      null_fit = "gamma"
    )
  )
)
