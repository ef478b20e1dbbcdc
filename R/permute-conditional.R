# Conditional permutation: each group is drawn given the other columns that the model reads.

#' One attempt at a job with `conditional`
#' @param job A job.
#' @param attempt An attempt.
#' @return As for `permute()`. Each measure may also say which group `has_caveat`, and so no
#'   standard error, with the `caveat` as a line.
#' @noRd
permute_conditionally <- function(job, attempt) {
  read <- read_columns(attempt$predictor, attempt$task$data)
  if (!is.null(job$sampler)) {
    attempt$predictor$redraw <- new_redraw(job, attempt$task$data, read)
    return(lapply(permute(job, attempt), allow_for_fitting, job, nrow(attempt$task$data)))
  }
  samplers <- fit_samplers(job, attempt, read)
  attempt$neighbourhoods <- lapply(samplers, `[[`, "neighbourhoods")
  n_rows <- min(nrow(attempt$task$data), job$sample_size * job$rounds)
  widening <- vapply(samplers, sampler_widening, 1, n_rows)
  lapply(permute_in_parts(job, attempt), widen_scores, widening, names(job$groups))
}

#' For each group the engine's sampler, or `NULL` if a plain shuffle will do
#' @inheritParams permute_conditionally
#' @param read An integer vector: the columns that the model reads.
#' @noRd
fit_samplers <- function(job, attempt, read) {
  data <- attempt$task$data
  given <- if (is.function(attempt$task$model_call$model)) with_inputs(read, job, attempt) else read
  places <- replace(integer(ncol(data)), given, seq_along(given))
  groups <- lapply(unname(job$groups), function(group) setdiff(places[group], 0L))
  is_read <- vapply(job$groups, function(group) any(group %in% read), NA)
  has_others <- is_read & lengths(groups) < length(given)
  samplers <- vector("list", length(groups))
  if (!any(has_others)) {
    return(samplers)
  }
  check_limit(nrow(data) * as.double(length(given)), "dense_cells", "cells", "Explain fewer rows.")
  coded <- coded_table(on_moderate_scale(take_columns(data, given)))
  coded$table$blocks <- c(
    coded$table$blocks,
    list(as.double(attempt$target$y)[seq_len(nrow(data))])
  )
  samplers[has_others] <- checked(.Call(
    wrap__conditional_samplers,
    coded$table,
    c(coded$is_categorical, job$layout$scale == "class"),
    groups[has_others],
    min(job$sample_size, nrow(data)),
    job$threads
  ))
  samplers
}

#' The columns that a plain function reads, and the others that it is given as inputs
#'
#' A function names no inputs, so the data stand for them, but for copies of the target or of the
#' predictions.
#' @inheritParams fit_samplers
#' @noRd
with_inputs <- function(read, job, attempt) {
  data <- attempt$task$data
  others <- setdiff(seq_len(ncol(data)), read)
  if (length(others) == 0 || length(read) == 0) {
    return(read)
  }
  rows <- spread_rows(nrow(data), 1000)
  predicted <- suppressWarnings(predict_rows(attempt$predictor, data, rows))
  targets <- lapply(list(attempt$target$y, attempt$target$events %||% attempt$target$y), `[`, rows)
  known <- coded_table(take_columns(take_rows(data, rows), read))
  known$table$blocks <- c(targets, list(predicted[, 1]), known$table$blocks)
  # Each call compares all its columns with each other.
  strengths <- lapply(chunks(length(others), 50), function(at) {
    coded <- coded_table(take_columns(take_rows(data, rows), others[at]))
    table <- replace(coded$table, "blocks", list(c(coded$table$blocks, known$table$blocks)))
    is_class <- rep(job$layout$scale == "class", 2)
    kinds <- c(coded$is_categorical, is_class, FALSE, known$is_categorical)
    found <- checked(.Call(wrap__column_associations, table, kinds, job$threads))
    found[seq_along(at), -seq_along(at), drop = FALSE]
  })
  strengths <- do.call(rbind, strengths)
  is_copy <- pmax(strengths[, 1], strengths[, 2]) > 0.98 | strengths[, 3] > 0.9999
  closest <- order(-apply(strengths[, -(1:3), drop = FALSE], 1, max))
  sort(c(read, utils::head(others[closest][!is_copy[closest] %in% TRUE], 60)))
}

#' The factor by which a standard error must grow to allow for a sampler's faults
#'
#' A fault that is a share of the change biases the importance by about that share of its scale,
#' whereas the standard error is about that scale over the root of the rows.
#' @param sampler An element of the list from `fit_samplers()`.
#' @param n_rows A count: the distinct rows that the run scores.
#' @noRd
sampler_widening <- function(sampler, n_rows) {
  if (is.null(sampler)) {
    return(1)
  }
  # A mismatch moves the estimate towards rejection; overfitting moves it towards zero.
  (1 + sampler$mismatch * sqrt(n_rows)) * sqrt(1 + sampler$overfit^2 * n_rows / 4)
}

# Beyond this, the rough size of a bias is no basis for an interval.
max_widening <- 3

#' @param scores One measure's scores.
#' @param widening A numeric vector with a factor for each group.
#' @param names A character vector: the groups' names.
#' @noRd
widen_scores <- function(scores, widening, names) {
  is_withheld <- widening > max_widening
  scores$spreads <- widen_spreads(scores$spreads, replace(widening, is_withheld, NA))
  scores$has_caveat <- is_withheld
  scores$caveat <- if (any(is_withheld)) sampler_caveat(names[is_withheld])
  scores
}

#' Widen the standard errors, since a sampler may have learnt its spread from these very rows
#'
#' An importance grows with the variance of the draws. A normal variance has the relative variance
#' 2 / n, a quarter of which the receiving rows show already.
#' @param scores One measure's scores.
#' @param job A job.
#' @param n_rows A count.
#' @noRd
allow_for_fitting <- function(scores, job, n_rows) {
  full <- mean(scores$full)
  rise <- (rowMeans(scores$permuted) - full) / if (job$type == "ratio") full else 1
  widening <- sqrt(1 + 1.5 * (rise / scores$spreads$std_error)^2 / n_rows)
  scores$spreads <- widen_spreads(scores$spreads, replace(widening, !is.finite(widening), 1))
  scores
}

#' @param spreads One measure's spreads.
#' @param widening A numeric vector with a factor for each group.
#' @noRd
widen_spreads <- function(spreads, widening) {
  spreads$std_error <- spreads$std_error * widening
  spreads$blocks <- Map(`*`, spreads$blocks, widening)
  spreads
}

#' @param names A character vector: the groups whose intervals are withheld.
#' @noRd
sampler_caveat <- function(names) {
  paste0(
    "No interval or p-value for ",
    toString(quoted(utils::head(names, 5))),
    if (length(names) > 5) paste(" and", length(names) - 5, "more"),
    ": the shuffle does not follow the dependence on the other columns closely enough. ",
    "Group related columns, or give `conditional` a sampler."
  )
}
