# How surrogates describe themselves: see `result-description.R`.

#' @export
describe_result.modelparts_surrogate <- function(x, view) {
  max_vars <- most_variables(view)
  rules <- largest_rules(x$rules, max_vars)
  if (x$type == "tree") {
    rules$rule <- with_current_bounds(rules$rule, x$columns)
  }
  title <- paste("Surrogate", sub("linear", "linear model", x$type))
  noun <- if (x$type == "tree") "leaves" else "terms"
  # A plot has no bar for an intercept.
  n_rules <- sum(view$medium != "plot" | x$rules$rule != "(Intercept)")
  section <- new_section(
    view,
    rules,
    label = x$label,
    quantity = title,
    method = fidelity_text(x),
    lines = with_current_thousands(x$remark),
    kinds = replace(column_kinds(rules), names(rules) == "rule", "prose"),
    omitted = list(omission(seq_len(n_rules), max_vars, noun, "largest"))
  )
  new_description(title, list(section))
}

# A tree's rules were written under the `OutDec` of their day. Names and levels are the user's own.
with_current_bounds <- function(rules, templates) {
  names <- template_names(Filter(Negate(is.factor), templates))
  pattern <- r"[^(\(?)(?:(-?\d.*?)( <= ))?(.+)( < | >= )(.+?)((?: or missing\))?)$]"
  number <- r"[^-?\d+\K[.,](?=\d+(e[-+]\d+)?( [a-z]+)?$)]"
  of_condition <- function(condition) {
    parts <- regmatches(condition, regexec(pattern, condition, perl = TRUE))[[1]][-1]
    if (!parts[4] %in% names) {
      return(condition)
    }
    parts[c(2, 6)] <- sub(number, getOption("OutDec"), parts[c(2, 6)], perl = TRUE)
    paste(parts, collapse = "")
  }
  of_rule <- function(conditions) paste(vapply(conditions, of_condition, ""), collapse = " & ")
  vapply(strsplit(rules, " & ", fixed = TRUE), of_rule, "")
}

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
