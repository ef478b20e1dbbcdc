data <- awkward(gaps = FALSE)
x <- numeric_features(data)

expect_measure <- function(model, data, measure, expected, y = "y") {
  result <- intrinsic_importance(as_explainer(model, data, y), measure)
  expect_equal(importance_of(result, names(expected)), unname(expected), tolerance = 1e-5)
}

test_that("gains and splits equal each package's own figures", {
  for (model in list(fit_xgboost(x, data$y), fit_lightgbm(x, data$y, objective = "regression"))) {
    own <- if (inherits(model, "xgb.Booster")) {
      xgboost::xgb.importance(model)
    } else {
      lightgbm::lgb.importance(model)
    }
    expect_measure(model, x[, 8:1], "gain", stats::setNames(own$Gain, own$Feature), data$y)
    expect_measure(model, x, "splits", stats::setNames(own$Frequency, own$Feature), data$y)
  }
  model <- fit_ranger(data, importance = "impurity")
  expect_measure(model, data[9:1], "gain", ranger::importance(model))
  expect_measure(
    model,
    data,
    "splits",
    c(table(unlist(lapply(1:15, function(tree) ranger::treeInfo(model, tree)$splitvarName))))
  )
  model <- fit_forest(data, importance = TRUE)
  expect_measure(model, data, "gain", randomForest::importance(model, 2)[, 1])
  expect_measure(model, data, "splits", stats::setNames(randomForest::varUsed(model), colnames(x)))
  model <- fit_gbm(data)
  expect_measure(model, data, "gain", gbm::relative.influence(model, 15))
  model <- rpart::rpart(y ~ ., data)
  expect_measure(model, data, "gain", model$variable.importance)
  expect_measure(model, data, "splits", c(table(model$frame$var[model$frame$var != "<leaf>"])))
})

test_that("coefficients are standardised", {
  model <- lm(y ~ a + ties + g, data)
  expected <- c(
    abs(coef(model)[2:3]) * c(sd(data$a), sd(data$ties)),
    g = sd(predict(model, type = "terms")[, "g"]),
    c = 0
  )
  expect_measure(model, data, "coefficient", expected)
})

test_that("an interaction counts in full for each of its variables", {
  small <- toy(40)
  model <- glm(y > 0 ~ a * c + g * c + b, binomial, transform(small, y = y + 4 * sin(1:40)))
  spread <- function(name) {
    pairs <- subset(expand.grid(row = 1:40, donor = 1:40), row != donor)
    mixed <- replace(small[pairs$row, ], name, list(small[[name]][pairs$donor]))
    sqrt(mean((predict(model, mixed) - predict(model)[pairs$row])^2) / 2)
  }
  expected <- sapply(c("a", "b", "c", "g"), spread)
  expect_measure(model, features(small), "coefficient", expected, small$y > 0)
})

test_that("out-of-bag importance agrees with the packages' own", {
  withr::local_seed(1)
  binary <- transform(data, y = factor(y > 1, labels = c("no", "yes")))
  for (train in list(data, binary)) {
    forest <- randomForest::randomForest(
      y ~ .,
      train,
      ntree = 400,
      keep.inbag = TRUE,
      importance = TRUE
    )
    own <- list(
      randomForest::importance(forest, 1, scale = FALSE)[, 1],
      ranger::importance(fit_ranger(
        train,
        trees = 400,
        importance = "permutation",
        probability = is.factor(train$y)
      ))
    )
    models <- list(
      forest,
      fit_ranger(train, trees = 400, keep.inbag = TRUE, probability = is.factor(train$y))
    )
    for (at in 1:2) {
      result <- intrinsic_importance(as_explainer(models[[at]], train, "y"), "oob", seed = 1)
      expect_equal(importance_of(result, names(own[[at]])), unname(own[[at]]), tolerance = 0.08)
      expect_fault(
        intrinsic_importance(as_explainer(models[[at]], train[300:1, ], "y"), "oob"),
        "data",
        "same order"
      )
    }
  }
})

