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
#' @param max_vars A whole number: how many of the strongest variables to show. `NULL` draws all the
#'   `variables`, or else up to 15, or 10 in a waterfall, or 6 for dependence. `Inf` shows all.
#' @param ... Not used.
#' @param variables A character vector: the variables to draw. `NULL` for the strongest.
#' @param row For a waterfall, a row's position in `x`, or its name as a string. `NULL` for the
#'   first.
#' @param colour For dependence, the name of a variable that colours the points, or `NULL`.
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
  row = NULL,
  colour = NULL
) {
  # ggplot2's users write it either way.
  dots <- check_dots(list(...), "color")
  colour <- colour %||% dots[["color"]]
  check_choice(type, c("beeswarm", "bar", "waterfall", "dependence"))
  if (!is.null(row) && type != "waterfall") {
    fail("argument", "{.arg row} needs {.code type = \"waterfall\"}.")
  }
  if (!is.null(colour) && type != "dependence") {
    fail("argument", "{.arg colour} needs {.code type = \"dependence\"}.")
  }
  if (!is.null(variables)) {
    names <- colnames(shap_matrices(x)[[1]])
    variables <- unique(match_columns(variables, names, "variables", "the result"))
    if (length(variables) == 0) {
      fail("variables", "{.arg variables} must name at least one variable.")
    }
  }
  swarm <- fitting_rows(min(length(shap_matrices(x)), 12), 15)
  default <- c(beeswarm = swarm, bar = 15, waterfall = 10, dependence = 6)[[type]]
  max_vars <- check_max_vars(max_vars, if (is.null(variables)) default else Inf)
  switch(
    type,
    beeswarm = plot_beeswarm(x, choose_players(x, variables, max_vars)),
    bar = plot_shap_bars(x, variables, max_vars),
    waterfall = plot_waterfall(x, row %||% 1, variables, max_vars),
    dependence = plot_dependence(x, variables, max_vars, colour)
  )
}

#' @rdname plot.modelparts_shap
#' @export
autoplot.modelparts_shap <- function(object, ...) plot(object, ...)

plot_shap_bars <- function(x, variables, max_vars) {
  importance <- suppressWarnings(mean_absolute_shap(x))
  if (!is.null(variables)) {
    importance <- importance[importance$variable %in% colnames(shap_matrices(x)[[1]])[variables], ]
  }
  plot(importance, max_vars = max_vars)
}
