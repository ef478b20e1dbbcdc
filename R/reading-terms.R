# Models that are sums of products of features.
#
# A sum is a list: its `terms`, its `constant` for each output, the `encoding` of its features, and
# the `n_levels` of each, which is 0 for a number.

# `coefficients`: for each output in turn, one for each combination of the features' levels.
linear_term <- function(features, coefficients) {
  list(features = features, coefficients = coefficients)
}

# A sum in the form that the engine takes.
terms_spec <- function(sum) {
  list(
    features = lapply(sum$terms, `[[`, "features"),
    coefficients = lapply(sum$terms, `[[`, "coefficients"),
    n_levels = sum$n_levels
  )
}

read_sum <- function(sum, link, ...) {
  spec <- c(terms_spec(sum), list(offsets = sum$constant, link = link))
  products <- spec$features[lengths(spec$features) > 1]
  new_reading(checked(.Call(wrap__read_terms, spec)), sum$encoding, products = products, ...)
}

# The reading of ordered classes that cut up a latent variable.
read_ordered <- function(sum, cuts, distribution, ...) {
  signs <- c(rep.int(-1, length(cuts)), 0)
  sum$terms <- lapply(sum$terms, function(term) {
    linear_term(term$features, rep(signs, each = length(term$coefficients)) * term$coefficients)
  })
  sum$constant <- c(cuts - sum$constant, 0)
  read_sum(sum, paste0("ordered_", distribution), ...)
}

# Add sums up. Each keeps its own features.
join_sums <- function(sums) {
  n_levels <- lapply(sums, `[[`, "n_levels")
  shifted <- function(sum, shift) {
    lapply(sum$terms, function(term) linear_term(term$features + shift, term$coefficients))
  }
  shifts <- cumsum(lengths(n_levels)) - lengths(n_levels)
  list(
    terms = unlist(Map(shifted, sums, shifts), recursive = FALSE, use.names = FALSE),
    constant = Reduce(`+`, lapply(sums, `[[`, "constant")),
    encoding = join_encodings(lapply(sums, `[[`, "encoding")),
    n_levels = unlist(n_levels, use.names = FALSE)
  )
}

# The encoding that gives the features of several, side by side.
join_encodings <- function(encodings) {
  encode <- function(data) {
    blocks <- lapply(encodings, function(encoding) encoding$encode(data)$blocks)
    engine_table(unlist(blocks, recursive = FALSE, use.names = FALSE), nrow(data))
  }
  joined <- function(field) unlist(lapply(encodings, `[[`, field), use.names = FALSE)
  list(
    encode = encode,
    source = joined("source"),
    is_column = joined("is_column"),
    features = joined("features"),
    mixed = unique(joined("mixed"))
  )
}

# Signal `unreadable()` unless a call asks for a prediction for each row of a data frame.
# `arguments`: a named list: those of `predict()`.
check_whole_frame <- function(data, arguments) {
  if (!is.data.frame(data) || !identical(arguments$na.action %||% stats::na.pass, stats::na.pass)) {
    unreadable("predict() gets no data frame, or is told to leave out some rows")
  }
}
