# How a model gets its inputs from the data: by position, by name, or through a formula.
#
# Inputs are a list: the `names` of the variables, the data column that is the `source` of each,
# and a function that can `evaluate` them on a container.

#' @param names A character vector.
#' @param data A container.
#' @noRd
named_inputs <- function(names, data) {
  source <- match(names, column_names(data))
  if (anyNA(source)) {
    unreadable("the data lack the column ", quoted(names[is.na(source)][1]))
  }
  list(names = names, source = source, evaluate = function(data) {
    lapply(source, get_column, data = data)
  })
}

#' @param expressions A list of calls and symbols, each of which may use only one column.
#' @param data A container.
#' @param env The formula's environment.
#' @noRd
formula_inputs <- function(expressions, data, env) {
  names <- column_names(data)
  is_symbol <- vapply(expressions, is.symbol, NA)
  source <- integer(length(expressions))
  source[is_symbol] <- named_inputs(vapply(expressions[is_symbol], as.character, ""), data)$source
  source[!is_symbol] <- vapply(expressions[!is_symbol], expression_source, 1L, names, env)
  evaluate <- function(data) {
    values <- lapply(source, get_column, data = data)
    for (at in which(!is_symbol)) {
      values[[at]] <- eval(expressions[[at]], stats::setNames(values[at], names[source[at]]), env)
    }
    values
  }
  list(source = source, evaluate = evaluate)
}

#' The variables of a formula's right side, with their bases frozen as in training
#' @param terms A `terms` object.
#' @return A list of calls and symbols, named as in the model frame.
#' @noRd
predictor_expressions <- function(terms) {
  variables <- as.list(attr(terms, "variables"))[-1]
  expressions <- as.list(attr(terms, "predvars") %||% attr(terms, "variables"))[-1]
  name <- function(x) if (is.symbol(x)) as.character(x) else deparse1(x, backtick = TRUE)
  names(expressions) <- vapply(variables, name, "")
  if (attr(terms, "response") > 0) expressions[-attr(terms, "response")] else expressions
}

# Functions whose value in a row depends on that row alone.
rowwise_functions <- c(
  "(",
  "I",
  "offset",
  "+",
  "-",
  "*",
  "/",
  "^",
  "%%",
  "%/%",
  "==",
  "!=",
  "<",
  "<=",
  ">",
  ">=",
  "!",
  "&",
  "|",
  "abs",
  "sqrt",
  "exp",
  "expm1",
  "log",
  "log2",
  "log10",
  "log1p",
  "sin",
  "cos",
  "tan",
  "tanh",
  "asinh",
  "atan",
  "sign",
  "floor",
  "ceiling",
  "round",
  "trunc",
  "pmin",
  "pmax",
  "ifelse",
  "is.na",
  "as.numeric",
  "as.double",
  "as.integer",
  "plogis",
  "qlogis"
)

#' The one column that an expression uses, row by row
#' @param expression A call.
#' @param names A character vector: the data's column names.
#' @param env The formula's environment.
#' @noRd
expression_source <- function(expression, names, env) {
  symbols <- all.vars(expression)
  used <- intersect(symbols, names)
  is_constant <- function(symbol) length(get0(symbol, env)) < 100
  if (length(used) != 1 || !all(vapply(setdiff(symbols, used), is_constant, NA))) {
    unreadable("the term ", shorten(deparse1(expression), 50), " does not use exactly one column")
  }
  if (!is_rowwise(expression, used, is_outermost = TRUE)) {
    unreadable("the term ", shorten(deparse1(expression), 50), " may depend on other rows")
  }
  match(used, names)
}

#' @param expression A call, a symbol or a constant.
#' @param column A string: the column that it uses.
#' @param is_outermost A flag. R freezes a basis or a set of levels only in the outermost call.
#' @noRd
is_rowwise <- function(expression, column, is_outermost = FALSE) {
  if (!is.call(expression) || !column %in% all.vars(expression)) {
    return(TRUE)
  }
  name <- sub(".*:", "", deparse1(expression[[1]]))
  arguments <- as.list(expression)[-1]
  only_first <- !column %in% unlist(lapply(arguments[-1], all.vars))
  is_frozen <- switch(
    name,
    poly = isTRUE(arguments$raw) || !is.null(arguments$coefs),
    ns = ,
    bs = !is.null(arguments$Boundary.knots),
    scale = is.numeric(arguments$center) || is.numeric(arguments$scale),
    cut = length(arguments) > 1 && is.call(arguments[[2]]),
    factor = ,
    as.factor = ,
    ordered = ,
    relevel = length(arguments$labels) == 0,
    FALSE
  )
  is_known <- name %in%
    rowwise_functions ||
    only_first && (name == "%in%" || is_outermost && is_frozen)
  is_known && all(vapply(arguments, is_rowwise, NA, column))
}

#' A variable as the numbers that the engine takes
#' @param values A vector.
#' @param levels A character vector, or `NULL` for a numeric variable.
#' @param unseen A number: the code of a level that is not among `levels`.
#' @noRd
as_feature <- function(values, levels = NULL, unseen = NA_integer_) {
  if (is.null(levels)) {
    if (is.character(values) || is.list(values)) {
      unreadable("a column holds text where the model had numbers")
    }
    return(values)
  }
  if (!is.factor(values) && !is.character(values) && !is.logical(values)) {
    unreadable("a column holds numbers where the model had levels")
  }
  if (is.factor(values)) {
    return(match(levels(values), levels, unseen)[values])
  }
  replace(match(as.character(values), levels, unseen), is.na(values), NA)
}

#' The `encode` and `source` of a reading whose features are its inputs
#' @param inputs Inputs.
#' @param convert A `function(values, index)` that gives each feature.
#' @noRd
input_encoding <- function(inputs, convert) {
  encode <- function(data) {
    engine_table(Map(convert, inputs$evaluate(data), seq_along(inputs$source)), nrow(data))
  }
  list(source = inputs$source, encode = encode)
}

#' The `encode` and `source` of a reading whose features are columns as they stand
#' @param source An integer vector.
#' @param absent A number: what the model takes an absent cell of a sparse matrix for.
#' @param convert A function that is applied to each column of a data frame.
#' @noRd
column_encoding <- function(source, absent = 0, convert = as_feature) {
  encode <- function(data) {
    data <- take_columns(data, source)
    engine_table(if (is.data.frame(data)) lapply(data, convert) else data, nrow(data), absent)
  }
  list(source = source, encode = encode)
}

#' The columns that a matrix model's features stand for
#' @param data A container.
#' @param features A character vector, or `NULL`.
#' @param tuning A list with the `origin` of the predict function. Only an adapter matches names.
#' @noRd
matrix_source <- function(data, features, tuning) {
  if (identical(tuning$origin, "adapter")) match_features(data, features) else seq_len(ncol(data))
}
