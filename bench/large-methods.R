# Times every method on the large models with its defaults. docs/benchmarks.md has the method.

source("bench/contenders.R")
library(modelparts)

# A call is stopped once it has taken this long.
most_seconds <- 20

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
  ours <- list(
    one_row = function() shap_values(e, row, threads = 2),
    shap_importance = function() shap_importance(e, threads = 2),
    sage = function() sage_importance(e, threads = 2),
    interactions = function() interaction_importance(e, threads = 2),
    effects = function() model_effects(e, threads = 2)
  )
  theirs <- list(kernelshap = function() {
    kernelshap::kernelshap(e$model, row, e$data[1:100, ], e$predict_function, verbose = FALSE)
  })
  parts <- do.call(contenders, setup)
  times <- race(c(parts[names(parts) != "DALEX"], theirs, lapply(ours, capped)), 5, 2)
  message(name, ": ", toString(paste(names(times), signif(times, 3))))
  data.frame(
    workload = name,
    as.list(replace(times, names(times) %in% names(ours) & times >= most_seconds, Inf))
  )
}

models <- names(chosen(c(large, large_unprofiled)))
report(do.call(rbind, lapply(models, measure_methods)), "large-methods")
versions(c("hstats", "kernelshap", "ranger", "xgboost", "lightgbm"))
