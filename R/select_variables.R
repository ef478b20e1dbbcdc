#' Pick the variables that matter
#'
#' A variable is selected if it passes every criterion that is given. With none, it must be
#' significant at 0.05 or, in a result without p-values, have a positive importance.
#'
#' @param x An importance result, of this package or of `DALEX::model_parts()`, or a list of them.
#' @param threshold A number that the `importance` of [summary()][summary.modelparts] must exceed,
#'   or `NULL`.
#' @param n A whole number: the most variables to select. `NULL` for no limit.
#' @param alpha A number between 0 and 1 that the p-value must not exceed, or `NULL`.
#' @inheritParams summary.modelparts
#' @return A character vector of variables, strongest first. For several results, a list of them.
#' @export
#' @examples
#' explainer <- as_explainer(lm(mpg ~ wt + hp + drat, mtcars), mtcars, "mpg")
#' importance <- model_parts(explainer, seed = 1)
#' select_variables(importance, n = 2)
#' select_variables(importance, alpha = 0.05, adjust = "holm")
select_variables <- function(x, threshold = NULL, n = NULL, alpha = NULL, adjust = "none") {
  is_default <- is.null(c(threshold, n, alpha))
  threshold <- if (is.null(threshold)) -Inf else check_number(threshold)
  n <- if (is.null(n)) Inf else check_count(n, min = 0)
  if (!is.null(alpha)) {
    check_number(alpha, 0, 1)
  }
  check_choice(adjust, stats::p.adjust.methods)
  if (adjust != "none" && is.null(alpha) && !is_default) {
    fail("argument", "{.arg adjust} needs {.arg alpha}.")
  }
  select <- function(piece) {
    table <- summarise_details(piece$details, adjust = adjust)
    has_tests <- !anyNA(table$p_value)
    if (!is.null(alpha) && !has_tests) {
      fail(
        "argument",
        c(
          "{.arg alpha} needs p-values, but this result has none.",
          i = "Use {.arg threshold} or {.arg n}."
        )
      )
    }
    passes <- if (!is_default) {
      table$importance > threshold & (is.null(alpha) | table$p_value <= alpha %||% 1)
    } else if (has_tests) {
      table$p_value <= 0.05
    } else {
      table$importance > piece$details$null
    }
    utils::head(table$variable[which(passes)], n)
  }
  selected <- lapply(as_pieces(list(x)), select)
  if (length(selected) == 1) selected[[1]] else selected
}
