# The back end in R. It asks the predict function about each distinct row once, here or on workers.

#' @export
can_move.modelparts_in_r <- function(mixer, groups) rep.int(TRUE, length(groups))

#' @export
batch_limits.modelparts_in_r <- function(mixer, run) {
  list(cells = 2^26 / (40 + 24 * mixer$predictor$width), rounds = run$rounds)
}

#' @export
mix_rows.modelparts_in_r <- function(mixer, rows, group_of_column, sources, n_whole) {
  predictor <- mixer$predictor
  sources <- c(sources, list(NULL))[group_of_column]
  predict_on_scale(predictor, mixer$data, rows, sources, if (takes_whole_calls(predictor)) n_whole)
}

#' @export
batch_scorer.modelparts_in_r <- function(mixer, run, frame) {
  if (is_one_by_one(mixer)) {
    stepwise_scorer(mixer, run, call_model(mixer, run))
  } else if (is_intercepted(mixer$predictor)) {
    block_scorer(mixer, run)
  } else {
    question_scorer(mixer, run, frame)
  }
}

question_scorer <- function(mixer, run, frame) {
  state <- new.env(parent = emptyenv())
  defer(function() release_handle(state$equal_rows), frame)
  function(handle, batch, progress) {
    if (!is.null(batch$frame)) {
      stacker <- new_stacker(mixer, run, batch$frame)
      state$answer <- new_answerer(stacker)
      state$table <- table_with_row_values(stacker$mixer$data)
      release_handle(state$equal_rows)
      state$equal_rows <- checked(.Call(wrap__equal_rows_new, state$table))
      # Every batch needs the rows as given, so their predictions are kept.
      state$own <- matrix(NA_real_, state$table$n_rows, mixer$predictor$width)
    }
    if (isTRUE(state$n_asked > 2^19)) {
      gc()
    }
    questions <- checked(.Call(
      wrap__run_questions,
      handle,
      state$table,
      state$equal_rows,
      run$groups
    ))
    predicted <- take(state$own, questions$row)
    open <- which(questions$group > 0 | is.na(predicted[, 1]))
    asked <- lapply(questions[c("group", "row", "donor")], `[`, open)
    predicted[open, ] <- state$answer(asked, progress, is_last = batch$progress == 1)
    as_given <- open[asked$group == 0]
    state$own[questions$row[as_given], ] <- predicted[as_given, ]
    state$n_asked <- length(open)
    score_answers(handle, questions, predicted, mixer, run)
  }
}

# Answer questions in this process, or in equal shares on the workers.
# Gives a function of the questions, a progress function, and whether they are the last.
new_answerer <- function(stacker) {
  pool <- mixer_pool(stacker)
  function(questions, progress, is_last) {
    n_questions <- length(questions$row)
    if (pool$size == 0 || n_questions == 0) {
      return(answer_questions(stacker, questions, progress))
    }
    shares <- lapply(chunks(n_questions, ceiling(n_questions / pool$size)), function(at) {
      lapply(questions, `[`, at)
    })
    do.call(rbind, pool_map(pool, shares, answer_questions, is_last, progress))
  }
}

# Predict the answers to questions, in calls of bounded size.
# `questions`: a list of integer vectors: each question's `row` and `donor`, and its `group`, which
#   ascends from 0 for none.
answer_questions <- function(stacker, questions, progress = function(share) NULL) {
  known <- stacker$mixer$known
  n_questions <- length(questions$row)
  predicted <- matrix(0, n_questions, ncol(known$predicted))
  for (chunk in chunks(n_questions, call_rows(stacker$mixer$data))) {
    part <- lapply(questions, `[`, chunk)
    sources <- question_sources(part, stacker$groups, ncol(stacker$mixer$data))
    moved <- lengths(sources) > 0
    sources[moved] <- lapply(sources[moved], c, known$rows)
    found <- predict_stacked(
      stacker$mixer,
      take_rows(stacker$mixer$data, c(part$row, known$rows), sources, keep_names = FALSE),
      length(chunk) + seq_along(known$rows)
    )
    collect_garbage(stacker$mixer$data, length(chunk))
    predicted[chunk, ] <- found[seq_along(chunk), ]
    progress(chunk[length(chunk)] / n_questions)
  }
  predicted
}

# The `sources` for `take_rows()` that questions stand for.
question_sources <- function(questions, groups, n_columns) {
  sources <- vector("list", n_columns)
  runs <- rle(questions$group)
  ends <- cumsum(runs$lengths)
  for (run in which(runs$values > 0)) {
    at <- seq.int(to = ends[run], length.out = runs$lengths[run])
    for (column in groups[[runs$values[run]]]) {
      sources[[column]] <- replace(sources[[column]] %||% questions$row, at, questions$donor[at])
    }
  }
  sources
}

# A table in which rows are equal only if the values that go with them are too.
table_with_row_values <- function(data) {
  table <- coded_table(data)$table
  blocks <- lapply(row_values(data), function(values) {
    coded_table(as.data.frame(values))$table$blocks
  })
  replace(table, "blocks", list(c(table$blocks, unlist(blocks, FALSE, FALSE))))
}
