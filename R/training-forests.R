# What a forest's leaves show of its training rows. A record's `forest` is a list:
#
# * `n`: the number of training rows.
# * `oob_error`, for a deep probability forest on plain bootstrap samples: the mean squared gap
#   between 1 and the true class's share out of bag.

judge_forest <- function(forest, call, n_rows) {
  target <- if (is.null(forest$oob_error)) call[["y"]] else call[["outputs"]]
  if (is.null(forest) || is.null(target) || is.null(call[["reading"]])) {
    return(NA)
  }
  leaves <- function(rows, outputs) {
    features <- call$reading$encode(frame_of(call$data, rows))
    outputs <- as.integer(outputs)
    checked(.Call(wrap__leaf_values, call$reading$handle, features, outputs, 100, call$threads))
  }
  judge <- function() {
    if (is.null(forest$oob_error)) {
      rows <- spread_rows(length(target), 100)
      values <- finish_values(call[["finish"]], leaves(rows, rep(1, length(rows))), NULL)
      judge_means(values, target[rows], call$reading, forest$n)
    } else {
      # More rows than in training may hold them all.
      judge_shares(leaves(seq_along(target), target), forest$oob_error, forest$n) &&
        (n_rows <= forest$n || NA)
    }
  }
  tryCatch(judge(), modelparts_unreadable = function(error) NA)
}

# A leaf with one row holds that row's target. In deep trees, that is the commonest value among a
# training row's leaves. For a new row, the second commonest is nearly as likely to be that close.
judge_means <- function(leaves, y, reading, n_trained) {
  if (reading$size / reading$n_trees < n_trained / 4 || ncol(leaves) < 25) {
    return(NA)
  }
  values <- coarse(leaves)
  keys <- match(values, values) * nrow(leaves) + row(leaves)
  counts <- matrix(tabulate(match(keys, keys), length(keys)), nrow(leaves))
  first <- cbind(seq_along(y), max.col(counts, "first"))
  second <- cbind(seq_along(y), max.col(replace(counts, first, 0), "first"))
  gaps <- lapply(list(first, second), function(cells) abs(leaves[cells] - y))
  judge_matches(20 * gaps[[1]] < gaps[[2]], 20 * gaps[[2]] < gaps[[1]], training_level^2)
}

# A training row is in the leaves of the trees that drew it. So a row whose class most of its leaves
# lack is new. Training rows among such rows would make the error less than out of bag.
judge_shares <- function(shares, oob_error, n_trained) {
  errors <- (1 - rowMeans(shares))^2
  # The spread that the errors would have if they were as large as out of bag.
  spread <- sqrt(oob_error * (1 - oob_error) / 2 * (1 / nrow(shares) + 1 / n_trained))
  if (stats::pnorm(mean(errors), oob_error, spread) < training_level) {
    return(FALSE)
  }
  n_lacking <- max(rowSums(shares == 0))
  p_value <- stats::pbinom(n_lacking - 1, ncol(shares), exp(-1), lower.tail = FALSE)
  if (p_value * nrow(shares) < training_level) TRUE else NA
}
