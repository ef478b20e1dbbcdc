#' Strength of interactions
#'
#' How much of the prediction comes from a variable acting together with others? An additive model
#' scores zero.
#'
#' With \eqn{F_S} the centred [partial dependence][model_effects()] on the variables \eqn{S}, at
#' each row's own values, and \eqn{f} the centred prediction, the interaction of variable \eqn{j} is
#' \eqn{f - F_j - F_{-j}}, and that of a pair is \eqn{F_{jk} - F_j - F_k}. The importance is its
#' root mean square, in the units of the prediction. Friedman and Popescu's \eqn{H^2} is its mean
#' square over that of \eqn{f} or, for a pair, of \eqn{F_{jk}}. That makes a pair of weak variables
#' look strong, so rank by the importance.
#'
#' On the same rows, both equal the statistics of the hstats package. A link bends the predictions,
#' so that even a plain logistic regression has interactions: use `scale = "link"` to leave those
#' out.
#'
#' The time is linear in the rows for trees and sums of terms that the engine reads, on the scale
#' before any link, and for weighted sums of those. Otherwise each row is predicted with each
#' distinct value of a variable or pair.
#'
#' @param variables A character vector of columns. `NULL` for all but the target or, of more than
#'   200 columns, for those that the model uses.
#' @param pairwise A flag: score each pair of the `variables`, and not each one with all the others.
#' @param N A number: the most rows to use, or `NULL` for all. The default gives way to the
#'   [limits on size][modelparts-limits].
#' @param scale A string: `"response"`, or `"link"` as in [shap_values()].
#' @param per_class A flag. With more than two classes, give a result for each. Otherwise their mean
#'   squares are averaged.
#' @param seed A whole number that fixes the sample of rows, and leaves R's generator alone. With
#'   `NULL`, they are drawn from that generator.
#' @inheritParams model_parts
#' @return An importance result with the further column `h2`, and no intervals. Pairs are named
#'   `"a:b"`, in the order of the data's columns, and `plot()` draws them as a heat map.
#' @seealso [model_effects()] shows what an interaction looks like.
#' @export
#' @examples
#' explainer <- as_explainer(lm(mpg ~ wt * hp + qsec, mtcars), mtcars, "mpg")
#' interaction_importance(explainer, c("wt", "hp", "qsec"))
#' plot(interaction_importance(explainer, c("wt", "hp", "qsec"), pairwise = TRUE))
# nolint start: object_name_linter.
interaction_importance <- function(
  explainer,
  variables = NULL,
  pairwise = FALSE,
  N = 1000,
  ...,
  scale = "response",
  per_class = FALSE,
  weights = NULL,
  positive = NULL,
  label = NULL,
  seed = NULL,
  engine = "auto",
  threads = NULL
) {
  # nolint end
  task <- new_task(explainer, weights, positive, list(...), label, needs_y = FALSE)
  check_flag(pairwise)
  check_flag(per_class)
  size <- check_sample_size(N)
  predictor <- local_plain_predictor(task, engine, threads)
  predictor <- on_scale(predictor, task, check_choice(scale, c("response", "link")))
  if (per_class && predictor$layout$scale != "class") {
    fail("argument", "{.code per_class = TRUE} needs a classifier.")
  }
  sampled <- row_sampler(task, predictor, size, check_seed(seed))
  task <- sampled(size)
  groups <- interacting_columns(task, predictor, variables, pairwise)
  measure <- if (pairwise) pairwise_squares else overall_squares
  run <- function(size) {
    task <<- sampled(size)
    mixer <- local_summed_mixer(predictor, task)
    measure(mixer, row_shares(task), groups, local_progress("Measuring interactions"))
  }
  check <- function(size) check_interaction_size(predictor, sampled(size)$data, groups, pairwise)
  squares <- run_within_limits(nrow(task$data), missing(N), run, check)
  outputs <- output_names(predictor)
  if (!per_class || length(outputs) < 2) {
    return(interaction_result(squares, TRUE, task$label, task, predictor))
  }
  labels <- paste0(task$label, ": ", outputs)
  results <- Map(
    interaction_result,
    list(squares),
    seq_along(outputs),
    labels,
    list(task),
    list(predictor)
  )
  structure(results, names = outputs, class = c("modelparts_list", "list"))
}

# The columns to measure, as a named list in the order of the data.
interacting_columns <- function(task, predictor, variables, pairwise) {
  names <- column_names(task$data)
  columns <- sort(unique(match_columns(
    variables %||% default_columns(task, predictor),
    names,
    "variables"
  )))
  if (length(columns) < 1 + pairwise) {
    fail("variables", "{.arg variables} must name at least {1 + pairwise} column{?s}.")
  }
  if (pairwise) {
    check_limit(choose(length(columns), 2), "pairs", "pairs", "Choose some {.arg variables}.")
  }
  stats::setNames(as.list(columns), names[columns])
}

