#' @rdname surrogate_model
#' @param x,object The result of `surrogate_model()`.
#' @param max_vars A whole number: the most leaves or terms to draw. `NULL` draws up to 16, and a
#'   tree's first 4 levels.
#' @export
plot.modelparts_surrogate <- function(x, max_vars = NULL, ...) {
  check_dots(list(...))
  max_vars <- check_max_vars(max_vars, 16)
  if (x$type == "tree") {
    return(plot_surrogate_tree(x, max_vars))
  }
  rules <- x$rules[!is.na(x$rules$effect), ]
  shown <- largest_rules(rules, max_vars)
  # Shortened as a whole, a level would run into its reference.
  is_long <- nchar(shown$rule) > 50
  shown$rule[is_long] <- sub(" \\(not .*\\)$", "", shown$rule[is_long])
  plot_signed_bars(
    new_frame(
      text = shorten(shown$rule, 50),
      value = shown$effect,
      label = shown[["class"]] %||% x$label
    ),
    title = "Surrogate linear model",
    subtitle = fidelity_text(x),
    x = "Effect of one standard deviation more",
    caption = rules_caption(shown, rules)
  )
}

#' @rdname surrogate_model
#' @export
autoplot.modelparts_surrogate <- function(object, ...) plot(object, ...)
