# lda, qda, polr, rlm and glmmPQL.

#' @export
model_adapter.lda <- function(model, ...) {
  predict <- function(model, newdata, type = "posterior", ...) {
    type <- rlang::arg_match0(type, c("posterior", "class"))
    # MASS draws to break ties between labels, which says nothing about the probabilities.
    ask <- function(rows) without_draws(stats::predict(model, rows, ...))[[type]]
    if (is.null(model$terms)) {
      on_complete_rows(as_model_matrix(newdata, colnames(model$means)), ask)
    } else {
      on_rows_with(newdata, right_side_variables(model$terms), ask)
    }
  }
  features <- if (is.null(model$terms)) colnames(model$means)
  new_adapter(
    predict,
    names(model$prior),
    features = features,
    package = "MASS",
    damage = if (inherits(model, "lda")) lacking_part(model, "svd")
  )
}

#' @export
model_adapter.qda <- model_adapter.lda

#' @export
model_adapter.polr <- function(model, ...) {
  predict <- function(model, newdata, type = "probs", ...) {
    predicted <- predict_type(type)(model, newdata, ...)
    if (nrow(newdata) == 1 && is.numeric(predicted)) t(predicted) else predicted
  }
  link <- function(model, newdata, ...) {
    terms <- stats::delete.response(zero_offset_terms(model$terms))
    newdata <- with_zero_offset(newdata)
    frame <- stats::model.frame(terms, newdata, na.action = stats::na.pass, xlev = model$xlevels)
    design <- stats::model.matrix(terms, frame, model$contrasts)
    drop(design[, names(model$coefficients), drop = FALSE] %*% model$coefficients)
  }
  inverse <- function(link) {
    cdf <- switch(
      model$method,
      logistic = stats::plogis,
      loglog = function(q) exp(-exp(-q)),
      stats::make.link(model$method)$linkinv
    )
    ordinal_probabilities(link, model$zeta, cdf, model$lev)
  }
  new_adapter(
    predict,
    model$lev,
    offset = list(link = link, inverse = inverse),
    # predict() drops it.
    lacks_offset = function(data) !is.null(attr(model$terms, "offset")),
    package = "MASS",
    engine = new_engine("polr", read_polr, honoured = "type")
  )
}

# The probabilities of ordered classes that cut up a latent variable.
# `cdf`: a function: the distribution of the latent variable about `link`.
ordinal_probabilities <- function(link, cuts, cdf, classes) {
  below <- matrix(cdf(outer(-as.vector(link), cuts, `+`)), length(link))
  `colnames<-`(cbind(below, 1) - cbind(0, below), classes)
}

#' @export
model_adapter.rlm <- function(model, ...) {
  new_adapter(
    predict_type("response"),
    lacks_offset = function(data) is_offset_outside(model$terms, data),
    package = "MASS",
    record = linear_record,
    engine = linear_engine("rlm lm"),
    dalex = "ignores_column"
  )
}

#' @export
model_adapter.glmmPQL <- function(model, ...) {
  load_packages("nlme")
  # The model's own terms are those of a working response, and have no offset.
  formula <- model$call$fixed
  terms <- stats::terms(formula, allowDotAsName = TRUE)
  # MASS's predict() fails on an offset that is more than a column's name.
  link <- function(model, newdata, type = NULL, ...) {
    predict_nlme(without_class(model, "glmmPQL"), newdata, ...)
  }
  predict <- function(model, newdata, type = "response", ...) {
    type <- rlang::arg_match0(type, c("response", "link"))
    predicted <- link(model, newdata, ...) + summed_offsets(terms, newdata)
    if (type == "link") predicted else model$family$linkinv(predicted)
  }
  family_adapter(
    predict,
    model$family,
    if (!is.null(model$data)) eval(formula[[2]], model$data, environment(formula)),
    levels = nlme_levels(model),
    formula = formula,
    offset = list(link = link, inverse = model$family$linkinv),
    lacks_offset = function(data) is_offset_outside(terms, data),
    package = c("MASS", "nlme"),
    record = nlme_record
  )
}

# `arguments`: a named list: those of `predict()`.
read_polr <- function(model, data, arguments, threads) {
  read_type(arguments$type, c("probs", "prob"), "class")
  design <- new_design(model$terms, model$xlevels, model$contrasts)
  design <- without_variables(design, design$is_offset)
  sum <- design_sum(design, c(if (design$has_intercept) 0, model$coefficients), data)
  read_ordered(sum, model$zeta, model$method, classes = model$lev, counts_rows = TRUE)
}