# Refuse rows that are too many to predict with each distinct value of every variable or pair.
check_interaction_size <- function(predictor, data, groups, pairwise) {
  counts <- vapply(groups, function(column) length(unique(first_alike_rows(data, column))), 1)
  if (pairwise) {
    check_pair_memory(predictor, data, groups)
    of_pairs <- pmin(outer(counts, counts), nrow(data))
    counts <- c(counts, of_pairs[upper.tri(of_pairs)])
  }
  check_rows_anywhere(predictor, nrow(data) * sum(counts))
}

# Each variable's partial dependence is kept for its pairs.
check_pair_memory <- function(predictor, data, groups) {
  bytes <- 8 * nrow(data) * predictor$width * length(groups)
  check_memory(bytes, data, "Use fewer rows ({.arg N}) or {.arg variables}.")
}

# The mean squares of each variable's interaction with all the others.
# Gives a list: the `names` of the variables, and matrices of variables by outputs for the
# `interaction` and for the `whole` that it is a part of. Both are in squares of a `unit`, which
# keeps them from overflowing.
overall_squares <- function(mixer, shares, groups, progress) {
  predicted <- predict_mixed(mixer, seq_along(shares))
  if (!all(is.finite(predicted))) {
    fail("prediction_missing", "The model gives no finite prediction for some of the rows.")
  }
  unit <- magnitude(predicted)
  variances <- drop(shares %*% (sweep(predicted, 2, shares %*% predicted) / unit)^2)
  whole <- matrix(variances, length(groups), length(variances), byrow = TRUE)
  squares <- 0 * whole
  keep <- function(group, partial, rest) squares[group, ] <<- shares %*% (rest / unit)^2
  for_each_dependence(mixer, shares, groups, TRUE, keep, progress)
  list(names = names(groups), interaction = squares, whole = whole, unit = unit)
}

# The same for each pair, with the two names in each as `pairs`.
pairwise_squares <- function(mixer, shares, groups, progress) {
  check_pair_memory(mixer$predictor, mixer$data, groups)
  predicted <- predict_mixed(mixer, seq_along(shares))
  first <- rep(seq_along(groups), rev(seq_along(groups) - 1))
  second <- sequence(rev(seq_along(groups) - 1), seq_along(groups) + 1)
  pairs <- Map(c, groups[first], groups[second])
  names(pairs) <- make.unique(paste0(names(groups)[first], ":", names(groups)[second]), " ")
  unit <- magnitude(predicted)
  partials <- vector("list", length(groups))
  squares <- whole <- matrix(0, length(pairs), ncol(predicted))
  keep <- function(group, partial, rest) {
    pair <- group - length(groups)
    if (pair > 0) {
      whole[pair, ] <<- shares %*% (partial / unit)^2
      rest <- partial - partials[[first[pair]]] - partials[[second[pair]]]
      squares[pair, ] <<- shares %*% (rest / unit)^2
    } else {
      partials[[group]] <<- partial
    }
  }
  for_each_dependence(mixer, shares, c(groups, pairs), FALSE, keep, progress)
  list(
    names = names(pairs),
    pairs = new_frame(
      variable = names(pairs),
      first = names(groups)[first],
      second = names(groups)[second]
    ),
    interaction = squares,
    whole = whole,
    unit = unit
  )
}

# `squares`: a list from `overall_squares()` or `pairwise_squares()`.
interaction_result <- function(squares, outputs, label, task, predictor) {
  means <- lapply(squares[c("interaction", "whole")], function(x) {
    rowMeans(x[, outputs, drop = FALSE])
  })
  # Anything less is a rounding error of the predictions.
  means$interaction[means$interaction < 1e-24] <- 0
  quantity <- describe_quantity(predictor, task)
  new_result(
    label,
    paste0("Interaction, root mean square", if (!is.null(quantity)) paste(" of the", quantity)),
    paste0(
      if (is.null(squares$pairs)) "With all other variables, on " else "Of each pair, on ",
      describe_rows(task),
      positive_text(predictor$layout$positive)
    ),
    new_frame(
      variable = squares$names,
      importance = squares$unit * sqrt(means$interaction),
      h2 = ifelse(means$interaction > 0, means$interaction / means$whole, 0)
    ),
    pairs = squares$pairs,
    class = if (is.numeric(outputs)) output_names(predictor)[outputs],
    positive = predictor$layout$positive,
    remark = predictor$remark,
    labels = c(task$labels, pair_labels(squares$pairs, task$labels))
  )
}
