# The workloads in their sets, and the race on one of them.

source("bench/timing.R")
source("bench/workloads.R")
source("bench/everyday.R")
source("bench/families.R")
source("bench/unprofiled.R")
source("bench/large.R")

sets <- c(
  list(everyday = everyday),
  sets,
  list(families = families, unprofiled = unprofiled, unread = unread),
  list(large = large, large_unprofiled = large_unprofiled)
)
workloads <- do.call(c, unname(sets))
workload_set <- rep(names(sets), lengths(sets))

peers <- c("DALEX", "hstats")

contenders <- function(explainer, n_rows, rounds, loss = NULL, variables = NULL) {
  loss <- if (is.null(loss)) DALEX::get_loss_default(explainer) else loss
  parts <- function(f, ...) f(explainer, loss, N = n_rows, B = rounds, variables = variables, ...)
  all <- list(
    modelparts = function() parts(modelparts::model_parts, threads = 2),
    DALEX = function() parts(DALEX::model_parts),
    hstats = function() {
      # hstats has no AUC or concordance, and gets its cheaper squared error.
      hstats::perm_importance(
        explainer$model,
        explainer$data,
        if (inherits(explainer$y, "Surv")) explainer$y[, 1] else explainer$y,
        v = variables,
        pred_fun = explainer$predict_function,
        loss = if (explainer$model_info$type == "multiclass") "mlogloss" else "squared_error",
        m_rep = rounds,
        n_max = min(n_rows, nrow(explainer$data)),
        verbose = FALSE
      )
    }
  )
  all[vapply(names(all), is_installed, NA)]
}

measure <- function(name) {
  set.seed(1)
  runs <- do.call(contenders, workloads[[name]]())
  # Every turn has the same seed, and the last one's tables are compared.
  tables <- list()
  keeping <- function(run, contender) function() tables[[contender]] <<- withr::with_seed(2, run())
  times <- race(Map(keeping, runs, names(runs)))
  losses <- lapply(tables[c("modelparts", "DALEX")], function(table) table$dropout_loss)
  gap <- max(abs(losses$modelparts - losses$DALEX)) / max(losses$DALEX)
  stopifnot(gap < if (grepl("xgboost", name)) 1e-5 else 1e-9)
  message(name, ": ", toString(paste(names(times), signif(times, 3))))
  data.frame(
    workload = name,
    set = workload_set[names(workloads) == name],
    route = attr(tables$modelparts, "route"),
    as.list(stats::setNames(times[peers], peers)),
    modelparts = times[["modelparts"]],
    over_dalex = times[["DALEX"]] / times[["modelparts"]],
    over_fastest = min(times[-1]) / times[["modelparts"]]
  )
}
