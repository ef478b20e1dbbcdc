test_that("mixed models predict on the response scale", {
  data <- toy_classes(factor(c("no", "yes")))
  fit <- hushed(lme4::glmer(y ~ a + b + (1 | g), data, binomial))
  expect_rows(fit, data, fitted(fit))
  expect_values(adapted(fit, data, type = "link"), predict(fit))
  expect_values(adapted(fit, data[1:2], re.form = NA), plogis(predict(fit, re.form = NA)))
  expect_identical(model_adapter(fit)$classes, c("no", "yes"))
  fit <- lme4::lmer(y ~ a + b + (1 | g), toy())
  expect_rows(fit, toy(), fitted(fit))
  expect_identical(model_adapter(fit)$numeric, c("a", "b"))
})

test_that("a binomial fit on counts is a regression", {
  data <- toy_counts()
  adapter <- model_adapter(hushed(lme4::glmer(cbind(y, 3) ~ a + (1 | g), data, binomial)))
  expect_identical(adapter$type, "regression")
  expect_true(adapter$is_binomial)
})

test_that("an offset that lme4 would drop is known to be lacking", {
  data <- toy_counts()
  fit <- hushed(lme4::glmer(y ~ a + (1 | g), data, poisson, offset = log(time)))
  expect_true(lacks_offset(fit, data))
  expect_offset(fit, data, fitted(fit))
  fit <- hushed(lme4::glmer(y ~ a + offset(log(time)) + (1 | g), data, poisson))
  expect_false(lacks_offset(fit, data))
  expect_true(lacks_offset(fit, toy()))
  expect_rows(fit, data, fitted(fit))
})

test_that("S4 models predict where their packages are not loaded", {
  data <- toy()
  fits <- list(lme4::lmer(y ~ a + (1 | g), data), seeded(kernlab::ksvm(y ~ a + g, data)))
  path <- withr::local_tempfile()
  saveRDS(fits, path)
  found <- callr::r(
    function(path, data) {
      lapply(readRDS(path), function(fit) predict(modelparts::as_explainer(fit, data, "y")))
    },
    list(path, data)
  )
  expect_values(unlist(found), unlist(lapply(fits, adapted, data)))
})

test_that("a class that is moved to another school has no effect of its own there", {
  data <- transform(toy(300)[c("a", "y")], school = gl(6, 50), class = gl(30, 10))
  data$y <- data$y + seeded(rnorm(6)[data$school] + rnorm(30)[data$class], 4)
  fit <- lme4::lmer(y ~ a + (1 | school / class), data)
  own <- function(x) predict(fit, x, allow.new.levels = TRUE)
  x <- features(data)
  for (explainer in list(as_explainer(fit, data, "y"), dalex(fit, data))) {
    loop <- function() loop_losses(own, x, data$y, "rmse", Inf, 2)
    expect_loop(function() model_parts(explainer, B = 2), loop, NA, 1e-9)
  }
  behind <- function(f) as_explainer(fit, data, "y", predict_function = f)
  expect_fault(model_parts(behind(function(m, d) predict(m, d))), "predict", "allow.new.levels")
  expect_loop(function() model_parts(behind(function(m, d) own(d)), B = 2), loop, NA, 1e-9)
  effects <- model_effects(explainer, "school")
  expect_equal(effects$effect[1], mean(own(transform(x, school = school[1]))))
  expect_fault(as_explainer(fit, transform(data, school = "new"), "y"), "predict")
})
