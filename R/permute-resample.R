# Standard errors for the losses that run in R, from the predictions that were made already.
#
# Rows are dealt into random blocks. A block's influence is how far the importance moves when it is
# scored on just the cells whose receiver or donor is in the block, with the rounds stacked.

# How many rounds' predictions to keep.
count_kept_rounds <- function(job, attempt) {
  n_rows <- min(job$sample_size, nrow(attempt$task$data))
  cells <- n_rows * length(job$groups) * (length(job$layout$columns) + 0.5)
  if (isTRUE(job$intervals)) {
    check_memory(8 * cells, attempt$task$data, "Use fewer rows ({.arg N}) or variables.")
  }
  if (isFALSE(job$intervals)) 0 else min(job$rounds, max(2^23 %/% cells, isTRUE(job$intervals)))
}

# `custom`: an environment from `new_custom_scores()`, which is changed.
# `rounds`: a list: those of the current batch.
keep_rounds <- function(custom, rounds, groups, predictions) {
  for (at in which(vapply(rounds, `[[`, 1L, "index") <= custom$n_kept)) {
    round <- rounds[[at]]
    kept <- if (round$index <= length(custom$kept)) {
      custom$kept[[round$index]]
    } else {
      list(rows = round$rows, own = predictions[[1, at]], predicted = list(), donors = list())
    }
    kept$predicted[groups] <- predictions[-1, at]
    kept$donors[groups] <- round$donors
    custom$kept[[round$index]] <- kept
  }
}

# The scores of the losses that run in R, with their `spreads`.
# `custom`: an environment from `new_custom_scores()`.
finish_custom_scores <- function(custom, job, attempt) {
  if (!any(custom$is_custom)) {
    return(custom$scores)
  }
  # A block needs enough rows for the loss to mean what it does on all of them.
  most <- min(nrow(attempt$task$data), job$sample_size * job$rounds) / 15
  most <- if (isTRUE(job$intervals)) most else min(most, job$rounds)
  n_blocks <- c(10, 20, 60)[1 + sum(most >= c(20, 60))]
  # Each block takes two calls, and each cell is in two blocks.
  is_affordable <- function(n_rounds) {
    extra <- custom$seconds * max(2 * n_blocks, 4 * n_rounds) / job$rounds
    isTRUE(job$intervals) || extra <= max(2 * (now() - custom$started), 0.1)
  }
  n_rounds <- Find(is_affordable, pmin(custom$n_kept, ceiling(job$rounds / 1:2))) %||% 0
  cells <- if (n_rounds > 0) stack_rounds(custom$kept[seq_len(n_rounds)], attempt$task, n_blocks)
  progress <- local_progress("Resampling the loss")
  for (at in which(custom$is_custom)) {
    advance <- function(share) progress((at - 1 + share) / length(custom$is_custom))
    found <- if (n_rounds > 0) block_influences(custom$scorers[[at]], cells, job, advance)
    custom$scores[[at]]$spreads <- spreads_of_blocks(found, length(job$groups))
    custom$scores[[at]]$n_missing <- custom$n_missing
    custom$scores[[at]]$is_resampled <- n_rounds > 0
  }
  custom$scores
}

# Gives a list: the `rows` and `own` predictions of all cells, their `blocks`, the `size` of one
# round, and a function that gives a `group`'s predictions and its donors' blocks.
stack_rounds <- function(kept, task, n_blocks) {
  rows <- unlist(lapply(kept, `[[`, "rows"))
  blocks <- (checked(.Call(wrap__blocks_of_rows, units_of(task), rows)) - 1) %% n_blocks + 1
  size <- length(kept[[1]]$rows)
  group <- function(at) {
    donors <- unlist(lapply(kept, function(round) round$donors[at]))
    if (length(donors) > 0) {
      list(
        predicted = do.call(rbind, lapply(kept, function(round) round$predicted[[at]])),
        blocks = blocks[donors + rep(size * (seq_along(kept) - 1), each = size)]
      )
    }
  }
  own <- do.call(rbind, lapply(kept, `[[`, "own"))
  list(rows = rows, own = own, blocks = blocks, n_blocks = n_blocks, size = size, group = group)
}

# Each block's influence on each group's importance, or `NULL` for a group that changes nothing.
block_influences <- function(loss_of, cells, job, progress) {
  score <- function(predicted, at) loss_of(predicted[at, , drop = FALSE], cells$rows[at])
  guarded <- function(code) {
    quietly <- function() without_draws(suppressMessages(suppressWarnings(code)))
    try_or(quietly(), rep(NA_real_, cells$n_blocks))
  }
  # A sum grows with the number of rows, and a mean does not.
  first <- seq_len(cells$size)
  power <- guarded(round(2 * log2(score(cells$own, c(first, first)) / score(cells$own, first))) / 2)
  power <- if (power[1] %in% c(0.5, 1)) power[1] else 0
  of_group <- function(at) {
    progress((at - 1) / length(job$groups))
    group <- cells$group(at)
    if (is.null(group) || identical(group$predicted, cells$own)) {
      return(NULL)
    }
    members <- lapply(seq_len(cells$n_blocks), function(block) {
      which(cells$blocks == block | group$blocks == block)
    })
    importance <- function(at) {
      losses <- c(score(group$predicted, at), score(cells$own, at))
      if (job$type == "ratio") {
        losses[1] / losses[2]
      } else {
        -diff(losses) * (cells$size / length(at))^power
      }
    }
    shares <- lengths(members) / length(cells$rows)
    values <- numeric(cells$n_blocks)
    values[shares > 0] <- guarded(vapply(members[shares > 0], importance, 1))[seq_len(sum(
      shares > 0
    ))]
    # A few blocks may lack a class. The others then stand for them.
    is_scored <- is.finite(values) | mean(is.finite(values)) < 0.7
    centre <- stats::weighted.mean(values[is_scored], shares[is_scored])
    ifelse(is_scored, shares * (values - centre) / mean(is_scored), 0)
  }
  lapply(seq_along(job$groups), of_group)
}

# Spreads in the engine's form.
# `blocks`: a list from `block_influences()`, or `NULL` if they are unknown.
spreads_of_blocks <- function(blocks, n_groups) {
  blocks <- blocks %||% rep(list(c(NA_real_, NA_real_)), n_groups)
  sums <- matrix(0, max(lengths(blocks), 2), n_groups)
  sums[, lengths(blocks) > 0] <- as.double(unlist(blocks))
  c(spread_of(sums), list(blocks = blocks))
}
