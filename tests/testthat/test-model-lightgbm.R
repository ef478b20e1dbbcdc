x <- as.matrix(iris[2:4])
classes <- as.integer(iris$Species) - 1
train <- function(y, ..., init_score = NULL, init_model = NULL) {
  rows <- lightgbm::lgb.Dataset(x, label = y, init_score = init_score, free_raw_data = FALSE)
  settings <- list(verbose = -1, num_threads = 1, ...)
  lightgbm::lgb.train(settings, rows, 5, init_model = init_model, verbose = -1)
}

test_that("lightgbm's link and an offset give the predictions of training", {
  binary <- as.numeric(classes == 1)
  cases <- list(
    list(iris[[1]], objective = "regression"),
    list(iris[[1]], objective = "regression", reg_sqrt = TRUE),
    list(iris[[1]], objective = "tweedie"),
    list(classes, objective = "poisson"),
    list(binary, objective = "binary", sigmoid = 0.5),
    list(binary, objective = "cross_entropy"),
    list(binary, objective = "cross_entropy_lambda"),
    list(classes, objective = "multiclass", num_class = 3),
    list(classes, objective = "multiclassova", num_class = 3)
  )
  for (case in cases) {
    offset <- drop(matrix(sin(seq_len(150 * (case$num_class %||% 1))), 150))
    model <- do.call(train, c(case, list(init_score = offset)))
    adapter <- model_adapter(model)
    link <- adapter$offset$link(model, x)
    # Only the scores that lightgbm keeps of its training rows hold the offset.
    own <- model$.__enclos_env__$private$inner_predict(1L)
    expect_equal(as.vector(adapter$offset$inverse(link + offset)), as.vector(own))
    expect_equal(adapter$offset$inverse(link), predict(model, x))
    expect_equal(adapter$predict(model, x, type = "raw"), predict(model, x, type = "raw"))
    expect_true(adapter$lacks_offset(x))
  }
})

test_that("a lightgbm model that goes on from another lacks no offset", {
  first <- train(iris[[1]], objective = "regression")
  expect_false(model_adapter(first)$lacks_offset(x))
  second <- train(iris[[1]], objective = "regression", init_model = first)
  expect_false(model_adapter(second)$lacks_offset(x))
})

test_that("the flat predictions of lightgbm 3 are put in columns", {
  model <- train(classes, objective = "multiclass", num_class = 3)
  own <- predict(model, x)
  margins <- predict(model, x, type = "raw")
  method <- utils::getS3method("predict", "lgb.Booster")
  withr::defer(registerS3method("predict", "lgb.Booster", method))
  registerS3method("predict", "lgb.Booster", function(object, data, rawscore = FALSE, ...) {
    as.vector(t(object$predict(data, rawscore = rawscore)))
  })
  expect_equal(model_adapter(model)$offset$link(model, x), margins)
  explainers <- list(
    as_explainer(model, x, classes),
    suppressWarnings(DALEX::explain(model, x, factor(classes), verbose = FALSE))
  )
  for (explainer in explainers) {
    found <- model_parts(explainer, "log_loss", B = 1, N = NULL, seed = 1)
    expect_equal(
      found$dropout_loss[found$variable == "_full_model_"][1],
      -mean(log(own[cbind(1:150, classes + 1)]))
    )
  }
})
