# The game whose worth is the loss with some variables known. It is a list:
#
# * `mixer`, `task`, `loss`; the `sign` that makes the loss lower for better predictions.
# * `groups`: the columns of each player. `active`: their places among all the variables.
# * `blocks`: each row's block of the jackknife.
# * `batches`: the rows of a round, which take turns. Each has a run of `rows`, their `scorers` and
#   their `full` losses. A scorer gives the loss of their predictions: first on all of them, and
#   then without each block.

least_sage_rounds <- 10

# Refuse a game whose least rounds are too much work.
# `groups`: those in use. `mixer`: the game's, or `NULL` for the limits of both back ends.
check_game_size <- function(predictor, data, groups, options, mixer = NULL) {
  n_rows <- nrow(data)
  n_columns <- length(unlist(groups))
  cells <- 2 * length(groups) * min(n_rows, options$size) * min(options$n_background, n_rows)
  count <- cells * least_sage_rounds
  advice <- "Use fewer rows ({.arg N}), or join columns in {.arg variable_groups}."
  if (is.null(mixer)) {
    check_rows_anywhere(predictor, count)
  } else {
    check_mixed_rows(mixer, list(seq_len(ncol(data))), count, advice)
  }
  check_limit(count * n_columns, "engine_steps", "steps", advice)
  check_memory(16 * length(groups) * n_columns, data, "Join columns in {.arg variable_groups}.")
}

# `options`: a list with the `groups`, `size`, `n_background` and `seed`.
new_loss_game <- function(mixer, task, loss, active, options) {
  check_game_size(mixer$predictor, task$data, options$groups[active], options, mixer)
  n_rows <- nrow(task$data)
  units <- match(task$cluster %||% task$rows, unique(task$cluster %||% task$rows))
  blocks <- (without_draws(sample.int(max(units)), -options$seed)[units] - 1) %% 20 + 1
  new_batch <- function(rows) {
    batch <- with_rows(task, rows)
    kept <- lapply(0:max(blocks), function(block) which(blocks[rows] != block))
    scorers <- lapply(kept, new_scorer, loss, batch, mixer$predictor$layout)
    own <- predict_mixed(mixer, rows)
    list(rows = rows, scorers = scorers, full = vapply(scorers, function(score) score(own), 1))
  }
  list(
    mixer = mixer,
    task = task,
    loss = loss,
    sign = if (loss$direction == "maximize") -1 else 1,
    groups = options$groups[active],
    active = active,
    blocks = blocks,
    batches = lapply(chunks(n_rows, min(options$size, n_rows)), new_batch)
  )
}

# Play rounds until their error is small.
# `options`: a list with the `groups`, `n_background`, `tolerance` and the most `rounds`.
# Gives a list: the number of `rounds`, each variable's `values` and their standard error
# `of_rounds`, and the `influences` as a matrix of blocks by variables.
sample_rounds <- function(game, options) {
  progress <- local_progress("Sampling orders")
  n_batches <- length(game$batches)
  sums <- rep(list(0), n_batches)
  squares <- 0
  needed <- least_sage_rounds
  for (round in seq_len(ceiling(options$rounds / n_batches) * n_batches)) {
    at <- (round - 1) %% n_batches + 1
    advance <- function(share) progress((round - 1 + share) / max(needed, round))
    gains <- play_round(game, game$batches[[at]], options$n_background, advance)
    sums[[at]] <- sums[[at]] + gains
    squares <- squares + gains[, 1]^2
    if (at == n_batches && round >= least_sage_rounds) {
      means <- Reduce(`+`, sums) / round
      # What differs between the batches is the rows' error, and not that of the rounds.
      between <- Reduce(`+`, lapply(sums, function(sum) sum[, 1]^2)) * n_batches / round
      variances <- pmax(squares - between, 0) / (round - n_batches)
      needed <- min(
        max(variances, 0) / max(options$tolerance * abs(means[, 1]), 1e-150)^2,
        options$rounds
      )
      if (round >= needed) break
    }
  }
  of_all <- function(values) {
    all <- matrix(0, length(options$groups), NCOL(values))
    all[game$active, ] <- values
    all
  }
  # Leaving out a block moves an estimate against that block's influence.
  left_out <- means[, -1, drop = FALSE]
  list(
    rounds = round,
    values = drop(of_all(means[, 1])),
    of_rounds = drop(of_all(sqrt(variances / round))),
    influences = t(of_all((rowMeans(left_out) - left_out) * (1 - 1 / ncol(left_out))))
  )
}

