# Workflows, specifications and learners as `fit`, each against a function that does the same.

same_numbers <- function(found, expected, ...) {
  expect_equal(found[1:6], expected[1:6], ignore_attr = TRUE, ...)
}

refit_methods <- list(
  function(...) cv_importance(..., folds = 3, B = 2, seed = 1),
  function(...) drop_column_importance(..., folds = 2, seed = 1),
  function(...) drop_column_importance(..., folds = 2, remove = TRUE, seed = 1),
  function(...) null_importance(..., refits = 3, B = 1, seed = 1)
)

weighted_lm <- function(data, y, weights) lm(y ~ ., data, weights = weights)

test_that("a workflow is refitted with its roles and weights", {
  data <- role_data()
  workflow <- role_workflow(data)
  for (method in refit_methods) {
    expected <- method(weighted_lm, data[c("a", "b", "c")], data$y, weights = as.double(data$n))
    same_numbers(method(workflow, data), expected)
  }
  method <- refit_methods[[1]]
  same_numbers(method(parsnip::fit(workflow, data), data, "y"), method(workflow, data, data$y))
  same_numbers(method(workflow, data, cluster = "id"), method(workflow, data, cluster = 1:120))
  data <- role_data(hardhat::importance_weights)
  weights <- stats::setNames(as.double(data$n), data$a)
  for_fit <- function(data, y) lm(y ~ ., data, weights = weights[as.character(a)])
  same_numbers(method(role_workflow(data), data), method(for_fit, data[c("a", "b", "c")], data$y))
})

test_that("a refit's recipe reads a column with a role from each row", {
  data <- role_data()
  variables <- c("a", "b", "c")
  centred <- function(data, y, weights) {
    center <- weighted.mean(data$a, weights)
    lm(y ~ I((a - center) * size) + b + c, data, weights = weights)
  }
  for (method in refit_methods[1:2]) {
    same_numbers(
      method(role_workflow(data, reads_size = TRUE), data),
      method(
        centred,
        data[c(variables, "size")],
        data$y,
        weights = as.double(data$n),
        variables = variables
      )
    )
  }
})

test_that("a workflow's transformed outcome is scored on the model's scale", {
  data <- transform(role_data()[c("a", "b", "y")], y = exp(y / 3))
  recipe <- recipes::step_log(recipes::recipe(y ~ ., data), "y", skip = TRUE)
  for (method in refit_methods[-3]) {
    expected <- method(function(data, y) lm(y ~ ., data), data[1:2], log(data$y))
    for (preprocessor in list(recipe, log(y) ~ .)) {
      same_numbers(method(workflows::workflow(preprocessor, parsnip::linear_reg()), data), expected)
    }
  }
})

test_that("a specification and a learner are fitted to all columns, with the weights", {
  data <- role_data(as.double)[c("a", "b", "site", "n", "y")]
  needs("mlr3learners")
  loadNamespace("mlr3learners")
  learner <- mlr3::lrn("regr.lm")
  for (method in refit_methods) {
    expected <- method(weighted_lm, data, "y", weights = "n")
    same_numbers(method(parsnip::linear_reg(), data, "y", weights = "n"), expected)
    same_numbers(method(learner, data, "y", weights = "n"), expected)
  }
  expect_null(learner$state)
  method <- refit_methods[[1]]
  matrix <- as.matrix(data[1:2])
  classes <- as.integer(data$y > 0)
  expected <- method(function(data, y) glm(y ~ ., binomial, data), data[1:2], classes)
  same_numbers(method(parsnip::logistic_reg(), matrix, classes), expected)
  same_numbers(method(mlr3::lrn("classif.log_reg"), data[1:2], classes), expected)
})

test_that("a learner takes haven's columns, and a validation split leaves out its test rows", {
  data <- role_data()[c("a", "b", "y")]
  coded <- transform(data, a = haven::labelled(a, c(none = 0)), y = haven::labelled(y))
  refit <- function(data) cv_importance(rpart_learner(), data, "y", seed = 1)
  same_numbers(refit(coded), refit(data))
  split <- withr::with_seed(1, rsample::initial_validation_split(data))
  rows <- rbind(rsample::training(split), rsample::validation(split))
  fit <- function(data, y) lm(y ~ ., data)
  folds <- list(train = 1:72, test = 73:96)
  same_numbers(
    cv_importance(fit, y = "y", folds = split, seed = 1),
    cv_importance(fit, rows, "y", folds = folds, seed = 1)
  )
  expect_error(
    null_importance(fit, data, "y", holdout = split),
    class = "modelparts_error_argument"
  )
})

