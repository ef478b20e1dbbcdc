#' The results that a call gives, with plain lists opened so that their names can be labels
#' @param first A list of the first argument, or `NULL` if every result was given by name.
#' @param others A list: the dots.
#' @param own A character vector: the caller's arguments, to suggest for a misspelt one.
#' @noRd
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
