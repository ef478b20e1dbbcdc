#' Drop-column importance
#'
#' How much worse is a model that is fitted without a variable? Unlike permutation, this lets the
#' other columns make up for it, so a variable that they can stand in for scores near zero. The
#' method is also called LOCO, for "leave one covariate out".
#'
#' In each fold the model is fitted with all columns, and again from the same seed with each
#' variable shuffled among the training rows and among the test rows. The importance is the mean
#' rise in held-out loss. A shuffled column tells nothing, but keeps its place: removing it would
#' also change settings that depend on the number of columns, such as a forest's `mtry`, and break
#' code that names it. This takes a refit for each fold and variable.
#'
#' The variance is that of the rows' paired rises in loss, plus that of the folds' mean, which holds
#' the noise of refitting. For a loss of your own, the folds give both, with Nadeau and Bengio's
#' correction. There is no interval for a single split, for too few rows, clusters or cases of a
#' class, or with `remove = TRUE`. A column that only repeats a useful one can still help a model
#' that draws its columns at random.
#'
#' @param remove A flag: whether to take the columns out of the data, and not shuffle them. `fit`
#'   must then use whichever columns it is given, as `y ~ .` does. A recipe's steps must then pick
#'   their columns with selectors, and not by name.
#' @inheritSection cv_importance Workflows, specifications and learners
#' @inheritSection cv_importance Given folds
#' @inheritParams cv_importance
#' @inherit cv_importance return
#' @export
#' @examples
#' fit <- function(data, y) lm(y ~ ., data)
#' drop_column_importance(fit, quakes, "mag", seed = 1)
drop_column_importance <- function(
  fit,
  data = NULL,
  y = NULL,
  ...,
  folds = 5,
  stratify = TRUE,
  remove = FALSE,
  loss_function = NULL,
  variables = NULL,
  variable_groups = NULL,
  predict_function = NULL,
  weights = NULL,
  cluster = NULL,
  positive = NULL,
  label = NULL,
  labels = NULL,
  seed = NULL,
  threads = NULL
) {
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
  groups <- resolve_groups(column_names(study$data), variables, variable_groups)
  if (check_flag(remove) && any(lengths(groups) == ncol(study$data))) {
    fail(
      "variables",
      "Dropping {.val {names(groups)[which.max(lengths(groups))]}} leaves no column to fit on."
    )
  }
  splits <- new_splits(study, inputs, 1, stratify)
  sets <- splits$test
  # Each refit's predictions are kept, and then each row's influence on its loss.
  n_fits <- length(groups) + 1
  check_refits(study, length(sets) * n_fits, 0, 32 * n_fits * sum(lengths(sets)))
  in_fold <- function(refit) {
    lapply(c(list(NULL), unname(groups)), function(columns) {
      c(refit, list(drop = if (remove) columns, blind = if (!remove) columns))
    })
  }
  refits <- unlist(lapply(fold_refits(splits, study), in_fold), recursive = FALSE)
  assessed <- run_refits(study, refits, predict_held_out)
  check_one_loss(vapply(assessed, function(fit) fit$losses[[1]]$title, ""))
  by_fold <- unname(split(assessed, rep(seq_along(sets), each = length(groups) + 1)))
  compared <- Map(compare_fits, by_fold, sets)
  field <- function(name) do.call(cbind, lapply(compared, `[[`, name))
  n_rows <- drop(field("n_rows"))
  caution_left_out(sum(lengths(sets) - n_rows))
  shares <- n_rows / sum(n_rows)
  withheld <- why_drops_are_untested(study, splits, remove, compared)
  spread <- if (is.null(withheld)) drop_spread(compared, shares, study, splits)
  new_result(
    assessed[[1]]$label,
    paste(change_title(assessed[[1]]$losses[[1]]), "without the variable"),
    paste0(
      "Held-out rows of ",
      length(refits),
      " refits on ",
      counted(nrow(study$data)),
      " rows, with each variable ",
      if (remove) "removed" else "shuffled"
    ),
    refit_statistics(names(groups), drop(field("rise") %*% shares), 0, spread),
    withheld = withheld,
    labels = study_labels(study, groups),
    loss = loss_key(assessed[[1]]$losses[[1]]),
    rounds = field("rise"),
    positive = assessed[[1]]$layout$positive,
    boxes = "Boxes span the folds.",
    error = if (is.null(withheld)) "Intervals cover refitting on new data."
  )
}

