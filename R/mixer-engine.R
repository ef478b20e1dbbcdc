# The direct route: the features are made once, and the engine mixes them. `predictor-shortcut.R`
# proves that this is the same as mixing the data.

# The engine's table of features for some rows.
direct_features <- function(predictor, data, rows = seq_len(nrow(data))) {
  shortcut <- predictor$shortcut
  is_dense <- !any(vapply(shortcut$features$blocks, is.list, NA))
  if (identical(data, shortcut$data) && (is_dense || length(rows) == nrow(data))) {
    blocks <- if (length(rows) < nrow(data)) lapply(shortcut$features$blocks, take, rows)
    return(if (is.null(blocks)) shortcut$features else engine_table(blocks, length(rows)))
  }
  data <- frame_of(data, rows)
  if (shortcut$takes_data) {
    return(suppressWarnings(shortcut$reading$encode(data)))
  }
  seen <- capture_features(predictor$engine_call, predictor$interceptor, data)
  is_same_call <- identical(seen$reading$handle, shortcut$reading$handle)
  if (!is_same_call || seen$features$n_rows != nrow(data)) {
    unreadable("its preprocessing leaves out rows, or makes different columns for different rows")
  }
  seen$features
}

# The engine's model with just the outputs that are needed, until the calling function returns.
local_chosen_model <- function(predictor, frame = parent.frame()) {
  shortcut <- predictor$shortcut
  choice <- if (is.null(shortcut$finish) && is.null(shortcut$draw_for)) shortcut$choice
  columns <- shortcut$reading$columns[choice$columns %||% TRUE]
  chosen <- .Call(wrap__model_select, shortcut$reading$handle, columns, isTRUE(choice$complement))
  local_handle(checked(chosen), frame)
}

# For each group of columns, the features in use that are made from them.
group_features <- function(shortcut, groups) {
  used <- which(shortcut$reading$used)
  features <- split_by_index(used, shortcut$source[used], shortcut$n_columns)[unlist(
    groups,
    FALSE,
    FALSE
  )]
  group_of_feature <- rep.int(rep.int(seq_along(groups), lengths(groups)), lengths(features))
  split_by_index(unlist(features), group_of_feature, length(groups))
}

#' @export
can_move.modelparts_direct <- function(predictor, groups) {
  shortcut <- predictor$shortcut
  is_used <- tabulate(shortcut$source[shortcut$reading$used], shortcut$n_columns) > 0
  group <- rep.int(seq_along(groups), lengths(groups))
  tabulate(group[is_used[unlist(groups, FALSE, FALSE)]], length(groups)) > 0
}

#' @export
batch_size.modelparts_direct <- function(predictor, run) {
  reading <- predictor$shortcut$reading
  threads <- predictor$threads
  cells <- (2^26 * 1.5 + 1.25 * data_bytes(run$data)) /
    (8 + 8 * reading$n_outputs * if (run$keeps) 3 else 1) /
    if (is.null(predictor$shortcut$finish)) 1 else 6
  # Each round also holds some vectors for each measure.
  rounds <- min(256, ceiling(2^25 / run$round_bytes))
  # Small batches stay in cache, and are drawn while the last is scored. But some kernels work on
  # the rows as given once for each batch, so they take whole rounds, and enough rows for every
  # thread.
  rows <- if (reading$batch_rows == 0) 0 else max(run$n_rows, reading$batch_rows * threads)
  wanted <- max(2^18, 4 * threads * run$n_rows, rows * (sum(run$is_active) + 1))
  # On the same rows, one walk of the trees answers all the rounds of a batch.
  if (reading$family == "trees" && run$n_rows == nrow(run$data) && run$rounds >= 20) {
    return(list(cells = cells, rounds = min(2 * rounds, 255)))
  }
  list(cells = min(cells, wanted), rounds = rounds)
}

# Make the engine ready to mix some features.
bind_features <- function(model, features, predictor, run) {
  groups <- group_features(predictor$shortcut, run$groups)
  # A bound model keeps at most a copy of the features that it uses, and sums for each row.
  reading <- predictor$shortcut$reading
  n_stored <- sum(vapply(features$blocks, function(x) length(if (is.list(x)) x$x else x), 1))
  check_room(8 * n_stored * mean(reading$used) + 16 * features$n_rows * reading$n_outputs)
  checked(.Call(wrap__model_bind, model, features, groups, run$last_bits, predictor$threads))
}

# The engine's predictions for some rows of the features that it has.
# `bound`: an external pointer from `bind_features()`.
# `group`, `donors`: a group's index and the rows that give it its values, or `NULL` for none.
predict_bound <- function(bound, n_rows, rows, group, donors, threads) {
  checked(.Call(wrap__bound_predict, bound, n_rows, rows, group, donors, threads))
}

# A function that gives the engine's model with the features of some rows, and keeps the latest.
local_binder <- function(predictor, run, frame) {
  model <- local_chosen_model(predictor, frame)
  bound <- bound_rows <- NULL
  defer(function() release_handle(bound), frame)
  function(rows) {
    if (!identical(rows, bound_rows)) {
      release_handle(bound)
      bound <<- bind_features(model, direct_features(predictor, run$data, rows), predictor, run)
      bound_rows <<- rows
    }
    bound
  }
}

#' @export
batch_scorer.modelparts_direct <- function(predictor, run, frame) {
  bind <- local_binder(predictor, run, frame)
  threads <- predictor$threads
  function(handle, batch, progress) {
    rows <- batch$rows
    if (is.null(predictor$shortcut$finish)) {
      return(run$record(checked(.Call(wrap__run_native, handle, bind(rows), run$keeps, threads))))
    }
    questions <- checked(.Call(wrap__run_questions, handle, NULL, NULL, run$groups))
    values <- checked(.Call(wrap__run_predict, handle, bind(rows), threads))
    offset <- if (!is.null(row_values(run$data))) {
      take(row_values(run$data)$offset, rows[questions$row])
    }
    predicted <- task_values(predictor$shortcut, values, offset)
    score_answers(handle, questions, predicted, predictor, run)
  }
}

#' @export
score_pairs.modelparts_direct <- function(predictor, run, rows, scoring, progress) {
  threads <- predictor$threads
  model <- local_chosen_model(predictor)
  features <- direct_features(predictor, run$data, rows)
  bound <- local_handle(bind_features(model, features, predictor, run))
  own <- checked(.Call(wrap__model_predict, model, features, 0, threads))
  pairs <- checked(.Call(wrap__pairs_new, scoring, own))
  local_handle(pairs$handle)
  cost <- function(bound, group) {
    progress(0)
    checked(.Call(wrap__pairs_cost, pairs$handle, bound, group, threads))
  }
  costs <- vapply(seq_along(run$groups), cost, 1, bound = bound)
  check_limit(sum(costs, cost(NULL, 1)), "engine_steps", "steps", fewer_pairs)
  ends <- cumsum(costs)
  total <- max(ends, 1)
  groups <- lapply(seq_along(run$groups), function(group) {
    advance <- function(share) progress((ends[group] - (1 - share) * costs[group]) / total)
    advance(0)
    exact_group(pairs, bound, group, threads, advance)
  })
  list(full = pairs$full, groups = groups, baseline = exact_baseline(pairs, threads))
}
