#' @rdname plot.modelparts_shap
#' @param digits A whole number: the digits to show.
#' @param n A whole number: the most classes to print.
#' @export
print.modelparts_shap <- function(x, digits = 4, ..., max_vars = 10, n = 10) {
  matrices <- shap_matrices(x)
  n_variables <- ncol(matrices[[1]])
  is_wide <- n_variables > check_count(max_vars)
  columns <- if (is_wide) shap_order(x)[seq_len(max_vars)] else seq_len(n_variables)
  for (values in utils::head(matrices, check_count(n))) {
    writeLines(c(
      paste0(
        "Shapley values of ",
        shap_heading(values),
        ", ",
        scale_text(attr(values, "scale"), attr(values, "about")$quantity)
      ),
      paste(
        "Baseline:",
        paste(format(unique(range(attr(values, "baseline"))), digits = digits), collapse = " to ")
      ),
      attr(values, "about")$remark
    ))
    shown <- values[seq_len(min(nrow(values), 10)), columns, drop = FALSE]
    colnames(shown) <- shorten(display_names(colnames(shown), attr(values, "about")[["labels"]]))
    print(shown, digits = digits, ...)
    if (nrow(values) > 10) writeLines(paste("and", counted(nrow(values) - 10), "more rows"))
  }
  write_omitted(n_variables - max_vars, "variable", "max_vars")
  write_omitted(length(matrices) - n, "result", "n")
  invisible(x)
}
