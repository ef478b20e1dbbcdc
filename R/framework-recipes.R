# What a prepared recipe does, in a workflow or in caret.

#' What a recipe does to its outcome in training, as for `find_outcome()`, or `NULL`
#' @param recipe A prepared `recipe`, or `NULL`.
#' @noRd
recipe_outcome <- function(recipe) {
  name <- recipe$var_info$variable[recipe$var_info$role %in% "outcome"]
  names_it <- function(step) {
    words <- function(field) c(names(field), colnames(field), if (is.character(field)) field)
    # across() may change any column that it mentions.
    is_across <- function(input) is.call(input) && "across" %in% all.names(input)
    across <- Filter(is_across, as.list(step[["inputs"]]))
    name %in% c(unlist(lapply(unclass(step), words)), unlist(lapply(across, all.vars)))
  }
  last <- if (length(name) == 1) max(which(vapply(recipe$steps, names_it, NA)), 0) else 0
  if (last == 0) {
    return(NULL)
  }
  transform <- function(y, data) {
    data <- as_model_frame(data)
    data[[name]] <- y
    for (step in recipe$steps[seq_len(last)]) {
      baked <- recipes::bake(step, new_data = tibble::as_tibble(data))
      # A step that picks or sorts rows is for the training data only.
      is_for_rows <- step$skip &&
        (nrow(baked) != nrow(data) || inherits(step, c("step_arrange", "step_sample")))
      data <- if (is_for_rows) data else baked
    }
    data[[name]]
  }
  steps <- Filter(names_it, recipe$steps)
  nest <- function(inner, step) paste0(sub("^step_", "", class(step)[1]), "(", inner, ")")
  list(name = Reduce(nest, steps, name), column = name, transform = transform)
}

# The recipe steps that make each of their columns from one column, row by row.
# fmt: skip
columnwise_steps <- paste0("step_", c(
  "BoxCox", "YeoJohnson", "bin2factor", "bs", "center", "corr", "cut", "date", "discretize",
  "dummy", "factor2string", "filter_missing", "holiday", "hyperbolic", "impute_mean",
  "impute_median", "impute_mode", "indicate_na", "integer", "inverse", "invlogit", "lincomb", "log",
  "logit", "normalize", "novel", "ns", "nzv", "other", "percentile", "poly", "range", "relevel",
  "relu", "rm", "scale", "select", "spline_b", "spline_natural", "sqrt", "string2factor", "time",
  "unknown", "unorder", "zv"
))

#' @param recipe A prepared `recipe`, or `NULL`.
#' @noRd
has_columnwise_steps <- function(recipe) {
  is_known <- function(step) isTRUE(step$skip) || class(step)[1] %in% columnwise_steps
  all(vapply(recipe$steps, is_known, NA))
}
