# The arguments that all plot methods share.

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

# Results, named by any `label`.
labelled_results <- function(results, label) {
  if (is.null(label)) {
    results
  } else {
    stats::setNames(results, check_plot_label(label, length(results)))
  }
}

check_plot_label <- function(label, n_results = 1) {
  if (!is.character(label) || length(label) != n_results || anyNA(label) || !all(nzchar(label))) {
    expected <- if (n_results == 1) "a string" else paste(n_results, "strings, one for each result")
    fail_argument(label, "label", expected)
  }
  unname(label)
}

check_max_vars <- function(max_vars, default = 20) {
  if (is.null(max_vars)) default else check_count(max_vars)
}

# The variables to draw: the user's in their order, or else the first of the `ranking`.
# `ranking`: positions among the `names`, strongest first.
# `default`: the most to draw of those.
# Gives a list of their positions `at`, their `names`, and the `limit` if the choice was ours.
choose_variables <- function(names, ranking, variables, max_vars, default = 20) {
  if (is.null(variables)) {
    limit <- check_max_vars(max_vars, default)
    at <- utils::head(ranking, limit)
    return(list(at = at, names = names[at], limit = limit))
  }
  at <- unique(match_columns(variables, names, "variables", "the result"))
  if (length(at) == 0) {
    fail("variables", "{.arg variables} must name at least one variable.")
  }
  at <- utils::head(at, check_max_vars(max_vars, Inf))
  list(at = at, names = names[at])
}
