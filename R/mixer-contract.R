# A mixer is a predictor that is bound to some rows, and answers "these rows, with these columns
# from those rows". It has one of two back ends:
#
# * in the engine: the features are made once, and the engine mixes them (`mixer-engine.R`). That
#   needs the proof of a `shortcut`.
# * in R: R mixes the data, and runs the user's and the framework's code (`mixer-r.R`).
#
# Methods may read its `predictor` and its `data` and, for permutations, the `draws` that each of
# DALEX's calls takes and any `dependence` that forbids stacking rows. Each back end has its methods
# of the generics below. Only the engine can also count partial dependence (`mixer-dependence.R`)
# and give exact Shapley values (`mixer-shapley.R`).

new_mixer <- function(predictor, data, shortcut = NULL) {
  structure(
    list(predictor = predictor, data = data, shortcut = shortcut),
    class = if (is.null(shortcut)) "modelparts_in_r" else "modelparts_in_engine"
  )
}

in_r <- function(mixer) {
  mixer[c("shortcut", "model", "features", "finish", "weights", "shifts")] <- NULL
  `class<-`(mixer, "modelparts_in_r")
}

is_in_engine <- function(mixer) inherits(mixer, "modelparts_in_engine")

# For each group of columns, whether the engine can move it by itself.
is_engines <- function(mixer, groups) {
  group <- rep.int(seq_along(groups), lengths(groups))
  is_mixed <- unlist(groups, use.names = FALSE) %in% mixer$shortcut$mixed
  is_in_engine(mixer) & !seq_along(groups) %in% group[is_mixed]
}

# The mixer on the back end that can move all of some groups.
for_groups <- function(mixer, groups) if (all(is_engines(mixer, groups))) mixer else in_r(mixer)

# `"direct"` if the engine does all the work, `"through"` if it answers the innermost `predict()`,
# and otherwise `"function"`.
route_of <- function(mixer) {
  if (is_in_engine(mixer)) {
    "direct"
  } else if (is_intercepted(mixer$predictor)) {
    "through"
  } else {
    "function"
  }
}

# For each group of columns, whether permuting it can change a prediction.
can_move <- function(mixer, groups) UseMethod("can_move")

# The predictions for `rows`, given the `sources` of each group. `group_of_column` is one more than
# the groups for a column that stays.
mix_rows <- function(mixer, rows, group_of_column, sources, n_whole) UseMethod("mix_rows")

# Predict the grids of the `chosen` groups, and `deliver()` each piece with its predictions.
mix_grids <- function(mixer, receivers, chosen, groups, donors, deliver) UseMethod("mix_grids")

# The most `cells` and `rounds` for one batch of permutations.
batch_limits <- function(mixer, run) UseMethod("batch_limits")

# A function that has the engine score the current batch.
# Gives a `function(handle, batch, progress)` that ends in `run$record()`. The batch has the data's
# `rows` that are in use, and these again as its `frame` if they are not the last batch's.
batch_scorer <- function(mixer, run, frame) UseMethod("batch_scorer")

# The loss with every row as each other row's donor.
# `scoring`: a list: the engine's description of the measures, for those rows.
# Gives a list: the `full` losses, and the results of the `groups` and of the `baseline`.
score_pairs <- function(mixer, run, rows, scoring, progress) UseMethod("score_pairs")
