# Fitting a workflow or a parsnip specification anew.

workflow_refitting <- function(model, columns) {
  actions <- model$pre$actions
  if (is.null(model$fit$actions$model) || length(setdiff(names(actions), "case_weights")) == 0) {
    fail("fit", "The workflow needs a model, and a recipe, a formula or variables.")
  }
  spec <- model$fit$actions$model$spec
  parts <- list(
    spec[c("args", "eng_args")],
    model$fit$actions$model$formula,
    actions$recipe$recipe$steps,
    actions[names(actions) != "recipe"],
    model$post$actions
  )
  tidymodels_refitting(fit_workflow, model, code_in(parts), columns)
}

spec_refitting <- function(model, columns) {
  tidymodels_refitting(fit_spec, model, code_in(model[c("args", "eng_args")]), columns)
}

tidymodels_refitting <- function(fit, model, code, columns) {
  rlang::check_installed("parsnip", "to fit this model.")
  if (any(vapply(code, is_placeholder, NA))) {
    fail(
      "fit",
      c(
        "{.arg fit} still has {.fn tune} in place of some of its settings.",
        i = "Fill them in with {.fn tune::finalize_workflow} or {.fn tune::finalize_model}, as from
             {.fn tune::select_best}."
      )
    )
  }
  # Workers find the globals and the attached packages that a function's body names.
  as_function <- function(code) {
    if (is.function(code)) {
      return(code)
    }
    env <- attr(code, ".Environment") %||% baseenv()
    names <- setdiff(all.names(code), intersect(all.vars(code), columns))
    names <- Filter(function(name) exists(name, env), setdiff(names, "..."))
    as.function(list(as.call(c(quote(list), lapply(names, as.name)))), env)
  }
  list(
    fit = fit,
    packages = Filter(isNamespaceLoaded, c("workflows", try_or(parsnip::required_pkgs(model)))),
    code = lapply(code, as_function)
  )
}

# The calls, formulas, quosures and functions in some settings.
code_in <- function(x) {
  if (is.call(x) || rlang::is_closure(x)) {
    list(x)
  } else if (is.list(x) && !is.data.frame(x)) {
    do.call(c, lapply(unname(unclass(x)), code_in))
  }
}

# Whether code is, or holds, a call of `tune()`.
is_placeholder <- function(code) {
  parts <- if (is.call(code)) as.list(unclass(code))
  rlang::is_call(code, "tune") || any(vapply(parts, is_placeholder, NA))
}

fit_workflow <- function(model, training, study) {
  if (length(training$removed) > 0 && !is.null(model$pre$actions$recipe)) {
    recipe <- model$pre$actions$recipe$recipe
    model$pre$actions$recipe$recipe <- recipe_without(recipe, training$removed)
  }
  parsnip::fit(model, training_frame(training, study$y_name))
}

fit_spec <- function(model, training, study) {
  y <- if (model$mode == "classification") as_classes(training$y) else training$y
  weights <- if (!is.null(training$weights)) hardhat::importance_weights(training$weights)
  if (!is.data.frame(training$data)) {
    return(parsnip::fit_xy(model, with_column_names(training$data), y, case_weights = weights))
  }
  outcome <- unused_name(".outcome", training)
  formula <- stats::reformulate(".", outcome, env = asNamespace("stats"))
  data <- with_column(as_model_frame(training$data), outcome, y)
  parsnip::fit(model, formula, data, case_weights = weights)
}
