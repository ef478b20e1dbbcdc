# One call for each permutation, as in DALEX, for a model whose rows cannot be stacked.

# A mixer that makes the same calls in the same order as DALEX.
one_by_one <- function(mixer) {
  if (is.null(mixer$shortcut$draw_for)) {
    mixer <- in_r(mixer)
  }
  # The calls themselves then move R's generator.
  replace(mixer, c("draws", "is_stepwise"), list(NULL, TRUE))
}

# A mixer that passes each permuted group through `redraw(data, rows, group)`.
with_redraw <- function(mixer, redraw) replace(mixer, "redraw", list(redraw))

stepwise_scorer <- function(mixer, run, predict) {
  own <- early <- NULL
  function(handle, batch, progress) {
    frame_rows <- batch$rows
    questions <- checked(.Call(wrap__run_questions, handle, NULL, NULL, run$groups))
    rows <- questions$row[questions$group == 0]
    predicted <- if (batch$opens) {
      own <<- predict(frame_rows, rows)
    } else if (length(batch$groups) == 0) {
      early %||% predict(frame_rows, rows)
    } else {
      rbind(own, predict(frame_rows, rows, batch$groups, questions$donor[questions$group > 0]))
    }
    score_answers(handle, questions, predicted, mixer, run)
    early <<- if (batch$opens && run$predicts_first) predict(frame_rows, rows)
  }
}

# A function that makes one of DALEX's calls.
# Gives a function of the data's rows that are in use, the `rows` among those to predict, and any
# `group` with its `donors`.
call_model <- function(mixer, run) {
  function(frame_rows, rows, group = NULL, donors = NULL) {
    sources <- vector("list", ncol(mixer$data))
    sources[unlist(run$groups[group])] <- list(frame_rows[donors])
    data <- take_rows(mixer$data, frame_rows[rows], sources)
    if (!is.null(group) && !is.null(mixer$redraw)) {
      data <- mixer$redraw(data, frame_rows[rows], group)
    }
    if (is.null(run$seed) && !isTRUE(mixer$reseeds)) {
      predict_once(mixer$predictor, data)
    } else {
      without_draws(predict_once(mixer$predictor, data), run$seed)
    }
  }
}

# The same in the engine, for a fit whose draws depend on its predictions.
call_engine <- function(mixer, run, frame) {
  bind <- local_binder(mixer, run, frame)
  function(frame_rows, rows, group = NULL, donors = NULL) {
    bound <- bind(frame_rows)
    values <- predict_bound(bound, length(frame_rows), rows, group, donors, mixer$predictor$threads)
    mixer$shortcut$draw_for(values)
    task_values(mixer$shortcut, values, take(row_values(mixer$data)$offset, frame_rows[rows]))
  }
}

is_one_by_one <- function(mixer) isTRUE(mixer$is_stepwise)
