# The loop of a permutation run. It lives in R, so that errors and interrupts in the user's
# functions behave as usual; Rust hands out the batches and scores them.

#' One attempt at a job with a finite number of rounds
#' @param job A job.
#' @return For each measure, its `full` and `baseline` losses by round, its `permuted` losses by
#'   group and round, and each group's `std_error`.
#' @noRd
permute <- function(job) {
  task <- job$task
  if (!is.null(task$native)) {
    job$features <- group_features(task$native, job$groups, ncol(task$data))
    if (is_worth_sharding(job)) {
      return(permute_on_workers(job))
    }
  }
  permute_here(job)
}

#' The same, in this process
#' @param job A job.
#' @noRd
permute_here <- function(job) {
  plan <- plan_run(job)
  local_handle(plan$neighbourhoods)
  run <- local_handle(checked(.Call(wrap__run_new, plan, engine_scoring(job))))
  tally <- new_tally(job)
  score <- if (isTRUE(job$stepwise)) {
    score_stepwise
  } else if (is.null(job$task$native)) {
    score_stacked
  } else {
    score_native
  }
  score(job, run, tally, local_progress("Permuting"))
  results <- checked(.Call(wrap__run_results, run))
  if (!is.null(results$twister)) {
    set_random_state(c(random_state()[1], results$twister))
  }
  replace(tally$scores, !tally$is_custom, results$scores)
}

#' The engine's description of a job's rounds
#' @param job A job.
#' @noRd
plan_run <- function(job) {
  task <- job$task
  is_stepwise <- isTRUE(job$stepwise)
  list(
    n_rows = nrow(task$data),
    sample_size = min(job$sample_size, nrow(task$data)),
    rounds = job$rounds,
    keys = joined_names(job$groups, enc2utf8(column_names(task$data)), "\t"),
    active = if (is.null(task$native)) rep(TRUE, length(job$groups)) else lengths(job$features) > 0,
    strata = job$strata,
    neighbourhoods = if (job$conditional) find_neighbourhoods(job),
    predict_draws = if (!is_stepwise) switch(job$draw, uniform = 0, index = 1e5),
    predicts_first = task$losses[[1]]$predicts_first,
    seed = job$seed,
    twister = if (is.null(job$seed) && !is_stepwise) twister_state(),
    batch = if (!is_stepwise) batch_size(job),
    variance_bytes = 2^25 + data_bytes(task$data) / 4
  )
}

#' The most predictions and rounds for one batch
#' @param job A job.
#' @noRd
batch_size <- function(job) {
  task <- job$task
  n_rows <- min(job$sample_size, nrow(task$data))
  width <- task$native$n_outputs %||% ncol(task$probe$predicted)
  if (is.null(task$native)) {
    return(list(cells = 2^26 / (40 + 24 * width), rounds = job$rounds))
  }
  is_kept <- any(vapply(job$measures, function(measure) !is.null(measure$fun), NA))
  cells <- (2^26 * 1.5 + 1.25 * data_bytes(task$data)) / (8 + 8 * width * if (is_kept) 3 else 1)
  # Each round also holds some vectors for each measure.
  rounds <- min(256, ceiling(2^25 / (n_rows * (16 + 24 * length(task$losses)))))
  # Small batches stay in cache, and are drawn while the last is scored. But trees walk the rows'
  # own paths once for each batch, so they take whole rounds, and enough rows for every thread.
  batch_rows <- task$native$batch_rows
  rows <- if (batch_rows == 0) 0 else max(n_rows, batch_rows * job$threads)
  wanted <- max(2^18, 4 * job$threads * n_rows, rows * (sum(lengths(job$features) > 0) + 1))
  list(cells = min(cells, wanted), rounds = rounds)
}

#' For each group, the rows among which a conditional permutation moves it
#' @param job A job.
#' @noRd
find_neighbourhoods <- function(job) {
  data <- job$task$data
  check_limit(prod(dim(data)), "dense_cells", "cells", "Explain a sample of the rows.")
  coded <- coded_table(data)
  # Given the target, a column would look more predictable than it is.
  given <- setdiff(seq_len(ncol(data)), target_columns(job$task))
  checked(.Call(
    wrap__neighbourhoods_new,
    coded$table,
    coded$is_categorical,
    job$groups,
    given,
    job$threads
  ))
}

