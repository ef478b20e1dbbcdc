# What tidymodels and mlr3 users can hand to as_explainer() as it is.

test_that("last_fit() gives its workflow, its test rows and its outcome", {
  data <- role_data()
  split <- withr::with_seed(1, rsample::initial_split(data))
  result <- tune::last_fit(role_workflow(data), split)
  explainer <- as_explainer(result)
  test <- rsample::testing(split)
  expect_named(explainer$data, c("a", "b", "c"))
  expect_true(explainer$held_out)
  expect_equal(explainer$weights, as.double(test$n))
  found <- model_parts(explainer, N = NULL, seed = 1)
  metrics <- tune::collect_metrics(result)
  expect_equal(found$dropout_loss[1], metrics$.estimate[metrics$.metric == "rmse"])
  expect_identical(attr(found, "route"), "direct")
  train <- rsample::training(split)
  plain <- lm(y ~ a + b + c, train, weights = as.double(n))
  by_hand <- as_explainer(plain, test[c("a", "b", "c")], test$y, weights = as.double(test$n))
  expect_equal(summary(found)[1:4], summary(model_parts(by_hand, N = NULL, seed = 1))[1:4])
  expect_null(as_explainer(result, train)$held_out)
  formula <- workflows::workflow(y ~ a + b, parsnip::linear_reg())
  expect_named(as_explainer(tune::last_fit(formula, split))$data, c("a", "b"))
  resampled <- tune::fit_resamples(formula, withr::with_seed(1, rsample::vfold_cv(data, 2)))
  expect_error(as_explainer(resampled), "last_fit", class = "modelparts_error_model")
})

test_that("a recipe may transform the outcome without skipping, as tune allows", {
  data <- transform(role_data()[c("a", "b", "y")], y = exp(y / 3))
  split <- withr::with_seed(1, rsample::initial_split(data))
  logged <- recipes::step_log(recipes::recipe(y ~ ., data), "y")
  explain <- function(recipe) {
    as_explainer(tune::last_fit(workflows::workflow(recipe, parsnip::linear_reg()), split))
  }
  test <- rsample::testing(split)
  by_hand <- as_explainer(lm(log(y) ~ ., rsample::training(split)), test[1:2], log(test$y))
  expected <- model_parts(by_hand, seed = 1)$dropout_loss
  for (engine in c("auto", "predict")) {
    expect_equal(model_parts(explain(logged), seed = 1, engine = engine)$dropout_loss, expected)
  }
  leaking <- recipes::step_mutate(recipes::recipe(y ~ ., data), a = a * y)
  expect_error(model_parts(explain(leaking)), class = "modelparts_error")
})

test_that("a grouped last_fit() asks for its groups", {
  data <- transform(role_data()[c("a", "y")], group = rep(1:40, 3))
  split <- withr::with_seed(1, rsample::group_initial_split(data, "group"))
  result <- tune::last_fit(workflows::workflow(y ~ a, parsnip::linear_reg()), split)
  expect_message(as_explainer(result), class = "modelparts_note_cluster")
  expect_equal(as_explainer(result, cluster = "group")$cluster, rsample::testing(split)$group)
})

test_that("importance weights and the outcome's column are understood", {
  data <- role_data(hardhat::importance_weights)
  explainer <- as_explainer(parsnip::fit(role_workflow(data), data), data)
  expect_named(explainer$data, c("a", "b", "c"))
  expect_null(explainer$weights)
  expect_equal(explainer$y, data$y)
  data <- role_data()[c("a", "b", "n", "y")]
  weighted <- workflows::add_case_weights(workflows::workflow(y ~ ., parsnip::linear_reg()), n)
  explainer <- as_explainer(parsnip::fit(weighted, data), data)
  expect_named(explainer$data, c("a", "b"))
  expect_equal(explainer$weights, as.double(data$n))
  model <- parsnip::fit(parsnip::linear_reg(), y ~ a, data)
  expect_equal(as_explainer(model, data[c("a", "y")])$y, data$y)
  expect_null(as_explainer(model, data["a"])$y)
  expect_error(as_explainer(model), "is required")
})

test_that("no method lists a column with a role, whether the predictions need it or not", {
  data <- role_data()
  idle <- parsnip::fit(role_workflow(data), data)
  reading <- parsnip::fit(role_workflow(data, reads_size = TRUE), data)
  own <- function(model, newdata) predict(model, newdata)$.pred
  explainers <- list(
    as_explainer(idle, data),
    as_explainer(reading, data),
    as_explainer(reading, data, predict_function = own)
  )
  variables <- c("a", "b", "c")
  for (explainer in explainers) {
    explainer <- unserialize(serialize(explainer, NULL))
    expected <- predict(explainer$model, data)$.pred
    expect_equal(predict(explainer, data[9:1, ]), expected[9:1])
    listed <- function(result) expect_setequal(summary(result)$variable, variables)
    listed(model_parts(explainer, B = 2, seed = 1))
    listed(model_parts(explainer, B = 2, conditional = TRUE, seed = 1))
    listed(sage_importance(explainer, seed = 1))
    listed(intrinsic_importance(explainer))
    shap <- shap_values(explainer, data[1:2, ], seed = 1)
    listed(shap)
    expect_setequal(unlist(correlated_groups(explainer)), variables)
    expect_setequal(model_effects(explainer)$variable, variables)
    shown <- capture.output(
      print(interaction_importance(explainer, N = 20, seed = 1)),
      print(lime_values(explainer, data[1, ], seed = 1)),
      print(surrogate_model(explainer))
    )
    expect_no_match(shown, "\\b(id|size|site)\\b")
    expect_length(model_parts(explainer, by = "site", B = 1, seed = 1), 2)
    theirs <- DALEX::model_parts(explainer, B = 1, N = NULL, variables = "a")
    expect_equal(theirs$dropout_loss[1], sqrt(mean((data$y - expected)^2)))
  }
})

