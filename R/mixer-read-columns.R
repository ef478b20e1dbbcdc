# Which columns a model reads. It is found from predictions alone, so that both back ends agree.

# The columns that change some prediction when they come from other rows.
# Gives an ascending integer vector.
read_columns <- function(mixer) {
  data <- mixer$data
  columns <- seq_len(ncol(data))
  open <- columns[may_be_read(mixer)]
  # Most columns show on a few rows. The rest are then cleared together, on many.
  read <- changing_columns(mixer, spread_rows(nrow(data), 50), open)
  open <- setdiff(open, read)
  if (length(open) > 0) {
    rows <- telling_rows(data, 2000)
    rows <- rep_len(rows, max(length(rows), 500))
    read <- c(read, changing_columns(mixer, rows, open))
  }
  sort(read)
}

# For each column, whether it is not proved to be unused.
may_be_read <- function(mixer) {
  columns <- seq_len(ncol(mixer$data))
  can_move(mixer, as.list(columns)) | columns %in% mixer$shortcut$mixed
}

# The same for a predictor, if that proof takes no predictions.
movable_columns <- function(predictor, data) {
  # The proof takes longer than mixing a few columns, or sparse ones.
  shortcut <- if (ncol(data) > 200 && !is_sparse(data)) find_shortcut(predictor, data, 0)
  may_be_read(new_mixer(predictor, data, shortcut))
}

# Those of some columns that change the predictions for some rows.
changing_columns <- function(mixer, rows, columns) {
  data <- mixer$data
  progress <- local_progress("Finding the columns in use")
  # Columns take different donors, or the changes in two copies could cancel.
  shuffles <- without_draws(lapply(1:31, function(at) rows[sample.int(length(rows))]), seed = 1)
  donors <- function(columns) {
    progress(c(columns, 0)[1] / ncol(data))
    shuffles[columns %% length(shuffles) + 1]
  }
  needs_r <- lengths(mixer$shortcut[c("finish", "draw_for", "mixed")]) > 0
  if (is_in_engine(mixer) && !any(needs_r)) {
    early <- changing_early(mixer, rows, columns, donors)
    return(sort(c(early, changing_in_engine(mixer, rows, setdiff(columns, early), donors))))
  }
  find_changing(columns, change_test(mixer$predictor, data, rows, donors))
}

# The same in the engine, where a test need not build all the other columns.
# `donors`: a function that gives, for each of some columns, the rows that it comes from.
changing_in_engine <- function(mixer, rows, columns, donors) {
  if (length(columns) == 0) {
    return(columns)
  }
  frame <- sort(unique(rows))
  run <- list(groups = as.list(columns), last_bits = TRUE)
  bound <- local_binder(mixer, run, environment())(frame)
  places <- match(rows, frame)
  predict <- function(...) predict_bound(bound, length(frame), places, ..., mixer$predictor$threads)
  own <- predict(NULL, NULL)
  changes <- function(at) {
    !predictions_agree(predict(at, match(donors(columns[at])[[1]], frame)), own)
  }
  columns[vapply(seq_along(columns), changes, NA)]
}

# Those that a few of the rows already show. A test of one column prepares every split of a forest,
# so these trials of many columns share a call, for as long as that is cheaper.
changing_early <- function(mixer, rows, columns, donors) {
  reading <- mixer$shortcut$reading
  n_trials <- min((8 * reading$size) %/% (sum(reading$used) + reading$cost), length(rows))
  if (reading$family != "trees" || length(columns) < 10 || !isTRUE(n_trials > 0)) {
    return(integer())
  }
  frame <- sort(unique(rows))
  mixer$model <- local_chosen_model(mixer$shortcut)
  mixer$features <- direct_features(mixer$predictor, mixer$shortcut, mixer$data, frame)
  places <- match(rows, frame)
  own <- predict_mixed(mixer, places)
  shows <- function(columns, trials) {
    asked <- rep(places[trials], length(columns))
    stacks <- chunks(length(asked), length(trials))
    source_of <- function(stack, donors) replace(asked, stack, match(donors[trials], frame))
    found <- predict_mixed(mixer, asked, as.list(columns), Map(source_of, stacks, donors(columns)))
    differs <- function(stack) {
      mixed <- own
      mixed[trials, ] <- found[stack, ]
      !identical(mixed, own) && !predictions_agree(mixed, own)
    }
    vapply(stacks, differs, NA)
  }
  open <- columns
  for (trials in split(seq_len(n_trials), ceiling(log2(seq_len(n_trials) + 1)))) {
    parts <- chunks(length(open), ceiling(sqrt(2^18 / length(trials))))
    open <- unlist(lapply(parts, function(at) open[at][!shows(open[at], trials)]))
  }
  setdiff(columns, open)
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

# As `read_columns()`, for a predictor that has no mixer yet.
columns_in_use <- function(predictor, data) {
  mixer <- new_mixer(predictor, data, find_shortcut(predictor, data, .Machine$double.xmax))
  tryCatch(read_columns(mixer), modelparts_unreadable = function(error) read_columns(in_r(mixer)))
}

# The groups that hold a column in use.
# `groups`: a list of integer vectors in which every column occurs once.
groups_in_use <- function(predictor, data, groups) {
  sort(unique(group_of_columns(groups)[columns_in_use(predictor, data)]))
}
