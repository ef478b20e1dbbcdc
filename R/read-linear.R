# Readers for lm, glm and glmnet. Each is a `function(model, data, threads, tuning)`.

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

#' @param features An integer vector.
#' @param coefficients A numeric vector, with one for each combination of the features' levels.
#' @noRd
linear_term <- function(features, coefficients) {
  list(features = features, coefficients = coefficients)
}

#' The engine's terms for a model's formula terms
#' @param model An `lm` or a `glm`.
#' @param variables A list that gives each variable's `features`, `levels`, `widths` and
#'   `contrasts`.
#' @noRd
linear_terms <- function(model, variables) {
  coding <- attr(model$terms, "factors")
  if (length(coding) == 0) {
    return(list())
  }
  cells <- which(coding > 0)
  variable <- (cells - 1) %% nrow(coding) + 1 - attr(model$terms, "response")
  has_contrasts <- coding[cells] == 1
  if (attr(model$terms, "intercept") == 0) {
    # Without an intercept, the first factor gets a column for each level.
    has_contrasts[utils::head(which(lengths(variables$levels)[variable] > 0), 1)] <- FALSE
  }
  beta <- unname(model$coefficients)
  beta[is.na(beta)] <- 0
  n_taken <- attr(model$terms, "intercept")
  next_beta <- function(count) {
    n_taken <<- n_taken + count
    beta[n_taken - count + seq_len(count)]
  }
  members <- split_by_index(seq_along(cells), (cells - 1) %/% nrow(coding) + 1, ncol(coding))
  expanded <- lapply(members, function(at) {
    expand_term(variables, variable[at], has_contrasts[at], next_beta)
  })
  if (n_taken != length(beta)) {
    unreadable("the coefficients do not fit the terms")
  }
  unlist(expanded, recursive = FALSE)
}

#' One engine term for each combination of the columns of a formula term's numeric variables
#' @param variables As for `linear_terms()`.
#' @param members An integer vector: the term's variables.
#' @param has_contrasts A logical vector: whether each is coded by contrasts, if it is a factor.
#' @param next_beta A function that takes the next so many coefficients.
#' @noRd
expand_term <- function(variables, members, has_contrasts, next_beta) {
  features <- variables$features[members]
  is_factor <- lengths(variables$levels[members]) > 0
  widths <- variables$widths[members]
  if (!any(is_factor) && all(widths == 1)) {
    return(list(linear_term(unlist(features), next_beta(1))))
  }
  basis <- function(member, has_contrasts) {
    levels <- variables$levels[[member]]
    contrasts <- variables$contrasts[[member]]
    if (is.null(levels) || !has_contrasts) {
      return(diag(max(length(levels), variables$widths[member])))
    }
    if (is.character(contrasts)) match.fun(contrasts)(levels) else as.matrix(contrasts)
  }
  bases <- Map(basis, members, has_contrasts)
  # Each product maps the leading index to levels and moves it to the end.
  table <- next_beta(prod(vapply(bases, ncol, 1L)))
  for (basis in bases) {
    table <- t(basis %*% matrix(table, ncol(basis)))
  }
  table <- aperm(array(table, vapply(bases, nrow, 1L)), order(!is_factor))
  columns <- arrayInd(seq_len(prod(widths)), widths)
  table <- matrix(table, ncol = nrow(columns))
  lapply(seq_len(nrow(columns)), function(at) {
    chosen <- Map(
      function(own, width, column) if (width > 1) own[column] else own,
      features,
      widths,
      columns[at, ]
    )
    linear_term(unlist(chosen), table[, at])
  })
}

#' @inheritParams read_model
#' @noRd
read_glmnet <- function(model, data, threads, tuning) {
  fit <- model$glmnet.fit %||% model
  if (isTRUE(fit$offset)) {
    unreadable("the model was fitted with an offset")
  }
  lambda <- tuning$lambda %||%
    if (identical(tuning$origin, "dalex")) min(model$lambda) else glmnet_lambda(model)
  beta <- stats::coef(model, s = lambda)
  beta <- do.call(cbind, lapply(if (is.list(beta)) beta else list(beta), as.vector))
  has_intercept <- !inherits(fit, "coxnet")
  slopes <- if (has_intercept) beta[-1, , drop = FALSE] else beta
  active <- which(slopes != 0, arr.ind = TRUE)
  links <- c(
    lognet = "plain_logit",
    fishnet = "plain_log",
    coxnet = "plain_log",
    multnet = "softmax"
  )
  spec <- list(
    features = as.list(active[, 1]),
    coefficients = as.list(slopes[active]),
    outputs = active[, 2],
    n_levels = integer(nrow(slopes)),
    offsets = if (has_intercept) beta[1, ] else 0,
    link = c(fit$family$link, links[intersect(class(fit), names(links))], "identity")[[1]]
  )
  c(
    checked(.Call(wrap__read_terms, spec)),
    column_encoding(matrix_source(data, glmnet_features(fit), tuning)),
    list(classes = if (ncol(beta) > 1) fit$classnames)
  )
}
