# Whether a regression's predictions are on the scale of its target.

#' A task whose target is on the scale of the model's predictions
#' @param task A task.
#' @param layout Its layout.
#' @param probe A list: some `rows`, whether each `is_real`, and what is `predicted` for them.
#' @param predict A function that predicts some of the task's rows.
#' @param is_checked A flag: whether to stop at a mismatch that cannot be mended.
#' @noRd
on_model_scale <- function(task, layout, probe, predict, is_checked) {
  if (layout$scale != "number") {
    return(task)
  }
  outcome <- if (is_packages_function(task)) find_outcome(task)
  is_real <- probe$is_real & !is.na(probe$predicted[, 1])
  if (
    is.null(outcome) &&
      !is_worse_than_mean(task$y[probe$rows[is_real]], probe$predicted[is_real, 1])
  ) {
    return(task)
  }
  rows <- spread_rows(nrow(task$data), 500)
  predicted <- predict(rows)[, 1]
  rows <- rows[is.finite(predicted)]
  predicted <- predicted[is.finite(predicted)]
  # Where the data cannot tell, the target is raw only if it came from the column of that name.
  is_raw <- !is.null(outcome) &&
    if (outcome$is_named) {
      mean(is.finite(outcome$y)) > 0.8 && !is_nearer(task$y[rows], outcome$y[rows], predicted)
    } else {
      is_nearer(outcome$y[rows], task$y[rows], predicted)
    }
  if (is_raw) {
    if (!all(is.finite(outcome$y))) {
      fail(
        "target",
        "The model predicts {outcome$name}, which is not a number for
         {.val {task$y[!is.finite(outcome$y)][1]}}."
      )
    }
    task <- changed_task(task, y = outcome$y, given_y = task$y, scale = outcome$name)
  }
  if (
    is_checked && is_off_scale(as.double(task$y[rows]), predicted, isTRUE(task$adapter$guessed))
  ) {
    report_off_scale(task, task$y[rows], predicted)
  }
  task
}

#' What the model was fitted to, if that is a known function of the target
#' @param task A task.
#' @return A list of its `name`, its values as `y`, and whether the target `is_named` as the model's
#'   own column. `NULL` if there is none.
#' @noRd
find_outcome <- function(task) {
  outcome <- task$adapter[["outcome"]] %||% formula_outcome(task)
  data <- with_row_values(task$data, NULL)
  transform <- function(rows) {
    run <- function() outcome$transform(task$y[rows], frame_of(data, rows))
    tryCatch(as.vector(without_draws(suppressWarnings(run()))), error = function(error) NULL)
  }
  y <- if (!is.null(outcome)) transform(seq_along(task$y))
  # A function such as y - mean(y) depends on training data that we lack.
  half <- seq_len(length(y) %/% 2)
  is_known <- is.numeric(y) &&
    length(y) == length(task$y) &&
    isTRUE(all.equal(transform(half), y[half]))
  if (is_known && !isTRUE(all.equal(y, as.vector(task$y)))) {
    list(
      name = outcome$name,
      y = y,
      is_named = outcome$column %in% c(task$y_name, column_names(data)[target_columns(task)])
    )
  }
}

#' The left side of a model's formula, if it is a call
#' @param task A task.
#' @return A list of its `name`, the target's `column`, and a `function(y, data)` to `transform` the
#'   target, or `NULL`.
#' @noRd
formula_outcome <- function(task) {
  formula <- model_formula(task$model_call$model, task$adapter)
  if (!inherits(formula, "formula") || length(formula) < 3 || !is.call(formula[[2]])) {
    return(NULL)
  }
  env <- environment(formula) %||% baseenv()
  # The terms hold a scale()'s centre as in training.
  outcome <- if (is.null(attr(formula, "predvars"))) {
    formula[[2]]
  } else {
    attr(formula, "predvars")[[2]]
  }
  columns <- column_names(task$data)
  is_constant <- function(name) rlang::is_scalar_atomic(get0(name, env))
  symbols <- Filter(Negate(is_constant), all.vars(outcome))
  target <- c(setdiff(symbols, columns), intersect(symbols, columns[target_columns(task)]))
  transform <- function(y, data) {
    others <- lapply(stats::setNames(nm = intersect(symbols, columns)), get_column, data = data)
    eval(outcome, replace(others, target, list(y)), env)
  }
  name <- if (rlang::is_call(formula[[2]], "I")) formula[[2]][[2]] else formula[[2]]
  if (length(target) == 1) list(name = deparse1(name), column = target, transform = transform)
}

