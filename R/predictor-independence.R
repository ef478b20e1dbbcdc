# Whether a row's prediction depends on the other rows, or on R's generator.

#' A lopsided part of a probe, whose means and extremes differ from those of the whole
#' @param probe A probe.
#' @noRd
lowest_rows <- function(probe) {
  ranked <- order(probe$is_extreme, probe$predicted[, 1])
  utils::head(ranked, min(max(length(ranked) %/% 3, 2), 100))
}

#' Predict some of the probe's rows again, without the others and from another seed
#' @param predictor A predictor.
#' @param rows An integer vector.
#' @param n_given A count: the rows of the task.
#' @return As for `observe_draws()`, and whether all `agrees` with the probe.
#' @noRd
predict_part <- function(predictor, rows, n_given = -1) {
  probe <- predictor$probe
  data <- take_rows(probe$data, rows, keep_names = length(rows) == nrow(probe$data))
  predict <- function() suppressMessages(suppressWarnings(predict_once(predictor, data)))
  observed <- observe_draws(tryCatch(predict(), error = stop_if_exhausted), telling_seeds[2])
  found <- observed$value
  if (inherits(found, "modelparts_error_native") || !is.null(predictor$desk$fault)) {
    stop(found)
  }
  if (!is.matrix(found) && isTRUE(found[["n_predicted"]] == n_given)) {
    fail(
      "prediction_shape",
      c(
        "The model ignores the data that it is given: it gave {n_given} predictions for
         {nrow(data)} row{?s}.",
        i = "Pass {.arg newdata} on to it, and write a formula as {.code y ~ x}, not as
             {.code d$y ~ d$x}."
      )
    )
  }
  agrees <- is.matrix(found) &&
    predictions_agree(found, take(probe$predicted, rows)) &&
    features_agree(
      predictor$desk$answers[1][[1]]$features,
      probe$answers[[1]]$features,
      rows,
      nrow(probe$data)
    )
  c(observed, agrees = agrees)
}

#' Whether some rows get the same features alone as among others, as far as that can be seen
#' @param part,whole The engine's tables, or `NULL`.
#' @param rows An integer vector: the rows of the part.
#' @param n_rows A count: the rows that the outer code was given for the whole.
#' @noRd
features_agree <- function(part, whole, rows, n_rows) {
  # A feature may be mere rounding noise of the others, as a last principal component is.
  size <- function(block) if (is.list(block)) 0 else max(abs(unclass(block)[is.finite(block)]), 0)
  noise <- 1e-12 * max(vapply(whole$blocks, size, 1), 0)
  agrees <- function(part, whole) {
    is.list(whole) ||
      size(whole) <= noise ||
      length(part) * n_rows != length(whole) * length(rows) ||
      predictions_agree(as.double(part), as.double(take(unclass(whole), rows)), 1e-9)
  }
  is_aligned <- identical(c(part$n_rows, whole$n_rows), c(length(rows), n_rows)) &&
    length(part$blocks) == length(whole$blocks)
  !is_aligned || all(unlist(Map(agrees, part$blocks, whole$blocks)))
}

#' Whether the predict function leaves R's generator in a state of its own choosing
#' @param predictor A predictor.
#' @noRd
sets_seed <- function(predictor) {
  probe <- predictor$probe
  identical(predict_part(predictor, seq_len(nrow(probe$data)))$state, probe$observed$state)
}
