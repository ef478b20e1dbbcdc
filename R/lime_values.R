#' Local linear explanations
#'
#' LIME explains one prediction by a small linear model of the predictions for rows nearby. It gives
#' each variable's local slope, and what the variable's value contributes to the prediction.
#'
#' @section Neighbours:
#' A neighbour's values all occur in the explainer's data. Numbers step up or down their column's
#' ranks, on the scale of normal scores, so skew and outliers do not carry them far from the row. A
#' value that many rows share moves less often. A level stays with probability one half, and
#' otherwise comes from a random row. A column is held fixed where about 98% of the rows have the
#' row's own value, as with most zeros of a sparse matrix.
#'
#' @section Choosing variables:
#' The neighbours' predictions give a shortlist. For each variable on it, up to 128 neighbours are
#' predicted again with only that variable restored, and the differences give its `weight`. It is
#' kept if at least 8 of those predictions change, and the weight is 3 standard errors from zero. So
#' a column that the model does not use is never named, and a row may get fewer than `max_vars`.
#' Of those that pass, the ones with the largest `effect` or `contribution` are listed. If the model
#' uses thousands of dense columns, the shortlist needs more neighbours than there are columns.
#'
#' A variable in which the model is flat around the row is left out, however much it matters
#' elsewhere. For values that cover every variable and add up to the prediction, use
#' [shap_values()].
#'
#' @param new_data A data frame or a matrix: the rows to explain.
#' @param max_vars A whole number: the most variables in each explanation.
#' @param n_neighbours A whole number: the neighbours of each row. The default gives way to the
#'   [limits on size][modelparts-limits].
#' @param bandwidth A number: the spread of the neighbours, in normal scores. For a normally
#'   distributed column, these are standard deviations.
#' @param class A string: the class whose probability to explain, if there are more than two. `NULL`
#'   takes each row's most probable class.
#' @inheritParams model_parts
#' @inheritParams cv_importance
#' @return A data frame with a row for each explained row and chosen variable, largest `effect`
#'   first. A row for which no variable is chosen appears once, with `NA` as its variable.
#'
#' * `row`, `class`, `variable`, `value`: what is explained, and the variable's value as text.
#' * `weight`: the local slope for one unit or, for a categorical variable, the effect of having
#'   this value and not another.
#' * `effect`: the weight on a scale that makes variables comparable. For a number, that is one
#'   standard deviation of the column, brought nearer to the neighbours' spread where the two are
#'   far apart. For a level, the weight is multiplied by the share of rows that have another.
#' * `contribution`: the prediction, minus its mean when only this variable takes the values of
#'   other rows (100 percentiles of the column). `plot()` draws this. It comes from the model
#'   itself, and its sign need not be the slope's: a low value on a rising slope contributes less
#'   than nothing.
#' * `prediction`, `local_prediction`: the model's and the linear model's value at the row.
#' * `r_squared`: the share of the neighbours' variance that the linear model explains. If it is
#'   low, these slopes do not describe the predictions around the row.
#' @export
#' @examples
#' explainer <- as_explainer(lm(mpg ~ poly(wt, 2) + hp + qsec, mtcars), mtcars, "mpg")
#' cars <- mtcars[c("Fiat 128", "Cadillac Fleetwood"), ]
#' local <- lime_values(explainer, cars, max_vars = 3, seed = 1)
#' local
#' plot(local)
lime_values <- function(
  explainer,
  new_data,
  ...,
  max_vars = 5,
  n_neighbours = 2000,
  bandwidth = 0.5,
  class = NULL,
  weights = NULL,
  positive = NULL,
  seed = NULL,
  engine = "auto",
  threads = NULL
) {
  if (missing(new_data) || is.null(new_data)) {
    fail("argument", "{.arg new_data} is required: the rows to explain.")
  }
  given <- task_with_new_rows(explainer, new_data, list(...), weights, positive)
  task <- given$task
  rows <- given$rows
  threads <- resolve_threads(threads)
  max_vars <- min(check_count(max_vars), ncol(task$data))
  is_default <- missing(n_neighbours)
  check_count(n_neighbours, min = 2 * max_vars + 2)
  check_number(bandwidth, 0)
  least <- 100 * max(ceiling((2 * max_vars + 2) / 100), 5)
  check <- function(size) {
    is_least <- is_default && size <= least && max_vars <= 5
    check_lime_size(task$data, rows, size, max_vars, is_least)
  }
  n_neighbours <- size_within_limits(
    n_neighbours,
    is_default,
    check,
    "n_neighbours",
    "neighbours",
    least
  )
  predictor <- with_independent_rows(checked_on(local_plain_predictor(task, engine, threads), rows))
  outputs <- output_names(predictor)
  if (!is.null(class) && length(outputs) < 2 && !identical(as.character(class), outputs)) {
    fail(
      "argument",
      "{.arg class} needs more than two classes. With two, set {.arg positive}."
    )
  }
  wanted <- if (!is.null(class)) match(check_choice(as.character(class), outputs, "class"), outputs)
  own <- predict_rows(predictor, rows)
  names <- make.unique(rownames(new_data) %||% as.character(seq_len(nrow(rows))))
  unknown <- which(!is.finite(rowSums(own)))
  if (length(unknown) > 0) {
    fail("prediction_missing", "The model cannot predict these rows: {.val {names[unknown]}}.")
  }
  output <- rep_len(wanted %||% max.col(own, "first"), nrow(rows))
  own <- own[cbind(seq_along(output), output)]
  # A target that the new rows lack is held constant, and so is never chosen.
  lacking <- lacking_columns(new_data, task)
  lime <- local_lime(predictor, task, rows, lacking, bandwidth, seed_or_draw(seed))
  progress <- local_progress("Explaining")
  fits <- lapply(seq_len(nrow(rows)), function(row) {
    advance <- function(share) progress((row - 1 + share) / nrow(rows))
    fit_around(lime, row, output[row], own[row], n_neighbours, max_vars, advance)
  })
  structure(
    lime_table(fits, task$data, rows, names, outputs[output], own),
    class = c("modelparts_lime", "data.frame"),
    format = result_format,
    remark = predictor$remark,
    labels = task$labels
  )
}

