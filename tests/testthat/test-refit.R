fit_lm <- function(data, y) lm(y ~ ., data)
data <- toy()
folds <- rep(1:4, 50)

test_that("cross-validated importance is the mean over folds", {
  by_fold <- sapply(1:4, function(fold) {
    explainer <- as_explainer(lm(y ~ ., data[folds != fold, ]), data[folds == fold, ], "y")
    importance_of(model_parts(explainer, B = Inf))
  })
  result <- cv_importance(fit_lm, data, "y", folds = folds, B = Inf, seed = 1)
  table <- summary(result)[order(summary(result)$variable), ]
  expect_equal(table$importance, rowMeans(by_fold))
  expect_equal(
    cv_importance(fit_lm, data, "y", folds = split(1:200, folds), B = Inf, seed = 1),
    result
  )
  expect_draws(plot(result))
  expect_output(print(result), "4 refits")
})

test_that("a cross-validated ratio is a ratio of means", {
  losses <- sapply(1:4, function(fold) {
    explainer <- as_explainer(lm(y ~ ., data[folds != fold, ]), data[folds == fold, ], "y")
    table <- model_parts(explainer, "mse", B = Inf)
    table$dropout_loss[match(c("a", "_full_model_"), table$variable)]
  })
  result <- cv_importance(
    fit_lm,
    data,
    "y",
    folds = folds,
    loss_function = "mse",
    type = "ratio",
    B = Inf
  )
  expect_equal(importance_of(result, "a"), mean(losses[1, ]) / mean(losses[2, ]))
})

test_that("repeats add no rows, and small folds give no intervals", {
  run <- function(...) cv_importance(fit_lm, data, "y", variables = "a", seed = 1, ...)
  expect_equal(run(repeats = 6)$std_error / run()$std_error, 1, tolerance = 0.15)
  expect_true(is.na(run(folds = 50)$p_value))
  expect_output(print(run(cluster = rep(1:50, 4), folds = 20)), "fewer than 5 clusters")
})

test_that("drawn folds are stratified and follow the seed alone", {
  rare <- transform(data, y = factor(rank(-a - c) <= 5))
  counts <- NULL
  fit <- function(data, y) {
    counts <<- c(counts, sum(y == "TRUE"))
    ranger::ranger(x = data, y = y, probability = TRUE, num.trees = 5)
  }
  withr::local_seed(1)
  state <- .Random.seed
  result <- cv_importance(fit, rare, "y", repeats = 2, seed = 1)
  expect_identical(counts, rep(4L, 10))
  expect_identical(cv_importance(fit, rare, "y", repeats = 2, seed = 1), result)
  expect_identical(.Random.seed, state)
})

test_that("drop-column importance is the paired rise in held-out loss", {
  test <- 1:80
  errors <- function(formula) (data$y[test] - predict(lm(formula, data[-test, ]), data[test, ]))^2
  result <- drop_column_importance(
    fit_lm,
    data,
    "y",
    folds = list(test),
    remove = TRUE,
    loss_function = "mse",
    variable_groups = list(bc = c("b", "c"))
  )
  expect_equal(result$importance, mean(errors(y ~ a + g) - errors(y ~ .)))
  expect_true(is.na(result$p_value))
  expect_output(print(result), "remove = FALSE")
  expect_output(print(drop_column_importance(fit_lm, data, "y", folds = list(test))), "one split")
})

test_that("the drop-column variance is that of the rows plus that of the folds", {
  # This model ignores a column that has been shuffled, so the rises are known.
  paired <- transform(data, copy = a)
  fit <- function(data, y) {
    slope <- 2 * identical(data$a, data$copy)
    function(newdata) slope * newdata$a + newdata$b
  }
  rises <- (data$y - data$b)^2 - (data$y - data$b - 2 * data$a)^2
  run <- function(...) {
    drop_column_importance(
      fit,
      paired,
      "y",
      folds = folds,
      loss_function = "mse",
      variables = "a",
      ...
    )
  }
  centred <- (rises - ave(rises, folds)) / 200
  of_folds <- var(tapply(rises, folds, mean)) / 4
  expect_equal(run()$importance, mean(rises))
  expect_equal(run()$std_error^2, sum(centred^2) + of_folds, tolerance = 0.01)
  id <- folds + 4 * ave(rises, folds, FUN = function(x) ceiling(rank(x) / 2))
  expect_equal(
    run(cluster = id)$std_error^2,
    sum(rowsum(centred, id)^2) + of_folds,
    tolerance = 0.02
  )
})

