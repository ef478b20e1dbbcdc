# What the form of a user's own predict function proves.

# Read a function that only passes columns to one `predict()`, and picks or rescales its answer.
# Gives a list of the `model` and of `finish`, as in `call_structure()`. `NULL` for any other
# function.
read_own_function <- function(model_call) {
  is_model <- identical(model_call$predict, predict_by_adapter)
  f <- if (is_model) model_call$model else model_call$predict
  parameters <- if (is_users_function(f)) names(formals(f))
  data_name <- parameters[if (is_model) 1 else 2]
  if (length(parameters) == 0 || data_name %in% c(NA, "...") || length(model_call$arguments) > 0) {
    return(NULL)
  }
  # A default could be any code.
  others <- setdiff(parameters, c(data_name, "...", if (!is_model) parameters[1]))
  kinds <- as.list(stats::setNames(
    c("columns", rep("other", length(others))),
    c(data_name, others)
  ))
  held <- if (!is_model) stats::setNames(list(model_call$model), parameters[1])
  evaluate <- function(code) try_or(eval(code, held, environment(f)))
  walk <- list2env(list(kinds = kinds, env = environment(f), evaluate = evaluate, models = list()))
  kind <- expression_kind(without_last_return(body(f)), walk)
  if (is.language(kind) && length(walk$models) == 1) {
    is_picked <- is.symbol(kind) || identical(kind, quote(1 - values))
    finish <- as.function(c(alist(values = , offset = ), kind), asNamespace("stats"))
    list(model = evaluate(walk$models[[1]]), finish = if (!is_picked) finish)
  }
}

# A body without a `return()` at its end. Any other would skip some of the code.
without_last_return <- function(body) {
  if (rlang::is_call(body, "{") && length(body) > 1) {
    body[length(body)] <- list(without_last_return(body[[length(body)]]))
  }
  if (rlang::is_call(body, "return", n = 1)) body[[2]] else body
}

# What an expression's value is, as far as its form proves.
# `walk`: an environment: the `kinds` of the local variables, the function's `env`, a function to
#   `evaluate` a constant, and the `models` that have been predicted from.
# Gives `"columns"` of the data, a `"constant"` or `"other"`. For predictions, the code that
# computes them from the fit's `values`, without any picking.
expression_kind <- function(expression, walk) {
  if (!is.call(expression)) {
    name <- if (is.symbol(expression)) as.character(expression)
    return(if (isTRUE(nzchar(name))) walk$kinds[[name]] %||% "constant" else "constant")
  }
  name <- package_function(expression[[1]], walk$env)
  arguments <- as.list(expression)[-1]
  if (name == "%>%" && !"." %in% all.names(expression)) {
    step <- as.list(arguments[[2]])
    return(expression_kind(as.call(c(step[1], arguments[1], step[-1])), walk))
  }
  if (name %in% c("<-", "=") && is.symbol(arguments[[1]])) {
    kind <- expression_kind(arguments[[2]], walk)
    # A local constant could stand for another model than the name does outside.
    walk$kinds[[as.character(arguments[[1]])]] <- if (identical(kind, "constant")) "other" else kind
    return(kind)
  }
  parts <- lapply(arguments[if (name == "$") 1 else TRUE], expression_kind, walk)
  call_kind(name, arguments, parts, walk)
}

call_kind <- function(name, arguments, parts, walk) {
  kinds <- vapply(parts, function(x) if (is.language(x)) "picked" else x, "", USE.NAMES = FALSE)
  varying <- kinds[kinds != "constant"]
  if (length(kinds) == 0 || "other" %in% kinds) {
    return("other")
  }
  if (name == "{") {
    is_assigned <- vapply(arguments[-length(arguments)], rlang::is_call, NA, c("<-", "="))
    return(if (all(is_assigned)) parts[[length(parts)]] else "other")
  }
  if (name == "predict" && identical(varying, "columns") && kinds[1] == "constant") {
    walk$models <- c(walk$models, arguments[1])
    return(quote(values))
  }
  if (name %in% rescalings && identical(varying, "picked")) {
    constants <- lapply(arguments[kinds == "constant"], walk$evaluate)
    is_scalar <- vapply(constants, function(x) is.numeric(x) && !is.object(x) && length(x) == 1, NA)
    parts[kinds == "constant"] <- lapply(constants, as.vector)
    return(if (all(is_scalar)) as.call(c(as.symbol(name), parts)) else "other")
  }
  # Rows are kept only if their index is left empty.
  keeps_rows <- name != "[" || length(arguments) > 2 && rlang::is_missing(arguments[[2]])
  is_kept <- name %in% kept_by[[kinds[1]]] && all(kinds[-1] == "constant")
  if (is_kept && (keeps_rows || kinds[1] == "constant")) parts[[1]] else "other"
}

# They act on each value by itself, and have no step at which a last bit would matter.
# fmt: skip
rescalings <- c(
  "+", "-", "*", "/", "^", "abs", "exp", "expm1", "log", "log1p", "plogis", "pmax", "pmin",
  "qlogis", "sinh", "sqrt"
)

# The functions that give a value of the same kind as their first argument, if the rest are
# constant.
# fmt: skip
kept_by <- list(
  constant = c("(", "c", ":", "-", "/", "$", "[", "[["),
  columns = c("(", "[", "as.matrix", "as.data.frame", "as_tibble"),
  picked = c(
    "(", "[", "[[", "$", "as.numeric", "as.double", "as.vector", "as.matrix",
    "as.data.frame", "unname", "drop", "pull", "attr"
  )
)
