# Results in R Markdown and Quarto: short tables of rounded numbers.

# nolint start: object_name_linter.

# knitr passes arguments of its own in the dots.
#' @exportS3Method knitr::knit_print
knit_print.modelparts <- function(x, ..., variables = NULL, max_vars = NULL, n = NULL) {
  check_foreign_dots(list(...))
  x <- with_variables(x, variables)
  description <- describe_result(x, new_view("document", max_vars, n))
  blocks <- c(
    unlist(lapply(description$sections, markdown_section)),
    markdown_paragraph(omission_lines(description$omitted, can_print = FALSE)),
    markdown_paragraph(description$notes)
  )
  knitr::asis_output(paste0("\n", paste0(blocks, "\n\n", collapse = "")))
}

#' @exportS3Method knitr::knit_print
knit_print.modelparts_list <- knit_print.modelparts

#' @exportS3Method knitr::knit_print
knit_print.modelparts_summary <- knit_print.modelparts

#' @exportS3Method knitr::knit_print
knit_print.modelparts_comparison <- knit_print.modelparts

#' @exportS3Method knitr::knit_print
knit_print.modelparts_groups <- knit_print.modelparts

#' @exportS3Method knitr::knit_print
knit_print.modelparts_effects <- knit_print.modelparts

#' @exportS3Method knitr::knit_print
knit_print.modelparts_shap <- knit_print.modelparts

#' @exportS3Method knitr::knit_print
knit_print.modelparts_lime <- knit_print.modelparts

#' @exportS3Method knitr::knit_print
knit_print.modelparts_surrogate <- knit_print.modelparts

# nolint end

# A section as blocks of Markdown.
markdown_section <- function(section) {
  heading <- section_heading(section)
  has_table <- length(section$table) > 0
  c(
    if (has_table) markdown_table(section$table, section$kinds, heading),
    markdown_paragraph(omission_lines(section$omitted, can_print = FALSE)),
    markdown_paragraph(if (!has_table) heading, section$method, section$lines, section$notes)
  )
}

# Some lines as sentences, or `NULL` for none.
markdown_paragraph <- function(...) {
  if (length(c(...)) > 0) paste(as_markdown_text(sub("([^.])$", "\\1.", c(...))), collapse = " ")
}

markdown_table <- function(table, kinds, caption) {
  estimates <- unlist(table[kinds == "estimate"])
  cells <- function(column, kind) {
    texts <- if (kind == "p_value") {
      format_p_values(column)
    } else if (kind == "text" || !is.double(column)) {
      column
    } else if (kind == "unshared") {
      vapply(column, function(value) rounded_text(value, value), "")
    } else {
      rounded_text(column, switch(kind, estimate = estimates, share = 1, column))
    }
    replace(as_markdown_text(texts), is.na(column), "")
  }
  lines <- knitr::kable(
    list2DF(stats::setNames(Map(cells, table, kinds), as_markdown_text(names(table)))),
    "pipe",
    row.names = FALSE,
    align = ifelse(kinds %in% c("text", "name", "prose"), "l", "r"),
    caption = if (!is.null(caption)) as_markdown_text(caption)
  )
  paste(lines, collapse = "\n")
}

# Text in which nothing is taken for markup.
as_markdown_text <- function(texts) {
  texts <- gsub("[\r\n]+", " ", as.character(texts))
  # kable() itself takes care of the bar.
  gsub("([][\\\\`*_{}<>#$@~^&])", "\\\\\\1", texts)
}
