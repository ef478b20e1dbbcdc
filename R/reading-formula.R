# A formula's terms and coefficients, as a sum: see `reading-terms.R`.

# How a formula's right side becomes a model matrix.
# `levels`, `contrasts`: named lists, or `NULL`: as `xlev` and `contrasts.arg`.
# Gives a list. For each variable, it has its `expressions`, whether it `is_offset`, and a row of
# the terms' `coding`.
new_design <- function(terms, levels, contrasts, classes = attr(terms, "dataClasses")) {
  if (is.null(classes)) {
    unreadable("the fit does not record the types of its variables")
  }
  expressions <- predictor_expressions(terms)
  at <- seq_along(expressions) + attr(terms, "response")
  coding <- attr(terms, "factors")
  list(
    expressions = expressions,
    is_offset = at %in% attr(terms, "offset"),
    coding = if (length(coding) > 0) coding[at, , drop = FALSE] else matrix(0, length(at), 0),
    has_intercept = attr(terms, "intercept") == 1,
    env = environment(terms) %||% baseenv(),
    classes = classes,
    levels = as.list(levels),
    contrasts = as.list(contrasts)
  )
}

# A design without some variables, and without the terms that hold them.
without_variables <- function(design, is_dropped) {
  is_kept <- colSums(design$coding[is_dropped, , drop = FALSE]) == 0
  design$coding <- design$coding[!is_dropped, is_kept, drop = FALSE]
  design$expressions <- design$expressions[!is_dropped]
  design$is_offset <- design$is_offset[!is_dropped]
  design
}

# The sum of a model matrix's columns, each times its coefficient, and of the offsets.
# `beta`: a numeric vector, or a matrix with a column for each output. NA marks a column that is
#   left out.
design_sum <- function(design, beta, data) {
  beta <- matrix(beta, NROW(beta), NCOL(beta))
  variables <- design_variables(design, data)
  terms <- linear_terms(design, variables, replace(beta, is.na(beta), 0))
  if (anyNA(beta)) {
    # A gap in a term that is left out does no harm.
    terms <- Filter(function(term) any(term$coefficients != 0), terms)
  }
  offsets <- lapply(variables$features[design$is_offset], linear_term, rep.int(1, ncol(beta)))
  list(
    terms = c(terms, offsets),
    constant = if (design$has_intercept) beta[1, ] else numeric(ncol(beta)),
    encoding = variables$encoding,
    n_levels = rep.int(lengths(variables$levels), lengths(variables$features))
  )
}

# Gives a list: each variable's `features`, `levels`, `widths` and `contrasts`, and the `encoding`
# of them all.
design_variables <- function(design, data) {
  expressions <- design$expressions
  names <- names(expressions)
  classes <- design$classes[names]
  levels <- unname(design$levels[names])
  levels[classes %in% "logical"] <- list(c("FALSE", "TRUE"))
  widths <- rep.int(1L, length(classes))
  is_matrix <- startsWith(classes, "nmatrix") %in% TRUE
  widths[is_matrix] <- as.integer(substring(classes[is_matrix], nchar("nmatrix.") + 1))
  contrasts <- unname(design$contrasts[names])
  is_default <- lengths(contrasts) == 0 & lengths(levels) > 0
  contrasts[is_default] <- getOption("contrasts")[1 + classes[is_default] %in% "ordered"]
  parts <- lapply(expressions, list)
  is_product <- widths == 1 & lengths(levels) == 0 & vapply(expressions, is.call, NA)
  parts[is_product] <- lapply(expressions[is_product], function(expression) {
    factors <- product_parts(expression, column_names(data))
    sources <- vapply(factors, expression_source, 1L, column_names(data), design$env)
    if (anyNA(sources)) list(expression) else factors
  })
  variable <- rep.int(seq_along(parts), lengths(parts))
  inputs <- formula_inputs(unlist(parts, use.names = FALSE), data, design$env)
  inputs$names <- as.character(names)[variable]
  of_feature <- rep.int(variable, widths[variable])
  convert <- function(values, at) as_strict_feature(values, levels[[variable[at]]])
  list(
    features = split_by_index(seq_along(of_feature), of_feature, length(parts)),
    levels = levels,
    widths = widths,
    contrasts = contrasts,
    encoding = input_encoding(inputs, convert, widths[variable])
  )
}

# The factors of a product or quotient of several columns, such as `I(a * b)`.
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

# The engine's terms for a design's terms.
linear_terms <- function(design, variables, beta) {
  coding <- design$coding
  cells <- which(coding > 0)
  variable <- (cells - 1) %% nrow(coding) + 1
  has_contrasts <- coding[cells] == 1
  if (!design$has_intercept) {
    # Without an intercept, the first factor gets a column for each level.
    has_contrasts[utils::head(which(lengths(variables$levels)[variable] > 0), 1)] <- FALSE
  }
  n_taken <- as.integer(design$has_intercept)
  next_beta <- function(count) {
    n_taken <<- n_taken + count
    if (n_taken > nrow(beta)) {
      unreadable("its coefficients do not match the terms of its formula")
    }
    beta[n_taken - count + seq_len(count), , drop = FALSE]
  }
  members <- split_by_index(seq_along(cells), (cells - 1) %/% nrow(coding) + 1, ncol(coding))
  expanded <- lapply(members, function(at) {
    expand_term(variables, variable[at], has_contrasts[at], next_beta)
  })
  if (n_taken != nrow(beta)) {
    unreadable("its coefficients do not match the terms of its formula")
  }
  unlist(expanded, recursive = FALSE)
}

# One engine term for each combination of the columns of a formula term's numeric variables.
# `next_beta`: a function that takes the next so many rows of coefficients.
expand_term <- function(variables, members, has_contrasts, next_beta) {
  features <- variables$features[members]
  is_factor <- lengths(variables$levels[members]) > 0
  widths <- variables$widths[members]
  if (!any(is_factor) && all(widths == 1)) {
    return(list(linear_term(unlist(features), c(next_beta(1)))))
  }
  basis <- function(member, has_contrasts) {
    levels <- variables$levels[[member]]
    contrasts <- variables$contrasts[[member]]
    if (is.null(levels) || !has_contrasts) {
      return(diag(max(length(levels), variables$widths[member])))
    }
    if (is.character(contrasts)) match.fun(contrasts)(levels) else as.matrix(contrasts)
  }
  if (identical(is_factor, TRUE)) {
    basis <- basis(members, has_contrasts)
    return(list(linear_term(features[[1]], c(basis %*% next_beta(ncol(basis))))))
  }
  bases <- Map(basis, members, has_contrasts)
  table <- next_beta(prod(vapply(bases, ncol, 1L)))
  sizes <- c(ncol(table), vapply(bases, nrow, 1L))
  # Each product maps the leading index to levels and moves it to the end, behind the outputs.
  for (basis in bases) {
    table <- t(basis %*% matrix(table, ncol(basis)))
  }
  table <- aperm(array(table, sizes), c(which(is_factor), 0, which(!is_factor)) + 1)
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
