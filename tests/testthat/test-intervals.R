# A model that needs `a`, and leans on the useless `z`.
leaning <- function(seed, n = 200, task = "number", size = 1, ...) {
  withr::local_seed(seed)
  id <- (seq_len(n) - 1) %/% size + 1
  data <- data.frame(a = rnorm(n)[id], z = rnorm(n)[id])
  y <- switch(
    task,
    number = data$a + rnorm(n)[id],
    class = factor(runif(n) < plogis(1.5 * data$a), labels = c("no", "yes")),
    time = survival::Surv(rexp(n, exp(data$a)), runif(n) < 0.8)
  )
  link <- if (task == "class") plogis else identity
  as_explainer(
    function(d) link(d$a + 0.4 * d$z),
    data,
    y,
    cluster = if (size > 1) id,
    held_out = TRUE,
    ...
  )
}

own_mse <- function(observed, predicted) mean((observed - predicted)^2)

row_of <- function(result, variable) summary(result)[summary(result)$variable == variable, ]

test_that("each kind of loss has the error that fresh data show, and a test of the right level", {
  expect_holds <- function(losses, ..., type = "difference", slack = 1.2) {
    run <- function(seed) summary(model_parts(leaning(seed, ...), losses, type = type, seed = seed))
    table <- do.call(rbind, lapply(1:120, run))
    for (part in split(table, paste(table$variable, table$label))) {
      ratio <- sqrt(mean(part$std_error^2)) / sd(part$importance)
      expect_true(ratio > 0.82 && ratio < slack, label = paste(part$label[1], ratio))
    }
    expect_lt(mean(table$p_value[table$variable == "z"] <= 0.05), 0.1)
  }
  expect_holds(paste0("one_minus_", c("f1", "balanced_accuracy", "pr_auc")), task = "class")
  expect_holds(NULL, task = "time")
  expect_holds("mse", type = "ratio")
  expect_holds("mse", n = 300, size = 10, slack = 1.35)
  own_sum <- function(observed, predicted) sum(abs(observed - predicted))
  expect_holds(list(own = own_mse, sum = own_sum), slack = 1.5)
})

test_that("an interval covers the truth for a skewed column", {
  covers <- function(seed) {
    x <- seeded(data.frame(a = rlnorm(200)), seed)
    explainer <- as_explainer(function(d) d$a, x, x$a + seeded(rnorm(200), -seed), held_out = TRUE)
    interval <- confint(model_parts(explainer, "mse", seed = seed))
    # Twice the variance of a lognormal.
    prod(interval - 2 * exp(1) * (exp(1) - 1)) < 0
  }
  expect_gt(mean(vapply(1:200, covers, NA)), 0.9)
})

test_that("copies of a row in one cluster add nothing", {
  single <- leaning(1, 100)
  rows <- rep(1:100, 10)
  copies <- as_explainer(
    single$model,
    single$data[rows, ],
    single$y[rows],
    cluster = rows,
    held_out = TRUE
  )
  errors <- lapply(list(single, copies), function(x) summary(model_parts(x, B = Inf))$std_error)
  expect_equal(errors[[2]], errors[[1]], tolerance = 0.03)
  named <- as_explainer(
    single$model,
    cbind(single$data, id = 1:100),
    single$y,
    cluster = "id",
    held_out = TRUE
  )
  expect_named(named$data, c("a", "z"))
  expect_fault(as_explainer(single$model, single$data, single$y, cluster = 1:3), "argument")
})

test_that("an interval that cannot hold is withheld everywhere, with a line that says why", {
  expect_withheld <- function(result, why) {
    expect_true(all(is.na(summary(result)[c("std_error", "conf_low", "conf_high", "p_value")])))
    expect_output(print(summary(result)), why)
    expect_message(expect_true(all(is.na(confint(result)))), why)
    expect_match(plot(result, show_intervals = TRUE)$labels$caption, why)
  }
  expect_withheld(model_parts(leaning(1, 15)), "need 20 rows")
  expect_withheld(model_parts(leaning(1, size = 20)), "need 20 clusters, but these count as 10")
  one <- leaning(1, 400)
  uneven <- as_explainer(one$model, one$data, one$y, cluster = pmax(1:400, 370), held_out = TRUE)
  expect_withheld(model_parts(uneven), "need 20 clusters")
  expect_withheld(model_parts(leaning(1, 24, "class")), "need 15 rows of each class")
  expect_withheld(model_parts(leaning(1), intervals = FALSE), "was asked for")
  picky <- function(observed, predicted) {
    own_mse(observed, predicted) * (1 + 0 * sd(observed[1:200]))
  }
  expect_withheld(model_parts(leaning(1), function(o, p) picky(rev(o), rev(p)), B = 1), "not a num")
})

