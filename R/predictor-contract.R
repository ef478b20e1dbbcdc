# What the permutation methods ask of a predictor. Each route has its methods of these generics.

#' For each group of columns, whether permuting it can change a prediction
#' @param predictor A predictor from `for_rows()`.
#' @param groups A list of column indices.
#' @noRd
can_move <- function(predictor, groups) UseMethod("can_move")

#' The most `cells` and `rounds` for one batch, or `NULL` for one permutation at a time
#' @param predictor A predictor from `for_rows()`.
#' @param run A list from `describe_run()`.
#' @noRd
batch_size <- function(predictor, run) UseMethod("batch_size")

#' A function that has the engine score the current batch
#' @inheritParams batch_size
#' @param frame The environment of the function on whose return its memory is freed.
#' @return A `function(handle, batch, progress)` that ends in `run$record()`. The batch has the
#'   data's `rows` that are in use, and these again as its `frame` if they are not the last batch's.
#' @noRd
batch_scorer <- function(predictor, run, frame) UseMethod("batch_scorer")

#' The loss with every row as each other row's donor
#' @inheritParams batch_size
#' @param rows An ascending integer vector: the rows to use.
#' @param scoring A list: the engine's description of the measures, for those rows.
#' @param progress A function of the share that is done.
#' @return A list: the `full` losses, and the results of the `groups` and of the `baseline`.
#' @noRd
score_pairs <- function(predictor, run, rows, scoring, progress) UseMethod("score_pairs")

#' Roughly the nanoseconds that one thread takes for a permuted row, if the engine does all the work
#' @param predictor A predictor from `for_rows()`.
#' @noRd
engine_cost <- function(predictor) predictor$shortcut$reading$cost

fewer_pairs <- "Use fewer rows ({.arg N}) or variables, or a finite {.arg B}."

#' One group's exact losses and spreads, from the engine
#' @param pairs A list with the `handle` of the engine's all-pairs scorer, and its `tally`.
#' @param bound An external pointer from `bind_features()`, or `NULL` for the baseline.
#' @param group,threads Counts.
#' @param progress A function of the share that is done.
#' @param seconds A number: about the time between its calls.
#' @noRd
exact_group <- function(pairs, bound, group, threads, progress, seconds = 0.25) {
  repeat {
    step <- .Call(wrap__pairs_advance, pairs$handle, pairs$tally, bound, group, seconds, threads)
    if (!is.null(checked(step)$results)) {
      return(step$results)
    }
    progress(step$progress)
  }
}

#' @inheritParams exact_group
#' @noRd
exact_baseline <- function(pairs, threads) {
  exact_group(pairs, NULL, 1, threads, local_progress("Averaging the baseline", environment()))
}
