# What the form of a user's own predict function proves.
#
# Its code is walked, and not run. Each expression has a kind:
#
# * `"columns"` of the data, or `"features"` that are made from those row by row.
# * `"constant"`: it does not depend on the data. `"other"`: nothing is proved.
# * For predictions, the code that computes them from a fit's `values`, without any picking.
#   `combined()` stands in it for a sum of its arguments' columns, with any constant weights.
#
# A scope is an environment: the `kinds` of a function's variables, an `env` with the constant
# ones, its `depth` among the calls, and the `walk`. That is shared by all scopes, and holds the
# `data`, a function for a model's `adapter`, and what has been found.

# Read a function that only passes features to `predict()`, and picks, rescales or adds the answers.
# Gives `NULL` for any other function, or a list:
#
# * `models`: one for each call of `predict()`.
# * `is_encoded`: whether features may have other names than their columns. `mixed`: the names of
#   the columns that some feature combines.
# * `is_single`: whether it only picks from one answer, or does that and applies `finish`, as in
#   `call_structure()`.
# * `is_linear`: whether it gives a constant plus a weighted sum of the answers.
read_own_function <- function(model_call, data, adapter) {
  is_model <- identical(model_call$predict, predict_by_adapter)
  f <- if (is_model) model_call$model else model_call$predict
  if (!is_users_function(f) || length(model_call$arguments) > 0) {
    return(NULL)
  }
  walk <- list2env(list(data = data, adapter = adapter, models = list(), is_encoded = FALSE))
  scope <- new_scope(baseenv(), list(rows = "columns"), walk, 0)
  scope$env$model <- model_call$model
  kind <- inlined_kind(f, c(if (!is_model) quote(model), quote(rows)), scope)
  if (is.language(kind)) {
    is_single <- length(walk$models) == 1 && !"combined" %in% all.names(kind)
    is_picked <- is.symbol(kind) || identical(kind, quote(1 - values))
    finish <- as.function(c(alist(values = , offset = ), kind), asNamespace("stats"))
    list(
      models = walk$models,
      is_encoded = walk$is_encoded,
      mixed = walk$mixed,
      is_single = is_single,
      finish = if (is_single && !is_picked) finish,
      is_linear = is_linear_code(kind)
    )
  }
}

is_linear_code <- function(code) {
  if (!is.call(code)) {
    return(TRUE)
  }
  name <- as.character(code[[1]])
  is_linear <- name %in% c("+", "-", "*", "combined") || name == "/" && !is.language(code[[3]])
  is_linear && all(vapply(as.list(code)[-1], is_linear_code, NA))
}

new_scope <- function(parent, kinds, walk, depth) {
  list2env(list(env = new.env(parent = parent), kinds = kinds, walk = walk, depth = depth))
}

constant_value <- function(expression, scope) try_or(eval(expression, scope$env))

# Give a variable the kind of an expression of the scope `from`, and its value if it is constant.
bind_variable <- function(name, expression, kind, scope, from = scope) {
  value <- if (identical(kind, "constant")) try_or(list(eval(expression, from$env)))
  # A package's function is known by its name, which must then not stand for another.
  if (is.null(value) || is.function(value[[1]]) && !is_users_function(value[[1]])) {
    scope$kinds[[name]] <- if (identical(kind, "constant")) "other" else kind
  } else {
    scope$kinds[[name]] <- NULL
    assign(name, value[[1]], scope$env)
  }
}

# The kind of a call to a function of the user's.
# `outer`: the kinds of the variables that it sees around it.
inlined_kind <- function(f, arguments, caller, outer = list()) {
  given <- matched_arguments(f, arguments)
  parameters <- setdiff(names(formals(f)), "...")
  if (is.null(given) || !all(rlang::names2(given) %in% parameters) || caller$depth > 8) {
    return("other")
  }
  scope <- new_scope(environment(f), outer, caller$walk, caller$depth + 1)
  # A default could be any code.
  scope$kinds[parameters] <- "other"
  for (name in names(given)) {
    bind_variable(name, given[[name]], expression_kind(given[[name]], caller), scope, caller)
  }
  kind <- expression_kind(without_last_return(body(f)), scope)
  # To evaluate such a constant would be to run the function.
  if (identical(kind, "constant")) "other" else kind
}

