data <- withr::with_seed(1, {
  data <- data.frame(x = rnorm(200), f = factor(sample(letters[1:4], 200, TRUE)), o = runif(200))
  transform(data, y = x + c(0, 3, 0, 3)[f] + rnorm(200))
})
fit_columns <- function(y, ...) {
  withr::with_seed(1, gbm::gbm.fit(data[1:2], y, n.trees = 20, verbose = FALSE, ...))
}

test_that("gbm's link and an offset give the scores of training", {
  inverses <- list(
    gaussian = identity,
    poisson = exp,
    bernoulli = stats::plogis,
    adaboost = function(score) stats::plogis(2 * score)
  )
  for (name in names(inverses)) {
    data$y <- as.numeric(data$y > 1)
    models <- list(
      fit_columns(data$y, offset = data$o, distribution = name),
      withr::with_seed(1, gbm::gbm(y ~ x + f + offset(o), name, data, n.trees = 20))
    )
    for (model in models) {
      adapter <- model_adapter(model)
      link <- expect_no_warning(adapter$offset$link(model, data))
      expect_equal(adapter$offset$inverse(link + data$o), inverses[[name]](model$fit + data$o))
      own <- suppressWarnings(predict(model, data[1:2], 20, type = "response"))
      expect_equal(adapter$offset$inverse(link), own)
      expect_true(adapter$lacks_offset(data))
    }
  }
  expect_false(model_adapter(fit_columns(data$y, distribution = "gaussian"))$lacks_offset(data))
})

test_that("gbm.fit gives on a tibble what it gives on a data frame", {
  model <- fit_columns(data$y, distribution = "gaussian", shrinkage = 0.3)
  own <- sqrt(mean((data$y - predict(model, data[1:2], 20))^2))
  tibble <- tibble::as_tibble(data[1:2])
  explainers <- list(
    as_explainer(model, tibble, data$y),
    DALEX::explain(model, tibble, data$y, verbose = FALSE)
  )
  for (explainer in explainers) {
    found <- model_parts(explainer, B = 1, N = NULL, seed = 1)
    expect_equal(found$dropout_loss[found$variable == "_full_model_"][1], own)
    expect_native(explainer)
  }
})

test_that("gbm takes a type, and tells its columns and its formula", {
  model <- withr::with_seed(1, gbm::gbm(round(exp(x)) ~ o + f, "poisson", data, n.trees = 5))
  adapter <- model_adapter(model)
  expect_equal(adapter$predict(model, data, type = "link"), predict(model, data, 5))
  expect_identical(adapter$levels, list(f = letters[1:4]))
  expect_identical(adapter$numeric, "o")
  expect_identical(adapter$formula[[2]], quote(round(exp(x))))
})
