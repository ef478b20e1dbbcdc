# One call for each permutation, as in DALEX, for a model whose rows cannot be stacked.

# A predictor that makes the same calls in the same order as DALEX.
one_by_one <- function(predictor) {
  if (is.null(predictor$shortcut$draw_for)) {
    predictor$shortcut <- NULL
    predictor <- on_route(predictor, if (is.null(predictor$interceptor)) "function" else "through")
  }
  # The calls themselves then move R's generator.
  predictor$draws <- NULL
  `class<-`(predictor, c("modelparts_stepwise", class(predictor)))
}

#' @export
can_move.modelparts_stepwise <- function(predictor, groups) rep.int(TRUE, length(groups))

#' @export
batch_size.modelparts_stepwise <- function(predictor, run) NULL

#' @export
batch_scorer.modelparts_stepwise <- function(predictor, run, frame) {
  call <- if (is.null(predictor$shortcut)) call_model else call_engine
  predict <- call(predictor, run, frame)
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
    score_answers(handle, questions, predicted, predictor, run)
    early <<- if (batch$opens && run$predicts_first) predict(frame_rows, rows)
  }
}

# A function that makes one of DALEX's calls.
# Gives a function of the data's rows that are in use, the `rows` among those to predict, and any
# `group` with its `donors`.
call_model <- function(predictor, run, frame) {
  function(frame_rows, rows, group = NULL, donors = NULL) {
    sources <- vector("list", ncol(run$data))
    sources[unlist(run$groups[group])] <- list(frame_rows[donors])
    data <- take_rows(run$data, frame_rows[rows], sources)
    if (!is.null(group) && !is.null(predictor$redraw)) {
      data <- predictor$redraw(data, frame_rows[rows], group)
    }
    if (is.null(run$seed) && !isTRUE(predictor$reseeds)) {
      predict_once(predictor, data)
    } else {
      without_draws(predict_once(predictor, data), run$seed)
    }
  }
}

# The same on the direct route, for a fit whose draws depend on its predictions.
call_engine <- function(predictor, run, frame) {
  bind <- local_binder(predictor, run, frame)
  function(frame_rows, rows, group = NULL, donors = NULL) {
    bound <- bind(frame_rows)
    values <- predict_bound(bound, length(frame_rows), rows, group, donors, predictor$threads)
    predictor$shortcut$draw_for(values)
    task_values(predictor$shortcut, values, take(row_values(run$data)$offset, frame_rows[rows]))
  }
}

is_one_by_one <- function(predictor) inherits(predictor, "modelparts_stepwise")
