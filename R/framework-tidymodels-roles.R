# The roles that a workflow gives to columns.

workflow_roles <- function(model, data) {
  actions <- model$pre$actions
  blueprint <- model$pre$mold$blueprint
  first_row <- as_model_frame(take_rows(data, 1L))
  selected <- function(quosure) {
    if (!is.null(quosure)) try_or(names(dplyr::select(first_row, !!quosure)))
  }
  info <- actions$recipe$recipe$var_info
  formula <- actions$formula$formula
  named <- if (!is.null(blueprint)) {
    lapply(blueprint$ptypes[c("outcomes", "predictors")], names)
  } else if (!is.null(info)) {
    lapply(c("outcome", "predictor"), function(role) info$variable[info$role %in% role])
  } else if (length(formula) == 3) {
    list(all.vars(formula[[2]]), all.vars(formula[[3]]))
  } else {
    chosen <- actions$variables$variables
    list(selected(chosen$outcomes) %||% all.vars(chosen$outcomes), selected(chosen$predictors))
  }
  weights <- selected(actions$case_weights$col)
  # As in tune, importance weights are for the fit only.
  are_counts <- length(weights) == 1 &&
    inherits(model$pre$case_weights %||% first_row[[weights]], "hardhat_frequency_weights")
  aside <- setdiff(c(info$variable, weights), c(named[[1]], setdiff(named[[2]], weights)))
  list(
    outcome = named[[1]],
    predictors = setdiff(named[[2]], weights),
    aside = aside,
    required = names(required_roles(blueprint)),
    used = read_in_recipe(blueprint$recipe, aside),
    weights = if (are_counts) weights
  )
}

# Empty columns like those that `predict()` asks for, beside the predictors.
required_roles <- function(blueprint) {
  columns <- do.call(c, lapply(unname(blueprint$extra_role_ptypes), as.list))
  columns[!names(columns) %in% names(blueprint$ptypes$predictors)]
}

# Rows with missing values for the absent columns that `predict()` asks for, and never reads.
with_idle_roles <- function(data, blueprint) {
  required <- required_roles(blueprint)
  absent <- setdiff(names(required), colnames(data))
  for (name in setdiff(absent, read_in_recipe(blueprint$recipe, absent))) {
    data <- with_column(as_model_frame(data), name, vctrs::vec_init(required[[name]], nrow(data)))
  }
  data
}
