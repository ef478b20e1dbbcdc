# Whether an expression's value in a row depends on that row alone.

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

#' The one column that an expression uses row by row, or NA
#' @param expression A call.
#' @param names A character vector: the data's column names.
#' @param env The formula's environment.
#' @noRd
expression_source <- function(expression, names, env) {
  symbols <- all.vars(expression)
  used <- intersect(symbols, names)
  is_proved <- length(used) == 1 && is_rowwise(expression, used, env, is_outermost = TRUE)
  if (is_proved) match(used, names) else NA_integer_
}

#' @param expression A call that uses the column.
#' @param column A string.
#' @param env The formula's environment.
#' @param is_outermost A flag. R freezes a basis or a set of levels only in the outermost call.
#' @noRd
is_rowwise <- function(expression, column, env, is_outermost = FALSE) {
  if (!is.call(expression)) {
    return(TRUE)
  }
  name <- package_function(expression[[1]], env)
  arguments <- as.list(expression)[-1]
  uses_column <- vapply(arguments, function(x) column %in% all.vars(x), NA)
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
  # A longer constant would be recycled along the rows.
  is_scalar <- function(x) length(tryCatch(eval(x, env), error = function(error) NULL)) == 1
  is_known <- if (name %in% rowwise_functions) {
    all(vapply(arguments[!uses_column], is_scalar, NA))
  } else {
    !any(uses_column[-1]) && (name == "%in%" || is_outermost && is_frozen)
  }
  is_known && all(vapply(arguments[uses_column], is_rowwise, NA, column, env))
}

#' Whether each variable of a preprocessing formula is made row by row from one column, and alone
#' @param terms A `terms` object, or `NULL`.
#' @param data A container.
#' @noRd
has_columnwise_terms <- function(terms, data) {
  if (is.null(terms)) {
    return(TRUE)
  }
  calls <- Filter(is.call, predictor_expressions(terms))
  env <- environment(terms) %||% baseenv()
  all(attr(terms, "order") < 2) &&
    !anyNA(vapply(calls, expression_source, 1L, column_names(data), env))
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