test_that("a fit that lacks what is needed names the option to fit with", {
  explainer <- as_explainer(fit_ranger(data), data, "y")
  expect_fault(intrinsic_importance(explainer, "gain"), "measure", "impurity")
  expect_fault(intrinsic_importance(explainer, "oob"), "measure", "keep.inbag")
  expect_fault(intrinsic_importance(explainer, "coefficient"), "measure", "trees")
  expect_fault(
    intrinsic_importance(as_explainer(function(d) d$a, data, "y")),
    "measure",
    "model_parts"
  )
})

test_that("ranger's inflated gains on missing values are refused", {
  incomplete <- transform(data, a = replace(a, 1:20, NA))
  gain <- function(...) {
    model <- fit_ranger(incomplete, importance = "impurity", ...)
    intrinsic_importance(as_explainer(model, incomplete, "y"), "gain")$importance
  }
  expect_fault(gain(), "measure", "na.omit")
  expect_lt(sum(gain(na.action = "na.omit")), 1.2 * sum((data$y - mean(data$y))^2))
})

test_that("a comparison scales each result and gives their rank agreement", {
  explainer <- as_explainer(fit_ranger(data, importance = "impurity"), data, "y")
  ratio <- model_parts(explainer, type = "ratio", seed = 1)
  gain <- intrinsic_importance(explainer)
  comparison <- compare_importance(
    ratio = ratio,
    gain = gain,
    seeded(DALEX::model_parts(explainer, variables = c("a", "b", "c")))
  )
  expect_named(comparison, c("variable", "ratio", "gain", "ranger"))
  rise <- importance_of(ratio, comparison$variable) - 1
  expect_equal(comparison$ratio, rise / max(rise))
  expect_output(print(comparison), "Rank agreement")
  expect_draws(plot(comparison))
  expect_draws(plot(gain))
  expect_named(
    compare_importance(gain, shap = shap_values(explainer)),
    c("variable", "ranger", "shap")
  )
  expect_fault(compare_importance(gain), "argument", "two results")
})

test_that("agreement follows the order of the variables that matter, and not of noise", {
  agreement <- function(a, b) {
    result <- function(values) {
      statistics <- data.frame(variable = paste0("x", seq_along(values)), importance = 1 * values)
      new_result("model", "Loss", NULL, statistics)
    }
    attr(compare_importance(a = result(a), b = result(b)), "agreement")["a", "b"]
  }
  noise <- 1:50 / 1e4
  expect_gt(agreement(c(4, 2, 1, noise), c(9, 3, 1, rev(noise))), 0.999)
  expect_lt(agreement(c(4, 2, 0, 0, noise), c(0, 0, 4, 2, noise)), 0)
  expect_equal(agreement(1:4, exp(1:4)), 1)
  expect_equal(agreement(1:4, 4:1), -1)
  # The three pairs have the products 2, 2 and -1.
  expect_equal(agreement(1:3, c(1, 3, 2)), 3 / 5)
  expect_identical(agreement(1:3, c(1, 1, 1)), NA_real_)
})

test_that("the spread over trees or Shapley values is never shown as an interval", {
  explainer <- as_explainer(fit_ranger(data, keep.inbag = TRUE), data, "y")
  for (result in list(intrinsic_importance(explainer, "oob"), shap_importance(explainer, N = 20))) {
    expect_true(all(is.na(summary(result)[c("std_error", "conf_low", "p_value")])))
    expect_output(print(result), "No intervals")
  }
})

test_that("a group of variables is measured as one", {
  data <- toy()
  groups <- list(ab = c("a", "b"))
  model <- lm(y ~ ., data)
  found <- intrinsic_importance(as_explainer(model, data, "y"), variable_groups = groups)
  expect_setequal(found$variable, c("ab", "c", "g"))
  expect_equal(importance_of(found, "ab"), sd(rowSums(predict(model, type = "terms")[, 1:2])))
  forest <- fit_ranger(data, importance = "impurity")
  found <- intrinsic_importance(as_explainer(forest, data, "y"), variable_groups = groups)
  expect_equal(importance_of(found, "ab"), sum(forest$variable.importance[1:2]))
})
