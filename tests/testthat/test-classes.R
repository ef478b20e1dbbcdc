data <- transform(toy(400), y = factor(y + seeded(rnorm(400), 5) > 2, labels = c("no", "yes")))
logistic <- glm(y ~ ., binomial, data)

full_of <- function(model, loss, data, ...) {
  full_loss(model_parts(as_explainer(model, data, "y", ...), loss, B = 1, seed = 1))
}

test_that("losses of classes follow the model's own rule, unless a cutoff is given", {
  loadNamespace("mlr3learners")
  costs <- list(loss = matrix(c(0, 10, 1, 0), 2))
  threshold <- tailor::adjust_probability_threshold(tailor::tailor(), 0.9)
  graph <- mlr3pipelines::concat_graphs(
    mlr3::lrn("classif.log_reg", predict_type = "prob"),
    mlr3pipelines::po("threshold", thresholds = 0.9)
  )
  tree <- parsnip::set_engine(parsnip::decision_tree("classification"), "rpart", parms = !!costs)
  cases <- list(
    list(fit_forest(data, cutoff = c(0.91, 0.09)), function(m) predict(m, data)),
    list(rpart::rpart(y ~ ., data, parms = costs), function(m) predict(m, data, type = "class")),
    list(parsnip::fit(tree, y ~ ., data), function(m) predict(m, data)[[1]]),
    list(
      parsnip::fit(workflows::workflow(y ~ ., parsnip::logistic_reg(), threshold), data),
      function(m) predict(m, data)[[1]]
    ),
    list(
      mlr3::as_learner(graph)$train(mlr3::as_task_classif(data, target = "y")),
      function(m) factor(m$predict_newdata(data)$response, levels(data$y))
    )
  )
  for (case in cases) {
    labels <- case[[2]](case[[1]])
    for (positive in c("no", "yes")) {
      explainer <- as_explainer(case[[1]], data, "y", positive = positive)
      losses <- list(
        "accuracy",
        "brier",
        builtin_loss("accuracy", cutoff = 0.5001),
        yardstick::sens
      )
      found <- vapply(model_parts(explainer, losses, B = 1, seed = 1), full_loss, 1)
      is_positive <- data$y == positive
      expected <- c(
        mean(labels == data$y),
        mean((is_positive - predict(explainer))^2),
        mean((predict(explainer) >= 0.5001) == is_positive),
        yardstick::sens_vec(data$y, labels)
      )
      expect_equal(unname(found), expected)
      expect_gt(abs(found[[1]] - found[[3]]), 0.01)
    }
  }
})

test_that("a result under a yardstick metric names no positive class", {
  explainer <- as_explainer(logistic, data, "y")
  text <- function(loss) {
    result <- model_parts(explainer, loss, B = 1)
    toString(utils::capture.output(print(result), print(summary(result))))
  }
  expect_match(text("one_minus_f1"), "positive class")
  expect_no_match(text(yardstick::sens), "positive class")
  expect_no_match(text(yardstick::f_meas), "positive class")
})

test_that("a yardstick metric gives what yardstick gives, with its own event level", {
  p <- fitted(logistic)
  seen <- data.frame(y = data$y, no = 1 - p, yes = p, class = cut(p, 0:2 / 2, levels(data$y)))
  second <- function(metric) yardstick::metric_tweak("second", metric, event_level = "second")
  costs <- data.frame(truth = c("yes", "no"), estimate = c("no", "yes"), cost = c(5, 1))
  cases <- list(
    class = yardstick::sens,
    class = second(yardstick::f_meas),
    no = yardstick::pr_auc,
    yes = second(yardstick::pr_auc),
    no = yardstick::mn_log_loss,
    no = yardstick::metric_tweak("cost", yardstick::classification_cost, costs = costs)
  )
  for (at in seq_along(cases)) {
    expected <- rlang::inject(cases[[at]](seen, y, !!rlang::sym(names(cases)[at])))$.estimate
    expect_equal(full_of(logistic, cases[[at]], data), expected)
    expect_equal(full_of(logistic, cases[[at]], data, positive = "no"), expected)
  }
})

