# Which columns a model reads. It is found from predictions alone, so that every route agrees.

# The columns that change some prediction when they come from other rows.
# Gives an ascending integer vector.
read_columns <- function(predictor, data) {
  columns <- seq_len(ncol(data))
  open <- columns[can_move(predictor, as.list(columns)) | columns %in% predictor$shortcut$mixed]
  # Most columns show on a few rows. The rest are then cleared together, on many.
  read <- changing_columns(predictor, data, spread_rows(nrow(data), 50), open)
  open <- setdiff(open, read)
  if (length(open) > 0) {
    rows <- telling_rows(data, 2000)
    rows <- rep_len(rows, max(length(rows), 500))
    read <- c(read, changing_columns(predictor, data, rows, open))
  }
  sort(read)
}

# Those of some columns that change the predictions for some rows.
changing_columns <- function(predictor, data, rows, columns) {
  progress <- local_progress("Finding the columns in use")
  # Columns take different donors, or the changes in two copies could cancel.
  shuffles <- without_draws(lapply(1:31, function(at) rows[sample.int(length(rows))]), seed = 1)
  donors <- function(columns) {
    progress(c(columns, 0)[1] / ncol(data))
    shuffles[columns %% length(shuffles) + 1]
  }
  needs_r <- lengths(predictor$shortcut[c("finish", "draw_for", "mixed")]) > 0
  if (predictor$route == "direct" && !any(needs_r)) {
    return(changing_in_engine(predictor, data, rows, columns, donors))
  }
  find_changing(columns, change_test(predictor, data, rows, donors))
}

# The same on the direct route, where a test need not build all the other columns.
# `donors`: a function that gives, for each of some columns, the rows that it comes from.
changing_in_engine <- function(predictor, data, rows, columns, donors) {
  frame <- sort(unique(rows))
  run <- list(data = data, groups = as.list(columns), last_bits = TRUE)
  bound <- local_binder(predictor, run, environment())(frame)
  places <- match(rows, frame)
  predict <- function(...) predict_bound(bound, length(frame), places, ..., predictor$threads)
  own <- predict(NULL, NULL)
  changes <- function(at) {
    !predictions_agree(predict(at, match(donors(columns[at])[[1]], frame)), own)
  }
  columns[vapply(seq_along(columns), changes, NA)]
}

# The columns that change a prediction by themselves, in few tests if few do.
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

# A function that says whether moving some columns changes the predictions for some rows.
change_test <- function(predictor, data, rows, donors) {
  predict <- function(columns) {
    sources <- vector("list", ncol(data))
    sources[columns] <- donors(columns)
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

# As `read_columns()`, for a predictor that has not chosen its route yet.
columns_in_use <- function(predictor, data) {
  direct <- as_direct(predictor, data, .Machine$double.xmax)
  in_engine <- function() {
    tryCatch(read_columns(direct, data), modelparts_unreadable = function(error) NULL)
  }
  (if (!is.null(direct)) in_engine()) %||% read_columns(predictor, data)
}

# The groups that hold a column in use.
# `groups`: a list of integer vectors in which every column occurs once.
groups_in_use <- function(predictor, data, groups) {
  sort(unique(group_of_columns(groups)[columns_in_use(predictor, data)]))
}
