#' A simple model that imitates another
#'
#' Fits a shallow tree (with rpart) or a linear model to a model's predictions. Read it only as far
#' as its fidelity allows: that is the R squared with which it follows the model on held-out rows,
#' \deqn{1 - \frac{\sum_i (f_i - s_i)^2}{\sum_i (f_i - \bar f)^2},}
#' for the model's predictions \eqn{f} and the surrogate's \eqn{s}. With two classes these are the
#' positive class's probability. With more, a tree imitates the most probable class, and its
#' fidelity is the share of rows on which it agrees.
#'
#' A tree is drawn from left to right, with each split's variable above its edge and the values
#' below. A linear model's terms are ranked by their `effect`.
#'
#' @section Columns:
#' By default a surrogate only uses columns that change the model's predictions, so it cannot credit
#' one that is merely correlated with them. Wide data are first narrowed to the columns that are
#' most related to the predictions: at most 500 terms, or 250 with 10,000 rows. The result says so
#' when printed.
#'
#' Real rows cannot show which of some collinear columns a model relies on. Unless `variables` is
#' given, a linear surrogate is therefore also fitted on up to 1,000 rows in which a fifth of the
#' values come from other rows. Fidelity is measured on real rows only.
#'
#' A factor's reference level is its first that is at least half as frequent as any other. For a
#' tree with more than two classes, a factor with more than 12 levels is put in order of its classes
#' and split as an ordered one.
#'
#' With case weights, rows are drawn in proportion to them.
#'
#' A missing level counts as the level `(missing)`. A missing number counts as the column's median,
#' and the surrogate can also use whether it is missing.
#'
#' @param type A string: `"tree"` or `"linear"`.
#' @param max_depth A whole number: the most conditions in one of the tree's rules.
#' @param holdout A number between 0 and 1: the share of the rows on which to measure fidelity.
#' @param variables A character vector: the columns that the surrogate may use. `NULL` takes those
#'   that the model uses, except list and matrix columns and those with more than 50 levels.
#' @param N A number: the most rows to use. `NULL` uses all of them.
#' @inheritParams model_parts
#' @inheritParams cv_importance
#' @return A list with the surrogate `model`, its `fidelity`, and its `rules`: for a tree, a data
#'   frame of each leaf's `rule`, `prediction` and `share` of the rows; for a linear model, one of
#'   each term's `rule`, `coefficient` and `effect` for one standard deviation. For a level, that
#'   is the deviation of its indicator, so a rare level has a small effect. It is `NA` for a term
#'   that rests on fewer than 5 rows and 1% of them, whose coefficient only takes up their errors.
#'   The list has `print()`, `plot()` and `predict()` methods.
#' @export
#' @examplesIf requireNamespace("rpart", quietly = TRUE)
#' explainer <- as_explainer(lm(mag ~ log(stations) + depth, quakes), quakes, "mag")
#' surrogate <- surrogate_model(explainer, max_depth = 2, seed = 1)
#' surrogate
#' plot(surrogate)
# nolint start: object_name_linter.
surrogate_model <- function(
  explainer,
  type = "tree",
  ...,
  max_depth = 3,
  holdout = 0.25,
  variables = NULL,
  N = 10000,
  weights = NULL,
  positive = NULL,
  label = NULL,
  seed = NULL,
  engine = "auto",
  threads = NULL
) {
  # nolint end
  task <- new_task(explainer, weights, positive, list(...), label, needs_y = FALSE, min_rows = 8)
  task <- without_weightless_rows(task)
  check_choice(type, c("tree", "linear"))
  check_count(max_depth, max = 30)
  if (type == "linear" && !missing(max_depth)) {
    fail("argument", "{.arg max_depth} only works with {.code type = \"tree\"}.")
  }
  check_number(holdout, 0, 1)
  threads <- resolve_threads(threads)
  size <- min(check_sample_size(N), nrow(task$data))
  usable <- usable_columns(task, variables)
  if (type == "tree") {
    usable$width[] <- 1
  }
  room_for <- function(size) surrogate_room(task$data, size, usable$width, !is.null(variables))
  size <- size_within_limits(size, missing(N), room_for)
  room <- room_for(size)
  predictor <- local_plain_predictor(task, engine, threads)
  progress <- local_progress("Imitating")
  stage <- function(at) function(share) progress((at - 1 + share) / 4)
  rows <- without_draws(sample.int(nrow(task$data), size), seed_or_draw(seed))
  predicted <- predictions_to_imitate(predictor, task$data, rows, stage(1))
  rows <- rows[attr(predicted, "is_known")]
  is_test <- seq_along(rows) <= holdout * length(rows)
  if (!is.null(task$weights)) {
    # Each side is drawn by itself, so that no row is on both.
    sides <- list(which(is_test), which(!is_test))
    drawn <- unlist(lapply(sides, function(at) at[rows_by_weight(task$weights[rows[at]])]))
    rows <- rows[drawn]
    predicted <- take(predicted, drawn)
  }
  if (is.null(variables) && type == "linear" && sum(usable$width) >= sum(!is_test)) {
    room <- min(room, sum(!is_test) / 2)
  }
  chosen <- usable$column
  remark <- predictor$remark
  if (sum(usable$width) > room) {
    fitted_on <- take(predicted, !is_test)
    chosen <- related_columns(task$data, usable, rows[!is_test], fitted_on, room, stage(2))
    remark <- c(remark, narrowing_remark(chosen, usable$column))
  }
  columns <- surrogate_columns(task$data, chosen, rows)
  if (is.null(variables)) {
    is_used <- is_read(predictor, task$data, chosen, columns, rows, predicted, stage(3))
    chosen <- chosen[is_used]
    columns <- columns[is_used]
  }
  if (length(columns) == 0) {
    fail(
      "variables",
      c(
        "None of the columns that a surrogate can use changes the model's predictions.",
        i = "Name some {.arg variables} to use them all the same."
      )
    )
  }
  prepare <- if (type == "tree") tree_template else linear_template
  templates <- lapply(columns, function(column) {
    prepare(column_template(column), column[!is_test], take(predicted, !is_test))
  })
  templates <- with_template_labels(templates, task)
  frame <- surrogate_frame(columns, templates)
  # A linear model cannot predict a level that it has not seen.
  for (column in Filter(is.factor, frame)) {
    is_test[!duplicated(column, fromLast = TRUE)] <- FALSE
  }
  if (min(sum(is_test), sum(!is_test)) < 2) {
    fail("data", "There are too few rows to hold out a share of {holdout}.")
  }
  imitated <- take(predicted, !is_test)
  surrogate <- if (type == "tree") {
    fit_surrogate_tree(take(frame, !is_test), imitated, templates, max_depth)
  } else {
    mixed <- if (is.null(variables)) {
      mixed_rows(predictor, task$data, chosen, rows[!is_test], imitated)
    }
    if (!is.null(mixed)) {
      values <- Map(function(column, at) column[!is_test][at], columns, mixed$sources)
      mixed$frame <- surrogate_frame(values, templates)
    }
    fit_surrogate_lm(take(frame, !is_test), imitated, templates, mixed)
  }
  surrogate <- structure(
    c(
      surrogate,
      list(
        type = type,
        label = task$label,
        positive = predictor$layout$positive,
        remark = remark,
        n_test = sum(is_test),
        columns = templates
      )
    ),
    class = "modelparts_surrogate",
    format = result_format
  )
  surrogate$fidelity <- fidelity(
    predict_surrogate(surrogate, take(frame, is_test)),
    take(predicted, is_test)
  )
  surrogate
}

