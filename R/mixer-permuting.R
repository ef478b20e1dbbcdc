# Choosing the route for a run.

# Make a predictor ready to mix a task's rows, on the quickest route that is sure to be right.
# `n_asked`: roughly how many mixed rows will be predicted.
# `replays`: whether the run must leave R's generator as DALEX's calls would.
# Gives the predictor, with the `draws` that one of those calls takes. If the rows cannot be
# stacked, it has the reason as its `dependence`, and needs `one_by_one()`.
for_rows <- function(predictor, task, n_asked, replays) {
  predictor[c("shortcut", "dependence")] <- NULL
  predictor <- on_route(predictor, if (is.null(predictor$interceptor)) "function" else "through")
  direct <- as_direct(predictor, task$data, n_asked, replays)
  draws_for_values <- !is.null(direct$shortcut$draw_for)
  if (!is.null(direct) && length(direct$shortcut$mixed) == 0) {
    return(if (draws_for_values) one_by_one(direct) else direct)
  }
  predictor <- as_stacking(predictor, task, replays)
  if (is.null(direct) || draws_for_values || !is.null(predictor$dependence)) {
    return(predictor)
  }
  on_route(replace(predictor, "shortcut", direct["shortcut"]), "direct")
}

# Share out a run's groups, if they cannot all be scored in one pass.
# For each pass, its `predictor` and whether each group `is_own`.
list_passes <- function(predictor, groups, n_rows) {
  mixed <- predictor$shortcut$mixed
  if (length(mixed) == 0) {
    return(list(list(predictor = predictor, is_own = TRUE)))
  }
  is_mixed <- vapply(groups, function(group) any(group %in% mixed), NA)
  passes <- list(
    list(predictor = predictor, is_own = !is_mixed),
    list(predictor = for_mixed_groups(predictor, n_rows), is_own = is_mixed)
  )
  Filter(function(pass) any(pass$is_own), passes)
}
