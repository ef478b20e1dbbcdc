# What the form of a user's own predict function proves.

#' The model of a function that only passes columns to one `predict()` and picks from the answer
#' @param model_call A model call with the user's own function.
#' @return The model, or `NULL` for any other function.
#' @noRd
predicted_model <- function(model_call) {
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
  walk <- list2env(list(kinds = kinds, env = environment(f), models = list()))
  if (expression_kind(body(f), walk) == "picked" && length(walk$models) == 1) {
    held <- if (!is_model) stats::setNames(list(model_call$model), parameters[1])
    tryCatch(eval(walk$models[[1]], held, environment(f)), error = function(error) NULL)
  }
}

#' What an expression's value is, as far as its form proves
#' @param expression A call, a symbol or a constant.
#' @param walk An environment: the `kinds` of the local variables, the function's `env`, and the
#'   `models` that have been predicted from.
#' @return `"columns"` of the data, `"picked"` predictions, a `"constant"`, or `"other"`.
#' @noRd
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
    walk$kinds[[as.character(arguments[[1]])]] <- if (kind == "constant") "other" else kind
    return(kind)
  }
  kinds <- vapply(
    arguments[if (name == "$") 1 else TRUE],
    expression_kind,
    "",
    walk,
    USE.NAMES = FALSE
  )
  if (length(kinds) == 0 || "other" %in% kinds) {
    return("other")
  }
  if (name == "{") {
    is_last <- seq_along(arguments) == length(arguments)
    return(
      if (all(is_last | vapply(arguments, rlang::is_call, NA, c("<-", "=")))) {
        kinds[is_last]
      } else {
        "other"
      }
    )
  }
  if (
    name == "predict" && identical(kinds[kinds != "constant"], "columns") && kinds[1] == "constant"
  ) {
    walk$models <- c(walk$models, arguments[1])
    return("picked")
  }
  if (name == "-" && identical(kinds, c("constant", "picked")) && identical(arguments[[1]], 1)) {
    return("picked")
  }
  # Rows are kept only if their index is left empty.
  keeps_rows <- name != "[" || length(arguments) > 2 && rlang::is_missing(arguments[[2]])
  is_kept <- name %in%
    kept_by[[kinds[1]]] &&
    all(kinds[-1] == "constant") &&
    (keeps_rows || kinds[1] == "constant")
  if (is_kept) kinds[1] else "other"
}

# The functions that give a value of the same kind as their first argument, if the rest are
# constant.
kept_by <- list(
  constant = c("(", "c", ":", "-", "$", "[", "[["),
  columns = c("(", "[", "as.matrix", "as.data.frame", "as_tibble"),
  picked = c(
    "(",
    "[",
    "[[",
    "$",
    "return",
    "as.numeric",
    "as.double",
    "as.vector",
    "as.matrix",
    "as.data.frame",
    "unname",
    "drop",
    "pull"
  )
)
