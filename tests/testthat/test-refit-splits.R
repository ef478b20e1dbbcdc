# Folds that are given with their training rows.

timed_data <- function(n_rows = 200) {
  withr::local_seed(1)
  data <- data.frame(t = seq_len(n_rows), x = rnorm(n_rows))
  data$y <- data$x + rnorm(n_rows)
  data
}

plain_lm <- function(data, y) lm(y ~ ., data)

# The rows that each refit is trained on, and the result's reason to give no intervals.
trained_on <- function(folds, data = timed_data(), method = cv_importance, ...) {
  seen <- list()
  fit <- function(data, y) {
    seen <<- c(seen, list(data$t))
    lm(y ~ x, data)
  }
  result <- method(fit, data, "y", folds = folds, variables = "x", seed = 1, ...)
  list(rows = unique(seen), withheld = details_of(result)[[1]]$withheld, result = result)
}

test_that("a rolling origin never trains on the future, in any of its forms", {
  origins <- rsample::rolling_origin(timed_data(), 80, 40, skip = 39)
  train <- list(1:80, 1:120, 1:160)
  test <- list(81:120, 121:160, 161:200)
  custom <- mlr3::rsmp("custom")
  custom$instantiate(mlr3::as_task_regr(timed_data(), target = "y"), train, test)
  forms <- list(
    origins,
    origins$splits,
    Map(list, train = train, test = test),
    list(test = test, train = train),
    custom
  )
  for (folds in forms) {
    for (method in list(cv_importance, drop_column_importance)) {
      found <- trained_on(folds, method = method)
      expect_identical(found$rows, train)
      expect_match(found$withheld, "forward in time")
    }
  }
  expect_identical(trained_on(origins, NULL)$rows, train)
  expect_error(trained_on(origins, timed_data()[200:1, ]), "differ in")
  expect_error(trained_on(origins, timed_data(201)), "200 rows")
  expect_error(trained_on(custom, timed_data(201)), "other rows")
  expect_error(cv_importance(plain_lm, origins, "y"), "by name")
})

test_that("the importance is that of a plain loop over bootstrap samples", {
  data <- timed_data(60)[c("x", "y")]
  samples <- withr::with_seed(1, rsample::bootstraps(data, 3, apparent = TRUE))
  rise <- function(split) {
    test <- rsample::assessment(split)
    predicted <- predict(lm(y ~ x, rsample::analysis(split)), test)
    errors <- outer(test$y, predicted, `-`)^2
    mean(errors[row(errors) != col(errors)]) - mean(diag(errors))
  }
  found <- cv_importance(plain_lm, y = "y", folds = samples, loss_function = "mse", B = Inf)
  expect_equal(found$importance, mean(vapply(samples$splits[1:3], rise, 1)))
})

test_that("copies of a row keep one value of a shuffled column", {
  seen <- list()
  fit <- function(data, y) {
    seen <<- c(seen, list(data))
    lm(y ~ x, data)
  }
  data <- timed_data()
  folds <- list(train = rep(1:50, 2), test = 101:150)
  drop_column_importance(fit, data, "y", folds = folds, variables = "x", seed = 1)
  expect_identical(seen[[2]]$x[1:50], seen[[2]]$x[51:100])
  expect_setequal(seen[[2]]$x, data$x[1:50])
  expect_false(identical(seen[[2]]$x, seen[[1]]$x))
})

test_that("rsample's folds give what their test rows do, and their groups are clusters", {
  data <- transform(timed_data(), group = rep(1:50, 4))
  folds <- withr::with_seed(1, rsample::group_vfold_cv(data, "group", v = 4))
  tests <- lapply(folds$splits, rsample::complement)
  expect_equal(trained_on(folds, data), trained_on(tests, data, cluster = data$group))
  expect_null(trained_on(folds, data)$withheld)
  expect_match(trained_on(folds$splits, data)$withheld, "groups as cluster")
  parts <- withr::with_seed(1, rsample::initial_validation_split(data))
  for (single in list(rsample::validation_set(parts), folds$splits[[1]])) {
    expect_match(trained_on(single, NULL)$withheld, "one split")
  }
})

test_that("an mlr3 resampling is instantiated on a copy, and follows a task's row ids", {
  resampling <- mlr3::rsmp("cv", folds = 4)
  found <- trained_on(resampling, cluster = rep(1:50, 4))
  expect_false(resampling$is_instantiated)
  expect_identical(trained_on(resampling, cluster = rep(1:50, 4))$rows, found$rows)
  expect_null(found$withheld)
  task <- mlr3::as_task_regr(timed_data(), target = "y")$filter(51:200)
  withr::with_seed(1, resampling$instantiate(task))
  expect_identical(trained_on(resampling, task)$rows, lapply(1:4, resampling$train_set))
  expect_error(trained_on(mlr3::rsmp("insample")), "its own test rows")
})

test_that("given rows are those before any with a missing target are left out", {
  data <- timed_data()
  data$y[3] <- NA
  expect_warning(found <- trained_on(list(train = 1:90, test = 120:160), data), "Left out")
  expect_identical(found$rows, list(c(1:2, 4:90)))
  same <- list(list(train = 101:200, test = 1:50), list(train = 200:101, test = 51:100))
  expect_match(trained_on(same)$withheld, "same rows")
  expect_error(trained_on(list(train = 1:300, test = 1:5)), "positive row numbers")
})

test_that("the variance between refits is scaled as for a jackknife or a bootstrap", {
  study <- list(data = timed_data())
  test <- unname(split(1:200, 1:5))
  reversed <- lapply(test, function(rows) rev(setdiff(1:200, rows)))
  expect_equal(training_multiple(list(test = test, train = reversed), study), 4^2 / 5)
  drawn <- withr::with_seed(1, replicate(200, sample(200, replace = TRUE), simplify = FALSE))
  expect_equal(training_multiple(list(test = drawn, train = drawn), study), 1, tolerance = 0.03)
})

test_that("caret's lists of training rows are never taken for test rows", {
  data <- timed_data()
  n_rows <- nrow(data)
  for (index in seeded(list(
    caret::createMultiFolds(data$y, k = 4, times = 2),
    caret::groupKFold(rep_len(1:9, n_rows), 3),
    caret::createDataPartition(data$y, p = 0.4),
    caret::createTimeSlices(data$y, 50, skip = 60)$train,
    caret::createResample(data$y, 2)
  ))) {
    expect_fault(trained_on(index), "argument", "list\\(train = \\)")
    expect_identical(trained_on(list(train = index))$rows, unname(index))
  }
  tests <- seeded(caret::createFolds(data$y, 2))
  expect_identical(trained_on(tests)$rows, unname(rev(tests)))
  expect_identical(trained_on(list(test = list(1:150)))$rows, list(151:n_rows))
})
