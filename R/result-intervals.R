# From an estimate's spread to its interval and its test.

# Below these counts, simulated intervals cover too rarely however they are widened.
least_units <- 20
least_rarest <- 15

# The line that says why so few rows give no intervals, or `NULL` if they are enough.
# `n_rarest`: those of the rarest class or with an event, if the loss rests on them.
why_too_few <- function(n_units, n_rarest = Inf, unit = "rows") {
  line <- "No intervals or p-values: they need %d %s, but these count as %d."
  if (n_units < least_units) {
    sprintf(line, least_units, unit, as.integer(n_units))
  } else if (n_rarest < least_rarest) {
    sprintf(line, least_rarest, paste(unit, "of each class or with an event"), as.integer(n_rarest))
  }
}

# The number of clusters, or fewer if some outweigh the rest. Influences are centred, so a cluster
# that makes up much of the data shows little of its error.
count_clusters <- function(cluster) {
  sizes <- tabulate(match(cluster, unique(cluster)))
  if (length(cluster) == 0) 0 else min(length(sizes), floor(1.5 * sum(sizes)^2 / sum(sizes^2)))
}

# The spreads of some estimates.
# `influences`: each row's share of the error, with a column for each.
# Gives a list of vectors: `std_error`, `df` and `skew`.
spread_of <- function(influences, cluster = NULL) {
  sums <- if (is.null(cluster)) influences else rowsum(influences, cluster)
  # Influences are centred on the estimate, and not on the truth.
  sums <- sums * sqrt(nrow(sums) / (nrow(sums) - 1))
  checked(.Call(wrap__spreads_of_sums, t(sums)))[c("std_error", "df", "skew")]
}

# Student's intervals and one-sided tests, widened on the side to which the influences are skewed.
# `skew`: a numeric vector, or `NULL` if the errors do not come from influences.
# `n_rows`: the rows that were scored, or `Inf` if that is not known.
t_inference <- function(estimate, std_error, df, skew, null, level, n_rows = Inf) {
  # The first term is Edgeworth's, enlarged. The second was set by simulation: a sample that lacks
  # the largest values of a heavy tail also understates its skew.
  bend <- function(skew) (1.5 * pmax(skew, 0) + 10 * pmax(skew, 0)^3) / 6
  # Such values would nearly always raise an importance, and show only as few degrees of freedom.
  stretch <- if (is.null(skew)) 1 else 1 + (7 + 800 / n_rows) / df
  skew <- skew %||% 0
  quantile <- stats::qt(0.5 + level / 2, df)
  margin <- function(bend) std_error * (quantile + bend * (2 * quantile^2 + 1))
  below <- bend(-skew)
  # This inverts the lower margin, so that the test agrees with the interval.
  excess <- (estimate - null) / std_error - below
  statistic <- 2 * excess / (1 + sqrt(1 + 8 * below * pmax(excess, 0)))
  p_value <- stats::pt(statistic, df, lower.tail = FALSE)
  list(
    conf_low = estimate - margin(below),
    conf_high = estimate + stretch * margin(bend(skew)),
    p_value = ifelse(std_error == 0 & !is.na(df), as.double(estimate <= null), p_value)
  )
}
