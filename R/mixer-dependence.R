# Partial dependence at every row's own values, with all the rows as the background.

# Hand over each group's partial dependence.
# `use`: a `function(group, partial, rest)`. It gets a group's index, and centred matrices of rows
#   by outputs: the mean prediction given the group and, if wanted, what is left of the prediction
#   without that and without the mean given the other columns.
for_each_dependence <- function(mixer, shares, groups, wants_rest, use, progress) {
  centred <- function(values) values - rep(drop(shares %*% values), each = nrow(values))
  deliver <- function(group, partial, others = NULL, all = NULL) {
    use(group, centred(partial), if (wants_rest) centred(all - partial - others))
  }
  parts <- mixer$parts %||% list(mixer)
  is_countable <- function(part) {
    is_engines(part, groups) & !is.null(part$weights) & is.null(part$shifts)
  }
  is_counted <- Reduce(`&`, lapply(parts, is_countable))
  count <- function() {
    advance <- function(share) progress(share * mean(is_counted))
    count_dependence(parts, shares, groups, which(is_counted), wants_rest, deliver, advance)
    is_counted
  }
  if (any(is_counted)) {
    is_counted <- tryCatch(count(), modelparts_unreadable = function(error) logical(length(groups)))
  }
  if (!all(is_counted)) {
    advance <- function(share) progress(1 - (1 - share) * mean(!is_counted))
    average_grids(mixer, shares, groups, which(!is_counted), deliver, advance)
  }
}

# Have the engine count it, in time that is linear in the rows.
# `parts`: mixers whose predictions add up to the whole.
# `deliver`: a function of a group, and of the means given it, the others and all.
count_dependence <- function(parts, shares, groups, chosen, wants_rest, deliver, progress) {
  known <- as.list(c("group", if (wants_rest) c("others", "all")))
  total <- function(of_part) sum(vapply(parts, of_part, 1))
  steps <- total(function(part) part$shortcut$reading$size) * ceiling(length(shares) / 1000)
  size <- min(2^21 / (length(shares) * total(function(part) part$width)), 2^25 / steps) /
    length(known)
  for (at in chunks(length(chosen), ceiling(size))) {
    of_part <- function(part) {
      features <- group_features(part$shortcut, groups[chosen[at]])
      spec <- list(shares = shares, groups = features, known = known)
      threads <- part$predictor$threads
      found <- checked(.Call(wrap__partial_dependence, part$model, part$features, spec, threads))
      lapply(found, `%*%`, part$weights)
    }
    found <- matrix(Reduce(function(a, b) Map(`+`, a, b), lapply(parts, of_part)), length(known))
    for (place in seq_along(at)) {
      do.call(deliver, c(chosen[at[place]], found[, place]))
    }
    progress(max(at) / length(chosen))
  }
}

# Average each row's predictions with each distinct value, in both directions.
average_grids <- function(mixer, shares, groups, chosen, deliver, progress) {
  groups <- groups[chosen]
  n_rows <- length(shares)
  kinds_of <- function(columns) first_alike_rows(mixer$data, columns)
  donors <- lapply(groups, function(columns) unique(kinds_of(columns)))
  advice <- "Use fewer rows ({.arg N}) or {.arg variables}."
  check_mixed_rows(mixer, groups, n_rows * as.double(lengths(donors)), advice)
  own <- predict_mixed(mixer, seq_len(n_rows))
  open <- vector("list", length(groups))
  add <- function(group, rows, predicted) {
    sums <- open[[group]] %||% list(kinds = kinds_of(groups[[group]]), of_donor = 0, others = own)
    of_kind <- rowsum(shares, sums$kinds, reorder = FALSE)
    sums$of_donor <- sums$of_donor + unlist(lapply(predicted, crossprod, shares[rows]))
    sums$others[rows, ] <- unlist(lapply(predicted, `%*%`, of_kind))
    open[group] <<- list(if (max(rows) < n_rows) sums)
    if (max(rows) == n_rows) {
      partial <- take(matrix(sums$of_donor, ncol = ncol(own)), match(sums$kinds, donors[[group]]))
      deliver(chosen[group], partial, sums$others, own)
    }
  }
  for_each_grid(mixer, seq_len(n_rows), groups, donors, add, progress)
}
