# Further arguments of a predict function. Those with a value for each row go with their rows.

# `arguments`: a named list. Its `offset` may be a column's name.
# Gives a list of those that are `constant`, and those that are `per_row`.
split_arguments <- function(arguments, data) {
  if (!is.null(arguments[["offset"]])) {
    arguments$offset <- check_offset(column_or_values(arguments$offset, data, "offset"), nrow(data))
  }
  has_rows <- function(x) (is.atomic(x) || is.data.frame(x)) && NROW(x) == nrow(data)
  is_per_row <- vapply(arguments, has_rows, NA) & (nrow(data) > 2 | names(arguments) == "offset")
  is_per_row <- is_per_row | is_role_value(arguments)
  list(constant = arguments[!is_per_row], per_row = lapply(arguments[is_per_row], as_plain_numbers))
}

# Check an offset, and return it as numbers.
check_offset <- function(offset, n_rows) {
  offset <- as_plain_numbers(if (is.data.frame(offset)) as.matrix(offset) else offset)
  if (identical(offset, 0)) {
    return(numeric(n_rows))
  }
  if (!is.numeric(offset) || NROW(offset) != n_rows) {
    fail_argument(offset, "offset", paste("a column's name, or a numeric vector of length", n_rows))
  }
  if (!all(is.finite(offset))) {
    fail(
      "offset",
      "{.arg offset} must be finite, but is {offset[!is.finite(offset)][1]} in some rows."
    )
  }
  if (NCOL(offset) == 1) as.double(offset) else offset
}

# Call the argument in which a model's package takes an offset by our name for it.
with_offset_named <- function(arguments, adapter) {
  is_offset <- names(arguments) %in% adapter[["offset"]][["argument"]]
  `names<-`(arguments, if (length(arguments) > 0) replace(names(arguments), is_offset, "offset"))
}

# Stop if there is an offset that the model cannot take, or none where it needs one.
# `adapter`: the model's adapter, or `NULL` if the user's own function predicts.
check_offset_use <- function(has_offset, takes_offset, adapter, data) {
  own_function <- "Along with the model, pass a
    {.code predict_function = function(model, newdata, offset) ...} that uses the offset."
  if (has_offset && !takes_offset) {
    fail(
      "offset",
      c(
        "There is an offset, but no way to give it to this model.",
        i = own_function
      )
    )
  }
  if (!has_offset && !is.null(adapter$lacks_offset) && adapter$lacks_offset(data)) {
    fail(
      "offset",
      c(
        "The model was fitted with an offset, which its {.fn predict} does not find in the data.",
        i = "Pass {.arg offset}: a value for each row on the link scale, or the name of its
             column.",
        i = if (!takes_offset && is.null(adapter[["offset"]])) own_function
      )
    )
  }
}
