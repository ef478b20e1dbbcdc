# One call for each permutation, as in DALEX, for a model whose rows cannot be stacked.

#' A predictor that makes the same calls in the same order as DALEX
#' @param predictor A predictor from `for_rows()`.
#' @noRd
one_by_one <- function(predictor) {
  predictor <- on_route(predictor, if (is.null(predictor$desk)) "function" else "through")
  # The calls themselves then move R's generator.
  predictor[c("draws", "shortcut")] <- NULL
  `class<-`(predictor, c("modelparts_stepwise", class(predictor)))
}

#' @export
batch_size.modelparts_stepwise <- function(predictor, run) NULL

#' @export
batch_scorer.modelparts_stepwise <- function(predictor, run, frame) {
  predict <- function(rows, sources = vector("list", ncol(run$data))) {
    data <- take_rows(run$data, rows, sources)
    if (is.null(run$seed) && !isTRUE(predictor$reseeds)) {
      predict_once(predictor, data)
    } else {
      without_draws(predict_once(predictor, data), run$seed)
    }
  }
  frame_rows <- own <- early <- NULL
  function(handle, batch, progress) {
    frame_rows <<- batch$frame %||% frame_rows
    questions <- checked(.Call(wrap__run_questions, handle, NULL, NULL, run$groups))
    rows <- frame_rows[questions$row[questions$group == 0]]
    predicted <- if (batch$opens) {
      own <<- predict(rows)
    } else if (length(batch$groups) == 0) {
      early %||% predict(rows)
    } else {
      sources <- vector("list", ncol(run$data))
      sources[run$groups[[batch$groups]]] <- list(frame_rows[questions$donor[questions$group > 0]])
      rbind(own, predict(rows, sources))
    }
    score_answers(handle, questions, predicted, predictor, run)
    early <<- if (batch$opens && run$predicts_first) predict(rows)
  }
}

#' @param predictor A predictor.
#' @noRd
is_one_by_one <- function(predictor) inherits(predictor, "modelparts_stepwise")
