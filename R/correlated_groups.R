#' Groups of columns that go together
#'
#' Permuting one of several correlated columns creates rows that cannot occur, and lets the others
#' hide its importance. Permuting them as a group avoids both.
#'
#' The association of two columns lies between 0 and 1. It is the absolute Spearman correlation for
#' two numeric columns, the correlation ratio of the ranks for a numeric and a categorical one, and
#' Cramer's V for two categorical ones. The last two are corrected for what many levels give by
#' chance. Ranks are taken in up to 255 quantile bins; a missing number has the middle rank, and a
#' missing level is a level. The columns are clustered by average linkage on one minus the
#' association.
#'
#' @param data A data frame, tibble, data.table, or dense or sparse matrix, without the target. Or
#'   an explainer.
#' @param threshold A number between 0 and 1: the least mean association at which groups join.
#' @inheritParams model_parts
#' @return A named list of column names, fit for `variable_groups`, in which every column occurs
#'   once. A group is named as `"a + b"`, or `"a + b + 3 more"`. Its attribute `association` is the
#'   matrix of associations. `plot()` draws the dendrogram.
#' @export
#' @examples
#' train <- quakes[1:700, ]
#' test <- quakes[701:1000, ]
#' groups <- correlated_groups(train[names(train) != "depth"], threshold = 0.7)
#' groups
#' plot(groups)
#'
#' explainer <- as_explainer(lm(depth ~ ., train), test, "depth")
#' model_parts(explainer, variable_groups = groups, seed = 1)
correlated_groups <- function(data, threshold = 0.7, threads = NULL) {
  given <- if (inherits(data, "explainer")) data else list(data = data)
  data <- check_data(without_carried(given[["data"]], settings_of(given[["predict_function"]])))
  check_number(threshold, 0, 1)
  names <- column_names(data)
  # More rows than this hardly change an association.
  rows <- spread_rows(nrow(data), max(2e4, 1e8 %/% ncol(data)))
  # The matrix, and then either the engine's copy and codes or hclust()'s distances.
  bytes <- 20 * length(names)^2 + as.double(length(rows)) * length(names)
  check_memory(bytes, data, "Group some of the columns at a time.")
  coded <- coded_table(frame_of(data, rows))
  association <- column_associations(coded$table, coded$is_categorical, resolve_threads(threads))
  dimnames(association) <- list(names, names)
  tree <- if (length(names) > 1) cluster_columns(association)
  # Rounding can put equal heights out of order, which cutree() refuses.
  membership <- if (is.null(tree)) {
    1
  } else {
    stats::cutree(tree, k = length(names) - sum(tree$height <= 1 - threshold))
  }
  groups <- unname(split(names, membership))
  structure(
    groups,
    names = make.unique(vapply(groups, group_title, ""), " "),
    class = c("modelparts_groups", "list"),
    association = association,
    threshold = threshold,
    labels = column_labels(given[["labels"]], data)
  )
}

cluster_columns <- function(association) {
  # as.dist() would make several more matrices of this size.
  size <- nrow(association)
  below <- function(at) 1 - association[seq.int((at - 1) * size + at + 1, at * size)]
  distances <- unlist(lapply(seq_len(size - 1), below))
  attributes(distances) <- list(Size = size)
  stats::hclust(distances, "average")
}
