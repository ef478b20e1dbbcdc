#' @export
print.modelparts <- function(x, digits = NULL, ...) {
  is_table <- is_permutation_table(x)
  if (
    !all(c("variable", "label") %in% names(x)) ||
      nrow(x) == 0 ||
      is_table && !any(x$permutation == 0)
  ) {
    print(plain_frame(x), digits = digits, ...)
    return(invisible(x))
  }
  pieces <- split_result(x)
  for (at in seq_along(pieces)) {
    details <- pieces[[at]]$details
    writeLines(c(
      if (at > 1) "",
      paste0(details$label, ": ", axis_title(details)),
      details$method,
      details$remark,
      if (!is_table) details$withheld
    ))
    print_rows(printed_table(pieces[[at]]$table), digits %||% if (!is_table) 4, ...)
  }
  invisible(x)
}

#' Print a table without its row names, and with p-values as such
#' @param table A data frame.
#' @param digits A count, or `NULL`.
#' @param ... Further arguments of `print()`.
#' @noRd
print_rows <- function(table, digits, ...) {
  if (is.numeric(table[["p_value"]])) {
    table$p_value <- vapply(table$p_value, format.pval, "", digits = 2)
  }
  print(table, digits = digits, ..., row.names = FALSE)
}

#' @param table A piece's table.
#' @noRd
printed_table <- function(table) {
  if (!is_permutation_table(table)) {
    return(Filter(function(column) !all(is.na(column)), table[names(table) != "label"]))
  }
  means <- table[table$permutation == 0, ]
  new_frame(variable = means$variable, mean_dropout_loss = means$dropout_loss)
}

#' @export
print.modelparts_list <- function(x, ...) {
  print(as.data.frame(x), ...)
  invisible(x)
}

#' @export
print.modelparts_summary <- function(x, digits = 4, ...) {
  print_rows(plain_frame(x), digits, ...)
  writeLines(attr(x, "notes") %||% character())
  invisible(x)
}

#' What a piece's values are
#' @param details A piece's details.
#' @noRd
axis_title <- function(details) {
  switch(
    details$type %||% "other",
    raw = paste(details$title, "after permutation"),
    difference = paste0(details$title, ", difference from the full model"),
    ratio = paste0(details$title, ", ratio to the full model"),
    other = details$title
  )
}
