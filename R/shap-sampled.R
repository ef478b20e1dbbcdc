# Shapley values from random orders of the variables.

# Hand over sampled Shapley values in blocks of rows.
# `job`: one with a `seed`. If it `may_skip_rows`, a block says how many as `n_skipped`.
sampled_shapley <- function(job, rows, use, progress) {
  background <- draw_background(job$task, job$predictor, job$n_background %||% 100, job$seed)
  all <- active <- seq_along(job$groups)
  # Beside a few variables, finding the unused ones costs more than it saves.
  if (length(all) > 20) {
    predictor <- with_independent_rows(job$predictor)
    active <- groups_in_use(predictor, stack_rows(background$data, rows), job$groups)
  }
  # A variable that matters for a rare mix of rows shows in the sum, and brings all of them back.
  walk_within_limits(job, rows, background, active, use, progress) ||
    walk_within_limits(job, rows, background, all, use, progress)
}

# As `walk_players()`. Rows that were not asked for give way to the limits first, and then the
# background.
walk_within_limits <- function(job, rows, background, active, use, progress) {
  may_skip <- isTRUE(job$may_skip_rows)
  least_rows <- if (may_skip) min(nrow(rows), 100) else nrow(rows)
  n_players <- min(length(active) + 1, length(job$groups))
  check <- function(n_rows, size, mixer = NULL) {
    is_least <- is.null(job$n_background) && size <= least_default_size && n_rows <= least_rows
    # Where nothing is left to give way, only memory may refuse the defaults.
    n_counted <- if (is_least && job$repeats == 2) 0 else n_rows
    check_walks(job, rows, n_counted, size, n_players, mixer)
  }
  with_background <- function(size) {
    if (size < length(background$shares)) {
      background <- draw_background(job$task, job$predictor, size, job$seed)
    }
    with_some_rows <- function(n_rows) {
      kept <- sort(without_draws(sample.int(nrow(rows), n_rows), job$seed))
      mixer <- local_mixer(job$predictor, stack_rows(background$data, frame_of(rows, kept)))
      check(n_rows, size, mixer)
      use_kept <- function(at, players, found) {
        use(kept[at], players, c(found, n_skipped = nrow(rows) - n_rows))
      }
      options <- job[c("repeats", "seed")]
      walk_players(mixer, background, job$groups, active, options, use_kept, progress)
    }
    check_rows <- function(n_rows) check(n_rows, size)
    run_within_limits(nrow(rows), may_skip, with_some_rows, check_rows, least = least_rows)
  }
  run_within_limits(
    length(background$shares),
    is.null(job$n_background),
    with_background,
    function(size) check(least_rows, size),
    "n_background",
    "background rows"
  )
}

# Refuse walks that take too much memory, or too much work for `n_rows` rows.
# `size`: the background's. `mixer`: the walks', or `NULL` for the limits of both back ends.
check_walks <- function(job, rows, n_rows, size, n_players, mixer) {
  per_row <- size * job$repeats * 2 * (n_players - 1)
  advice <- "Explain fewer rows, or lower {.arg n_background} or {.arg B}."
  if (is.null(mixer)) {
    check_rows_anywhere(job$predictor, n_rows * per_row)
  } else {
    check_mixed_rows(mixer, list(unlist(job$groups)), n_rows * per_row, advice)
  }
  check_limit(n_rows * per_row * n_players, "engine_steps", "steps", advice)
  bytes <- 16 * per_row * (1 + job$predictor$width)
  data <- if (is.null(mixer)) take_rows(rows, 1L) else mixer$data
  check_memory(bytes, data, "Lower {.arg n_background} or {.arg B}.")
}

