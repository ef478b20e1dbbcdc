without_part <- function(fit, path) {
  if (isS4(fit)) {
    return(`attr<-`(fit, path, NULL))
  }
  parts <- unclass(fit)
  parts[[path]] <- NULL
  `class<-`(parts, class(fit))
}

for (model in c("lm", "cv.glmnet", "ranger", "randomForest", "rpart", "gam", "svm", "ksvm")) {
  test_that(paste(model, "without any one of its parts gives the same losses or a classed error"), {
    case <- local_case(
      list(model = model, framework = "bare", task = "regression", container = "data frame")
    )
    run <- function(fit) {
      hushed(model_parts(as_explainer(fit, case$x, case$y), B = 1, seed = 1))$dropout_loss
    }
    fit <- case$model
    expected <- run(fit)
    paths <- if (isS4(fit)) {
      methods::slotNames(fit)
    } else {
      c(names(fit), lapply(names(fit$forest), function(name) c("forest", name)))
    }
    for (path in paths) {
      found <- tryCatch(run(without_part(fit, path)), modelparts_error = function(error) expected)
      expect_equal(found, expected, info = toString(path))
    }
  })
}

test_that("a booster without its handle or its settings is refused", {
  data <- toy()
  x <- numeric_features(data)
  reopened <- function(object) unserialize(serialize(object, NULL))
  trimmed <- fit_lightgbm(x, data$y, objective = "regression")
  trimmed$drop_raw()
  expect_fault(as_explainer(reopened(trimmed), x, data$y), "model")
  booster <- fit_xgboost(x, data$y)
  hollow <- structure(list(ptr = reopened(booster$ptr)), class = "xgb.Booster")
  expect_fault(as_explainer(hollow, x, data$y), "model")
  local_mocked_bindings(xgb.config = function(object) '{"learner":{}}', .package = "xgboost")
  expect_fault(as_explainer(booster, x, data$y), "model", "no objective")
})
