test_that("effects and Shapley values need no target, and one row is a background", {
  fit <- lm(mpg ~ wt + hp, mtcars)
  x <- mtcars[c("wt", "hp")]
  against <- function(centre) coef(fit)[-1] * (unlist(x[5, ]) - unlist(centre))
  for (engine in c("auto", "predict")) {
    shap <- function(explainer) {
      shap_values(explainer, x[5, ], engine = engine, seed = 1)[1, names(x)]
    }
    expect_equal(shap(as_explainer(fit, x)), against(colMeans(x)))
    expect_equal(shap(as_explainer(fit, mtcars)), against(colMeans(x)))
    expect_equal(shap(as_explainer(fit, x[1, ])), against(x[1, ]))
    expect_equal(shap(as_explainer(fit, x[1, ], 21)), against(x[1, ]))
  }
  expect_equal(shap(as_explainer(fit, cbind(x, mpg = NA))), against(colMeans(x)))
  effects <- model_effects(as_explainer(fit, x[1, ]), "wt", grid = list(wt = 2:3))
  expect_equal(effects$effect, unname(predict(fit, data.frame(wt = 2:3, hp = 110))))
  expect_fault(model_parts(as_explainer(fit, x)), "explainer", "again with `y`")
  expect_fault(shap_values(as_explainer(fit, mtcars), x["wt"]), "data", "hp")
})

test_that("a classifier without a target is explained as with one", {
  for (labels in list(c("no", "yes"), c("u", "v", "w"))) {
    data <- toy_classes(factor(labels))
    x <- features(data)
    for (fit in list(
      fit_forest(data),
      fit_ranger(data, probability = TRUE),
      nnet::multinom(y ~ ., data, trace = FALSE)
    )) {
      for (positive in c(list(NULL), if (length(labels) == 2) "no")) {
        with <- as_explainer(fit, data, "y", positive = positive)
        without <- as_explainer(fit, x, positive = positive)
        expect_equal(predict(without), predict(with))
        expect_equal(
          predict(as_explainer(fit, cbind(x, y = "?"), positive = positive)),
          predict(with)
        )
        expect_equal(model_effects(without, "a"), model_effects(with, "a"))
        expect_equal(shap_values(without, x[1, ]), shap_values(with, x[1, ]))
      }
    }
  }
})

test_that("a model with a formula names its own outcome", {
  veteran <- survival::veteran[c("time", "status", "karno", "age")]
  y <- survival::Surv(veteran$time, veteran$status)
  formula <- survival::Surv(time, status) ~ karno + age
  expect_outcome <- function(fit, data, x, y) {
    expect_equal(
      model_parts(as_explainer(fit, data), B = 1, seed = 1)$dropout_loss,
      model_parts(as_explainer(fit, x, y), B = 1, seed = 1)$dropout_loss
    )
  }
  for (fit in list(
    survival::coxph(formula, veteran),
    survival::survreg(formula, veteran),
    ranger::ranger(formula, veteran, num.trees = 20, seed = 1),
    rpart::rpart(formula, veteran),
    mgcv::gam(time ~ karno + age, mgcv::cox.ph(), veteran, weights = status)
  )) {
    expect_outcome(fit, veteran, veteran[3:4], y)
  }
  fit <- survival::survreg(formula, veteran)
  expect_equal(
    predict(as_explainer(fit, veteran, type = "regression")),
    predict(fit),
    ignore_attr = TRUE
  )
  cars <- mtcars[c("mpg", "wt")]
  expect_outcome(lm(log(mpg) ~ wt, cars), cars, cars["wt"], log(cars$mpg))
  expect_outcome(
    glm(mpg > 20 ~ wt, binomial, cars[-(1:2), ] + 0:2) |> suppressWarnings(),
    cars,
    cars["wt"],
    cars$mpg > 20
  )
})

test_that("new rows and grids may hold a level that only the explainer's rows lack", {
  data <- toy()
  fit <- lm(y ~ a + g, data)
  explainer <- as_explainer(fit, droplevels(data[data$g == "q", ]), "y")
  row <- data[data$g == "r", ][1, ]
  expect_equal(shap_values(explainer, row)[1, "g"], unname(diff(coef(fit)[3:4])))
  expect_equal(
    diff(model_effects(explainer, "g", grid = list(g = c("p", "r")))$effect),
    coef(fit)[[4]]
  )
})

test_that("a level that the model never saw is named", {
  data <- transform(toy(), g = as.character(g))
  new <- transform(data, g = replace(g, 7, "other"))
  expect_named_level <- function(code) {
    expect_warning(code, "other", class = "modelparts_warning_levels")
  }
  for (fit in list(fit_ranger(data), fit_gbm(transform(data, g = factor(g))))) {
    expect_named_level(explainer <- as_explainer(fit, new, "y"))
    expect_named_level(model_parts(explainer))
  }
  explainer <- expect_no_warning(as_explainer(fit_ranger(data), data, "y"))
  expect_named_level(shap_values(explainer, new[7, ]))
  expect_named_level(model_effects(explainer, "g", grid = list(g = "other")))
})
