# The engine's model together with the features that it mixes.

# Make the engine ready to mix some features.
bind_features <- function(model, features, mixer, run) {
  groups <- group_features(mixer$shortcut, run$groups)
  # A bound model keeps at most a copy of the features that it uses, and sums for each row.
  reading <- mixer$shortcut$reading
  n_stored <- sum(vapply(features$blocks, function(x) length(if (is.list(x)) x$x else x), 1))
  check_room(8 * n_stored * mean(reading$used) + 16 * features$n_rows * reading$n_outputs)
  checked(.Call(wrap__model_bind, model, features, groups, run$last_bits, mixer$predictor$threads))
}

# The engine's predictions for some rows of the features that it has.
# `bound`: an external pointer from `bind_features()`.
# `group`, `donors`: a group's index and the rows that give it its values, or `NULL` for none.
predict_bound <- function(bound, n_rows, rows, group, donors, threads) {
  checked(.Call(wrap__bound_predict, bound, n_rows, rows, group, donors, threads))
}

# A function that gives the engine's model with the features of some rows, and keeps the latest.
local_binder <- function(mixer, run, frame) {
  model <- local_chosen_model(mixer$shortcut, frame)
  bound <- bound_rows <- NULL
  defer(function() release_handle(bound), frame)
  function(rows) {
    if (!identical(rows, bound_rows)) {
      release_handle(bound)
      bound <<- bind_features(
        model,
        direct_features(mixer$predictor, mixer$shortcut, mixer$data, rows),
        mixer,
        run
      )
      bound_rows <<- rows
    }
    bound
  }
}
