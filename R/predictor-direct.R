# The direct route: the features are made once, and the engine mixes them. It needs proof that this
# is the same as mixing the data.
#
# The predictor's `shortcut` is a list: the fit's `reading`, the `source` of each feature among the
# data's `n_columns`, the `choice` of outputs, whether the fit `takes_data` as they are, and the
# `features` of the `data` if they are at hand.

#' A predictor on the direct route, or `NULL` if there is no proof for it or it would not pay
#' @param predictor A predictor.
#' @param data A container: all the rows that will be mixed.
#' @param n_asked A number: roughly how many mixed rows will be predicted.
#' @noRd
as_direct <- function(predictor, data, n_asked) {
  if (is.null(predictor$structure) || !is.null(predictor$layout$labels)) {
    return(NULL)
  }
  seen <- predictor$probe$answers[[1]]
  reading <- seen$reading
  predictor$draws <- find_draws(predictor$probe$observed)
  predictor$shortcut <- list(
    reading = reading,
    source = named_sources(predictor$structure, seen, data),
    n_columns = ncol(data),
    takes_data = predictor$structure$is_bare && identical(seen$data, predictor$probe$data),
    choice = find_choice(seen, predictor)
  )
  is_possible <- !is.null(predictor$shortcut$choice) &&
    !is.null(predictor$draws) &&
    !anyNA(reading$source[reading$used])
  if (is_possible && is.null(predictor$shortcut$source)) {
    # Tracing takes all the rows through the outer code twice.
    predictor$shortcut <- if (2 * nrow(data) <= n_asked) trace_shortcut(predictor, data)
  }
  if (is_possible && !is.null(predictor$shortcut)) on_route(predictor, "direct")
}

#' A predictor's shortcut with its sources, or `NULL` unless each feature follows one column
#' @param predictor A predictor with a shortcut.
#' @param data A container.
#' @noRd
trace_shortcut <- function(predictor, data) {
  encode <- function(data) direct_features(predictor, data)
  tryCatch(modelparts_unreadable = function(error) NULL, {
    features <- encode(data)
    source <- traced_sources(encode, data, features)
    found <- list(source = replace(source, source == 0, NA), data = data, features = features)
    if (!anyNA(source[predictor$shortcut$reading$used])) {
      replace(predictor$shortcut, names(found), found)
    }
  })
}

#' Which of the fit's predictions the task's are, or `NULL` if the probe does not show that
#' @param seen A list: the `reading`, and the `values` that it gave for the probe.
#' @param predictor A predictor.
#' @return A list: the engine's `columns`, and whether to take their `complement`.
#' @noRd
find_choice <- function(seen, predictor) {
  layout <- predictor$layout
  shown <- seen$reading$columns
  expected <- predictor$probe$predicted
  if (nrow(expected) > nrow(seen$values)) {
    expected <- take(expected, stats::complete.cases(expected))
  }
  agrees <- function(columns, complement = FALSE) {
    found <- seen$values[, columns, drop = FALSE]
    identical(dim(found), dim(expected)) &&
      !all(is.na(expected)) &&
      predictions_agree(if (complement) 1 - found else found, expected, 1e-13)
  }
  classes <- layout$positive %||% layout$classes %||% layout$names
  by_name <- match_classes(classes, seen$reading$classes[shown])
  orders <- if (ncol(expected) == 1) {
    as.list(seq_along(shown))
  } else if (ncol(expected) == length(shown)) {
    unique(list(seq_along(shown), layout$columns, length(shown) + 1L - layout$columns))
  }
  orders <- if (length(by_name) > 0 && agrees(by_name)) list(by_name) else Filter(agrees, orders)
  if (length(orders) == 1) {
    list(columns = shown[orders[[1]]], complement = FALSE)
  } else if (length(shown) == 1 && agrees(1, complement = TRUE)) {
    list(columns = 1L, complement = TRUE)
  }
}

#' The engine's table of features for some rows
#' @param predictor A predictor with a shortcut.
#' @param data A container.
#' @noRd
direct_features <- function(predictor, data) {
  shortcut <- predictor$shortcut
  if (identical(data, shortcut$data)) {
    return(shortcut$features)
  }
  if (shortcut$takes_data) {
    return(suppressWarnings(shortcut$reading$encode(data)))
  }
  seen <- capture_features(predictor$engine_call, predictor$desk, data)
  is_same_call <- identical(seen$reading$handle, shortcut$reading$handle)
  if (!is_same_call || seen$features$n_rows != nrow(data)) {
    unreadable("the preprocessor leaves out rows, or makes other columns from other rows")
  }
  seen$features
}

