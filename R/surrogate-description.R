fidelity_text <- function(x) {
  measure <- if (is.character(x$rules$prediction)) "agreement" else "R\u00b2"
  paste0(
    "Fidelity: ",
    measure,
    " ",
    round(x$fidelity, 3),
    " on ",
    counted(x$n_test),
    " held-out rows",
    positive_text(x$positive)
  )
}

# The largest leaves or terms of a surrogate, in their own order. Intercepts count as large.
largest_rules <- function(rules, size) {
  sizes <- rules$share %||% ifelse(rules$rule == "(Intercept)", Inf, abs(rules$effect))
  rules[sort(utils::head(order(-sizes), size)), ]
}

# A sentence on the rules that are left out, or `NULL`.
# `shown`, `rules`: data frames: some of a surrogate's rules, and all of them.
rules_caption <- function(shown, rules) {
  if (nrow(shown) < nrow(rules)) {
    what <- if (is.null(rules$share)) "terms." else "leaves."
    paste("The", nrow(shown), "largest of", counted(nrow(rules)), what)
  }
}

#' @export
print.modelparts_surrogate <- function(x, digits = 4, ...) {
  writeLines(c(
    paste("Surrogate", sub("linear", "linear model", x$type), "for", x$label),
    fidelity_text(x),
    x$remark
  ))
  rules <- largest_rules(x$rules, 30)
  # Rules can be long, so they come last and are not wrapped into blocks of columns.
  numbers <- format(rules[names(rules) != "rule"], digits = digits, ...)
  columns <- Map(
    function(name, values) format(c(name, values), justify = "right"),
    names(numbers),
    numbers
  )
  writeLines(do.call(paste, c(unname(columns), list(c("rule", rules$rule), sep = "  "))))
  writeLines(sprintf("%s See $rules for all.", rules_caption(rules, x$rules)))
  invisible(x)
}
