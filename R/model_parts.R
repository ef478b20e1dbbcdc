#' Permutation importance
#'
#' How much worse does the model get when a variable's values are shuffled among the rows? After the
#' same `set.seed()`, `model_parts()` returns the table that `DALEX::model_parts()` returns, except
#' [where DALEX is wrong][differences-from-DALEX]. `permutation_importance()` is the same function,
#' under a name that DALEX cannot mask.
#'
#' In each of `B` rounds, `N` rows are drawn and the loss \eqn{L} is computed on them as they are
#' (`_full_model_`), with each variable \eqn{j} shuffled, and with the target shuffled
#' (`_baseline_`). With each loss averaged over the rounds, the importance is \eqn{L_j - L_{full}},
#' or \eqn{L_j / L_{full}}. [summary()][summary.modelparts] gives it with a confidence interval.
#'
#' Rows whose target or prediction is missing are left out before any draw, with a warning. If a
#' sample loses a class that the loss needs, all samples are drawn within the classes.
#'
#' @section Exact importance:
#' With `B = Inf`, each row's loss is averaged over every other row as the donor of the variable:
#' \deqn{L_j = \frac{1}{n (n - 1)} \sum_i \sum_{k \neq i} \ell(y_i, f(x_{i, -j}, x_{k, j}))}
#' There is then no shuffle noise. This needs a [built-in loss][builtin_loss] that is a sum or a
#' mean over rows, RMSE or one minus R squared. It uses all rows unless `N` is given. A model that
#' the engine does not read is asked about each row with each distinct value, up to a
#' [limit][modelparts-limits].
#'
#' @section Conditional importance:
#' With `conditional = TRUE`, a variable is drawn given the other columns that the model reads, so
#' the importance is that of what it adds to them. A column counts as read if moving it changes a
#' prediction on up to some 2,000 rows. Any other, such as a leftover target, plays no part. If the
#' model is a plain function, up to 60 other columns count too, unless they mirror the target or the
#' predictions. This needs a finite `B`.
#'
#' A regression finds the variable's trend in the others, among sums, curves, products, ratios and
#' level means, on the log scale if that fits better. For a numeric column, the residuals move among
#' rows that a tree finds alike, and the real values are dealt out in the order that results. For a
#' factor, a column with few values or a group, whole values move among such rows.
#'
#' What the shuffle misses would pass for importance. So the standard error is widened by as much as
#' the other columns still predict the change, and past threefold the variable gets no interval or
#' p-value. That is common for a group that depends strongly on the rest. A dependence too faint or
#' intricate to be seen on 1,500 rows can go unnoticed.
#'
#' To draw the values yourself, as with knockoffs, give a `function(data, columns)`. It gets all the
#' explainer's rows and columns, and the names of the columns to draw. It returns a new draw of
#' those for every row, given the others: a data frame or a matrix, or a vector for one column. It
#' is called once in each round for each variable that the model reads, from a seed that `seed`
#' fixes. It must not use the target, and the tests are only as right as its draws.
#'
#' @section Engines:
#' The native engine reads forests, boosters, linear and additive models, SVMs, nearest neighbours
#' and small networks, and rescores only what a shuffle changes. It also reaches them inside
#' parsnip, workflows, caret, mlr3 and your own predict function. It is checked against the model's
#' `predict()` before use. Any other model is scored through its predict function, on the workers of
#' `future::plan()` if one is set. The result is the same either way.
#' `vignette("large-models", "modelparts")` lists the models.
#'
#' @param explainer An explainer, from [as_explainer()] or `DALEX::explain()`.
#' @param loss_function A string that names a [built-in loss][builtin_loss], one of DALEX's loss
#'   functions, a yardstick metric, or any `function(observed, predicted)`. Several, in a character
#'   vector or a list, are scored on one set of predictions. The default (`NULL`) is RMSE for
#'   regression, one minus AUC for two classes, cross entropy for more, and one minus concordance
#'   for survival times.
#' @param ... Named arguments of the predict function, or of the `predict()` method behind it.
#' @param type A string. `"raw"` (or `"variable_importance"`) reports the losses, `"difference"`
#'   subtracts the mean full-model loss from them, and `"ratio"` divides them by it.
#' @param N,n_sample A number: the rows to draw in each round. `NULL` uses all of them.
#' @param B A number: the rounds, or `Inf` for the exact value.
#' @param variables A character vector: the columns to permute. `NULL` permutes each.
#' @param variable_groups A named list of character vectors, or `NULL`: columns to permute together,
#'   in place of `variables`. See [correlated_groups()].
#' @param label A string that names the model in tables and plots. `NULL` keeps the explainer's.
#' @param weights A numeric vector of case weights, or a column's name. `NULL` keeps the
#'   explainer's.
#' @param positive A value of the target: the positive one of two classes. `NULL` keeps the
#'   explainer's.
#' @param held_out A flag: whether the model was fitted on other rows than these, as intervals and
#'   p-values need. `NULL` keeps the explainer's, or else looks for [evidence][as_explainer()].
#' @param conditional A flag: whether to permute each variable given the others. Or a
#'   `function(data, columns)` that draws those columns given the others: see [model_parts()].
#' @param per_class A flag: whether to give a result for each class. A loss over rows is scored on
#'   the rows of the class; one that compares classes, such as AUC, on the class against the rest.
#' @param by A column's name or a vector with a value for each row, or `NULL`: subgroups, each of
#'   which gets a result unless the loss cannot be scored there. Values are still shuffled among all
#'   rows. Here and with `per_class`, cross
#'   entropy and the sum of squares give way to their means: the log loss and the MSE.
#' @param intervals A flag: whether to find intervals. Those of a loss of your own call it again, on
#'   samples of the predictions. `NULL` does so as far as the run stays within three times its
#'   length, and `TRUE` takes more samples, for narrower intervals.
#' @param seed A whole number, or `NULL`. With `NULL`, the draws come from R's generator as in
#'   DALEX. With a number, R's generator is left alone, and a variable's result depends on neither
#'   the model's draws nor the other variables chosen.
#' @param engine A string. `"auto"` reads the model where it can, `"native"` stops where it
#'   cannot, and `"predict"` always calls the model's own `predict()`.
#' @param threads A whole number, or `NULL` for the cores that the process may use.
#' @param keep_raw_permutations A flag, or `NULL`. As in DALEX, it has no effect: the rounds are
#'   always in the table if there are several.
#' @return A data frame with the columns `variable`, `permutation`, `dropout_loss` and `label`. The
#'   rows with `permutation` 0 are the means over the rounds, which follow. The attributes `loss`,
#'   `type`, `N`, `B`, `task`, `positive`, `engine` and `route` record the run, and
#'   `engine_reason` says why the engine was not used. With several losses, `per_class` or `by`, a
#'   named list of such results, which prints and plots as one.
#' @seealso [summary.modelparts()], [plot.modelparts()], [select_variables()].
#' @export
#' @examples
#' train <- quakes[1:700, ]
#' test <- quakes[701:1000, ]
#' explainer <- as_explainer(lm(mag ~ ., train), test, "mag")
#' importance <- model_parts(explainer, seed = 1)
#' importance
#' summary(importance)
#' plot(importance)
#'
#' model_parts(explainer, c("rmse", "mae"), B = Inf)
# nolint start: object_name_linter.
model_parts <- function(
  explainer,
  loss_function = NULL,
  ...,
  type = "variable_importance",
  N = n_sample,
  n_sample = 1000,
  B = 10,
  variables = NULL,
  variable_groups = NULL,
  label = NULL,
  weights = NULL,
  positive = NULL,
  conditional = FALSE,
  per_class = FALSE,
  by = NULL,
  intervals = NULL,
  seed = NULL,
  engine = "auto",
  threads = NULL,
  keep_raw_permutations = NULL,
  held_out = NULL
) {
  # nolint end
  if (!is.null(keep_raw_permutations)) {
    check_flag(keep_raw_permutations)
  }
  task <- new_task(explainer, weights, positive, list(...), label, held_out = held_out)
  is_exact_on_all <- identical(B, Inf) && missing(N) && missing(n_sample)
  options <- check_options(
    task$data,
    type,
    B,
    if (!is_exact_on_all) N,
    variables,
    variable_groups,
    conditional,
    seed,
    engine,
    threads,
    per_class,
    aside_or_values(by, explainer)
  )
  options$intervals <- if (!is.null(intervals)) check_flag(intervals)
  if (
    !missing(N) &&
      !missing(n_sample) &&
      !identical(options$sample_size, check_sample_size(n_sample))
  ) {
    fail("argument", "{.arg N} and {.arg n_sample} are one argument; give only one of them.")
  }
  losses <- resolve_losses(loss_function, deparse(substitute(loss_function), nlines = 1))
  outcomes <- run_jobs(options, task, losses)
  results <- permutation_results(outcomes, losses)
  report_job(outcomes[[1]])
  results
}

