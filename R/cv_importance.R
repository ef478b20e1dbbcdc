#' Cross-validated permutation importance
#'
#' [model_parts()] describes one fitted model. `cv_importance()` describes the way of fitting: it
#' fits the model without each fold in turn, and measures permutation importance on that fold.
#'
#' With \eqn{m} refits whose importances have the sample variance \eqn{s^2}, the variance of their
#' mean is taken as
#' \deqn{\left(\frac{1}{m} + \frac{n_{test}}{n_{train}}\right) s^2,}
#' with \eqn{m - 1} degrees of freedom. The second term is Nadeau and Bengio's correction for the
#' overlap of the training sets. The intervals are approximate.
#'
#' The refits run on the workers of `future::plan()` if one is set. Each has a seed of its own, so
#' the result does not depend on the workers.
#'
#' @param fit A `function(data, y)` that returns a model, of any kind that [as_explainer()] takes.
#'   With case weights, it must have a `weights` argument too. A formula looks in `data` first, so
#'   if a predictor is called `y`, give the second argument another name.
#' @param data A data frame, tibble, data.table, or dense or sparse matrix.
#' @param y A vector: the target. Or a string: the column of `data` that holds it, which is then
#'   taken out of the data.
#' @param folds A whole number of folds, a vector with each row's fold, or a list of each fold's
#'   test rows.
#' @param repeats A whole number: how often to draw the folds.
#' @param stratify A flag: whether drawn folds keep the shares of the classes.
#' @param loss_function One loss, as in [model_parts()]. With more than two classes, the default is
#'   the log loss.
#' @param type A string: `"difference"` or `"ratio"`.
#' @param N,B Numbers: the rows and rounds for each refit, as in [model_parts()].
#' @param predict_function,positive,label As in [as_explainer()].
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
#' cv_importance(fit, mtcars[c("mpg", "wt", "hp", "qsec")], "mpg", seed = 1)
# nolint start: object_name_linter.
cv_importance <- function(
  fit,
  data,
  y,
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
  sets <- test_sets(study, folds, repeats, stratify)
  if (length(sets) < 2) {
    fail("argument", "Cross-validation needs at least two {.arg folds}.")
  }
  refits <- Map(
    function(test, seed) list(test = test, seed = seed),
    sets,
    refit_seeds(study, length(sets))
  )
  assessed <- run_refits(study, refits, assess_by_permutation)
  caution_left_out(sum(vapply(assessed, `[[`, 1, "left_out")))
  rounds <- importance_matrix(assessed)
  first <- assessed[[1]]
  statistics <- new_frame(
    variable = first$statistics$variable,
    importance = rowMeans(rounds),
    std_error = checked(.Call(wrap__resampled_std_errors, rounds, test_to_train(sets, study)))
  )
  new_result(
    first$label,
    paste(change_title(first), "after permutation"),
    paste("Held-out rows of", length(sets), "refits on", counted(nrow(study$data)), "rows"),
    statistics,
    df = length(sets) - 1,
    null = first$null,
    positive = first$positive,
    remark = first$remark,
    rounds = rounds,
    boxes = "Boxes span the refits.",
    error = "Intervals cover refitting on new data, and are approximate."
  )
}