test_that("a task gives a learner its roles, and an AutoTuner is tuned in each refit", {
  task <- role_task()
  data <- as.data.frame(task$data(cols = c("a", "b", "c", "y", "n", "group", "fit_weights")))
  own <- stats::setNames(data$fit_weights, data$a)
  fit <- function(data, y, weights) {
    rpart::rpart(y ~ ., data, weights = own[as.character(a)], xval = 0)
  }
  method <- refit_methods[[1]]
  found <- method(rpart_learner(), task)
  same_numbers(found, method(fit, data[1:6], "y", weights = "n", cluster = "group"))
  expect_identical(details_of(found)[[1]]$labels, c(a = "Age"))
  tuner <- rpart_tuner()
  by_hand <- function(data, y) {
    tuner$clone(deep = TRUE)$train(mlr3::as_task_regr(cbind(data, y), target = "y"))
  }
  quietly(same_numbers(method(tuner, data[1:4], "y"), method(by_hand, data[1:4], "y")))
  expect_null(tuner$state)
})

test_that("a task's offset reaches a learner and a function", {
  needs("mlr3learners")
  loadNamespace("mlr3learners")
  data <- role_data()[c("a", "b", "size", "y")]
  task <- mlr3::as_task_regr(data, target = "y")$set_col_roles("size", "offset")
  method <- refit_methods[[1]]
  expected <- method(function(data, y) lm(y ~ ., data), data[1:2], data$y - data$size)
  same_numbers(method(mlr3::lrn("regr.lm"), task), expected)
  expect_error(method(parsnip::linear_reg(), task), class = "modelparts_error_offset")
})

test_that("what cannot be refitted is refused with advice", {
  data <- role_data()[c("a", "b", "y")]
  recipe <- recipes::recipe(y ~ ., data)
  refuses <- function(fit, advice, ...) expect_error(cv_importance(fit, data, ...), advice)
  refuses(parsnip::linear_reg(penalty = hardhat::tune()), "finalize_", "y")
  open <- recipes::step_poly(recipe, "a", degree = hardhat::tune())
  refuses(workflows::workflow(open, parsnip::linear_reg()), "finalize_")
  refuses(workflows::workflow(recipe), "needs a model")
  refuses(rpart_learner(cp = paradox::to_tune(0, 1)), "auto_tuner", "y")
  refuses(parsnip::linear_reg(), "is required")
  refuses(lm(y ~ a, data), "workflow", "y")
  for (naming in list(recipes::step_center(recipe, "b"), y ~ a + b)) {
    workflow <- workflows::workflow(naming, parsnip::linear_reg())
    expect_error(drop_column_importance(workflow, data, remove = TRUE), "remove = FALSE")
  }
})

test_that("workers get what a workflow's or a learner's code needs", {
  needs("future")
  data <- role_data()
  rlang::local_bindings(squash = function(x) tanh(x), n_degrees = 2, .env = globalenv())
  code <- rlang::new_quosure(quote(squash(b) * n_degrees), globalenv())
  workflow <- role_workflow(data)
  recipe <- recipes::step_mutate(workflows::extract_preprocessor(workflow), b = !!code)
  workflow <- workflows::update_recipe(workflow, recipe)
  run <- function() {
    list(refit_methods[[1]](workflow, data), refit_methods[[1]](rpart_learner(), role_task()))
  }
  expected <- run()
  plan <- future::plan(future::multisession, workers = 2)
  withr::defer(future::plan(plan))
  expect_equal(run(), expected)
})

test_that("results of refits carry labels", {
  data <- role_data()[c("a", "b", "c", "y")]
  data$a <- structure(data$a, label = "Age")
  fit <- function(data, y) lm(y ~ ., data)
  for (method in refit_methods) {
    found <- method(fit, data, "y", labels = c(b = "Bulk"), variables = list(c("a", "b"), "c"))
    expect_identical(details_of(found)[[1]]$labels, c(b = "Bulk", a = "Age", "a; b" = "Age + Bulk"))
  }
  expect_error(cv_importance(fit, data, "y", labels = "Age"), "labels")
})
