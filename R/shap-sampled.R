# Shapley values from random orders of the variables.

#' @inheritParams exact_shap
#' @param options A list: `n_background`, `repeats`, `seed` and `threads`.
#' @return As for `exact_shap()`, with a `std_error` for each output.
#' @noRd
sampled_shap <- function(predictor, task, rows, options) {
  check_independent_rows(predictor, task)
  options$seed <- seed_or_draw(options$seed)
  size <- min(options$n_background, nrow(task$data))
  n_mixed <- nrow(rows) * size * options$repeats * 2 * (ncol(rows) - 1)
  check_limit(
    n_mixed,
    "predictions",
    "predictions",
    "Explain fewer rows, or lower {.arg n_background}."
  )
  background <- take_rows(
    task$data,
    sort(without_draws(sample.int(nrow(task$data), size), options$seed))
  )
  frame <- stack_rows(background, rows)
  payload <- list(
    predictor = predictor,
    frame = frame,
    n_background = size,
    predicted = predict_rows(predictor, frame),
    options = options
  )
  if (anyNA(payload$predicted[seq_len(size), ])) {
    fail_prediction(list(kind = "missing", group = NA))
  }
  pool <- predictor_pool(payload, frame)
  shares <- chunks(nrow(rows), ceiling(nrow(rows) / max(pool$size, min(n_mixed / 1e5, 20), 1)))
  by_row <- unlist(
    pool_map(pool, shares, walk_rows, progress = local_progress("Explaining")),
    recursive = FALSE
  )
  outputs <- seq_len(ncol(payload$predicted))
  field <- function(name) {
    lapply(outputs, function(at) do.call(rbind, lapply(by_row, function(row) row[[name]][, at])))
  }
  list(
    values = field("values"),
    std_error = field("std_error"),
    scale = "response",
    baseline = lapply(outputs, function(at) {
      baselines <- vapply(by_row, function(row) row$baseline[at], 1)
      if (is.null(row_values(rows))) baselines[1] else baselines
    })
  )
}

#' Each row's sampled values. All rows share the orders, so none depends on the others.
#' @param payload A list from `sampled_shap()`.
#' @param rows An integer vector.
#' @noRd
walk_rows <- function(payload, rows) {
  options <- payload$options
  size <- payload$n_background
  walks <- local_handle(.Call(
    wrap__walks_new,
    ncol(payload$frame),
    size,
    options$repeats,
    options$seed
  ))
  per_row <- size * options$repeats * 2 * (ncol(payload$frame) - 1)
  background <- payload$predicted[seq_len(size), , drop = FALSE]
  explain <- function(rows) {
    mixed <- lapply(chunks(length(rows) * per_row, call_rows(payload$frame)), function(steps) {
      sources <- checked(.Call(wrap__walks_sources, walks, size + rows, steps[1], length(steps)))
      predict_rows(
        payload$predictor,
        payload$frame,
        size + rows[(steps - 1) %/% per_row + 1],
        sources
      )
    })
    mixed <- do.call(rbind, c(list(background[0, , drop = FALSE]), mixed))
    lapply(seq_along(rows), function(at) {
      own <- payload$predicted[size + rows[at], ]
      # The background takes the explained row's offset, like every row between the two.
      if (!is.null(row_values(payload$frame))) {
        sources <- rep(list(seq_len(size)), ncol(payload$frame))
        background <- predict_rows(
          payload$predictor,
          payload$frame,
          rep(size + rows[at], size),
          sources
        )
      }
      steps <- take(mixed, (at - 1) * per_row + seq_len(per_row))
      c(
        checked(.Call(wrap__walks_attribute, walks, own, background, steps)),
        list(baseline = colMeans(background))
      )
    })
  }
  blocks <- chunks(length(rows), ceiling(1e5 / (per_row + 1)))
  unlist(lapply(blocks, function(at) explain(rows[at])), recursive = FALSE)
}
