# Results in R Markdown and Quarto: short tables of rounded numbers.

knit_rows <- 20
knit_tables <- 6

# nolint start: object_name_linter.

#' @exportS3Method knitr::knit_print
knit_print.modelparts <- function(x, ...) {
  if (!is_whole_result(x)) {
    return(NextMethod())
  }
  labels <- unique(x$label)
  pieces <- split_result(x[x$label %in% utils::head(labels, knit_tables), ])
  knitr::asis_output(paste(
    c(unlist(lapply(pieces, knit_piece)), omission_line(length(labels) - knit_tables, "result")),
    collapse = "\n"
  ))
}

#' @exportS3Method knitr::knit_print
knit_print.modelparts_list <- function(x, ...) {
  shown <- knit_print.modelparts(as.data.frame(x[seq_len(min(length(x), knit_tables))]))
  knitr::asis_output(paste(
    c(shown, omission_line(length(x) - knit_tables, "result")),
    collapse = "\n"
  ))
}

#' @exportS3Method knitr::knit_print
knit_print.modelparts_summary <- function(x, ...) {
  table <- shown_summary(x)
  labels <- table[["label"]] %||% character(nrow(table))
  n_tables <- min(length(unique(labels)), knit_tables)
  is_shown <- labels %in%
    utils::head(unique(labels), n_tables) &
    stats::ave(seq_along(labels), labels, FUN = seq_along) <= ceiling(knit_rows / sqrt(n_tables))
  notes <- c(omission_line(sum(!is_shown), "row"), utils::head(attr(x, "notes"), knit_tables))
  knit_table(table[is_shown, , drop = FALSE], notes = notes)
}

#' @exportS3Method knitr::knit_print
knit_print.modelparts_shap <- function(x, ...) {
  matrices <- shap_matrices(x)
  importance <- suppressWarnings(mean_absolute_shap(x))
  if (nrow(matrices[[1]]) * length(matrices) > 5) {
    return(knit_print.modelparts(importance))
  }
  of_output <- function(values) {
    names <- paste("row", rownames(values) %||% seq_len(nrow(values)))
    names <- if (is.list(x)) paste0(names, ", ", attr(values, "output")) else names
    with_baseline <- rbind(t(values[, importance$variable, drop = FALSE]), attr(values, "baseline"))
    `colnames<-`(with_baseline, names)
  }
  about <- attr(matrices[[1]], "about")
  names <- c(display_names(importance$variable, about[["labels"]]), "(baseline)")
  table <- data.frame(
    variable = names,
    do.call(cbind, lapply(unname(matrices), of_output)),
    check.names = FALSE
  )
  knit_table(
    table[unique(c(seq_len(min(nrow(table), knit_rows)), nrow(table))), ],
    paste0(
      about$label,
      ": Shapley values ",
      scale_text(attr(matrices[[1]], "scale"), about$quantity)
    ),
    omission_line(nrow(importance) - knit_rows, "variable")
  )
}

#' @exportS3Method knitr::knit_print
knit_print.modelparts_effects <- function(x, ...) {
  if (!is_effects(x) || nrow(x) <= 10) {
    return(knit_long_table(plain_frame(x), NULL))
  }
  of_piece <- function(piece) {
    variables <- effect_variables(list(piece))
    notes <- c(
      omission_line(length(variables) - knit_rows, "variable"),
      paste0(piece$details$method, curves_text(piece$table), ".")
    )
    knit_table(
      effect_extremes(piece, utils::head(variables, knit_rows)),
      effects_heading(piece$details),
      notes
    )
  }
  pieces <- split_effects(x)
  tables <- vapply(utils::head(pieces, knit_tables), of_piece, "")
  knitr::asis_output(paste(
    c(tables, omission_line(length(pieces) - knit_tables, "result")),
    collapse = "\n"
  ))
}

