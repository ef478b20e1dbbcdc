# lm and glm.

#' @export
model_adapter.lm <- function(model, ...) new_adapter(predict_type("response"))

#' @export
model_adapter.glm <- function(model, ...) {
  response <- if (!is.null(model$model)) model$model[[1]]
  is_binary <- model$family$family %in% c("binomial", "quasibinomial") && all(model$y %in% 0:1)
  if (!is_binary) {
    return(new_adapter(predict_type("response")))
  }
  classes <- if (nlevels(response) == 2) levels(response) else 0:1
  new_adapter(predict_type("response"), classes)
}

#' @inheritParams read_model
#' @noRd
read_linear <- function(model, data, threads, tuning) {
  terms <- model$terms
  expressions <- predictor_expressions(terms)
  offsets <- attr(terms, "offset") - attr(terms, "response")
  if (!is.null(model$call$offset)) {
    expressions <- c(expressions, "(offset)" = model$call$offset)
    offsets <- c(offsets, length(expressions))
  }
  parts <- lapply(expressions, product_parts, column_names(data))
  inputs <- formula_inputs(unlist(parts, use.names = FALSE), data, environment(terms))
  variable <- rep.int(seq_along(parts), lengths(parts))
  classes <- attr(terms, "dataClasses")[names(expressions)]
  levels <- unname(as.list(model$xlevels)[names(expressions)])
  levels[classes %in% "logical"] <- list(c("FALSE", "TRUE"))
  widths <- rep.int(1L, length(classes))
  is_matrix <- grepl("^nmatrix", classes)
  widths[is_matrix] <- as.integer(sub("nmatrix.", "", classes[is_matrix], fixed = TRUE))
  if (any(lengths(parts) > 1 & (widths > 1 | lengths(levels) > 0))) {
    unreadable("a term multiplies matrix columns")
  }
  of_feature <- rep.int(variable, widths[variable])
  variables <- list(
    features = split_by_index(seq_along(of_feature), of_feature, length(variable)),
    levels = levels,
    widths = widths,
    contrasts = unname(as.list(model$contrasts)[names(expressions)])
  )
  expanded <- c(linear_terms(model, variables), lapply(variables$features[offsets], linear_term, 1))
  has_intercept <- attr(terms, "intercept") == 1
  spec <- list(
    features = lapply(expanded, `[[`, "features"),
    coefficients = lapply(expanded, `[[`, "coefficients"),
    outputs = rep.int(1L, length(expanded)),
    n_levels = lengths(levels)[of_feature],
    offsets = if (has_intercept) model$coefficients[[1]] else 0,
    link = model$family$link %||% "identity"
  )
  encoding <- input_encoding(inputs, function(values, at) {
    as_feature(values, levels[[variable[at]]])
  })
  encoding$source <- rep.int(inputs$source, widths[variable])
  c(checked(.Call(wrap__read_terms, spec)), encoding)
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
