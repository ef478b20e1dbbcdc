# Whether a call in a user's own predict function makes features of the columns row by row.

# Each with the arguments that are understood. The rows are always `data`.
# nolint start: object_name_linter.
encoders <- list(
  data.matrix = function(data) NULL,
  model.frame = function(formula, data, ..., na.action, xlev) NULL,
  model.matrix = function(object, data, contrasts.arg, xlev) NULL,
  sparse.model.matrix = function(object, data, contrasts.arg, xlev) NULL
)
# nolint end

# Marks the argument that holds the columns.
the_rows <- quote(the_rows)

# The kind of an encoder's value, as in `predictor-own-function.R`.
# `given`: the values of its arguments.
encoded_kind <- function(name, given, walk) {
  given <- matched_arguments(encoders[[name]], given)
  is_understood <- identical(given[["data"]], the_rows) &&
    all(rlang::names2(given) %in% setdiff(names(formals(encoders[[name]])), "..."))
  if (!is_understood) {
    return("other")
  }
  rows <- try_or(as.data.frame(take_rows(walk$data, spread_rows(nrow(walk$data), 100))))
  if (name == "data.matrix") {
    return(if (has_fixed_codes(rows)) "features" else "other")
  }
  formula <- given[["object"]] %||% given[["formula"]]
  # A frame keeps its response, which is not looked at here.
  is_plain <- inherits(formula, "formula") &&
    (name != "model.frame" || length(formula) == 2 || is.symbol(formula[[2]]))
  mixed <- if (is_plain && fills_no_gaps(given[["na.action"]])) {
    try_or(suppressWarnings(mixed_in_formula(formula, rows, given[["xlev"]])))
  }
  if (is.null(mixed)) {
    return("other")
  }
  walk$is_encoded <- TRUE
  walk$mixed <- union(walk$mixed, mixed)
  if (name == "model.frame") "columns" else "features"
}

# Strings get their codes from the other strings in the call.
has_fixed_codes <- function(frame) {
  is_fixed <- function(x) is.numeric(x) || is.logical(x) || is.factor(x)
  !is.null(frame) && all(vapply(frame, is_fixed, NA))
}

# Any other action might fill a gap from the other rows.
fills_no_gaps <- function(action) {
  action <- action %||% getOption("na.action", "na.omit")
  is_named <- function(name) {
    identical(action, name) || identical(action, getExportedValue("stats", name))
  }
  any(vapply(c("na.pass", "na.omit", "na.exclude", "na.fail"), is_named, NA))
}

# As `mixed_in_terms()`, for a formula whose bases and levels no fit has frozen.
mixed_in_formula <- function(formula, rows, levels) {
  terms <- stats::delete.response(stats::terms(formula, data = rows))
  expressions <- predictor_expressions(terms)
  is_rowwise <- function(expression) {
    used <- all.vars(expression)
    all(used %in% names(rows)) && is_rowwise_call(expression, used, environment(terms))
  }
  if (all(vapply(expressions, is_rowwise, NA))) {
    frame <- stats::model.frame(terms, rows, na.action = stats::na.pass, xlev = levels)
    if (has_fixed_codes(frame)) mixed_in_terms(terms, rows)
  }
}
