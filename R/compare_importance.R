#' Compare measures or models
#'
#' Puts importance results side by side. Each is divided by its strongest variable's importance, so
#' that all run up to 1; a ratio first has 1 taken from it.
#'
#' The agreement of two results \eqn{a} and \eqn{b} is over the pairs of variables that both have:
#' \deqn{\frac{\sum (a_i - a_j)(b_i - b_j)}{\sum |a_i - a_j| \, |b_i - b_j|}.}
#' It is 1 if they put every pair in the same order, and -1 if they reverse every pair. A pair
#' counts by its gaps, so the chance order of variables near zero hardly matters.
#'
#' @param ... At least two importance results, of this package or of `DALEX::model_parts()`, or a
#'   list of them. Names become their labels. For `plot()`, not used.
#' @return A data frame with the column `variable` and a column for each result, in the order of the
#'   mean. Its attribute `agreement` is the matrix of agreements.
#' @export
#' @examples
#' train <- quakes[1:700, ]
#' test <- quakes[701:1000, ]
#' explainer <- as_explainer(lm(mag ~ ., train), test, "mag")
#' comparison <- compare_importance(
#'   permutation = model_parts(explainer, seed = 1),
#'   shap = shap_importance(explainer),
#'   coefficient = intrinsic_importance(explainer)
#' )
#' comparison
#' plot(comparison)
compare_importance <- function(...) {
  results <- gather_results(NULL, list(...))
  details <- lapply(as_pieces(results, use_names = TRUE), `[[`, "details")
  if (length(details) < 2) {
    fail("argument", "A comparison needs at least two results.")
  }
  variables <- unique(unlist(
    lapply(details, function(one) one$statistics$variable),
    use.names = FALSE
  ))
  scale <- function(one) {
    values <- one$statistics$importance[match(variables, one$statistics$variable)] - one$null
    largest <- max(values, na.rm = TRUE)
    if (largest > 0) values / largest else values / max(abs(values), 1e-300, na.rm = TRUE)
  }
  scaled <- do.call(cbind, lapply(details, scale))
  colnames(scaled) <- make.unique(c("variable", names(details)), " ")[-1]
  columns <- asplit(scaled, 2)
  agreement <- outer(columns, columns, Vectorize(rank_agreement))
  order <- order(-rowMeans(scaled, na.rm = TRUE))
  table <- cbind(new_frame(variable = variables[order]), scaled[order, , drop = FALSE])
  structure(
    table,
    class = c("modelparts_comparison", "data.frame"),
    agreement = agreement,
    labels = joined_labels(details),
    details = stats::setNames(
      lapply(details, function(one) one[names(one) %in% key_fields]),
      colnames(scaled)
    ),
    format = result_format
  )
}

# Concordant less discordant pairs, as a share of both, each weighted by its gaps.
# Gives a number, or `NA` if either is constant.
rank_agreement <- function(a, b) {
  shared <- which(!is.na(a + b))
  agreement <- .Call(wrap__rank_agreement, as.double(a[shared]), as.double(b[shared]))
  if (is.nan(agreement)) NA_real_ else agreement
}

#' @rdname compare_importance
#' @param x,object The result of `compare_importance()`.
#' @inheritParams plot.modelparts
#' @export
plot.modelparts_comparison <- function(x, max_vars = NULL, ...) {
  check_dots(list(...))
  shown <- utils::head(plain_frame(x), check_max_vars(max_vars))
  labels <- names(shown)[-1]
  points <- new_frame(
    value = unlist(shown[-1]),
    variable = shown$variable,
    label = rep(labels, each = nrow(shown))
  )
  points <- points[!is.na(points$value), ]
  points$variable <- factor(points$variable, rev(shown$variable))
  points$label <- factor(points$label, labels)
  agreement <- attr(x, "agreement")
  extent <- if (is.null(agreement)) NA else unique(round(range(agreement[upper.tri(agreement)]), 2))
  ggplot2::ggplot(points, ggplot2::aes(.data$value, .data$variable)) +
    ggplot2::geom_vline(xintercept = 0, colour = ink, linewidth = 0.3) +
    ggplot2::geom_path(
      ggplot2::aes(group = .data$variable),
      points[points$variable %in% points$variable[duplicated(points$variable)], ],
      colour = "#c9d0db",
      linewidth = 1.2
    ) +
    ggplot2::geom_point(
      ggplot2::aes(colour = .data$label, shape = .data$label),
      size = 2.8,
      stroke = 1
    ) +
    ggplot2::scale_y_discrete(
      labels = axis_names(levels(points$variable), attr(x, "labels")),
      limits = levels(points$variable)
    ) +
    ggplot2::scale_colour_manual(values = legend_colours(length(labels)), labels = shorten) +
    ggplot2::scale_shape_manual(
      values = rep_len(c(16, 2, 0, 4, 5, 6, 3), length(labels)),
      labels = shorten
    ) +
    ggplot2::guides(colour = ggplot2::guide_legend(ncol = if (sum(nchar(labels)) > 50) 2 else 5)) +
    ggplot2::labs(
      title = "Variable importance, compared",
      x = "Share of the strongest variable's importance",
      y = NULL,
      subtitle = if (!anyNA(extent)) {
        paste("Rank agreement:", paste(sprintf("%.2f", extent), collapse = " to "))
      },
      colour = NULL,
      shape = NULL,
      caption = omission_caption(nrow(shown), nrow(x))
    ) +
    plot_theme()
}

#' @rdname compare_importance
#' @export
autoplot.modelparts_comparison <- function(object, ...) plot(object, ...)
