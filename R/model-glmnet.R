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

#' @export
model_support.glmnet <- function(model) {
  families <- c("elnet", "lognet", "fishnet", "coxnet", "multnet", "mrelnet", "glmnetfit")
  list(
    package = "glmnet",
    classes = c(paste(families, "glmnet"), "cv.glmnet"),
    read = read_glmnet,
    honoured = c("s", "type"),
    # mlr3 passes it, to no effect.
    ignored = "use_pred_offset",
    plain_call = function(call) `[[<-`(call, c("arguments", "type"), "link"),
    dalex_ignores_column = TRUE
  )
}

#' @export
model_support.cv.glmnet <- model_support.glmnet

#' @param model A `glmnet` or a `cv.glmnet`.
#' @param data A container.
#' @param arguments A named list: those of `predict()`.
#' @param threads A count.
#' @noRd
read_glmnet <- function(model, data, arguments, threads) {
  fit <- model$glmnet.fit %||% model
  type <- read_type(arguments$type, c("link", "response"))
  lambda <- arguments$s %||% model$lambda.1se %||% model$lambda
  if (isTRUE(fit$offset)) {
    unreadable("the model was fitted with an offset")
  }
  if (length(lambda) != 1 || is.data.frame(data)) {
    unreadable("predict() gets several penalties, or no matrix")
  }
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
  link <- c(fit$family$link, links[intersect(class(fit), names(links))])
  spec <- list(
    features = as.list(active[, 1]),
    coefficients = as.list(slopes[active]),
    outputs = active[, 2],
    n_levels = integer(nrow(slopes)),
    offsets = if (has_intercept) beta[1, ] else 0,
    link = c(if (type == "response") link, "identity")[[1]]
  )
  new_reading(
    checked(.Call(wrap__read_terms, spec)),
    column_encoding(data),
    classes = if (ncol(beta) > 1) fit$classnames
  )
}
