# The proof that the direct route gives what the outer code would. A predictor's `shortcut` is a
# list:
#
# * `reading`: the fit's. `takes_data`: whether the fit gets the data as they are.
# * `source`: for each feature, its column among the data's `n_columns`.
# * `mixed`: the columns that some feature combines. Permuting them needs the outer code.
# * `choice`: which of the fit's predictions are the task's. `finish`: see `call_structure()`.
# * `draw_for`: the engine's, if such draws must be replayed.
# * `features`: those of the `data`, if they are at hand.

# A predictor on the direct route, or `NULL` if there is no proof for it or it would not pay.
# `n_asked`: roughly how many mixed rows will be predicted. `Inf` stands for an exact method, in
#   which R can take no part.
# `replays`: whether the run must leave R's generator as DALEX's calls would.
as_direct <- function(predictor, data, n_asked, replays = FALSE) {
  structure <- predictor$structure
  is_exact <- is.infinite(n_asked)
  needs_r <- !is.null(structure$finish)
  if (is.null(structure) || !is.null(predictor$layout$labels) || is_exact && needs_r) {
    return(NULL)
  }
  seen <- predictor$probe$answers[[1]]
  draws <- if (replays) explain_draws(predictor, seen) else list(fixed = numeric())
  predictor$draws <- draws$fixed
  predictor$shortcut <- list(
    reading = seen$reading,
    n_columns = ncol(data),
    takes_data = structure$is_bare && identical(seen$data, predictor$probe$data),
    choice = find_choice(seen, predictor),
    finish = structure$finish,
    draw_for = draws$draw_for
  )
  if (is.null(predictor$shortcut$choice) || is.null(predictor$draws)) {
    return(NULL)
  }
  found <- tryCatch(
    find_sources(predictor, data, n_asked),
    modelparts_unreadable = function(error) NULL
  )
  if (!is.null(found)) {
    predictor$shortcut[names(found)] <- found
    on_route(predictor, "direct")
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
find_sources <- function(predictor, data, n_asked) {
  structure <- predictor$structure
  seen <- predictor$probe$answers[[1]]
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
  encode <- function(data) direct_features(predictor, data)
  features <- encode(data)
  source <- traced_sources(encode, data, features, mixed)
  if (!anyNA(source[reading$used])) {
    source[source %in% c(0, mixed)] <- NA
    list(source = source, mixed = mixed, data = data, features = features)
  }
}

# Which of the fit's predictions the task's are, or `NULL` if the probe does not show that.
# `seen`: a list: the `reading`, and the `values` that it gave for the probe.
# Gives a list: the `columns` among those that the fit's method returns, and whether to take their
# `complement`.
find_choice <- function(seen, predictor) {
  layout <- predictor$layout
  expected <- predictor$probe$predicted
  offset <- row_values(predictor$probe$data)$offset
  values <- seen$values
  if (nrow(expected) > nrow(values) && is.null(offset)) {
    expected <- take(expected, stats::complete.cases(expected))
  }
  if (nrow(expected) != nrow(values) || all(is.na(expected))) {
    return(NULL)
  }
  values <- finish_values(predictor$structure$finish, values, offset)
  agrees <- function(columns, complement = FALSE) {
    found <- values[, columns, drop = FALSE]
    ncol(found) == ncol(expected) &&
      predictions_agree(if (complement) 1 - found else found, expected, 1e-13)
  }
  width <- ncol(values)
  classes <- layout$positive %||% layout$classes %||% layout$names
  by_name <- match_classes(classes, seen$reading$classes[seen$reading$columns])
  orders <- if (ncol(expected) == 1) {
    as.list(seq_len(width))
  } else if (ncol(expected) == width) {
    unique(list(seq_len(width), layout$columns, width + 1L - layout$columns))
  }
  orders <- if (length(by_name) > 0 && agrees(by_name)) list(by_name) else Filter(agrees, orders)
  if (length(orders) == 1) {
    list(columns = orders[[1]], complement = FALSE)
  } else if (width == 1 && agrees(1, complement = TRUE)) {
    list(columns = 1L, complement = TRUE)
  }
}
