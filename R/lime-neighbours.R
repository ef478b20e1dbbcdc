# Predicting a row's neighbours, which the engine describes, in calls of bounded size.

# What all the explanations of one call share, until the calling function returns.
# `constant`: columns that must not move.
# Gives a list: the `predictor`, the `donors`, the `data` of those and the rows to explain, its
# coded `table`, the engine's `handle`, and for each column whether it `can_move` a prediction.
local_lime <- function(predictor, task, rows, constant, bandwidth, seed, frame = parent.frame()) {
  known <- without_weightless_rows(with_predictable_rows(task, predictor))
  donors <- known$data
  n_rows <- nrow(donors)
  n_donors <- min(n_rows, 1e4, max(200, (2^24 * n_rows) %/% data_bytes(donors)))
  donors <- if (is.null(known$weights)) {
    frame_of(donors, spread_rows(n_rows, n_donors))
  } else {
    take_rows(donors, rows_by_weight(known$weights, n_donors))
  }
  data <- stack_rows(donors, rows)
  coded <- coded_table(data)
  roles <- replace(1 + coded$is_categorical, constant, 3)
  handle <- .Call(wrap__lime_new, coded$table, roles, n_donors, bandwidth, seed, predictor$threads)
  local_handle(checked(handle), frame)
  list(
    predictor = predictor,
    data = data,
    table = coded$table,
    handle = handle,
    donors = donors,
    can_move = movable_columns(predictor, task$data)
  )
}

# The variables to put on trial, of which some will fail.
shortlist_size <- function(max_vars) max_vars + 4

# One row's local linear model.
# `row`, `output`: indices: among the rows to explain, and the columns of the predictions.
fit_around <- function(lime, row, output, own, n_neighbours, max_vars, progress) {
  row <- nrow(lime$donors) + row
  around <- c(checked(.Call(wrap__lime_around, lime$handle, lime$table, row)), row = row)
  local_handle(around$handle)
  ask <- function(candidates, count, from, to) {
    row_cells <- if (is_sparse(lime$data)) 2 * around$n_stored + 1 else ncol(lime$data)
    answer <- function(at) {
      data <- neighbour_rows(lime, around, candidates, at)
      predicted <- without_draws(predict_once(lime$predictor, data))[, output]
      collect_garbage(lime$data, length(at))
      progress(from + (to - from) * max(at) / count)
      predicted
    }
    size <- min(max(2^20 %/% row_cells, 20), 1e4)
    check_neighbour_predictions(as.double(unlist(lapply(chunks(count, size), answer))))
  }
  predicted <- ask(NULL, n_neighbours, 0, 0.7)
  candidates <- checked(.Call(
    wrap__lime_candidates,
    lime$handle,
    lime$table,
    around$handle,
    predicted,
    shortlist_size(max_vars),
    lime$predictor$threads
  ))
  local_handle(candidates$handle)
  answers <- ask(candidates$handle, candidates$n_questions, 0.7, 1)
  checked(.Call(
    wrap__lime_fit,
    around$handle,
    candidates$handle,
    predicted,
    answers,
    own,
    max_vars
  ))
}

# Some of the rows that the engine asks about, as a container like the task's.
# `around`: a list: the engine's neighbourhood, and its `row`.
# `candidates`: an external pointer to the variables on trial, or `NULL` for the neighbours.
neighbour_rows <- function(lime, around, candidates, at) {
  data <- lime$data
  rows <- rep.int(around$row, length(at))
  if (!is_sparse(data)) {
    wanted <- which(lime$can_move[around$columns])
    sources <- vector("list", ncol(data))
    sources[around$columns[wanted]] <-
      checked(.Call(wrap__lime_sources, around$handle, candidates, at, wanted))
    return(take_rows(data, rows, sources, keep_names = FALSE))
  }
  slots <- checked(.Call(wrap__lime_sparse, around$handle, candidates, at, lime$table))
  mixed <- methods::new(
    "dgCMatrix",
    i = slots$i,
    p = slots$p,
    x = slots$x,
    Dim = c(length(at), ncol(data)),
    Dimnames = list(NULL, colnames(data))
  )
  with_row_values(as_sparse_like(mixed, lime$donors), lapply(row_values(data), take, rows))
}

check_neighbour_predictions <- function(predicted) {
  if (!all(is.finite(predicted))) {
    fail(
      "prediction_missing",
      c(
        "The model gives no finite prediction for some neighbours of a row.",
        i = "Make the predict function handle every mix of the columns' values."
      )
    )
  }
  predicted
}
