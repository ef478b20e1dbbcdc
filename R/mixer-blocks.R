# Permuting in R where the engine answers the innermost predict().
#
# Each call holds some rows as given, and then the same rows with each of some groups permuted. The
# engine sees which features differ between these blocks, and rescores only those.

block_scorer <- function(mixer, run) {
  state <- NULL
  function(handle, batch, progress) {
    if (!is.null(batch$frame)) {
      state <<- rlang::new_environment(list(stacker = new_stacker(mixer, run, batch$frame)))
    }
    questions <- checked(.Call(wrap__run_questions, handle, NULL, NULL, run$groups))
    donors <- matrix(questions$donor, ncol = length(batch$groups) + 1)
    parts <- cut_into_calls(donors, batch$groups, through_rows(mixer$predictor, mixer$data))
    answers <- answer_calls(state, parts, batch$progress, progress)
    predicted <- matrix(0, length(donors), ncol(answers[[1]]))
    for (at in seq_along(parts)) {
      predicted[parts[[at]]$cells, ] <- answers[[at]]
    }
    score_answers(handle, questions, predicted, mixer, run)
  }
}

# Cut a batch into calls.
# `donors`: an integer matrix. Its first column has the rows as given, and each other their donors
#   for one group.
# For each call, its `donors` and `groups`, and their `cells` in the whole.
cut_into_calls <- function(donors, groups, size) {
  # The engine takes as long for a few rows as for a thousand.
  sets <- chunks(length(groups), max(size %/% min(nrow(donors), 1000) - 1, 1))
  of_set <- function(set) {
    columns <- c(1, set + 1)
    lapply(chunks(nrow(donors), max(size %/% length(columns), 1)), function(rows) {
      list(
        donors = donors[rows, columns, drop = FALSE],
        groups = groups[set],
        cells = rows + rep((columns - 1) * nrow(donors), each = length(rows))
      )
    })
  }
  unlist(lapply(if (length(sets) > 0) sets else list(integer()), of_set), recursive = FALSE)
}

# Make calls here or, once the outer code has proved slow, on the workers.
# `state`: an environment with the `stacker`, which also keeps the `pool`.
# `parts`: a list from `cut_into_calls()`.
# `share`: how much of the run is done after these.
answer_calls <- function(state, parts, share, progress) {
  answers <- vector("list", length(parts))
  for (at in seq_along(parts)) {
    if (isTRUE(state$pool$size > 0)) {
      rest <- seq.int(at, length(parts))
      advance <- function(done) progress((at - 1 + done * length(rest)) / length(parts))
      return(replace(
        answers,
        rest,
        pool_map(state$pool, parts[rest], answer_blocks, share == 1, advance)
      ))
    }
    start <- now()
    answers[[at]] <- answer_blocks(state$stacker, parts[[at]])
    collect_garbage(state$stacker$mixer$data, length(parts[[at]]$cells))
    if (
      is.null(state$pool) &&
        is_long(1e9 * (now() - start) * length(parts) / share)
    ) {
      state$pool <- mixer_pool(state$stacker)
    }
    progress(at / length(parts))
  }
  answers
}

# Predict the blocks of one call.
# `part`: an element of the list from `cut_into_calls()`.
answer_blocks <- function(stacker, part) {
  mixer <- stacker$mixer
  known <- mixer$known$rows
  # Blocks must be alike, so each ends in the known rows.
  donors <- rbind(part$donors, matrix(known, length(known), ncol(part$donors)))
  rows <- rep.int(donors[, 1], ncol(donors))
  sources <- vector("list", ncol(stacker$mixer$data))
  for (block in seq_along(part$groups)) {
    at <- block * nrow(donors) + seq_len(nrow(donors))
    for (column in stacker$groups[[part$groups[block]]]) {
      sources[[column]] <- replace(sources[[column]] %||% rows, at, donors[, block + 1])
    }
  }
  data <- take_rows(stacker$mixer$data, rows, sources, keep_names = FALSE)
  is_asked <- seq_len(nrow(donors)) <= nrow(part$donors)
  predicted <- predict_stacked(mixer, data, which(!is_asked), nrow(donors))
  if (length(mixer$predictor$interceptor$answers) == 0) {
    unreadable(
      mixer$predictor$interceptor$reason %||%
        "the predict function does not call predict() on the model"
    )
  }
  predicted[is_asked, , drop = FALSE]
}
