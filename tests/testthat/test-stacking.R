data <- toy()
with_function <- function(f, model = 1) {
  dalex(model, data, predict_function = f, type = "regression")
}

test_that("few calls are made, and no row is predicted twice", {
  sizes <- NULL
  counting <- function(model, newdata) {
    sizes <<- c(sizes, nrow(newdata))
    as.integer(newdata$g) + newdata$a
  }
  explainer <- with_function(counting)
  sizes <- NULL
  model_parts(explainer, variables = "g", B = 50)
  expect_lte(length(sizes), 4)
  expect_lte(sum(sizes), 200 + 3 * 200 + 100)
})

test_that("a model whose rows affect each other gets DALEX's calls", {
  functions <- list(
    function(m, d) d$a - mean(d$a),
    function(m, d) d$a / max(d$b),
    function(m, d) rank(d$a) / nrow(d),
    function(m, d) cumsum(d$a) / 100 + d$a,
    function(m, d) d$a + data[rownames(d), "b"],
    function(m, d) if (nrow(d) > 200) stop("too many rows") else d$a
  )
  for (f in functions) {
    expect_parity(with_function(f), N = 150, B = 3, engines = "predict")
  }
  expect_parity(dalex(lm(y ~ a + I(b > median(b)), data), data), N = 50, B = 3)
})

test_that("a model or a loss that draws gets DALEX's draws", {
  noisy <- with_function(function(m, d) d$a + rnorm(nrow(d)))
  expect_parity(noisy, B = 3, N = 100, engines = "predict")
  expect_parity(noisy, function(o, p) mean((p - o)^2), B = 3, engines = "predict")
  expect_parity(with_function(function(m, d) d$a + runif(1)), B = 3, engines = "predict")
  expect_parity(with_function(function(m, d) d$a + 0 * rnorm(3)[1]), B = 3, engines = "predict")
  expect_parity(
    with_function(function(m, d) predict(m, d)$predictions, fit_ranger(data)),
    B = 3,
    engines = "predict"
  )
  expect_parity(
    dalex(lm(y ~ ., data), data),
    function(o, p) mean(sample(abs(o - p), 50)),
    B = 3,
    engines = "predict"
  )
  withr::local_seed(1)
  state <- .Random.seed
  expect_identical(model_parts(noisy, seed = 1), model_parts(noisy, seed = 1))
  expect_identical(.Random.seed, state)
})

test_that("a predict function that sets the seed does not repeat the permutations", {
  reseeding <- function(noise) {
    with_function(function(m, d) {
      set.seed(1)
      d$a + noise * rnorm(nrow(d))
    })
  }
  expected <- seeded(model_parts(with_function(function(m, d) d$a)))
  for (explainer in list(reseeding(0), reseeding(1e-7))) {
    expect_same_table(seeded(model_parts(explainer)), expected, 1e-6)
  }
})

test_that("progress shows the time left, at the pace since the work began", {
  withr::local_options(cli.progress_show_after = 15, cli.progress_handlers_only = "cli")
  withr::local_options(cli.dynamic = FALSE)
  clock <- 0
  local_mocked_bindings(now = function() clock)
  shown <- function(seconds, share) {
    clock <<- 0
    progress <- local_progress("Working")
    progress(0.1)
    clock <<- seconds
    progress(share)
  }
  expect_match(capture_messages(shown(20, 0.4))[1], "40% (about 40 s left)", fixed = TRUE)
  expect_match(capture_messages(shown(60, 0.2))[1], "about 8 min left")
  expect_match(capture_messages(shown(900, 0.2))[1], "about 2 h left")
  expect_no_match(capture_messages(shown(20, 0.1))[1], "left")
})

test_that("progress shows on long runs, but not while knitting", {
  withr::local_options(
    cli.progress_show_after = 0,
    cli.progress_handlers_only = "cli",
    cli.dynamic = FALSE
  )
  explainer <- toy_explainer()
  expect_match(paste(capture_messages(model_parts(explainer)), collapse = ""), "Permuting")
  needs("knitr")
  withr::local_options(knitr.in.progress = TRUE)
  expect_silent(model_parts(explainer))
})