test_that("a column with a role that the recipe reads stays with its row", {
  data <- role_data()[1:30, ]
  model <- parsnip::fit(role_workflow(data, reads_size = TRUE), data)
  explainer <- as_explainer(model, data, weights = rep(1, 30))
  pairs <- subset(expand.grid(row = 1:30, donor = 1:30), row != donor)
  mixed <- data[pairs$row, ]
  mixed$a <- data$a[pairs$donor]
  found <- model_parts(explainer, "mse", B = Inf, variables = "a")
  expect_equal(found$dropout_loss[2], mean((mixed$y - predict(model, mixed)$.pred)^2))
  expect_error(shap_values(explainer, data[1, c("a", "b", "c")]), "size")
  expect_error(as_explainer(model, data[names(data) != "size"]), "size")
})

test_that("a task gives its target, roles, weights and labels, also to a resampled learner", {
  task <- role_task()
  graph <- mlr3::as_learner(mlr3pipelines::`%>>%`(mlr3pipelines::po("scale"), rpart_learner()))
  for (learner in list(rpart_learner(), graph, rpart_tuner())) {
    result <- quietly(mlr3::resample(task, learner, mlr3::rsmp("cv", folds = 2), TRUE))
    stored <- result$score()$learner[[2]]
    explainer <- as_explainer(stored, result)
    expect_null(stored$state$train_task)
    expect_named(explainer$data, c("a", "b", "c"))
    expect_identical(explainer$labels, c(a = "Age"))
    expect_length(explainer$cluster, nrow(explainer$data))
    found <- model_parts(explainer, "mse", N = NULL, seed = 1)
    expect_equal(found$dropout_loss[1], result$score(mlr3::msr("regr.mse"))$regr.mse[2])
    expect_identical(attr(found, "engine"), "native")
    expect_equal(predict(as_explainer(stored, task)), stored$predict(task)$response)
    expect_error(as_explainer(stored, role_data(), "y"), "Task", class = "modelparts_error_model")
    expect_error(as_explainer(result), "Pick one")
  }
  expect_error(as_explainer(rpart_learner()$train(task), result), "none of")
  holdout <- function(...) {
    quietly(mlr3::resample(task, rpart_learner(), mlr3::rsmp("holdout"), ...))
  }
  expect_true(as_explainer(holdout(store_models = TRUE))$held_out)
  expect_error(as_explainer(holdout()), "store_models")
})

test_that("an AutoTuner gives probabilities through the engine, and is left as it was", {
  data <- data.frame(role_data()[c("a", "b")], y = factor(role_data()$y > 0))
  task <- mlr3::as_task_classif(data, target = "y")
  tuner <- function() rpart_tuner("classif")
  graph <- mlr3::as_learner(mlr3pipelines::`%>>%`(mlr3pipelines::po("scale"), tuner()))
  for (learner in list(tuner(), graph)) {
    quietly(learner$train(task))
    is_graph <- inherits(learner, "GraphLearner")
    inner <- if (is_graph) learner$model[[2]]$model$learner else learner$learner
    untrained <- (if (is_graph) {
      learner$graph$pipeops[[2]]$learner
    } else {
      learner
    })$instance_args$learner
    explainer <- as_explainer(learner, data)
    rows <- if (is_graph) as.data.frame(scale(data[1:2])) else data
    expect_equal(predict(explainer), unname(predict(inner$model, rows)[, explainer$positive]))
    found <- model_parts(explainer, seed = 1)
    expect_identical(attr(found, "route"), if (is_graph) "through" else "direct")
    expect_equal(
      found$dropout_loss,
      model_parts(explainer, seed = 1, engine = "predict")$dropout_loss
    )
    for (part in list(learner, inner, untrained)) {
      expect_identical(part$predict_type, "response")
    }
  }
})

test_that("keep_raw_permutations changes nothing, as in DALEX", {
  explainer <- as_explainer(lm(mpg ~ wt + hp, mtcars), mtcars[c("wt", "hp")], mtcars$mpg)
  for (keep in c(TRUE, FALSE)) {
    run <- function(method) withr::with_seed(1, method(explainer, keep_raw_permutations = keep))
    expect_equal(run(model_parts)$dropout_loss, run(DALEX::model_parts)$dropout_loss)
  }
  expect_error(model_parts(explainer, keep_raw_permutations = "a"), "keep_raw_permutations")
})
