# The gain from threads and workers, and the time spent outside a slow predict().

source("bench/timing.R")
source("bench/workloads.R")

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