# Each player's gains along one random order, walked both ways.
# Gives a matrix of players by scorers.
play_round <- function(game, batch, n_background, progress) {
  n_players <- length(game$groups)
  full <- batch$full
  width <- game$mixer$predictor$width
  if (n_players == 0) {
    return(matrix(0, 0, length(full)))
  }
  order <- sample.int(n_players)
  background <- draw_donors(game, n_background)
  # Forwards, the unknown players are the last in the order. Backwards, they are the first.
  unknown <- c(
    lapply(seq_len(n_players), function(step) order[step:n_players]),
    lapply(rev(seq_len(n_players - 1)), function(step) order[1:step])
  )
  columns <- lapply(unknown, function(players) unlist(game$groups[players], use.names = FALSE))
  names(columns) <- vapply(unknown, function(players) names(game$groups)[players[1]], "")
  losses <- matrix(0, length(unknown), length(full))
  means <- vector("list", length(unknown))
  add <- function(at, rows, predicted) {
    means[[at]] <<- means[[at]] %||%
      array(0, c(length(batch$rows), width, ncol(background$weights)))
    for (output in seq_len(width)) {
      means[[at]][rows - batch$rows[1] + 1, output, ] <<- predicted[[output]] %*%
        background$weights
    }
    if (max(rows) == max(batch$rows)) {
      losses[at, ] <<- score_means(batch$scorers, means[[at]], background$is_sample)
      means[at] <<- list(NULL)
    }
  }
  donors <- rep(list(background$rows), length(unknown))
  without_draws(for_each_grid(game$mixer, batch$rows, columns, donors, add, progress))
  falls <- function(steps) -game$sign * diff(rbind(losses[steps, , drop = FALSE], full))
  forwards <- falls(seq_len(n_players))
  backwards <- falls(c(1, n_players + seq_len(n_players - 1)))
  gains <- take(forwards, order(order)) / 2 + take(backwards, order(rev(order))) / 2
  if (anyNA(gains[, 1])) {
    fail("loss_value", "{game$loss$title} is not a number for these rows.")
  }
  unname(gains)
}

# One round's background.
# Gives a list: its `rows`, whether it `is_sample`, and their `weights` as a matrix with a column
# for each scorer, and then one for each half.
draw_donors <- function(game, n_background) {
  shares <- row_shares(game$task)
  is_sample <- n_background < length(shares)
  rows <- if (is_sample) {
    sample.int(length(shares), n_background, TRUE, shares)
  } else {
    seq_along(shares)
  }
  is_kept <- cbind(
    outer(game$blocks[rows], 0:max(game$blocks), `!=`),
    outer(seq_along(rows) %% 2, 0:1, `==`)
  )
  # A block that holds the whole sample cannot be left out of it.
  is_kept[, colSums(is_kept) == 0] <- TRUE
  list(
    rows = rows,
    is_sample = is_sample,
    weights = proportions(is_kept * if (is_sample) 1 else shares[rows], 2)
  )
}

# The loss of one coalition, for each scorer.
# `means`: an array by row, output and column of the background's weights.
score_means <- function(scorers, means, is_sample) {
  size <- prod(dim(means)[1:2])
  score <- function(scorer, at) scorer(matrix(means[(at - 1) * size + seq_len(size)], nrow(means)))
  losses <- unlist(Map(score, scorers, seq_along(scorers)))
  if (!is_sample) {
    return(losses)
  }
  # The sample's noise raises the loss by about half of what it does with half the rows.
  halves <- vapply(length(losses) + 1:2, score, 1, scorer = scorers[[1]])
  losses - (mean(halves) - losses[1])
}
