# Subsetting and joining results.

#' @export
`[.modelparts` <- function(x, ...) {
  table <- plain_frame(x)[...]
  if (is.data.frame(table) && all(names(x) %in% names(table))) like_result(table, x) else table
}

#' @export
`[.modelparts_list` <- function(x, ...) structure(NextMethod(), class = class(x))

#' @export
# nolint next: object_name_linter.
rbind.modelparts <- function(..., deparse.level = 1) {
  parts <- Filter(Negate(is.null), list(...))
  if (!all(vapply(parts, is_result, NA))) {
    return(do.call(rbind, lapply(parts, function(x) if (is.data.frame(x)) plain_frame(x) else x)))
  }
  pieces <- rename_repeats(unlist(lapply(parts, split_result), recursive = FALSE))
  table <- do.call(rbind, lapply(unname(pieces), function(piece) plain_frame(piece$table)))
  row.names(table) <- NULL
  table <- like_result(table, parts[[1]])
  attr(table, "details") <- lapply(unname(pieces), `[[`, "details")
  table
}

#' @export
as.data.frame.modelparts_list <- function(x, ...) do.call(rbind, unname(unclass(x)))

# A table with the class and the attributes of a result.
like_result <- function(table, result) {
  kept <- setdiff(names(attributes(result)), c("names", "row.names"))
  attributes(table)[kept] <- attributes(result)[kept]
  table
}

# A result with only some of its variables, or as it is for `NULL`.
with_variables <- function(x, variables) {
  if (is.null(variables)) {
    return(x)
  }
  is_list <- inherits(x, "modelparts_list")
  tables <- if (is_list) unclass(x) else list(x)
  if (!all(vapply(tables, function(one) is.data.frame(one) && "variable" %in% names(one), NA))) {
    fail(
      "argument",
      c(
        "{.arg variables} cannot be used to print this kind of result.",
        i = "Use {.arg max_vars}, or take rows of {.code tidy(x)}."
      )
    )
  }
  kept <- c(named_variables(tables, variables), reserved_names)
  tables <- lapply(tables, function(one) one[one$variable %in% kept, , drop = FALSE])
  if (is_list) structure(tables, class = class(x)) else tables[[1]]
}

# The names that `variables` picks among those of some tables.
named_variables <- function(tables, variables) {
  names <- setdiff(unlist(lapply(tables, `[[`, "variable")), c(reserved_names, NA))
  at <- match_columns(variables, names, "variables", "the result")
  if (length(at) == 0) {
    fail("variables", "{.arg variables} must name at least one variable.")
  }
  names[at]
}

# Dots that go on to another package's method, which would ignore any argument that is like ours.
check_foreign_dots <- function(dots, own = names(formals(rlang::caller_fn()))) {
  check_dots(dots[grepl("^(max_|var|lab)", rlang::names2(dots))], own = own)
}
