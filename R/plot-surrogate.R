#' @rdname surrogate_model
#' @param x,object The result of `surrogate_model()`.
#' @param max_vars A whole number: the most leaves or terms to draw. `NULL` draws up to 16, and a
#'   tree's first 4 levels.
#' @param title,subtitle Strings, or `NULL`, as in [plot.modelparts()].
#' @export
plot.modelparts_surrogate <- function(x, max_vars = NULL, ..., title = NULL, subtitle = NULL) {
  check_dots(list(...))
  max_vars <- check_max_vars(max_vars, 16)
  if (x$type == "tree") {
    return(plot_surrogate_tree(x, max_vars) + given_titles(title, subtitle))
  }
  rules <- x$rules[!is.na(x$rules$effect), ]
  shown <- largest_rules(rules, max_vars)
  # Shortened as a whole, a level would run into its reference.
  is_long <- nchar(shown$rule) > 50
  shown$rule[is_long] <- sub(" \\(not .*\\)$", "", shown$rule[is_long])
  bars <- new_frame(text = shown$rule, value = shown$effect, label = shown[["class"]] %||% x$label)
  n_columns <- panel_columns(length(unique(bars$label)), max(table(bars$label)))
  plot_signed_bars(bars, "Effect of one standard deviation more", n_columns) +
    plot_frame(x, max_vars) +
    given_titles(title, subtitle)
}

#' @rdname surrogate_model
#' @export
autoplot.modelparts_surrogate <- function(object, ...) plot(object, ...)
