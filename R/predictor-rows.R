# Predicting rows through a predictor, in calls of bounded size.

# The checked predictions for some data, from one call.
predict_once <- function(predictor, data, block_rows = 0) {
  interceptor <- predictor$interceptor
  if (is.null(interceptor)) {
    return(read_predictions(predict_raw(predictor$model_call, data), predictor$layout, nrow(data)))
  }
  raw <- intercept(interceptor, predict_raw(predictor$engine_call, data), block_rows = block_rows)
  if (length(interceptor$answers) == 0 && !is.null(interceptor$reason)) {
    check_engine_optional(predictor$engine, interceptor$reason)
  }
  read_predictions(raw, predictor$layout, nrow(data))
}

# Predict mixed rows, in calls of bounded size, and leave R's generator alone.
# `ask`: a function like `predict_once()`.
predict_rows <- function(
  predictor,
  data,
  rows = seq_len(nrow(data)),
  sources = vector("list", ncol(data)),
  size = call_rows(data),
  ask = predict_once
) {
  predict <- function(at) {
    mixed <- take_rows(data, rows[at], lapply(sources, `[`, at), keep_names = FALSE)
    ask_in_company(predictor, mixed, ask, at[1])
  }
  do.call(rbind, lapply(chunks(length(rows), size), predict))
}

# One call, which also holds the predictor's `company`. `start` sets it apart from other calls.
ask_in_company <- function(predictor, data, ask, start) {
  company <- predictor$company
  own <- seq_len(nrow(data))
  if (!is.null(company$data)) {
    data <- stack_rows(data, company$data)
  }
  predict <- function(turn) without_draws(ask(predictor, data), telling_seeds[1] + start + turn)
  predicted <- predict(0)
  moved <- function(predicted) which(differing_rows(take(predicted, -own), company$expected))
  differing <- if (!is.null(company$expected)) moved(predicted)
  # A tie that is broken at random goes the known way again sooner or later.
  for (turn in 1:12) {
    if (length(differing) == 0) {
      return(take(predicted, own))
    }
    again <- predict(turn)
    if (turn > 2 && identical(again, predicted)) {
      break
    }
    differing <- intersect(differing, moved(again))
  }
  fail_dependent(all(differing %in% incomplete_rows(company$data)))
}

fail_dependent <- function(fills_gaps) {
  if (fills_gaps) {
    fail(
      c("gaps", "predict"),
      c(
        "The model must predict each row by itself, but it fills gaps (NA) from the other rows.",
        i = "Fill the gaps in the data first, or fill them with values that were fixed in training."
      )
    )
  }
  fail(
    "predict",
    c(
      "The model must predict each row by itself, but a prediction depends on the other rows.",
      i = "In the formula or the predict function, fix any centre, scale, rank or breaks at their
           values in training."
    )
  )
}

# The most rows to put in one call.
call_rows <- function(data) {
  row_bytes <- data_bytes(data) / nrow(data) + 1
  # Only narrow rows gain from larger calls, and a forest holds a number for each row and tree.
  min(max(2^25 / row_bytes, 1000), max(2^21 / row_bytes, 10000), 18000) %/% 1
}

# The most rows to put in one call.
through_rows <- function(predictor, data) {
  if (predictor$has_real_calls) {
    return(call_rows(data))
  }
  readings <- lapply(predictor$answers, `[[`, "reading")
  widths <- lengths(lapply(readings, `[[`, "used"))
  row_bytes <- if (is_sparse(data)) data_bytes(data) / nrow(data) else 8 * max(ncol(data), widths)
  # Large calls make R collect all its garbage, and small ones make the engine prepare a large
  # model more often.
  bytes <- if (sum(vapply(readings, `[[`, 1, "cost")) < 100) 2^24 else 2^25
  min(max(bytes / (row_bytes + 16), 2000), 2e5) %/% 1
}

# The rows among `rows` whose prediction is missing.
unpredictable_rows <- function(predictor, data, rows = incomplete_rows(data)) {
  lacks <- function(at) {
    # A model that fills gaps from the other rows needs some to fill them from.
    asked <- union(rows[at], spread_rows(nrow(data), 200))
    predicted <- suppressWarnings(ask_in_company(
      predictor,
      take_rows(data, asked),
      predict_once,
      0
    ))
    rows[at][!stats::complete.cases(predicted)[seq_along(at)]]
  }
  if (!isTRUE(predictor$structure$never_missing)) {
    unlist(lapply(chunks(length(rows), call_rows(data)), lacks))
  }
}

# A task without the incomplete rows that its model cannot predict.
with_predictable_rows <- function(task, predictor) {
  suspects <- if (!isTRUE(predictor$structure$never_missing)) incomplete_rows(task$data)
  # Most models either predict every incomplete row or none, so a sample shows whether to look.
  dropped <- unpredictable_rows(predictor, task$data, suspects[spread_rows(length(suspects), 1000)])
  if (length(dropped) > 0 && length(suspects) > 1000) {
    dropped <- unpredictable_rows(predictor, task$data, suspects)
  }
  without_rows(task, dropped)
}
