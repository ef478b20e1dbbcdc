test_that("earth predicts on the response scale", {
  for (labels in list(0:1, c(FALSE, TRUE), factor(c("no", "yes")))) {
    data <- toy_classes(labels)
    fit <- hushed(earth::earth(y ~ ., data, glm = list(family = binomial)))
    expect_rows(fit, data, predict(fit, type = "response"))
    expect_values(adapted(fit, data, type = "link"), predict(fit))
    expect_identical(model_adapter(fit)$type, "classification")
  }
})

test_that("earth without a formula finds its columns", {
  data <- toy()
  fit <- earth::earth(data[1:2], data$y)
  expect_rows(fit, data, fitted(fit))
  x <- unname(as.matrix(data[1:2]))
  expect_values(adapted(earth::earth(x, data$y), x), fitted(fit))
})

test_that("a factor fitted by least squares gives labels", {
  data <- toy_classes(factor(c("u", "v", "w")))
  fit <- fit_earth(y ~ ., data = data)
  expect_rows(fit, data, predict(fit, type = "class"))
})

test_that("earth finds its offset in the data, or lacks it", {
  data <- toy_counts()
  fit <- earth::earth(y ~ a + b + offset(log(time)), data, glm = list(family = poisson))
  expect_values(adapted(fit, data), predict(fit, type = "response"))
  expect_false(lacks_offset(fit, data))
  expect_true(lacks_offset(fit, toy()))
})

test_that("earth gets its factors as in training, or refuses them", {
  data <- withr::with_seed(1, data.frame(a = rnorm(90), o = gl(3, 1, 90, c("lo w", "mid", "hi"))))
  y <- data$a + 10 * as.integer(data$o)
  with_factor <- function(o) replace(data, "o", list(o))
  forms <- list(data$o, as.ordered(data$o))
  for (trained in lapply(forms, with_factor)) {
    for (o in c(forms, list(as.character(data$o), factor(as.character(data$o))))) {
      expect_values(predict(as_explainer(earth::earth(y ~ ., trained), with_factor(o), y)), y)
    }
    fit <- earth::earth(trained, y)
    for (o in forms) {
      expect_values(predict(as_explainer(fit, with_factor(o), y)), y)
    }
  }
  named <- data.frame(f = as.character(data$o), a = data$a)
  for (formula in list(y ~ a + factor(f), y ~ a * f)) {
    fit <- earth::earth(formula, named)
    expect_values(predict(as_explainer(fit, named, y)), fitted(fit))
  }
  refuses <- function(fit, data) {
    expect_error(as_explainer(fit, data, y), class = "modelparts_error_levels")
  }
  refuses(earth::earth(data, y), with_factor(relevel(data$o, "hi")))
  summed <- with_factor(C(data$o, contr.sum))
  refuses(earth::earth(y ~ ., summed), summed)
})

test_that("earth without a formula takes names with spaces", {
  data <- toy()
  x <- stats::setNames(data[c("a", "g")], c("my a", "my g"))
  fit <- earth::earth(x, data$y)
  expect_values(predict(as_explainer(fit, x, data$y)), fitted(fit))
  expected <- withr::with_seed(
    1,
    DALEX::model_parts(DALEX::explain(fit, x, data$y, verbose = FALSE))
  )
  found <- withr::with_seed(1, model_parts(as_explainer(fit, x, data$y)))
  expect_equal(found$dropout_loss, expected$dropout_loss)
})
