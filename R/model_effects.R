#' How the prediction changes with a variable
#'
#' Importance says which variables matter, and effects say which way. Each variable is set to the
#' values of a grid, and the model predicts the rows again.
#'
#' * `"partial"`: the partial dependence, which is the mean prediction with the variable set to each
#'   value. On the same rows and grid it equals `DALEX::model_profile()` and
#'   `hstats::partial_dep()`.
#' * `"ice"`: the individual curve of each row, of which that is the mean.
#' * `"accumulated"`: the accumulated local effects of Apley and Zhu (2020). Each row moves only
#'   across the step of the grid that holds it, so correlated variables make no impossible rows. The
#'   mean changes are summed and centred on zero. Levels are taken in their own order. For a pair,
#'   this shows only what the two add to their separate effects. DALEX's curves of this name are
#'   smoothed, and differ.
#'
#' The default grid has a column's quantiles, or all its values if they are few, or its most
#' frequent levels. If the model predicts rows in which the column is missing, that is a point too,
#' except in accumulated effects. Rows that the model cannot predict are left out, with a warning.
#'
#' A predict function that fills gaps from the other rows gets the rows whole, in a call for each
#' point. One whose predictions depend on the other rows in any other way is refused.
#'
#' @param variables A character vector of columns, each of which gets a curve. A pair is written as
#'   `"a:b"`, or as an element of a list: `list(c("a", "b"))`. `NULL` for all but the target or, of
#'   more than 200 columns, for those that the model uses.
#' @param type A string: `"partial"` (or `"pdp"`), `"accumulated"` (or `"ale"`), or `"ice"`.
#' @param grid A number: the most points for each variable. Or a named list with the values for some
#'   columns. By default (`NULL`) there are 50 points, or 20 on each side of a pair.
#' @param by A vector with a value for each row, or the name of a column: subgroups, each of which
#'   gets a curve.
#' @inheritParams interaction_importance
#' @return A data frame with a row for each point, and the variables in order of strength: the
#'   standard deviation of the effect over the data.
#' * `variable`: a column, or a pair as `"a:b"`.
#' * `value`, `level`: the point. A number has a `value`, a category a `level`, and a date, a time
#'   or a number with a label from haven both. A missing value has the level `"(missing)"`. A pair's
#'   second variable is in `value2` and `level2`.
#' * `effect`, and the model's `label`.
#' * `class`, `subgroup`, `row`: with more than two classes, with `by`, and for individual curves.
#' @seealso [plot.modelparts_effects()], [interaction_importance()].
#' @export
#' @examples
#' explainer <- as_explainer(lm(mag ~ log(stations) + depth * long, quakes), quakes, "mag")
#' effects <- model_effects(explainer)
#' effects
#' plot(effects)
#' plot(model_effects(explainer, "depth", "accumulated", by = quakes$long > 175))
#' plot(model_effects(explainer, "depth:long"))
# nolint start: object_name_linter.
model_effects <- function(
  explainer,
  variables = NULL,
  type = "partial",
  grid = NULL,
  by = NULL,
  N = 1000,
  ...,
  scale = "response",
  weights = NULL,
  positive = NULL,
  label = NULL,
  seed = NULL,
  engine = "auto",
  threads = NULL
) {
  # nolint end
  task <- new_task(explainer, weights, positive, list(...), label, needs_y = FALSE)
  type <- spelt_choice(
    type,
    c("partial", "accumulated", "ice"),
    c(pdp = "partial", ale = "accumulated")
  )
  task <- changed(task, data = with_levels_of(task$data, grid, task$levels))
  grid <- check_grid(grid, task$data)
  subgroups <- resolve_subgroups(aside_or_values(by, explainer), task$data)
  size <- check_sample_size(N)
  predictor <- local_plain_predictor(task, engine, threads)
  predictor <- on_scale(predictor, task, check_choice(scale, c("response", "link")))
  sampled <- row_sampler(task, predictor, size, check_seed(seed))
  task <- sampled(size)
  groups <- resolve_panels(task, predictor, variables)
  try_grid(grid, task, predictor)
  request <- list(groups = groups, grid = grid, subgroups = subgroups, type = type)
  run <- function(size) {
    task <- sampled(size)
    result <- tryCatch(
      find_effects(request, task, predictor),
      modelparts_error_gaps = function(error) {
        find_effects(request, task, with_whole_calls(predictor))
      }
    )
    caution_absent_subgroups(subgroups, task$rows)
    result
  }
  check <- function(size) check_effects_size(request, sampled(size), predictor)
  run_within_limits(nrow(task$data), missing(N), run, check)
}

