#' @export
model_adapter.glmnet <- function(model, ...) {
  fit <- model$glmnet.fit %||% model
  predict <- function(model, newdata, s = glmnet_lambda(model), ...) {
    newdata <- as_model_matrix(newdata, glmnet_features(fit))
    drop_last(stats::predict(model, newdata, s = s, type = "response", ...))
  }
  is_binomial <- isTRUE(fit$family$family %in% c("binomial", "quasibinomial"))
  classes <- fit$classnames %||% if (is_binomial) 0:1
  adapter <- new_adapter(predict, classes, features = glmnet_features(fit))
  if (inherits(fit, "coxnet")) {
    adapter$type <- "survival"
  }
  adapter
}

#' @export
model_adapter.cv.glmnet <- model_adapter.glmnet

#' The penalty at which to predict: that of `predict()` after cross-validation, else the smallest
#' @param model A `glmnet` or a `cv.glmnet`.
#' @noRd
glmnet_lambda <- function(model) model$lambda.1se %||% min(model$lambda)

#' @param fit A `glmnet`.
#' @noRd
glmnet_features <- function(fit) rownames(if (is.list(fit$beta)) fit$beta[[1]] else fit$beta)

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
