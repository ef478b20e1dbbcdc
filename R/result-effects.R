# The table of `model_effects()`. Its attribute `details` is a list with an element for each label:
#
# * `label`, `labels`, `remark`, `positive`: the task's and the predictor's.
# * `type`, `method`: the kind of effect, and a line that says on which rows.
# * `quantity`: what is predicted, in words, or `NULL` for a plain prediction. `is_probability`:
#   whether that is a class's probability.
# * `columns`, `strength`: by variable, the names of its one or two columns, and its effect's
#   spread.
# * `data`, `weights`: up to 1,000 of the rows with those columns, as a container, and their
#   weights.
# * `curve_weights`: for weighted individual curves, a data frame of each `row` and its `weight`.
# * `sizes`: the rows in each subgroup, by name.

# `effects`: a list with an array by point, curve and output for each panel.
effects_result <- function(effects, panels, curves, subgroups, type, task, predictor) {
  shares <- row_shares(task)
  of_curve <- sums_by(shares, curves, max(curves))
  strength <- unlist(Map(
    effect_strength,
    panels,
    effects,
    list(task$data),
    list(shares),
    list(of_curve)
  ))
  # Rounding keeps the engine from reordering equal strengths.
  order <- order(-round(1e6 * strength / max(strength, .Machine$double.xmin)))
  panels <- panels[order]
  effects <- effects[order]
  index <- function(side) {
    unlist(lapply(effects, function(x) slice.index(x, side)), use.names = FALSE)
  }
  n_points <- vapply(effects, nrow, 1L)
  point <- index(1) + rep.int(cumsum(n_points) - n_points, lengths(effects))
  points <- lapply(seq_len(max(lengths(lapply(panels, `[[`, "axes")))), describe_points, panels)
  outputs <- output_names(predictor)
  columns <- c(
    list(variable = rep.int(names(panels), lengths(effects))),
    lapply(unlist(points, recursive = FALSE), `[`, point),
    list(effect = unlist(effects, use.names = FALSE), label = rep(task$label, length(point))),
    if (length(outputs) > 1) list(class = outputs[index(3)]),
    if (!is.null(subgroups)) {
      list(subgroup = levels(subgroups)[as.integer(subgroups)[match(index(2), curves)]])
    },
    if (type == "ice") list(row = task$rows[index(2)])
  )
  used <- lapply(panels, `[[`, "columns")
  shown <- spread_rows(nrow(task$data), 1000)
  details <- list(
    label = task$label,
    labels = task$labels,
    remark = predictor$remark,
    positive = predictor$layout$positive,
    type = type,
    method = paste0("On ", describe_rows(task), positive_text(predictor$layout$positive)),
    quantity = describe_quantity(predictor, task),
    is_probability = gives_probabilities(predictor),
    columns = lapply(used, function(at) column_names(task$data)[at]),
    strength = strength[order],
    data = with_row_values(
      frame_of(take_columns(with_column_names(task$data), unique(unlist(used))), shown),
      NULL
    ),
    weights = task$weights[shown],
    curve_weights = if (type == "ice" && !is.null(task$weights)) {
      new_frame(row = task$rows, weight = task$weights)
    },
    sizes = if (!is.null(subgroups)) c(table(subgroups))
  )
  structure(
    list2DF(columns),
    class = c("modelparts_effects", "data.frame"),
    format = result_format,
    details = list(details)
  )
}

# The `value` and the `level` of all panels' points on one side.
describe_points <- function(side, panels) {
  of_panel <- function(panel) {
    axis <- panel$axes[side][[1]]
    values <- if (!is.null(axis)) axis$values[grid_points(panel$axes)[[side]]]
    blank <- rep(NA, length(panel$donors))
    level <- if (isTRUE(axis$is_categorical)) {
      as.character(values)
    } else if (inherits(values, c("Date", "POSIXt", "difftime"))) {
      format(values)
    }
    is_missing <- is_blank(level %||% values) | is_blank(values)
    if (!is.null(axis$labels)) {
      labels <- axis$labels[grid_points(panel$axes)[[side]]]
      level <- ifelse(is.na(labels), level %||% NA, labels)
    }
    list(
      value = as.double(unclass(if (isFALSE(axis$is_categorical)) values else blank)),
      level = replace(as.character(level %||% blank), is_missing, "(missing)")
    )
  }
  parts <- lapply(unname(panels), of_panel)
  joined <- list(unlist(lapply(parts, `[[`, "value")), unlist(lapply(parts, `[[`, "level")))
  stats::setNames(joined, paste0(c("value", "level"), if (side == 2) 2))
}

# The standard deviation of a panel's effect over the data, pooled over curves and outputs.
effect_strength <- function(panel, effects, data, shares, of_curve) {
  places <- lapply(panel$axes, function(axis) nearest_points(axis, axis_column(data, axis$column)))
  point <- places[[1]] +
    if (length(places) == 2) length(panel$axes[[1]]$values) * (places[[2]] - 1) else 0
  weights <- sums_by(shares, point, nrow(effects))
  weights <- proportions(weights + (sum(weights) == 0))
  unit <- magnitude(effects[is.finite(effects)])
  effects <- matrix(effects / unit, nrow(effects))
  variances <- weights %*% (effects - rep(weights %*% effects, each = nrow(effects)))^2
  unit * sqrt(sum(drop(variances) * of_curve, na.rm = TRUE) * length(of_curve) / length(variances))
}
