# What the permutation methods ask of a mixer.

# A mixer for permuting a task's rows, on the quickest back end that is sure to be right.
# `n_asked`: roughly how many mixed rows will be predicted.
# `replays`: whether the run must leave R's generator as DALEX's calls would.
# If it has a `dependence`, the run needs `one_by_one()`.
permuting_mixer <- function(predictor, task, n_asked, replays) {
  shortcut <- find_shortcut(predictor, task$data, n_asked, replays)
  mixer <- new_mixer(predictor, task$data, shortcut)
  draws_for_values <- !is.null(shortcut$draw_for)
  if (!is.null(shortcut) && length(shortcut$mixed) == 0) {
    mixer$draws <- shortcut$draws
    return(if (draws_for_values) one_by_one(mixer) else mixer)
  }
  stacking <- find_stacking(predictor, task, replays)
  mixer[names(stacking)] <- stacking
  if (draws_for_values || !is.null(mixer$dependence)) in_r(mixer) else mixer
}

# Share out a run's groups. For each pass, its `mixer` and whether each group `is_own`.
list_passes <- function(mixer, groups, n_rows) {
  if (length(mixer$shortcut$mixed) == 0) {
    return(list(list(mixer = mixer, is_own = TRUE)))
  }
  is_plain <- is_engines(mixer, groups)
  passes <- list(
    list(mixer = mixer, is_own = is_plain),
    list(mixer = for_mixed_groups(mixer, n_rows), is_own = !is_plain)
  )
  Filter(function(pass) any(pass$is_own), passes)
}

# The most `cells` and `rounds` for one batch, or `NULL` for one permutation at a time.
batch_size <- function(mixer, run) if (!is_one_by_one(mixer)) batch_limits(mixer, run)

# Roughly the nanoseconds that one thread takes for a permuted row, if the engine does all the work.
engine_cost <- function(mixer) mixer$shortcut$reading$cost

# A predictor for which R runs the outer code, or `NULL` if it does so already.
without_shortcut <- function(mixer) {
  if (is_in_engine(mixer)) changed(mixer$predictor, structure = NULL)
}

# The predictor to try next, after the engine has failed.
fall_back <- function(mixer, reason) {
  without_shortcut(mixer) %||% without_engine(mixer$predictor, reason)
}
