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
#' @return As for `observe_draws()`, and the rows that are `differing` from the probe's.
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
  if (!is.matrix(found)) {
    return(c(observed, list(differing = rows)))
  }
  features <- list(predictor$desk$answers[1][[1]]$features, probe$answers[[1]]$features)
  is_aligned <- identical(
    vapply(features, function(x) c(x$n_rows, 0L)[1], 1L),
    c(length(rows), nrow(probe$data))
  )
  differs <- differing_rows(found, take(probe$predicted, rows)) |
    if (is_aligned) has_new_features(features[[1]], features[[2]]) else FALSE
  c(observed, list(differing = rows[differs]))
}

#' Whether some rows get the same features alone as among others, as far as that can be seen
#' @param part,whole The engine's tables, or `NULL`.
#' @param rows An integer vector: the rows of the part.
#' @param n_rows A count: the rows that the outer code was given for the whole.
#' @noRd
differing_rows <- function(found, expected) {
  if (predictions_agree(found, expected)) {
    return(logical(nrow(found)))
  }
  agrees <- function(row) {
    predictions_agree(replace(expected, row(found) == row, found[row, ]), expected)
  }
  !vapply(seq_len(nrow(found)), agrees, NA)
}

# Which rows get features by themselves that no row gets among others. The code may sort the rows.
has_new_features <- function(part, whole) {
  dense <- function(table) {
    dense_values(replace(table, "blocks", list(Filter(Negate(is.list), table$blocks))))
  }
  values <- lapply(list(part, whole), dense)
  if (is.null(values[[2]]) || !identical(ncol(values[[1]]), ncol(values[[2]]))) {
    return(FALSE)
  }
  values <- lapply(values, function(x) replace(x, !is.finite(x), 0))
  sizes <- colSums(abs(values[[2]])) / nrow(values[[2]])
  # A feature may be mere rounding noise of the others, as a last principal component is.
  weights <- ifelse(sizes > 1e-12 * max(sizes), sqrt(seq_along(sizes) + 1) / sizes, 0)
  marks <- lapply(values, function(x) drop(x %*% weights))
  margin <- 1e-9 * drop(abs(values[[1]]) %*% weights)
  known <- sort(marks[[2]])
  findInterval(marks[[1]] + margin, known) ==
    findInterval(marks[[1]] - margin, known, left.open = TRUE)
}

#' Whether the predict function leaves R's generator in a state of its own choosing
#' @param predictor A predictor.
#' @noRd
sets_seed <- function(predictor) {
  probe <- predictor$probe
  identical(predict_part(predictor, seq_len(nrow(probe$data)))$state, probe$observed$state)
}

# A predictor with the `company` that its mixed rows need, if its code is not proved row-wise:
#
# * `data`: rows that go into every call. They bring each level, if the code needs that.
# * `known`: their predictions, unless these are random. `has_levels`: which rows are needed.
# * `dependence`: `"rows"`, or `"gaps"` if only rows with gaps depend on the others.
with_company <- function(predictor, task) {
  if (has_independent_rows(predictor)) {
    return(predictor)
  }
  probe <- predictor$probe
  known <- choose_known_rows(probe, task)
  gaps <- incomplete_rows(probe$data)
  parts <- list(c(lowest_rows(probe), intersect(known, gaps)), utils::head(setdiff(known, gaps), 3))
  differing <- function(more) {
    ask <- function(rows) predict_part(predictor, union(rows, more), nrow(task$data))$differing
    unique(unlist(lapply(Filter(length, parts), ask)))
  }
  moved <- differing(NULL)
  levels <- if (length(moved) > 0) level_rows(probe$data)
  if (length(levels) > 0) {
    still <- differing(levels)
    levels <- if (!all(moved %in% still)) levels
    moved <- still
  }
  is_random <- !took_draws(probe$observed, numeric()) &&
    (may_draw_lots(predictor, task) || length(moved) > 0 && has_random_answers(predictor))
  if (is_random) {
    moved <- moved_despite_draws(predictor, levels)
  }
  rows <- c(levels, if (!is_random) setdiff(known, levels))
  predictor$company <- list(
    data = if (length(rows) > 0) take_rows(probe$data, rows, keep_names = FALSE),
    known = if (!is_random && length(rows) > 0) take(probe$predicted, rows),
    has_levels = seq_along(levels),
    dependence = if (length(moved) > 0) {
      if (all(moved %in% gaps)) "gaps" else "rows"
    }
  )
  predictor
}

# The first row with each string or level, from which code such as `model.matrix()` takes its coding.
level_rows <- function(data) {
  columns <- if (is.data.frame(data)) Filter(is_class_like, unclass(data))
  firsts <- lapply(columns[lengths(columns) == nrow(data)], function(x) {
    which(!duplicated(x) & !is.na(x))
  })
  unique(unlist(firsts, use.names = FALSE))
}

has_random_answers <- function(predictor) {
  length(predict_part(predictor, seq_len(nrow(predictor$probe$data)))$differing) > 0
}

# The first rows get the same draws from the same seed, whatever rows follow them.
moved_despite_draws <- function(predictor, levels) {
  probe <- predictor$probe
  first <- seq_len(nrow(probe$data) %/% 2)
  rest <- rep_len(c(setdiff(levels, first), lowest_rows(probe)), nrow(probe$data) - length(first))
  data <- take_rows(probe$data, c(first, rest), keep_names = FALSE)
  found <- without_draws(suppressWarnings(predict_once(predictor, data)), probe$observed$seed)
  first[differing_rows(take(found, first), take(probe$predicted, first))]
}

# A predictor that stops as soon as a row's prediction proves to depend on the other rows.
with_independent_rows <- function(predictor) {
  company <- predictor$company
  if (!is.null(company$dependence)) {
    fail_dependent(company$dependence == "gaps")
  }
  # The known predictions are on the response scale.
  if (!is.null(company) && is.null(predictor$link)) {
    predictor$company$expected <- company$known
  }
  predictor
}

# For code that fills gaps from the other rows: a predictor that is given the rows whole, in a call
# for each value, as a plain loop would.
with_whole_calls <- function(predictor) {
  company <- predictor$company
  levels <- if (length(company$has_levels) > 0) take_rows(company$data, company$has_levels)
  predictor$company <- list(data = levels, is_whole = TRUE)
  predictor
}
