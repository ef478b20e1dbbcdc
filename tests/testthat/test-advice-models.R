data <- toy(60)
x <- features(data)
strings <- transform(data, g = as.character(g))
# Rows that lack a level, and have forgotten it.
part <- data[data$g == "p", ]
forgetful <- droplevels(part)

test_that("advice on the levels that a forest needs works", {
  forest <- fit_forest(strings)
  as_factor <- function() as_explainer(forest, part, "y")
  expected <- predict(forest, strings)[data$g == "p"]
  expect_advice(
    as_explainer(forest, strings[data$g == "p", ], "y"),
    "the sorted strings" = expect_predicts(as_factor(), expected)
  )
  expect_advice(
    as_explainer(forest, forgetful, "y"),
    "all the levels" = expect_predicts(as_factor(), expected)
  )
  ranked <- transform(data, g = as.ordered(g))
  of_ranks <- fit_forest(ranked)
  expect_advice(
    as_explainer(of_ranks, data, "y"),
    "an ordered factor" = expect_predicts(as_explainer(of_ranks, ranked), predict(of_ranks, ranked))
  )
  spec <- parsnip::rand_forest("regression", "randomForest", trees = 5)
  in_workflow <- function(data) {
    as_explainer(parsnip::fit(workflows::workflow(y ~ ., spec), data), data)
  }
  expect_advice(in_workflow(strings), "Make such columns factors" = in_workflow(data))
  # Older versions of ranger keep no levels.
  old <- fit_ranger(data)
  old$forest$covariate.levels <- NULL
  expect_advice(
    as_explainer(old, strings, "y"),
    "all the levels" = expect_predicts(as_explainer(old, data, "y"), predict(old, data)$predictions)
  )
})

test_that("advice on the levels that other models need works", {
  strong <- transform(data, y = y + 3 * (g == "q"))
  earth <- earth::earth(x, strong$y)
  expect_advice(
    as_explainer(earth, droplevels(x[x$g != "r", ])),
    "all the levels" = expect_predicts(
      as_explainer(earth, x[x$g != "r", ]),
      fitted(earth)[x$g != "r"]
    )
  )
  with_contrasts <- function(kind) {
    model <- withr::with_options(
      list(contrasts = c(kind, "contr.poly")),
      earth::earth(y ~ ., strong)
    )
    expect_predicts(as_explainer(model, strong), fitted(model))
  }
  expect_advice(
    with_contrasts("contr.sum"),
    "default contrasts" = with_contrasts("contr.treatment")
  )
  svm <- seeded(kernlab::ksvm(y ~ ., data))
  expect_advice(
    as_explainer(svm, transform(data, g = factor(g, labels = c("p", "other", "r"))), "y"),
    "all the levels" = expect_predicts(as_explainer(svm, data, "y"), kernlab::predict(svm, data))
  )
  booster <- xgboost::xgboost(x, data$y, nrounds = 2, nthreads = 1)
  expect_as_fitted <- function() expect_predicts(as_explainer(booster, x), predict(booster, x))
  expect_advice(as_explainer(booster, features(strings)), "as a factor" = expect_as_fitted())
  expect_advice(
    as_explainer(booster, transform(x, a = factor(a))),
    "Convert it to numbers" = expect_as_fitted()
  )
})

test_that("advice on a model that its package cannot predict from works", {
  expect_own <- function(model, data, f, y = NULL) {
    expect_predicts(as_explainer(model, data, y, predict_function = f), f(model, data))
  }
  gumbel <- mgcv::gam(list(y ~ a, ~1), mgcv::gumbls(), data)
  expect_advice(
    as_explainer(gumbel, x),
    "predict_function =" = expect_own(gumbel, x, function(m, d) predict(m, d)[, 1])
  )
  growth <- lme4::nlmer(
    circumference ~ SSlogis(age, Asym, xmid, scal) ~ Asym | Tree,
    Orange,
    start = c(Asym = 200, xmid = 725, scal = 350)
  )
  logistic <- function(m, d) with(as.list(lme4::fixef(m)), Asym * plogis(d$age, xmid, scal))
  ages <- data.frame(age = Orange$age, y = Orange$circumference)
  expect_advice(
    as_explainer(growth, ages, "y"),
    "predict_function =" = expect_own(growth, ages, logistic, "y")
  )
  states <- cbind(x, time = exp(data$y), id = 1:60, state = factor(rep(0:2, 20)))
  multistate <- survival::coxph(survival::Surv(time, state) ~ a, states, id = id)
  expect_advice(
    as_explainer(multistate, x),
    "predict_function =" = expect_own(multistate, x, function(m, d) coef(m)[[1]] * d$a)
  )
  shifted <- nnet::multinom(y ~ a + offset(b), toy_classes(n = 60), trace = FALSE)
  chance <- function(m, d) plogis(coef(m)[[1]] + coef(m)[[2]] * d$a + d$b)
  expect_advice(
    model_adapter(shifted)$predict(shifted, x),
    "predict_function =" = expect_own(shifted, x, chance)
  )
})

