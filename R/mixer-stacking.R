# Asking a predict function about many rows in few calls.
#
# That is sound only if a row's prediction depends on neither the other rows nor R's generator. So
# each call also holds rows whose predictions are known, and the generator is watched. When either
# check fails, the call ends in `retry("stepwise")`.

# The `known` rows and the `draws` for a mixer, and any `dependence` that forbids stacking.
find_stacking <- function(predictor, task, replays) {
  probe <- predictor$probe
  at <- choose_known_rows(probe, task)
  is_proved <- has_independent_rows(predictor)
  ask <- function(rows) predict_part(predictor, rows, nrow(task$data))
  alone <- if (is_proved) probe$observed else ask(lowest_rows(probe))
  # Very few rows lack most levels, and so show what a larger part may not.
  is_independent <- length(at) > 0 &&
    (is_proved || length(alone$differing) == 0 && length(ask(utils::head(at, 3))$differing) == 0)
  draws <- find_draws(probe$observed, alone)
  reseeds <- is.null(draws) && sets_seed(predictor)
  has_unknown_draws <- is.null(draws) && (replays || !is_independent)
  is_random <- !reseeds &&
    (has_unknown_draws || !identical(draws, numeric()) && may_draw_lots(predictor, task))
  list(
    draws = draws %||% numeric(),
    reseeds = reseeds,
    replays = replays,
    known = list(rows = match(probe$ids[at], task$rows), predicted = take(probe$predicted, at)),
    dependence = if (is_random) {
      "it draws random numbers"
    } else if (!is_independent) {
      depends_on_rows
    }
  )
}

# Stop because a method cannot work with one call for each permutation.
fail_dependent_rows <- function(why, advice = NULL) {
  fail("predict", c("The model must predict each row by itself, but {why}.", i = advice))
}

# A run's `groups`, with a `mixer` on some of the rows, and on the known ones after them.
new_stacker <- function(mixer, run, rows) {
  if (length(rows) < nrow(mixer$data)) {
    mixer$data <- take_rows(mixer$data, c(rows, mixer$known$rows), keep_names = FALSE)
    mixer$known$rows <- length(rows) + seq_along(mixer$known$rows)
  }
  list(mixer = mixer, groups = run$groups)
}

# Predict stacked rows in one call.
# `known`: where the known rows are among these.
predict_stacked <- function(mixer, data, known, block_rows = 0) {
  predict <- function(seed) observe_draws(predict_once(mixer$predictor, data, block_rows), seed)
  observed <- tryCatch(predict(nrow(data)), error = function(error) {
    stop_if_exhausted(error)
    is_ours <- inherits(error, "modelparts_error_native") ||
      !is.null(mixer$predictor$interceptor$fault)
    # Stacking did not cause a fault that passes. One that the values cause comes again, intact,
    # when the rows go in DALEX's way.
    if (is_ours || !is.null(try_or(suppressWarnings(predict(nrow(data)))))) {
      stop(error)
    }
    retry("stepwise", why = "it fails on many rows at once", error = error)
  })
  is_foreseen <- mixer$reseeds || took_draws(observed, mixer$draws)
  # Draws that change no prediction matter only to a run that must replay them.
  if (!is_foreseen && (mixer$replays || !identical(predict(0)$value, observed$value))) {
    retry("stepwise", why = "it draws random numbers")
  }
  if (!predictions_agree(take(observed$value, known), mixer$known$predicted)) {
    retry("stepwise", why = depends_on_rows)
  }
  observed$value
}

# Collect young garbage whenever enough has been made. Beside large data, R would let it grow to
# several times their size.
collect_garbage <- function(data, n_rows) {
  bytes <- data_bytes(data)
  session$garbage <- (session$garbage %||% 0) + if (bytes > 2^23) n_rows * bytes / nrow(data) else 0
  if (session$garbage > 2^25) {
    session$garbage <- 0
    gc(full = FALSE)
  }
}

# Score the current batch, given the answers to its questions.
score_answers <- function(handle, questions, predicted, mixer, run) {
  local_handle(questions$handle)
  run$record(checked(.Call(
    wrap__run_answer,
    handle,
    questions$handle,
    predicted,
    run$keeps,
    mixer$predictor$threads
  )))
}

depends_on_rows <- "a row's prediction depends on the other rows"
