# The calls of `predict()` that a predictor's probe took, which show the fits behind a function.

# Each call's readings last until `frame` returns.
observed_calls <- function(task, predictor, frame) {
  if (predictor$engine == "predict") {
    watch <- function() local_predictor(task, function(type) list(), "auto", 1, frame = frame)
    predictor <- try_or(suppressWarnings(watch()))
  }
  lapply(predictor$asked, with_own_target, task, predictor)
}

# A call of `predict()` from the probe, without mixed rows, and with the target if it is the fit's.
with_own_target <- function(call, task, predictor) {
  call$inner <- lapply(call[["inner"]], with_own_target, task, predictor)
  probe <- predictor$probe
  if (is.null(call[["values"]]) || nrow(call$data) != length(probe$rows)) {
    return(call)
  }
  call$finish <- predictor$structure$finish
  choice <- if (is.null(row_values(probe$data))) find_choice(call, predictor)
  if (is.null(choice)) {
    return(call)
  }
  rows <- probe$rows[probe$is_real]
  call$threads <- predictor$threads
  call$values <- take(call$values, probe$is_real)
  columns <- match(colnames(call$data), colnames(probe$data))
  is_same <- function(at) identical(get_column(call$data, at), get_column(probe$data, columns[at]))
  # A forest's leaves need more rows, which are at hand if it gets the columns as they are.
  is_forest <- call$reading$family == "trees" && length(columns) > 0 && !anyNA(columns)
  if (
    is_forest && (identical(call$data, probe$data) || all(vapply(seq_along(columns), is_same, NA)))
  ) {
    rows <- spread_rows(nrow(task$data), if (predictor$layout$scale == "class") 1000 else 100)
    call$data <- take_rows(take_columns(task$data, columns), rows)
  } else {
    call$data <- take_rows(call$data, which(probe$is_real))
  }
  if (predictor$layout$scale == "class") {
    codes <- class_codes(task$y[rows], predictor$layout$values)
    call$outputs <- if (is.null(call$finish)) class_outputs(codes, call, choice)
  } else if (predictor$layout$scale != "free" && !choice$complement) {
    call$y <- first_numbers(task$y)[rows]
  }
  call
}

# For each row, the engine's output that is for its class.
class_outputs <- function(codes, call, choice) {
  columns <- call$reading$columns
  if (length(choice$columns) > 1) {
    columns[choice$columns][codes + 1]
  } else if (length(columns) == 2) {
    columns[c(3 - choice$columns, choice$columns)][codes + 1]
  }
}
