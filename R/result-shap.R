#' The matrix, or the list of matrices, that `shap_values()` returns
#'
#' Each has an attribute `about`, a list:
#' * `label`, `labels`, `weights`, `remark`: the task's and the predictor's.
#' * `quantity`: what is explained, in words, or `NULL` for a plain prediction.
#' * `values`: the explained rows, as a container.
#' * `columns`: for each variable its column among those, or `NA` for a group. Without it, they are
#'   in the same order.
#' @param whole A list of the `values` and any `std_error`, with a matrix for each output, and the
#'   `baseline` as a matrix of rows by outputs.
#' @param job A job.
#' @noRd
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

#' @param x The result of `shap_values()`.
#' @noRd
shap_matrices <- function(x) if (is.list(x)) unclass(x) else list(x)

#' @param x One matrix of Shapley values.
#' @noRd
shap_heading <- function(x) {
  output <- attr(x, "output")
  paste0(attr(x, "about")$label, if (!is.null(output)) paste(", class", quoted(output)))
}

#' The weighted sums of absolute values, averaged over the outputs
#' @param matrices A list of matrices of rows by variables.
#' @param weights A numeric vector, or `NULL`.
#' @return A list: the `sums`, and the number `n_rows` and the total `weight` of the rows with
#'   values.
#' @noRd
sum_sizes <- function(matrices, weights) {
  sizes <- Reduce(`+`, lapply(matrices, function(values) abs(unclass(values)))) / length(matrices)
  rows <- which(!is.na(rowSums(sizes)))
  weights <- weights[rows] %||% rep(1, length(rows))
  sizes <- if (length(rows) < nrow(sizes)) take(sizes, rows) else sizes
  list(sums = drop(weights %*% sizes), n_rows = length(rows), weight = sum(weights))
}

mean_absolute_shap <- function(x) {
  matrices <- shap_matrices(x)
  first <- matrices[[1]]
  about <- c(attr(first, "about"), scale = attr(first, "scale"))
  about$output <- if (length(matrices) == 1) attr(first, "output")
  importance_of_sizes(sum_sizes(matrices, about$weights), colnames(first), nrow(first), about)
}

#' The importance result for the sizes of Shapley values
#' @param sizes A list from `sum_sizes()`, or `NULL` for no rows.
#' @param variables A character vector.
#' @param n_given A count: the rows that were to be explained.
#' @param about As in `shap_result()`, with the `scale` and any positive class as `output`.
#' @noRd
importance_of_sizes <- function(sizes, variables, n_given, about) {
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
    new_frame(variable = variables, importance = sizes$sums / sizes$weight),
    withheld = "No intervals or p-values: the rows' values depend on one shared background.",
    positive = about$output,
    remark = about$remark,
    labels = about[["labels"]]
  )
}

#' On what scale values are, in words
#' @param scale A string.
#' @param quantity A string, or `NULL`.
#' @noRd
scale_text <- function(scale, quantity) {
  paste0("on the ", scale, " scale", if (!is.null(quantity)) paste0(": ", quantity))
}

#' @export
print.modelparts_shap <- function(x, digits = 4, ...) {
  for (values in shap_matrices(x)) {
    writeLines(c(
      paste0(
        "Shapley values of ",
        shap_heading(values),
        ", ",
        scale_text(attr(values, "scale"), attr(values, "about")$quantity)
      ),
      paste(
        "Baseline:",
        paste(format(unique(range(attr(values, "baseline"))), digits = digits), collapse = " to ")
      ),
      attr(values, "about")$remark
    ))
    print(values[seq_len(min(nrow(values), 10)), , drop = FALSE], digits = digits, ...)
    if (nrow(values) > 10) writeLines(paste("and", counted(nrow(values) - 10), "more rows"))
  }
  invisible(x)
}

#' @export
summary.modelparts_shap <- function(object, ...) summary(mean_absolute_shap(object), ...)

