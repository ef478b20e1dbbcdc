# The back end in the engine. `mixer-shortcut.R` proves that mixing the features is the same as
# mixing the data.

#' @export
can_move.modelparts_in_engine <- function(mixer, groups) {
  if (is_one_by_one(mixer) || is_combining(mixer)) {
    return(rep.int(TRUE, length(groups)))
  }
  shortcut <- mixer$shortcut
  is_used <- tabulate(shortcut$source[shortcut$reading$used], shortcut$n_columns) > 0
  group <- rep.int(seq_along(groups), lengths(groups))
  tabulate(group[is_used[unlist(groups, FALSE, FALSE)]], length(groups)) > 0
}

#' @export
batch_limits.modelparts_in_engine <- function(mixer, run) {
  if (is_combining(mixer)) {
    # The features are held twice over.
    return(list(cells = through_rows(mixer$predictor, mixer$data) %/% 2, rounds = run$rounds))
  }
  reading <- mixer$shortcut$reading
  threads <- mixer$predictor$threads
  cells <- (2^26 * 1.5 + 1.25 * data_bytes(mixer$data)) /
    (8 + 8 * reading$n_outputs * if (run$keeps) 3 else 1) /
    if (is.null(mixer$shortcut$finish)) 1 else 6
  # Each round also holds some vectors for each measure.
  rounds <- min(256, ceiling(2^25 / run$round_bytes))
  # Small batches stay in cache, and are drawn while the last is scored. But some kernels work on
  # the rows as given once for each batch, so they take whole rounds, and enough rows for every
  # thread.
  rows <- if (reading$batch_rows == 0) 0 else max(run$n_rows, reading$batch_rows * threads)
  wanted <- max(2^18, 4 * threads * run$n_rows, rows * (sum(run$is_active) + 1))
  # On the same rows, one walk of the trees answers all the rounds of a batch.
  if (reading$family == "trees" && run$n_rows == nrow(mixer$data) && run$rounds >= 20) {
    return(list(cells = cells, rounds = min(2 * rounds, 255)))
  }
  list(cells = min(cells, wanted), rounds = rounds)
}

#' @export
batch_scorer.modelparts_in_engine <- function(mixer, run, frame) {
  if (is_one_by_one(mixer)) {
    stepwise_scorer(mixer, run, call_engine(mixer, run, frame))
  } else if (is_combining(mixer)) {
    combination_scorer(mixer, run, frame)
  } else {
    feature_scorer(mixer, run, frame)
  }
}

feature_scorer <- function(mixer, run, frame) {
  bind <- local_binder(mixer, run, frame)
  threads <- mixer$predictor$threads
  function(handle, batch, progress) {
    rows <- batch$rows
    if (is.null(mixer$shortcut$finish)) {
      return(run$record(checked(.Call(wrap__run_native, handle, bind(rows), run$keeps, threads))))
    }
    questions <- checked(.Call(wrap__run_questions, handle, NULL, NULL, run$groups))
    values <- checked(.Call(wrap__run_predict, handle, bind(rows), threads))
    offset <- if (!is.null(row_values(mixer$data))) {
      take(row_values(mixer$data)$offset, rows[questions$row])
    }
    predicted <- task_values(mixer$shortcut, values, offset)
    score_answers(handle, questions, predicted, mixer, run)
  }
}

#' @export
mix_rows.modelparts_in_engine <- function(mixer, rows, group_of_column, sources, n_whole) {
  n_players <- length(sources) + 1L
  of_feature <- group_of_column[mixer$shortcut$source]
  who <- players(replace(of_feature, is.na(of_feature), n_players), n_players)
  predict <- function(at) {
    sources <- lapply(c(sources, list(rows)), `[`, at)
    threads <- mixer$predictor$threads
    checked(.Call(wrap__model_predict_mixed, mixer$model, mixer$features, who, sources, threads))
  }
  size <- ceiling(2^22 / (sum(mixer$shortcut$reading$used) + n_players))
  values <- do.call(rbind, lapply(chunks(length(rows), size), predict))
  if (is.null(mixer$finish)) values else mixer$finish(values, rows)
}
