# Set-ups as people write them for DALEX, each of which follows from one seed.

# Each gives a `model`, and how to `ask` it for a number or for the probability of 1.
everyday_fits <- list(
  linear = function(data, is_binary) {
    model <- glm(y ~ ., if (is_binary) binomial else gaussian, data)
    list(model = model, ask = function(m, d) predict(m, d, type = "response"))
  },
  ranger = function(data, is_binary) {
    data$y <- if (is_binary) factor(data$y) else data$y
    ask <- function(m, d) {
      predicted <- predict(m, d)$predictions
      if (is.matrix(predicted)) predicted[, "1"] else predicted
    }
    list(model = fit_ranger(data, probability = is_binary), ask = ask)
  },
  randomForest = function(data, is_binary) {
    data$y <- if (is_binary) factor(data$y) else data$y
    shares <- function(m, d) stats::predict(m, newdata = d, type = "prob")[, 2]
    list(model = fit_forest(data), ask = if (is_binary) shares else function(m, d) predict(m, d))
  },
  rpart = function(data, is_binary) {
    list(model = rpart::rpart(y ~ ., data), ask = function(m, d) predict(m, d))
  },
  xgboost = function(data, is_binary) {
    objective <- if (is_binary) "binary:logistic" else "reg:squarederror"
    rounds <- one_of(c(2, 12))
    list(
      model = fit_xgboost(numeric_features(data), data$y, objective = objective, rounds = rounds),
      ask = function(m, d) predict(m, data.matrix(d))
    )
  }
)

# Each turns a fit into a `model`, with the function that asks it.
everyday_wrappers <- list(
  bare = identity,
  list = function(fit) list(model = list(fit = fit$model), ask = function(m, d) fit$ask(m$fit, d)),
  environment = function(fit) {
    model <- list2env(list(fit = fit$model))
    model$predict <- function(rows) fit$ask(model$fit, rows)
    list(model = model, ask = function(m, d) m$predict(d))
  },
  "by class" = function(fit) {
    class <- class(fit$model)[1]
    ask <- function(m, d) if (class(m)[1] == class) fit$ask(m, d) else stop("Another model.")
    list(model = fit$model, ask = ask)
  },
  sorted = function(fit) {
    list(model = fit$model, ask = function(m, d) fit$ask(m, d[order(d$b), ])[order(order(d$b))])
  }
)

# Each changes the predictions, and the target to match.
everyday_codings <- list(
  regression = list(
    plain = c(identity, identity),
    thousands = c(function(p) 1000 * p, function(y) 1000 * y),
    logged = c(function(p) exp(p / 4), function(y) exp(y / 4)),
    shifted = c(identity, function(y) y + 6),
    grown = c(identity, function(y) 2.5 * y + 1),
    exceeded = c(function(p) stats::plogis(p - 1), function(y) as.numeric(y > 1))
  ),
  binary = list(
    plain = c(identity, identity),
    other = c(function(p) 1 - p, function(y) 1 - y),
    flags = c(function(p) 1 - p, function(y) y == 0),
    reversed = c(identity, function(y) 1 - y),
    amounts = c(function(p) 80 * p, function(y) y * (60 + seq_along(y) %% 40))
  )
)

generate_everyday <- function(seed) {
  withr::local_seed(seed)
  task <- c("regression", "binary")[seed %% 2 + 1]
  chosen <- lapply(list(everyday_fits, everyday_wrappers, everyday_codings[[task]]), function(x) {
    one_of(names(x))
  })
  is_weak <- runif(1) < 0.3
  draw <- function(shift) {
    data <- toy(150, sample.int(1e6, 1))
    data$y <- (if (is_weak) 0.1 else 1) * data$y + rnorm(150)
    replace(
      data,
      c("a", "y"),
      list(data$a + shift, if (task == "binary") 1 * (data$y > 0) else data$y)
    )
  }
  fit <- hushed(everyday_fits[[chosen[[1]]]](draw(0), task == "binary"))
  wrapped <- everyday_wrappers[[chosen[[2]]]](fit)
  coding <- everyday_codings[[task]][[chosen[[3]]]]
  rows <- draw(one_of(c(0, 0, 2)))
  y <- coding[[2]](rows$y)
  list(
    model = wrapped$model,
    own = function(m, d) coding[[1]](wrapped$ask(m, d)),
    x = features(rows),
    y = y,
    loss = if (all(y %in% 0:1)) DALEX::loss_one_minus_auc else DALEX::loss_root_mean_square,
    about = paste0("Seed ", seed, ": ", toString(c(task, chosen, if (is_weak) "weak")))
  )
}
