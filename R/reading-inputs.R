# How a model gets its inputs from the data: by position, by name, or through a formula.
#
# Inputs are a list: the `names` of the variables, the `source` of each and whether it `is_column`,
# as in a reading, the columns that are `mixed`, and a function that can `evaluate` them on a
# container.

named_inputs <- function(names, data) {
  source <- match(names, column_names(data))
  if (anyNA(source)) {
    unreadable("the data lack the column ", quoted(names[is.na(source)][1]))
  }
  list(
    names = names,
    source = source,
    is_column = !logical(length(names)),
    evaluate = function(data) {
      lapply(source, get_column, data = data)
    }
  )
}

formula_inputs <- function(expressions, data, env) {
  if (isS4(data) || !is.null(attr(data, "terms"))) {
    unreadable("the data are a sparse matrix or a model frame")
  }
  names <- column_names(data)
  is_column <- vapply(expressions, is.symbol, NA, USE.NAMES = FALSE)
  source <- integer(length(expressions))
  source[is_column] <- named_inputs(vapply(expressions[is_column], as.character, ""), data)$source
  source[!is_column] <- vapply(expressions[!is_column], expression_source, 1L, names, env)
  evaluate <- function(data) {
    values <- vector("list", length(source))
    values[is_column] <- lapply(source[is_column], get_column, data = data)
    if (!all(is_column)) {
      values[!is_column] <- evaluate_terms(expressions[!is_column], as_model_frame(data), env)
    }
    values
  }
  list(
    names = names(expressions),
    source = source,
    is_column = is_column,
    mixed = intersect(unlist(lapply(expressions[is.na(source)], all.vars)), names),
    evaluate = evaluate
  )
}

# Evaluate a formula's variables as `model.frame()` does.
evaluate_terms <- function(expressions, data, env) {
  # The model's own predict() then meets the same fault, and reports it in its own words.
  values <- try_or(
    eval(as.call(c(list, unname(expressions))), data, env),
    unreadable("a term of its formula fails on these data")
  )
  if (any(vapply(values, NROW, 1L) != nrow(data))) {
    unreadable("a term of its formula does not give a value for each row")
  }
  values
}

# A variable as the numbers that the engine takes.
# `levels`: a character vector, or `NULL` for a numeric variable. If NA is among them, it is the
#   level of missing values.
# `unseen`: the code of a level that is not among `levels`. `NULL` if the model refuses such levels.
as_feature <- function(values, levels = NULL, unseen = NULL) {
  if (is.null(levels)) {
    if (!typeof(values) %in% c("double", "integer", "logical") || inherits(values, "integer64")) {
      unreadable("a column does not hold plain numbers, as it did in training")
    }
    return(values)
  }
  if (!is_class_like(values)) {
    unreadable("a column holds numbers where the model had levels")
  }
  codes <- if (is.factor(values)) {
    match(levels(values), levels, 0L)[values]
  } else {
    match(as.character(values), levels, 0L)
  }
  if (anyNA(values)) {
    codes[is.na(values)] <- match(NA, levels)
  }
  if (min(codes, 1L, na.rm = TRUE) == 0) {
    codes[which(codes == 0)] <- unseen %||%
      unreadable("a factor has a level that the model has not seen")
  }
  codes
}

# The same, for a model to which a factor is not a number.
as_strict_feature <- function(values, levels) {
  if (is.null(levels) && is.factor(values)) {
    unreadable("a column holds levels where the model had numbers")
  }
  as_feature(values, levels)
}

# The encoding of a reading whose features are its inputs.
# `convert`: a `function(values, index)` that gives each input's features.
# `widths`: how many columns each input has.
input_encoding <- function(inputs, convert, widths = rep.int(1L, length(inputs$source))) {
  encode <- function(data) {
    values <- inputs$evaluate(data)
    if (any(lengths(values) != widths * nrow(data))) {
      unreadable("a variable has another number of columns than in training")
    }
    engine_table(Map(convert, values, seq_along(values)), nrow(data))
  }
  list(
    encode = encode,
    source = rep.int(inputs$source, widths),
    is_column = rep.int(inputs$is_column & widths == 1, widths),
    features = rep.int(inputs$names, widths),
    mixed = inputs$mixed
  )
}

# The encoding of a reading whose features are columns as they stand.
# `absent`: what the model takes an absent cell of a sparse matrix for.
# `convert`: a function that is applied to each column of a data frame.
column_encoding <- function(data, source = seq_len(ncol(data)), absent = 0, convert = as_feature) {
  encode <- function(data) {
    data <- take_columns(data, source)
    if (is.data.frame(data)) {
      return(engine_table(lapply(data, convert), nrow(data)))
    }
    engine_table(if (isS4(data)) data else as_feature(data), nrow(data), absent)
  }
  list(
    encode = encode,
    source = source,
    is_column = !logical(length(source)),
    features = column_names(data)[source]
  )
}
