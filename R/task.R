# The one step that turns an explainer into a validated task. Every method starts here.
#
# A task is fixed once it is made:
#
# * `model_call`, `origin`, `adapter`: how to predict, who wrote that code, and what the model's
#   package says of the model.
# * `data`, `y`, `weights`, `strata`, `cluster`: the rows. `rows` has their numbers among the
#   `n_given` at first. `held_out`: whether the user says that they are no training rows, or `NULL`.
# * `type`, `positive`, `classes`, `n_classes`: what is known before any prediction, or `NULL`.
# * `y_values`: the user's own values for a target of 0 and 1. `strings`: see `string_levels()`.
# * `levels`: those that columns had in training.
# * `label`, the columns' `labels`, and the `y_name` of the target's column.
#
# One that is on the model's scale also has the `given_y`, and the name of that `scale`.

# Check everything about an explainer that needs no prediction.
# `dots`: a named list: further arguments for the predict function.
# `own`: the caller's arguments, to suggest for a misspelt one.
# `n_classes`: the target's distinct values, if these rows may lack some.
new_task <- function(
  explainer,
  weights = NULL,
  positive = NULL,
  dots = list(),
  label = NULL,
  needs_y = TRUE,
  own = names(formals(rlang::caller_fn())),
  min_rows = 1 + needs_y,
  n_classes = NULL,
  held_out = NULL
) {
  check_explainer(explainer, needs_y)
  model <- explainer[["model"]]
  settings <- settings_of(explainer[["predict_function"]])
  model_call <- new_model_call(explainer[["predict_function"]], model, dots)
  data <- without_carried(check_data(explainer[["data"]], min_rows = min_rows), settings)
  y <- check_target(given_target(explainer), nrow(data))
  origin <- predict_origin(model_call$predict, model)
  # With the user's own function, the adapter only helps, and may fail on a model that it misjudges.
  adapter <- if (origin == "user") {
    try_or(adapter_of(model))
  } else {
    adapter_of(model)
  }
  arguments <- if (origin == "user") {
    model_call$arguments
  } else {
    with_offset_named(model_call$arguments, adapter)
  }
  arguments <- split_arguments(arguments, data)
  per_row <- c(
    arguments$per_row,
    new_row_values(settings, explainer[["data"]], names(arguments$per_row))
  )
  model_call$arguments <- arguments$constant
  model_call$on_error <- if (origin == "user") adapter[["on_error"]]
  model_call$adapter <- adapter
  has_offset <- "offset" %in% names(per_row)
  if (origin == "dalex" && (has_offset || "fails" %in% adapter$dalex)) {
    model_call$predict <- predict_by_adapter
    origin <- "adapter"
  }
  parameters <- if (length(dots) + length(per_row) > 0) {
    predict_parameters(model_call, origin)
  }
  accepted <- c(parameters, "offset", if (origin != "user") adapter$offset$argument)
  check_dots(dots[!is_role_value(dots)], accepted, own)
  takes_offset <- "offset" %in% parameters || origin == "adapter" && !is.null(adapter[["offset"]])
  check_offset_use(has_offset, takes_offset, if (origin != "user") adapter, data)
  strings <- if (origin != "user") string_levels(explainer, data, y, adapter)
  if (origin != "user") {
    data <- conform_data(with_string_levels(data, strings), model, adapter)
  }
  if (origin == "dalex") {
    model_call$model <- aim_at_second_class(model, adapter)
    data <- in_training_order(data, adapter$features)
  }
  weights <- column_or_values(aside_or_values(weights, explainer), data, "weights") %||%
    explainer[["weights"]]
  target <- as_shares(y, check_weights(weights, nrow(data)), adapter)
  type <- target$type %||% stated_type(explainer, if (origin != "user") adapter, y)
  if (origin != "user" && identical(type, "regression") && isTRUE(adapter$gives_times)) {
    model_call$arguments$type <- model_call$arguments[["type"]] %||% "response"
  }
  held_out <- held_out %||% explainer[["held_out"]]
  fields <- list(
    model_call = model_call,
    origin = origin,
    adapter = adapter,
    data = with_row_values(data, per_row),
    y = target$y,
    weights = target$weights,
    strata = if (inherits(y, "Surv") && origin != "user" && !is.null(adapter$strata)) {
      adapter$strata(data)
    },
    cluster = check_cluster(explainer[["cluster"]], nrow(data)),
    held_out = if (!is.null(held_out)) check_flag(held_out),
    rows = seq_len(nrow(data)),
    n_given = nrow(data),
    type = type,
    positive = check_positive(positive %||% explainer[["positive"]]),
    # as_explainer() has matched the classes to the predictions already.
    classes = if (!is.null(settings)) explainer[["classes"]],
    y_values = if (!is.null(settings)) explainer[["y_values"]],
    y_name = explainer[["y_name"]],
    labels = column_labels(explainer[["labels"]], explainer[["data"]]),
    n_classes = n_classes,
    strings = strings,
    # A fold of a refit may well lack a level.
    levels = if (origin != "user" && is.null(explainer[["training"]])) {
      training_levels(model, adapter)
    },
    label = check_string(
      label %||% as.character(explainer[["label"]] %||% class(model)[1])[1],
      "label"
    )
  )
  fields$n_clusters <- if (!is.null(fields$cluster)) max(fields$cluster)
  fields$adapter$classes <- outcome_classes(fields)
  fixed(fields)
}