# Hand over the values of the `active` groups, with the others as one more player.
# `mixer`: a mixer, whose data are the background and then the rows to explain.
# Gives `FALSE` if that player turns out to matter.
walk_players <- function(mixer, background, groups, active, options, use, progress) {
  rest <- unlist(groups[setdiff(seq_along(groups), active)], use.names = FALSE)
  groups <- c(unname(groups[active]), if (length(rest) > 0) list(rest))
  size <- length(background$shares)
  if (size < 2 && background$is_sample) {
    fail("argument", "This model's values are sampled, so {.arg n_background} must be at least 2.")
  }
  n_rows <- nrow(mixer$data) - size
  per_row <- size * options$repeats * 2 * (length(groups) - 1)
  predicted <- predict_mixed(mixer, seq_len(nrow(mixer$data)))
  if (anyNA(predicted[seq_len(size), ])) {
    fail_prediction(list(kind = "missing", group = NA))
  }
  payload <- list(
    groups = groups,
    background = background[c("shares", "is_sample")],
    predicted = predicted,
    options = options
  )
  pool <- new_mixing_pool(mixer, groups, payload)
  blocks <- chunks(
    n_rows,
    ceiling(min(block_cells(mixer) / (per_row + 1), n_rows / max(pool$size, 1)))
  )
  for (at in chunks(length(blocks), max(pool$size, 1))) {
    if (pool$size == 0) {
      pool$payload$progress <- function(share) progress((at - 1 + share) / length(blocks))
    }
    found <- pool_map(pool, blocks[at], walk_rows, is_last = max(at) == length(blocks))
    for (place in seq_along(at)) {
      block <- found[[place]]
      largest <- function(values, columns) max(abs(values[, columns]), 0, na.rm = TRUE)
      of_rest <- if (length(rest) > 0) max(vapply(block$values, largest, 1, length(groups))) else 0
      if (of_rest > 1e-9 * diff(range(predicted, na.rm = TRUE))) {
        return(FALSE)
      }
      for (name in c("values", "std_error")) {
        block[[name]] <- lapply(block[[name]], function(x) x[, seq_along(active), drop = FALSE])
      }
      use(blocks[[at[place]]], active, block)
    }
    progress(max(at) / length(blocks))
  }
  TRUE
}

# Some rows' sampled values. All rows share the orders, so none depends on the others.
walk_rows <- function(payload, rows) {
  mixer <- payload$mixer
  groups <- payload$groups
  background <- payload$background
  size <- length(background$shares)
  options <- payload$options
  walks <- local_handle(.Call(wrap__walks_new, length(groups), size, options$repeats, options$seed))
  per_row <- size * options$repeats * 2 * (length(groups) - 1)
  predict <- function(steps) {
    sources <- checked(.Call(wrap__walks_sources, walks, size + rows, steps[1], length(steps)))
    (payload$progress %||% identity)((steps[1] - 1) / (length(rows) * per_row))
    predict_mixed(mixer, size + rows[(steps - 1) %/% per_row + 1], groups, sources)
  }
  mixed <- lapply(chunks(length(rows) * per_row, walk_cells(mixer, groups)), predict)
  mixed <- do.call(rbind, c(list(take(payload$predicted, 0)), mixed))
  of_row <- function(at) {
    # The background takes the explained row's offset, like every row between the two.
    background$predicted <- if (is.null(row_values(mixer$data))) {
      take(payload$predicted, seq_len(size))
    } else {
      predict_mixed(mixer, rep(size + rows[at], size), list(unlist(groups)), list(seq_len(size)))
    }
    own <- payload$predicted[size + rows[at], ]
    steps <- take(mixed, (at - 1) * per_row + seq_len(per_row))
    found <- checked(.Call(wrap__walks_attribute, walks, own, background, steps))
    c(found, list(baseline = background$shares %*% background$predicted))
  }
  by_row <- lapply(seq_along(rows), of_row)
  field <- function(name) {
    of_output <- function(at) do.call(rbind, lapply(by_row, function(row) row[[name]][, at]))
    lapply(seq_len(ncol(mixed)), of_output)
  }
  baseline <- do.call(rbind, lapply(by_row, `[[`, "baseline"))
  list(values = field("values"), std_error = field("std_error"), baseline = baseline)
}
