rows <- withr::with_seed(1, {
  x <- matrix(rnorm(600), 150, dimnames = list(NULL, letters[1:4]))
  list(x = x, y = drop(x %*% c(2, 1, 0.3, 0)) + rnorm(150), offset = runif(150))
})
x <- rows$x
y <- rows$y

test_that("glmnet's link and an offset give its own prediction in every family", {
  count <- round(exp(y / 3))
  cases <- list(
    list("gaussian", y),
    list("binomial", factor(y > 0)),
    list("poisson", count),
    list("cox", survival::Surv(exp(-y), rep(c(1, 1, 0), 50)), cox.ties = "breslow"),
    list("multinomial", cut(y, c(-Inf, -1, 1, Inf))),
    list(stats::binomial("probit"), as.numeric(y + 2 * sin(1:150) > 0))
  )
  for (case in cases) {
    offset <- rows$offset
    if (identical(case[[1]], "multinomial")) {
      offset <- cbind(offset, 0, -offset, deparse.level = 0)
    }
    settings <- list(x, case[[2]], family = case[[1]], offset = offset, lambda = c(0.1, 0.05))
    settings <- c(settings, case[-(1:2)])
    models <- withr::with_seed(1, {
      list(do.call(glmnet::glmnet, settings), do.call(glmnet::cv.glmnet, c(settings, nfolds = 3)))
    })
    for (model in models) {
      adapter <- model_adapter(model)
      own <- predict(model, x, s = 0.05, type = "response", newoffset = offset)
      found <- adapter$offset$inverse(adapter$offset$link(model, x, s = 0.05) + offset)
      expect_equal(as.vector(found), as.vector(own))
      expect_equal(found, adapter$predict(model, x, s = 0.05, newoffset = offset))
      expect_true(adapter$lacks_offset(x))
    }
  }
  expect_false(model_adapter(glmnet::glmnet(x, y))$lacks_offset(x))
})

test_that("a relaxed glmnet predicts as by default, and is read at any s and gamma", {
  model <- withr::with_seed(1, glmnet::cv.glmnet(x, y, relax = TRUE, nfolds = 3))
  expect_equal(as.vector(predict(as_explainer(model, x, y), x)), as.vector(predict(model, x)))
  expect_native(as_explainer(model, x, y))
  expect_native(as_explainer(model, x, y, s = "lambda.min"))
  expect_native(as_explainer(model, x, y, s = 0.3, gamma = 0.25))
  expect_native(as_explainer(model$glmnet.fit, x, y))
  expect_native(as_explainer(model$glmnet.fit, x, y, s = 0.3, gamma = 0))
})

test_that("the engine reads the link of a relaxed glmnet with an offset", {
  offset <- rows$offset
  model <- glmnet::glmnet(x, y, offset = offset, relax = TRUE)
  link <- function(model, newdata) {
    model_adapter(model)$offset$link(model, newdata, s = 0.3, gamma = 0.5)
  }
  expect_equal(link(model, x) + offset, predict(model, x, s = 0.3, gamma = 0.5, newoffset = offset))
  interceptor <- new_interceptor(1)
  withr::defer(clear_interceptor(interceptor))
  expect_equal(intercept(interceptor, link(stand_in(model, interceptor), x)), link(model, x))
  expect_length(interceptor$answers, 1)
})

test_that("glmnet takes a type, and says which families are binomial", {
  counts <- cbind(5 - findInterval(y, -2:2), findInterval(y, -2:2))
  model <- glmnet::glmnet(x, counts, family = "binomial")
  adapter <- model_adapter(model)
  expect_equal(adapter$predict(model, x, s = 0.1, type = "link"), predict(model, x, s = 0.1))
  expect_true(adapter$is_binomial)
  expect_gt(cor(drop(adapter$predict(model, x)), counts[, adapter$success_column]), 0.5)
  expect_true(model_adapter(glmnet::glmnet(x, counts, family = stats::binomial()))$is_binomial)
  expect_false(model_adapter(glmnet::glmnet(x, y))$is_binomial)
})