#' Score every batch in the engine
#' @param job A job.
#' @param run An external pointer.
#' @param tally A tally.
#' @param progress A function of the share that is done.
#' @noRd
score_native <- function(job, run, tally, progress) {
  predictor <- NULL
  on.exit(release_handle(predictor))
  while (!is.null(batch <- checked(.Call(wrap__run_advance, run, job$threads)))) {
    if (!is.null(batch$frame)) {
      release_handle(predictor)
      predictor <- bind_native(job, frame_of(job$task$data, batch$frame))
    }
    kept <- checked(.Call(wrap__run_native, run, predictor, any(tally$is_custom), job$threads))
    add_to_tally(tally, job, run, batch, kept)
    progress(batch$progress)
  }
}

#' The engine's predictor for some rows
#' @param job A job with `features`.
#' @param frame A container.
#' @noRd
bind_native <- function(job, frame) {
  native <- job$task$native
  features <- without_draws(suppressWarnings(native$encode(frame)))
  if (features$n_rows != nrow(frame)) {
    unreadable("the preprocessor leaves out rows")
  }
  is_smooth <- vapply(
    job$measures,
    function(measure) measure$needs %in% c("number", "probability") && is.null(measure$fun),
    NA
  )
  checked(.Call(
    wrap__model_bind,
    native$handle,
    features,
    job$features,
    !all(is_smooth),
    job$threads
  ))
}

#' Score every batch by predicting its distinct rows
#' @inheritParams score_native
#' @noRd
score_stacked <- function(job, run, tally, progress) {
  caller <- new_caller(job$task)
  done <- 0
  twins <- NULL
  on.exit(release_handle(twins))
  while (!is.null(batch <- checked(.Call(wrap__run_advance, run, job$threads)))) {
    if (!is.null(batch$frame)) {
      asking <- new_asking(caller, job$task$data, batch$frame, job$groups)
      answer <- new_answerer(asking, job$threads)
      table <- coded_table(asking$frame)$table
      release_handle(twins)
      twins <- checked(.Call(wrap__equal_rows_new, table))
      # Every batch needs the rows as given, so their predictions are kept.
      own <- matrix(NA_real_, table$n_rows, ncol(caller$expected))
    }
    questions <- checked(.Call(wrap__run_questions, run, table, twins, job$groups))
    predicted <- own[questions$row, , drop = FALSE]
    open <- which(questions$group > 0 | is.na(predicted[, 1]))
    advance <- function(share) progress(done + share * (batch$progress - done))
    asked <- lapply(questions[c("group", "row", "donor")], `[`, open)
    predicted[open, ] <- answer(asked, advance, is_last = batch$progress == 1)
    as_given <- open[asked$group == 0]
    own[questions$row[as_given], ] <- predicted[as_given, ]
    record_answers(job, run, tally, batch, questions, predicted)
    done <- batch$progress
    if (length(open) > 2^19) {
      rm(questions, predicted, open, asked, as_given)
      gc()
    }
  }
}

#' Score one permutation at a time, with the same calls in the same order as DALEX
#' @inheritParams score_native
#' @noRd
score_stepwise <- function(job, run, tally, progress) {
  task <- job$task
  predict <- function(data) {
    is_isolated <- !is.null(job$seed) || job$draw == "reseeds"
    if (is_isolated) {
      without_draws(predict_checked(task, data), job$seed)
    } else {
      predict_checked(task, data)
    }
  }
  while (!is.null(batch <- checked(.Call(wrap__run_advance, run, job$threads)))) {
    frame <- batch$frame %||% frame
    questions <- checked(.Call(wrap__run_questions, run, NULL, NULL, job$groups))
    rows <- frame[questions$row[questions$group == 0]]
    predicted <- if (batch$opens) {
      own <- predict(take_rows(task$data, rows))
    } else if (length(batch$groups) == 0) {
      early %||% predict(take_rows(task$data, rows))
    } else {
      sources <- vector("list", ncol(task$data))
      sources[job$groups[[batch$groups]]] <- list(frame[questions$donor[questions$group > 0]])
      rbind(own, predict(take_rows(task$data, rows, sources)))
    }
    record_answers(job, run, tally, batch, questions, predicted)
    early <- if (batch$opens && task$losses[[1]]$predicts_first) predict(take_rows(task$data, rows))
    progress(batch$progress)
  }
}

#' @inheritParams score_native
#' @param batch A list: the run's current batch.
#' @param questions A list: its questions.
#' @param predicted A double matrix: their answers.
#' @noRd
record_answers <- function(job, run, tally, batch, questions, predicted) {
  local_handle(questions$handle)
  kept <- checked(.Call(
    wrap__run_answer,
    run,
    questions$handle,
    predicted,
    any(tally$is_custom),
    job$threads
  ))
  add_to_tally(tally, job, run, batch, kept)
}
