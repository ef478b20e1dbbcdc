#' Plot and print Shapley values
#'
#' * `"beeswarm"`: a point for each row and variable, coloured by the rank of the variable's value.
#'   Categorical variables, groups and missing values are grey.
#' * `"bar"`: the mean absolute values.
#' * `"waterfall"`: the steps from the baseline to one row's prediction, with that row's values. The
#'   weakest variables are pooled. Of many classes, the three with the highest predictions are
#'   drawn; `plot(x[["class"]], "waterfall")` draws any other.
#' * `"dependence"`: each row's Shapley value against its value of the variable. Spread at one value
#'   comes from interactions, which `colour` can reveal. The axes are as in
#'   [plot.modelparts_effects()]. A group of columns has no such plot.
#'
#' Up to 2,000 rows are drawn. `print()` shows the first rows and, if there are more than `max_vars`
#' variables, the strongest.
#'
#' @param x,object The result of [shap_values()].
#' @param type A string: `"beeswarm"`, `"bar"`, `"waterfall"` or `"dependence"`.
#' @param max_vars A whole number: the most variables to show. `NULL` draws all the
#'   `variables`, or else up to 15, or 10 in a waterfall, or 6 for dependence. `Inf` shows all.
#' @param ... Not used.
#' @param variables A character vector: the variables to draw, in that order. `NULL` for the
#'   strongest.
#' @param label A string: a name in place of the model's label. Or `NULL`.
#' @param row For a waterfall, a row's position in `x`, or its name as a string. `NULL` for the
#'   first.
#' @param colour For dependence, the name of a variable that colours the points, or `NULL`.
#' @param transform_axes For dependence, a flag: whether the axis of a variable with extreme values
#'   may be logarithmic or compressed.
#' @inheritParams plot.modelparts
#' @inheritSection plot.modelparts_effects Adding to the plot
#' @return `plot()` returns a ggplot, and `print()` returns `x` invisibly.
#' @export
#' @examples
#' train <- quakes[1:700, ]
#' test <- quakes[701:1000, ]
#' values <- shap_values(as_explainer(lm(mag ~ stations * depth + long, train), test, "mag"))
#' plot(values)
#' plot(values, type = "bar")
#' plot(values, type = "waterfall", row = 2)
#' plot(values, type = "dependence", variables = "depth", colour = "stations")
plot.modelparts_shap <- function(
  x,
  type = "beeswarm",
  max_vars = NULL,
  ...,
  variables = NULL,
  label = NULL,
  row = NULL,
  colour = NULL,
  transform_axes = TRUE,
  title = NULL,
  subtitle = NULL
) {
  # ggplot2's users write it either way.
  dots <- check_dots(list(...), "color")
  if (!is.null(colour) && length(dots) > 0) {
    fail("argument", "Give either {.arg colour} or {.arg color}.")
  }
  colour <- colour %||% dots[["color"]]
  check_choice(type, c("beeswarm", "bar", "waterfall", "dependence"))
  if (!is.null(row) && type != "waterfall") {
    fail("argument", "{.arg row} needs {.code type = \"waterfall\"}.")
  }
  if (!is.null(colour) && type != "dependence") {
    fail("argument", "{.arg colour} needs {.code type = \"dependence\"}.")
  }
  check_flag(transform_axes)
  if (!is.null(label)) {
    x <- relabel_shap(x, check_plot_label(label))
  }
  plot <- switch(
    type,
    beeswarm = plot_beeswarm(x, variables, max_vars),
    bar = plot_shap_bars(x, variables, max_vars),
    waterfall = plot_waterfall(x, row %||% 1, variables, max_vars),
    dependence = plot_dependence(x, variables, max_vars, colour, transform_axes)
  )
  plot + given_titles(title, subtitle)
}

#' @rdname plot.modelparts_shap
#' @export
autoplot.modelparts_shap <- function(object, ...) plot(object, ...)

relabel_shap <- function(x, label) {
  if (is.list(x)) {
    x[] <- lapply(x, relabel_shap, label)
  } else {
    attr(x, "about")$label <- label
  }
  x
}

plot_shap_bars <- function(x, variables, max_vars) {
  importance <- suppressWarnings(mean_absolute_shap(x))
  if (is.null(variables)) {
    plot(importance, max_vars = max_vars %||% 15)
  } else {
    plot(importance, variables = choose_players(x, variables, max_vars)$names)
  }
}
