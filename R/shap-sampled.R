# Shapley values from random orders of the variables.

# Hand over sampled Shapley values in blocks of rows.
# `mixer`: a mixer, whose data are the background and then the rows to explain.
sampled_shapley <- function(mixer, background, groups, options, use, progress) {
  active <- seq_along(groups)
  # Beside a few variables, finding the unused ones costs more than it saves.
  if (length(groups) > 20) {
    active <- groups_in_use(mixer$predictor, mixer$data, groups)
  }
  # A variable that matters for a rare mix of rows shows in the sum, and brings all of them back.
  walk_players(mixer, background, groups, active, options, use, progress) ||
    walk_players(mixer, background, groups, seq_along(groups), options, use, progress)
}

# The same for the `active` groups, with the others as one more player.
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
  advice <- "Explain fewer rows, or lower {.arg n_background} or {.arg B}."
  check_mixed_rows(mixer, list(unlist(groups)), n_rows * per_row, advice)
  check_limit(n_rows * per_row * length(groups), "engine_steps", "steps", advice)
  bytes <- 16 * per_row * (1 + mixer$predictor$width)
  check_memory(bytes, mixer$data, "Lower {.arg n_background} or {.arg B}.")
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
