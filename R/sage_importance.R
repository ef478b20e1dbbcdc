#' Shapley values of the loss
#'
#' SAGE (Covert, Lundberg and Lee 2020) shares out how much better the model does than its mean
#' prediction. Unlike permutation importance, the values add up to that gain, so variables that
#' interact are not counted twice.
#'
#' Let \eqn{L(S)} be the loss when only the variables in \eqn{S} are known, and the prediction is
#' averaged over the explainer's rows for the others. A variable's importance is its Shapley value
#' in the game \eqn{-L(S)}. For \eqn{2 a + b} with independent standard normal columns and the mean
#' squared error, those are 4 and 1.
#'
#' Each round walks a random order of the variables forwards and backwards, against a new sample of
#' background rows. The noise of a sample would raise each loss; that is measured from its halves,
#' and taken out. Rounds go on until their standard error is at most `tolerance` times the largest
#' importance.
#'
#' The standard error covers the rounds and, by a jackknife over 20 blocks, the sampling of the rows
#' in both their roles. There are no intervals or p-values where [model_parts()] would have none.
#'
#' @param loss_function One loss, as in [model_parts()]. Cross entropy and the sum of squares give
#'   way to their means.
#' @param N A number: the most rows in one round, or `NULL` for all. Up to five times as many take
#'   turns. The default gives way to the [limits on size][modelparts-limits].
#' @param tolerance A number between 0 and 1.
#' @param B A number: the rounds after which to stop in any case. At least 10 are run.
#' @param n_background A number: the background rows of each round, or `Inf` for all.
#' @param seed A whole number that fixes the result, and leaves R's generator alone. With `NULL`,
#'   one is drawn from that generator.
#' @inheritParams shap_values
#' @inheritParams model_parts
#' @inheritParams interaction_importance
#' @inherit intrinsic_importance return
#' @export
#' @examples
#' explainer <- as_explainer(lm(mag ~ ., quakes[1:700, ]), quakes[701:1000, ], "mag")
#' sage_importance(explainer, "mse", seed = 1)
# nolint start: object_name_linter.
sage_importance <- function(
  explainer,
  loss_function = NULL,
  ...,
  variables = NULL,
  variable_groups = NULL,
  N = 1000,
  n_background = 32,
  tolerance = 0.02,
  B = 200,
  weights = NULL,
  positive = NULL,
  label = NULL,
  seed = NULL,
  engine = "auto",
  threads = NULL,
  held_out = NULL
) {
  # nolint end
  task <- new_task(explainer, weights, positive, list(...), label, held_out = held_out)
  losses <- resolve_losses(loss_function, deparse(substitute(loss_function), nlines = 1))
  if (length(losses) > 1) {
    fail("argument", "{.arg loss_function} must be one loss here, not {length(losses)}.")
  }
  options <- list(
    groups = resolve_players(column_names(task$data), variable_groups),
    size = check_sample_size(N),
    n_background = check_count(n_background, min = 2),
    tolerance = check_number(tolerance, 0, 1),
    rounds = check_count(B, least_sage_rounds, limits$rounds),
    seed = seed_or_draw(seed)
  )
  options$shown <- reported_variables(variables, names(options$groups))
  task <- task_for_loss(without_rows(task, missing_targets(task$y)), losses[[1]])
  for_type <- function(type) lapply(losses %||% list(default_loss(type)), as_mean)
  predictor <- local_predictor(
    task,
    for_type,
    check_choice(engine, engines),
    resolve_threads(threads)
  )
  layout <- predictor$layout
  if (!is.null(layout$labels) && layout$scale != "class") {
    fail("prediction_type", c("Labels cannot be averaged.", i = predict_function_advice))
  }
  task <- with_matching_scale(task, predictor, for_type(layout$type))
  loss <- fit_loss(for_type(layout$type)[[1]], task, layout, predictor$probe)
  withheld <- why_not_held_out(task, predictor)
  predictor <- with_company(predictor, task)
  n_turns <- least_sage_rounds / 2
  sampled <- row_sampler(task, predictor, options$size * n_turns, options$seed)
  # Each batch is a run of rows, and must be like the others.
  shuffled <- function(size) {
    task <- sampled(size * n_turns)
    with_rows(task, without_draws(sample.int(nrow(task$data)), options$seed))
  }
  data <- shuffled(options$size)$data
  active <- groups_in_use(with_independent_rows(predictor), data, options$groups)
  run <- function(size) {
    task <- shuffled(size)
    options$size <- size
    game <- new_loss_game(local_mixer(predictor, task$data), task, loss, active, options)
    sage_result(without_draws(sample_rounds(game, options), options$seed), game, options, withheld)
  }
  check <- function(size) {
    data <- sampled(size * n_turns)$data
    check_game_size(predictor, data, options$groups[active], replace(options, "size", size))
  }
  run_within_limits(min(options$size, nrow(data)), missing(N), run, check)
}

# `withheld`: a string that says why there can be no intervals, or `NULL`.
sage_result <- function(found, game, options, withheld) {
  task <- game$task
  layout <- game$mixer$predictor$layout
  has_jackknife <- !anyNA(found$influences) && nrow(found$influences) > 1
  caveat <- if (!is.null(withheld) || !has_jackknife) {
    withheld %||% "No intervals or p-values: the loss is not a number for some of the rows."
  } else {
    attempt <- list(task = task, target = code_target(task, layout, list(game$loss)))
    counts <- count_units(game$loss, list(rounds = 1, sample_size = Inf, layout = layout), attempt)
    why_too_few(counts[1], counts[2], if (is.null(task$cluster)) "rows" else "clusters")
  }
  of_rounds <- list(std_error = found$of_rounds, df = found$rounds - length(game$batches), skew = 0)
  parts <- list(
    lapply(of_rounds, rep_len, length(found$values)),
    if (has_jackknife) spread_of(found$influences)
  )
  spread <- add_spreads(Filter(length, parts))
  # Even an unused variable needs degrees of freedom, to get its p-value of 1.
  spread$df <- if (is.null(caveat)) replace(spread$df, !is.finite(spread$df), of_rounds$df) else NaN
  statistics <- new_frame(
    variable = names(options$groups),
    importance = found$values,
    std_error = spread$std_error,
    df = spread$df,
    skew = spread$skew
  )
  statistics <- take_rows(statistics, options$shown, keep_names = FALSE)
  new_result(
    task$label,
    paste0(game$loss$title, ", Shapley value of the ", if (game$sign > 0) "fall" else "rise"),
    paste0(
      counted(found$rounds),
      " rounds on ",
      describe_rows(task),
      positive_text(layout$positive)
    ),
    statistics,
    n_rows = nrow(task$data),
    loss = loss_key(game$loss),
    caveat = caveat,
    error = if (is.null(caveat)) {
      "Intervals cover the rounds and the sampling of rows, for this fitted model."
    },
    positive = layout$positive,
    remark = game$mixer$predictor$remark,
    labels = with_group_labels(options$groups, column_names(task$data), task$labels)
  )
}
