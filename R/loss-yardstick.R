# yardstick's metrics, which get the user's own classes and keep their own event level.

# `reference`: a number from which the metric is subtracted, or `NULL`.
yardstick_loss <- function(metric, label, reference = NULL) {
  needs <- c(numeric_metric = "number", class_metric = "class", prob_metric = "probability")[class(
    metric
  )[1]]
  if (is.na(needs)) {
    fail("loss", "Only yardstick's numeric, class and probability metrics can be a loss.")
  }
  direction <- attr(metric, "direction")
  found <- NULL
  event <- function(levels) found <<- found %||% metric_event(metric, levels)
  score <- function(y, predicted, weights, layout) {
    value <- yardstick_value(metric, needs, y, predicted, weights, layout, event)
    if (!is.null(reference)) {
      reference - value
    } else if (direction == "zero") {
      abs(value)
    } else {
      value
    }
  }
  is_maximised <- xor(direction == "maximize", !is.null(reference))
  name <- if (nzchar(label)) {
    label
  } else {
    metric_name(metric, sort(getNamespaceExports("yardstick"))) %||% "metric"
  }
  list(
    name = name,
    title = name,
    loss_name = name,
    needs = unname(needs),
    form = "whole",
    fun = score,
    direction = if (is_maximised) "maximize" else "minimize",
    follows_model = unname(needs == "class"),
    predicts_first = FALSE,
    metric = metric,
    reference = reference
  )
}

# The built-in loss that each of some metrics is, or is one minus.
yardstick_twins <- c(
  rmse = "rmse",
  mae = "mae",
  rsq_trad = "one_minus_r2",
  accuracy = "accuracy",
  mn_log_loss = "log_loss",
  brier_class = "brier",
  roc_auc = "one_minus_auc",
  pr_auc = "one_minus_pr_auc",
  bal_accuracy = "one_minus_balanced_accuracy",
  f_meas = "one_minus_f1"
)

# Which of yardstick's metrics a function is, or `NULL`.
metric_name <- function(metric, names) {
  Find(function(name) identical(metric, asNamespace("yardstick")[[name]]), names)
}

# A loss that runs in the engine, if it is one of yardstick's metrics with a built-in twin.
with_builtin_twin <- function(loss, layout, has_weights) {
  if (
    is.null(loss[["metric"]]) || isTRUE(loss$per_class) || !isTRUE((loss$reference %||% 1) == 1)
  ) {
    return(loss)
  }
  # With more than two classes, yardstick defines the others in ways of its own.
  name <- metric_name(
    loss$metric,
    if (length(layout$classes) > 2) c("accuracy", "mn_log_loss") else names(yardstick_twins)
  )
  # Its Brier score weights a row by the exponential of its weight.
  if (is.null(name) || isTRUE(layout$has_one_class) || has_weights && name == "brier_class") {
    return(loss)
  }
  twin <- named_loss(yardstick_twins[[name]])
  loss[c("fun", "metric")] <- NULL
  loss[c("twin", "needs", "parameter")] <- twin[c("name", "needs", "parameter")]
  loss$is_reversed <- xor(startsWith(twin$name, "one_minus"), !is.null(loss$reference))
  loss$form <- if (loss$is_reversed) "whole" else twin$form
  # yardstick's event is the first level.
  if (name %in% c("pr_auc", "f_meas") && order(as.factor(layout$y_values))[1] == 1) {
    loss$class <- 1L
    # A probability of just one half still goes to the other class.
    loss$parameter <- loss$parameter + .Machine$double.eps / 2
  }
  loss
}

# `event`: a function of the two levels that gives the place of the metric's event among them.
yardstick_value <- function(metric, needs, y, predicted, weights, layout, event) {
  codes <- if (layout$scale == "class") class_codes(y, layout$values) else as.double(y)
  if (needs == "number") {
    return(call_metric(metric, codes, list(predicted[, 1]), weights))
  }
  classes <- as.factor(layout$y_values)
  columns <- order(classes)
  estimates <- if (needs == "class") {
    list(classes[predicted_classes(predicted)])
  } else if (ncol(predicted) > 1) {
    lapply(columns, function(column) predicted[, column])
  } else {
    list(if (columns[event(classes[columns])] == 2) predicted[, 1] else 1 - predicted[, 1])
  }
  call_metric(metric, classes[codes + 1], estimates, weights)
}

call_metric <- function(metric, truth, estimates, weights = NULL) {
  names(estimates) <- paste0("estimate", seq_along(estimates))
  data <- list2DF(c(list(truth = truth), estimates, if (!is.null(weights)) list(weights = weights)))
  columns <- c(
    rlang::syms(c("truth", names(estimates))),
    if (!is.null(weights)) list(case_weights = quote(weights))
  )
  rlang::inject(metric(data, !!!columns))$.estimate
}

# Which of two levels a probability metric takes for the event, as its answers to perfect
# predictions show.
metric_event <- function(metric, levels) {
  is_first <- rep(c(TRUE, FALSE), 5)
  of_first <- ifelse(is_first, 0.9, 0.1) + seq(-0.05, 0.05, length.out = 10)
  score <- function(p) suppressWarnings(call_metric(metric, levels[2 - is_first], list(p)))
  is_higher <- score(of_first) >= score(1 - of_first)
  if (isFALSE(is_higher == (attr(metric, "direction") == "maximize"))) 2 else 1
}