# A model's finite predictions for some rows.
# Gives a double matrix, whose attribute says for each of `rows` whether it `is_known`.
predictions_to_imitate <- function(predictor, data, rows, progress) {
  predict <- function(at) {
    progress(at[1] / length(rows))
    collect_garbage(data, length(at))
    predict_rows(predictor, data, rows[at])
  }
  predicted <- do.call(rbind, lapply(chunks(length(rows), call_rows(data)), predict))
  is_known <- is.finite(rowSums(predicted))
  if (!all(is_known)) {
    caution("missing", "Left out {sum(!is_known)} row{?s} whose prediction is missing.")
  }
  predicted <- `colnames<-`(take(predicted, is_known), output_names(predictor))
  if (!any(is_known) || all(t(predicted) == predicted[1, ])) {
    fail("data", "The model gives every row the same prediction, which leaves nothing to imitate.")
  }
  structure(predicted, is_known = is_known)
}

narrowing_remark <- function(chosen, usable) {
  paste(
    "Only the",
    length(chosen),
    "of",
    counted(length(usable)),
    "columns that are most related to the predictions were tried."
  )
}

# The surrogate's predictions for a frame from `surrogate_frame()`.
predict_surrogate <- function(surrogate, frame) {
  model <- surrogate$model
  if (surrogate$type == "linear") {
    return(suppressWarnings(stats::predict(model, frame)))
  }
  loadNamespace("rpart")
  stats::predict(model, frame, type = if (model$method == "class") "class" else "vector")
}

fidelity <- function(imitated, predicted) {
  if (is.factor(imitated)) {
    return(mean(as.character(imitated) == colnames(predicted)[predicted_classes(predicted)]))
  }
  unit <- magnitude(predicted)
  1 - sum(((predicted - imitated) / unit)^2) / sum(scale(predicted / unit, scale = FALSE)^2)
}

#' @export
predict.modelparts_surrogate <- function(object, newdata, ...) {
  check_dots(list(...))
  newdata <- check_data(if (!missing(newdata)) newdata, "newdata", 1)
  names <- names(object$columns)
  given <- lapply(
    match_columns(names, column_names(newdata), "newdata"),
    get_column,
    data = newdata
  )
  # A level that is itself NA counts as missing.
  given <- lapply(given, function(x) if (is.factor(x)) as.character(x) else x)
  columns <- Map(align_column, given, object$columns, names)
  predict_surrogate(object, surrogate_frame(columns, object$columns))
}
