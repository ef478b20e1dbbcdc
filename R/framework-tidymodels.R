#' @export
model_adapter.model_fit <- function(model, ...) {
  inner <- inner_adapter(model$fit)
  terms <- model$preproc$terms
  c(
    tidymodels_adapter(model, inner$has_own_rule),
    list(
      prepare = model_support(model$fit)$recode,
      training_rows = inner$training_rows,
      levels = model$preproc$xlevels %||% if (is.null(terms)) inner[["levels"]],
      numeric = if (is.null(terms)) {
        inner[["numeric"]]
      } else {
        names(which(attr(terms, "dataClasses")[-1] == "numeric"))
      },
      formula = terms %||% model_formula(model$fit, inner)
    )
  )
}

#' @export
model_adapter.workflow <- function(model, ...) {
  fit <- workflows::extract_fit_parsnip(model)
  blueprint <- model$pre$mold$blueprint
  prepare <- function(data) {
    check_workflow_strings(model)
    data
  }
  is_postprocessed <- length(model$post$actions) > 0
  seen <- c(
    lapply(blueprint$ptypes$predictors, levels),
    lapply(blueprint$recipe$orig_lvls, `[[`, "values"),
    blueprint$levels
  )
  c(
    tidymodels_adapter(fit, is_postprocessed || inner_adapter(fit$fit)$has_own_rule),
    list(
      prepare = prepare,
      levels = Filter(is.character, seen),
      formula = model$pre$actions$formula$formula %||% model$fit$actions$model$formula,
      outcome = recipe_outcome(blueprint$recipe)
    )
  )
}

#' @param fit A parsnip `model_fit`.
#' @param has_own_rule A flag: whether its labels can differ from the most probable class.
#' @noRd
tidymodels_adapter <- function(fit, has_own_rule) {
  if (fit$spec$mode != "classification") {
    return(new_adapter(predict_type("numeric", identity)))
  }
  decide <- function(...) predict_type("class", identity)(...)$.pred_class
  new_adapter(predict_type("prob", identity), fit$lvl, decide = if (has_own_rule) decide)
}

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

#' Stop if a workflow hands strings to a randomForest, whose codes no recoding can then hold still
#' @param model A `workflow`.
#' @noRd
check_workflow_strings <- function(model) {
  strings <- names(Filter(is.character, workflows::extract_mold(model)$predictors))
  if (length(strings) > 0 && !is.null(model_support(workflows::extract_fit_engine(model))$recode)) {
    fail(
      "levels",
      c(
        "randomForest codes the strings in {.val {strings}} anew for every set of rows.",
        i = "Make such columns factors, and fit the workflow again."
      )
    )
  }
}

#' @export
model_support.model_fit <- function(model) {
  list(
    package = "parsnip",
    swap = swap_parsnip,
    keeps_names = is.null(model$preproc$terms),
    is_columnwise = function(model, data) {
      engines <- c("lm", "glm", "glmnet", "ranger", "randomForest", "rpart", "xgboost", "lightgbm")
      model$spec$engine %in%
        engines &&
        has_columnwise_terms(model$preproc$terms, data) &&
        is_readable(model$fit)
    }
  )
}

#' @param model A parsnip `model_fit`.
#' @param swap A function of a fit.
#' @noRd
swap_parsnip <- function(model, swap) {
  model$fit <- swap(model$fit)
  # parsnip converts the rows for xgboost at more cost than the engine's whole answer, so the
  # stand-in takes the place of the function that does so.
  is_boosted <- vapply(
    model$spec$method$pred,
    function(x) identical(x$func[["fun"]], "xgb_predict"),
    NA
  )
  if (any(is_boosted) && inherits(model$fit, "modelparts_stand_in")) {
    model$fit <- with_inner_class(model$fit, "modelparts_parsnip")
    for (type in names(which(is_boosted))) {
      model$spec$method$pred[[type]]$func <- c(pkg = "stats", fun = "predict")
    }
  }
  model
}

#' @export
predict.modelparts_parsnip <- function(object, new_data, ...) {
  parsnip::xgb_predict(without_class(object, "modelparts_parsnip"), new_data, ...)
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

#' @export
model_support.workflow <- function(model) {
  list(
    package = "workflows",
    swap = function(model, swap) `[[<-`(model, c("fit", "fit"), swap(model$fit$fit)),
    is_columnwise = function(model, data) {
      blueprint <- model$pre$mold$blueprint
      length(model$post$actions) == 0 &&
        has_columnwise_steps(blueprint$recipe) &&
        has_columnwise_terms(blueprint$terms$predictors, data) &&
        is_columnwise(model$fit$fit, model$pre$mold$predictors)
    },
    dalex_fails = TRUE
  )
}
