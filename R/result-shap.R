# The matrix, or the list of matrices, that `shap_values()` returns.
#
# Each has an attribute `about`, a list:
# * `label`, `labels`, `weights`, `remark`: the task's and the predictor's.
# * `quantity`: what is explained, in words, or `NULL` for a plain prediction.
# * `is_probability`: whether that is a class's probability.
# * `values`: the explained rows, as a container.
# * `columns`: for each variable its column among those, or `NA` for a group. Without it, they are
#   in the same order.
# `whole`: a list of the `values` and any `std_error`, with a matrix for each output, and the
#   `baseline` as a matrix of rows by outputs.
shap_result <- function(whole, job) {
  outputs <- output_names(job$predictor)
  columns <- replace(vapply(job$groups, min, 1L, USE.NAMES = FALSE), lengths(job$groups) > 1, NA)
  about <- c(job$about, list(values = with_row_values(job$rows, NULL), columns = columns))
  of_output <- function(at) {
    baseline <- whole$baseline[, at]
    structure(
      whole$values[[at]],
      baseline = if (is.null(row_values(job$rows))) baseline[!is.na(baseline)][1] else baseline,
      scale = job$scale,
      std_error = whole$std_error[[at]],
      output = outputs[at],
      about = about,
      format = result_format,
      class = c("modelparts_shap", "matrix", "array")
    )
  }
  matrices <- lapply(seq_along(whole$values), of_output)
  if (length(matrices) == 1) {
    matrices[[1]]
  } else {
    structure(matrices, names = outputs, class = c("modelparts_shap", "list"))
  }
}

shap_matrices <- function(x) if (is.list(x)) unclass(x) else list(x)

shap_heading <- function(x) {
  output <- attr(x, "output")
  paste0(attr(x, "about")$label, if (!is.null(output)) paste(", class", quoted(output)))
}

# The weighted sums of absolute values, averaged over the outputs.
# Gives a list: the `sums`, and the number `n_rows` and the total `weight` of the rows with values.
sum_sizes <- function(matrices, weights) {
  sizes <- Reduce(`+`, lapply(matrices, function(values) abs(unclass(values)))) / length(matrices)
  rows <- which(!is.na(rowSums(sizes)))
  weights <- weights[rows] %||% rep(1, length(rows))
  sizes <- if (length(rows) < nrow(sizes)) take(sizes, rows) else sizes
  list(sums = drop(weights %*% sizes), n_rows = length(rows), weight = sum(weights))
}

# The same for a whole result, in blocks of rows so that wide ones are never copied.
shap_sizes <- function(x) {
  matrices <- shap_matrices(x)
  weights <- attr(matrices[[1]], "about")$weights
  add <- function(sizes, rows) {
    new <- sum_sizes(lapply(matrices, take, rows), weights[rows])
    if (is.null(sizes)) new else Map(`+`, sizes, new)
  }
  Reduce(add, chunks(nrow(matrices[[1]]), max(2.5e5 %/% ncol(matrices[[1]]), 16)), NULL)
}

# The variables' positions, strongest first.
shap_order <- function(x) order(-shap_sizes(x)$sums)

# The column of the explained rows that a variable stands for.
# Gives a vector, or `NULL` for a group, a list, a matrix, or levels that were not saved.
shap_column <- function(about, variable) {
  at <- about[["columns"]][variable] %||% variable
  column <- if (!is.na(at)) get_column(about$values, at)
  is_plain <- is.atomic(column) && NCOL(column) == 1 && !is.complex(column)
  if (is_plain && (!is.null(about[["columns"]]) || !all(is.na(column)))) drop(column)
}

mean_absolute_shap <- function(x, variables = NULL, label = NULL) {
  matrices <- shap_matrices(x)
  first <- matrices[[1]]
  about <- c(attr(first, "about"), scale = attr(first, "scale"))
  about$output <- if (length(matrices) == 1) attr(first, "output")
  about$label <- if (is.null(label)) about$label else check_string(label)
  shown <- reported_variables(variables, colnames(first))
  importance_of_sizes(shap_sizes(x), colnames(first), nrow(first), about, shown)
}

# The importance result for the sizes of Shapley values.
# `sizes`: a list from `sum_sizes()`, or `NULL` for no rows.
# `about`: as in `shap_result()`, with the `scale` and any positive class as `output`.
importance_of_sizes <- function(sizes, variables, n_given, about, shown) {
  if (!isTRUE(sizes$weight > 0)) {
    fail("prediction_missing", "The model cannot predict any of the rows.")
  }
  if (sizes$n_rows < n_given) {
    caution("missing", "Left out {n_given - sizes$n_rows} row{?s} whose prediction is missing.")
  }
  new_result(
    about$label,
    paste0("Mean absolute Shapley value, ", scale_text(about$scale, about$quantity)),
    paste("Over", counted(sizes$n_rows), "rows"),
    new_frame(variable = variables[shown], importance = sizes$sums[shown] / sizes$weight),
    withheld = "No intervals or p-values: the rows' values depend on one shared background.",
    positive = about$output,
    remark = about$remark,
    labels = about[["labels"]]
  )
}

# On what scale values are, in words.
scale_text <- function(scale, quantity) {
  paste0("on the ", scale, " scale", if (!is.null(quantity)) paste0(": ", quantity))
}

#' @export
summary.modelparts_shap <- function(object, ...) summary(mean_absolute_shap(object), ...)
