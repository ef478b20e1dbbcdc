data <- toy()

# The error is R's own, in the current language.
run_out_of_time <- function() {
  on.exit(setTimeLimit())
  setTimeLimit(elapsed = 0.001, transient = TRUE)
  repeat {
    sum(1:10)
  }
}

failing_once <- function(at, fault) {
  n_calls <- 0
  function(model, newdata) {
    n_calls <<- n_calls + 1
    if (n_calls == at) {
      fault()
    }
    predict(model, newdata)
  }
}

test_that("running out of time or memory ends a call, whichever prediction it strikes", {
  methods <- list(
    function(f) model_parts(toy_explainer(data, predict_function = f), B = 2, engine = "predict"),
    function(f) model_parts(toy_explainer(data, predict_function = f, held_out = NULL), B = 2),
    function(f) model_parts(toy_explainer(data, predict_function = f), B = 2, conditional = TRUE),
    function(f) {
      fit <- function(data, y) lm(y ~ ., cbind(data, y))
      cv_importance(fit, data, "y", folds = 2, B = 1, predict_function = f)
    }
  )
  for (fault in list(run_out_of_time, function() numeric(2^50))) {
    error <- tryCatch(fault(), error = identity)
    for (method in methods) {
      counter <- failing_once(0)
      seeded(method(counter))
      for (at in seq_len(environment(counter)$n_calls)) {
        found <- tryCatch(
          seeded(method(failing_once(at, function() stop(error)))),
          error = identity
        )
        expect_identical(found, error)
      }
    }
  }
})

test_that("such errors are known in other languages, and inside other errors", {
  for (language in c("de", "fr", "ja", "ru")) {
    withr::local_language(language)
    expect_error(try_or(run_out_of_time()))
    expect_error(try_or(numeric(2^50)))
    expect_null(try_or(log("a")))
  }
  wrap <- function(error) rlang::abort("A step failed.", parent = error)
  expect_error(try_or(tryCatch(run_out_of_time(), error = wrap)), class = "simpleError")
})

test_that("a time limit stops the engine with R's own error", {
  explainer <- toy_explainer(toy(1e5)[c("a", "y")])
  withr::local_language("en")
  limited <- function() {
    on.exit(setTimeLimit())
    setTimeLimit(elapsed = 0.5, transient = TRUE)
    model_parts(explainer, "mae", B = Inf, threads = 1)
  }
  expect_error(limited(), "elapsed time limit")
})

test_that("a passing fault is not blamed on stacking", {
  has_failed <- FALSE
  flaky <- function(model, newdata) {
    if (nrow(newdata) > 500 && !has_failed) {
      has_failed <<- TRUE
      rlang::abort("The connection dropped.", "own_error")
    }
    newdata$a
  }
  expect_error(
    model_parts(as_explainer(1, data, "y", predict_function = flaky)),
    class = "own_error"
  )
})
