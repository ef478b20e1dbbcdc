rises <- function(simulate, truth, ..., n = 3000) {
  data <- seeded(simulate(n))
  y <- truth(data) + seeded(rnorm(n, sd = 0.2), 2)
  as_number <- function(x) if (is.numeric(x)) x else match(tolower(x), letters)
  model <- function(d) truth(d) + 1e-6 * Reduce(`+`, lapply(d, as_number))
  importance_of(model_parts(as_explainer(model, data, y), "mse", conditional = TRUE, seed = 1, ...))
}

normals <- function(n) data.frame(x1 = rnorm(n), x2 = rnorm(n), x3 = rnorm(n))

expect_within <- function(found, expected) {
  expect_lt(max(abs(found - expected) / pmax(expected, 0.05)), 0.15)
}

test_that("independent columns keep their usual importance", {
  expect_within(rises(normals, function(d) 2 * d$x1 + d$x2 + 0.5 * d$x3), c(8, 2, 0.5))
  expect_within(rises(normals, function(d) 2 * d$x1 * d$x2 + d$x3), c(8, 8, 2))
})

test_that("linear dependence gives the known values, also on samples and on many columns", {
  correlated <- function(n) transform(normals(n), x2 = 0.9 * x1 + sqrt(0.19) * x2)
  truth <- function(d) 2 * d$x1 + d$x3
  expect_within(rises(correlated, truth, N = NULL), c(1.52, 0, 2))
  expect_within(rises(correlated, truth, n = 20000), c(1.52, 0, 2))
  expect_within(rises(correlated, truth, n = 1000), c(1.52, 0, 2))
  spread_out <- function(n) {
    others <- matrix(rnorm(10 * n), n)
    data.frame(x1 = rowSums(others) / sqrt(10) + rnorm(n, sd = 0.5), others)
  }
  expect_within(rises(spread_out, function(d) 2 * d$x1, variables = "x1"), 2)
})

test_that("non-linear dependence gives the known values", {
  first <- function(simulate, truth = function(d) 2 * d$x1) {
    rises(simulate, truth, variables = "x1", N = NULL)
  }
  expect_within(first(function(n) transform(normals(n), x1 = x2^2 + 0.5 * x1)), 2)
  expect_within(first(function(n) transform(normals(n), x1 = sin(3 * x2) + abs(x3) + 0.5 * x1)), 2)
  expect_within(first(function(n) transform(normals(n), x1 = x2 * x3 + 0.5 * x1)), 2)
  # Given its square, only the sign is left to shuffle.
  expect_lt(first(function(n) transform(normals(n), x2 = x1^2), function(d) d$x1^2), 0.1)
})

test_that("categorical columns are conditioned, and conditioned on", {
  by_level <- function(n) {
    level <- sample(letters[1:6], n, TRUE)
    data.frame(
      x1 = match(level, letters) %% 3 * 2 + rnorm(n, sd = 0.5),
      x2 = level,
      x3 = toupper(level)
    )
  }
  expect_within(rises(by_level, function(d) 2 * d$x1 + (d$x3 == "A")), c(2, 0, 0))
})

test_that("both engines agree, and a target left in the data is not conditioned on", {
  data <- transform(toy(), c = a + c / 3)
  explainer <- as_explainer(fit_ranger(data), data, "y")
  expect_native(explainer, conditional = TRUE)
  leaky <- as_explainer(explainer$model, data, data$y)
  run <- function(explainer) model_parts(explainer, conditional = TRUE, variables = "b", seed = 1)
  expect_same_table(run(leaky), run(explainer))
})

test_that("columns that the model does not read change nothing, on any route", {
  data <- seeded(transform(normals(300), x2 = x1 + x2))
  y <- 2 * data$x1 + data$x2 + seeded(rnorm(300, sd = 0.3), 2)
  fit <- lm(y ~ x1 + x2, data)
  cluttered <- cbind(price = exp(y), data, .pred = fitted(fit), id = paste(1:300))
  run <- function(model, data, ...) {
    explainer <- as_explainer(model, data, y)
    model_parts(explainer, conditional = TRUE, variables = c("x1", "x2"), seed = 1, ...)
  }
  expected <- run(fit, data[1:2])$dropout_loss
  expect_equal(run(fit, cluttered)$dropout_loss, expected)
  expect_equal(run(fit, cluttered, engine = "predict")$dropout_loss, expected)
  leftovers <- cluttered[c("price", "x1", "x2", ".pred")]
  expect_equal(run(function(d) predict(fit, d[order(names(d))]), leftovers)$dropout_loss, expected)
})

test_that("survival times left in the data change nothing", {
  data <- seeded(transform(normals(200), time = rexp(200, exp(x1)), status = rbinom(200, 1, 0.8)))
  fit <- survival::coxph(survival::Surv(time, status) ~ x1 + x2, data)
  run <- function(columns) {
    explainer <- as_explainer(fit, data[columns], survival::Surv(data$time, data$status))
    model_parts(explainer, conditional = TRUE, variables = "x1", seed = 1)
  }
  expect_same_table(run(1:5), run(1:2))
})