#' @rdname model_parts
#' @export
permutation_importance <- model_parts

# Say what the user should know about a finished job.
report_job <- function(outcome) {
  job <- outcome$job
  task <- outcome$attempt$task
  caution_dropped_rows(task)
  n_missing <- outcome$scores[[1]][["n_missing"]]
  if (any(n_missing > 0)) {
    caution(
      "missing",
      "Left out {sum(n_missing)} prediction{?s} that went missing when
       {.or {.val {names(job$groups)[n_missing > 0]}}} was permuted."
    )
  }
  for (column in intersect(target_columns(task), unlist(job$groups, use.names = FALSE))) {
    name <- quoted(column_names(task$data)[column])
    note("target", "The column ", name, " equals the target, and is listed as a variable.")
  }
  if (!is.null(outcome$attempt$strata)) {
    note("stratified", "A sample lacked a class or a subgroup, so the samples were stratified.")
  }
  measure <- outcome$attempt$measures[[1]]
  if (
    is.null(measure$subgroup) &&
      is_worse_than_baseline(outcome$scores[[1]], measure, min(job$sample_size, nrow(task$data)))
  ) {
    if (!is.null(job$layout$doubt) && measure$needs != "anything") {
      fail_direction(job$layout)
    }
    caution(
      "baseline",
      c(
        "The model does clearly worse than it does with the target shuffled.",
        i = if (!is.null(job$layout$positive)) {
          "Its predictions were scored as those for {.val {job$layout$positive}}. If they are for
           the other class, swap the classes in {.arg y}."
        },
        i = if (measure$needs == "anything") {
          "If higher is better, give the loss the attribute {.code direction = \"maximize\"}."
        }
      )
    )
  }
}

is_worse_than_baseline <- function(scores, measure, n_rows) {
  baseline <- mean(scores$baseline)
  excess <- (mean(scores$full) - baseline) * if (measure$direction == "maximize") -1 else 1
  # A few rounds say little about the baseline's spread, which is then taken as that of an AUC.
  spread <- if (length(scores$baseline) >= 5) {
    stats::sd(scores$baseline)
  } else {
    abs(baseline) * 1.5 / sqrt(n_rows)
  }
  isTRUE(excess > max(3 * spread, 0.05 * abs(baseline)))
}
