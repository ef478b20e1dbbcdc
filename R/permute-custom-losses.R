# The scores of the losses that run in R. Those of the built-in losses are kept in Rust.

# Gives an environment. For each measure, whether it `is_custom`, and then its `scores` so far and
# one of the `scorers`. Also the `kept` rounds, and when the run `started` and how many `seconds` of
# it the losses took. `n_missing` counts each group's missing predictions.
new_custom_scores <- function(job, attempt, is_stepwise) {
  is_custom <- vapply(attempt$measures, function(measure) !is.null(measure$fun), NA)
  blank <- function() {
    by_round <- rep(NA_real_, job$rounds)
    list(
      full = by_round,
      baseline = by_round,
      permuted = matrix(NA_real_, length(job$groups), job$rounds)
    )
  }
  positions_in <- new_subgroup_finder(attempt$subgroups)
  scorer <- function(measure) {
    if (!is.null(measure$fun)) custom_scorer(measure, job, attempt, is_stepwise, positions_in)
  }
  list2env(list(
    is_custom = is_custom,
    n_kept = if (any(is_custom)) count_kept_rounds(job, attempt),
    kept = list(),
    started = now(),
    seconds = 0,
    n_missing = numeric(length(job$groups)),
    most_missing = job$rounds * min(job$sample_size, nrow(attempt$task$data)) / 20,
    scores = lapply(is_custom, function(is_custom) if (is_custom) blank()),
    scorers = lapply(attempt$measures, scorer)
  ))
}

# Score the current batch.
# `custom`: an environment from `new_custom_scores()`, which is changed.
# `batch`: a list: the run's current batch.
# `predictions`: a list of matrices: for each round, the unpermuted one and one for each group.
# `tick`: a function without arguments, which redraws the progress bar.
add_custom_scores <- function(custom, handle, batch, predictions, tick) {
  force(predictions)
  if (!any(custom$is_custom)) {
    return()
  }
  rounds <- checked(.Call(wrap__run_rounds, handle))
  dim(predictions) <- c(length(batch$groups) + 1, length(rounds))
  count_missing(custom, batch$groups, predictions)
  keep_rounds(custom, rounds, batch$groups, predictions)
  start <- now()
  on.exit(custom$seconds <- custom$seconds + now() - start)
  for (at in which(custom$is_custom)) {
    tick()
    scores <- custom$scores[[at]]
    loss_of <- custom$scorers[[at]]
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
    custom$scores[[at]] <- scores
  }
}

# A few missing predictions are left out of the loss, as in DALEX. More would leave other kinds of
# rows than the full model is scored on.
count_missing <- function(custom, groups, predictions) {
  count <- function(predicted) if (anyNA(predicted)) sum(!stats::complete.cases(predicted)) else 0
  counts <- matrix(vapply(predictions, count, 1), nrow(predictions))
  custom$n_missing[groups] <- custom$n_missing[groups] + rowSums(counts)[-1]
  for (group in utils::head(which(custom$n_missing > custom$most_missing), 1)) {
    checked(structure(
      list(kind = "missing", group = group, message = ""),
      class = "modelparts_fault"
    ))
  }
}

# A built-in loss as one that runs in R, where it can leave out missing predictions.
run_in_r <- function(measure) {
  if (is.null(measure$fun)) {
    measure$spec <- list(name = measure[["twin"]] %||% measure$name, parameter = measure$parameter)
    measure$fun <- identity
  }
  measure
}

score_builtin <- function(measure, target, rows, predicted, n_rows) {
  loss <- score_rows(measure$spec, target_rows(target, rows), predicted)
  # A sum stands for all the rows.
  loss <- loss * if (measure$spec$name %in% names(means_of_sums)) n_rows / length(rows) else 1
  if (isTRUE(measure$is_reversed)) 1 - loss else loss
}

# A function that scores predictions against the targets of some rows.
# `positions_in`: a function from `new_subgroup_finder()`.
custom_scorer <- function(measure, job, attempt, is_stepwise, positions_in) {
  force(measure)
  guard <- if (!is_stepwise) {
    watch_draws
  } else if (is.null(job$seed)) {
    identity
  } else {
    function(code) without_draws(code, job$seed)
  }
  function(predicted, rows) {
    if (!is.null(measure[["code"]])) {
      inside <- positions_in(rows, measure[["code"]])
      predicted <- predicted[inside, , drop = FALSE]
      rows <- rows[inside]
    }
    n_rows <- length(rows)
    if (anyNA(predicted)) {
      rows <- rows[stats::complete.cases(predicted)]
      predicted <- take(predicted, stats::complete.cases(predicted))
    }
    if (length(rows) == 0) {
      NA_real_
    } else if (!is.null(measure[["spec"]])) {
      score_builtin(measure, attempt$target, rows, predicted, n_rows)
    } else if (!is.null(measure[["code"]])) {
      # A loss may refuse a subgroup, as one of a single class.
      guard(try_or(score_in_r(measure, attempt$task, job$layout, rows, predicted), NA_real_))
    } else {
      guard(score_in_r(measure, attempt$task, job$layout, rows, predicted))
    }
  }
}

# Evaluate a loss that is not expected to move R's generator.
watch_draws <- function(code) {
  state <- random_state()
  force(code)
  if (!identical(state, random_state())) {
    retry("stepwise", why = "the loss draws random numbers")
  }
  code
}

# A function of some rows and a subgroup's code, which gives the subgroup's positions among them.
new_subgroup_finder <- function(subgroups) {
  last_rows <- positions <- NULL
  function(rows, code) {
    # All the groups of a round have the same rows.
    if (!identical(rows, last_rows)) {
      positions <<- split_by_index(seq_along(rows), subgroups[rows], nlevels(subgroups))
      last_rows <<- rows
    }
    positions[[code]]
  }
}
