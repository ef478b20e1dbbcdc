# The one step that turns an explainer into a validated task. Every method starts here.

task_types <- c("regression", "classification", "multiclass", "survival")

#' Check everything about an explainer that needs no prediction
#' @param explainer An explainer.
#' @param weights A numeric vector or a column's name, or `NULL` for the explainer's.
#' @param positive A class, or `NULL` for the explainer's.
#' @param dots A named list: further arguments for the predict function.
#' @param needs_y A flag: whether the method needs the target.
#' @param own A character vector: the caller's arguments, to suggest for a misspelt one.
#' @param min_rows A count.
#' @return A task: a list that `probe_task()` completes.
#' @noRd
new_task <- function(
  explainer,
  weights = NULL,
  positive = NULL,
  dots = list(),
  needs_y = TRUE,
  own = names(formals(rlang::caller_fn())),
  min_rows = 2
) {
  check_explainer(explainer, needs_y)
  model <- explainer[["model"]]
  predict <- explainer[["predict_function"]]
  data <- check_data(explainer[["data"]], min_rows = min_rows)
  origin <- predict_origin(predict, model)
  check_dots(dots, if (length(dots) > 0) predict_parameters(predict, model, origin), own)
  # With the user's own function, the adapter only helps, and may fail on a model that it misjudges.
  adapter <- if (origin == "user") {
    tryCatch(adapter_of(model), error = function(e) NULL)
  } else {
    adapter_of(model)
  }
  if (origin != "user") {
    data <- (adapter$prepare %||% identity)(data)
  }
  if (origin == "dalex") {
    model <- aim_at_second_class(model, adapter)
    data <- in_training_order(data, adapter$features)
  }
  if (origin == "dalex" && inherits(model, c("workflow", "survreg"))) {
    # DALEX cannot predict from the first, and gives times and not risks for the second.
    predict <- predict_by_adapter
    origin <- "adapter"
  }
  y <- check_target(explainer[["y"]], nrow(data))
  weights <- column_or_values(weights, data, "weights") %||% explainer[["weights"]]
  list(
    model = model,
    data = data,
    y = y,
    weights = check_weights(weights, nrow(data)),
    predict = predict,
    arguments = dots,
    origin = origin,
    adapter = adapter,
    type = stated_type(explainer, adapter, y),
    positive = check_positive(positive %||% explainer[["positive"]]),
    # as_explainer() has matched the classes to the predictions already.
    classes = if (inherits(predict, "modelparts_predict")) explainer[["classes"]],
    label = as.character(explainer[["label"]] %||% class(model)[1])[1],
    rows = seq_len(nrow(data)),
    n_given = nrow(data)
  )
}

#' @param explainer Any object.
#' @param needs_y A flag.
#' @noRd
check_explainer <- function(explainer, needs_y) {
  if (!inherits(explainer, "explainer")) {
    hint <- c(i = "Make one with {.code as_explainer(model, data, y)}.")
    fail_argument(explainer, "explainer", "an explainer", hint)
  }
  for (part in c("data", if (needs_y) "y")) {
    if (is.null(explainer[[part]])) {
      fail(
        "explainer",
        c("The explainer has no {.field {part}}.", i = "Make it again with {.arg {part}}.")
      )
    }
  }
  if (!is.function(explainer[["predict_function"]])) {
    fail_argument(explainer[["predict_function"]], "predict_function", "a function(model, newdata)")
  }
}

#' The task that the explainer or its model states, or `NULL`
#' @param explainer An explainer.
#' @param adapter Its model's adapter, or `NULL`.
#' @param y Its target.
#' @noRd
stated_type <- function(explainer, adapter, y) {
  if (inherits(y, "Surv")) {
    return("survival")
  }
  type <- explainer[["model_info"]][["type"]]
  # DALEX calls every workflow a regression, though it cannot predict from one.
  if (is.null(type) || inherits(explainer[["model"]], "workflow") && !is.numeric(y)) {
    return(adapter$type)
  }
  check_choice(type, task_types, "model_info$type")
}

#' The task, from the explainer's word or else from the target
#' @param task A task.
#' @noRd
task_type <- function(task) {
  y <- task$y
  if (!is.null(task$type) || is.null(y)) {
    return(task$type %||% "regression")
  }
  raw <- task$probe$raw
  n_classes <- task$n_classes %||% length(unique(y[!is.na(y)]))
  gives_shares <- is.numeric(raw) && all(raw >= 0 & raw <= 1, na.rm = TRUE)
  is_classifier <- !is.numeric(y) &&
    is_class_like(y) ||
    NCOL(y) == 1 && (is.factor(raw) || NCOL(raw) > 1 || n_classes == 2 && gives_shares)
  if (!is_classifier) {
    "regression"
  } else if (max(n_classes, NCOL(raw)) > 2) {
    "multiclass"
  } else {
    "classification"
  }
}

