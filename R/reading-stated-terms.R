# Reading the sum that `engine_terms()` is given.

# Gives each term as a named list of its factors.
check_terms <- function(terms) {
  if (!is.list(terms) || length(terms) == 0) {
    fail_argument(terms, "terms", "a list with at least one term")
  }
  is_factor <- function(x) is.function(x) || is.numeric(x) && (length(x) == 1 || rlang::is_named(x))
  lapply(seq_along(terms), function(at) {
    factors <- if (is.list(terms[[at]])) terms[[at]] else terms[at]
    if (!rlang::is_named(factors) || !all(vapply(factors, is_factor, NA))) {
      fail(
        "argument",
        "Element {at} of {.arg terms} must be a number, a number for each level, or a function,
         under the name of a column. Or it must be a list of those."
      )
    }
    factors
  })
}

# What one factor of a term makes of its column.
factor_values <- function(factor, values, name) {
  if (is.function(factor)) {
    as_feature(try_or(
      factor(values),
      unreadable("its term for ", quoted(name), " fails on these data")
    ))
  } else if (is_class_like(values) && rlang::is_named(factor) || length(factor) > 1) {
    unname(factor)[as_feature(as.character(values), names(factor))]
  } else {
    factor * as.double(as_strict_feature(values, NULL))
  }
}

read_stated_terms <- function(terms, intercept, link, data) {
  factors <- unlist(terms, recursive = FALSE)
  inputs <- named_inputs(names(factors), data)
  inputs$is_column[] <- FALSE
  convert <- function(values, at) factor_values(factors[[at]], values, names(factors)[at])
  widths <- vapply(Map(convert, inputs$evaluate(data), seq_along(factors)), NCOL, 1L)
  n_outputs <- max(widths, length(intercept))
  if (!all(widths %in% c(1, n_outputs))) {
    fail("argument", "Each of the {.arg terms} must give one column, or {n_outputs}.")
  }
  before <- cumsum(widths) - widths
  of_term <- function(members) {
    lapply(seq_len(n_outputs), function(output) {
      features <- before[members] + pmin(output, widths[members])
      linear_term(as.integer(features), as.double(seq_len(n_outputs) == output))
    })
  }
  members <- split(seq_along(factors), rep.int(seq_along(terms), lengths(terms)))
  encode <- function(data) {
    engine_table(Map(convert, inputs$evaluate(data), seq_along(factors)), nrow(data))
  }
  sum <- list(
    terms = unlist(lapply(members, of_term), FALSE, FALSE),
    constant = rep_len(as.double(intercept), n_outputs),
    encoding = replace(input_encoding(inputs, convert, widths), "encode", list(encode)),
    n_levels = integer(sum(widths))
  )
  read_sum(sum, link)
}
