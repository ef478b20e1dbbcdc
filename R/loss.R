# A loss is a list:
#
# * `name`, `title`: what results and plots call it.
# * `needs`: what it scores. "number", "probability", "score" (any ordering of two classes),
#   "class" (probabilities or labels), "labels", "risk", or "anything".
# * `direction`: "minimize" or "maximize".
# * `form`: "rows" for a sum or mean over rows, "ranks" for AUC, and otherwise "whole".
# * `predicts_first`: whether DALEX's baseline would predict before it shuffles.
# * `parameter`: for a loss that runs in Rust. `fun`: for one that runs in R, with the user's own
#   function as its `source`.

#' The engine's table of losses, by name
#' @noRd
builtin_losses <- function() {
  .Call(wrap__loss_table)
}

loss_parameters <- c("cutoff", "quantile", "power")

#' Built-in losses
#'
#' A `loss_function` can be the name of a built-in loss. `builtin_loss()` sets such a loss's
#' parameter, and gives it as a function. Built-in losses run in Rust and use case weights.
#'
#' With \eqn{y} the target, \eqn{f} the prediction and \eqn{p} the probability given to the true
#' class, and with every mean and sum weighted:
#'
#' | Name | Definition | Parameter |
#' |---|---|---|
#' | `"rmse"`, `"mse"`, `"sse"` | Root mean, mean and sum of \eqn{(y - f)^2} | |
#' | `"mae"` | Mean of the absolute errors | |
#' | `"one_minus_r2"` | MSE over the variance of \eqn{y} | |
#' | `"pinball"` | Mean of \eqn{\max(q (y - f), (q - 1)(y - f))} | `quantile = 0.5` |
#' | `"poisson_deviance"`, `"gamma_deviance"` | Mean unit deviance | |
#' | `"tweedie_deviance"` | Mean unit deviance | `power = 1.5` |
#' | `"one_minus_auc"` | Share of positive-negative pairs in the wrong order; ties count half | |
#' | `"one_minus_pr_auc"` | Area above the precision-recall curve, by trapezoids | |
#' | `"log_loss"` | Mean of \eqn{-\log p} | |
#' | `"cross_entropy"` | Sum of \eqn{-\log \max(p, 0.0001)}, as in DALEX | |
#' | `"brier"` | MSE of the probability or, with more than two classes, its sum over them | |
#' | `"accuracy"`, `"one_minus_accuracy"` | Share of right, and of wrong, classes | `cutoff = 0.5` |
#' | `"one_minus_balanced_accuracy"` | One minus the mean recall | `cutoff = 0.5` |
#' | `"one_minus_f1"` | For the positive class or, with more classes, the mean | `cutoff = 0.5` |
#' | `"one_minus_concordance"` | Harrell's C of risk scores, for a `Surv` target | |
#'
#' A probability equal to the cutoff counts as positive. With more than two classes, the predicted
#' class is the most probable one.
#'
#' @section Other losses:
#' DALEX's loss functions are recognised and run in Rust too. A yardstick metric can be passed as it
#' is, and its direction is respected. Any other `function(observed, predicted)` that returns one
#' number works; to be used with case weights it needs a `weights` argument. Give it the attribute
#' `loss_name` to name it in plots, and `direction = "maximize"` if higher values are better.
#'
#' @param name A string from the table.
#' @param ... The loss's parameter, by name: a number.
#' @return A `function(observed, predicted, weights = NULL)`, which is also a `loss_function` for
#'   DALEX.
#' @export
#' @examples
#' upper_tail <- builtin_loss("pinball", quantile = 0.9)
#' upper_tail(c(1, 2, 3), c(2, 2, 2))
#'
#' explainer <- as_explainer(lm(mpg ~ wt + hp, mtcars), mtcars[c("wt", "hp")], mtcars$mpg)
#' model_parts(explainer, upper_tail, seed = 1)
builtin_loss <- function(name, ...) {
  loss <- named_loss(check_choice(name, names(builtin_losses())), list(...))
  score <- function(observed, predicted, weights = NULL) {
    # DALEX's random draws depend on which argument is evaluated first.
    if (loss$predicts_first) {
      force(predicted)
    } else {
      force(observed)
    }
    score_vectors(loss, observed, predicted, weights)
  }
  structure(score, loss_name = loss$title, class = c("modelparts_loss", "function"))
}

#' @export
print.modelparts_loss <- function(x, ...) {
  writeLines(paste("Built-in loss:", attr(x, "loss_name")))
  invisible(x)
}

