# Each row's prediction with each of some donors' values in a group of columns.

# Predict grids, and hand them over in blocks of bounded size.
# `donors`: a list with an integer vector of rows for each group.
# `use`: a `function(group, rows, predicted)`. It gets a group's index, some of the rows, and their
#   predictions, as a matrix of rows by donors for each output.
for_each_grid <- function(mixer, receivers, groups, donors, use, progress = function(share) NULL) {
  width <- mixer$predictor$width
  total <- sum(as.double(lengths(donors))) * length(receivers)
  done <- 0
  deliver <- function(piece, predicted) {
    if (anyNA(predicted, recursive = TRUE)) {
      # An infinite feature is beyond the engine's updates, though the model may cope with it.
      predicted <- predict_piece(list(mixer = in_r(mixer)), piece)
    }
    if (anyNA(predicted, recursive = TRUE)) {
      fail(
        "prediction_missing",
        c(
          "The model predicts a missing value when {.val {names(groups)[piece$group]}} changes.",
          i = "Make the predict function handle every mix of the columns' values."
        )
      )
    }
    use(piece$group, piece$rows, predicted)
    done <<- done + length(piece$rows) * as.double(length(piece$donors))
    progress(done / total)
  }
  is_native <- is_engines(mixer, groups)
  # Binding holds something for each group.
  for (at in chunks(sum(is_native), ceiling(2^23 / (nrow(mixer$data) * width)))) {
    mix_grids(mixer, receivers, which(is_native)[at], groups, donors, deliver)
  }
  if (!all(is_native)) {
    mix_grids(in_r(mixer), receivers, which(!is_native), groups, donors, deliver)
  }
}

#' @export
mix_grids.modelparts_in_engine <- function(mixer, receivers, chosen, groups, donors, deliver) {
  run <- list(groups = groups[chosen], last_bits = FALSE)
  bound <- local_handle(bind_features(mixer$model, mixer$features, mixer, run))
  # A block is about a second's work at most.
  cells <- min(2^20 / mixer$width, 2^30 / mixer$shortcut$reading$cost)
  sizes <- length(receivers) * as.double(lengths(donors[chosen]))
  for (at in split(seq_along(chosen), (cumsum(sizes) - 1) %/% cells)) {
    for (rows in runs_within(receivers, ceiling(2 * cells / sum(lengths(donors[chosen[at]]))))) {
      spec <- list(groups = at, donors = donors[chosen[at]], rows = rows, width = mixer$width)
      found <- checked(.Call(wrap__bound_grids, bound, spec, mixer$predictor$threads))
      for (place in seq_along(at)) {
        piece <- new_piece(chosen[at[place]], rows, groups, donors)
        values <- found[[place]]
        if (!is.null(mixer$finish)) {
          stacked <- matrix(unlist(values), ncol = mixer$width)
          values <- as_grids(mixer$finish(stacked, rep(rows, length(piece$donors))), length(rows))
        }
        deliver(piece, values)
      }
    }
  }
}

#' @export
mix_grids.modelparts_in_r <- function(mixer, receivers, chosen, groups, donors, deliver) {
  pool <- new_mixing_pool(mixer, groups[chosen])
  of_group <- function(group) {
    size <- ceiling(block_cells(mixer) / length(donors[[group]]))
    blocks <- if (takes_whole_calls(mixer$predictor)) {
      list(receivers)
    } else {
      runs_within(receivers, size)
    }
    lapply(blocks, new_piece, group = group, groups = groups, donors = donors)
  }
  pieces <- unlist(lapply(chosen, of_group), recursive = FALSE)
  for (at in chunks(length(pieces), max(pool$size, 1))) {
    found <- pool_map(pool, pieces[at], predict_piece, is_last = max(at) == length(pieces))
    Map(deliver, pieces[at], found)
  }
}

new_piece <- function(group, rows, groups, donors) {
  list(group = group, rows = rows, columns = groups[[group]], donors = donors[[group]])
}

predict_piece <- function(payload, piece) {
  mixer <- payload$mixer
  rows <- rep(piece$rows, length(piece$donors))
  sources <- rep(piece$donors, each = length(piece$rows))
  predicted <- predict_mixed(mixer, rows, list(piece$columns), list(sources), length(piece$rows))
  as_grids(predicted, length(piece$rows))
}

as_grids <- function(predicted, n_rows) {
  lapply(seq_len(ncol(predicted)), function(output) matrix(predicted[, output], n_rows))
}

runs_within <- function(rows, size) lapply(chunks(length(rows), size), function(at) rows[at])
