# Time and peak memory as the data grow, and the gain from threads and workers. Linux only.

source("bench/timing.R")
source("bench/workloads.R")

# Runs in a process of its own, whose peak memory is then that of one call.
measure_call <- function(kind, n_rows, n_columns) {
  source("bench/timing.R")
  source("bench/workloads.R")
  set.seed(1)
  train <- simulate(2000, n_columns)
  if (kind == "xgboost, sparse") {
    x <- Matrix::rsparsematrix(n_rows, n_columns, 0.01, dimnames = dimnames(train$x))
    test <- list(x = x, y = Matrix::rowSums(x[, 1:20]) + rnorm(n_rows))
    train <- test
  } else {
    test <- simulate(n_rows, n_columns)
  }
  model <- switch(
    kind,
    glmnet = glmnet::glmnet(train$x, train$y, alpha = 0, lambda = 0.1),
    "function" = function(x) x[, 1] * x[, 2],
    "lightgbm, DALEX" = fit_lightgbm(100, objective = "regression")(train$x, train$y),
    fit_xgboost(100, max_depth = 6)(train$x, train$y)
  )
  explainer <- if (kind == "lightgbm, DALEX") {
    # Such a function copies the data, which takes up some of the bound.
    as_matrix <- function(model, newdata) predict(model, as.matrix(newdata))
    workload(model, as.data.frame(test$x), test$y, predict_function = as_matrix)$explainer
  } else {
    modelparts::as_explainer(model, test$x, test$y)
  }
  rounds <- if (kind == "function") 1 else 10
  run <- function() modelparts::model_parts(explainer, N = NULL, B = rounds, threads = 2)
  megabytes <- function(field) {
    line <- grep(field, readLines("/proc/self/status"), value = TRUE)
    as.numeric(gsub("\\D", "", line)) / 1024
  }
  gc()
  writeLines("5", "/proc/self/clear_refs")
  before <- megabytes("VmRSS")
  run()
  extra <- megabytes("VmHWM") - before
  size <- as.numeric(object.size(test$x)) / 2^20
  data.frame(
    model = kind,
    rows = n_rows,
    columns = n_columns,
    seconds = race(list(run = run), 3),
    data_mb = size,
    extra_mb = extra,
    allowed_mb = 256 + 2 * size
  )
}

shapes <- list(c(1e5, 20), c(1e6, 20), c(2000, 500), c(2000, 5000))
cases <- c(
  unlist(
    lapply(c("glmnet", "xgboost"), function(kind) {
      lapply(shapes, function(shape) c(kind, as.list(shape)))
    }),
    FALSE
  ),
  list(list("lightgbm, DALEX", 1e6, 20)),
  lapply(c(1e5, 1e6), function(n_rows) list("function", n_rows, 20)),
  lapply(c(500, 5000), function(n_columns) list("xgboost, sparse", 2e4, n_columns))
)
report(do.call(rbind, lapply(cases, function(case) callr::r(measure_call, case))), "scale")

gain <- function(name, one, two) {
  times <- race(list(one = one, two = two), 5, 14)
  data.frame(
    comparison = name,
    one = times[["one"]],
    two = times[["two"]],
    gain = times[["one"]] / times[["two"]]
  )
}

set.seed(1)
boosted <- on_simulation(fit_xgboost(300, max_depth = 6), 5e4, 50)$explainer
on_threads <- function(threads) {
  function() modelparts::model_parts(boosted, N = NULL, threads = threads)
}
threads <- gain("threads: xgboost, 50,000 x 50", on_threads(1), on_threads(2))

slow <- on_simulation(function(x, y) e1071::svm(x, y), 5000, 6)$explainer
cluster <- parallel::makePSOCKcluster(2)
on_plan <- function(...) {
  function() {
    future::plan(...)
    modelparts::model_parts(slow, N = 2000, engine = "predict")
  }
}
workers <- gain(
  "workers: svm, 2,000 x 6",
  on_plan("sequential"),
  on_plan("cluster", workers = cluster)
)
future::plan("sequential")
parallel::stopCluster(cluster)
report(rbind(threads, workers), "parallel")

inside <- 0
slow$predict_function <- function(model, newdata) {
  start <- as.double(Sys.time())
  on.exit(inside <<- inside + as.double(Sys.time()) - start)
  predict(model, newdata)
}
whole <- seconds(function() modelparts::model_parts(slow, N = 2000, engine = "predict"))
cat(sprintf(
  "\nTime outside a slow predict(): %.1f%% of the time in it\n",
  100 * (whole / inside - 1)
))
