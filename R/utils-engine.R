# Unwrap a reply from Rust, raising the fault if it is one. Faults in predictions are raised as
# `modelparts_bad_prediction`, for a caller that knows the variables' names to explain.
checked <- function(reply) {
  if (!inherits(reply, "modelparts_fault")) {
    return(reply)
  }
  switch(
    reply$kind,
    unreadable = unreadable(reply$message),
    corrupt = check_intact(FALSE, reply$message),
    interrupt = {
      error <- .Call(wrap__take_stopping_error)
      if (is.null(error)) {
        rlang::interrupt()
      } else {
        stop(error)
      }
      fail("interrupt", "The computation was interrupted.")
    },
    memory = fail(
      "memory",
      c(
        "There is not enough memory: {reply$message}.",
        i = "Free some memory, or ask for fewer rows, variables or {.arg threads}."
      )
    ),
    threads = fail(
      "threads",
      c(
        "{reply$value} thread{?s} could not be started: {reply$message}.",
        i = "Ask for fewer {.arg threads}, or raise the system's limits on processes and memory."
      )
    ),
    invalid = fail("engine", "The engine refused its input: {reply$message}."),
    stop(light_condition(c("modelparts_bad_prediction", "error"), reply$message, fault = reply))
  )
}

# Stop if a model contradicts itself. Its own `predict()` might crash or hang, so it is no fallback.
check_intact <- function(holds, fault) {
  if (!isTRUE(all(holds))) {
    fail(
      "model",
      c(
        "The model object is corrupt: {fault}.",
        i = "Fit the model again, or load it from an intact file."
      )
    )
  }
}

# Explain a prediction that the loss cannot score.
# `fault`: a list: the `fault` of a `modelparts_bad_prediction`.
fail_prediction <- function(fault, names = character()) {
  where <- if (is.na(fault$group)) "" else " after {.val {names[fault$group]}} was permuted"
  if (fault$kind == "missing") {
    fail(
      "prediction_missing",
      c(
        paste0("The model predicted a missing value", where, "."),
        i = if (is.na(fault$group)) {
          "Leave out the rows that it cannot predict, or make the predict function handle them."
        } else {
          "Permute columns that only make sense together as one of the {.arg variable_groups},
           or make the predict function handle such rows."
        }
      )
    )
  }
  fail(
    "prediction_range",
    c(
      paste0("The model predicted {.val {fault$value}}", where, ", but {fault$message}."),
      i = "Predict on the response scale, with probabilities as fractions, or choose another loss."
    )
  )
}

# Call a function when another returns.
defer <- function(clean_up, frame) {
  do.call(on.exit, list(as.call(list(clean_up)), add = TRUE), envir = frame)
}

# Free an engine object when the calling function returns.
local_handle <- function(handle, frame = parent.frame()) {
  if (!is.null(handle)) {
    defer(function() release_handle(handle), frame)
  }
  handle
}

# Free an engine object.
release_handle <- function(handle) {
  if (!is.null(handle)) .Call(wrap__release, handle)
}

# The number of threads to use.
resolve_threads <- function(threads) {
  if (!is.null(threads)) {
    return(check_count(threads, max = limits$threads))
  }
  cores <- .Call(wrap__available_cores)
  is_checking <- nzchar(Sys.getenv("_R_CHECK_PACKAGE_NAME_")) ||
    !tolower(Sys.getenv("_R_CHECK_LIMIT_CORES_")) %in% c("", "false")
  if (is_checking) min(cores, 2) else cores
}
