# Columns to which a framework gives another role than that of a predictor. They are no variables.
#
# Roles are a list of column names, with any of these elements:
#
# * `outcome`, `predictors`: those that the model names as such.
# * `aside`: those with any other role. The model's own `predict()` asks for the `required` ones,
#   and its answer may depend on those that are `used`.
# * `weights`, `cluster`: those by which the framework itself weights a metric, and groups rows.
# * `positive`, `mlr3`: see `task_roles()`.
#
# A column that a prediction needs goes with its row as one of the `row_values()`, under a marked
# name, and joins the data only as the model is called.

role_mark <- ".role:"

# The roles that a model gives to the columns of some data.
# `given`: roles that come with the data, and overrule the model's, or `NULL`.
roles_of <- function(model, data, given = NULL) {
  ask <- adapter_if_any(model)$framework$roles
  roles <- if (is.null(ask)) list() else ask(data)
  for (name in c("outcome", "weights", "cluster", "positive", "mlr3")) {
    roles[[name]] <- given[[name]] %||% roles[[name]]
  }
  for (name in c("aside", "required", "used", "weights", "cluster")) {
    more <- if (name %in% c("aside", "used")) given[[name]]
    found <- intersect(c(roles[[name]], more), column_names(data))
    roles[name] <- list(if (length(found) > 0) found)
  }
  roles
}

# The name of the outcome's column, for a call that gives no `y`.
outcome_column <- function(roles, data) {
  name <- roles[["outcome"]]
  if (length(name) != 1 || !name %in% column_names(data)) {
    why <- if (length(name) == 1) {
      "The data lack the model's outcome, {.val {name}}."
    } else {
      "The model does not name one column as its outcome."
    }
    fail("argument", c("{.arg y} is required: the target, or the name of its column.", i = why))
  }
  name
}

role_column <- function(roles, role, data) column_or_values(roles[[role]], data, role)

# Some columns as row values.
as_role_values <- function(data, names) {
  stats::setNames(lapply(names, get_column, data = data), sprintf("%s%s", role_mark, names))
}

# Which of some row values, or arguments, are columns with a role.
is_role_value <- function(values) startsWith(rlang::names2(values), role_mark)

# A container with those of some row values that are columns with a role.
with_role_columns <- function(data, values) {
  for (marked in names(values)[is_role_value(values)]) {
    name <- substring(marked, nchar(role_mark) + 1)
    data <- with_column(without_columns(data, name), name, values[[marked]])
  }
  data
}

# The values of a column that an explainer has set aside, if that is what `values` names.
aside_or_values <- function(values, explainer) {
  (if (rlang::is_string(values)) explainer[["aside"]][[values]]) %||% values
}