# A body without a `return()` at its end. Any other would skip some of the code.
without_last_return <- function(body) {
  if (rlang::is_call(body, "{") && length(body) > 1) {
    body[length(body)] <- list(without_last_return(body[[length(body)]]))
  }
  if (rlang::is_call(body, "return", n = 1)) body[[2]] else body
}

expression_kind <- function(expression, scope) {
  if (!is.call(expression)) {
    name <- if (is.symbol(expression)) as.character(expression)
    return(if (isTRUE(nzchar(name))) scope$kinds[[name]] %||% "constant" else "constant")
  }
  head <- expression[[1]]
  # The dots of a function that is walked are empty.
  arguments <- Filter(function(x) !identical(x, quote(...)), as.list(expression)[-1])
  is_variable <- is.symbol(head) && !is.null(scope$kinds[[as.character(head)]])
  name <- package_function(head, scope$env)
  if (is_variable || name == "function") {
    "other"
  } else if (name == "") {
    own_call_kind(head, arguments, scope)
  } else if (name == "~") {
    "constant"
  } else if (name == "%>%" && !"." %in% all.names(expression)) {
    step <- as.list(arguments[[2]])
    expression_kind(as.call(c(step[1], arguments[1], step[-1])), scope)
  } else if (name %in% c("<-", "=") && is.symbol(arguments[[1]])) {
    kind <- expression_kind(arguments[[2]], scope)
    bind_variable(as.character(arguments[[1]]), arguments[[2]], kind, scope)
    kind
  } else if (name %in% c("lapply", "sapply", "vapply")) {
    mapped_kind(name, arguments, scope)
  } else {
    parts <- lapply(arguments[if (name %in% c("$", "@")) 1 else TRUE], expression_kind, scope)
    call_kind(name, arguments, parts, scope)
  }
}

# The kind of a call whose `head` names no function of a package.
own_call_kind <- function(head, arguments, scope) {
  if (rlang::is_call(head, "function")) {
    return(inlined_kind(constant_value(head, scope), arguments, scope, scope$kinds))
  }
  if (!identical(expression_kind(head, scope), "constant")) {
    return("other")
  }
  owner <- if (rlang::is_call(head, "$")) scope$walk$adapter(constant_value(head[[2]], scope))
  if (!is.null(owner) && has_read_member(owner, as.character(head[[3]]))) {
    return(expression_kind(as.call(c(quote(stats::predict), head[[2]], arguments)), scope))
  }
  f <- if (is.symbol(head)) {
    get0(as.character(head), scope$env, "function")
  } else {
    constant_value(head, scope)
  }
  if (is_users_function(f)) inlined_kind(f, arguments, scope) else "other"
}

# The kind of `lapply()` or its like, over constants such as a list of fits.
mapped_kind <- function(name, arguments, scope) {
  given <- matched_arguments(baseenv()[[name]], arguments)
  is_constant <- function(code) identical(expression_kind(code, scope), "constant")
  items <- if (is_constant(given[["X"]])) constant_value(given[["X"]], scope)
  if (!is.vector(items) || !length(items) %in% 1:200 || !is.language(given[["FUN"]])) {
    return("other")
  }
  is_own <- rlang::names2(given) %in% setdiff(names(formals(baseenv()[[name]])), "...")
  # Each further argument is evaluated once, but would be walked for each item.
  others <- given[!is_own]
  if ("<-" %in% unlist(lapply(others, all.names)) || any(vapply(items, is.language, NA))) {
    return("other")
  }
  kind_of <- function(item) expression_kind(as.call(c(given[["FUN"]], list(item), others)), scope)
  parts <- unname(lapply(items, kind_of))
  if (all(vapply(parts, is.language, NA))) as.call(c(quote(combined), parts)) else "other"
}