test_that("a custom loss may be written for the labels, or for 0 and 1", {
  losses <- list(
    function(o, p) mean(((o == "yes") - p)^2),
    function(o, p) mean(((o == levels(o)[2]) - p)^2),
    function(o, p) mean((as.integer(o) - 1 - p)^2),
    function(o, p) mean((o - p)^2),
    function(o, p) mean((as.numeric(o) - p)^2),
    function(o, p) mean(ifelse(o == 1, 1 - p, p)^2)
  )
  for (loss in losses) {
    expect_equal(full_of(logistic, loss, data), mean(residuals(logistic, "response")^2))
  }
  hits <- function(o, p) mean(ifelse(p > 0.5, "yes", "no") == o)
  found <- suppressWarnings(full_of(logistic, hits, transform(data, y = as.character(y))))
  expect_equal(found, mean((fitted(logistic) > 0.5) == (data$y == "yes")))
})

test_that("predictions for the other class need `positive`", {
  x <- numeric_features(data)
  booster <- fit_xgboost(x, as.integer(data$y == "no"), objective = "binary:logistic")
  for (y in list(data$y, as.integer(data$y))) {
    expect_fault(as_explainer(booster, x, y), "positive", "which class")
    explainer <- as_explainer(booster, x, y, positive = y[data$y == "no"][1])
    expect_equal(predict(explainer), predict(booster, x), ignore_attr = TRUE)
    expect_identical(explainer$y, as.double(data$y == "no"))
  }
})

test_that("every summary names the positive class", {
  explainer <- as_explainer(logistic, data, "y")
  fit <- function(data, y) glm(y ~ ., binomial, data)
  for (result in list(
    model_parts(explainer),
    shap_values(explainer),
    intrinsic_importance(explainer),
    cv_importance(fit, data, "y", B = 1),
    drop_column_importance(fit, data, "y", folds = 2),
    null_importance(fit, data, "y", refits = 2, B = 1)
  )) {
    expect_output(print(summary(result)), "positive class is \"yes\"")
  }
})

test_that("rows of one class are scored by a loss that does not need two", {
  for (class in levels(data$y)) {
    rows <- data[data$y == class, ]
    p <- fitted(logistic)[data$y == class]
    expected <- -mean(log(if (class == "yes") p else 1 - p))
    for (y in list(rows$y, as.character(rows$y), as.integer(rows$y) - 1)) {
      expect_equal(full_of(logistic, "log_loss", `$<-`(rows, "y", y)), expected)
    }
    expect_fault(full_of(logistic, NULL, rows), "target", "only one")
  }
})

test_that("DALEX's functions accept our explainers", {
  for (explainer in list(toy_explainer(), as_explainer(logistic, data, "y"))) {
    row <- explainer$data[1, ]
    residuals <- explainer$y - predict(explainer)
    expect_equal(DALEX::model_diagnostics(explainer)$residuals, residuals)
    expect_equal(DALEX::model_performance(explainer)$residuals$diff, residuals)
    expect_equal(tail(DALEX::predict_parts(explainer, row)$cumulative, 1), predict(explainer, row))
    expect_s3_class(DALEX::predict_profile(explainer, row), "predict_profile")
    expect_s3_class(DALEX::model_profile(explainer, "a"), "model_profile")
    expect_s3_class(
      suppressWarnings(DALEX::predict_diagnostics(explainer, row)),
      "predict_diagnostics"
    )
    expect_s3_class(model_parts(DALEX::update_label(explainer, "new", FALSE)), "modelparts")
  }
})

test_that("a formula that names the modelled class is believed, however weak the model", {
  data <- toy()
  data$y <- seeded(factor(sample(c("bad", "good"), nrow(data), TRUE, c(0.3, 0.7))))
  for (formula in c(y == "bad" ~ a, I(y != "good") ~ a, ifelse(y == "bad", 1, 0) ~ a)) {
    model <- glm(formula, binomial, data)
    explainer <- as_explainer(model, data, "y")
    expect_identical(explainer$positive, "bad")
    found <- model_parts(explainer, "brier", B = 1)$dropout_loss[1]
    expect_equal(found, mean((fitted(model) - (data$y == "bad"))^2))
  }
})

test_that("refits take a loss for 0 and 1, or for the labels", {
  data <- toy_classes(factor(c("no", "yes")))
  fit <- function(data, y) glm(y ~ ., binomial, data)
  losses <- list(
    function(observed, predicted) mean(((observed == 1) - predicted)^2),
    function(observed, predicted) mean((observed - predicted)^2),
    function(observed, predicted) mean(((observed == "yes") - predicted)^2)
  )
  for (method in c(cv_importance, drop_column_importance)) {
    run <- function(loss) method(fit, data, "y", loss_function = loss, seed = 1)$importance
    for (loss in losses) {
      expect_equal(run(loss), run("brier"))
    }
  }
})
