#' @export
model_adapter.model_fit <- function(model, ...) {
  inner <- inner_adapter(model$fit)
  terms <- model$preproc$terms
  c(
    tidymodels_adapter(model, inner$has_own_rule),
    list(
      prepare = inner_recoder(inner),
      training_rows = inner$training_rows,
      link = outer_link(inner),
      levels = model$preproc$xlevels %||% if (is.null(terms)) inner[["levels"]],
      numeric = if (is.null(terms)) {
        inner[["numeric"]]
      } else {
        names(which(attr(terms, "dataClasses")[-1] == "numeric"))
      },
      formula = terms %||% model_formula(model$fit, inner),
      package = "parsnip",
      framework = parsnip_framework(model, inner)
    )
  )
}

#' @export
model_adapter.workflow <- function(model, ...) {
  load_packages("workflows")
  if (is.null(model$fit$fit)) {
    return(list(
      predict = fail_unfitted,
      package = "workflows",
      framework = workflow_framework(model)
    ))
  }
  fit <- workflows::extract_fit_parsnip(model)
  blueprint <- model$pre$mold$blueprint
  inner <- inner_adapter(fit$fit)
  prepare <- function(data) {
    if (isTRUE(inner$needs_recoding)) {
      check_workflow_strings(model)
    }
    data
  }
  is_postprocessed <- length(model$post$actions) > 0
  seen <- c(
    lapply(blueprint$ptypes$predictors, levels),
    lapply(blueprint$recipe$orig_lvls, `[[`, "values"),
    blueprint$levels
  )
  c(
    tidymodels_adapter(fit, is_postprocessed || inner$has_own_rule, workflow_predict(blueprint)),
    list(
      prepare = prepare,
      link = if (!is_postprocessed || fit$spec$mode == "classification") outer_link(inner),
      levels = Filter(is.character, seen),
      formula = model$pre$actions$formula$formula %||% model$fit$actions$model$formula,
      outcome = recipe_outcome(blueprint$recipe),
      package = "workflows",
      record = workflow_record,
      framework = workflow_framework(model, parsnip_framework(fit, inner)),
      dalex = "fails"
    )
  )
}

# `has_own_rule`: whether its labels can differ from the most probable class.
# `predict_for`: a function that makes the predict function for a type.
tidymodels_adapter <- function(
  fit,
  has_own_rule,
  predict_for = function(type) predict_type(type, identity)
) {
  if (fit$spec$mode != "classification") {
    return(new_adapter(predict_for("numeric")))
  }
  decide <- function(...) predict_for("class")(...)$.pred_class
  new_adapter(predict_for("prob"), fit$lvl, decide = if (has_own_rule) decide)
}

# A function that makes a workflow's predict function for a type. tune bakes the outcome along with
# the predictors, but `predict()` drops it, and then fails in any step that transforms it. Such
# steps get missing values, through which the outcome cannot leak.
workflow_predict <- function(blueprint) {
  function(default) {
    function(model, newdata, type = default, ...) {
      newdata <- with_idle_roles(newdata, blueprint)
      outcomes <- blueprint$ptypes$outcomes
      outcomes <- outcomes[read_in_recipe(blueprint$recipe, names(outcomes))]
      for (name in names(outcomes)) {
        model$pre$mold$blueprint$extra_role_ptypes$outcome <- outcomes
        blank <- vctrs::vec_init(outcomes[[name]], nrow(newdata))
        newdata <- with_column(without_columns(as_model_frame(newdata), name), name, blank)
      }
      stats::predict(model, newdata, type = type, ...)
    }
  }
}

# Stop if a workflow hands strings to a randomForest, whose codes no recoding can then hold still.
check_workflow_strings <- function(model) {
  strings <- names(Filter(is.character, workflows::extract_mold(model)$predictors))
  if (length(strings) > 0) {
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
model_adapter.model_spec <- function(model, ...) {
  refitting <- function(columns) spec_refitting(model, columns)
  list(predict = fail_unfitted, framework = list(class = "model_spec", refitting = refitting))
}

fail_unfitted <- function(model, ...) {
  fail("model", c("This model is not fitted.", i = "Fit it with {.fn parsnip::fit}."))
}

parsnip_framework <- function(model, inner) {
  list(
    class = "model_fit",
    swap = swap_parsnip,
    roles = function(data) list(outcome = model$preproc$y_var),
    keeps_names = is.null(model$preproc$terms),
    mixed_columns = function(data) mixed_in_terms(model$preproc$terms, data),
    is_rowwise = function(data) {
      # fmt: skip
      engines <- c(
        "lm", "glm", "glmnet", "ranger", "randomForest", "rpart", "xgboost", "lightgbm", "kernlab",
        "mgcv", "earth",
        # parsnip takes the softmax of a network's probabilities.
        if (!inherits(model$spec, "mlp") || model$spec$mode == "regression") "nnet"
      )
      model$spec$engine %in%
        engines &&
        !is.null(mixed_in_terms(model$preproc$terms, data)) &&
        is_readable(inner)
    }
  )
}

swap_parsnip <- function(model, swap) {
  is_packaged <- function(x) {
    "pkg" %in% names(x$func) || x$func[["fun"]] %in% c("predict", names(asNamespace("parsnip")))
  }
  if (!all(vapply(model$spec$method$pred, is_packaged, NA))) {
    return(model)
  }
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

# `inner` is the framework of its parsnip fit.
workflow_framework <- function(model, inner = NULL) {
  blueprint <- model$pre$mold$blueprint
  list(
    class = "workflow",
    roles = function(data) workflow_roles(model, data),
    refitting = function(columns) workflow_refitting(model, columns),
    swap = function(model, swap) {
      model$pre$mold$blueprint$recipe <- with_shared_dummies(blueprint$recipe)
      `[[<-`(model, c("fit", "fit"), swap(model$fit$fit))
    },
    is_rowwise = function(data) {
      made <- model$pre$mold$predictors
      !is.null(inner) &&
        length(model$post$actions) == 0 &&
        has_rowwise_steps(blueprint$recipe) &&
        !is.null(mixed_in_terms(blueprint$terms$predictors, data)) &&
        inner$is_rowwise(made) &&
        length(inner$mixed_columns(made)) == 0
    },
    mixed_columns = function(data) {
      c(mixed_in_recipe(blueprint$recipe, data), mixed_in_terms(blueprint$terms$predictors, data))
    }
  )
}

workflow_record <- function(model) {
  mold <- model$pre$mold
  list(
    x = mold$predictors,
    y = if (length(mold$outcomes) == 1) mold$outcomes[[1]],
    inputs = function(data, call) {
      call[["data"]] %||% hardhat::forge(data, mold$blueprint)$predictors
    }
  )
}
