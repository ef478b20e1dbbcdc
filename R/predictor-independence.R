# Whether a row's prediction depends on the other rows, or on R's generator.

# A lopsided part of a probe, whose means and extremes differ from those of the whole.
lowest_rows <- function(probe) {
  ranked <- order(probe$is_extreme, probe$predicted[, 1])
  utils::head(ranked, min(max(length(ranked) %/% 3, 2), 100))
}

# Predict some of the probe's rows again, without the others and from another seed.
# Gives the same as `observe_draws()`, and the rows that are `differing` from the probe's.
predict_part <- function(predictor, rows, n_given = -1) {
  probe <- predictor$probe
  data <- take_rows(probe$data, rows, keep_names = length(rows) == nrow(probe$data))
  predict <- function() suppressMessages(suppressWarnings(predict_once(predictor, data)))
  observed <- observe_draws(tryCatch(predict(), error = stop_if_exhausted), telling_seeds[2])
  found <- observed$value
  if (inherits(found, "modelparts_error_native") || !is.null(predictor$interceptor$fault)) {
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
  features <- list(predictor$interceptor$answers[1][[1]]$features, predictor$answers[[1]]$features)
  is_aligned <- identical(
    vapply(features, function(x) c(x$n_rows, 0L)[1], 1L),
    c(length(rows), nrow(probe$data))
  )
  differs <- differing_rows(found, take(probe$predicted, rows)) |
    if (is_aligned) has_new_features(features[[1]], features[[2]]) else FALSE
  c(observed, list(differing = rows[differs]))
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

# Whether the predict function leaves R's generator in a state of its own choosing.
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
  is_random <- FALSE
  if (length(moved) > 0) {
    noise <- moved_beyond_noise(predictor, union(moved, c(parts[[1]], levels)))
    is_positional <- !noise$is_random && follows_position(predictor, levels)
    is_random <- noise$is_random || is_positional
    moved <- if (noise$is_random) {
      noise$moved
    } else if (!is_positional) {
      moved
    }
  }
  rows <- c(levels, if (!is_random) setdiff(known, levels))
  company <- list(
    data = if (length(rows) > 0) take_rows(probe$data, rows, keep_names = FALSE),
    known = if (!is_random && length(rows) > 0) take(probe$predicted, rows),
    has_levels = seq_along(levels),
    dependence = if (length(moved) > 0) {
      if (all(moved %in% gaps)) "gaps" else "rows"
    }
  )
  changed(predictor, company = company)
}

# The first row with each string or level, from which code such as `model.matrix()` takes its
# coding.
level_rows <- function(data) {
  columns <- if (is.data.frame(data)) Filter(is_class_like, unclass(data))
  firsts <- lapply(columns[lengths(columns) == nrow(data)], function(x) {
    which(!duplicated(x) & !is.na(x))
  })
  unique(unlist(firsts, use.names = FALSE))
}

# Whether the code `is_random`, and which rows are `moved` without the others by more than that.
moved_beyond_noise <- function(predictor, rows) {
  data <- predictor$probe$data
  repeated <- function(data, kept) {
    predict <- function(seed) without_draws(predict_once(predictor, data), seed)[kept, 1]
    matrix(
      suppressWarnings(vapply(telling_seeds[1] + 1:10, predict, numeric(length(kept)))),
      length(kept)
    )
  }
  among <- repeated(data, rows)
  alone <- try_or(repeated(take_rows(data, rows, keep_names = FALSE), seq_along(rows)), NA * among)
  variances <- (apply(among, 1, stats::var) + apply(alone, 1, stats::var)) / 10
  gaps <- abs(rowMeans(among) - rowMeans(alone))
  is_same <- gaps <=
    8 * sqrt(pmax(variances, mean(variances, na.rm = TRUE))) + 1e-9 * max(abs(among), na.rm = TRUE)
  list(
    moved = rows[!(is_same %in% TRUE | is.na(among[, 1]))],
    is_random = any(variances > 0, na.rm = TRUE)
  )
}

# Whether rows keep their predictions whatever the others hold, as long as they keep their places.
# Code that sets its own seed does that.
follows_position <- function(predictor, levels) {
  probe <- predictor$probe
  all <- seq_len(nrow(probe$data))
  is_kept_by <- function(kept) {
    moved <- setdiff(all, c(kept, levels))
    data <- take_rows(
      probe$data,
      replace(all, moved, rep_len(lowest_rows(probe), length(moved))),
      keep_names = FALSE
    )
    found <- try_or(without_draws(suppressWarnings(predict_once(predictor, data))))
    !is.null(found) && predictions_agree(take(found, kept), take(probe$predicted, kept))
  }
  reversed <- try_or(without_draws(suppressWarnings(predict_once(
    predictor,
    take_rows(probe$data, rev(all))
  ))))
  is_positional <- !is.null(reversed) &&
    !predictions_agree(take(reversed, rev(all)), probe$predicted)
  is_positional && is_kept_by(all[all %% 2 == 0]) && is_kept_by(all[all %% 2 == 1])
}

# A predictor that stops as soon as a row's prediction proves to depend on the other rows.
with_independent_rows <- function(predictor) {
  company <- predictor$company
  if (!is.null(company$dependence)) {
    fail_dependent(company$dependence == "gaps")
  }
  # The known predictions are on the response scale.
  if (is.null(company) || !is.null(predictor$link)) {
    return(predictor)
  }
  changed(predictor, company = replace(company, "expected", list(company$known)))
}

# For code that fills gaps from the other rows: a predictor that is given the rows whole, in a call
# for each value, as a plain loop would.
with_whole_calls <- function(predictor) {
  company <- predictor$company
  levels <- if (length(company$has_levels) > 0) take_rows(company$data, company$has_levels)
  changed(predictor, company = list(data = levels, is_whole = TRUE))
}

takes_whole_calls <- function(predictor) isTRUE(predictor$company$is_whole)

# Whether the structure of the code proves that it treats each row by itself.
has_independent_rows <- function(predictor) {
  !is.null(predictor$structure) && !anyNA(predictor$answers[[1]]$reading$source)
}

# The real rows of a probe that would move if the model scaled, clipped or filled by the batch.
choose_known_rows <- function(probe, task) {
  real <- which(probe$is_real & probe$ids %in% task$rows & stats::complete.cases(probe$predicted))
  ranked <- real[order(probe$predicted[real, 1])]
  with_gaps <- real[gap_rows(take_rows(probe$data, real), 16)]
  unique(c(ranked[spread_rows(length(real), 6)], with_gaps, real[probe$is_extreme[real]]))
}

# A forest that votes for a label breaks ties with its draw, and the probe may hold no tie.
may_draw_lots <- function(predictor, task) {
  !is.null(predictor$layout$labels) || votes_for_labels(task)
}