# Refuse explanations that would take too long, or too much memory.
# `is_least`: whether the defaults have given way as far as they can, so that any rows must do.
check_lime_size <- function(data, rows, n_neighbours, max_vars, is_least) {
  # Each variable on trial takes up to 128 neighbours and 100 percentiles.
  n_asked <- n_neighbours + 228 * shortlist_size(max_vars)
  advice <- "Lower {.arg n_neighbours}, or explain fewer rows at a time."
  if (!is_least) {
    check_limit(n_asked * nrow(rows), "predictions", "predictions", advice)
  }
  # A sparse column moves only if the row, or more than one in 100 of the others, has a value in it.
  n_moving <- if (is_sparse(data)) {
    in_row <- max(tabulate(rows@i + 1L))
    min(ncol(data), in_row + sum(diff(as_compressed(data)@p) > nrow(data) / 100))
  } else {
    ncol(data)
  }
  check_memory(
    100 * n_asked + 2000 * n_moving + 100 * ncol(data) + (1000 + 200 * max_vars) * nrow(rows),
    data,
    "Lower {.arg n_neighbours}, use fewer columns, or explain fewer rows at a time."
  )
}

# The table of some explanations.
# `fits`: a list of results of `fit_around()`.
# `names`, `classes`, `predictions`: a vector each, with an element for each row. `classes` may be
#   `NULL`.
lime_table <- function(fits, data, rows, names, classes, predictions) {
  # A row without variables still takes one line.
  sizes <- pmax(lengths(lapply(fits, `[[`, "column")), 1)
  joined <- function(name) {
    unlist(Map(function(fit, size) fit[[name]][seq_len(size)], fits, sizes))
  }
  row <- rep.int(seq_along(fits), sizes)
  column <- joined("column")
  named <- which(!is.na(column))
  values <- if (is.data.frame(rows)) {
    Map(function(row, column) take(get_column(rows, column), row), row[named], column[named])
  } else if (length(named) > 0) {
    rows[cbind(row[named], column[named])]
  }
  texts <- vapply(values, function(value) toString(format(value, digits = 5)), "")
  if (is.data.frame(data)) {
    labels <- Map(value_labels, values, .subset(data, column[named]))
    is_labelled <- vapply(labels, rlang::is_string, NA)
    texts[is_labelled] <- unlist(labels[is_labelled])
  }
  new_frame(
    row = names[row],
    class = classes[row] %||% NA_character_,
    variable = column_names(rows)[column],
    value = replace(rep(NA_character_, length(row)), named, texts),
    weight = joined("weight"),
    effect = joined("effect"),
    contribution = joined("contribution"),
    prediction = predictions[row],
    local_prediction = vapply(fits, `[[`, 1, "intercept")[row],
    r_squared = vapply(fits, `[[`, 1, "r_squared")[row]
  )
}
