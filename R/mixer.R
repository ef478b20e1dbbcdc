# What the methods that explain predictions ask of a mixer. Its predictions are on its predictor's
# scale, for which one in the engine also holds:
#
# * `model`, `features`: the engine's model and table. `width`: the model's outputs.
# * `finish`: `NULL`, or a `function(values, rows)` that makes predictions of the engine's.
# * `weights`: `NULL` unless predictions are the engine's sums times this matrix, plus each row's
#   `shifts` if there are any.

# A mixer that is freed when the calling function returns.
local_mixer <- function(predictor, data, frame = parent.frame()) {
  predictor <- with_independent_rows(predictor)
  shortcut <- find_shortcut(predictor, data, .Machine$double.xmax)
  features <- if (!is.null(shortcut)) {
    tryCatch(direct_features(predictor, shortcut, data), modelparts_unreadable = function(error) {
      NULL
    })
  }
  if (is.null(features)) {
    return(new_mixer(predictor, data))
  }
  mixer <- new_mixer(predictor, data, shortcut)
  is_linked <- !is.null(predictor$link) && !predictor$structure$hides_link
  parts <- if (is_linked) local_margins(mixer, frame) else local_responses(mixer, frame)
  replace(mixer, c("features", names(parts)), c(list(features), parts))
}

# Predict rows of a mixer's data, with some groups of columns from other rows.
# `sources`: a list with such a vector for each group. The groups share no column.
# `n_whole`: the rows of one call, if the predictor takes whole calls.
predict_mixed <- function(mixer, rows, groups = list(), sources = list(), n_whole = length(rows)) {
  group_of_column <- rep(length(groups) + 1L, ncol(mixer$data))
  group_of_column[unlist(groups)] <- rep.int(seq_along(groups), lengths(groups))
  mix_rows(for_groups(mixer, groups), rows, group_of_column, sources, n_whole)
}

# A pool whose payload holds the `mixer`. It has no workers if the engine does all the work.
new_mixing_pool <- function(mixer, groups, payload = list()) {
  payload$mixer <- for_groups(mixer, groups)
  if (is_in_engine(payload$mixer)) list(payload = payload, size = 0) else mixer_pool(payload)
}

# Refuse more mixed rows than the limits allow.
check_mixed_rows <- function(mixer, groups, counts, advice) {
  is_native <- is_engines(mixer, groups)
  check_limit(sum(counts[!is_native]), "predictions", "predictions", advice)
  check_limit(
    sum(counts[is_native]) * sum(mixer$shortcut$reading$cost),
    "engine_steps",
    "steps",
    advice
  )
}

# The same for both back ends at once, so that the size which passes suits either.
check_rows_anywhere <- function(predictor, count) {
  cost <- if (!is.null(predictor$structure)) predictor$answers[[1]]$reading$cost
  check_limit(count, "predictions", "predictions", NULL)
  check_limit(count * sum(cost), "engine_steps", "steps", NULL)
}

# The most mixed rows whose predictions R should gather at a time.
block_cells <- function(mixer) min(2^17, 2^20 / mixer$predictor$width)

# The most mixed rows for one call of `predict_mixed()`, if each of many groups has its own source.
walk_cells <- function(mixer, groups) {
  ceiling(min(2^21 / length(groups), if (!is_in_engine(mixer)) call_rows(mixer$data)))
}
