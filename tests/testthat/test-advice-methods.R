data <- toy(60)
x <- features(data)
explainer <- toy_explainer(data)
forest <- function(..., rows = data) as_explainer(fit_ranger(rows, ...), rows, "y")

test_that("advice on a model's own measures works", {
  smooth <- as_explainer(loess(y ~ a, data), data)
  expect_advice(intrinsic_importance(smooth), "model_parts()" = model_parts(smooth))
  svm <- as_explainer(e1071::svm(y ~ ., data), data)
  expect_advice(intrinsic_importance(svm), "model_parts()" = model_parts(svm))
  expect_advice(
    intrinsic_importance(explainer, "gain"),
    "\"coefficient\"" = intrinsic_importance(explainer, "coefficient")
  )
  complete <- forest(importance = "impurity", keep.inbag = TRUE)
  expect_advice(
    intrinsic_importance(complete, "coefficient"),
    "\"gain\"" = intrinsic_importance(complete, "gain"),
    "\"splits\"" = intrinsic_importance(complete, "splits"),
    "\"oob\"" = intrinsic_importance(complete, "oob")
  )
  expect_advice(
    intrinsic_importance(forest(), "coefficient"),
    "Use \"splits\"." = intrinsic_importance(forest(), "splits")
  )
  expect_advice(
    intrinsic_importance(forest(), "gain"),
    "importance = \"impurity\"" = expect_values(
      importance_of(intrinsic_importance(complete, "gain")),
      complete$model$variable.importance
    )
  )
  gaps <- transform(data, a = replace(a, 1:5, NA))
  gains <- function(...) intrinsic_importance(forest(importance = "impurity", ...))
  expect_advice(
    gains(rows = gaps),
    "Impute them" = gains(rows = transform(gaps, a = replace(a, is.na(a), 0))),
    "na.omit" = gains(rows = gaps, na.action = "na.omit"),
    "model_parts()" = model_parts(forest(rows = gaps))
  )
})

test_that("advice on out-of-bag importance works", {
  oob <- function(model, rows = data) intrinsic_importance(as_explainer(model, rows, "y"), "oob")
  bagged <- fit_ranger(data, keep.inbag = TRUE)
  expect_advice(
    oob(fit_ranger(data)),
    "Fit ranger" = oob(bagged),
    "randomForest with `keep.inbag = TRUE`" = oob(fit_forest(data, keep.inbag = TRUE))
  )
  expect_advice(
    oob(bagged, data[60:1, ]),
    "in the same order" = oob(bagged),
    "model_parts()" = model_parts(as_explainer(bagged, data[60:1, ], "y"))
  )
  y <- survival::Surv(exp(-data$y), rep(1, 60))
  grow <- function(data, y) ranger::ranger(x = data, y = y, num.trees = 5, keep.inbag = TRUE)
  model <- seeded(grow(x[1:30, ], y[1:30]))
  expect_advice(
    intrinsic_importance(as_explainer(model, x[1:30, ], y[1:30]), "oob"),
    "model_parts()" = model_parts(as_explainer(model, x[31:60, ], y[31:60])),
    "cv_importance()" = cv_importance(grow, x, y, folds = 2, B = 1)
  )
})

test_that("advice on Shapley values along the paths of trees works", {
  numbers <- numeric_features(data)
  booster <- fit_xgboost(numbers, +(data$y > 0), objective = "binary:logistic", rounds = 3)
  squared <- function(model, d) predict(model, d)$predictions^2
  for (case in list(
    list(explainer),
    list(as_explainer(booster, numbers), scale = "response"),
    list(as_explainer(fit_ranger(data), x, predict_function = squared)),
    list(forest(), engine = "predict")
  )) {
    run <- function(method) do.call(shap_importance, c(case, method = method, N = 2))
    expect_advice(run("tree_path"), "\"marginal\"" = run("marginal"))
  }
})

