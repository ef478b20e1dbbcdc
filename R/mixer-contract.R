# What the permutation methods ask of a predictor. Each route has its methods of these generics.

# For each group of columns, whether permuting it can change a prediction.
can_move <- function(predictor, groups) UseMethod("can_move")

# The most `cells` and `rounds` for one batch, or `NULL` for one permutation at a time.
batch_size <- function(predictor, run) UseMethod("batch_size")

# A function that has the engine score the current batch.
# Gives a `function(handle, batch, progress)` that ends in `run$record()`. The batch has the data's
# `rows` that are in use, and these again as its `frame` if they are not the last batch's.
batch_scorer <- function(predictor, run, frame) UseMethod("batch_scorer")

# The loss with every row as each other row's donor.
# `scoring`: a list: the engine's description of the measures, for those rows.
# Gives a list: the `full` losses, and the results of the `groups` and of the `baseline`.
score_pairs <- function(predictor, run, rows, scoring, progress) UseMethod("score_pairs")

# Roughly the nanoseconds that one thread takes for a permuted row, if the engine does all the work.
engine_cost <- function(predictor) predictor$shortcut$reading$cost

fewer_pairs <- "Use fewer rows ({.arg N}) or variables, or a finite {.arg B}."

# One group's exact losses and spreads, from the engine.
# `pairs`: a list with the `handle` of the engine's all-pairs scorer, and its `tally`.
# `bound`: an external pointer from `bind_features()`, or `NULL` for the baseline.
# `seconds`: about the time between its calls.
exact_group <- function(pairs, bound, group, threads, progress, seconds = 0.25) {
  repeat {
    step <- .Call(wrap__pairs_advance, pairs$handle, pairs$tally, bound, group, seconds, threads)
    if (!is.null(checked(step)$results)) {
      return(step$results)
    }
    progress(step$progress)
  }
}

exact_baseline <- function(pairs, threads) {
  exact_group(pairs, NULL, 1, threads, local_progress("Averaging the baseline", environment()))
}
