# The workloads in their sets, and the race on one of them.

source("bench/timing.R")
source("bench/workloads.R")
source("bench/everyday.R")
source("bench/families.R")
source("bench/unprofiled.R")

sets <- c(
  list(everyday = everyday),
  sets,
  list(families = families, unprofiled = unprofiled, unread = unread)
)
workloads <- do.call(c, unname(sets))
workload_set <- rep(names(sets), lengths(sets))

peers <- c("DALEX", "hstats", "vip", "iml")

contenders <- function(explainer, n_rows, rounds, has_all_peers, loss = NULL, variables = NULL) {
  loss <- if (is.null(loss)) DALEX::get_loss_default(explainer) else loss
  parts <- function(f, ...) f(explainer, loss, N = n_rows, B = rounds, variables = variables, ...)
  model <- explainer$model
  predict <- explainer$predict_function
  size <- min(n_rows, nrow(explainer$data))
  # iml cannot sample rows, and neither it nor vip takes a matrix.
  rows <- sample(nrow(explainer$data), size)
  frame <- as.data.frame(explainer$data)
  restore <- if (is.matrix(explainer$data)) as.matrix else identity
  from_frame <- function(object, newdata) predict(object, restore(newdata))
  is_multiclass <- explainer$model_info$type == "multiclass"
  all <- list(
    modelparts = function() parts(modelparts::model_parts, threads = 2),
    DALEX = function() parts(DALEX::model_parts),
    hstats = function() {
      # hstats has no AUC or concordance, and gets its cheaper squared error.
      hstats::perm_importance(
        model,
        explainer$data,
        if (inherits(explainer$y, "Surv")) explainer$y[, 1] else explainer$y,
        v = variables,
        pred_fun = predict,
        loss = if (is_multiclass) "mlogloss" else "squared_error",
        m_rep = rounds,
        n_max = size,
        verbose = FALSE
      )
    },
    vip = function() {
      vip::vi_permute(
        model,
        train = frame,
        target = explainer$y,
        metric = function(truth, estimate) loss(truth, estimate),
        smaller_is_better = TRUE,
        nsim = rounds,
        sample_size = size,
        pred_wrapper = from_frame
      )
    },
    iml = function() {
      predictor <- iml::Predictor$new(model, frame[rows, ], from_frame, explainer$y[rows])
      iml::FeatureImp$new(predictor, loss, compare = "difference", n.repetitions = rounds)
    }
  )
  # iml's loss gets one column of predictions, and with thousands of columns both take hours.
  skipped <- c(if (is_multiclass) "iml", if (ncol(frame) > 1000 || !has_all_peers) c("iml", "vip"))
  all[vapply(names(all), is_installed, NA) & !names(all) %in% skipped]
}

measure <- function(name) {
  set.seed(1)
  workload <- workloads[[name]]()
  set <- workload_set[names(workloads) == name]
  runs <- do.call(
    contenders,
    c(workload, has_all_peers = set %in% c("standard", "extreme", "untuned"))
  )
  tables <- lapply(runs[c("modelparts", "DALEX")], function(run) withr::with_seed(2, run()))
  losses <- lapply(tables, function(table) table$dropout_loss)
  gap <- max(abs(losses$modelparts - losses$DALEX)) / max(losses$DALEX)
  stopifnot(gap < if (grepl("xgboost", name)) 1e-5 else 1e-9)
  times <- race(runs)
  message(name, ": ", toString(paste(names(times), signif(times, 3))))
  data.frame(
    workload = name,
    set = set,
    route = attr(tables$modelparts, "route"),
    as.list(stats::setNames(times[peers], peers)),
    modelparts = times[["modelparts"]],
    over_dalex = times[["DALEX"]] / times[["modelparts"]],
    over_fastest = min(times[-1]) / times[["modelparts"]]
  )
}