#' @exportS3Method knitr::knit_print
knit_print.modelparts_lime <- function(x, ...) {
  columns <- c("row", "class", "prediction", "variable", "value", "weight", "contribution")
  table <- with_display_names(plain_frame(x), attr(x, "labels"))
  knit_long_table(
    table[intersect(columns, names(x))],
    "Local linear explanations",
    attr(x, "remark")
  )
}

#' @exportS3Method knitr::knit_print
knit_print.modelparts_surrogate <- function(x, ...) {
  rules <- largest_rules(x$rules, knit_rows)
  knit_table(
    rules,
    paste("Surrogate for", x$label),
    c(paste0(fidelity_text(x), "."), x$remark, rules_caption(rules, x$rules))
  )
}

#' @exportS3Method knitr::knit_print
knit_print.modelparts_comparison <- function(x, ...) {
  table <- with_display_names(plain_frame(x), attr(x, "labels"))
  knit_long_table(table, "Importance as a share of the strongest variable's")
}

#' @exportS3Method knitr::knit_print
knit_print.modelparts_groups <- function(x, ...) {
  members <- lapply(unclass(x)[order(-lengths(x))], display_names, attr(x, "labels"))
  table <- new_frame(size = lengths(members), columns = vapply(members, toString, "", width = 200))
  knit_long_table(table, paste("Columns grouped at an association of", attr(x, "threshold")))
}

# nolint end

# One piece of an importance result, as Markdown.
knit_piece <- function(piece) {
  details <- piece$details
  table <- summarise_details(details)
  # The table holds changes in the loss, even if the result's own rows are losses.
  details$type <- if (!is.null(details[["type"]])) sub("raw", "difference", details$type)
  notes <- c(
    if (!is.null(details[["method"]])) paste0(details$method, "."),
    if (!all(is.na(table$conf_low))) "Intervals are 95%.",
    details[["withheld"]] %||% details[["caveat"]]
  )
  knit_long_table(with_display_names(table, details[["labels"]]), piece_heading(details), notes)
}

omission_line <- function(count, noun) {
  if (count > 0) paste0("And ", counted(count), " more ", noun, if (count > 1) "s", ": see tidy().")
}

# The first rows of a table, as Markdown.
knit_long_table <- function(table, caption, notes = NULL) {
  notes <- c(omission_line(nrow(table) - knit_rows, "row"), notes)
  knit_table(utils::head(table, knit_rows), caption, notes)
}

# A table as Markdown, without its empty columns.
knit_table <- function(table, caption = NULL, notes = NULL) {
  table <- Filter(function(column) !all(is.na(column)) || length(column) == 0, as.list(table))
  is_number <- vapply(table, is.numeric, NA)
  # An estimate, its error and its limits are read together, and so share their decimals.
  is_estimate <- names(table) %in%
    c("importance", "difference", "std_error", "conf_low", "conf_high")
  cells <- lapply(seq_along(table), function(at) {
    column <- table[[at]]
    texts <- if (names(table)[at] == "p_value") {
      format_p_values(column)
    } else if (is.double(column)) {
      rounded_text(column, if (is_estimate[at]) unlist(table[is_estimate]) else column)
    } else {
      column
    }
    replace(as_markdown_text(texts), is.na(column), "")
  })
  lines <- knitr::kable(
    list2DF(stats::setNames(cells, as_markdown_text(names(table)))),
    "pipe",
    row.names = FALSE,
    align = ifelse(is_number, "r", "l"),
    caption = if (!is.null(caption)) as_markdown_text(caption)
  )
  knitr::asis_output(paste(
    c("", lines, "", paste(as_markdown_text(notes), collapse = " "), "", ""),
    collapse = "\n"
  ))
}

# Text in which nothing is taken for markup.
as_markdown_text <- function(texts) {
  texts <- gsub("[\r\n]+", " ", as.character(texts))
  # kable() itself takes care of the bar.
  gsub("([][\\\\`*_{}<>#$@~^&])", "\\\\\\1", texts)
}
