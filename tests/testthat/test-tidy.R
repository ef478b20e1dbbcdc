data <- toy()
explainer <- toy_explainer(data)
fit <- function(data, y) lm(y ~ ., data)

test_that("each row has the subgroup and the loss that it was scored with", {
  groups <- ifelse(data$a > 0, "high, a: b", "low")
  results <- model_parts(explainer, c("mse", "mae"), by = groups, variables = "b", B = Inf)
  rise <- function(subgroup, loss) {
    score <- list(mse = function(x) mean(x^2), mae = function(x) mean(abs(x)))[[loss]]
    rows <- groups == subgroup
    errors <- unname(data$y - predict(explainer$model, data))
    shifts <- coef(explainer$model)[["b"]] * outer(data$b, data$b, "-")
    score((errors + shifts)[rows, ]) - score(errors[rows])
  }
  for (x in list(results, as.data.frame(results), summary(results))) {
    table <- tidy(x)
    expect_equal(nrow(unique(table[c("subgroup", "loss")])), 4)
    expected <- mapply(rise, table$subgroup, table$loss, USE.NAMES = FALSE)
    expect_equal(table$importance, expected, tolerance = 0.01)
    expect_null(table[["class"]])
  }
  expect_identical(tidy(compare_importance(results))$subgroup, rep(c("high, a: b", "low"), 2))
  expect_identical(tidy(summary(results)[4:3, ])$subgroup, c("low", "high, a: b"))
  expect_identical(tidy(results[["mae, low"]])$subgroup, "low")
})

test_that("results by class have a class, and no subgroup", {
  model <- MASS::lda(Species ~ ., iris)
  classifier <- as_explainer(model, iris, "Species")
  for (result in list(
    model_parts(classifier, per_class = TRUE, B = 1, seed = 1),
    interaction_importance(classifier, per_class = TRUE, N = 20, seed = 1)
  )) {
    expect_identical(tidy(result)$class, rep(levels(iris$Species), each = 4))
    expect_null(tidy(result)[["subgroup"]])
  }
  values <- shap_values(classifier, iris[1, ], seed = 1)
  expect_identical(unique(tidy(values[["virginica"]])$class), "virginica")
})

test_that("every result that has a loss names it", {
  parts <- model_parts(explainer, "mae", seed = 1)
  for (result in list(
    parts,
    test_difference(parts, variables = c("a", "b")),
    sage_importance(explainer, loss_function = "mae", N = 30, seed = 1),
    cv_importance(fit, data, "y", loss_function = "mae", B = 1, seed = 1),
    drop_column_importance(fit, data, "y", loss_function = "mae", seed = 1),
    null_importance(fit, data, "y", loss_function = "mae", refits = 2, seed = 1)
  )) {
    expect_identical(unique(tidy(result)$loss), "mae")
  }
  expect_null(tidy(intrinsic_importance(explainer))[["loss"]])
  both <- tidy(compare_importance(parts, size = intrinsic_importance(explainer)))
  expect_identical(both$loss, rep(c("mae", NA), each = 4))
  named <- model_parts(explainer, list(worst = function(y, p) max(abs(y - p)), "mae"), B = 1)
  expect_identical(unique(tidy(named)$loss), c("worst", "mae"))
  # A sum is scored as a mean within subgroups.
  expect_identical(unique(tidy(model_parts(explainer, "sse", by = "g", B = 1))$loss), "mse")
})

test_that("rows whose result is no longer known get no other result's names", {
  results <- model_parts(explainer, by = "g", B = 1, seed = 1)
  joined <- as.data.frame(results)
  joined$label <- toupper(joined$label)
  expect_null(tidy(joined)[["subgroup"]])
  expect_identical(unique(tidy(joined)$loss), "rmse")
  expect_null(tidy(rbind(summary(results$p), summary(results$q)))[["subgroup"]])
})
