# The first predictions of a task. A probe is a list:
#
# * `data`, `raw`: what was asked, and the unwrapped answer. `predicted`: that in the task's layout.
# * `rows`, `ids`: each row's place in the task, and its number among the explainer's rows.
# * `is_real`: whether a row is as given, and not mixed from several.
# * `is_extreme`: whether it holds a column's least or greatest number.
# * `observed`: the state in which the call left R's generator.

# `n_mixed`: every second of so many first rows takes its columns from different rows.
new_probe <- function(task, rows, predict, n_mixed = 0, extremes = extreme_rows(task$data, 32)) {
  moved <- seq_len(n_mixed %/% 2) * 2
  moved <- moved[!rows[moved] %in% extremes]
  rows <- unique(c(rows, extremes))
  # For one row, packages drop dimensions in ways of their own.
  is_single <- length(rows) == 1
  rows <- rep(rows, 1 + is_single)
  sources <- vector("list", ncol(task$data))
  if (length(moved) > 0) {
    shifted <- function(step) replace(rows, moved, rows[(moved + 7 * step - 1) %% length(rows) + 1])
    # The shifts repeat after as many columns as there are rows.
    sources <- rep_len(
      lapply(seq_len(min(length(sources), length(rows))), shifted),
      length(sources)
    )
  }
  data <- take_rows(task$data, rows, sources, keep_names = !is_single)
  # Whatever the model has to say, it says again in the run.
  observed <- observe_draws(suppressMessages(predict(data)))
  list(
    data = data,
    raw = unwrap_predictions(observed$value, length(rows)),
    rows = rows,
    ids = task$rows[rows],
    is_real = !seq_along(rows) %in% moved,
    is_extreme = rows %in% extremes,
    observed = observed[c("seed", "state")]
  )
}

# Probe the real model on some rows or, if it fails on those, on all of them. A function that builds
# dummies from strings, for one, fails on rows that lack a rare level.
probe_function <- function(task, size) {
  probe <- function(size) {
    new_probe(task, telling_rows(task$data, size), function(data) first_prediction(task, data))
  }
  if (size >= nrow(task$data)) {
    return(probe(size))
  }
  tryCatch(probe(size), error = function(error) {
    stop_if_exhausted(error)
    if (inherits(error, "modelparts_error")) stop(error) else probe(Inf)
  })
}

first_prediction <- function(task, data) {
  if (task$origin == "user") {
    return(predict_raw(task$model_call, data))
  }
  withCallingHandlers(predict_raw(task$model_call, data), error = function(error) {
    stop_if_exhausted(error)
    if (!inherits(error, "modelparts_error")) {
      fail(
        "predict",
        parent = error,
        c(
          "{.fn predict} fails on these data for this {.cls {class(task$model_call$model)[1]}}.",
          i = if (isTRUE(task$adapter$guessed)) predict_function_advice
        )
      )
    }
  })
}

# Probe the model with its stand-ins.
# `size`: the rows to use as they are. `NULL` takes a few, and mixes some.
# Gives a probe with the engine's `answers` and the call's `structure`, or a list with the `reason`
# why the engine cannot be used.
probe_engine <- function(task, engine_call, interceptor, size) {
  structure <- call_structure(task, interceptor)
  rows <- telling_rows(
    task$data,
    size %||% max(task$adapter$engine$trial_size, if (is.null(structure)) 100 else 40)
  )
  predict <- function(data) intercept(interceptor, predict_raw(engine_call, data))
  n_mixed <- if (is.null(size) && length(rows) > 4) min(length(rows), 40) else 0
  probe <- tryCatch(
    new_probe(task, rows, predict, n_mixed, if (is.null(structure)) extreme_rows(task$data, 32)),
    # Any other fault comes again from the real model, or else the stand-ins caused it.
    error = function(error) {
      stop_if_exhausted(error)
      if (!is.null(interceptor$fault)) stop(error)
    }
  )
  if (is.null(probe)) {
    return(list(
      reason = interceptor$reason %||% "the predict function fails on a copy of the model"
    ))
  }
  if (length(interceptor$answers) == 0) {
    unasked <- if (is_stated_call(task$model_call)) {
      "its description for the engine takes no offset or further argument"
    } else {
      "the predict function does not call predict() on the model"
    }
    return(list(reason = interceptor$reason %||% unasked))
  }
  probe$answers <- interceptor$answers
  probe$has_real_calls <- !is.null(interceptor$reason)
  if (!is.null(structure) && length(probe$answers) == 1 && !probe$has_real_calls) {
    never_missing <- structure$is_bare &&
      is.null(structure$finish) &&
      probe$answers[[1]]$reading$never_missing
    return(c(probe, list(structure = c(structure, never_missing = never_missing))))
  }
  if (is_known_code(task) || is_like_real(probe, task)) {
    probe
  } else {
    list(reason = "the predict function gives other predictions with a copy of the model")
  }
}

# Whether the real model gives the predictions of a probe, with the same draws. Code that looks at a
# model's class could tell a stand-in from the fit.
is_like_real <- function(probe, task) {
  real <- observe_draws(suppressMessages(suppressWarnings(predict_raw(
    task$model_call,
    probe$data
  ))))
  raw <- unwrap_predictions(real$value, nrow(probe$data))
  tolerance <- max(vapply(probe$answers, function(answer) answer$reading$tolerance, 1))
  identical(real$state, probe$observed$state) &&
    identical(is.na(raw), is.na(probe$raw)) &&
    if (is.numeric(raw)) {
      predictions_agree(probe$raw, raw, 10 * tolerance)
    } else {
      identical(raw, probe$raw)
    }
}

check_engine_optional <- function(engine, reason) {
  if (engine == "native") {
    fail(
      "native",
      c(
        "The native engine cannot score this model: {reason}.",
        i = "Use {.code engine = \"auto\"} to call its predict function instead."
      )
    )
  }
}

is_intercepted <- function(predictor) !is.null(predictor$interceptor)
