test_that("smooths of one column go direct, with their by variables, gaps and offsets", {
  data <- transform(awkward(), size = exp(b))
  formulas <- list(
    y ~ s(a) + s(b, bs = "cr") + s(c, bs = "ps") + g,
    y ~ s(a, by = g, k = 4) + g + s(b, by = c, k = 4),
    y ~ s(a, by = rank, k = 4) + s(many, bs = "re"),
    y ~ s(log(size), k = 4) + poly(c, 2) * g + offset(a / 2),
    y ~ 0 + s(a, by = a, k = 4),
    y ~ a + b:rank
  )
  for (formula in formulas) {
    expect_read(mgcv::gam(formula, data = data), data)
  }
  expect_read(mgcv::bam(formulas[[2]], data = data), data)
  strings <- transform(data, g = as.character(g))
  expect_read(mgcv::gam(formulas[[2]], data = data), strings)
  expect_read(mgcv::gamm(y ~ s(a) + b, data = data, random = list(g = ~1))$gam, data)
})

test_that("smooths of several columns name them as mixed", {
  data <- awkward()
  cases <- list(
    list(y ~ te(a, b, k = 3) + s(c, k = 4), c("a", "b")),
    list(y ~ s(a, c, k = 8, by = g) + b, c("a", "c")),
    list(y ~ ti(a, k = 3) + ti(a, b, k = 3) + t2(b, c, k = 3), c("a", "b", "c")),
    list(y ~ s(a, g, bs = "fs", k = 4) + b, c("a", "g")),
    list(y ~ s(a, many, bs = "re") + b, c("a", "many"))
  )
  for (case in cases) {
    reading <- expect_read(mgcv::gam(case[[1]], data = data), data)
    expect_setequal(reading$mixed, case[[2]])
  }
})

test_that("families with one linear predictor are read", {
  counts <- toy_counts()
  formula <- y ~ s(a, k = 4) + g + offset(log(time))
  for (family in list(poisson(), mgcv::nb(), quasipoisson())) {
    fit <- mgcv::gam(formula, family, counts)
    expect_read(fit, counts, type = "response")
  }
  expect_native(as_explainer(fit, transform(counts, time = log(time)), "y", offset = "time"))
  binary <- toy_classes()
  expect_parity(dalex(mgcv::gam(y ~ s(a) + b, binomial("probit"), binary), binary), B = 2)
  ranks <- toy_classes(1:4)
  expect_reading(mgcv::gam(y ~ s(a) + g, mgcv::ocat(R = 4), ranks), ranks, type = "response")
  lives <- toy_survival()
  expect_reading(mgcv::gam(time ~ s(a) + g, mgcv::cox.ph(), lives, weights = status), lives)
})

test_that("what mgcv computes from other rows, or by rules of its own, is left to it", {
  data <- toy()
  discrete <- mgcv::bam(y ~ s(a) + g, data = data, discrete = TRUE)
  expect_unreadable(discrete, data, "discrete")
  expect_read(discrete, data, discrete = FALSE)
  expect_unreadable(mgcv::gam(y ~ s(I(a - mean(a))), data = data), data, "row by row")
  expect_unreadable(mgcv::gam(list(y ~ s(a), ~b), mgcv::gaulss(), data), data, "family")
  random <- mgcv::gam(y ~ a + s(g, bs = "re"), data = data)
  expect_unreadable(random, transform(data, g = "new"), "not seen")
  data$pair <- cbind(data$a, data$b)
  expect_unreadable(mgcv::gam(y ~ s(pair), data = data), data, "matrix")
})

test_that("a gam's Shapley values are exact before the link, unless a smooth has two columns", {
  data <- toy_classes()
  fit <- mgcv::gam(y ~ s(a, by = g, k = 4) + s(b, by = c, k = 4), binomial, data)
  expect_exact_shap(fit, data, function(x) c(predict(fit, x)), "link")
  fit <- mgcv::gam(y ~ s(a) + b * g, data = toy())
  expect_exact_shap(fit, toy(), function(x) c(predict(fit, x)), "response")
  fit <- mgcv::gam(y ~ te(a, b, k = 3), binomial, data)
  sampled <- shap_values(as_explainer(fit, data, "y"), data[1, ], seed = 1)
  expect_identical(attr(sampled, "scale"), "link")
})

test_that("earth is read with its products, factors, linear terms, links and offsets", {
  data <- transform(awkward(gaps = FALSE), y = y + a * b + 2 * a * (g == "q"), size = exp(b))
  expect_read(fit_earth(y ~ ., data = data, degree = 2), data)
  expect_read(fit_earth(y ~ a + b + c, data = data, degree = 3, linpreds = 1), data)
  expect_read(fit_earth(y ~ a + log(size) + offset(c), data = data), data)
  expect_read(fit_earth(y ~ a + I(a * b), data = data), data)
  expect_read(fit_earth(y ~ a + b + g, data = data), within(data, a[2] <- g[4] <- NA))
  x <- numeric_features(data)
  expect_reading(fit_earth(x = x, y = data$y, degree = 2), x)
  expect_reading(fit_earth(x = x, y = cbind(u = data$y, v = data$a^2)), x)
  counts <- toy_counts()
  fit <- fit_earth(y ~ a + b + offset(log(time)), data = counts, glm = list(family = poisson))
  expect_read(fit, counts, type = "response")
  expect_reading(fit, counts)
  expect_reading(fit, counts, type = "earth")
})

test_that("earth's Shapley values are exact, unless its probabilities are rescaled", {
  data <- transform(toy(), y = y + 2 * a * b)
  fit <- fit_earth(y ~ ., data = data, degree = 2)
  expect_exact_shap(fit, data, function(x) predict(fit, x), "response")
  data <- toy_classes(factor(c("no", "yes")))
  fit <- fit_earth(y ~ ., data = data, glm = list(family = binomial))
  expect_exact_shap(fit, data, function(x) predict(fit, x), "link")
  data <- toy_classes(factor(c("low", "mid", "top")))
  explainer <- as_explainer(fit_earth(y ~ ., data = data, glm = list(family = binomial)), data, "y")
  expect_native(explainer)
  expect_identical(attr(shap_values(explainer, data[1, ], seed = 1)[[1]], "scale"), "response")
})

test_that("an earth fit whose formula asks for no intercept is read", {
  data <- toy()
  expect_parity(dalex(fit_earth(y ~ 0 + g + a + b, data = data), data), B = 2)
})
