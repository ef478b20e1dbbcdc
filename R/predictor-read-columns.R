# Which columns a model reads. It is found from predictions alone, so that every route agrees.

#' The columns that change some prediction when they come from other rows
#' @param predictor A predictor from `for_rows()`.
#' @param data A container.
#' @return An ascending integer vector.
#' @noRd
read_columns <- function(predictor, data) {
  columns <- seq_len(ncol(data))
  open <- columns[can_move(predictor, as.list(columns)) | columns %in% predictor$shortcut$mixed]
  # Most columns show on a few rows. The rest are then cleared together, on many.
  read <- find_changing(open, change_test(predictor, data, spread_rows(nrow(data), 50)))
  open <- setdiff(open, read)
  if (length(open) > 0) {
    rows <- telling_rows(data, 2000)
    rows <- rep_len(rows, max(length(rows), 500))
    read <- c(read, find_changing(open, change_test(predictor, data, rows)))
  }
  sort(read)
}

#' The columns that change a prediction by themselves, in few tests if few do
#' @param columns An integer vector.
#' @param changes A function from `change_test()`.
#' @noRd
find_changing <- function(columns, changes) {
  if (length(columns) == 0 || !changes(columns)) {
    return(integer())
  }
  if (length(columns) == 1) {
    return(columns)
  }
  parts <- chunks(length(columns), ceiling(length(columns) / 6))
  unlist(lapply(parts, function(at) find_changing(columns[at], changes)))
}

#' A function that says whether moving some columns changes the predictions for some rows
#' @inheritParams read_columns
#' @param rows An integer vector.
#' @noRd
change_test <- function(predictor, data, rows) {
  # Columns take different donors, or the changes in two copies could cancel.
  donors <- without_draws(lapply(1:31, function(at) rows[sample.int(length(rows))]), seed = 1)
  predict <- function(columns) {
    sources <- vector("list", ncol(data))
    sources[columns] <- donors[columns %% length(donors) + 1]
    # A model may refuse rows that the run will never make.
    tryCatch(
      suppressMessages(suppressWarnings(
        without_draws(predict_rows(predictor, data, rows, sources), seed = 1)
      )),
      error = function(error) {
        stop_if_exhausted(error)
        if (inherits(error, c("modelparts_unreadable", "modelparts_error_native"))) stop(error)
      }
    )
  }
  own <- predict(integer())
  function(columns) {
    found <- predict(columns)
    is.null(own) || is.null(found) || !predictions_agree(found, own)
  }
}
