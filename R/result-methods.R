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