find_effects <- function(request, task, predictor) {
  type <- request$type
  subgroups <- subgroups_of_rows(request$subgroups, task$rows)
  axes <- checked_axes(request, task, predictor)
  frame <- with_grid_rows(task$data, axes)
  predictor <- checked_on(predictor, take_rows(frame$data, unique(unlist(frame$donors))))
  mixer <- local_mixer(predictor, frame$data)
  panels <- Map(list, axes = axes, columns = request$groups, donors = frame$donors)
  curves <- if (type == "ice") {
    seq_along(task$rows)
  } else {
    as.integer(subgroups %||% rep(1, nrow(task$data)))
  }
  find <- if (type == "accumulated") accumulated_curves else mean_curves
  effects <- find(mixer, panels, curves, row_shares(task), local_progress("Finding effects"))
  effects_result(effects, panels, curves, subgroups, type, task, predictor)
}

# For each panel, a list of its axes.
checked_axes <- function(request, task, predictor) {
  type <- request$type
  # With a gap in every row, there would be nothing to fill it from.
  shows_missing <- type != "accumulated" && !takes_whole_calls(predictor)
  axes <- lapply(request$groups, function(columns) {
    count <- if (length(columns) == 1) 50 else 20
    lapply(columns, new_axis, task$data, request$grid, count, shows_missing)
  })
  subgroups <- subgroups_of_rows(request$subgroups, task$rows)
  check_effects(axes, type, if (type == "ice") nrow(task$data) else nlevels(subgroups), predictor)
  axes
}

# Refuse rows whose table would be too large, or whose predictions too many.
check_effects_size <- function(request, task, predictor) {
  axes <- checked_axes(request, task, predictor)
  per_row <- if (request$type == "accumulated") 2^lengths(axes) else count_points(axes)
  check_rows_anywhere(predictor, nrow(task$data) * sum(per_row))
}

count_points <- function(axes) {
  vapply(axes, function(sides) prod(lengths(lapply(sides, `[[`, "values"))), 1)
}

subgroups_of_rows <- function(subgroups, rows) if (!is.null(subgroups)) droplevels(subgroups[rows])

caution_absent_subgroups <- function(subgroups, rows) {
  left <- setdiff(levels(subgroups), levels(subgroups_of_rows(subgroups, rows)))
  if (length(left) > 0) {
    caution(
      "subgroups",
      "Left out {.val {left}}, with no row among those that were drawn and have weight."
    )
  }
}

# Refuse grids that do not suit the type, or whose table would be too large.
check_effects <- function(axes, type, n_curves, predictor) {
  values <- lapply(axes, lapply, `[[`, "values")
  n_points <- count_points(axes)
  check_limit(max(n_points), "grid_points", "points in a grid", "Use a smaller {.arg grid}.")
  n_rows <- sum(n_points) * max(n_curves, 1) * predictor$width
  advice <- "Use fewer {.arg variables}, rows ({.arg N}) or subgroups, or a smaller {.arg grid}."
  check_limit(n_rows, "effect_rows", "rows of effects", advice)
  has_gap <- function(points) length(points) > 1 && any(is_blank(points))
  if (type == "accumulated" && any(vapply(unlist(values, FALSE), has_gap, NA))) {
    fail("argument", "Accumulated effects have no place for a missing value in {.arg grid}.")
  }
}

# The mean prediction of each curve's rows, at each point.
mean_curves <- function(mixer, panels, curves, shares, progress) {
  groups <- lapply(panels, `[[`, "columns")
  donors <- lapply(panels, `[[`, "donors")
  advice <- "Use fewer {.arg variables} or rows ({.arg N}), or a smaller {.arg grid}."
  check_mixed_rows(mixer, groups, length(shares) * as.double(lengths(donors)), advice)
  shares <- shares / sums_by(shares, curves, max(curves))[curves]
  sums <- vector("list", length(panels))
  add <- function(panel, rows, predicted) {
    mean_of <- function(values) {
      if (max(curves) == 1) shares[rows] %*% values else rowsum(shares[rows] * values, curves[rows])
    }
    found <- do.call(cbind, lapply(predicted, mean_of))
    sums[[panel]] <<- sums[[panel]] %||% matrix(0, max(curves), ncol(found))
    at <- sort(unique(curves[rows]))
    sums[[panel]][at, ] <<- sums[[panel]][at, ] + found
  }
  for_each_grid(mixer, seq_along(shares), groups, donors, add, progress)
  by_point <- function(sums, n_points) {
    aperm(array(sums, c(nrow(sums), n_points, ncol(sums) / n_points)), c(2, 1, 3))
  }
  Map(by_point, sums, lengths(donors))
}
