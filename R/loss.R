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
# * `twin`, `is_reversed`: for a yardstick metric, the built-in loss that it is, or is one minus.

# The engine's table of losses, by name.
builtin_losses <- function() {
  session$losses <- session$losses %||% .Call(wrap__loss_table)
  session$losses
}

# `arguments`: a named list that may hold the loss's parameter.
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
  # Without a cutoff, the classes are those that the model itself decides on.
  loss$follows_model <- loss$needs == "class" && length(arguments) == 0
  c(loss, name = name, loss_name = loss$title, predicts_first = name == "one_minus_auc")
}

# The loss that DALEX uses for a task.
default_loss <- function(type) {
  named_loss(c("rmse", "one_minus_auc", "cross_entropy", "one_minus_concordance")[
    type == task_types
  ])
}

# A built-in sum over rows as their mean, which does not grow with the size of a subgroup.
as_mean <- function(loss) {
  name <- if (is.null(loss$fun)) means_of_sums[[loss$name]]
  if (is.null(name)) loss else c(named_loss(name), key = loss[["key"]])
}

means_of_sums <- list(sse = "mse", cross_entropy = "log_loss")

# What a table calls a loss: the name that it was given, unless `as_mean()` has made that untrue.
loss_key <- function(loss) {
  key <- loss[["key"]]
  if (is.null(key) || identical(means_of_sums[[key]], loss$name)) loss$name else key
}