test_that("a forest's columns in use are the same on both back ends, in few tests", {
  needs("ranger")
  x <- seeded(matrix(rnorm(300 * 120), 300, dimnames = list(NULL, paste0("x", 1:120))))
  x[, 101:120] <- 0
  model <- ranger::ranger(x = x, y = x[, 1], num.trees = 10, mtry = 3, seed = 1)
  split_on <- lapply(1:10, function(tree) ranger::treeInfo(model, tree)$splitvarID + 1)
  # The model splits on these, but no row differs from another in them.
  x[, 91:100] <- 0
  task <- new_task(as_explainer(model, x, x[, 1]))
  in_use <- function(engine) columns_in_use(local_plain_predictor(task, engine, 1), task$data)
  n_tests <- 0
  predict_one <- predict_bound
  local_mocked_bindings(predict_bound = function(...) {
    n_tests <<- n_tests + 1
    predict_one(...)
  })
  expect_equal(in_use("auto"), intersect(1:90, unlist(split_on)))
  expect_lt(n_tests, 45)
  expect_equal(in_use("predict"), in_use("auto"))
})

test_that("a column is read if it matters in few rows, or cancels with its copy", {
  data <- seeded(data.frame(matrix(rnorm(40000), 1000)))
  data$X2 <- data$X1
  data$X30 <- replace(numeric(1000), c(7, 500), 1)
  task <- new_task(as_explainer(function(d) d$X1 - d$X2 + d$X30, data, data$X3))
  mixer <- permuting_mixer(local_plain_predictor(task, "auto", 1), task, 1000, FALSE)
  expect_equal(read_columns(mixer), c(1, 2, 30))
})

# The summary for a proxy of `signal`, on which the model leans though it adds nothing.
proxy_summary <- function(data, signal, noise = 0.3) {
  data$proxy <- signal(data) + rnorm(nrow(data), sd = noise)
  y <- signal(data) + rnorm(nrow(data), sd = 0.5)
  explainer <- as_explainer(function(d) (signal(d) + d$proxy) / 2, data, y, held_out = TRUE)
  summary(model_parts(explainer, "mse", conditional = TRUE, variables = "proxy", B = 4))
}

test_that("a useless proxy is rejected no more often than the level allows", {
  signals <- list(
    product = function(d) d$X1 * d$X2,
    ratio = function(d) (5 + d$X1) / (1 + d$X2 / 10)^2,
    sum = function(d) rowSums(d[1:12]) / 3,
    levels = function(d) sin(2.3 * as.integer(d$level))
  )
  p_value <- function(signal) {
    data <- data.frame(matrix(rnorm(3600), 300), level = factor(sample(30, 300, TRUE)))
    proxy_summary(data, signal)$p_value
  }
  p_values <- seeded(vapply(rep(signals, 15), p_value, 1))
  expect_lte(sum(is.na(p_values)), 3)
  expect_lte(sum(p_values <= 0.05, na.rm = TRUE), 6)
})

test_that("a column that the others fix has no importance", {
  data <- seeded(data.frame(weight = rnorm(300, 75, 12), height = rnorm(300, 1.7, 0.1)))
  expect_equal(seeded(proxy_summary(data, function(d) d$weight / d$height^2, 0))$importance, 0)
  expect_equal(seeded(proxy_summary(data, function(d) d$weight, 0))$importance, 0)
})

test_that("a dependence that the shuffle misses gives no interval, and a line says why", {
  data <- seeded(transform(normals(1000), proxy = sin(3 * x1 * x2) + rnorm(1000, sd = 0.1)))
  data$x4 <- seeded(rnorm(1000), 2)
  explainer <- as_explainer(
    function(d) rowSums(d),
    data,
    rowSums(data) + seeded(rnorm(1000), 3),
    held_out = TRUE
  )
  result <- model_parts(explainer, conditional = TRUE, variables = names(data)[3:5], seed = 1)
  table <- summary(result)
  for (column in c("std_error", "conf_low", "conf_high", "p_value")) {
    expect_equal(table$variable[is.na(table[[column]])], "proxy")
  }
  expect_match(attr(table, "notes"), "No interval or p-value for \"proxy\"", all = FALSE)
  expect_message(confint(result), "proxy")
  expect_true(is.na(test_difference(result, variables = c("x3", "proxy"))$p_value))
  expect_false(is.na(test_difference(result, variables = c("x3", "x4"))$p_value))
  expect_warning(select_variables(result), "proxy")

  fit <- function(data, y) lm(y ~ ., data)
  folded <- summary(cv_importance(fit, data, explainer$y, folds = 2, conditional = TRUE, seed = 1))
  expect_equal(is.na(folded$p_value[match(c("proxy", "x3"), folded$variable)]), c(TRUE, FALSE))
  expect_match(attr(folded, "notes"), "\"proxy\"", all = FALSE)
})