#' The engine's model with just the task's outputs, until the calling function returns
#' @param predictor A predictor with a shortcut.
#' @param frame The environment of that function.
#' @noRd
local_chosen_model <- function(predictor, frame = parent.frame()) {
  shortcut <- predictor$shortcut
  choice <- shortcut$choice
  chosen <- .Call(wrap__model_select, shortcut$reading$handle, choice$columns, choice$complement)
  local_handle(checked(chosen), frame)
}

#' For each group of columns, the features in use that are made from them
#' @param shortcut A shortcut.
#' @param groups A list of column indices.
#' @noRd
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
    (8 + 8 * reading$n_outputs * if (run$keeps) 3 else 1)
  # Each round also holds some vectors for each measure.
  rounds <- min(256, ceiling(2^25 / (run$n_rows * (16 + 24 * run$n_losses))))
  # Small batches stay in cache, and are drawn while the last is scored. But some kernels work on
  # the rows as given once for each batch, so they take whole rounds, and enough rows for every
  # thread.
  rows <- if (reading$batch_rows == 0) 0 else max(run$n_rows, reading$batch_rows * threads)
  wanted <- max(2^18, 4 * threads * run$n_rows, rows * (sum(run$is_active) + 1))
  list(cells = min(cells, wanted), rounds = rounds)
}

#' Make the engine ready to mix some features
#' @param model An external pointer.
#' @param features The engine's table.
#' @param predictor A predictor with a shortcut.
#' @param run As for `batch_size()`.
#' @noRd
bind_features <- function(model, features, predictor, run) {
  groups <- group_features(predictor$shortcut, run$groups)
  checked(.Call(wrap__model_bind, model, features, groups, run$last_bits, predictor$threads))
}

#' @export
batch_scorer.modelparts_direct <- function(predictor, run, frame) {
  model <- local_chosen_model(predictor, frame)
  bound <- NULL
  defer(function() release_handle(bound), frame)
  function(handle, batch, progress) {
    if (!is.null(batch$frame)) {
      release_handle(bound)
      features <- direct_features(predictor, frame_of(run$data, batch$frame))
      bound <<- bind_features(model, features, predictor, run)
    }
    run$record(checked(.Call(wrap__run_native, handle, bound, run$keeps, predictor$threads)))
  }
}

#' @export
score_pairs.modelparts_direct <- function(predictor, run, rows, scoring, progress) {
  threads <- predictor$threads
  model <- local_chosen_model(predictor)
  features <- direct_features(predictor, frame_of(run$data, rows))
  bound <- local_handle(bind_features(model, features, predictor, run))
  own <- checked(.Call(wrap__model_predict, model, features, 0, threads))
  pairs <- checked(.Call(wrap__pairs_new, scoring, own))
  local_handle(pairs$handle)
  cost <- function(bound, group) {
    checked(.Call(wrap__pairs_cost, pairs$handle, bound, group, threads))
  }
  costs <- vapply(seq_along(run$groups), cost, 1, bound = bound)
  check_limit(sum(costs, cost(NULL, 1)), "engine_steps", "steps", fewer_pairs)
  groups <- lapply(seq_along(run$groups), function(group) {
    progress(sum(costs[seq_len(group - 1)]) / sum(costs))
    checked(.Call(wrap__pairs_native, pairs$handle, bound, group, threads))
  })
  list(full = pairs$full, groups = groups, baseline = exact_baseline(pairs, threads))
}

#' Exact Shapley values, or `NULL` if the predictor cannot give them
#' @param predictor A predictor.
#' @param data,rows Containers without unpredictable rows: the background, and those to explain.
#' @return A list: the `values` and the `baseline` of each output, and their `scale`.
#' @noRd
exact_shapley <- function(predictor, data, rows) {
  if (is.null(predictor$structure)) {
    return(NULL)
  }
  reading <- predictor$probe$answers[[1]]$reading
  # Trees need the rows only for the share that takes each branch.
  data <- frame_of(data, spread_rows(nrow(data), if (reading$family == "trees") 1e4 else Inf))
  # A feature that is constant in the background may vary in the other rows.
  is_named <- !is.null(named_sources(predictor$structure, predictor$probe$answers[[1]], data))
  traced <- if (is_named || identical(rows, data)) data else stack_rows(data, rows)
  predictor <- as_direct(predictor, traced, Inf)
  if (is.null(predictor)) {
    return(NULL)
  }
  model <- local_chosen_model(predictor)
  who <- players(predictor$shortcut$source, ncol(data))
  tryCatch(modelparts_unreadable = function(error) NULL, {
    features <- lapply(list(rows, data), direct_features, predictor = predictor)
    found <- checked(.Call(
      wrap__shap_exact,
      model,
      features[[1]],
      features[[2]],
      who,
      predictor$threads
    ))
    c(found, scale = if (reading$is_linear) "response" else "link")
  })
}
