# The rows that stand in for what is unknown. A background is a list: its `data`, their `shares`,
# which sum to 1, and whether it `is_sample`.

# All of a task's rows, or a sample that is spread along their predictions.
draw_background <- function(task, predictor, size, seed) {
  weights <- row_shares(task)
  rows <- which(weights > 0)
  is_sample <- size < length(rows)
  if (is_sample) {
    drawn <- without_draws(list(order = sample.int(length(rows)), start = stats::runif(1)), seed)
    rows <- rows[utils::head(drawn$order, max(10000, size))]
  }
  if (size < length(rows)) {
    predicted <- suppressWarnings(predict_rows(predictor, task$data, rows))
    picked <- spread_sample(predicted, weights[rows], size, drawn$start)
    return(list(
      data = take_rows(task$data, rows[picked$rows]),
      shares = picked$shares,
      is_sample = TRUE
    ))
  }
  list(data = frame_of(task$data, rows), shares = proportions(weights[rows]), is_sample = is_sample)
}

# Rows at even steps along the order of their predictions. Rows with an unusual prediction are taken
# more often, and weigh less. A plain sample would often miss a rare value that matters, and then
# show no error for it.
# Gives a list of the `rows` and their `shares`.
spread_sample <- function(predicted, weights, size, start) {
  finite <- range(predicted[is.finite(predicted)], 0[!any(is.finite(predicted))])
  # Rounding keeps the engine from changing the sample.
  scores <- round(1e3 * (predicted - finite[1]) / diff(finite))
  scores[!is.finite(scores)] <- 0
  likeliest <- max.col(scores, "first")
  rows <- order(likeliest, scores[cbind(seq_along(likeliest), likeliest)])
  distances <- rowSums(abs(sweep(scores, 2, apply(scores, 2, stats::median))))
  rates <- distances + max(2 * stats::weighted.mean(distances, weights), 1)
  rows <- rows[rows_by_weight((weights * rates)[rows], size, start)]
  list(rows = rows, shares = proportions(1 / rates[rows]))
}