check_explainer <- function(explainer, needs_y) {
  if (!inherits(explainer, "explainer")) {
    hint <- c(i = "Make one with {.code as_explainer(model, data, y)}.")
    fail_argument(explainer, "explainer", "an explainer", hint)
  }
  for (part in c("data", if (needs_y) "y")) {
    if (is.null(explainer[[part]])) {
      fail(
        "explainer",
        c(
          "The explainer has no {.field {part}}, which this needs.",
          i = "Make it again with {.arg {part}}."
        )
      )
    }
  }
  if (!is.function(explainer[["predict_function"]])) {
    fail_argument(explainer[["predict_function"]], "predict_function", "a function(model, newdata)")
  }
}

# The task that the explainer or its model states, or `NULL`.
# `adapter`: its model's adapter, or `NULL` if the user's own function predicts.
stated_type <- function(explainer, adapter, y) {
  if (inherits(y, "Surv")) {
    return("survival")
  }
  type <- explainer[["model_info"]][["type"]]
  is_numbers <- if (is.null(y)) isTRUE(adapter$gives_times) else is.numeric(y)
  # DALEX calls a model that it cannot predict from a regression.
  if (is.null(type) || "fails" %in% adapter$dalex && !is_numbers) {
    return(if (isTRUE(adapter$gives_times) && is.numeric(y)) "regression" else adapter$type)
  }
  check_choice(type, task_types, "model_info$type")
}

# Another task, which lacks some of the rows.
without_rows <- function(task, dropped) {
  if (length(dropped) == 0) {
    return(task)
  }
  kept <- seq_len(nrow(task$data))[-dropped]
  if (length(kept) < 2) {
    fail(
      "data",
      c(
        "Only {length(kept)} row{?s} ha{?s/ve} both a target and a prediction, but 2 are needed.",
        i = "Check the data and the predict function for missing values."
      )
    )
  }
  with_rows(task, kept)
}

# Another task, with some of the rows in some order.
with_rows <- function(task, kept) {
  fields <- as.list(task)
  fields$data <- take_rows(task$data, kept)
  per_row <- c("y", "given_y", "weights", "strata", "cluster", "rows")
  fields[per_row] <- lapply(fields[per_row], take, kept)
  if (is.environment(task)) fixed(fields) else fields
}

# Say how many rows were left out, if any.
caution_dropped_rows <- function(task) {
  n_dropped <- task$n_given - nrow(task$data)
  if (n_dropped > 0) {
    caution(
      "missing",
      "Left out {n_dropped} row{?s} of {task$n_given} whose target or prediction is missing."
    )
  }
}

without_weightless_rows <- function(task) without_rows(task, which(task$weights == 0))
