# Whether a regression's predictions are on the scale of its target.

# A task whose target is on the scale of the model's predictions.
# `predict`: a function that predicts some of the task's rows.
on_model_scale <- function(task, layout, probe, predict, is_checked) {
  if (layout$scale != "number" || is.null(task$y)) {
    return(task)
  }
  outcome <- if (is_packages_function(task)) find_outcome(task)
  is_real <- probe$is_real & !is.na(probe$predicted[, 1])
  y <- task$y[probe$rows[is_real]]
  predicted <- probe$predicted[is_real, 1]
  if (is.null(outcome) && !(is_checked && is_amiss(y, predicted, 1))) {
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
      # A formula's column is raw by definition. A recipe leaves that of new rows to the user.
      is.null(task$adapter[["outcome"]]) ||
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
    task <- changed(task, y = outcome$y, given_y = task$y, scale = outcome$name)
  }
  if (is_checked) {
    is_transformed <- !is.null(outcome) && is.null(outcome$y)
    check_scale(task, as.double(task$y[rows]), predicted, if (is_transformed) outcome$name)
  }
  task
}

# Whether predictions are clearly for one version of the target, and not for the other.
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

is_worse_than_mean <- function(y, predicted) {
  y <- as.double(y)
  isTRUE(mean((y - predicted)^2) > mean((y - mean(y))^2))
}

# Whether predictions are off on average, by much of the target's spread and by more than chance.
# `errors`: how many standard errors chance may explain.
is_biased <- function(y, predicted, errors) {
  y <- as.double(y)
  chance <- errors * stats::sd(y - predicted) / sqrt(length(y))
  isTRUE(abs(mean(y - predicted)) > max(0.3 * stats::sd(y), chance))
}

# Whether predictions are poor enough for their scale to be worth a look.
is_amiss <- function(y, predicted, errors) {
  is_worse_than_mean(y, predicted) || is_biased(y, predicted, errors)
}

# The usual transformations and links, each with its inverse.
usual_scales <- function(y, predicted) {
  times <- function(factor) c(function(x) x * factor, function(x) x / factor)
  centred <- function(centre, spread) {
    c(function(x) (x - centre) / spread, function(x) x * spread + centre)
  }
  factors <- 10^c(-2, 2, -3, 3, -6, 6)
  c(
    list(
      "log(y)" = c(log, exp),
      "log1p(y)" = c(log1p, expm1),
      "log10(y)" = c(log10, function(x) 10^x),
      "log2(y)" = c(log2, function(x) 2^x),
      "sqrt(y)" = c(sqrt, function(x) x^2),
      "qlogis(y)" = c(stats::qlogis, stats::plogis),
      "exp(y)" = c(exp, log)
    ),
    stats::setNames(lapply(factors, times), sprintf("y * %g", factors)),
    # These take their constants from `y`, and so would mend a drift too.
    if (stats::sd(y) > 10 * stats::sd(predicted)) {
      list(
        "scale(y)" = centred(mean(y), stats::sd(y)),
        "(y - min(y)) / diff(range(y))" = centred(min(y), diff(range(y)))
      )
    }
  )
}

# The name of a usual scale whose undoing plainly mends the predictions, or `NULL`.
mending_scale <- function(y, predicted) {
  # They follow the target clearly, without bias, and at least half as well as a line through them.
  fits <- function(y, predicted) {
    if (!isTRUE(sum((y - predicted)^2) < sum((y - sum(y) / length(y))^2))) {
      return(FALSE)
    }
    correlation <- stats::cor(y, predicted)
    correlation > 4 * sqrt((1 - correlation^2) / (length(y) - 2)) &&
      mean((y - predicted)^2) < (1 - correlation^2 / 2) * stats::var(y) &&
      !is_biased(y, predicted, 4)
  }
  error_after <- function(scale) {
    scaled <- scale[[1]](y)
    mended <- scale[[2]](predicted)
    # A link has no value for counts of 0, or for classes.
    is_mended <- !anyNA(scaled) &&
      if (all(is.finite(scaled))) fits(scaled, predicted) else fits(y, mended)
    if (isTRUE(is_mended)) mean((y - mended)^2) else NA_real_
  }
  errors <- suppressWarnings(vapply(usual_scales(y, predicted), error_after, 1))
  names(which.min(errors[errors < mean((y - predicted)^2)]))
}

# `outcome` names what the model was fitted to, if that cannot be computed here.
check_scale <- function(task, y, predicted, outcome) {
  if (length(y) < 10 || !is_amiss(y, predicted, 4)) {
    return()
  }
  # Predictions beyond the target's range in training are for rows that have drifted.
  trained <- first_numbers(record_of(task$model_call$model, task$adapter[["record"]])[["y"]])
  if (
    length(trained) > 0 &&
      is.null(task$adapter[["link"]]) &&
      !isTRUE(task$adapter$guessed) &&
      is_packages_function(task) &&
      mean(predicted > max(trained) | predicted < min(trained)) > 0.5
  ) {
    return()
  }
  is_off <- is_worse_than_mean(y, predicted) && is_biased(y, predicted, 4)
  scale <- if (!is.null(outcome) && is_off) outcome else mending_scale(y, predicted)
  if (is.null(scale)) {
    return()
  }
  finding <- "The predictions are on another scale than {.arg y}: they fit {.code {scale}}."
  if (!is_packages_function(task)) {
    return(caution("scale", c(finding, i = "Make the predict function give the target's units.")))
  }
  fail(
    "scale",
    c(
      finding,
      i = "If the model was fitted to a transformed target, give {.arg y} on that scale. If it has a
           link, pass {.code type = \"response\"} to {.fn as_explainer}.",
      i = "To score them as they are, with a warning, give {.fn as_explainer} a
           {.arg predict_function} of your own."
    )
  )
}
