# Accumulated local effects, after Apley and Zhu (2020). A cell lies between neighbouring points of
# a panel's axes, and its effect is the mean change across it for the rows inside it.

# The accumulated effects of each curve.
# `panels`: a named list, with each one's `axes`, `columns` and `donors`.
# For each panel, an array by point, curve and output.
accumulated_curves <- function(mixer, panels, curves, shares, progress) {
  members <- split_by_index(seq_along(curves), curves, max(curves))
  groups <- lapply(panels, `[[`, "columns")
  advice <- "Use fewer {.arg variables} or rows ({.arg N})."
  check_mixed_rows(mixer, groups, 2^lengths(groups) * length(curves), advice)
  of_panels <- function(at) {
    plans <- lapply(panels[at], function(panel) {
      lapply(members, plan_cells, mixer$data, panel, shares)
    })
    plans <- unlist(plans, FALSE, FALSE)
    effects <- Map(accumulate, plans, predict_corners(mixer, plans))
    progress(max(at) / length(panels))
    by_point <- function(found) aperm(simplify2array(found, except = NULL), c(1, 3, 2))
    lapply(chunks(length(plans), length(members)), function(own) by_point(effects[own]))
  }
  # The engine prepares the model for each call, so several panels share one.
  unlist(lapply(chunks(length(panels), ceiling(sqrt(2^20 / length(curves)))), of_panels), FALSE)
}

# The rows that one curve asks about.
# Gives a list: the panel's `columns` and `sizes`; the weight in each cell as `counts`, and at each
# level of a single categorical axis as `of_level`; the rows `asked`, with their `cell` and
# `weights`; and the `donors` for each corner of their cells in turn.
plan_cells <- function(rows, data, panel, shares) {
  sizes <- lengths(lapply(panel$axes, `[[`, "values"))
  values <- lapply(panel$columns, function(column) get_column(data, column)[rows])
  members <- cell_members(panel$axes, values)
  if (nrow(members) == 0) {
    return(list(sizes = sizes))
  }
  shape <- c(sizes - 1, 1)[1:2]
  cell <- members$first + shape[1] * (members$second - 1)
  weights <- shares[rows][members$row]
  counts <- array(sums_by(weights * members$part, cell, prod(shape)), shape)
  # A cell without rows borrows one from the nearest that has some.
  empty <- which(counts == 0)
  borrowed <- match(nearest_filled(counts > 0)[empty], cell)
  places <- arrayInd(c(cell, empty), shape)
  steps <- if (length(sizes) == 1) 1:0 else c(sizes[1] + 1, sizes[1], 1, 0)
  list(
    columns = panel$columns,
    sizes = sizes,
    counts = counts,
    of_level = if (length(sizes) == 1 && panel$axes[[1]]$is_categorical) {
      sums_by(shares[rows], match(values[[1]], panel$axes[[1]]$values), sizes)
    },
    asked = rows[members$row[c(seq_along(cell), borrowed)]],
    cell = c(cell, empty),
    weights = c(weights, rep(1, length(empty))),
    donors = panel$donors[outer(places[, 1] + sizes[1] * (places[, 2] - 1), steps, `+`)]
  )
}

# For each cell, the nearest filled one in the nearest column that has any.
nearest_filled <- function(is_filled) {
  nearest <- function(is_filled) {
    filled <- which(is_filled)
    filled[findInterval(seq_along(is_filled), midpoints(filled)) + 1]
  }
  of_column <- function(column) nearest(is_filled[, column]) + nrow(is_filled) * (column - 1)
  unlist(lapply(nearest(colSums(is_filled) > 0), of_column))
}

