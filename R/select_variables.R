#' Pick the variables that matter
#'
#' A variable is selected if it passes every criterion that is given. With none, it must be
#' significant at 0.05. A result without p-values needs `n` or `threshold`, since noise often has a
#' positive importance. It is an error if [null_importance()] had too few refits for the test, with
#' its adjustment, to reject.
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
#' fit <- function(data, y) lm(y ~ ., data)
#' importance <- cv_importance(fit, quakes, "mag", seed = 1)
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
  alpha <- if (is_default) 0.05 else alpha
  select <- function(piece) {
    table <- summarise_details(piece$details, adjust = adjust)
    passes <- table$importance > threshold
    if (!is.null(alpha)) {
      check_has_tests(table, piece$details)
      check_can_reject(piece$details, alpha, adjust)
      if (!is.null(piece$details[["caveat"]])) {
        caution("withheld", c("Untested variables are not selected.", i = "{piece$details$caveat}"))
      }
      passes <- passes & table$p_value <= alpha
    }
    utils::head(table$variable[which(passes)], n)
  }
  selected <- lapply(as_pieces(list(x)), select)
  if (length(selected) == 1) selected[[1]] else selected
}

check_has_tests <- function(table, details) {
  if (all(is.na(table$p_value))) {
    fail(
      "argument",
      c(
        "This result has no p-values to select by.",
        i = if (!is.null(details[["withheld"]])) "{details$withheld}",
        i = "Give {.arg n} or {.arg threshold}, and no {.arg alpha}."
      )
    )
  }
}

# Stop if it is the number of refits that keeps every variable from being selected.
check_can_reject <- function(details, alpha, adjust) {
  least <- details[["least_p_value"]]
  if (is.null(least)) {
    return(invisible())
  }
  p_values <- details$statistics$p_value
  at_best <- if (any(p_values <= least, na.rm = TRUE)) p_values else rep(least, length(p_values))
  best <- min(stats::p.adjust(at_best, adjust), na.rm = TRUE)
  if (best > alpha) {
    penalty <- stats::p.adjust(1e-12, adjust, length(p_values)) / 1e-12
    needed <- ceiling(round(penalty / alpha, 6)) # nolint: object_usage_linter.
    fail(
      "refits",
      c(
        "With {round(1 / least) - 1} refits the test cannot reject at {alpha}: its least
         {if (adjust != 'none') 'adjusted ' else ''}p-value is {signif(best, 2)}.",
        i = "Run {.fn null_importance} with {.code refits = {as.integer(needed)}} or more."
      )
    )
  }
}
