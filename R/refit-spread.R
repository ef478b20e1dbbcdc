# How far an importance from refits would move on new data.
#
# A spread is a list of `std_error`, `df` and `skew`, each with a value for every variable.

#' The spread of a sum of parts, with Satterthwaite's degrees of freedom
#' @param spreads A list of spreads.
#' @param power A number: 2 adds variances, and 1 standard errors, which holds for any correlation.
#' @noRd
add_spreads <- function(spreads, power = 2) {
  field <- function(name) do.call(cbind, lapply(spreads, `[[`, name))
  parts <- field("std_error")^power
  total <- rowSums(parts)
  shares <- parts / total
  # A part that does not vary has neither degrees of freedom nor a skew.
  summed <- function(x) rowSums(replace(x, which(parts == 0), 0))
  list(
    std_error = total^(1 / power),
    df = 1 / summed(shares^2 / field("df")),
    skew = summed(shares^(3 / power) * field("skew"))
  )
}

#' A spread that is a multiple of the variance between refits
#' @param values A matrix of variables by refits.
#' @param multiple,df Numbers.
#' @noRd
spread_between <- function(values, multiple, df) {
  std_error <- sqrt(multiple * apply(values, 1, stats::var))
  list(std_error = std_error, df = rep(df, nrow(values)), skew = numeric(nrow(values)))
}

#' The statistics of a result from refits
#' @param variable A character vector.
#' @param importance A numeric vector.
#' @param null A number: the importance of a useless variable.
#' @param spread A spread, or `NULL`.
#' @noRd
refit_statistics <- function(variable, importance, null, spread) {
  statistics <- new_frame(variable = variable, importance = importance)
  if (is.null(spread)) {
    return(statistics)
  }
  # An importance is about the square of a fitted effect, so a low estimate has a low error too.
  of_square <- pmin(spread$std_error / abs(importance - null), 0.3, na.rm = TRUE)
  spread$skew <- ifelse(abs(spread$skew) > of_square, spread$skew, of_square)
  cbind(statistics, lapply(spread, unname))
}

#' How many test sets a tested row is in, on average over the sets' rows
#' @param sets A list of test rows.
#' @noRd
times_tested <- function(sets) {
  counts <- tabulate(unlist(sets))
  sum(counts^2) / sum(counts)
}

#' Why the test rows are too few for an interval, or `NULL`
#' @param study A study.
#' @param sets A list of test rows.
#' @noRd
why_too_few_tested <- function(study, sets) {
  rows <- unique(unlist(sets))
  rows <- if (is.null(study$weights)) rows else rows[study$weights[rows] > 0]
  units <- row_units(study)[rows]
  kinds <- if (study$n_classes == 2 || !rlang::is_bare_numeric(study$y)) row_kinds(study$y)[rows]
  if (inherits(study$y, "Surv")) {
    kinds <- replace(rep(1, length(rows)), unclass(study$y)[rows, ncol(study$y)] == 0, NA)
  }
  n_rarest <- if (is.null(kinds)) Inf else min(vapply(split(units, kinds), count_clusters, 1))
  why_too_few(count_clusters(units), n_rarest, unit_name(study))
}

#' The size of the test sets over that of the training sets
#' @param sets A list of test rows.
#' @param study A study.
#' @noRd
test_to_train <- function(sets, study) {
  mean(lengths(sets)) / (nrow(study$data) - mean(lengths(sets)))
}
