#' Importance against a shuffled target
#'
#' Is a variable's importance more than this way of fitting finds in pure noise? The target is
#' shuffled, the model is fitted again and the importance is measured, `refits` times. The method is
#' also called PIMP. It suits measures that are biased, such as a forest's gain.
#'
#' With \eqn{S} refits, of which \eqn{k} give at least the observed importance, the empirical
#' p-value is \eqn{(k + 1) / (S + 1)}. It cannot be below \eqn{1 / (S + 1)}; a distribution fitted
#' to the null values reaches further into the tail, if they follow it. The null hypothesis is that
#' the target is unrelated to every column, so a column that merely goes with a useful one can pass.
#'
#' @param refits A whole number: the refits with a shuffled target.
#' @param null_fit A string: `"empirical"`, or the distribution to fit by its moments: `"normal"`,
#'   `"lognormal"` or `"gamma"`. The last two need positive values, such as gains.
#' @param measure A string: `"permutation"`, or a measure of [intrinsic_importance()].
#' @param holdout A number below 1: the share of the rows that each fit leaves out to measure
#'   permutation importance on. With 0, the training rows are used.
#' @inheritParams cv_importance
#' @return An importance result: a data frame with the observed `importance`, its `p_value` and a
#'   `label`. Its [plot][plot.modelparts] has boxes over the null values.
#' @export
#' @examples
#' fit <- function(data, y) lm(y ~ ., data)
#' null_importance(fit, mtcars[c("mpg", "wt", "hp", "qsec")], "mpg", seed = 1)
# nolint start: object_name_linter.
null_importance <- function(
  fit,
  data,
  y,
  ...,
  refits = 99,
  null_fit = "empirical",
  measure = "permutation",
  holdout = 1 / 3,
  loss_function = NULL,
  N = 1000,
  B = 10,
  variables = NULL,
  variable_groups = NULL,
  predict_function = NULL,
  weights = NULL,
  cluster = NULL,
  positive = NULL,
  label = NULL,
  seed = NULL,
  engine = "auto",
  threads = NULL
) {
  # nolint end
  losses <- resolve_losses(loss_function, deparse(substitute(loss_function), nlines = 1))
  study <- new_study(
    fit,
    data,
    y,
    list(...),
    losses,
    predict_function,
    weights,
    cluster,
    positive,
    label,
    seed,
    threads
  )
  study$options <- check_options(
    study$data,
    "difference",
    B,
    N,
    variables,
    variable_groups,
    FALSE,
    NULL,
    engine,
    threads
  )
  study$measure <- check_choice(measure, c("permutation", intrinsic_measures))
  check_choice(null_fit, c("empirical", "normal", "lognormal", "gamma"))
  unused <- intersect(
    names(match.call()),
    c("holdout", "loss_function", "N", "B", "variables", "variable_groups", "engine")
  )
  if (measure != "permutation" && length(unused) > 0) {
    fail("argument", "{.arg {unused}} only work{?s/} with {.code measure = \"permutation\"}.")
  }
  holdout <- if (measure != "permutation" || isTRUE(holdout == 0)) {
    0
  } else {
    check_number(holdout, 0, 1)
  }
  check_clusters_move(study)
  seeds <- refit_seeds(study, check_count(refits, min = 2, max = limits$rounds - 1) + 1)
  plan <- Map(
    function(seed, shuffle) list(seed = seed, shuffle = shuffle, holdout = holdout),
    seeds,
    seq_along(seeds) > 1
  )
  assessed <- run_refits(
    study,
    plan,
    if (measure == "permutation") assess_by_permutation else assess_intrinsic
  )
  first <- assessed[[1]]
  caution_left_out(first$left_out %||% 0)
  values <- importance_matrix(assessed)
  null <- values[, -1, drop = FALSE]
  p_value <- checked(.Call(wrap__null_p_values, values[, 1], null, null_fit))
  if (anyNA(p_value)) {
    fail(
      "argument",
      c(
        "A {null_fit} distribution cannot fit null values that are not positive.",
        i = "Use {.val normal} or {.val empirical}."
      )
    )
  }
  new_result(
    first$label,
    if (measure == "permutation") paste(change_title(first), "after permutation") else first$title,
    paste("Against", counted(refits), "refits with a shuffled target"),
    new_frame(variable = first$statistics$variable, importance = values[, 1], p_value = p_value),
    positive = first$positive,
    remark = first$remark,
    rounds = null,
    boxes = "Boxes span the values with a shuffled target.",
    error = paste("P-values come from the", null_fit, "distribution of the null values.")
  )
}

#' One refit's intrinsic importance, as details
#' @inheritParams assess_by_permutation
#' @noRd
assess_intrinsic <- function(explainer, study, refit) {
  details_of(measure_model(
    refit_task(explainer, study),
    study$measure,
    refit$seed,
    study$threads
  ))[[1]]
}

#' Stop if a shuffle would leave most rows in place, so that the test could find little
#' @param study A study.
#' @noRd
check_clusters_move <- function(study) {
  # On average, one cluster of each size stays where it is.
  if (sum(unique(tabulate(row_units(study)))) > max(1, nrow(study$data) / 2)) {
    fail(
      "argument",
      c(
        "Only clusters of one size can be shuffled, and too few of these share a size.",
        i = "Take the same number of rows from each, or use {.fn drop_column_importance}."
      )
    )
  }
}