# For each plan, a matrix of its predictions.
predict_corners <- function(mixer, plans) {
  if (takes_whole_calls(mixer$predictor) && length(plans) > 1) {
    return(unlist(lapply(plans, function(plan) predict_corners(mixer, list(plan))), FALSE))
  }
  rows <- unlist(lapply(plans, function(plan) rep_len(as.integer(plan$asked), length(plan$donors))))
  counts <- lengths(lapply(plans, `[[`, "donors"))
  places <- split_by_index(seq_along(rows), rep.int(seq_along(plans), counts), length(plans))
  columns <- unique(unlist(lapply(plans, `[[`, "columns")))
  sources <- rep(list(rows), length(columns))
  for (at in seq_along(plans)) {
    for (column in match(plans[[at]]$columns, columns)) {
      sources[[column]][places[[at]]] <- plans[[at]]$donors
    }
  }
  predicted <- if (length(rows) > 0) {
    predict_mixed(mixer, rows, as.list(columns), sources, length(plans[[1]]$asked))
  }
  if (!all(is.finite(predicted))) {
    fail("prediction_missing", "The model gives no finite prediction at some points of the grid.")
  }
  lapply(places, take, values = predicted %||% matrix(0, 0, mixer$predictor$width))
}

# One curve's effects, as a matrix of points by outputs.
accumulate <- function(plan, predicted) {
  if (nrow(predicted) == 0) {
    return(matrix(if (any(plan$sizes < 2)) 0 else NA_real_, prod(plan$sizes), ncol(predicted)))
  }
  in_cells <- function(values) sums_by(plan$weights * values, plan$cell, length(plan$counts))
  of_output <- function(at_corners) {
    changes <- matrix(at_corners, length(plan$cell)) %*%
      c(1, -1, -1, 1)[seq_len(2^length(plan$sizes))]
    means <- in_cells(changes) / in_cells(1)
    if (length(plan$sizes) == 2) {
      return(second_order_effects(array(means, dim(plan$counts)), plan$counts))
    }
    effects <- c(0, cumsum(means))
    at_rows <- if (is.null(plan$of_level)) midpoints(effects) else effects
    effects - stats::weighted.mean(at_rows, plan$of_level %||% plan$counts)
  }
  apply(predicted, 2, of_output)
}

# The rows in each cell. A number is in the cell that ends at or above it, and in none if it is off
# the grid. A level is in the cells on both its sides.
# Gives a data frame: a `row`, its cell on the `first` and the `second` axis, and the `part` of it
# that counts there.
cell_members <- function(axes, values) {
  members <- new_frame(row = seq_along(values[[1]]), first = 1L, second = 1L, part = 1)
  for (side in seq_along(axes)) {
    points <- axes[[side]]$values
    if (axes[[side]]$is_categorical) {
      level <- match(values[[side]], points)[members$row]
      members$part <- members$part / (1 + (level > 1 & level < length(points)))
      members <- list2DF(lapply(members, rep, 2))
      members[[side + 1]] <- c(level - 1L, level)
    } else {
      numbers <- as.double(values[[side]])[members$row]
      members[[side + 1]] <- findInterval(numbers, as.double(points), TRUE, left.open = TRUE)
    }
    members <- list2DF(lapply(members, `[`, which(members[[side + 1]] %in% seq_along(points[-1]))))
  }
  members
}

# What a pair adds to the effects of its two variables, at each point.
# `means`: the mean second difference in each cell.
second_order_effects <- function(means, counts) {
  summed <- function(x) rbind(0, array(apply(x, 2, cumsum), dim(x)))
  effects <- t(summed(t(summed(means))))
  main_effect <- function(effects, counts) {
    changes <- t(midpoints(t(diff(effects))))
    weights <- counts + (rowSums(counts) == 0)
    c(0, cumsum(rowSums(weights * changes) / rowSums(weights)))
  }
  effects <- effects - outer(main_effect(effects, counts), main_effect(t(effects), t(counts)), `+`)
  as.vector(effects - stats::weighted.mean(t(midpoints(t(midpoints(effects)))), counts))
}

# The means of neighbouring elements of a vector, or rows of a matrix.
midpoints <- function(x) (take(x, -1) + take(x, -NROW(x))) / 2
