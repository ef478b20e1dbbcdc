data <- toy()
x <- as.matrix(data[1:3])

local_workers <- function(..., frame = parent.frame()) {
  old <- future::plan(...)
  withr::defer(future::plan(old), frame)
}

test_that("workers give the result of one process, for every kind of model", {
  rlang::local_bindings(twice = function(value) 2 * value, .env = globalenv())
  needs_global <- evalq(function(model, newdata) twice(newdata$a), globalenv())
  explainers <- list(
    dalex(e1071::svm(y ~ ., data), data),
    dalex(fit_ranger(data), data),
    as_explainer(1, data, "y", predict_function = needs_global),
    as_explainer(fit_xgboost(x, data$y), Matrix::Matrix(x, sparse = TRUE), data$y),
    as_explainer(fit_lightgbm(x, data$y, objective = "regression"), x, data$y),
    as_explainer(function(d) d$a - mean(d$a), data, "y"),
    as_explainer(lm(evalq(y ~ twice(a) + b, globalenv()), data), data, "y")
  )
  fit <- function(data, y) ranger::ranger(x = data, y = y, num.trees = 5)
  run <- function() {
    seeded(list(
      lapply(explainers, model_parts, B = 3, N = 150, engine = "predict"),
      model_parts(explainers[[1]], B = Inf, N = 30),
      shap_values(explainers[[3]], data[1:5, ], n_background = 5),
      cv_importance(fit, data, "y", B = 2),
      null_importance(fit, data, "y", refits = 9, B = 2),
      .Random.seed
    ))
  }
  expected <- run()
  local_workers(future::multisession, workers = 2)
  expect_equal(suppressMessages(run()), expected, tolerance = 1e-12)
})

test_that("a cluster gets the model once, and can share a native run", {
  cluster <- parallel::makePSOCKcluster(c("localhost", "localhost"))
  withr::defer(parallel::stopCluster(cluster))
  explainer <- dalex(fit_ranger(data), data)
  expected <- seeded(list(model_parts(explainer, B = 4), .Random.seed))
  local_workers(future::cluster, workers = cluster)
  sent <- 0
  pack <- pack_mixer
  local_mocked_bindings(is_long = function(nanoseconds) TRUE, pack_mixer = function(payload) {
    sent <<- sent + 1
    pack(payload)
  })
  expect_equal(seeded(list(model_parts(explainer, B = 4, threads = 1), .Random.seed)), expected)
  expect_identical(sent, 2)
  slow <- dalex(1, data, predict_function = function(model, newdata) Sys.sleep(0.1) %||% newdata$a)
  local_mocked_bindings(batch_size = function(...) list(cells = 1000, rounds = 1))
  model_parts(slow, B = 3)
  expect_identical(sent, 4)
})

test_that("a worker that dies gives an error, and a user's error keeps its class", {
  local_workers(future::multisession, workers = 2)
  away <- function(act) {
    home <- Sys.getpid()
    dalex(1, data, predict_function = function(model, newdata) {
      if (Sys.getpid() == home) newdata$a else act()
    })
  }
  expect_error(
    cv_importance(function(data, y) rlang::abort("no", "own_error"), data, "y"),
    class = "own_error"
  )
  expect_fault(
    suppressWarnings(model_parts(away(function() tools::pskill(Sys.getpid(), tools::SIGKILL)))),
    "worker"
  )
})

test_that("workers get what a formula needs, and the user hears why they cannot be used", {
  local_workers(future::multisession, workers = 2)
  rlang::local_bindings(power = 3, .env = globalenv())
  cubic <- dalex(lm(evalq(y ~ I(a^power), globalenv()), data), data)
  expect_no_message(model_parts(cubic, B = 2, engine = "predict"))
  home <- Sys.getpid()
  homely <- function(data) if (Sys.getpid() == home) data$a else stop("no such table")
  expect_fault(model_parts(as_explainer(homely, data, "y")), "worker", "fails on a worker")
  fussy <- function(data) if (nrow(data) > 200) stop("too many rows") else data$a
  expect_message(
    model_parts(as_explainer(fussy, data, "y")),
    "fails on many rows at once",
    class = "modelparts_note_workers"
  )
})

test_that("a model that is too large for the plan is refused as such", {
  local_workers(future::multisession, workers = 2, maxSizeOfObjects = 1e5)
  large <- as_explainer(rnorm(1e5), data, "y", predict_function = function(model, data) data$a)
  expect_fault(model_parts(large), "worker", "too large to send")
})

test_that("an interrupt stops a long run, and R carries on", {
  # A check that runs as a background job ignores interrupts.
  skip_on_cran()
  session <- callr::r_session$new()
  withr::defer(session$close())
  started <- withr::local_tempfile()
  session$call(args = list(started), function(started) {
    data <- data.frame(a = rnorm(4e5), y = rnorm(4e5))
    explainer <- modelparts::as_explainer(lm(y ~ a, data), data, "y")
    file.create(started)
    outcome <- tryCatch(
      modelparts::model_parts(explainer, "mae", B = Inf),
      interrupt = function(signal) "stopped"
    )
    list(outcome, class(modelparts::model_parts(explainer))[1])
  })
  while (!file.exists(started) && session$poll_process(100) == "timeout") {
    NULL
  }
  Sys.sleep(1)
  session$interrupt()
  session$poll_process(60000)
  expect_identical(session$read()$result, list("stopped", "modelparts"))
})