test_that("a forest's mtry does not pass for importance", {
  noise <- transform(data, y = 2 * a + sin(1:200))
  fit <- function(data, y) ranger::ranger(x = data, y = y, num.trees = 30)
  expect_identical(select_variables(drop_column_importance(fit, noise, "y", seed = 1)), "a")
})

test_that("drop-column importance is half the conditional value", {
  correlated <- seeded(within(data.frame(x1 = rnorm(4000), x3 = rnorm(4000)), {
    x2 <- 0.9 * x1 + sqrt(0.19) * rnorm(4000)
    y <- 2 * x1 + x3 + rnorm(4000, sd = 0.3)
  }))
  result <- drop_column_importance(fit_lm, correlated, "y", loss_function = "mse", seed = 1)
  expect_equal(importance_of(result), c(0.76, 0, 1), tolerance = 0.06)
  expect_draws(plot(result, show_intervals = TRUE))
})

test_that("weights reach the fit and the loss, and missing rows are counted", {
  weighted <- function(data, y, weights) lm(y ~ ., data, weights = weights)
  spoilt <- within(data, {
    w <- rep(c(1, 1, 1, 1, 0), 40)
    y[w == 0] <- 100
  })
  run <- function(...) importance_of(drop_column_importance(..., folds = list(1:80), remove = TRUE))
  expect_equal(
    run(weighted, spoilt, "y", weights = "w"),
    importance_of(drop_column_importance(
      fit_lm,
      data[spoilt$w > 0, ],
      "y",
      folds = list(1:64),
      remove = TRUE
    ))
  )
  expect_warning(run(fit_lm, within(data, a[1:3] <- NA), "y"), "3 held-out rows")
  expect_warning(cv_importance(fit_lm, within(data, y[1:2] <- NA), "y", folds = folds), "2 rows")
})

test_that("null importance counts the null values that reach the importance", {
  result <- null_importance(fit_lm, data, "y", refits = 19, B = 2, seed = 1)
  expect_identical(summary(result)$p_value[1:2], c(0.05, 0.05))
  null <- details_of(result)[[1]]$rounds[3, ]
  expect_equal(
    result$p_value[result$variable == "c"],
    mean(c(TRUE, null >= importance_of(result, "c")))
  )
  expect_draws(plot(result))
})

test_that("a strong variable does not hide a weaker one from null importance", {
  wide <- seeded(within(as.data.frame(matrix(rnorm(1800), 300)), {
    y <- 3 * V1 + 0.7 * V2 + rnorm(300, sd = 0.5)
  }))
  fit <- function(data, y) ranger::ranger(x = data, y = y, num.trees = 30, importance = "impurity")
  result <- null_importance(fit, wide, "y", measure = "gain", refits = 19, seed = 1)
  expect_identical(result$variable[1:2], c("V1", "V2"))
  expect_identical(result$p_value[1:2], c(0.05, 0.05))
})

test_that("null p-values hold their level", {
  noise <- function(seed) seeded(as.data.frame(matrix(rnorm(60 * 21), 60)), seed)
  p_values <- sapply(1:15, function(seed) {
    summary(null_importance(fit_lm, noise(seed), "V1", refits = 9, B = 1, seed = seed))$p_value
  })
  expect_lt(abs(mean(p_values <= 0.2) - 0.2), 0.07)
})

test_that("bad arguments are refused before any fit", {
  never <- function(data, y) stop("fitted")
  expect_fault(cv_importance("lm", data, "y"), "argument", "function")
  expect_fault(cv_importance(never, data, "y", folds = 150), "argument", "at most 100")
  expect_fault(cv_importance(never, data, "y", folds = 1:3), "argument", "folds")
  expect_fault(
    cv_importance(never, data, "y", loss_function = c("mae", "mse")),
    "argument",
    "one loss"
  )
  expect_fault(
    drop_column_importance(never, data[c("a", "y")], "y", remove = TRUE),
    "variables",
    "no column"
  )
  expect_fault(
    null_importance(never, data, "y", measure = "gain", B = 3),
    "argument",
    "permutation"
  )
  expect_fault(cv_importance(fit_lm, data, "y", fold = 3), "argument", "folds")
})

test_that("every fold gets the loss that the whole target suggests", {
  counts <- transform(data, y = replace(as.numeric(y > 2), 1, 2))
  run <- function(...) {
    fit <- function(data, y) function(newdata) plogis(newdata$a)
    cv_importance(fit, counts, "y", folds = folds, seed = 1, ...)
  }
  expect_identical(run(), run(loss_function = "rmse"))
  fit <- function(data, y) nnet::multinom(y ~ ., data, trace = FALSE)
  expect_output(print(cv_importance(fit, toy_classes(factor(1:3)), "y")), "Log loss")
})

