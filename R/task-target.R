# Check a target against the data, and return it as a vector unless it has several columns.
check_target <- function(y, n_rows) {
  if (is.null(y)) {
    return(NULL)
  }
  y <- as_plain_numbers(y)
  if (NCOL(y) == 1 && !is.null(dim(y))) {
    y <- if (is.data.frame(y)) y[[1]] else as.vector(y)
  }
  if (NROW(y) != n_rows) {
    fail(
      "target",
      c(
        "{.arg y} has {NROW(y)} value{?s}, but the data have {n_rows} rows.",
        i = "Give one value of the target for each row."
      )
    )
  }
  y
}

# Check case weights, and return them as doubles.
check_weights <- function(weights, n_rows) {
  if (is.null(weights)) {
    return(NULL)
  }
  weights <- as_plain_numbers(weights)
  weights <- unclass(if (is.data.frame(weights) && ncol(weights) == 1) weights[[1]] else weights)
  if (!is.numeric(weights) || !is.null(levels(weights)) || length(weights) != n_rows) {
    fail_argument(weights, "weights", paste("a numeric vector of length", n_rows))
  }
  if (!all(is.finite(weights) & weights >= 0) || sum(weights > 0) < 2) {
    fail(
      "argument",
      "{.arg weights} must be finite and not negative, and at least two must be positive."
    )
  }
  as.double(weights)
}

# Check the rows' clusters, and return them as codes from 1.
check_cluster <- function(cluster, n_rows) {
  if (is.null(cluster)) {
    return(NULL)
  }
  cluster <- if (is.data.frame(cluster) && ncol(cluster) == 1) cluster[[1]] else cluster
  # As doubles, large identifiers could lose their last digits.
  cluster <- if (inherits(cluster, "integer64")) as.character(cluster) else cluster
  if (!is.atomic(cluster) || length(cluster) != n_rows || anyNA(cluster)) {
    fail_argument(cluster, "cluster", paste("a column's name, or", n_rows, "values without a gap"))
  }
  match(cluster, unique(cluster))
}

# Check the positive class, and return it as a string.
check_positive <- function(positive) {
  if (!is.null(positive) && !(is.atomic(positive) && length(positive) == 1 && !is.na(positive))) {
    fail_argument(positive, "positive", "one value of the target")
  }
  if (!is.null(positive)) as.character(positive)
}

# The rows whose target is missing.
missing_targets <- function(y) {
  if (is.null(dim(y))) which(is.na(y)) else which(!stats::complete.cases(unclass(y)))
}

# The target as the engine takes it: numbers, class indices from 0, or times and events.
code_target <- function(task, layout, losses) {
  y <- task$y
  coded <- switch(
    if (is.null(y)) "free" else layout$scale,
    number = list(y = as.double(y)),
    class = list(y = class_codes(y, layout$values)),
    survival = survival_target(task, if (layout$width > 1) task$model_call$arguments$times),
    free = list(y = numeric(NROW(y %||% task$data)))
  )
  for (loss in losses) {
    check_target_range(coded$y, loss)
  }
  c(coded, list(weights = task$weights))
}

check_target_range <- function(y, loss) {
  if (!is.null(loss$fun) || loss$needs != "number") {
    return()
  }
  power <- switch(
    loss$name,
    poisson_deviance = 1,
    gamma_deviance = 2,
    tweedie_deviance = loss$parameter,
    0
  )
  is_allowed <- if (power == 0) is.finite(y) else is.finite(y) & (y > 0 | power < 2 & y == 0)
  if (!all(is_allowed)) {
    needs <- if (power == 0) {
      "finite"
    } else if (power < 2) {
      "finite and not negative"
    } else {
      "finite and positive"
    }
    message <- paste(
      "For {loss$title}, {.arg y} must be",
      needs,
      "but holds {.val {y[!is_allowed][1]}}."
    )
    fail("target", message)
  }
}

# The columns that equal the target.
target_columns <- function(task) {
  y <- task$y
  if (!is.atomic(y) || !is.null(dim(y))) {
    return(integer())
  }
  plain <- function(values) if (is.factor(values)) as.character(values) else unclass(values)
  equals <- function(values, y) {
    is.atomic(values) && length(values) == length(y) && isTRUE(all(plain(values) == y))
  }
  y <- plain(y)
  starts_alike <- if (is.data.frame(task$data)) {
    first <- function(x) if (is.factor(x)) levels(x)[.subset(x, 1)] else .subset(x, 1)
    vapply(task$data, function(column) equals(first(column), y[1]), NA)
  } else {
    task$data[1, ] == y[1]
  }
  Filter(function(column) equals(get_column(task$data, column), y), which(unname(starts_alike)))
}

# A binomial model's successes and failures as shares, weighted by the trials.
# Gives a list of the `y` and the `weights`, and the `type` if they were counts.
as_shares <- function(y, weights, adapter) {
  if (!isTRUE(adapter$is_binomial) || NCOL(y) != 2 || inherits(y, "Surv")) {
    return(list(y = y, weights = weights))
  }
  counts <- as.matrix(y)
  trials <- unname(rowSums(counts))
  weights <- replace(trials, is.na(trials), 0) * (weights %||% 1)
  successes <- unname(counts[, adapter$success_column %||% 1])
  list(y = successes / trials, weights = weights, type = "regression")
}

# A survival target as the engine takes it.
# `times`: those of the predicted curves, or `NULL`.
survival_target <- function(task, times) {
  y <- unclass(task$y)
  target <- list(
    y = y[, ncol(y) - 1],
    events = y[, ncol(y)],
    starts = if (ncol(y) == 3) y[, 1],
    strata = if (!is.null(task$strata)) match(task$strata, unique(task$strata))
  )
  if (is.null(times)) {
    return(target)
  }
  # Kaplan and Meier's estimate of staying uncensored. At a tie, the event comes first.
  weights <- task$weights %||% rep(1, nrow(y))
  distinct <- sort(unique(target$y))
  total <- function(weights) drop(rowsum(weights, match(target$y, distinct)))
  at_risk <- rev(cumsum(rev(total(weights)))) - total(weights * target$events)
  uncensored <- c(1, cumprod(1 - ifelse(at_risk > 0, total(weights * !target$events) / at_risk, 0)))
  c(
    target,
    list(
      times = times,
      censoring = uncensored[match(target$y, distinct)],
      censoring_at = uncensored[findInterval(times, distinct) + 1]
    )
  )
}

# An explainer's target as the user gave it, though DALEX's functions get it on the model's scale.
given_target <- function(explainer) {
  scaled <- explainer[["scaled"]]
  # The user may have put in another target since.
  if (identical(scaled$y, explainer[["y"]])) scaled$given else explainer[["y"]]
}