test_that("a slow loss of one's own is resampled only on request", {
  clock <- 0
  local_mocked_bindings(now = function() clock)
  slow <- function(observed, predicted) {
    clock <<- clock + 1
    own_mse(observed, predicted)
  }
  expect_output(print(summary(model_parts(leaning(1), slow, B = 2))), "intervals = TRUE")
  expect_false(anyNA(summary(model_parts(leaning(1), slow, B = 2, intervals = TRUE))))
  calls <- function(...) {
    clock <<- 0
    model_parts(leaning(1), slow, ...)
    clock
  }
  expect_lte(calls(), 3 * calls(intervals = FALSE))
})

test_that("subgroups of a sum do not measure their sizes", {
  explainer <- leaning(1, 1000)
  by <- rep(c("many", "few"), c(900, 100))
  found <- lapply(c("sse", "mse"), function(loss) {
    summary(model_parts(explainer, loss, by = by, seed = 1))
  })
  expect_equal(found[[1]], found[[2]])
})

test_that("a metric with a built-in twin gives yardstick's numbers, with its intervals", {
  expect_twin <- function(explainer, name, ...) {
    metric <- asNamespace("yardstick")[[name]]
    same <- structure(
      function(...) metric(...),
      class = class(metric),
      direction = attr(metric, "direction")
    )
    found <- lapply(list(metric, same), function(loss) {
      model_parts(explainer, loss, ..., B = 1, seed = 1, intervals = FALSE)
    })
    expect_equal(found[[1]]$dropout_loss, found[[2]]$dropout_loss, label = name)
    # Only the engine's losses have this many blocks.
    blocks <- attr(model_parts(explainer, metric), "details")[[1]]$blocks$a
    expect_identical(length(blocks) == 60, name != "brier_class" || is.null(explainer$weights))
  }
  weights <- rep(1:2, 100)
  for (name in c("rmse", "mae", "rsq_trad")) {
    expect_twin(leaning(1, weights = weights), name, type = "ratio")
  }
  two <- leaning(1, task = "class")
  # Some probabilities are just one half.
  coarse <- function(d) round(plogis(d$a + d$z) * 0.8 + 0.1, 1)
  y <- factor(two$y, labels = c("no", "yes"))
  for (explainer in list(
    as_explainer(coarse, two$data, y, weights = weights, held_out = TRUE),
    as_explainer(coarse, two$data, relevel(y, "yes"), positive = "yes", held_out = TRUE)
  )) {
    for (name in setdiff(names(yardstick_twins), c("rmse", "mae", "rsq_trad"))) {
      expect_twin(explainer, name)
    }
  }
})

test_that("a difference has the error that fresh data show", {
  run <- function(seed) {
    one <- leaning(seed, 300)
    other <- as_explainer(function(d) 0.9 * d$a + 0.4 * d$z, one$data, one$y, held_out = TRUE)
    results <- lapply(list(one, other), model_parts, "mse", seed = seed)
    rbind(
      as.data.frame(test_difference(results[[1]], variables = c("a", "z"))),
      as.data.frame(test_difference(results[[1]], results[[2]], "a"))
    )
  }
  table <- do.call(rbind, lapply(1:100, run))
  # With a slope b, the rise is 2 b.
  for (case in list(list("a - z", 2), list("a", 0.2))) {
    part <- table[table$variable == case[[1]], ]
    expect_gte(mean(part$conf_low < case[[2]] & case[[2]] < part$conf_high), 0.9)
    expect_equal(sqrt(mean(part$std_error^2)) / sd(part$difference), 1.05, tolerance = 0.25)
  }
})

test_that("a difference needs the same rows and loss", {
  result <- model_parts(leaning(1))
  expect_fault(test_difference(result, model_parts(leaning(2))), "argument", "same rows")
  expect_fault(test_difference(result, model_parts(leaning(1), "mae")), "argument", "same loss")
  expect_fault(test_difference(result), "argument", "two")
  expect_fault(test_difference(seeded(DALEX::model_parts(leaning(1)))), "argument", "one result")
  few <- test_difference(model_parts(leaning(1, 12)), variables = c("a", "z"))
  expect_true(is.na(few$p_value))
  expect_output(print(few), "need 20 rows")
})

test_that("a metric that some blocks cannot give still has intervals, and its name", {
  metrics <- list(yardstick::mcc, yardstick::kap)
  results <- model_parts(leaning(1, 80, "class"), metrics, B = 3, intervals = TRUE, seed = 1)
  expect_named(results, c("mcc", "kap"))
  expect_false(anyNA(summary(results)))
})

test_that("a hundred of a classification forest's training rows give no p-values", {
  x <- seeded(as.data.frame(matrix(rnorm(4000), 1000)))
  y <- seeded(factor(sample(c("no", "yes"), 1000, TRUE)), 2)
  model <- ranger::ranger(x = x, y = y, num.trees = 100, seed = 1)
  expect_output(print(summary(model_parts(as_explainer(model, x[1:100, ], y[1:100])))), "fitted on")
})