#' Whether predictions are clearly for one version of the target, and not for the other
#' @param one,other,predicted Numeric vectors.
#' @noRd
is_nearer <- function(one, other, predicted) {
  is_finite <- is.finite(one) & is.finite(other)
  errors <- lapply(list(one, other), function(y) (y - predicted)[is_finite])
  # In units of the errors' spread, so that shrinking the target does not bring it nearer.
  bias <- vapply(errors, function(error) abs(mean(error)) / stats::sd(error), 1)
  size <- vapply(errors, function(error) sqrt(mean(error^2)), 1)
  is_centred <- bias[1] < bias[2] / 2 && bias[2] > 3 / sqrt(sum(is_finite))
  mean(is_finite) > 0.8 &&
    isTRUE(
      is_centred ||
        size[1] < size[2] / 2 && is_worse_than_mean(other[is_finite], predicted[is_finite])
    )
}

#' @param y,predicted Numeric vectors.
#' @noRd
is_worse_than_mean <- function(y, predicted) {
  y <- as.double(y)
  isTRUE(mean((y - predicted)^2) > mean((y - mean(y))^2))
}

#' Whether predictions are plainly on another scale than the target, and not merely poor
#' @param y,predicted Numeric vectors.
#' @param is_unknown A flag: whether the model's class is unknown.
#' @noRd
is_off_scale <- function(y, predicted, is_unknown) {
  if (length(y) < 10 || !is_worse_than_mean(y, predicted) || stats::sd(y) == 0) {
    return(FALSE)
  }
  spreads <- c(stats::sd(y), stats::sd(predicted))
  correlation <- if (spreads[2] > 0) stats::cor(y, predicted) else 0
  least_correlation <- correlation - 4 * sqrt((1 - correlation^2) / (length(y) - 2))
  bias <- function(predicted) abs(mean(predicted - y)) / spreads[1]
  is_mended_by <- function(inverse) {
    bias(inverse(predicted)) < bias(predicted) / 3 && !is_worse_than_mean(y, inverse(predicted))
  }
  is_apart <- max(predicted) < min(y) || min(predicted) > max(y)
  impossible <- predicted < 0 & min(y) >= 0 | predicted > 1 & all(y %in% 0:1)
  any(
    na.rm = TRUE,
    # They follow the target, in units that are far too small or too large.
    least_correlation * spreads[1] > 2.5 * spreads[2],
    least_correlation > 0.3 && stats::IQR(predicted) > 4 * spreads[1],
    is_apart && abs(log(mean(abs(predicted)) / mean(abs(y)))) > log(5),
    bias(predicted) > max(0.3, 4 / sqrt(length(y))) &&
      isTRUE(is_mended_by(exp) || is_mended_by(stats::plogis)),
    is_unknown && mean(impossible) > 0.25
  )
}

#' Stop or, if the user's own function predicts, warn
#' @param task A task.
#' @param y,predicted Numeric vectors.
#' @noRd
report_off_scale <- function(task, y, predicted) {
  span <- function(x) paste(signif(range(as.double(x)), 3), collapse = " to ")
  finding <- sprintf(
    "The predictions run from %s, but {.arg y} from %s, so they are on different scales.",
    span(predicted),
    span(y)
  )
  if (is_packages_function(task)) {
    fail(
      "scale",
      c(
        finding,
        i = "If the model was fitted to a transformed target, give {.arg y} on that scale. If it has
             a link, pass {.code type = \"response\"} to {.fn as_explainer}. If it has an offset,
             pass {.arg offset}.",
        i = "With a {.arg predict_function} of your own, this is only a warning."
      )
    )
  }
  caution("scale", c(finding, i = "Make the predict function give the target's own units."))
}
