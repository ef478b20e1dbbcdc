# randomForest reads factors by their codes, and codes strings anew in every call.

#' The `prepare` function for a model that is a randomForest, or `NULL` for any other
#' @param model A fitted model.
#' @noRd
forest_recoder <- function(model) {
  if (!inherits(model, "randomForest")) {
    return(NULL)
  }
  levels <- model$forest$xlevels
  function(data) {
    if (is.character(data)) {
      data <- as_model_frame(data)
    }
    as_trained <- function(x, levels, name) factor(x, levels, ordered = is.ordered(x))
    data <- recode_columns(data, Filter(is.character, levels), as_trained)
    as_codes <- function(x, levels, name) forest_codes(model, data, name)
    recode_columns(data, Filter(Negate(is.character), levels), as_codes)
  }
}

#' A column that the forest knows only by its codes, as an ordered factor with those codes
#' @param model A `randomForest`.
#' @param data A data frame.
#' @param name A string.
#' @noRd
forest_codes <- function(model, data, name) {
  forest <- model$forest
  is_split <- forest$bestvar == match(name, names(forest$xlevels)) & forest$nodestatus != -1
  # A regression's split that gains nothing may hold 0 or, rarely, another column's threshold.
  cuts <- forest$xbestsplit[is_split & forest$xbestsplit != 0]
  is_between_codes <- cuts %% 0.5 == 0 & cuts >= 1
  check_numeric_columns(data, if (sum(!is_between_codes) > 0.1 * length(cuts)) name)
  repeats <- tabulate(match(cuts, cuts), length(cuts))
  is_sure <- is_between_codes & repeats > max(1, 0.005 * length(cuts))
  column <- .subset2(data, name)
  levels <- levels(as.factor(column))
  n_seen <- floor(max(cuts[is_between_codes], 0)) + 1
  if (is.character(column) && could_be_training_data(model, data)) {
    # The rows that the fit left out gave their strings no code.
    levels <- union(levels(as.factor(replace(column, model$na.action, NA))), levels)
  } else if (is.character(column) && length(cuts) > 0 && length(levels) > n_seen) {
    fail(
      "levels",
      c(
        "{.val {name}} has {length(levels)} distinct strings, but the forest shows only {n_seen}.",
        i = "It knows strings only by their position. Give the column as a factor with the levels
             of the training data, in sorted order."
      )
    )
  }
  check_level_count(ordered(column, levels), floor(max(cuts[is_sure], 0)) + 1, name)
}

#' @param model A `randomForest`.
#' @param data A data frame.
#' @noRd
could_be_training_data <- function(model, data) {
  omitted <- model$na.action
  nrow(data) == length(model$predicted) + length(omitted) &&
    all(incomplete_rows(used_columns(model, data)) %in% omitted)
}

#' Stop if a workflow hands strings to a randomForest, whose codes no recoding can then hold still
#' @param model A `workflow`.
#' @noRd
check_workflow_strings <- function(model) {
  strings <- names(Filter(is.character, workflows::extract_mold(model)$predictors))
  if (length(strings) > 0 && inherits(workflows::extract_fit_engine(model), "randomForest")) {
    fail(
      "levels",
      c(
        "randomForest codes the strings in {.val {strings}} anew for every set of rows.",
        i = "Make such columns factors, and fit the workflow again."
      )
    )
  }
}
