# Times every method on the large models with its defaults. docs/benchmarks.md has the method.

source("bench/contenders.R")
library(modelparts)

# A call is stopped once it has taken this long.
most_seconds <- 15

capped <- function(run) {
  function() {
    setTimeLimit(elapsed = most_seconds)
    on.exit(setTimeLimit())
    tryCatch(suppressMessages(run()), error = function(error) {
      if (!grepl("time limit", conditionMessage(error))) stop(error)
    })
  }
}

measure_methods <- function(name) {
  set.seed(1)
  setup <- workloads[[name]]()
  e <- setup$explainer
  row <- e$data[1, , drop = FALSE]
  parts <- do.call(contenders, setup)
  ours <- list(
    model_parts = parts$modelparts,
    one_row = function() shap_values(e, row, threads = 2),
    shap_importance = function() shap_importance(e, threads = 2),
    sage = function() sage_importance(e, threads = 2),
    interactions = function() interaction_importance(e, threads = 2),
    effects = function() model_effects(e, threads = 2)
  )
  theirs <- c(parts[names(parts) != "modelparts"], kernelshap = function() {
    kernelshap::kernelshap(e$model, row, e$data[1:100, ], e$predict_function, verbose = FALSE)
  })
  # With two threads, the share of the time in which one was idle.
  serial <- numeric()
  watched <- function(run, method) {
    function() {
      times <- system.time(capped(run)(), gcFirst = FALSE)
      serial[method] <<- max(2 - sum(times[1:2]) / times[["elapsed"]], 0)
    }
  }
  times <- race(c(theirs, Map(watched, ours, names(ours))), 5, 2)
  message(name, ": ", toString(paste(names(times), signif(times, 3))))
  is_stopped <- names(times) %in% names(ours) & times >= most_seconds
  data.frame(workload = name, as.list(replace(times, is_stopped, Inf)), serial = t(serial))
}

models <- names(chosen(c(large, large_unprofiled)))
report(do.call(rbind, lapply(models, measure_methods)), "large-methods")
versions(c("hstats", "kernelshap", "ranger", "xgboost", "lightgbm"))
