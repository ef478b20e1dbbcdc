grouped <- within(awkward(gaps = FALSE), {
  y <- y + a * as.integer(many) / 6 + as.integer(rank) * (g == "p")
  id <- as.integer(many) * 10
})

fit_lmer <- function(formula, ...) hushed(lme4::lmer(formula, grouped, ...))

test_that("random intercepts and slopes go direct", {
  formulas <- list(
    y ~ a * g + (1 | many),
    y ~ poly(b, 2) + (a | many) + (1 | rank),
    y ~ b + (a + b || many) + offset(c),
    y ~ a + (0 + g | rank) + (1 | id),
    y ~ a + I(2 * a) + (poly(a, 2) | many) + (g | rank),
    y ~ 0 + (1 | many)
  )
  for (formula in formulas) {
    expect_read(fit_lmer(formula), grouped)
  }
  fit <- fit_lmer(y ~ g + b + (a | many), contrasts = list(g = "contr.sum"))
  expect_read(fit, transform(grouped, many = as.character(many)))
  expect_read(fit, grouped, re.form = NA)
  expect_reading(fit, grouped, re.form = ~0)
  expect_unreadable(fit, grouped, "some of", re.form = ~ (1 | many))
  expect_native(as_explainer(fit, within(grouped, a[2] <- b[3] <- many[4] <- NA), "y"))
})

test_that("new and missing groups add nothing where they are allowed", {
  fit <- fit_lmer(y ~ a + (a | many))
  data <- transform(grouped, many = replace(as.character(many), 1:20, c("new", NA)))
  expect_read(fit, data, allow.new.levels = TRUE)
  expect_unreadable(fit, data, "no group")
})

test_that("nested groups are mixed, since a permutation makes new ones", {
  fit <- fit_lmer(y ~ a + (1 | rank / many))
  reading <- expect_read(fit, grouped, allow.new.levels = TRUE)
  expect_setequal(reading$mixed, c("rank", "many"))
})

test_that("glmer is read, and Shapley values are exact before the link", {
  data <- transform(grouped, y = as.integer(y + 3 * c > 2))[c("a", "b", "many", "y")]
  fit <- hushed(lme4::glmer(y ~ a + b + (a | many), data, binomial))
  expect_read(fit, data, type = "response")
  expect_exact_shap(fit, data, function(x) predict(fit, x), "link")
  fit <- fit_lmer(y ~ a + b + (a | many))
  expect_exact_shap(fit, grouped[names(data)], function(x) predict(fit, x), "response")
})
