# What the adapters of packages that take a formula share.

# An adapter for a model with a family. A binomial one classifies if its targets are all 0 or 1.
family_adapter <- function(predict, family, response, ...) {
  if (!isTRUE(family$family %in% c("binomial", "quasibinomial"))) {
    return(new_adapter(predict, link = family_link(family), ...))
  }
  if (NCOL(response) == 2) {
    response <- response[, 1] / rowSums(response)
  }
  classes <- if (is.factor(response)) {
    seen <- levels(droplevels(response))
    if (length(seen) == 2) seen else 0:1
  } else if (length(response) > 0 && all(response %in% c(0, 1, NA, NaN))) {
    0:1
  }
  new_adapter(predict, classes, is_binomial = TRUE, link = family_link(family), ...)
}

# A predict function that gives one type, whichever the user asks for.
# `predict`: a `function(model, newdata, type, ...)`.
with_fixed_type <- function(predict, fixed) {
  function(model, newdata, type = NULL, ...) predict(model, newdata, type = fixed, ...)
}

right_side_variables <- function(formula) all.vars(formula[[length(formula)]])

# Predict the rows that have no gap in some columns, from a plain data frame.
on_rows_with <- function(data, variables, predict) {
  data <- as_model_frame(data)
  gaps <- incomplete_rows(data[names(data) %in% variables])
  on_complete_rows(cbind(replace(seq_len(nrow(data)), gaps, NA)), function(rows) {
    predict(if (length(gaps) > 0) take(data, rows[, 1]) else data)
  })
}

# The calls of a special function in a formula.
special_calls <- function(terms, at = attr(terms, "offset")) {
  as.list(attr(terms, "variables"))[at + 1]
}

# Whether a formula's offset needs more than the data's columns and some constants.
is_offset_outside <- function(terms, data, calls = special_calls(terms)) {
  is_constant <- function(name) {
    value <- get0(name, environment(terms) %||% globalenv())
    is.atomic(value) && length(value) == 1
  }
  is_outside <- function(call) {
    others <- setdiff(all.vars(call), colnames(data))
    length(others) == length(all.vars(call)) || !all(vapply(others, is_constant, NA))
  }
  any(vapply(calls, is_outside, NA))
}

# The sum of a formula's offsets.
summed_offsets <- function(terms, data) {
  evaluate <- function(call) eval(call[[2]], as_model_frame(data), environment(terms))
  Reduce(`+`, lapply(special_calls(terms), evaluate), 0)
}

# Terms that read each offset from the column that `with_zero_offset()` adds.
zero_offset_terms <- function(terms) {
  variables <- attr(terms, "predvars") %||% attr(terms, "variables")
  for (at in attr(terms, "offset")) {
    variables[[at + 1]] <- quote(.zero_offset)
  }
  `attr<-`(terms, "predvars", variables)
}

with_zero_offset <- function(data) {
  data <- as_model_frame(data)
  data$.zero_offset <- numeric(nrow(data))
  data
}

# A model's formula, or `NULL`.
model_formula <- function(model, adapter) {
  adapter[["formula"]] %||%
    (if (is.list(model) && is.object(model)) unclass(model)[["terms"]]) %||%
    if (is.object(model)) try_or(stats::formula(model))
}