test_that("advice on a damaged model works", {
  forest <- fit_ranger(data)
  run <- function(model) model_parts(as_explainer(model, data, "y"), B = 1)
  corrupt <- forest
  corrupt$forest$split.values[[1]] <- 1
  expect_advice(run(corrupt), "Fit the model again" = run(fit_ranger(data)))
  trimmed <- forest
  trimmed$forest$child.nodeIDs <- NULL
  expect_advice(run(trimmed), "Fit" = run(fit_ranger(data)))
  garbled <- fit_gbm(data)
  garbled$trees <- lapply(garbled$trees, function(tree) "trimmed")
  expect_advice(run(garbled), "Fit" = run(fit_gbm(data)))
})

test_that("advice on a model that the engine cannot read works", {
  predicting <- function(model, f) as_explainer(model, data, "y", predict_function = f)
  for (explainer in list(
    as_explainer(loess(y ~ a, data), data),
    predicting(lm(y ~ a, data), function(m, d) coef(m)[[2]] * d$a),
    predicting(lm(y ~ a, data), function(m, d) predict(m, d, se.fit = TRUE)$fit)
  )) {
    expect_advice(
      model_parts(explainer, engine = "native"),
      "engine = \"auto\"" = expect_equal(
        full_loss(model_parts(explainer, engine = "auto")),
        sqrt(mean((data$y - predict(explainer))^2))
      )
    )
  }
})

test_that("advice on the models of mlr3 works", {
  task <- mlr3::as_task_regr(data, "y", id = "toy")
  learner <- mlr3::lrn("regr.rpart")
  resampled <- function(...) seeded(mlr3::resample(task, learner, mlr3::rsmp("cv", folds = 2), ...))
  expect_advice(
    as_explainer(learner, task),
    "$train(task)" = as_explainer(learner$clone()$train(task), task)
  )
  result <- resampled(store_models = TRUE)
  first <- result$learners[[1]]
  expect_advice(
    as_explainer(resampled()$learners[[1]], task),
    "store_models = TRUE" = as_explainer(first, task)
  )
  expect_advice(
    as_explainer(first, data, "y"),
    "<Task>" = expect_predicts(as_explainer(first, task), predict(first$model, data)),
    "<ResampleResult>" = as_explainer(first, result)
  )
  expect_advice(
    as_explainer(result),
    "as_explainer(result$learners[[1]], result)" = expect_predicts(
      as_explainer(result$learners[[1]], result),
      result$predictions()[[1]]$response
    ),
    "cv_importance()" = cv_importance(learner, task, folds = result$resampling, B = 1)
  )
})

test_that("advice on the results of tidymodels works", {
  flow <- workflows::workflow(y ~ a + b, parsnip::linear_reg())
  folds <- seeded(rsample::vfold_cv(data, 2))
  split <- seeded(rsample::initial_split(data))
  resampled <- tune::fit_resamples(flow, folds)
  expect_advice(
    as_explainer(resampled),
    "tune::last_fit()" = as_explainer(tune::last_fit(flow, split)),
    "cv_importance()" = cv_importance(flow, folds = folds, B = 1)
  )
  expect_advice(
    cv_importance(resampled, data),
    "the workflow itself" = cv_importance(flow, data, folds = 2, B = 1),
    "tune::last_fit()" = {
      cv_importance(tune::extract_workflow(tune::last_fit(flow, split)), data, folds = 2, B = 1)
    },
    "save_workflow = TRUE" = {
      kept <- tune::fit_resamples(
        flow,
        folds,
        control = tune::control_resamples(save_workflow = TRUE)
      )
      cv_importance(tune::extract_workflow(kept), data, folds = 2, B = 1)
    }
  )
  broken <- workflows::workflow(y ~ absent, parsnip::linear_reg())
  failed <- suppressMessages(suppressWarnings(tune::last_fit(broken, split)))
  expect_advice(
    as_explainer(failed),
    "tune::show_notes()" = expect_output(tune::show_notes(failed), "absent")
  )
  grouped <- seeded(rsample::group_initial_split(cbind(data, id = rep(1:20, 3)), "id"))
  last <- tune::last_fit(flow, grouped)
  expect_advice(as_explainer(last), "as `cluster`" = as_explainer(last, cluster = "id"))
})
