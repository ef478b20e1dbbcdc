#' Cross-validated permutation importance
#'
#' [model_parts()] describes one fitted model. `cv_importance()` describes the way of fitting: it
#' fits the model without each fold in turn, and measures permutation importance on that fold.
#'
#' The interval is for the mean importance of models that are fitted in this way to new data. Its
#' standard error is the sum of three parts:
#'
#' * The sampling of test rows, pooled from the refits' own errors as in [summary.modelparts()].
#'   Repeats add no rows, and do not shrink it.
#' * The sampling of training rows: a jackknife over the refits, which are all scored once more on
#'   the same rows and shuffles.
#' * Half the importance over the rows or clusters in a fold, which are few donors for each other.
#'
#' Each row is both trained and tested on, so the parts move together, and adding their variances
#' would be too little. The sum errs on the safe side, most of all for models that fit their
#' training rows closely, such as forests. To find weak variables, use [null_importance()]. There is
#' no interval if the rows, the clusters or the cases of a class are too few, or if a fold has fewer
#' than five rows or clusters.
#'
#' A ratio is the mean permuted loss over the mean full loss, both over all refits.
#'
#' The refits run on the workers of `future::plan()` if one is set. Each has a seed of its own, so
#' the result does not depend on the workers.
#'
#' @section Workflows, specifications and learners:
#' `fit` may be a workflow, a parsnip specification or an mlr3 learner. A copy is fitted anew in
#' each refit, with any preprocessing. It must have no `tune()` or `to_tune()` left in it. An
#' `AutoTuner` tunes again in each refit. A specification is fitted to all the columns.
#'
#' Columns with other roles, in a workflow or an mlr3 `Task`, reach the model but are no variables,
#' as in [as_explainer()]. A workflow is fitted with its own case weights, which also weight the
#' loss if they are frequency weights. A task's `weights_learner` weight the fit, its
#' `weights_measure` the loss, and its `group` is the `cluster`. `weights` take the place of these
#' in the loss, and in the fit of a specification or a learner.
#'
#' @section Given folds:
#' `folds` may be any of these:
#'
#' * From rsample: an `rset`, an `rsplit` or a list of those. `data` may then be left out, or must
#'   have their rows in their order. An apparent split is left out. The groups of a grouped `rset`
#'   are the `cluster`, but their column stays in the data unless `cluster` names it.
#' * An mlr3 `Resampling`. If it is not instantiated, a copy is, from `seed`: on the `Task`, or else
#'   with regard to `cluster` or `stratify`.
#' * A list with a `list(train = , test = )` of row numbers for each fold, one such list, or a
#'   `list(train = , test = )` of two lists.
#' * `list(train = )` with a list of each fold's training rows, as caret makes them. A fold is then
#'   tested on all other rows.
#' * `list(test = )`, a plain list of each fold's test rows, or a vector with each row's fold. A
#'   fold then trains on all other rows, earlier or later. A plain list that may as well hold
#'   training rows is refused.
#'
#' Training rows are used as they are given, with any repeats, and cannot be test rows of the same
#' fold. Standard errors allow for the sizes and the overlap of the sets. There are no intervals for
#' a single split, for folds that all train on the same rows, for folds that all test on later rows
#' than they train on, as a rolling origin does, or for grouped splits whose groups are not known.
#'
#' @param fit A `function(data, y)` that returns a model, of any kind that [as_explainer()] takes.
#'   With case weights, it must have a `weights` argument too. A formula looks in `data` first, so
#'   if a predictor is called `y`, give the second argument another name. Or a workflow, a parsnip
#'   specification or an mlr3 learner.
#' @param data A data frame, tibble, data.table, dense or sparse matrix, or mlr3 `Task`. `NULL` if
#'   there are `folds` from rsample, which hold it.
#' @param y A vector: the target. Or a string: the column of `data` that holds it, which is then
#'   taken out of the data. `NULL` takes the outcome of a workflow or a task.
#' @param folds A whole number of folds, or the folds themselves: see "Given folds".
#' @param repeats A whole number: how often to draw the folds.
#' @param stratify A flag: whether drawn folds keep the shares of the classes.
#' @param loss_function One loss, as in [model_parts()]. With more than two classes, the default is
#'   the log loss.
#' @param type A string: `"difference"` or `"ratio"`.
#' @param N,B Numbers: the rows and rounds for each refit, as in [model_parts()].
#' @param intervals A flag: whether to find intervals, which scores each refit twice and calls a
#'   loss of your own on many samples of the predictions.
#' @param predict_function,positive,label,labels As in [as_explainer()].
#' @param weights A numeric vector of case weights, or a string: the column that holds them, which
#'   is then taken out of the data. `NULL` for none.
#' @param cluster A vector that is equal in rows that belong together, such as one patient's, or a
#'   string: the column that holds it, which is then taken out of the data. No cluster is split
#'   between training and test rows, and inference counts clusters. `NULL` for independent rows.
#' @param seed A whole number, which leaves R's generator alone, or `NULL` to draw one from it.
#' @inheritParams model_parts
#' @return An importance result: a data frame with the columns of
#'   [summary()][summary.modelparts] and a `label`. Its [plot][plot.modelparts] has boxes over the
#'   refits.
#' @export
#' @examples
#' fit <- function(data, y) lm(y ~ ., data)
#' cv_importance(fit, quakes, "mag", seed = 1)
#'
#' forward <- list(list(train = 1:400, test = 401:700), list(train = 1:700, test = 701:1000))
#' cv_importance(fit, quakes, "mag", folds = forward, seed = 1)
# nolint start: object_name_linter.
cv_importance <- function(
  fit,
  data = NULL,
  y = NULL,
  ...,
  folds = 5,
  repeats = 1,
  stratify = TRUE,
  loss_function = NULL,
  type = "difference",
  N = 1000,
  B = 10,
  variables = NULL,
  variable_groups = NULL,
  conditional = FALSE,
  intervals = TRUE,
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
  inputs <- unpack_resamples(data, folds)
  study <- new_study(
    fit,
    inputs,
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
  check_choice(type, c("difference", "ratio"))
  study$options <- check_options(
    study$data,
    type,
    B,
    N,
    variables,
    variable_groups,
    conditional,
    NULL,
    engine,
    threads
  )
  splits <- new_splits(study, inputs, repeats, stratify)
  sets <- splits$test
  withheld <- if (check_flag(intervals)) {
    why_splits_are_untested(splits, study) %||%
      why_too_few_tested(study, sets) %||%
      why_folds_are_small(study, sets)
  } else {
    "No intervals or p-values: intervals = FALSE was asked for."
  }
  study$options$intervals <- is.null(withheld)
  n_common <- if (is.null(withheld)) round(mean(lengths(sets)))
  refits <- lapply(fold_refits(splits, study), c, n_common = n_common)
  assessed <- run_refits(study, refits, assess_fold)
  caution_left_out(sum(vapply(assessed, `[[`, 1, "left_out")))
  rounds <- importance_matrix(assessed)
  first <- assessed[[1]]
  importance <- if (type == "ratio") {
    sides <- loss_sides(lapply(assessed, `[[`, "means"), first$direction)
    rowMeans(sides$worse) / rowMeans(sides$better)
  } else {
    rowMeans(rounds)
  }
  withheld <- withheld %||% why_folds_lack_errors(assessed)
  spread <- if (is.null(withheld)) cv_spread(assessed, importance, study, splits)
  new_result(
    first$label,
    paste(change_title(first), "after permutation"),
    paste(
      "Held-out rows of",
      length(sets),
      ngettext(length(sets), "refit", "refits"),
      "on",
      counted(nrow(study$data)),
      "rows"
    ),
    refit_statistics(first$statistics$variable, importance, first$null, spread),
    null = first$null,
    withheld = withheld,
    caveat = caveat_of_folds(assessed),
    loss = first[["loss"]],
    positive = first$positive,
    remark = first$remark,
    labels = study_labels(study, study$options$groups),
    rounds = rounds,
    boxes = "Boxes span the refits.",
    error = if (is.null(withheld)) "Intervals cover refitting on new data."
  )
}

# One refit's details, with its mean losses on rows that are `common` to all refits.
assess_fold <- function(explainer, study, refit) {
  details <- assess_by_permutation(explainer, study, refit)
  if (is.null(refit$n_common)) {
    return(details)
  }
  # Samples of a fold's size cost what the fold did, and keep a loss that is a sum on its scale.
  options <- study$options
  options[c("type", "intervals")] <- list("difference", FALSE)
  options$sample_size <- min(options$sample_size, refit$n_common)
  options$rounds <- if (is.finite(options$rounds)) max(options$rounds, 10) else 10
  study$options <- options
  study$dots[names(row_values(study$data))] <- row_values(study$data)
  everyone <- new_explainer(
    explainer$model,
    with_row_values(study$data, NULL),
    study$y,
    study$predict_function,
    study$weights,
    held_out = FALSE
  )
  everyone$training <- explainer$training
  c(details, list(common = assess_by_permutation(everyone, study, study["seed"])$means))
}

# The losses as matrices of variables by refits, so that `worse` is higher for a useful variable.
# `means`: a list of each refit's `full` and `permuted` losses.
loss_sides <- function(means, direction) {
  permuted <- unname(do.call(cbind, lapply(means, `[[`, "permuted")))
  full <- matrix(vapply(means, `[[`, 1, "full"), nrow(permuted), ncol(permuted), byrow = TRUE)
  if (direction == "maximize") {
    list(worse = full, better = permuted)
  } else {
    list(worse = permuted, better = full)
  }
}

cv_spread <- function(assessed, importance, study, splits) {
  sets <- splits$test
  first <- assessed[[1]]
  n_sets <- length(sets)
  sides <- function(name) loss_sides(lapply(assessed, `[[`, name), first$direction)
  better <- sides("means")$better
  common <- sides("common")
  if (first$type == "ratio") {
    shares <- better / rowSums(better)
    moves <- (common$worse - importance * common$better) / rowMeans(better)
  } else {
    shares <- array(1 / n_sets, dim(better))
    moves <- common$worse - common$better
  }
  of_fold <- function(at) {
    own <- assessed[[at]]$statistics
    list(std_error = own$std_error * shares[, at], df = own$df, skew = own$skew)
  }
  times <- times_tested(sets)
  testing <- add_spreads(lapply(seq_len(n_sets), of_fold))
  testing <- Map(`*`, testing, c(sqrt(times), 1 / times, sqrt(times)))
  training <- spread_between(moves, training_multiple(splits, study), max(n_sets - times, 1))
  spread <- add_spreads(list(testing, training), power = 1)
  # A row that is its own donor, or whose cluster is, shows no rise.
  lost <- abs(importance - first$null) * mean(1 / units_in(sets, study))
  replace(spread, "std_error", list(spread$std_error + lost / 2))
}

units_in <- function(sets, study) {
  units <- row_units(study)
  vapply(sets, function(rows) length(unique(units[rows])), 1)
}

why_folds_are_small <- function(study, sets) {
  if (min(units_in(sets, study)) < 5) {
    paste0(
      "No intervals or p-values: a fold has fewer than 5 ",
      unit_name(study),
      ". Use fewer folds."
    )
  }
}

why_folds_lack_errors <- function(assessed) {
  lacks <- function(details) is.null(details[["caveat"]]) && anyNA(details$statistics$std_error)
  lacking <- Find(lacks, assessed)
  if (!is.null(lacking)) {
    lacking[["withheld"]] %||% "No intervals or p-values: a fold's loss has no standard error."
  }
}

# The line on the variables that a conditional shuffle failed in any fold, or `NULL`.
caveat_of_folds <- function(assessed) {
  failed <- function(details) {
    statistics <- details$statistics
    if (!is.null(details[["caveat"]])) statistics$variable[is.na(statistics$std_error)]
  }
  names <- unique(unlist(lapply(assessed, failed)))
  if (length(names) > 0) sampler_caveat(names)
}
