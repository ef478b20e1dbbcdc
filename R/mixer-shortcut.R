# The proof that the engine, mixing the features, gives what the outer code would. A shortcut is a
# list:
#
# * `reading`: the fit's. `takes_data`: whether the fit gets the data as they are.
# * `source`: for each feature, its column among the data's `n_columns`.
# * `mixed`: the columns that some feature combines. Permuting them needs the outer code.
# * `choice`: which of the fit's predictions are the task's. `finish`: see `call_structure()`.
# * `draws`: those that each call takes. `draw_for`: the engine's, if such draws must be replayed.
# * `features`: those of the `data`, if they are at hand.

# A shortcut, or `NULL` if there is no proof for it or it would not pay.
# `n_asked`: roughly how many mixed rows will be predicted. `Inf` stands for an exact method, in
#   which R can take no part.
# `replays`: whether the run must leave R's generator as DALEX's calls would.
find_shortcut <- function(predictor, data, n_asked, replays = FALSE) {
  structure <- predictor$structure
  is_exact <- is.infinite(n_asked)
  needs_r <- !is.null(structure$finish)
  if (is.null(structure) || !is.null(predictor$layout$labels) || is_exact && needs_r) {
    return(NULL)
  }
  seen <- predictor$answers[[1]]
  draws <- if (replays) explain_draws(predictor, seen) else list(fixed = numeric())
  shortcut <- list(
    reading = seen$reading,
    n_columns = ncol(data),
    takes_data = structure$is_bare && identical(seen$data, predictor$probe$data),
    choice = structure$choice %||% find_choice(seen, predictor),
    finish = structure$finish,
    draws = draws$fixed,
    draw_for = draws$draw_for
  )
  if (is.null(shortcut$choice) || is.null(shortcut$draws)) {
    return(NULL)
  }
  found <- tryCatch(
    find_sources(predictor, shortcut, data, n_asked),
    modelparts_unreadable = function(error) NULL
  )
  if (!is.null(found)) {
    replace(shortcut, names(found), found)
  }
}

# The draws that each of DALEX's calls would take, or `NULL` if the probe does not show them.
# Gives a list of those that are `fixed`, and any function to `draw_for` the predictions.
explain_draws <- function(predictor, seen) {
  observed <- predictor$probe$observed
  draw_for <- seen$reading$adapter$engine$draw_for
  if (is.null(draw_for)) {
    return(list(fixed = find_draws(observed)))
  }
  has_draws <- !took_draws(observed, numeric())
  is_replayed <- identical(observe_draws(draw_for(seen$values))$state, observed$state)
  if (is_replayed && (has_draws || !predictor$structure$may_hide_draws)) {
    list(fixed = numeric(), draw_for = draw_for)
  } else if (!is_replayed && !has_draws) {
    list(fixed = numeric())
  }
}

# A shortcut's `source` and `mixed`, or `NULL` unless each feature follows a column or those.
find_sources <- function(predictor, shortcut, data, n_asked) {
  structure <- predictor$structure
  seen <- predictor$answers[[1]]
  reading <- seen$reading
  source <- named_sources(structure, seen, data)
  has_sources <- !anyNA(reading$source[reading$used])
  # Tracing takes all the rows through the outer code twice.
  can_trace <- 2 * nrow(data) <= n_asked
  if (has_sources && !is.null(source)) {
    return(list(source = source))
  }
  if (!can_trace || !has_sources && (is.null(source) || length(reading$mixed) == 0)) {
    return(NULL)
  }
  outer <- if (!is.null(structure$mixed_columns)) structure$mixed_columns(data)
  mixed <- which(column_names(data) %in% c(outer, if (!has_sources) reading$mixed))
  if (length(mixed) > if (is.finite(n_asked)) 0.75 * ncol(data) else 0) {
    return(NULL)
  }
  encode <- function(data) direct_features(predictor, shortcut, data)
  features <- encode(data)
  source <- traced_sources(encode, data, features, mixed)
  if (!anyNA(source[reading$used])) {
    source[source %in% c(0, mixed)] <- NA
    list(source = source, mixed = mixed, data = data, features = features)
  }
}

# The engine's table of features for some rows.
direct_features <- function(predictor, shortcut, data, rows = seq_len(nrow(data))) {
  is_dense <- !any(vapply(shortcut$features$blocks, is.list, NA))
  if (identical(data, shortcut$data) && (is_dense || length(rows) == nrow(data))) {
    blocks <- if (length(rows) < nrow(data)) lapply(shortcut$features$blocks, take, rows)
    return(if (is.null(blocks)) shortcut$features else engine_table(blocks, length(rows)))
  }
  data <- frame_of(data, rows)
  if (shortcut$takes_data) {
    return(suppressWarnings(shortcut$reading$encode(data)))
  }
  n_earlier <- predictor$structure$n_earlier_calls %||% 0
  seen <- capture_features(predictor$engine_call, predictor$interceptor, data, "capture", n_earlier)
  is_same_call <- identical(seen$reading$handle, shortcut$reading$handle)
  if (!is_same_call || seen$features$n_rows != nrow(data)) {
    unreadable("its preprocessing leaves out rows, or makes different columns for different rows")
  }
  seen$features
}

# The engine's model with just the outputs that are needed, until the calling function returns.
local_chosen_model <- function(shortcut, frame = parent.frame()) {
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

# The task's predictions, from all those of the fit.
task_values <- function(shortcut, values, offset) {
  values <- finish_values(shortcut$finish, values, offset)
  if (ncol(values) > 1) {
    values <- values[, shortcut$choice$columns, drop = FALSE]
  }
  if (shortcut$choice$complement) 1 - values else values
}