#' Plot Shapley values
#'
#' A beeswarm has a point for each row and variable, coloured by the rank of the variable's value.
#' Categorical variables are grey. Up to 2,000 rows are drawn.
#'
#' @param x,object The result of [shap_values()].
#' @param type A string: `"beeswarm"`, or `"bar"` for the mean absolute values.
#' @param max_vars A whole number: how many of the strongest variables to show. `NULL` shows up to
#'   15, and `Inf` all.
#' @param ... Not used.
#' @return A ggplot.
#' @export
#' @examples
#' train <- quakes[1:700, ]
#' test <- quakes[701:1000, ]
#' values <- shap_values(as_explainer(lm(mag ~ ., train), test, "mag"))
#' plot(values)
#' plot(values, type = "bar")
plot.modelparts_shap <- function(x, type = "beeswarm", max_vars = NULL, ...) {
  check_dots(list(...))
  max_vars <- check_max_vars(max_vars, 15)
  importance <- suppressWarnings(mean_absolute_shap(x))
  if (check_choice(type, c("beeswarm", "bar")) == "bar") {
    return(plot(importance, max_vars = max_vars))
  }
  shown <- utils::head(importance$variable, max_vars)
  matrices <- shap_matrices(x)
  points <- do.call(rbind, lapply(unname(matrices), swarm_points, shown))
  points$label <- factor(points$label, unique(points$label))
  ggplot2::ggplot(points, ggplot2::aes(.data$value, .data$height, colour = .data$rank)) +
    ggplot2::geom_vline(xintercept = 0, colour = ink, linewidth = 0.3) +
    ggplot2::geom_point(
      size = if (nrow(matrices[[1]]) > 200) 0.7 else 1.6,
      alpha = 0.8,
      stroke = 0.2
    ) +
    plot_panels(length(matrices), length(shown)) +
    value_axis() +
    ggplot2::scale_y_reverse(breaks = seq_along(shown), labels = shorten(shown)) +
    ggplot2::scale_colour_gradient(
      low = "#2b6cb8",
      high = "#f0a04b",
      na.value = "#97a0ad",
      limits = 0:1,
      breaks = 0:1,
      labels = c("low", "high")
    ) +
    ggplot2::labs(
      title = "Shapley values",
      y = NULL,
      colour = "Value",
      x = paste0("Contribution to the prediction, on the ", attr(matrices[[1]], "scale"), " scale"),
      caption = omission_caption(length(shown), nrow(importance))
    ) +
    plot_theme(legend.position = "right", legend.key.width = ggplot2::unit(0.5, "lines"))
}

#' @rdname plot.modelparts_shap
#' @export
autoplot.modelparts_shap <- function(object, ...) plot(object, ...)

#' @param x One matrix of Shapley values.
#' @param shown A character vector: the variables, from the top down.
#' @noRd
swarm_points <- function(x, shown) {
  complete <- which(stats::complete.cases(unclass(x)))
  rows <- complete[spread_rows(length(complete), 2000)]
  step <- diff(range(x[rows, shown], 0, 1e-300)) / 80
  swarm <- function(at) {
    column <- match(shown[at], colnames(x))
    value <- x[rows, column]
    bin <- round(value / step)
    # Within a bin, points go up and down from the middle in turn.
    place <- stats::ave(bin, bin, FUN = function(same) seq_along(same) %/% 2 * (-1)^seq_along(same))
    ranks <- rank(shap_colours(attr(x, "about"), rows, column), na.last = "keep")
    spread <- range(ranks, (length(rows) + 1) / 2, na.rm = TRUE)
    new_frame(
      value = value,
      height = at + 0.4 * place / max(abs(place), 4),
      label = shap_heading(x),
      rank = if (diff(spread) > 0) (ranks - spread[1]) / diff(spread) else NA_real_
    )
  }
  do.call(rbind, lapply(seq_along(shown), swarm))
}

shap_colours <- function(about, rows, variable) {
  column <- about$columns[variable] %||% variable
  if (is.na(column)) NA * rows else numeric_values(take_columns(take(about$values, rows), column))
}
