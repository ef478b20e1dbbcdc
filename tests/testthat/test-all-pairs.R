brute_force <- function(explainer, columns, row_loss, weights = rep(1, nrow(explainer$data))) {
  n <- nrow(explainer$data)
  pairs <- expand.grid(row = seq_len(n), donor = seq_len(n))
  pairs <- pairs[pairs$row != pairs$donor, ]
  mixed <- explainer$data[pairs$row, ]
  mixed[columns] <- explainer$data[pairs$donor, columns]
  weighted.mean(row_loss(explainer$y[pairs$row], predict(explainer, mixed)), weights[pairs$row])
}

loss_of <- function(result, variable) result$dropout_loss[result$variable == variable]

test_that("exact importance equals brute force, for every kind of predictor", {
  data <- awkward(40, gaps = FALSE)[c("a", "b", "g", "ties", "y")]
  weights <- rep(1:4, 10)
  groups <- list(
    a = "a",
    g = "g",
    ties = "ties",
    both = c("g", "a"),
    "_all" = c("a", "b", "g", "ties")
  )
  losses <- list(mse = function(y, p) (y - p)^2, mae = function(y, p) abs(y - p))
  models <- list(
    lm(y ~ ., data),
    lm(y ~ a * g + poly(b, 2), data),
    fit_ranger(data, respect.unordered.factors = "partition")
  )
  for (model in models) {
    explainer <- as_explainer(model, data, "y", weights = weights)
    for (loss in names(losses)) {
      expected <- vapply(
        groups,
        brute_force,
        1,
        explainer = explainer,
        row_loss = losses[[loss]],
        weights = weights
      )
      for (engine in c("native", "predict")) {
        result <- model_parts(explainer, loss, B = Inf, variable_groups = groups, engine = engine)
        expect_equal(vapply(names(groups), loss_of, 1, result = result), expected)
        expect_equal(loss_of(result, "_baseline_"), expected[["_all"]])
      }
    }
  }
})

test_that("exact importance works for classes, subgroups and samples", {
  data <- toy_classes(factor(c("low", "mid", "high")), 45)
  explainer <- as_explainer(fit_ranger(data, probability = TRUE), data, "y")
  log_loss <- function(y, p) -log(pmax(p[cbind(seq_along(y), y)], 1e-4))
  expect_equal(
    loss_of(model_parts(explainer, B = Inf), "b"),
    45 * brute_force(explainer, "b", log_loss)
  )
  is_mid <- as.numeric(data$y == "mid")
  expect_equal(
    loss_of(model_parts(explainer, B = Inf, per_class = TRUE)$mid, "b"),
    brute_force(explainer, "b", log_loss, is_mid)
  )
  explainer$held_out <- TRUE
  run <- function(engine) model_parts(explainer, B = Inf, N = 20, seed = 1, engine = engine)
  expect_same_table(run("native"), run("predict"))
  expect_equal(summary(run("native")), summary(run("predict")))
  expect_identical(attr(run("native"), "N"), 20)
})

test_that("the apartments values are the known ones, on all rows", {
  explainer <- as_explainer(lm(m2.price ~ ., DALEX::apartments), DALEX::apartments_test, "m2.price")
  known <- c(283.08653, 283.13325, 294.48898, 491.91453, 616.91819, 999.09412)
  result <- model_parts(explainer, B = Inf)
  expect_equal(result$dropout_loss[1:6], known, tolerance = 1e-7)
  expect_identical(
    result$variable[2:6],
    c("construction.year", "no.rooms", "floor", "surface", "district")
  )
})

test_that("many rounds approach the exact value and its standard error", {
  explainer <- toy_explainer(toy(400))
  exact <- summary(model_parts(explainer, B = Inf, type = "ratio"))
  shuffled <- summary(model_parts(explainer, B = 300, type = "ratio", seed = 1))
  expect_equal(shuffled[1:3, 1:3], exact[1:3, 1:3], tolerance = 0.03)
})

test_that("other losses, dependent rows and huge jobs are refused", {
  binary <- toy_classes()
  expect_fault(
    model_parts(dalex(glm(y ~ ., binomial, binary), binary), B = Inf),
    "loss",
    "sum or a mean"
  )
  expect_fault(model_parts(toy_explainer(), function(o, p) 1, B = Inf), "loss")
  expect_fault(
    model_parts(as_explainer(function(d) d$a - mean(d$a), toy(), "y"), B = Inf),
    "predict",
    "other rows"
  )
  expect_fault(
    model_parts(as_explainer(function(d) d$a, toy(20000)[c("a", "y")], "y"), B = Inf),
    "limit",
    "400,000,000 predictions"
  )
})

test_that("a long variable reports progress, and stopping for that changes no bit", {
  explainer <- as_explainer(lm(y ~ a + b, toy(100)), toy(1500), "y")
  run <- function() model_parts(explainer, "mae", B = Inf, variables = "a", threads = 1)
  expected <- run()
  shares <- NULL
  at_once <- exact_group
  local_mocked_bindings(exact_group = function(pairs, bound, group, threads, progress) {
    record <- function(share) if (!is.null(bound)) shares <<- c(shares, share)
    at_once(pairs, bound, group, threads, record, seconds = 0)
  })
  expect_identical(run(), expected)
  expect_gt(length(shares), 10)
  expect_true(all(diff(c(0, shares, 1)) > 0))
})
