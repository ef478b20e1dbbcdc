# A mixer predicts any mix of one container's rows, on its predictor's scale. It is a list:
#
# * `predictor`, `data`.
# * `model`, `features`, `shortcut`: if the engine can mix the features itself, its model and table,
#   and the proof.
# * `finish`: then `NULL`, or a `function(values, rows)` that makes predictions of the engine's.
# * `weights`: `NULL` unless predictions are the engine's sums times this matrix, plus each row's
#   `shifts` if there are any.

# A mixer that is freed when the calling function returns.
local_mixer <- function(predictor, data, frame = parent.frame()) {
  predictor <- with_independent_rows(predictor)
  mixer <- list(predictor = predictor, data = data)
  direct <- as_direct(predictor, data, .Machine$double.xmax)
  features <- if (!is.null(direct)) {
    tryCatch(direct_features(direct, data), modelparts_unreadable = function(error) NULL)
  }
  if (is.null(features)) {
    return(mixer)
  }
  is_linked <- !is.null(predictor$link) && !predictor$structure$hides_link
  engine <- if (is_linked) {
    local_margins(direct, data, frame)
  } else {
    local_responses(direct, data, frame)
  }
  c(mixer, list(features = features, shortcut = direct$shortcut), engine)
}

# For each group of columns, whether the engine can move it by itself.
is_engines <- function(mixer, groups) {
  group <- rep.int(seq_along(groups), lengths(groups))
  is_mixed <- unlist(groups, use.names = FALSE) %in% mixer$shortcut$mixed
  !is.null(mixer$model) & !seq_along(groups) %in% group[is_mixed]
}

# Predict rows of a mixer's data, with some groups of columns from other rows.
# `sources`: a list with such a vector for each group. The groups share no column.
# `n_whole`: the rows of one call, if the predictor takes whole calls.
predict_mixed <- function(mixer, rows, groups = list(), sources = list(), n_whole = length(rows)) {
  group_of_column <- rep(length(groups) + 1L, ncol(mixer$data))
  group_of_column[unlist(groups)] <- rep.int(seq_along(groups), lengths(groups))
  if (is.null(mixer$model) || !all(is_engines(mixer, groups))) {
    sources <- c(sources, list(NULL))[group_of_column]
    return(predict_on_scale(
      mixer$predictor,
      mixer$data,
      rows,
      sources,
      if (takes_whole_calls(mixer)) n_whole
    ))
  }
  of_feature <- group_of_column[mixer$shortcut$source]
  who <- players(replace(of_feature, is.na(of_feature), length(groups) + 1L), length(groups) + 1)
  predict <- function(at) {
    sources <- lapply(c(sources, list(rows)), `[`, at)
    threads <- mixer$predictor$threads
    checked(.Call(wrap__model_predict_mixed, mixer$model, mixer$features, who, sources, threads))
  }
  size <- ceiling(2^22 / (sum(mixer$shortcut$reading$used) + length(groups) + 1))
  values <- do.call(rbind, lapply(chunks(length(rows), size), predict))
  if (is.null(mixer$finish)) values else mixer$finish(values, rows)
}

takes_whole_calls <- function(mixer) isTRUE(mixer$predictor$company$is_whole)

# A pool whose payload is a mixer. It has no workers if the engine does all the work.
new_mixing_pool <- function(mixer, groups, payload = list()) {
  if (all(is_engines(mixer, groups))) {
    list(payload = c(mixer, payload), size = 0)
  } else {
    predictor_pool(c(mixer[c("predictor", "data")], payload), mixer$data)
  }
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

# The most mixed rows whose predictions R should gather at a time.
block_cells <- function(mixer) min(2^17, 2^20 / ncol(mixer$predictor$probe$predicted))
