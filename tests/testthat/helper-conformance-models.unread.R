# Entries for models that the engine does not read. In any locale, this file sorts after the first.

# DALEX's default `yhat()` gives these models' labels, lists or links.
predicted_entry <- function(fit, predict, ..., native = FALSE, without = "DALEX") {
  model_entry(fit, predict, native = native, without = without, ...)
}

formula_entry <- function(fit, predict, ...) {
  predicted_entry(function(x, y) fit(with_target(x, y)), predict, ...)
}

predict_response <- function(fit, x) c(predict(fit, as.data.frame(x), type = "response"))

predict_posterior <- function(fit, x) withr::with_preserve_seed(predict(fit, x)$posterior)

predict_leaves <- function(fit, x) {
  predict(fit, x, type = if (is.factor(fit$fitted[["(response)"]])) "prob" else "response")
}

# earth looks for its contrasts on the search path.
fit_earth <- function(...) {
  hushed(withr::with_package("earth", do.call(earth::earth, list(...))))
}

class_tasks <- c("binary", "multiclass")

conformance_models$lmer <- formula_entry(
  function(data) lme4::lmer(y ~ a + b + (1 | g), data),
  predict_response,
  tasks = "regression",
  native = TRUE,
  linear = TRUE
)
conformance_models$glmer <- formula_entry(
  function(data) lme4::glmer(y ~ a + b + (1 | g), data, binomial),
  predict_response,
  tasks = "binary",
  native = TRUE,
  linear = TRUE
)
conformance_models$lme <- formula_entry(
  function(data) nlme::lme(y ~ a + b, data, ~ 1 | g),
  predict_response,
  tasks = "regression"
)
conformance_models$gls <- formula_entry(
  function(data) nlme::gls(y ~ a + b + g, data),
  predict_response,
  tasks = "regression"
)
conformance_models$glmmPQL <- formula_entry(
  function(data) MASS::glmmPQL(y ~ a + b, ~ 1 | g, binomial, data),
  predict_response,
  tasks = "binary"
)
conformance_models$lda <- formula_entry(
  function(data) MASS::lda(y ~ ., data),
  predict_posterior,
  tasks = class_tasks
)
conformance_models$qda <- formula_entry(
  function(data) MASS::qda(y ~ a + b, data),
  predict_posterior,
  tasks = class_tasks
)
conformance_models$polr <- formula_entry(
  function(data) MASS::polr(y ~ ., data),
  function(fit, x) predict(fit, x, "probs"),
  tasks = "multiclass",
  native = TRUE,
  exact_shap = character()
)
conformance_models$rlm <- formula_entry(
  function(data) MASS::rlm(y ~ ., data),
  predict_response,
  tasks = "regression",
  without = NULL,
  native = TRUE,
  linear = TRUE
)
conformance_models$earth <- formula_entry(
  function(data) {
    fit_earth(y ~ ., data = data, glm = if (is.factor(data$y)) list(family = binomial))
  },
  function(fit, x) {
    predicted <- predict(fit, as.data.frame(x), type = "response")
    if (ncol(predicted) > 1) predicted / rowSums(predicted) else predicted
  },
  native = TRUE,
  exact_shap = c("regression", "binary")
)
conformance_models$naiveBayes <- formula_entry(
  function(data) e1071::naiveBayes(y ~ ., data),
  function(fit, x) predict(fit, x, "raw"),
  tasks = class_tasks
)
conformance_models$ctree <- formula_entry(
  function(data) partykit::ctree(y ~ ., data),
  predict_leaves
)
conformance_models$cforest <- formula_entry(
  function(data) partykit::cforest(y ~ ., data, ntree = 3),
  predict_leaves,
  tasks = "regression"
)
conformance_models$lmtree <- formula_entry(
  function(data) partykit::lmtree(y ~ a + b | g, data),
  predict_response,
  tasks = "regression"
)
conformance_models$glmtree <- formula_entry(
  function(data) partykit::glmtree(y ~ a + b | g, data, family = binomial),
  predict_response,
  tasks = "binary"
)
conformance_models$bam <- formula_entry(
  function(data) mgcv::bam(y ~ s(a, k = 4) + b + g, binomial, data),
  predict_response,
  tasks = "binary",
  native = TRUE,
  linear = TRUE
)
conformance_models$gam_ocat <- predicted_entry(
  function(x, y) {
    mgcv::gam(y ~ s(a, k = 4) + b + g, mgcv::ocat(R = 3), with_target(x, as.integer(y)))
  },
  function(fit, x) predict(fit, x, type = "response"),
  tasks = "multiclass",
  native = TRUE,
  exact_shap = character()
)
conformance_models$gam_multinom <- predicted_entry(
  function(x, y) {
    mgcv::gam(list(y ~ a + g, ~ a + b), mgcv::multinom(2), with_target(x, target_codes(y)))
  },
  function(fit, x) predict(fit, x, type = "response"),
  tasks = "multiclass"
)
conformance_models$gam_cox <- predicted_entry(
  function(x, y) {
    status <- y[, 2]
    mgcv::gam(y ~ s(a, k = 4) + b + g, mgcv::cox.ph(), with_target(x, y[, 1]), weights = status)
  },
  function(fit, x) c(predict(fit, x, type = "link")),
  tasks = "survival",
  native = TRUE,
  linear = TRUE
)

# What the tests of each package's adapter share.

adapted <- function(fit, data, ...) predict_by_adapter(fit, data, ...)

expect_values <- function(found, expected, tolerance = 1e-8) {
  expect_identical(NROW(found), NROW(expected))
  expect_equal(as.vector(found), as.vector(expected), tolerance = tolerance)
}

# Containers, lone rows, strings, reordered levels and gaps change nothing in the other rows.
expect_rows <- function(fit, data, expected, gap_is_missing = TRUE) {
  data <- features(data)
  expect_values(adapted(fit, data), expected)
  expect_values(adapted(fit, tibble::as_tibble(data)), expected)
  expect_values(adapted(fit, data.table::as.data.table(rev(data))), expected)
  expect_values(adapted(fit, transform(data, g = factor(data$g, rev(levels(data$g))))), expected)
  data$g <- as.character(data$g)
  for (row in match(unique(data$g), data$g)) {
    expect_values(adapted(fit, data[row, ]), take(expected, row))
  }
  data$a[2] <- NA
  found <- adapted(fit, data)
  expect_values(take(found, -2), take(expected, -2))
  expect_identical(anyNA(take(found, 2)), gap_is_missing)
}

toy_counts <- function() {
  data <- toy()
  data$time <- seeded(runif(nrow(data), 0.2, 2), 5)
  data$y <- seeded(rpois(nrow(data), data$time * exp(1 + data$y / 4)))
  data
}

toy_survival <- function() {
  data <- toy()
  data$time <- ceiling(seeded(rexp(nrow(data), exp(data$y / 3))) * 10)
  data$status <- seeded(rbinom(nrow(data), 1, 0.8), 2)
  features(data)
}

# The link needs no `time`, and gives the expected values with `log(time)` as the offset.
expect_offset <- function(fit, data, expected, tolerance = 1e-8) {
  offset <- model_adapter(fit)$offset
  link <- offset$link(fit, data[names(data) != "time"])
  expect_values(offset$inverse(link + log(data$time)), expected, tolerance)
}

lacks_offset <- function(fit, data) model_adapter(fit)$lacks_offset(data)