test_that("advice on effects and local models works", {
  picky <- as_explainer(function(d) if (any(d$a > 9)) stop("too large") else d$a, x)
  expect_advice(
    model_effects(picky, "a", grid = list(a = c(0, 10))),
    "values like those" = model_effects(picky, "a", grid = list(a = c(0, 1))),
    "leave it out" = model_effects(picky, "a")
  )
  two <- toy_classes(factor(c("no", "yes")), 60)
  lime <- function(..., positive = NULL) {
    classifier <- as_explainer(glm(y ~ a, binomial, two), two, positive = positive)
    lime_values(classifier, x[1, ], n_neighbours = 100, seed = 1, ...)
  }
  expect_advice(
    lime(class = "no"),
    "set `positive`" = expect_equal(lime(positive = "no")$effect, -lime()$effect)
  )
  sampled <- function(sampler) model_parts(explainer, conditional = sampler, variables = "a", B = 1)
  expect_advice(
    sampled(function(d, names) data.frame(other = sample(d$a))),
    "a data frame" = sampled(function(d, names) data.frame(a = sample(d$a))),
    "a matrix" = sampled(function(d, names) cbind(a = sample(d$a))),
    "a vector" = sampled(function(d, names) sample(d$a))
  )
})

test_that("advice on surrogates works", {
  by_id <- as_explainer(function(d) as.numeric(d$id), cbind(x, id = factor(1:60)))
  expect_advice(surrogate_model(by_id), "Name some" = surrogate_model(by_id, variables = "a"))
  odd <- as_explainer(function(d) d$a + (d$b > 0), transform(x, b = replace(b, 1:9, Inf), k = 1))
  expect_advice(
    surrogate_model(odd, "linear"),
    "type = \"tree\"" = surrogate_model(odd, "tree"),
    "other `variables`" = surrogate_model(odd, "linear", variables = "a")
  )
  expect_advice(
    surrogate_model(odd, "linear", variables = "k"),
    "other `variables`" = surrogate_model(odd, "linear", variables = "a")
  )
  wide <- as_explainer(rowSums, seeded(matrix(rnorm(240), 12)))
  expect_advice(
    surrogate_model(wide, "linear", variables = 1:20),
    "fewer `variables`" = surrogate_model(wide, "linear", variables = 1:3)
  )
})

test_that("advice on comparing results works", {
  result <- model_parts(explainer, variables = c("a", "b"), seed = 1)
  expect_advice(
    test_difference(result),
    "two `variables`" = test_difference(result, variables = c("a", "b")),
    "a second result" = test_difference(result, model_parts(explainer))
  )
  several <- model_parts(explainer, c("rmse", "mae"), seed = 1)
  expect_advice(
    test_difference(several, variables = c("a", "b")),
    "Pick one" = test_difference(several[[1]], variables = c("a", "b"))
  )
  saved <- readRDS(test_path("fixtures", "saved-format-1.rds"))
  expect_advice(
    test_difference(saved$results$parts, variables = 1:2),
    "run it again" = test_difference(model_parts(saved$explainers$lm), variables = 1:2)
  )
  expect_advice(confint(result, "c"), "mean \"a\"" = confint(result, "a"))
  expect_advice(test_difference(result, model_parts(explainer), variables = "c"))
})

test_that("advice on plots works", {
  result <- model_parts(explainer, seed = 1)
  expect_advice(
    plot(result, type = "heatmap"),
    "pairwise = TRUE" = plot(interaction_importance(explainer, pairwise = TRUE), type = "heatmap")
  )
  many <- model_parts(explainer, by = rep_len(1:37, 60), variables = "a", B = 1, seed = 1)
  expect_advice(plot(many), "Subset them" = plot(many[36:37]))
  table <- summary(result)
  expect_advice(
    plot(rbind(table, table)),
    "its own label" = plot(rbind(`$<-`(table, "label", "one"), `$<-`(table, "label", "two")))
  )
  shap <- shap_values(explainer)
  expect_advice(plot(shap, row = 2), "waterfall" = plot(shap, "waterfall", row = 2))
  expect_advice(plot(shap, colour = "b"), "dependence" = plot(shap, "dependence", colour = "b"))
  expect_advice(plot(model_effects(explainer, "a"), variables = "b"))
})
