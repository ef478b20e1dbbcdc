# A default size gives way to the limits. A size that the user has stated never does.

least_default_size <- 10

# The result of `run(size)` or, if a limit refuses a default, of the largest round size that fits.
# `check`: a function of a size that refuses what `run` would on either back end, and does no work.
# `arg`, `what`: the argument that states the size, and what it counts.
run_within_limits <- function(
  size,
  is_default,
  run,
  check,
  arg = "N",
  what = "rows",
  least = least_default_size
) {
  if (!is_default) {
    return(run(size))
  }
  fits <- function(size) is.null(rlang::catch_cnd(check(size), "modelparts_error_limit"))
  tryCatch(run(size), modelparts_error_limit = function(error) {
    fitted <- if (!fits(size)) last_that_fits(round_sizes(least, size), fits)
    if (is.null(fitted)) {
      stop(error)
    }
    note(
      "size",
      sprintf("Using %s %s (`%s`), not %s, ", counted(fitted), what, arg, counted(size)),
      "to stay within the limits on size."
    )
    run(fitted)
  })
}

# The same where the work comes later: the size to use.
size_within_limits <- function(size, is_default, check, ...) {
  checked_size <- function(size) {
    check(size)
    size
  }
  run_within_limits(size, is_default, checked_size, check, ...)
}

# The ascending numbers of two significant digits from `least` to below `size`.
round_sizes <- function(least, size) {
  sizes <- as.vector(outer(10:99, 10^(0:6)))
  sizes[sizes >= least & sizes < size]
}

# By bisection, the last of some ascending sizes that fits, or `NULL`.
last_that_fits <- function(sizes, fits) {
  if (length(sizes) == 0) {
    return(NULL)
  }
  middle <- ceiling(length(sizes) / 2)
  if (fits(sizes[middle])) {
    last_that_fits(sizes[-seq_len(middle)], fits) %||% sizes[middle]
  } else {
    last_that_fits(sizes[seq_len(middle - 1)], fits)
  }
}
