#' Print importance results
#'
#' Long output is cut short, and a line then says how much is left out. Where there are more than
#' `max_vars` variables, the strongest are shown, and come first.
#'
#' @param x An importance result, a list or a summary of them, or the result of
#'   [compare_importance()] or [correlated_groups()].
#' @param digits A whole number: the digits to show.
#' @param ... Further arguments of [print.data.frame()].
#' @param max_vars A whole number: the most variables to show for each result or group. `Inf` shows
#'   all.
#' @param n A whole number: the most results, such as subgroups, or groups of columns to show. `Inf`
#'   shows all.
#' @return `x`, invisibly.
#' @export
#' @examples
#' explainer <- as_explainer(lm(mpg ~ ., mtcars), mtcars, "mpg")
#' print(model_parts(explainer, seed = 1), max_vars = 3)
print.modelparts <- function(x, digits = NULL, ..., max_vars = 30, n = 10) {
  check_count(max_vars)
  is_table <- is_permutation_table(x)
  if (!is_whole_result(x)) {
    print(plain_frame(x), digits = digits, ...)
    return(invisible(x))
  }
  labels <- unique(x$label)
  pieces <- split_result(x[x$label %in% utils::head(labels, check_count(n)), ])
  for (at in seq_along(pieces)) {
    details <- pieces[[at]]$details
    writeLines(c(
      if (at > 1) "",
      piece_heading(details),
      details$method,
      details$remark,
      if (!is_table) details[["withheld"]] %||% details[["caveat"]]
    ))
    table <- strongest_rows(printed_table(pieces[[at]]$table), details$statistics, max_vars)
    print_rows(with_display_names(table, details[["labels"]]), digits %||% if (!is_table) 4, ...)
    write_omitted(nrow(details$statistics) - max_vars, "variable", "max_vars")
  }
  write_omitted(length(labels) - n, "result", "n")
  invisible(x)
}

# A piece's label and what its values are.
piece_heading <- function(details) {
  size <- details[["n_subgroup"]]
  paste0(
    details$label,
    if (!is.null(size)) paste0(" (", counted(size), " rows)"),
    ": ",
    axis_title(details)
  )
}

# Say how much was left out, if anything, and how to see it.
# `noun`, `arg`: what was left out, and the argument that limits it.
write_omitted <- function(count, noun, arg) {
  if (count > 0) {
    noun <- paste0(noun, if (count > 1) "s")
    writeLines(sprintf(
      "... and %s more %s: print(x, %s = Inf) shows all.",
      counted(count),
      noun,
      arg
    ))
  }
}

# A printed table or, if it is too long, its strongest variables between its reference rows.
# `table`, `statistics`: data frames with a `variable`. The second has its `importance`.
strongest_rows <- function(table, statistics, max_vars) {
  if (nrow(statistics) <= max_vars) {
    return(table)
  }
  strongest <- statistics$variable[order(-statistics$importance)[seq_len(max_vars)]]
  rows <- match(c(reserved_names[1], strongest, reserved_names[2]), table$variable)
  table[rows[!is.na(rows)], , drop = FALSE]
}

# Print a table without its row names, and with p-values as such.
print_rows <- function(table, digits, ...) {
  if (is.numeric(table[["p_value"]])) {
    table$p_value <- format_p_values(table$p_value)
  }
  # One large number must not turn its column into powers of ten.
  rlang::local_options(scipen = max(getOption("scipen"), 4))
  print(table, digits = digits, ..., row.names = FALSE)
}

printed_table <- function(table) {
  if (!is_permutation_table(table)) {
    return(Filter(function(column) !all(is.na(column)), table[names(table) != "label"]))
  }
  means <- table[table$permutation == 0, ]
  new_frame(variable = means$variable, mean_dropout_loss = means$dropout_loss)
}

#' @rdname print.modelparts
#' @export
print.modelparts_list <- function(x, ..., n = 10) {
  print(as.data.frame(x[seq_len(min(length(x), check_count(n)))]), ..., n = n)
  write_omitted(length(x) - n, "result", "n")
  invisible(x)
}

#' @rdname print.modelparts
#' @export
print.modelparts_summary <- function(x, digits = 4, ..., max_vars = 30, n = 10) {
  table <- shown_summary(x)
  labels <- table[["label"]] %||% character(nrow(table))
  result <- match(labels, unique(labels))
  is_listed <- result <= check_count(n)
  is_shown <- is_listed & stats::ave(result, result, FUN = seq_along) <= check_count(max_vars)
  print_rows(table[is_shown, , drop = FALSE], digits, ...)
  write_omitted(sum(is_listed & !is_shown), "row", "max_vars")
  write_omitted(max(result, 0) - n, "result", "n")
  notes <- attr(x, "notes") %||% character()
  # A note on one result starts with its label.
  for (label in unique(labels[!is_listed])) {
    notes <- notes[!startsWith(notes, paste0(label, ": "))]
  }
  writeLines(notes)
  invisible(x)
}

# A summary as a plain table, with labels in place of the variables' names.
shown_summary <- function(x) {
  table <- plain_frame(x)
  table$variable <- table[["variable_label"]] %||% table[["variable"]]
  table[names(table) != "variable_label"]
}
