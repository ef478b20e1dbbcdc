#' Print results
#'
#' At the console, a result prints what was measured and how, and then a table. In R Markdown and
#' Quarto it knits as a short table of rounded numbers; call `print()` there for the console's
#' output. A knitted result of [model_parts()] has its [summary()][summary.modelparts] and the
#' model's own loss.
#'
#' Long output is cut short, and a line then says how much is left out. Where there are more than
#' `max_vars` variables, the strongest are shown. To knit more or fewer, call
#' `knitr::knit_print(x, max_vars = 5)`, which also takes `variables` and `n`.
#'
#' Numbers follow `options(OutDec)`. With a decimal comma, thousands are not set apart.
#'
#' @param x Any result of this package, or a list or a summary of importance results.
#' @param digits A whole number: the digits to show. `NULL` shows 4, or R's usual number for the
#'   losses of [model_parts()], or 3 decimals in a comparison.
#' @param ... Further arguments of [print.data.frame()].
#' @param variables A character vector: the variables to show, which keep the result's order. `NULL`
#'   for all. Shapley values, surrogates and groups of columns refuse it.
#' @param max_vars A whole number: the most variables to show for each result or group, or the most
#'   rules of a surrogate. `Inf` shows all. `NULL` shows up to 30, but 10 for effects and Shapley
#'   values, and 20 for local explanations and when knitting.
#' @param n A whole number: the most results to show, such as models, subgroups, classes, local
#'   explanations or groups of columns. `Inf` shows all. `NULL` shows up to 10, or knits up to 6
#'   tables.
#' @return `x`, invisibly.
#' @seealso [tidy()][tidy.modelparts] for all the numbers.
#' @aliases print.modelparts_list print.modelparts_summary print.modelparts_comparison
#'   print.modelparts_groups print.modelparts_effects print.modelparts_shap print.modelparts_lime
#'   print.modelparts_surrogate
#' @export
#' @examples
#' explainer <- as_explainer(lm(mpg ~ ., mtcars), mtcars, "mpg")
#' print(model_parts(explainer, seed = 1), max_vars = 3)
#' print(model_effects(explainer), max_vars = 3)
print.modelparts <- function(x, digits = NULL, ..., variables = NULL, max_vars = NULL, n = NULL) {
  check_foreign_dots(list(...))
  shown <- with_variables(x, variables)
  description <- describe_result(shown, new_view("console", max_vars, n, digits))
  for (at in seq_along(description$sections)) {
    section <- description$sections[[at]]
    write_lines(if (at > 1) "", section_heading(section), section$method, section$lines)
    if (!is.null(section$table)) {
      print_table(section$table, section$kinds, digits, ...)
    }
    write_lines(omission_lines(section$omitted, can_print = TRUE), section$notes)
  }
  closing <- c(
    omission_lines(description$omitted, can_print = TRUE),
    description$notes,
    description$hint
  )
  write_lines(if (length(closing) > 0 && length(description$sections) > 1) "", closing)
  invisible(x)
}

#' @export
print.modelparts_list <- print.modelparts

#' @export
print.modelparts_summary <- print.modelparts

#' @export
print.modelparts_comparison <- print.modelparts

#' @export
print.modelparts_groups <- print.modelparts

#' @export
print.modelparts_effects <- print.modelparts

#' @export
print.modelparts_shap <- print.modelparts

#' @export
print.modelparts_lime <- print.modelparts

#' @export
print.modelparts_surrogate <- print.modelparts

write_lines <- function(...) writeLines(as.character(c(...)))

print_table <- function(table, kinds, digits, ...) {
  # One large number must not turn its column into powers of ten.
  rlang::local_options(scipen = max(getOption("scipen"), 4))
  table[] <- Map(console_column, table, kinds, list(digits))
  if (any(kinds == "prose")) {
    return(write_lines(prose_lines(table, kinds == "prose")))
  }
  has_names <- any(kinds == "name")
  if (has_names) {
    table <- structure(table[kinds != "name"], row.names = table[[which(kinds == "name")]])
  }
  # The user's own `row.names` comes first.
  options <- utils::modifyList(list(row.names = has_names), list(...))
  rlang::exec(print, table, !!!options)
}

console_column <- function(column, kind, digits) {
  switch(
    kind,
    number = ,
    unshared = ,
    estimate = format(column, digits = digits %||% 4),
    loss = format(column, digits = digits),
    share = format(round(column, digits %||% 3), digits = 15),
    p_value = format_p_values(column),
    column
  )
}

# Prose comes last, and never breaks a table into blocks of columns. Alone, it is wrapped.
prose_lines <- function(table, is_prose) {
  if (all(is_prose)) {
    return(strwrap(table[[1]], exdent = 2))
  }
  columns <- unname(Map(c, names(table), table))
  aligned <- lapply(columns[!is_prose], format, justify = "right")
  do.call(paste, c(aligned, columns[is_prose], sep = "  "))
}
