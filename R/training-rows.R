# Looking for a task's rows among those that a fit keeps.

n_compared <- 200

# Rows that equal no training row are new. Others may equal one by chance, as often as the training
# rows equal each other. `x` and `trained` are containers, or `NULL`.
judge_rows <- function(x, trained) {
  columns <- shared_columns(x, trained)
  if (length(columns) == 0 || nrow(trained) == 0) {
    return(NA)
  }
  asked <- spread_rows(nrow(x), n_compared)
  controls <- spread_rows(nrow(trained), n_compared)
  is_asked <- seq_len(length(asked) + length(controls)) <= length(asked)
  search <- list(keys = integer(length(is_asked)), rows = seq_len(nrow(trained)), found = 0L)
  for (at in seq_along(columns)) {
    pooled <- get_column(trained, columns[at])
    own <- get_column(x, columns[at])[asked]
    comparable <- at_common_precision(own, pooled[controls])
    sought <- c(comparable(own), comparable(pooled[controls]))
    search <- narrowed(search, sought, comparable(pooled[search$rows]))
    if (!any(search$counts[is_asked] > 0)) {
      return(TRUE)
    }
    # A few columns often tell the rows apart.
    if (at >= 3 && mean(search$counts[!is_asked] > 1) < 0.1) break
  }
  judge_matches(search$counts[is_asked] > 0, search$counts[!is_asked] > 1)
}

# A function that makes two samples of a column comparable, though one may have been rounded.
at_common_precision <- function(one, other) {
  decimals <- function(x) {
    x <- utils::head(x[is.finite(x)], 30)
    Position(
      function(digits) all(abs(x - round(x, digits)) < 1e-12 * abs(x) + 1e-300),
      0:8,
      nomatch = 99
    ) -
      1
  }
  digits <- if (is.numeric(one) && is.numeric(other)) c(decimals(one), decimals(other))
  if (length(unique(digits)) < 2) coarse else function(x) coarse(round(x, min(digits)))
}

# `controls` show how often a new row would match.
judge_matches <- function(matches, controls, level = training_level) {
  counts <- lengths(list(matches, controls))
  n_found <- sum(matches) + sum(controls)
  p_value <- stats::phyper(sum(matches) - 1, counts[1], counts[2], n_found, lower.tail = FALSE)
  if (p_value < level) {
    FALSE
  } else if (mean(matches) < 0.5) {
    TRUE
  } else {
    NA
  }
}

training_level <- 0.01

# Some columns that two containers hold in the same form, with those of doubles first.
shared_columns <- function(x, trained) {
  names <- utils::head(intersect(colnames(x), colnames(trained)), 50)
  kind <- function(column) {
    is_plain <- is.atomic(column) && is.null(dim(column))
    if (is_plain) is.factor(column) || is.character(column) else NA
  }
  is_text <- function(data) {
    if (is.data.frame(data)) vapply(.subset(data, names), kind, NA) else is.character(data)
  }
  names <- names[rep_len((is_text(x) == is_text(trained)) %in% TRUE, length(names))]
  is_double <- if (is.data.frame(x)) vapply(.subset(x, names), is.double, NA) else TRUE
  c(names[is_double], names[!is_double])[seq_along(names)]
}

# Whether the rows are numbered as a part of larger data, from which no training row has their
# numbers. R numbers a repeat of row 7 as "7.1".
has_other_names <- function(task, record) {
  trained <- record[["names"]]
  names <- if (is.data.frame(task$data)) attr(task$data, "row.names") else rownames(task$data)
  numbers <- suppressWarnings(as.numeric(names))
  length(trained) > 0 &&
    length(names) > 0 &&
    isTRUE(max(numbers) > task$n_given) &&
    !anyNA(known <- suppressWarnings(as.numeric(trained))) &&
    !any(floor(numbers) %in% floor(known)) &&
    !has_same_run(task$y, record[["y"]])
}

# Whether the first classes are a run of those in training, whose rows dplyr may have numbered anew.
has_same_run <- function(y, trained) {
  changes <- function(y) as.raw(diff(match(y, unique(y))) != 0)
  is.factor(trained) &&
    length(grepRaw(changes(utils::head(y, 60)), changes(trained), fixed = TRUE)) > 0
}

# Numbers without their last digits, which scaling and summing change. Anything else as strings.
coarse <- function(values) {
  if (is.factor(values) || is.character(values)) {
    return(as.character(values))
  }
  # Sums that should be zero are first made so. The product then splits off the leading 30 bits.
  values <- (as.double(values) + 0.001) - 0.001
  spread <- values * (2^23 + 1)
  spread - (spread - values)
}

# A search, after one more column has been compared.
# `search`: a list: the `keys` of the rows that are sought, the pool's `rows` that equal one of them
#   so far, and the key `found` for each of those.
# `sought`, `pooled`: vectors: the column, in the rows that are sought and in those `rows`.
# Gives the search, with the `counts` of the pool's rows that equal each one sought.
narrowed <- function(search, sought, pooled) {
  n <- length(sought)
  pairs <- search$keys * n + match(sought, sought)
  keys <- match(pairs, pairs)
  found <- match(search$found * n + match(pooled, sought), pairs)
  is_found <- !is.na(found)
  list(
    keys = keys,
    rows = search$rows[is_found],
    found = found[is_found],
    counts = tabulate(found, n)[keys]
  )
}
