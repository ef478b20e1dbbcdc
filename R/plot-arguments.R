# The results that a call gives, with plain lists opened so that their names can be labels.
# `first`: a list of the first argument, or `NULL` if every result was given by name.
# `own`: the caller's arguments, to suggest for a misspelt one.
gather_results <- function(first, others, own = names(formals(rlang::caller_fn()))) {
  check_dots(Filter(is_option, others), own = own)
  open <- function(results) {
    parts <- lapply(seq_along(results), function(at) {
      x <- results[[at]]
      if (rlang::is_bare_list(x) && length(x) > 0) open(x) else results[at]
    })
    do.call(c, parts)
  }
  open(c(first, others))
}
