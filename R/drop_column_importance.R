#' Drop-column importance
#'
#' How much worse is a model that is fitted without a variable? Unlike permutation, this lets the
#' other columns make up for it, so a variable that they can stand in for scores near zero. The
#' method is also called LOCO, for "leave one covariate out".
#'
#' In each fold the model is fitted with all columns and without each variable, from the same seed,
#' and scored on the held-out rows. With \eqn{d_i} the rise in row \eqn{i}'s loss, the importance is
#' the mean of the \eqn{d_i} and its standard error is theirs. That covers the sampling of the test
#' rows, for these fits. For a loss with no per-row form, the error comes from the folds, as in
#' [cv_importance()].
#'
#' This takes a refit for each fold and variable. For one split, give `folds` as a list of one set
#' of test rows. `fit` must use whichever columns it is given, as `y ~ .` does.
#'
#' @inheritParams cv_importance
#' @inherit cv_importance return
#' @export
#' @examples
#' fit <- function(data, y) lm(y ~ ., data)
#' drop_column_importance(fit, mtcars[c("mpg", "wt", "hp", "qsec")], "mpg", seed = 1)
drop_column_importance <- function(
  fit,
  data,
  y,
  ...,
  folds = 5,
  stratify = TRUE,
  loss_function = NULL,
  variables = NULL,
  variable_groups = NULL,
  predict_function = NULL,
  weights = NULL,
  cluster = NULL,
  positive = NULL,
  label = NULL,
  seed = NULL,
  threads = NULL
) {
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
  groups <- resolve_groups(column_names(study$data), variables, variable_groups)
  if (any(lengths(groups) == ncol(study$data))) {
    fail(
      "variables",
      "Dropping {.val {names(groups)[which.max(lengths(groups))]}} leaves no column to fit on."
    )
  }
  sets <- test_sets(study, folds, 1, stratify)
  in_fold <- function(test, seed) {
    lapply(c(list(NULL), unname(groups)), function(drop) {
      list(test = test, seed = seed, drop = drop)
    })
  }
  refits <- unlist(Map(in_fold, sets, refit_seeds(study, length(sets))), recursive = FALSE)
  assessed <- run_refits(study, refits, predict_held_out)
  check_one_loss(vapply(assessed, function(fit) fit$losses[[1]]$title, ""))
  compared <- lapply(split(assessed, rep(seq_along(sets), each = length(groups) + 1)), compare_fits)
  field <- function(name) do.call(cbind, lapply(unname(compared), `[[`, name))
  n_rows <- drop(field("n_rows"))
  caution_left_out(sum(lengths(sets) - n_rows))
  shares <- n_rows / sum(n_rows)
  # Folds that share rows are not independent tests.
  is_paired <- !anyNA(field("std_error")) && !anyDuplicated(unlist(sets))
  std_error <- if (is_paired) {
    sqrt(field("std_error")^2 %*% shares^2)
  } else {
    checked(.Call(wrap__resampled_std_errors, field("rise"), test_to_train(sets, study)))
  }
  new_result(
    assessed[[1]]$label,
    paste(change_title(assessed[[1]]$losses[[1]]), "without the variable"),
    paste("Held-out rows of", length(refits), "refits on", counted(nrow(study$data)), "rows"),
    new_frame(
      variable = names(groups),
      importance = drop(field("rise") %*% shares),
      std_error = as.vector(std_error)
    ),
    df = if (is_paired) sum(n_rows - 1) else length(sets) - 1,
    rounds = field("rise"),
    positive = assessed[[1]]$layout$positive,
    boxes = "Boxes span the folds.",
    error = if (is_paired) {
      "Intervals cover the sampling of test rows, for these fits."
    } else {
      "Intervals come from the folds, and are approximate."
    }
  )
}

#' One refit's predictions, with as much of its task as scoring them needs
#' @inheritParams assess_by_permutation
#' @noRd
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

#' Compare one fold's full fit with the others, on the rows that all of them predict
#' @param fits A list from `predict_held_out()`, the full fit first.
#' @noRd
compare_fits <- function(fits) {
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
  full <- scores[[1]]$influence
  std_error <- function(score) {
    if (is.null(full)) NA_real_ else .Call(wrap__paired_std_error, score$influence, full)
  }
  list(
    rise = orient(unname(losses[-1] - losses[1]), list(direction = loss$direction, null = 0)),
    std_error = vapply(scores[-1], std_error, 1),
    n_rows = length(rows)
  )
}
