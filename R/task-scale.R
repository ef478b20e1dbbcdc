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
  y <- task$y[probe$rows[is_real]]
  predicted <- probe$predicted[is_real, 1]
  if (is.null(outcome) && !is_worse_than_mean(y, predicted) && !is_biased(y, predicted, 1)) {
    return(task)
  }
  is_enough <- sum(probe$is_real) >= min(nrow(task$data), 500)
  rows <- if (is_enough) probe$rows[probe$is_real] else spread_rows(nrow(task$data), 500)
  predicted <- if (is_enough) probe$predicted[probe$is_real, 1] else predict(rows)[, 1]
  rows <- rows[is.finite(predicted)]
  predicted <- predicted[is.finite(predicted)]
  # Where the data cannot tell, the target is raw only if it came from the column of that name.
  is_raw <- !is.null(outcome$y) &&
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
  is_transformed <- !is.null(outcome) && is.null(outcome$y)
  is_unknown <- isTRUE(task$adapter$guessed)
  if (is_checked && is_off_scale(as.double(task$y[rows]), predicted, is_unknown, is_transformed)) {
    report_off_scale(task, task$y[rows], predicted)
  }
  task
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
#' @param is_transformed A flag: whether it was fitted to something that cannot be computed here.
#' @noRd
is_off_scale <- function(y, predicted, is_unknown, is_transformed) {
  is_worse <- is_worse_than_mean(y, predicted)
  is_shifted <- is_biased(y, predicted, 4)
  if (length(y) < 10 || !is_worse && !is_shifted || stats::sd(y) == 0) {
    return(FALSE)
  }
  spreads <- c(stats::sd(y), stats::sd(predicted))
  correlation <- if (spreads[2] > 0) stats::cor(y, predicted) else 0
  least_correlation <- correlation - 4 * sqrt((1 - correlation^2) / (length(y) - 2))
  is_mended_by <- function(inverse) {
    mended <- inverse(predicted)
    abs(mean(mended - y)) < abs(mean(predicted - y)) / 2 && !is_worse_than_mean(y, mended)
  }
  powers <- c(function(x) x^2, function(x) 10^x)
  inverses <- if (min(y) >= 0) {
    c(exp, expm1, if (max(y) <= 1) stats::plogis, if (max(predicted) > 1) powers)
  }
  is_apart <- max(predicted) < min(y) || min(predicted) > max(y)
  impossible <- predicted < 0 & min(y) >= 0 | predicted > 1 & all(y %in% 0:1)
  # They follow the target, in units that are far too small or too large.
  is_too_small <- least_correlation * spreads[1] > 2.5 * spreads[2]
  is_too_large <- least_correlation > 0.3 && stats::IQR(predicted) > 4 * spreads[1]
  signs <- c(
    is_too_large,
    is_apart && abs(log(mean(abs(predicted)) / mean(abs(y)))) > log(5),
    is_shifted && (is_transformed || any(vapply(inverses, is_mended_by, NA), na.rm = TRUE)),
    (is_unknown || is_shifted && least_correlation > 0) && mean(impossible) > 0.25
  )
  isTRUE(is_too_small) || is_worse && any(signs, na.rm = TRUE)
}

#' Whether predictions are off on average, by much of the target's spread and by more than chance
#' @param y,predicted Numeric vectors.
#' @param errors A number: how many standard errors chance may explain.
#' @noRd
is_biased <- function(y, predicted, errors) {
  y <- as.double(y)
  chance <- errors * stats::sd(y - predicted) / sqrt(length(y))
  isTRUE(abs(mean(y - predicted)) > max(0.3 * stats::sd(y), chance))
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
        i = "A booster with very few rounds can look so too.",
        i = "With a {.arg predict_function} of your own, this is only a warning."
      )
    )
  }
  caution("scale", c(finding, i = "Make the predict function give the target's own units."))
}
