#' Importance against a shuffled target
#'
#' Is a variable's importance more than this way of fitting finds in pure noise? The target is
#' shuffled, the model is fitted again and the importance is measured, `refits` times. The method is
#' also called PIMP. It suits measures that are biased, such as a forest's gain.
#'
#' With \eqn{S} refits, of which \eqn{k} give at least the observed importance, the p-value is
#' \eqn{(k + 1) / (S + 1)}. It cannot be below \eqn{1 / (S + 1)}, so Holm's adjustment for \eqn{p}
#' variables needs \eqn{20 p} refits to reject at 5%. For a variable beyond all its null values, a
#' distribution fitted to them reaches further into the tail, if they follow it.
#'
#' A shuffle turns a strong variable's effect into noise, which would hide the weaker ones. So
#' variables that lie far beyond all their null values are set aside, and the rest are tested again
#' with those still matched to the target, until no more stand out. Each such step takes `refits`
#' refits. Columns that are not tested always stay matched to the target.
#'
#' The null hypothesis is that the shuffled columns are unrelated to the target and to the other
#' columns, so a column that merely goes with a useful one can pass.
#'
#' With `cluster`, clusters of the same size trade their targets as wholes, in the order of their
#' rows. The test then cannot find a column that has the same values in every cluster.
#'
#' @inheritSection cv_importance Workflows, specifications and learners
#' @param data A data frame, tibble, data.table, dense or sparse matrix, or mlr3 `Task`.
#' @param refits A whole number: the refits with a shuffled target, in each step.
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
  data = NULL,
  y = NULL,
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
  labels = NULL,
  seed = NULL,
  engine = "auto",
  threads = NULL
) {
  # nolint end
  losses <- resolve_losses(loss_function, deparse(substitute(loss_function), nlines = 1))
  study <- new_study(
    fit,
    unpack_resamples(data),
    y,
    list(...),
    losses,
    predict_function,
    weights,
    cluster,
    positive,
    label,
    labels,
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
  study$options$intervals <- FALSE
  study$measure <- check_choice(measure, c("permutation", intrinsic_measures))
  check_choice(null_fit, c("empirical", "normal", "lognormal", "gamma"))
  unused <- intersect(
    names(match.call()),
    c("holdout", "loss_function", "N", "B", "variables", "variable_groups", "engine")
  )
  if (measure != "permutation" && length(unused) > 0) {
    fail("argument", "{.arg {unused}} only work{?s/} with {.code measure = \"permutation\"}.")
  }
  holdout <- if (measure != "permutation" || is.numeric(holdout) && isTRUE(holdout == 0)) {
    0
  } else {
    check_number(holdout, 0, 1)
  }
  check_clusters_move(study)
  n_fits <- check_count(refits, min = 2, max = limits$rounds - 1) + 1
  check_refits(study, n_fits, length(study$options$groups %||% column_names(study$data)))
  seeds <- refit_seeds(study, n_fits)
  plan <- lapply(seeds, function(seed) list(seed = seed, holdout = holdout))
  assess <- if (measure == "permutation") assess_by_permutation else assess_intrinsic
  first <- run_refits(study, plan[1], assess)[[1]]
  caution_left_out(first$left_out %||% 0)
  observed <- first$statistics$importance
  null <- null_values(study, plan[-1], assess, first)
  p_value <- null_p_values(observed, null, null_fit)
  new_result(
    first$label,
    if (measure == "permutation") paste(change_title(first), "after permutation") else first$title,
    paste("Against", counted(refits), "refits with a shuffled target"),
    new_frame(variable = first$statistics$variable, importance = observed, p_value = p_value),
    loss = first[["loss"]],
    positive = first$positive,
    remark = first$remark,
    labels = study_labels(study, study$options$groups),
    rounds = null,
    boxes = "Boxes span the values with a shuffled target.",
    least_p_value = if (null_fit == "empirical") 1 / (refits + 1),
    error = paste0(
      "P-values count the null values that reach the importance",
      if (null_fit != "empirical") paste(", or else come from a", null_fit, "fit to them"),
      "."
    )
  )
}

null_p_values <- function(observed, null, null_fit) {
  fitted <- checked(.Call(wrap__null_p_values, observed, null, null_fit))
  if (anyNA(fitted)) {
    fail(
      "argument",
      c(
        "A {null_fit} distribution cannot fit null values that are not positive.",
        i = "Set {.arg null_fit} to {.val normal} or {.val empirical}."
      )
    )
  }
  # Counting holds its level whatever the distribution, so the fit only extends its reach.
  counted <- checked(.Call(wrap__null_p_values, observed, null, "empirical"))
  ifelse(counted > 1 / (ncol(null) + 1), counted, fitted)
}

# The importances with a shuffled target, as a matrix of variables by refits.
null_values <- function(study, plan, assess, first) {
  observed <- first$statistics$importance
  columns <- study$options$groups[first$statistics$variable]
  null <- matrix(NA_real_, length(observed), length(plan))
  is_open <- rep(TRUE, length(observed))
  matched <- NULL
  repeat {
    # A feature such as a principal component has no column of its own, and needs them all shuffled.
    others <- if (all(lengths(columns[is_open]) > 0)) {
      setdiff(seq_len(ncol(study$data)), unlist(columns[is_open]))
    }
    if (!any(is_open) || identical(as.integer(others), matched)) {
      return(null)
    }
    matched <- as.integer(others)
    refits <- lapply(plan, c, list(shuffle = TRUE, matched = matched))
    values <- importance_matrix(c(list(first), run_refits(study, refits, assess)))
    null[is_open, ] <- values[is_open, -1]
    # The margin keeps a useless variable from getting a second chance at the least p-value.
    beyond <- apply(null, 1, function(values) 2 * max(values) - stats::median(values))
    is_open <- is_open & !(observed > beyond) %in% TRUE
  }
}

# One refit's intrinsic importance, as details.
assess_intrinsic <- function(explainer, study, refit) {
  details_of(measure_model(
    refit_task(explainer, study),
    study$measure,
    refit$seed,
    study$threads
  ))[[1]]
}

# Stop if a shuffle would leave most rows in place, so that the test could find little.
check_clusters_move <- function(study) {
  # On average, one cluster of each size stays where it is.
  if (sum(unique(tabulate(row_units(study)))) > max(1, nrow(study$data) / 2)) {
    fail(
      "argument",
      c(
        "The target is shuffled between clusters of the same size, but too few share a size.",
        i = "Take the same number of rows from each, or use {.fn drop_column_importance}."
      )
    )
  }
}
