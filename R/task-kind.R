# Some losses need another kind of prediction than the usual one.

# `"decisions"` for a model's own labels, `"curves"` for survival curves, or `"usual"`.
prediction_kind <- function(loss, task) {
  model_call <- task$model_call
  has_own_rule <- isTRUE(loss$follows_model) &&
    !is.null(task$adapter$decide) &&
    is_packages_function(task) &&
    is.null(attr(model_call$model, "predict_function_target_column")) &&
    !any(c("type", "offset") %in% c(names(model_call$arguments), names(row_values(task$data))))
  if (loss$needs == "curves") {
    "curves"
  } else if (has_own_rule) {
    "decisions"
  } else {
    "usual"
  }
}

# Whether a task predicts through an adapter, DALEX or DALEXtra, and not as the user has chosen.
is_packages_function <- function(task) {
  model_call <- task$model_call
  task$origin != "user" ||
    home_package(yhat_method(model_call$predict, model_call$model)) == "DALEXtra"
}

# A task whose predictions are of the kind that a loss needs.
task_for_loss <- function(task, loss) {
  kind <- if (is.null(loss)) "usual" else prediction_kind(loss, task)
  switch(kind, usual = task, decisions = deciding_task(task), curves = curves_task(task, loss))
}

deciding_task <- function(task) {
  model_call <- task$model_call
  output <- model_call$output
  classes <- task$adapter$classes
  # The decisions take the form of the probabilities, for which the explainer's layout was made.
  columns <- if (is.null(output)) {
    stats::setNames(classes, classes)
  } else if (output$width == 1) {
    classes[2]
  } else if (is.null(output$names)) {
    task$adapter$columns %||% classes
  } else {
    stats::setNames(classes[match_columns_to_classes(output$names, classes)], output$names)
  }
  model_call$predict <- decide_by_adapter
  model_call$arguments$.classes <- columns
  changed(task, model_call = model_call, origin = "adapter")
}

curves_task <- function(task, loss) {
  if (!identical(attr(task$y, "type"), "right")) {
    fail(
      "target",
      "{loss$title} needs right-censored times as {.arg y}, from {.code Surv(time, status)}."
    )
  }
  model_call <- task$model_call
  is_own <- task$origin == "user"
  gives_curves <- if (is_own) {
    "times" %in% predict_parameters(model_call, "user")
  } else {
    !is.null(task$adapter$curves)
  }
  has_offset <- !is.null(row_values(task$data)$offset)
  if (!gives_curves || !is_own && has_offset) {
    fail(
      "loss",
      c(
        "{loss$title} needs survival curves, which the predict function does not give.",
        i = curves_advice,
        i = if (has_offset) "It needs the argument {.arg offset} too.",
        i = "Or use the loss {.val one_minus_concordance}."
      )
    )
  }
  y <- unclass(task$y)
  horizon <- if (is.na(loss$parameter)) {
    stats::quantile(y[, 1], 0.9, na.rm = TRUE)
  } else {
    loss$parameter
  }
  first <- min(y[which(y[, 2] == 1), 1], Inf)
  if (first >= horizon || horizon >= max(y[, 1], na.rm = TRUE) && !is.na(loss$parameter)) {
    fail("target", "{loss$title} needs a horizon after the first event, and before the last time.")
  }
  model_call$predict <- if (is_own) model_call$predict else curves_by_adapter
  model_call$arguments$times <- seq(first, unname(horizon), length.out = 50)
  if (!is_own) {
    check_curves(task, model_call$arguments$times)
  }
  model_call["output"] <- list(NULL)
  changed(task, model_call = model_call, origin = if (is_own) "user" else "adapter")
}

curves_advice <- "Along with the model, pass a
  {.code predict_function = function(model, newdata, times = NULL) ...} that gives the probability
  of surviving each of the times, or a risk if there are none."

# Stop unless the curves that we rebuild are the package's own, as far as it can give those.
check_curves <- function(task, times) {
  model <- task$model_call$model
  matches <- task$adapter[["matches_curves"]]
  if (is.null(matches)) {
    return()
  }
  rows <- setdiff(spread_rows(nrow(task$data), 50), incomplete_rows(task$data))
  rows <- as_model_frame(take_rows(task$data, rows[spread_rows(length(rows), 3)]))
  times <- times[spread_rows(length(times), 5)]
  curves <- curves_by_adapter(model, rows, times, .adapter = task$adapter)
  if (isFALSE(try_or(suppressWarnings(matches(model, rows, times, curves))))) {
    fail(
      "model",
      c(
        "The survival curves of this {.cls {class(model)[1]}} cannot be rebuilt as its package
         gives them.",
        i = curves_advice
      )
    )
  }
}
