#' @export
model_adapter.model_fit <- function(model, ...) {
  c(tidymodels_adapter(model), prepare = forest_recoder(model$fit))
}

#' @export
model_adapter.workflow <- function(model, ...) {
  prepare <- function(data) {
    check_workflow_strings(model)
    data
  }
  c(tidymodels_adapter(workflows::extract_fit_parsnip(model)), prepare = prepare)
}

#' @param fit A parsnip `model_fit`.
#' @noRd
tidymodels_adapter <- function(fit) {
  if (fit$spec$mode == "classification") {
    new_adapter(predict_type("prob", identity), fit$lvl)
  } else {
    new_adapter(predict_type("numeric", identity))
  }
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

#' @inheritParams read_model
#' @noRd
read_parsnip <- function(model, data, threads, tuning) {
  check_columnwise_terms(model$preproc$terms, data)
  tuning$lambda <- rlang::eval_tidy(model$spec$args$penalty)
  read_wrapped(model$fit, function(data) parsnip::prepare_data(model, data), data, threads, tuning)
}

# The recipe steps that make each of their columns from one column, row by row, or that act only in
# training.
columnwise_steps <- paste0(
  "step_",
  c(
    "BoxCox",
    "YeoJohnson",
    "bin2factor",
    "bs",
    "center",
    "corr",
    "cut",
    "discretize",
    "dummy",
    "factor2string",
    "impute_mean",
    "impute_median",
    "impute_mode",
    "indicate_na",
    "integer",
    "inverse",
    "invlogit",
    "lincomb",
    "log",
    "logit",
    "normalize",
    "novel",
    "ns",
    "nzv",
    "ordinalscore",
    "other",
    "poly",
    "range",
    "relevel",
    "relu",
    "rm",
    "scale",
    "select",
    "spline_b",
    "spline_natural",
    "sqrt",
    "string2factor",
    "unknown",
    "unorder",
    "zv"
  )
)

#' @inheritParams read_model
#' @noRd
read_workflow <- function(model, data, threads, tuning) {
  blueprint <- workflows::extract_mold(model)$blueprint
  for (step in blueprint$recipe$steps) {
    if (!isTRUE(step$skip) && !class(step)[1] %in% columnwise_steps) {
      unreadable("the recipe's ", class(step)[1], "() may combine columns or rows")
    }
  }
  if (length(model$post$actions) > 0) {
    unreadable("the workflow has a postprocessor")
  }
  check_columnwise_terms(blueprint$terms$predictors, data)
  forge <- function(data) hardhat::forge(data, blueprint)$predictors
  read_wrapped(workflows::extract_fit_parsnip(model), forge, data, threads, tuning)
}
