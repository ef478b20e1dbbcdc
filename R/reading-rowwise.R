# Whether an expression's value in a row depends on that row alone.

# Functions whose value in a row depends on that row alone.
# fmt: skip
rowwise_functions <- c(
  "(", "I", "offset", "+", "-", "*", "/", "^", "%%", "%/%", "==", "!=", "<", "<=", ">", ">=", "!",
  "&", "|", "abs", "sqrt", "exp", "expm1", "log", "log2", "log10", "log1p", "sin", "cos", "tan",
  "tanh", "asinh", "atan", "sign", "floor", "ceiling", "round", "trunc", "pmin", "pmax", "ifelse",
  "is.na", "as.numeric", "as.double", "as.integer", "plogis", "qlogis", "if_else", "case_when", "~",
  "coalesce", "between"
)

# The one column that an expression uses row by row, or NA.
expression_source <- function(expression, names, env) {
  symbols <- all.vars(expression)
  used <- intersect(symbols, names)
  is_proved <- length(used) == 1 && is_rowwise_call(expression, used, env, is_outermost = TRUE)
  if (is_proved) match(used, names) else NA_integer_
}

# `is_outermost`: a flag. R freezes a basis or a set of levels only in the outermost call.
is_rowwise_call <- function(expression, columns, env, is_outermost = FALSE) {
  if (!is.call(expression)) {
    return(TRUE)
  }
  name <- package_function(expression[[1]], env)
  arguments <- as.list(expression)[-1]
  uses_column <- vapply(arguments, function(x) any(columns %in% all.vars(x)), NA)
  # A longer constant would be recycled along the rows.
  is_scalar <- function(x) {
    parts <- if (rlang::is_call(x, "~")) as.list(x)[-1] else list(x)
    all(lengths(try_or(lapply(parts, eval, env), list(NULL))) == 1)
  }
  is_known <- if (name %in% rowwise_functions) {
    all(vapply(arguments[!uses_column], is_scalar, NA))
  } else {
    !any(uses_column[-1]) && (name == "%in%" || is_outermost && is_frozen(expression, name, env))
  }
  is_known && all(vapply(arguments[uses_column], is_rowwise_call, NA, columns, env))
}

# Whether a call's constants leave it nothing to take from the other rows.
is_frozen <- function(call, name, env) {
  given <- function(definition, argument) {
    try_or(eval(match.call(definition, call)[[argument]], env), NA)
  }
  is_fixed <- function(value) isFALSE(value) || is.numeric(value)
  spline <- function(x, df, knots, ..., Boundary.knots) NULL # nolint: object_name_linter.
  switch(
    name,
    poly = isTRUE(given(stats::poly, "raw")) || is.list(given(stats::poly, "coefs")),
    ns = ,
    bs = is.numeric(given(spline, "Boundary.knots")) &&
      (is.null(given(spline, "df")) || is.numeric(given(spline, "knots"))),
    scale = is_fixed(given(scale, "center")) && is_fixed(given(scale, "scale")),
    cut = length(given(cut.default, "breaks")) > 1,
    factor = ,
    ordered = is.null(given(factor, "labels")) || length(given(factor, "levels")) > 1,
    as.factor = ,
    relevel = TRUE,
    FALSE
  )
}

# The columns that a preprocessing formula combines, or `NULL` unless it acts row by row.
mixed_in_terms <- function(terms, data) {
  if (length(attr(terms, "factors")) == 0) {
    return(character())
  }
  terms <- stats::delete.response(terms)
  expressions <- predictor_expressions(terms)
  names <- column_names(data)
  env <- environment(terms) %||% baseenv()
  is_call <- vapply(expressions, is.call, NA)
  used <- lapply(expressions, all.vars)
  used[is_call] <- lapply(used[is_call], intersect, names)
  is_proved <- function(call, used) length(used) > 0 && is_rowwise_call(call, used, env, TRUE)
  interactions <- attr(terms, "factors")[, attr(terms, "order") > 1, drop = FALSE]
  if (all(unlist(Map(is_proved, expressions[is_call], used[is_call])))) {
    as.character(unique(unlist(used[lengths(used) > 1 | rowSums(interactions) > 0])))
  }
}

# The variables of a formula's right side, with their bases frozen as in training.
# Gives a list of calls and symbols, named as in the model frame.
predictor_expressions <- function(terms) {
  variables <- as.list(attr(terms, "variables"))[-1]
  expressions <- as.list(attr(terms, "predvars") %||% attr(terms, "variables"))[-1]
  name <- function(x) if (is.symbol(x)) as.character(x) else deparse1(x, backtick = TRUE)
  names(expressions) <- vapply(variables, name, "")
  if (attr(terms, "response") > 0) expressions[-attr(terms, "response")] else expressions
}
