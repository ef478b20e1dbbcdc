# How a comparison describes itself: see `result-description.R`.

#' @export
describe_result.modelparts_comparison <- function(x, view) {
  if (!identical(names(x)[1], "variable")) {
    return(describe_plain_table(x, view))
  }
  max_vars <- most_variables(view)
  n <- most_results(view, document = 10)
  table <- utils::head(plain_frame(x), c(max_vars, n + 1))
  shares <- new_section(
    view,
    with_display_names(table, attr(x, "labels")),
    quantity = "Importance as a share of the strongest variable's",
    kinds = ifelse(vapply(table, is.numeric, NA), "share", "text"),
    omitted = list(omission(x$variable, max_vars), omitted_results(ncol(x) - 1, n))
  )
  agreement <- attr(x, "agreement")
  sections <- list(shares, if (!is.null(agreement)) agreement_section(agreement, n, view))
  new_description("Variable importance, compared", Filter(length, sections))
}

agreement_section <- function(agreement, n, view) {
  agreement <- utils::head(agreement, c(n, n))
  # A frame has no room for the table, so it gives the range.
  if (view$medium == "plot") {
    pairs <- agreement[upper.tri(agreement)]
    if (length(pairs) == 0 || anyNA(pairs)) {
      return(NULL)
    }
    ends <- paste(unique(rounded_text(range(pairs), 1)), collapse = " to ")
    return(new_section(view, NULL, method = paste("Rank agreement:", ends)))
  }
  new_section(
    view,
    cbind(new_frame(result = rownames(agreement)), agreement),
    quantity = "Rank agreement, from -1 (reversed) to 1 (the same order)",
    kinds = c("name", rep("share", ncol(agreement)))
  )
}
