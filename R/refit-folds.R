# How rows are dealt out and shuffled. A cluster always stays whole.

# Each row's unit, from 1: its cluster, or else the row itself.
row_units <- function(study) {
  if (is.null(study$cluster)) {
    seq_len(nrow(study$data))
  } else {
    match(study$cluster, unique(study$cluster))
  }
}

# What a study's units are called.
unit_name <- function(study) if (is.null(study$cluster)) "rows" else "clusters"

# Each row's class or event status as a code from 1, or `NULL` if the target has no classes.
row_kinds <- function(y) {
  kind <- if (inherits(y, "Surv")) {
    unclass(y)[, ncol(y)]
  } else if (is.null(dim(y)) && is.atomic(y)) {
    y
  }
  if (is_class_like(kind) || length(unique(kind)) %in% 2:10) match(kind, unique(kind))
}

# A random order of the units in which classes are spread evenly.
# `units`: an integer vector from `row_units()`.
dealt_units <- function(y, units, stratify) {
  dealt <- sample.int(max(units))
  kinds <- if (stratify) row_kinds(y)
  if (is.null(kinds)) {
    return(dealt)
  }
  # A cluster counts as the rarest class in it.
  rarest_first <- order(tabulate(kinds)[kinds])
  dealt[order(kinds[rarest_first][match(dealt, units[rarest_first])])]
}

# The rows of a stratified share of the units or, for a share of 0, all rows.
# `units`: an integer vector from `row_units()`.
holdout_rows <- function(y, units, share) {
  dealt <- dealt_units(y, units, stratify = TRUE)
  which(share == 0 | units %in% dealt[diff(floor(share * seq(0, length(dealt)))) > 0])
}

# A random order of the rows, in which clusters of one size trade places as wholes.
shuffled_rows <- function(study) {
  if (is.null(study$cluster)) {
    return(sample.int(nrow(study$data)))
  }
  units <- row_units(study)
  sizes <- tabulate(units)[units]
  replace(units, order(sizes, units), order(sizes, sample.int(max(units))[units]))
}

# A shuffle within the training rows and within the test rows, so that each keeps its levels.
blinding_rows <- function(n_rows, train, test, refit) {
  # The copies of a row in a bootstrap sample stay alike, as they would in any useless column.
  train <- unique(train)
  # The fit must start from the same draws as the full one, and these must differ from them.
  seed <- without_draws(sample.int(.Machine$integer.max, 1), refit$seed)
  replace(seq_len(n_rows), c(train, test), without_draws(c(sample(train), sample(test)), seed))
}

# Refuse refits that are too many, or whose results could not all be held.
check_refits <- function(study, n_refits, n_groups, other_bytes = 0) {
  advice <- function(arguments) cli::format_inline("Use fewer {.or {.arg {arguments}}}.")
  # Without importances, each variable takes refits of its own.
  counts <- c(intersect(c("folds", "repeats", "refits"), study$own), if (n_groups == 0) "variables")
  check_limit(n_refits, "rounds", "refits", advice(counts))
  sizes <- union(counts, if (!isTRUE(study[["measure"]] != "permutation")) "variables")
  # What is kept of a refit, and of each of its importances.
  check_memory(n_refits * (5000 + 150 * n_groups) + other_bytes, study$data, advice(sizes))
}
