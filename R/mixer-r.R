# The function route: R asks the predict function about each distinct row once, here or on workers.

#' @export
can_move.modelparts_function <- function(predictor, groups) rep.int(TRUE, length(groups))

#' @export
batch_size.modelparts_function <- function(predictor, run) {
  list(cells = 2^26 / (40 + 24 * ncol(predictor$probe$predicted)), rounds = run$rounds)
}

#' @export
batch_scorer.modelparts_function <- function(predictor, run, frame) {
  state <- new.env(parent = emptyenv())
  defer(function() release_handle(state$equal_rows), frame)
  function(handle, batch, progress) {
    if (!is.null(batch$frame)) {
      asking <- new_asking(predictor, run, batch$frame)
      state$answer <- new_answerer(asking)
      state$table <- table_with_row_values(asking$frame)
      release_handle(state$equal_rows)
      state$equal_rows <- checked(.Call(wrap__equal_rows_new, state$table))
      # Every batch needs the rows as given, so their predictions are kept.
      state$own <- matrix(NA_real_, state$table$n_rows, ncol(predictor$probe$predicted))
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
    score_answers(handle, questions, predicted, predictor, run)
  }
}

#' @export
score_pairs.modelparts_function <- function(predictor, run, rows, scoring, progress) {
  n_rows <- length(rows)
  table <- coded_table(frame_of(run$data, rows))$table
  donors <- lapply(run$groups, function(group) checked(.Call(wrap__distinct_rows, table, group)))
  counts <- as.double(n_rows) * lengths(donors)
  check_limit(sum(counts), "predictions", "predictions", fewer_pairs)
  answer <- new_answerer(new_asking(predictor, run, rows))
  ask <- function(group, rows, donors, is_last = FALSE) {
    questions <- list(group = rep.int(group, length(rows)), row = rows, donor = donors)
    answer(questions, function(share) NULL, is_last)
  }
  pairs <- checked(.Call(wrap__pairs_new, scoring, ask(0L, seq_len(n_rows), seq_len(n_rows))))
  local_handle(pairs$handle)
  groups <- lapply(seq_along(run$groups), function(group) {
    grid <- local_handle(checked(.Call(wrap__grid_new, table, run$groups[[group]])))
    for (block in chunks(n_rows, ceiling(2^18 / length(donors[[group]])))) {
      is_last <- group == length(run$groups) && max(block) == n_rows
      receivers <- rep(block, each = length(donors[[group]]))
      predicted <- ask(group, receivers, rep(donors[[group]], length(block)), is_last)
      checked(.Call(wrap__grid_add, pairs$handle, grid, group, predicted))
      done <- sum(counts[seq_len(group - 1)]) + counts[group] * max(block) / n_rows
      progress(done / sum(counts))
    }
    checked(.Call(wrap__grid_results, pairs$handle, grid))
  })
  list(full = pairs$full, groups = groups, baseline = exact_baseline(pairs, predictor$threads))
}

# Answer questions in this process, or in equal shares on the workers.
# Gives a function of the questions, a progress function, and whether they are the last.
new_answerer <- function(asking) {
  pool <- predictor_pool(asking, asking$frame)
  function(questions, progress, is_last) {
    n_questions <- length(questions$row)
    if (pool$size == 0 || n_questions == 0) {
      return(answer_questions(asking, questions, progress))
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
answer_questions <- function(asking, questions, progress = function(share) NULL) {
  known <- asking$predictor$known
  n_questions <- length(questions$row)
  predicted <- matrix(0, n_questions, ncol(known$predicted))
  for (chunk in chunks(n_questions, call_rows(asking$frame))) {
    part <- lapply(questions, `[`, chunk)
    sources <- question_sources(part, asking$groups, ncol(asking$frame))
    moved <- lengths(sources) > 0
    sources[moved] <- lapply(sources[moved], c, known$rows)
    found <- predict_stacked(
      asking$predictor,
      take_rows(asking$frame, c(part$row, known$rows), sources, keep_names = FALSE),
      length(chunk) + seq_along(known$rows)
    )
    collect_garbage(asking$frame, length(chunk))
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