# Why there can be no intervals, or `NULL`.
why_drops_are_untested <- function(study, splits, remove, compared) {
  why <- if (remove) {
    "removing even a useless column can change the fit. Use remove = FALSE."
  } else if (is.null(compared[[1]]$influences) && times_tested(splits$test) > 1) {
    "this loss needs folds that share no rows."
  }
  if (is.null(why)) {
    why_splits_are_untested(splits, study) %||% why_too_few_tested(study, splits$test)
  } else {
    paste("No intervals or p-values:", why)
  }
}

drop_spread <- function(compared, shares, study, splits) {
  sets <- splits$test
  rises <- do.call(cbind, lapply(compared, `[[`, "rise"))
  times <- times_tested(sets)
  of_mean <- times * sum(shares^2)
  df <- max(length(sets) - times, 1)
  if (is.null(compared[[1]]$influences)) {
    return(spread_between(rises, of_mean + test_to_train(splits, study), df))
  }
  influences <- Map(function(fold, share) fold$influences * share, compared, shares)
  units <- row_units(study)[unlist(lapply(compared, `[[`, "rows"))]
  of_rows <- spread_of(do.call(rbind, influences), match(units, unique(units)))
  # The rows count twice on purpose: folds that train on each other can double their variance.
  add_spreads(list(of_rows, spread_between(rises, of_mean, df)))
}

# One refit's predictions, with as much of its task as scoring them needs.
predict_held_out <- function(explainer, study, refit) {
  task <- refit_task(explainer, study)
  predictor <- local_predictor(task, refit_losses(study), "predict", study$threads, size = Inf)
  layout <- predictor$layout
  losses <- refit_losses(study)(layout$type)
  task <- with_matching_scale(task, predictor, losses)
  list(
    y = task$y,
    given_y = task$given_y,
    weights = task$weights,
    strata = task$strata,
    model_call = task$model_call["arguments"],
    label = task$label,
    layout = layout,
    losses = lapply(losses, fit_loss, task, layout, predictor$probe),
    predicted = predictor$probe$predicted
  )
}

# Compare one fold's full fit with the others, on the rows that all of them predict.
# `fits`: a list from `predict_held_out()`, the full fit first.
compare_fits <- function(fits, test) {
  rows <- which(Reduce(`&`, lapply(fits, function(fit) stats::complete.cases(fit$predicted))))
  loss <- fits[[1]]$losses[[1]]
  score <- function(fit) {
    per_row <- c("y", "given_y", "weights", "strata")
    fit[per_row] <- lapply(fit[per_row], take, rows)
    score_loss(loss, fit, fit$layout, take(fit$predicted, rows))
  }
  scores <- lapply(fits, score)
  losses <- vapply(scores, `[[`, 1, "loss")
  if (anyNA(losses)) {
    fail(
      "loss_value",
      c("{loss$title} is not a number in one of the folds.", i = "Use fewer, larger folds.")
    )
  }
  sign <- if (loss$direction == "maximize") -1 else 1
  paired <- function(score) sign * (score$influence - scores[[1]]$influence)
  list(
    rise = sign * unname(losses[-1] - losses[1]),
    influences = if (!is.null(scores[[1]]$influence)) {
      vapply(scores[-1], paired, numeric(length(rows)))
    },
    rows = test[rows],
    n_rows = length(rows)
  )
}
