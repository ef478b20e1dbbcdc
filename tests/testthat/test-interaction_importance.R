data <- transform(toy(40), y = y + 2 * a * b)
x <- features(data)

# Friedman's statistics by their definition, as mean squares by variable and output.
loop_interactions <- function(own, x, pairwise, weights = rep(1, nrow(x))) {
  shares <- weights / sum(weights)
  partial <- function(columns) {
    mixed <- x[rep(seq_len(nrow(x)), nrow(x)), , drop = FALSE]
    mixed[, columns] <- x[rep(seq_len(nrow(x)), each = nrow(x)), columns]
    means <- rowsum(shares * as.matrix(own(mixed)), rep(seq_len(nrow(x)), each = nrow(x)))
    sweep(means, 2, shares %*% means)
  }
  of_set <- function(set) {
    sides <- if (pairwise) as.list(set) else list(set, setdiff(colnames(x), set))
    whole <- partial(unlist(sides))
    rest <- whole - partial(sides[[1]]) - partial(sides[[2]])
    c(
      importance = sqrt(mean(shares %*% rest^2)),
      h2 = sum(shares %*% rest^2) / sum(shares %*% whole^2)
    )
  }
  sets <- combn(colnames(x), 1 + pairwise, simplify = FALSE)
  `colnames<-`(sapply(sets, of_set), vapply(sets, paste, "", collapse = ":"))
}

expect_interactions <- function(explainer, ..., tolerance = 1e-8) {
  own <- function(rows) predict(explainer, rows)
  for (pairwise in c(FALSE, TRUE)) {
    expected <- loop_interactions(own, explainer$data, pairwise, ...)
    expect_gt(max(expected), 1e-3)
    for (engine in c("auto", "predict")) {
      found <- interaction_importance(explainer, pairwise = pairwise, engine = engine)
      expect_setequal(found$variable, colnames(expected))
      expect_equal(
        found$importance,
        unname(expected["importance", found$variable]),
        tolerance = tolerance
      )
      is_used <- found$importance > 1e-5
      expect_equal(
        found$h2[is_used],
        unname(expected["h2", found$variable[is_used]]),
        tolerance = tolerance
      )
    }
  }
}

test_that("linear models and plain functions follow the definition, with weights", {
  weights <- rep(1:4, 10)
  model <- lm(y ~ a * b * g + c, data)
  expect_interactions(as_explainer(model, x, data$y, weights = weights), weights)
  expect_interactions(as_explainer(lm(y ~ I(a * b) + c * g, data), x, data$y))
  expect_interactions(as_explainer(glm(y > 0 ~ a + c + g, binomial, data), x, data$y > 0))
})

test_that("trees follow the definition, with classes, links, gaps and surrogates", {
  weights <- rep(1:4, 10)
  expect_interactions(as_explainer(fit_ranger(data), x, data$y, weights = weights), weights)
  three <- toy_classes(factor(1:3), 40)
  explainer <- as_explainer(fit_ranger(three, probability = TRUE), three, "y")
  expect_interactions(explainer)
  second <- loop_interactions(function(rows) predict(explainer, rows)[, 2], x, FALSE)
  found <- interaction_importance(explainer, per_class = TRUE)$`2`
  expect_equal(found$h2, unname(second["h2", found$variable]))
  gaps <- transform(data, a = replace(a, 1:8, NA))
  expect_interactions(as_explainer(rpart::rpart(y ~ ., gaps, minsplit = 4, cp = 0), gaps, "y"))
  booster <- fit_xgboost(numeric_features(gaps), data$y > 0, objective = "binary:logistic")
  expect_interactions(as_explainer(booster, numeric_features(gaps), data$y > 0), tolerance = 1e-4)
})

test_that("a sum scores zero, and so does a link on its own scale", {
  expect_identical(interaction_importance(toy_explainer(data))$importance, numeric(4))
  explainer <- as_explainer(glm(y > 0 ~ a + b + c, binomial, data), x, data$y > 0)
  expect_identical(interaction_importance(explainer, scale = "link")$h2, numeric(4))
  found <- interaction_importance(explainer, c("c", "a"), pairwise = TRUE)
  expect_identical(found$variable, "a:c")
  expect_identical(summary(found)$h2, found$h2)
  expect_fault(interaction_importance(explainer, "a", pairwise = TRUE), "variables", "2 columns")
})

test_that("interactions, effects and Shapley errors scale with huge or tiny predictions", {
  at_scale <- function(unit) {
    explainer <- as_explainer(function(x) unit * (x$b * x$a * x$c + 3 * x$c), x, unit * data$y)
    pairs <- interaction_importance(explainer, pairwise = TRUE)
    list(
      pairs$h2,
      c(pairs$importance, interaction_importance(explainer)$importance) / unit,
      unique(model_effects(explainer)$variable),
      attr(shap_values(explainer, x[1, ], n_background = 20, seed = 1), "std_error") / unit
    )
  }
  expect_equal(at_scale(2^530), at_scale(1))
  expect_equal(at_scale(2^-560), at_scale(1))
})
