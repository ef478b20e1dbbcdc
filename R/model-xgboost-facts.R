# What an xgboost fit records of itself.

# Whether a booster has the form of xgboost 1.7, which lasted until version 2.1.
is_old_xgboost <- function(model) "handle" %in% names(model)

# A booster with a live handle, which an old one lacks after it is read from a file.
live_booster <- function(model) {
  if (is_old_xgboost(model)) getExportedValue("xgboost", "xgb.Booster.complete")(model) else model
}

# What a booster records of its task and its features.
# Gives a list: the `objective`, `n_classes`, `n_features`, and the `features` and their `types`,
# which may be `NULL`.
xgboost_facts <- function(model) {
  config <- xgboost::xgb.config(live_booster(model))
  setting <- function(name) {
    if (is.character(config)) {
      # Old versions leave the JSON unparsed.
      return(regmatches(config, regexec(sprintf('"%s":"([^"]*)"', name), config))[[1]][2])
    }
    c(config$learner$learner_train_param, config$learner$learner_model_param)[[name]]
  }
  check_intact(isTRUE(nzchar(setting("objective"), keepNA = TRUE)), "it records no objective")
  list(
    objective = setting("objective"),
    n_classes = as.integer(setting("num_class")),
    n_features = as.integer(setting("num_feature")),
    features = xgboost_features(model),
    types = if (!is_old_xgboost(model)) xgboost::getinfo(model, "feature_type")
  )
}

xgboost_features <- function(model) {
  if (is_old_xgboost(model)) model$feature_names else xgboost::getinfo(model, "feature_name")
}
