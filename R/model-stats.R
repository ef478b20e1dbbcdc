# lm and glm.

#' @export
model_adapter.lm <- function(model, ...) {
  c(new_adapter(predict_type("response")), formula_offset(model, identity, "response"))
}

#' @export
model_adapter.glm <- function(model, ...) {
  response <- if (!is.null(model$model)) model$model[[1]]
  is_binomial <- isTRUE(model$family$family %in% c("binomial", "quasibinomial"))
  classes <- if (is_binomial && all(model$y %in% 0:1)) {
    if (nlevels(response) == 2) levels(response) else 0:1
  }
  c(
    new_adapter(predict_type("response"), classes, is_binomial = is_binomial),
    formula_offset(model, model$family$linkinv, "link")
  )
}

#' The `offset` and `lacks_offset` of an adapter for `lm` or `glm`
#' @param model An `lm` or a `glm`.
#' @param inverse A function: its inverse link.
#' @param type A string: what its `predict()` calls the linear predictor.
#' @noRd
formula_offset <- function(model, inverse, type) {
  link <- function(model, newdata, ...) {
    model$terms <- zero_offset_terms(model$terms)
    model$call$offset <- NULL
    stats::predict(model, with_zero_offset(newdata), type = type, ...)
  }
  lacks_offset <- function(data) {
    calls <- c(special_calls(model$terms), if (!is.null(model$call$offset)) list(model$call$offset))
    is_offset_outside(model$terms, data, calls)
  }
  list(offset = list(link = link, inverse = inverse), lacks_offset = lacks_offset)
}

#' @param model An `lm` or a `glm`.
#' @param data A container.
#' @param arguments A named list: those of `predict()`.
#' @param threads A count.
#' @noRd
read_linear <- function(model, data, arguments, threads) {
  type <- read_type(arguments$type, c(if (inherits(model, "glm")) "link", "response"))
  is_plain <- is.data.frame(data) &&
    identical(arguments$na.action %||% stats::na.pass, stats::na.pass) &&
    (arguments$rankdeficient %||% "simple") %in% c("simple", "warnif")
  if (!is_plain) {
    unreadable("predict() gets no data frame, or is told to leave out some rows")
  }
  terms <- model$terms
  if (is.null(attr(terms, "dataClasses"))) {
    unreadable("the fit does not record the types of its variables")
  }
  expressions <- predictor_expressions(terms)
  offsets <- attr(terms, "offset") - attr(terms, "response")
  if (!is.null(model$call$offset)) {
    expressions <- c(expressions, "(offset)" = model$call$offset)
    offsets <- c(offsets, length(expressions))
  }
  classes <- attr(terms, "dataClasses")[names(expressions)]
  levels <- unname(as.list(model$xlevels)[names(expressions)])
  levels[classes %in% "logical"] <- list(c("FALSE", "TRUE"))
  widths <- rep.int(1L, length(classes))
  is_matrix <- grepl("^nmatrix", classes)
  widths[is_matrix] <- as.integer(sub("nmatrix.", "", classes[is_matrix], fixed = TRUE))
  parts <- lapply(expressions, list)
  is_number <- widths == 1 & lengths(levels) == 0
  is_product <- is_number & vapply(expressions, is.call, NA)
  parts[is_product] <- lapply(expressions[is_product], function(expression) {
    factors <- product_parts(expression, column_names(data))
    sources <- vapply(factors, expression_source, 1L, column_names(data), environment(terms))
    if (anyNA(sources)) list(expression) else factors
  })
  variable <- rep.int(seq_along(parts), lengths(parts))
  inputs <- formula_inputs(unlist(parts, use.names = FALSE), data, environment(terms))
  inputs$names <- names(expressions)[variable]
  of_feature <- rep.int(variable, widths[variable])
  variables <- list(
    features = split_by_index(seq_along(of_feature), of_feature, length(variable)),
    levels = levels,
    widths = widths,
    contrasts = unname(as.list(model$contrasts)[names(expressions)])
  )
  expanded <- c(linear_terms(model, variables), lapply(variables$features[offsets], linear_term, 1))
  if (anyNA(model$coefficients)) {
    # An aliased term is left out, so a gap in it does no harm.
    expanded <- Filter(function(term) any(term$coefficients != 0), expanded)
  }
  has_intercept <- attr(terms, "intercept") == 1
  spec <- list(
    features = lapply(expanded, `[[`, "features"),
    coefficients = lapply(expanded, `[[`, "coefficients"),
    outputs = rep.int(1L, length(expanded)),
    n_levels = lengths(levels)[of_feature],
    offsets = if (has_intercept) model$coefficients[[1]] else 0,
    link = if (type == "response") model$family$link %||% "identity" else "identity"
  )
  convert <- function(values, at) as_strict_feature(values, levels[[variable[at]]])
  new_reading(
    checked(.Call(wrap__read_terms, spec)),
    input_encoding(inputs, convert, widths[variable])
  )
}

#' The factors of a product or quotient of several columns, such as `I(a * b)`
#' @param expression A call or a symbol.
#' @param names A character vector: the data's column names.
#' @noRd
product_parts <- function(expression, names) {
  if (!is.call(expression) || sum(all.vars(expression) %in% names) < 2) {
    return(list(expression))
  }
  parts <- function(at) product_parts(expression[[at]], names)
  switch(
    deparse1(expression[[1]]),
    "I" = ,
    "(" = ,
    "offset" = parts(2),
    "*" = c(parts(2), parts(3)),
    "/" = c(parts(2), lapply(parts(3), function(part) call("/", 1, part))),
    list(expression)
  )
}

#' @export
model_support.lm <- function(model) {
  list(
    package = "stats",
    classes = c("lm", "aov lm", "glm lm", "negbin glm lm"),
    read = read_linear,
    honoured = c("type", "rankdeficient", "na.action"),
    # mlr3 passes it, to no effect.
    ignored = "use_pred_offset",
    dalex_ignores_column = TRUE
  )
}
