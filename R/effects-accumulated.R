# Accumulated local effects, after Apley and Zhu (2020). A cell lies between neighbouring points of
# a panel's axes, and its effect is the mean change across it for the rows inside it.

#' One panel's effects
#' @param mixer A mixer, whose first rows are the task's.
#' @param panel A list of its `axes`, `columns` and `donors`.
#' @param rows An integer vector: one subgroup's.
#' @param shares A numeric vector: the weights of all the task's rows.
#' @return A matrix of points by outputs.
#' @noRd
accumulated_effects <- function(mixer, panel, rows, shares) {
  sizes <- lengths(lapply(panel$axes, `[[`, "values"))
  width <- ncol(mixer$predictor$probe$predicted)
  values <- lapply(panel$columns, function(column) get_column(mixer$data, column)[rows])
  members <- cell_members(panel$axes, values)
  if (any(sizes < 2) || nrow(members) == 0) {
    return(matrix(if (any(sizes < 2)) 0 else NA_real_, prod(sizes), width))
  }
  shape <- c(sizes - 1, 1)[1:2]
  cell <- members$first + shape[1] * (members$second - 1)
  weights <- shares[rows][members$row]
  counts <- array(sums_by(weights * members$part, cell, prod(shape)), shape)
  # A cell without rows borrows one from the nearest that has some.
  empty <- which(counts == 0)
  filled <- which(!duplicated(cell))
  nearest <- function(at) {
    filled[which.min(
      (row(counts)[at] - members$first[filled])^2 + (col(counts)[at] - members$second[filled])^2
    )]
  }
  asked <- rows[members$row[c(seq_along(cell), vapply(empty, nearest, 1L))]]
  cell <- c(cell, empty)
  weights <- c(weights, rep(1, length(empty)))
  steps <- if (length(sizes) == 1) 1:0 else c(sizes[1] + 1, sizes[1], 1, 0)
  corners <- outer(row(counts)[cell] + sizes[1] * (col(counts)[cell] - 1), steps, `+`)
  predicted <- predict_mixed(
    mixer,
    rep(asked, length(steps)),
    list(panel$columns),
    list(panel$donors[corners])
  )
  if (!all(is.finite(predicted))) {
    fail("prediction_missing", "The model gives no finite prediction at some points of the grid.")
  }
  of_output <- function(at_corners) {
    changes <- matrix(at_corners, length(asked)) %*% c(1, -1, -1, 1)[seq_along(steps)]
    means <- sums_by(weights * changes, cell, prod(shape)) / sums_by(weights, cell, prod(shape))
    if (length(sizes) == 2) {
      return(second_order_effects(array(means, shape), counts))
    }
    effects <- c(0, cumsum(means))
    at_rows <- if (panel$axes[[1]]$is_categorical) {
      effects[match(values[[1]], panel$axes[[1]]$values)]
    }
    if (is.null(at_rows)) {
      effects - stats::weighted.mean(midpoints(effects), counts)
    } else {
      effects - stats::weighted.mean(at_rows, shares[rows], na.rm = TRUE)
    }
  }
  apply(predicted, 2, of_output)
}

#' The rows in each cell
#'
#' A number is in the cell that ends at or above it, and in none if it is off the grid. A level is
#' in the cells on both its sides.
#' @param axes A list of one or two axes.
#' @param values A list with a vector for each.
#' @return A data frame: a `row`, its cell on the `first` and the `second` axis, and the `part` of
#'   it that counts there.
#' @noRd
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

#' What a pair adds to the effects of its two variables, at each point
#' @param means A matrix: the mean second difference in each cell.
#' @param counts A matrix: the weight in each cell.
#' @noRd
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

#' The means of neighbouring elements of a vector, or rows of a matrix
#' @param x A vector or a matrix.
#' @noRd
midpoints <- function(x) (take(x, -1) + take(x, -NROW(x))) / 2
