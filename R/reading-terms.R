# A formula's terms and coefficients, as the engine's sum of products.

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