test_that("intervals cover the known value", {
  covers <- function() {
    data <- transform(normals(300), x2 = 0.9 * x1 + sqrt(0.19) * x2)
    explainer <- as_explainer(
      function(d) 2 * d$x1 + 1e-6 * d$x2,
      data,
      2 * data$x1 + data$x3,
      held_out = TRUE
    )
    bounds <- confint(model_parts(explainer, "mse", conditional = TRUE, variables = "x1"))
    bounds[1] < 1.52 && 1.52 < bounds[2]
  }
  expect_gte(sum(seeded(replicate(60, covers()))), 53)
})

test_that("gaps, infinities, constants and very few rows are no trouble", {
  data <- seeded(transform(normals(200), x2 = x1 + x2 / 5, one = 1, none = NA_real_))
  data$x1[c(3, 50, 51)] <- c(NA, Inf, NA)
  model <- function(d) rowSums(atan(as.matrix(d)), na.rm = TRUE)
  for (rows in list(1:2, 1:5, 1:200)) {
    explainer <- as_explainer(model, data[rows, ], model(data[rows, ]) + rows %% 2)
    expect_false(anyNA(model_parts(explainer, conditional = TRUE, seed = 1)$dropout_loss))
  }
})

test_that("associations equal their definitions, and group what goes together", {
  data <- transform(toy(), a2 = exp(a) + c / 5, level = cut(b, 5), text = paste(g), constant = 1)[
    -5
  ]
  groups <- correlated_groups(data)
  expect_setequal(groups, list(c("a", "a2"), c("b", "level"), "c", c("g", "text"), "constant"))
  association <- attr(groups, "association")
  expect_equal(association["a", "a2"], cor(data$a, data$a2, method = "spearman"))
  expect_equal(
    association["b", "level"],
    sqrt(summary(lm(rank(b) ~ level, data))$adj.r.squared),
    tolerance = 1e-6
  )
  expect_equal(association["g", "text"], 1)
  expect_draws(plot(groups))
  expect_output(print(groups), "Together: a, a2")
  explainer <- as_explainer(function(d) d$a, data, toy()$y)
  expect_parity(explainer, variable_groups = groups, B = 2, engines = "predict")
})

test_that("a plain function's inputs are the data's columns, but for the target's copies", {
  data <- seeded(data.frame(a = rnorm(2000), noise = rnorm(2000), error = rnorm(2000)))
  x <- with(data, data.frame(a, b = 0.9 * a + sqrt(0.19) * noise))
  y <- 2 * x$a + data$error
  rise <- function(x) {
    explainer <- as_explainer(function(d) 2 * d$a, x, y)
    summary(model_parts(explainer, "mse", conditional = TRUE, variables = "a", seed = 1))$importance
  }
  expect_equal(rise(x), 8 * 0.19, tolerance = 0.15)
  expect_identical(rise(cbind(x, price = exp(y), .pred = 2 * x$a)), rise(x))
})

test_that("fitting the samplers in several passes changes neither the result nor the draws", {
  explainer <- as_explainer(lm(y ~ ., toy(100)), toy(300), "y")
  run <- function(engine) {
    seeded(list(model_parts(explainer, conditional = TRUE, N = 200, engine = engine), runif(1)))
  }
  expected <- lapply(c("auto", "predict"), run)
  local_mocked_bindings(sampler_passes = function(is_fitted, ...) pmax(cumsum(is_fitted), 1))
  expect_equal(lapply(c("auto", "predict"), run), expected)
})

test_that("among many columns, dense or sparse, a proxy is found useless and its source useful", {
  make <- function() {
    x <- as.matrix(Matrix::rsparsematrix(1000, 150, 0.04))
    x[, 120] <- rnorm(1000)
    x[, 2] <- x[, 120] + rnorm(1000, sd = 0.3)
    list(x = `colnames<-`(x, paste0("x", 1:150)), y = 2 * x[, 120] + rnorm(1000, sd = 0.3))
  }
  data <- seeded(make())
  model <- function(x) as.vector(x[, 2] + x[, 120] + x %*% rep(0.001, 150))
  run <- function(x) {
    explainer <- as_explainer(model, x, data$y)
    found <- model_parts(explainer, "mse", conditional = TRUE, variables = c(2, 120), seed = 1)
    importance_of(found, c("x2", "x120"))
  }
  dense <- run(data$x)
  # Given x2, the variance of x120 is 0.09 / 1.09. The importance is twice that, times both slopes.
  expect_lt(max(abs(dense - c(0, 4 * 0.09 / 1.09))), 0.05)
  expect_equal(run(Matrix::Matrix(data$x, sparse = TRUE)), dense)
})
