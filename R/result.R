# Every importance result is a data frame of class `modelparts` with a `label` column. Its attribute
# `details` is a list with an element for each label:
#
# * `label`, `title`: the model, and what was measured.
# * `statistics`: a data frame of `variable`, `importance`, `std_error` and, if a test other than
#   Student's was used, `p_value`.
# * `df`, `null`: the degrees of freedom, and the importance of a useless variable.
# * `rounds`, `boxes`: for a result that is not a permutation table, a matrix of variables by
#   repeats, and a line that says what those are.
# * `type`, `direction`: for a permutation table.
# * `method`, `error`: lines that say how the result, and its standard errors, came about.
#
# Saved results must stay readable: if this layout changes, raise `result_format` and migrate the
# older ones in `details_of()`.

result_format <- 1L

#' A result that is not a permutation table
#' @param label,title,method Strings.
#' @param statistics A data frame of `variable` and `importance`, and any of the other statistics.
#' @param df,null Numbers.
#' @param ... Further details.
#' @noRd
new_result <- function(label, title, method, statistics, df = NaN, null = 0, ...) {
  statistics$std_error <- statistics[["std_error"]] %||% NA_real_
  details <- list(
    label = label,
    title = title,
    method = method,
    statistics = statistics,
    df = df,
    null = null,
    ...
  )
  table <- summarise_details(details)
  table$label <- label
  structure(
    table,
    class = c("modelparts", "data.frame"),
    format = result_format,
    details = list(details)
  )
}

#' A result's details
#' @param x A result, of this package or of DALEX.
#' @noRd
details_of <- function(x) {
  if (isTRUE(attr(x, "format") > result_format)) {
    fail(
      "format",
      "This result was saved by a later version of modelparts. Please update the package."
    )
  }
  attr(x, "details", exact = TRUE)
}

#' @param x A data frame.
#' @noRd
is_permutation_table <- function(x) {
  all(c("variable", "permutation", "dropout_loss", "label") %in% names(x))
}

#' @param x A data frame.
#' @noRd
plain_frame <- function(x) {
  structure(.subset(x, seq_along(x)), class = "data.frame", row.names = .row_names_info(x, 0L))
}

#' A table with the class and the attributes of a result
#' @param table A data frame.
#' @param result A result.
#' @noRd
like_result <- function(table, result) {
  kept <- setdiff(names(attributes(result)), c("names", "row.names"))
  attributes(table)[kept] <- attributes(result)[kept]
  table
}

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