# `parts`: the kinds of the `arguments`.
call_kind <- function(name, arguments, parts, scope) {
  kinds <- vapply(parts, function(x) if (is.language(x)) "picked" else x, "", USE.NAMES = FALSE)
  varying <- kinds[kinds != "constant"]
  is_rows <- length(varying) == 1 && varying %in% c("columns", "features")
  values <- function() lapply(arguments[kinds == "constant"], constant_value, scope)
  if (length(kinds) == 0 || "other" %in% kinds) {
    "other"
  } else if (name == "{") {
    is_assigned <- vapply(arguments[-length(arguments)], rlang::is_call, NA, c("<-", "="))
    if (all(is_assigned)) parts[[length(parts)]] else "other"
  } else if (name == "predict" && is_rows && kinds[1] == "constant") {
    predicted_kind(arguments, scope)
  } else if (name %in% names(encoders) && identical(varying, "columns")) {
    given <- replace(arguments, kinds == "constant", values())
    encoded_kind(name, replace(given, kinds == "columns", list(the_rows)), scope$walk)
  } else if (name %in% rescalings && identical(varying, "picked")) {
    constants <- values()
    is_scalar <- vapply(constants, function(x) is.numeric(x) && !is.object(x) && length(x) == 1, NA)
    parts[kinds == "constant"] <- lapply(constants, as.vector)
    if (all(is_scalar)) as.call(c(as.symbol(name), parts)) else "other"
  } else if (is_weighted_sum(name, kinds, values)) {
    as.call(c(quote(combined), unname(parts[kinds == "picked"])))
  } else {
    kept_kind(name, arguments, parts[[1]], kinds)
  }
}

predicted_kind <- function(arguments, scope) {
  model <- constant_value(arguments[[1]], scope)
  method <- if (!isS4(model)) dispatched("predict", model, "stats", scope$env)[[1]]
  if (is_users_function(method) && !is_known_model(scope$walk$adapter(model))) {
    return(inlined_kind(method, arguments, scope))
  }
  scope$walk$models <- c(scope$walk$models, list(model))
  quote(values)
}

# `values`: a function that gives the constant arguments.
is_weighted_sum <- function(name, kinds, values) {
  applies <- function(f) {
    identical(kinds, c("constant", "picked")) &&
      (identical(values()[[1]], f) || identical(values()[[1]], baseenv()[[f]]))
  }
  switch(
    name,
    "+" = ,
    "-" = ,
    cbind = ,
    rowMeans = ,
    rowSums = all(kinds == "picked"),
    "%*%" = identical(kinds, c("picked", "constant")),
    Reduce = applies("+"),
    do.call = applies("cbind"),
    FALSE
  )
}

# The kind of a call that passes on its `first` argument, or a part of it.
kept_kind <- function(name, arguments, first, kinds) {
  # Rows are kept only if their index is left empty.
  keeps_rows <- name != "[" || length(arguments) > 2 && rlang::is_missing(arguments[[2]])
  is_kept <- name %in% kept_by[[kinds[1]]] && all(kinds[-1] == "constant")
  if (!is_kept || !keeps_rows && kinds[1] != "constant") {
    "other"
  } else if (kinds[1] == "columns" && name %in% c("as.matrix", "xgb.DMatrix")) {
    # The columns no longer have their own types.
    "features"
  } else {
    first
  }
}

# They act on each value by itself, and have no step at which a last bit would matter.
# fmt: skip
rescalings <- c(
  "+", "-", "*", "/", "^", "abs", "exp", "expm1", "log", "log1p", "plogis", "pmax", "pmin",
  "qlogis", "sinh", "sqrt"
)

row_keepers <- c("(", "[", "as.matrix", "as.data.frame", "as_tibble", "xgb.DMatrix")

# The functions that give a value of the same kind as their first argument, if the rest are
# constant.
# fmt: skip
kept_by <- list(
  constant = c(
    "(", "c", "list", ":", "+", "-", "*", "/", "$", "@", "[", "[[", "length", "levels", "names",
    "seq_along", "setdiff", "sum"
  ),
  columns = row_keepers,
  features = row_keepers,
  picked = c(
    "(", "[", "[[", "$", "as.numeric", "as.double", "as.vector", "as.matrix",
    "as.data.frame", "unname", "drop", "pull", "attr"
  )
)