test_that("a level that only a fold has is named as the likely cause", {
  rare <- transform(data, g = replace(as.character(g), 1, "rare"))
  expect_fault(cv_importance(fit_lm, rare, "y"), "refit", "rare level")
})

test_that("a predictor called y cannot pass for the target", {
  clash <- stats::setNames(data, c("a", "y", "c", "g", "price"))
  overwrite <- function(data, y) lm(y ~ ., replace(data, "y", list(y)))
  for (method in list(cv_importance, drop_column_importance, null_importance)) {
    expect_fault(method(fit_lm, clash, "price"), "fit", "Rename")
    expect_fault(method(overwrite, clash, "price"), "fit", "Rename")
  }
  run <- function(...) cv_importance(..., folds = folds, B = Inf)$importance
  expect_equal(
    run(function(data, target) lm(target ~ ., data), clash, "price"),
    run(fit_lm, data, "y")
  )
  expect_fault(suppressMessages(null_importance(fit_lm, data, data$y)), "fit", "shuffled")
})

test_that("a fit that cannot take the weights is refused", {
  expect_fault(cv_importance(fit_lm, data, "y", weights = rep(1:2, 100)), "argument", "weights")
})

test_that("a cluster is never on both sides of a split", {
  sizes <- rep(3:5, 20)
  grouped <- transform(toy_classes(n = 240), id = rep(1:60, sizes))
  whole <- function(id) all(tabulate(id, 60)[id] == sizes[id])
  fit <- function(data, y) {
    stopifnot(whole(data$id), nrow(data) < 240)
    lm(y ~ a + b, data)
  }
  run <- function(method, ...) method(fit, grouped, "y", cluster = grouped$id, variables = "a", ...)
  expect_no_error(run(cv_importance, repeats = 2, seed = 1))
  expect_no_error(run(drop_column_importance, seed = 1))
  expect_fault(run(cv_importance, folds = rep(1:4, 60)), "argument", "one fold")
  expect_fault(run(cv_importance, folds = 61), "argument", "at most 60")
  named <- cv_importance(fit_lm, grouped, "y", cluster = "id", seed = 1)
  expect_setequal(named$variable, c("a", "b", "c", "g"))
})

test_that("the target is shuffled by whole clusters, or not at all", {
  id <- seeded(sample(rep(1:50, rep(c(3, 5), 25))))
  grouped <- transform(data, id = id, y = id + 0.5)
  moved <- NULL
  fit <- function(data, y) {
    stopifnot(all(ave(y, data$id, FUN = sd) == 0), all(table(data$id) %in% c(3, 5)))
    moved <<- c(moved, mean(y != data$id + 0.5))
    lm(y ~ a, data)
  }
  null_importance(fit, grouped, "y", cluster = id, refits = 5, seed = 1)
  expect_gt(min(moved[-1]), 0.8)
  uneven <- rep(1:5, c(20, 30, 40, 50, 60))
  expect_fault(null_importance(fit_lm, data, "y", cluster = uneven), "argument", "size")
})

test_that("a fitted tail extends the count beyond the null values", {
  fit <- function(data, y) ranger::ranger(x = data, y = y, num.trees = 10, importance = "impurity")
  tails <- list(
    normal = function(x, null) pnorm(x, mean(null), sd(null), FALSE),
    lognormal = function(x, null) plnorm(x, mean(log(null)), sd(log(null)), FALSE),
    gamma = function(x, null) {
      pgamma(x, mean(null)^2 / var(null), mean(null) / var(null), lower.tail = FALSE)
    }
  )
  for (name in names(tails)) {
    result <- null_importance(
      fit,
      data,
      "y",
      refits = 10,
      measure = "gain",
      null_fit = name,
      seed = 1
    )
    found <- details_of(result)[[1]]$statistics
    null <- details_of(result)[[1]]$rounds
    n_as_large <- rowSums(null >= found$importance)
    tail <- vapply(
      seq_along(n_as_large),
      function(at) tails[[name]](found$importance[at], null[at, ]),
      1
    )
    expect_equal(
      found$p_value,
      ifelse(n_as_large > 0, (n_as_large + 1) / 11, tail),
      tolerance = 1e-6
    )
    expect_setequal(n_as_large > 0, c(TRUE, FALSE))
  }
  expect_fault(
    null_importance(fit_lm, data, "y", refits = 9, null_fit = "gamma", seed = 1),
    "argument",
    "positive"
  )
})
