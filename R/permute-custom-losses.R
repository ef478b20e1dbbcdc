# The scores of the losses that run in R. Those of the built-in losses are kept in Rust.

#' @param job A job.
#' @noRd
new_tally <- function(job) {
  is_custom <- vapply(job$measures, function(measure) !is.null(measure$fun), NA)
  blank <- function() {
    by_round <- rep(NA_real_, job$rounds)
    list(
      full = by_round,
      baseline = by_round,
      std_error = rep(NA_real_, length(job$groups)),
      permuted = matrix(NA_real_, length(job$groups), job$rounds)
    )
  }
  scores <- lapply(is_custom, function(is_custom) if (is_custom) blank())
  list2env(list(scores = scores, is_custom = is_custom, codes = as.integer(job_subgroups(job))))
}

#' Score the current batch
#' @param tally A tally, which is changed.
#' @param job A job.
#' @param run An external pointer.
#' @param batch A list: the run's current batch.
#' @param predictions A list of matrices: for each round, the unpermuted one and one for each group.
#' @noRd
add_to_tally <- function(tally, job, run, batch, predictions) {
  if (!any(tally$is_custom)) {
    return()
  }
  rounds <- checked(.Call(wrap__run_rounds, run))
  dim(predictions) <- c(length(batch$groups) + 1, length(rounds))
  for (at in which(tally$is_custom)) {
    scores <- tally$scores[[at]]
    loss_of <- custom_scorer(job$measures[[at]], job, tally$codes)
    for (column in seq_along(rounds)) {
      round <- rounds[[column]]
      own <- predictions[[1, column]]
      if (batch$opens) {
        # A group that the model does not use is in no batch.
        scores$permuted[, round$index] <- scores$full[round$index] <- loss_of(own, round$rows)
      }
      if (!is.null(round$baseline)) {
        scores$baseline[round$index] <- loss_of(own, round$rows[round$baseline])
      }
      scores$permuted[batch$groups, round$index] <- vapply(
        predictions[-1, column],
        loss_of,
        1,
        round$rows
      )
    }
    tally$scores[[at]] <- scores
  }
}

#' A function that scores predictions against the targets of some rows
#' @param measure A measure with a `fun`.
#' @param job A job.
#' @param codes An integer vector: each row's subgroup.
#' @noRd
custom_scorer <- function(measure, job, codes) {
  guard <- if (!isTRUE(job$stepwise)) {
    watch_draws
  } else if (is.null(job$seed)) {
    identity
  } else {
    function(code) without_draws(code, job$seed)
  }
  function(predicted, rows) {
    if (!is.null(measure[["code"]])) {
      is_inside <- codes[rows] == measure[["code"]]
      predicted <- predicted[is_inside, , drop = FALSE]
      rows <- rows[is_inside]
    }
    if (length(rows) == 0) NA_real_ else guard(score_in_r(measure, job$task, rows, predicted))
  }
}
