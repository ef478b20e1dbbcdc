# How Shapley values describe themselves: see `result-description.R`.

#' @export
describe_result.modelparts_shap <- function(x, view) {
  matrices <- shap_matrices(x)
  first <- matrices[[1]]
  about <- attr(first, "about")
  is_document <- view$medium == "document"
  # A page has room for the values of only a few rows.
  if (is_document && nrow(first) * length(matrices) > 5) {
    return(describe_result(suppressWarnings(mean_absolute_shap(x)), view))
  }
  max_vars <- most_variables(view, console = 10)
  max_rows <- if (view$medium == "console") 10 else Inf
  columns <- seq_len(ncol(first))
  if (is_document || ncol(first) > max_vars) {
    columns <- utils::head(shap_order(x), max_vars)
  }
  names <- display_names(colnames(first)[columns], about[["labels"]])
  rows <- seq_len(min(nrow(first), max_rows))
  of_output <- function(values) {
    as_table <- if (is_document) shap_by_variable else shap_by_row
    new_section(
      view,
      as_table(values, rows, columns, names),
      label = shap_heading(values),
      quantity = paste("Shapley values", scale_text(attr(values, "scale"), about$quantity)),
      lines = c(
        if (!is_document) baseline_line(values, view$digits),
        sampling_line(values),
        about$remark
      ),
      kinds = c("name", rep("number", length(if (is_document) rows else columns)))
    )
  }
  new_description(
    "Shapley values",
    lapply(utils::head(matrices, most_results(view)), of_output),
    list(
      omitted_results(nrow(first), max_rows, "rows", arg = NULL),
      omission(colnames(first), max_vars),
      omitted_results(length(matrices), most_results(view), "classes")
    )
  )
}

shap_row_names <- function(values, rows) rownames(values)[rows] %||% as.character(rows)

shap_by_row <- function(values, rows, columns, names) {
  cells <- as.data.frame(unname(values[rows, columns, drop = FALSE]))
  stats::setNames(cbind(shap_row_names(values, rows), cells), c("row", shorten(names)))
}

shap_by_variable <- function(values, rows, columns, names) {
  cells <- rbind(t(values[rows, columns, drop = FALSE]), attr(values, "baseline"))
  table <- cbind(c(names, "(baseline)"), as.data.frame(unname(cells)))
  stats::setNames(table, c("variable", paste("row", shap_row_names(values, rows))))
}

baseline_line <- function(values, digits) {
  ends <- format(unique(range(attr(values, "baseline"))), digits = digits %||% 4, trim = TRUE)
  paste("Baseline:", paste(ends, collapse = " to "))
}

sampling_line <- function(values) {
  errors <- attr(values, "std_error")
  # Sampled orders leave no more than rounding in the values of an additive model.
  if (any(errors > 1e-9 * max(abs(unclass(values)), 0, na.rm = TRUE), na.rm = TRUE)) {
    paste0(
      "Sampled, with standard errors of up to ",
      format(max(errors, na.rm = TRUE), digits = 2),
      "."
    )
  }
}