#' Score predictions that were made already, with the checks of any other task
#' @param loss A built-in loss.
#' @param observed A target.
#' @param predicted Predictions.
#' @param weights A numeric vector, or `NULL`.
#' @noRd
score_vectors <- function(loss, observed, predicted, weights) {
  n_rows <- NROW(observed)
  task <- list(
    y = check_target(observed, n_rows),
    weights = check_weights(weights, n_rows),
    origin = "user",
    probe = list(raw = unwrap_predictions(predicted, n_rows)),
    losses = list(loss),
    type = if (inherits(observed, "Surv")) "survival" else "regression"
  )
  if (length(missing_targets(task$y)) > 0) {
    fail("target", "{.arg observed} has missing values.")
  }
  task$layout <- find_layout(task, task$losses)
  task$target <- code_target(task)
  score_loss(loss, task, read_predictions(predicted, task$layout, n_rows))$loss
}

#' A loss on all of a task's rows, with each row's influence if the loss has one
#' @param loss A loss.
#' @param task A probed task.
#' @param predicted A double matrix.
#' @noRd
score_loss <- function(loss, task, predicted) {
  if (!is.null(loss$fun)) {
    return(list(loss = score_in_r(loss, task, seq_len(nrow(predicted)), predicted)))
  }
  tryCatch(
    checked(.Call(wrap__loss_score, loss[c("name", "parameter")], task$target, predicted)),
    modelparts_bad_prediction = function(condition) fail_prediction(condition$fault)
  )
}

#' @param name A string: a name in `builtin_losses()`.
#' @param arguments A named list that may hold the loss's parameter.
#' @noRd
named_loss <- function(name, arguments = list()) {
  loss <- builtin_losses()[[name]]
  parameter <- names(loss$parameter)
  if (!all(rlang::names2(arguments) %in% parameter)) {
    takes <- if (is.null(parameter)) "no parameter" else "only {.arg {parameter}}, by name"
    fail("argument", paste0("{.val {name}} takes ", takes, "."))
  }
  if (length(arguments) > 0) {
    value <- arguments[[1]]
    bounds <- if (parameter == "quantile") c(0, 1) else c(-Inf, Inf)
    loss$parameter <- check_number(value, bounds[1], bounds[2], parameter)
    if (parameter == "power" && value != 0 && value < 1) {
      fail_argument(value, "power", "0, or at least 1")
    }
    loss$title <- paste0(loss$title, " (", parameter, " ", format(value), ")")
  }
  loss$parameter <- loss$parameter %||% NA_real_
  c(loss, name = name, loss_name = loss$title, predicts_first = name == "one_minus_auc")
}

#' The loss that DALEX uses for a task
#' @param type A string: one of `task_types`.
#' @noRd
default_loss <- function(type) {
  named_loss(c("rmse", "one_minus_auc", "cross_entropy", "one_minus_concordance")[
    type == task_types
  ])
}

#' Understand `loss_function`
#' @param loss_function Any object.
#' @param label A string: the code that the user wrote for it.
#' @return A list of losses, or `NULL` for the task's default.
#' @noRd
resolve_losses <- function(loss_function, label = "") {
  if (is.null(loss_function)) {
    return(NULL)
  }
  if (inherits(loss_function, "metric_set")) {
    loss_function <- attr(loss_function, "metrics")
  }
  given <- if (is.function(loss_function)) list(loss_function) else loss_function
  if (!(is.character(given) || is.list(given)) || length(given) == 0) {
    fail_argument(loss_function, "loss_function", "a loss's name, a function, or a list of them")
  }
  labels <- if (is.function(loss_function) && grepl("^[[:alnum:]._:]+$", label)) {
    sub(".*:", "", label)
  } else {
    rlang::names2(given)
  }
  losses <- unname(Map(resolve_loss, given, labels))
  keys <- make.unique(
    ifelse(nzchar(rlang::names2(given)), rlang::names2(given), vapply(losses, `[[`, "", "name")),
    " "
  )
  Map(function(loss, key) c(loss, key = key), losses, keys)
}

#' @param loss A string or a function.
#' @param label A string that may name a function.
#' @noRd
resolve_loss <- function(loss, label) {
  if (!is.function(loss)) {
    return(named_loss(check_choice(loss, names(builtin_losses()), "loss_function")))
  }
  if (inherits(loss, "modelparts_loss")) {
    return(environment(loss)$loss)
  }
  if (inherits(loss, "metric")) {
    return(yardstick_loss(loss, label))
  }
  dalex_loss(loss) %||% custom_loss(loss, label)
}
