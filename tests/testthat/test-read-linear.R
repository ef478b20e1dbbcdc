test_that("formulas are read with their factors, interactions, bases and offsets", {
  data <- transform(
    awkward(gaps = FALSE),
    flag = c > 0,
    size = exp(b),
    text = as.character(g),
    twin = a
  )
  data$day <- as.Date("2020-01-01") + round(100 * data$b)
  data$pair <- cbind(data$a^2, data$c)
  formulas <- list(
    y ~ a * g + rank,
    y ~ 0 + g + a,
    y ~ 0 + a + a:g + rank,
    y ~ g:rank,
    y ~ g / a,
    y ~ (a + b + g)^3,
    y ~ poly(a, 3) * g + log(size),
    y ~ poly(a, 2):poly(b, 2) + poly(c, 2, raw = TRUE),
    y ~ splines::ns(a, 3) + splines::bs(b, 4) + scale(c),
    y ~ a + offset(b) + offset(log(size)),
    y ~ flag * text + a,
    y ~ a + twin + b,
    y ~ I(a * b) + I(a / size) + I(a^2) + g:I(b * c),
    y ~ factor(ties) + cut(a, c(-Inf, 0, 1, Inf)) + I(g %in% c("p", "q")),
    y ~ day + pair,
    y ~ . - a
  )
  for (formula in formulas) {
    expect_native(as_explainer(lm(formula, data), data, "y"))
  }
  contrasts <- list(g = "contr.sum", many = contr.helmert(12)[, 1:3])
  expect_native(as_explainer(
    lm(y ~ a * g + many, data, contrasts = contrasts, offset = 2 * b),
    data,
    "y"
  ))
  reordered <- transform(data, g = factor(g, c("r", "q", "p", "unused")))
  expect_native(
    as_explainer(lm(y ~ a * g, data), reordered, "y"),
    variable_groups = list(both = c("a", "g"), a = "a")
  )
  expect_native(as_explainer(lm(y ~ ., awkward()), awkward(), "y"))
})

test_that("every link of a glm is read", {
  binary <- toy_classes()
  for (link in c("logit", "probit", "cloglog", "cauchit")) {
    explainer <- suppressWarnings(dalex(
      glm(y ~ ., binomial(link), binary),
      transform(binary, a = 8 * a)
    ))
    expect_native(explainer, "brier")
  }
  positive <- transform(toy(), y = round(20 + 2 * y))
  for (family in list(poisson(), poisson("sqrt"), Gamma(), inverse.gaussian(), gaussian("log"))) {
    expect_native(dalex(glm(y ~ a + g + offset(b / 1e5), family, positive), positive))
  }
})

test_that("predictions that tie in the model tie in the engine", {
  data <- transform(toy_classes(n = 400), a = round(a) / 3, b = round(b) / 7, c = round(c) * 1.1)
  expect_parity(dalex(glm(y ~ a + b * g + c, binomial, data), data), B = 5, tolerance = 1e-13)
})

test_that("terms of several columns, of other rows or of the user's functions are DALEX's", {
  data <- toy()
  log <- function(x) x - mean(x)
  for (formula in list(y ~ I(a - mean(a)), y ~ I(scale(a)^2) + b, y ~ pmax(a, b), y ~ log(a) + b)) {
    expect_parity(dalex(lm(formula, data), data), N = 100, B = 2)
  }
  binary <- toy_classes()
  expect_parity(dalex(glm(y ~ ., binomial, binary), within(binary, a[2] <- Inf)), B = 2)
})

test_that("glmnet is read for each family, on dense and sparse data", {
  x <- numeric_features(awkward(gaps = FALSE))[, -6]
  x[abs(x) < 0.6] <- 0
  y <- awkward(gaps = FALSE)$y
  targets <- list(
    gaussian = y,
    poisson = round(exp(y / 4)),
    binomial = factor(y > 1),
    multinomial = cut(y, c(-Inf, 0, 2, Inf)),
    cox = survival::Surv(exp(-y / 2), x[, "c"] >= 0)
  )
  for (family in names(targets)) {
    path <- suppressWarnings(glmnet::glmnet(
      x,
      targets[[family]],
      family,
      nlambda = 8,
      lambda.min.ratio = 0.02
    ))
    expect_native(as_explainer(path, x, targets[[family]]))
    expect_native(
      as_explainer(path, Matrix::Matrix(x, sparse = TRUE), targets[[family]], s = 0.05),
      N = 20
    )
  }
  expect_native(as_explainer(glmnet::glmnet(x, y > 1, binomial("probit"), lambda = 0.02), x, y > 1))
  tuned <- seeded(glmnet::cv.glmnet(x, y, nfolds = 3))
  expect_native(as_explainer(tuned, as.data.frame(x)[7:1], y))
  expect_parity(dalex(tuned, x, y), B = 2)
})