#' The task's raw predictions
#' @param task A task.
#' @param data A container.
#' @noRd
predict_raw <- function(task, data) call_predict(task$predict, task$model, data, task$arguments)

#' The task's checked predictions, as a double matrix
#' @param task A probed task.
#' @param data A container.
#' @noRd
predict_checked <- function(task, data) {
  read_predictions(predict_raw(task, data), task$layout, nrow(data))
}

#' Predict some rows, and learn from the answer how to read the predictions and the target
#' @param task A task.
#' @param losses A list of losses, or a function of the task's type that gives one.
#' @param size A count: the number of rows to predict.
#' @param mixed A flag: whether half of them have their columns taken from different rows.
#' @noRd
probe_task <- function(task, losses, size, mixed = FALSE) {
  task$incomplete <- incomplete_rows(task$data)
  rows <- spread_rows(nrow(task$data), size)
  if (mixed) {
    rows <- union(rows, utils::head(task$incomplete, size / 4))
  }
  sources <- vector("list", ncol(task$data))
  is_real <- !mixed | seq_along(rows) %% 2 == 1
  if (mixed) {
    moved <- which(!is_real)
    shifted <- function(step) replace(rows, moved, rows[(moved + 7 * step - 1) %% length(rows) + 1])
    # The shifts repeat after as many columns as there are rows.
    sources <- rep_len(
      lapply(seq_len(min(length(sources), length(rows))), shifted),
      length(sources)
    )
  }
  data <- take_rows(task$data, rows, sources)
  # Whatever the model has to say, it says again in the run.
  observed <- observe_draws(suppressMessages(first_prediction(task, data)))
  task$probe <- list(
    ids = task$rows[rows],
    is_real = is_real,
    data = data,
    raw = unwrap_predictions(observed$value, length(rows)),
    draw = observed$draw,
    state = observed$state
  )
  task$type <- task_type(task)
  task$losses <- if (is.function(losses)) losses(task$type) else losses
  if (task$origin == "dalex") {
    check_dalex_predicts(task, task$losses)
  }
  task$layout <- find_layout(task, task$losses)
  task$target <- code_target(task)
  task$probe$predicted <- read_predictions(task$probe$raw, task$layout, length(rows))
  task
}

#' Probe a task on some rows or, if its predict function fails on those, on all of them
#'
#' A function that builds dummies from strings, for one, fails on rows that lack a rare level.
#' @inheritParams probe_task
#' @noRd
probe_patiently <- function(task, losses, size, mixed = FALSE) {
  if (size >= nrow(task$data)) {
    return(probe_task(task, losses, size, mixed))
  }
  tryCatch(probe_task(task, losses, size, mixed), error = function(error) {
    if (inherits(error, "modelparts_error")) stop(error) else probe_task(task, losses, Inf)
  })
}

#' @param task A task.
#' @param data A container.
#' @noRd
first_prediction <- function(task, data) {
  if (task$origin == "user") {
    return(predict_raw(task, data))
  }
  withCallingHandlers(predict_raw(task, data), error = function(error) {
    if (!inherits(error, "modelparts_error")) {
      fail(
        "predict",
        parent = error,
        c(
          "{.fn predict} fails for this {.cls {class(task$model)[1]}} model on these data.",
          i = if (isTRUE(task$adapter$guessed)) predict_function_advice
        )
      )
    }
  })
}

predict_function_advice <- "Pass {.code predict_function = function(model, newdata) ...}, which
  returns a number for each row, or a column of probabilities for each class."

#' Keep some of a task's rows
#' @param task A task.
#' @param dropped An integer vector: the rows to leave out.
#' @noRd
drop_rows <- function(task, dropped) {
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
  task$data <- take_rows(task$data, kept)
  for (part in c("y", "weights", "rows")) {
    task[part] <- list(take(task[[part]], kept))
  }
  if (!is.null(task$layout)) {
    task$target <- code_target(task)
  }
  task
}

#' The rows among `rows` whose prediction is missing
#' @param task A probed task.
#' @param rows An integer vector.
#' @noRd
unpredictable_rows <- function(task, rows) {
  lacks <- function(rows) {
    predicted <- without_draws(suppressWarnings(predict_checked(task, take_rows(task$data, rows))))
    rows[!stats::complete.cases(predicted)]
  }
  unlist(lapply(chunks(length(rows), call_rows(task$data)), function(at) lacks(rows[at])))
}

#' Say how many rows were left out, if any
#' @param task A task.
#' @noRd
caution_dropped_rows <- function(task) {
  n_dropped <- task$n_given - nrow(task$data)
  if (n_dropped > 0) {
    caution(
      "missing",
      "Left out {n_dropped} row{?s} of {task$n_given} whose target or prediction is missing."
    )
  }
}
