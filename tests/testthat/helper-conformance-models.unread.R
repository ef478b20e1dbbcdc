# Entries for models that the engine does not read. In any locale, this file sorts after the first.

# DALEX's default `yhat()` gives these models' labels, lists or links.
predicted_entry <- function(fit, predict, ..., without = "DALEX") {
  model_entry(fit, predict, native = FALSE, without = without, ...)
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
