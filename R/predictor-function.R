# Asking a predict function about many rows in few calls.
#
# That is sound only if a row's prediction depends on neither the other rows nor R's generator. So
# each call also holds rows whose predictions are known, and the generator is watched. When either
# check fails, the caller signals `retry("stepwise")`.

#' The most rows to put in one call
#' @param data A container.
#' @noRd
call_rows <- function(data) {
  # Larger calls are no faster, and forests hold a number for each row and tree while they predict.
  min(max(2^25 / (data_bytes(data) / nrow(data) + 1), 1000), 10000) %/% 1
}

#' What is needed to call a task's predict function, here or on a worker
#' @param task A probed task.
#' @noRd
new_caller <- function(task) {
  probe <- task$probe
  real <- which(probe$is_real & probe$ids %in% task$rows & stats::complete.cases(probe$predicted))
  # The extremes are the rows most likely to move if the model scales by the batch.
  real <- real[order(probe$predicted[real, 1])][spread_rows(length(real), 6)]
  caller <- task[c("model", "predict", "arguments", "layout")]
  caller$sentinel_rows <- match(probe$ids[real], task$rows)
  caller$expected <- probe$predicted[real, , drop = FALSE]
  caller$draws <- probe$draw != "nothing"
  caller
}

#' What one call of the predict function takes from R's generator
#' @param task A probed task.
#' @return A draw as from `observe_draws()`, or `"reseeds"`.
#' @noRd
predict_draw <- function(task) {
  probe <- task$probe
  if (probe$draw == "nothing" || !is.null(task$native)) {
    return(probe$draw)
  }
  again <- observe_draws(
    suppressMessages(suppressWarnings(predict_checked(task, probe$data))),
    seed = 7
  )
  # A forest that votes for a label breaks ties with its draw, and the probe may hold no tie.
  is_steady <- identical(again$value, probe$predicted) &&
    is.null(task$layout$labels) &&
    !votes_for_labels(task)
  if (identical(again$state, probe$state)) {
    "reseeds"
  } else if (is_steady && again$draw == probe$draw) {
    probe$draw
  } else {
    "unknown"
  }
}

#' Whether the known rows keep their predictions when they are nearly alone
#' @param caller A caller.
#' @param data A container: the task's data.
#' @noRd
rows_are_independent <- function(caller, data) {
  few <- utils::head(seq_len(nrow(caller$expected)), 3)
  rows <- take_rows(data, caller$sentinel_rows[few], keep_names = FALSE)
  predicted <- tryCatch(
    without_draws(suppressMessages(suppressWarnings(predict_checked(caller, rows)))),
    error = identity
  )
  if (is.matrix(predicted)) {
    return(length(few) > 0 && predictions_agree(predicted, caller$expected[few, , drop = FALSE]))
  }
  if (isTRUE(predicted[["n_predicted"]] == nrow(data))) {
    fail(
      "prediction_shape",
      c(
        "The model ignores the data that it is given: it gave {nrow(data)} predictions for
         {length(few)} row{?s}.",
        i = "Pass {.arg newdata} on to it, and write a formula as {.code y ~ x}, not as
             {.code d$y ~ d$x}."
      )
    )
  }
  FALSE
}

#' Evaluate code that is not expected to move R's generator
#' @param code An expression.
#' @param may_draw A flag: whether it may, in which case the draws are undone.
#' @noRd
watch_draws <- function(code, may_draw = FALSE) {
  state <- random_state()
  on.exit(set_random_state(state))
  force(code)
  if (!may_draw && !identical(state, random_state())) {
    retry("stepwise", why = "it draws random numbers")
  }
  code
}

#' Some rows of a task's data, and the caller that knows where its known rows are among them
#' @param caller A caller.
#' @param data A container: the task's data.
#' @param rows An integer vector.
#' @param groups A list of column indices.
#' @noRd
new_asking <- function(caller, data, rows, groups) {
  if (length(rows) < nrow(data)) {
    data <- take_rows(data, c(rows, caller$sentinel_rows), keep_names = FALSE)
    caller$sentinel_rows <- length(rows) + seq_along(caller$sentinel_rows)
  }
  list(caller = caller, frame = data, groups = groups)
}

#' Predict mixed rows of a frame in one call
#' @param caller A caller.
#' @param frame A container whose rows `caller$sentinel_rows` are the known ones.
#' @param rows,sources As for `take_rows()`.
#' @noRd
predict_mixed <- function(caller, frame, rows, sources) {
  known <- caller$sentinel_rows
  moved <- lengths(sources) > 0
  sources[moved] <- lapply(sources[moved], c, known)
  data <- take_rows(frame, c(rows, known), sources, keep_names = FALSE)
  # A fault that stacking did not cause comes again, intact, when the rows go in DALEX's way.
  predicted <- tryCatch(
    watch_draws(predict_checked(caller, data), caller$draws),
    error = function(error) retry("stepwise", why = "it fails on stacked rows", error = error)
  )
  if (!predictions_agree(predicted[-seq_along(rows), , drop = FALSE], caller$expected)) {
    retry("stepwise", why = "a row's prediction depends on the other rows")
  }
  predicted[seq_along(rows), , drop = FALSE]
}

#' Predict the answers to questions, in calls of bounded size
#' @param asking A list from `new_asking()`.
#' @param questions A list of integer vectors: each question's `row` and `donor`, and its `group`,
#'   which ascends from 0 for none.
#' @param progress A function of the share that is done.
#' @noRd
answer_questions <- function(asking, questions, progress = function(share) NULL) {
  n_questions <- length(questions$row)
  predicted <- matrix(0, n_questions, ncol(asking$caller$expected))
  for (chunk in chunks(n_questions, call_rows(asking$frame))) {
    part <- lapply(questions, `[`, chunk)
    sources <- question_sources(part, asking$groups, ncol(asking$frame))
    predicted[chunk, ] <- predict_mixed(asking$caller, asking$frame, part$row, sources)
    collect_garbage(length(chunk) * data_bytes(asking$frame) / nrow(asking$frame))
    progress(chunk[length(chunk)] / n_questions)
  }
  predicted
}

#' Collect young garbage whenever enough has been made
#'
#' Beside large data, R would let it grow to several times their size.
#' @param bytes A number: roughly how much was just made.
#' @noRd
collect_garbage <- function(bytes) {
  session$garbage <- (session$garbage %||% 0) + bytes
  if (session$garbage > 2^25) {
    session$garbage <- 0
    gc(full = FALSE)
  }
}

#' The `sources` for `take_rows()` that questions stand for
#' @param questions As for `answer_questions()`.
#' @param groups A list of column indices.
#' @param n_columns A count.
#' @noRd
question_sources <- function(questions, groups, n_columns) {
  sources <- vector("list", n_columns)
  runs <- rle(questions$group)
  ends <- cumsum(runs$lengths)
  for (run in which(runs$values > 0)) {
    at <- seq.int(to = ends[run], length.out = runs$lengths[run])
    for (column in groups[[runs$values[run]]]) {
      sources[[column]] <- replace(sources[[column]] %||% questions$row, at, questions$donor[at])
    }
  }
  sources
}
