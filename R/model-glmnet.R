#' @export
model_adapter.glmnet <- function(model, ...) {
  fit <- model$glmnet.fit %||% model
  predict <- function(model, newdata, s = glmnet_lambda(model), type = "response", ...) {
    newdata <- as_model_matrix(newdata, glmnet_features(fit))
    drop_last(stats::predict(model, newdata, s = s, type = type, ...))
  }
  link <- function(model, newdata, ..., type = NULL) {
    predict(without_glmnet_offset(model), newdata, type = "link", ...)
  }
  is_binomial <- inherits(fit, "lognet") ||
    isTRUE(fit$family$family %in% c("binomial", "quasibinomial"))
  adapter <- new_adapter(
    predict,
    fit$classnames %||% if (is_binomial) 0:1,
    features = glmnet_features(fit),
    is_binomial = is_binomial,
    # Unlike a family object, family = "binomial" models the second of two columns.
    success_column = if (inherits(fit, "lognet")) 2L,
    link = glmnet_link(fit),
    offset = list(link = link, inverse = glmnet_inverse(fit), argument = "newoffset"),
    lacks_offset = function(data) isTRUE(fit$offset),
    package = "glmnet",
    damage = if (inherits(model, "cv.glmnet")) lacking_part(model, "lambda.1se"),
    engine = glmnet_engine(),
    dalex = "ignores_column"
  )
  if (inherits(fit, "coxnet")) {
    adapter[c("type", "risk")] <- list("survival", "the relative hazard")
  }
  adapter
}

#' @export
model_adapter.cv.glmnet <- model_adapter.glmnet

# The penalty at which to predict: that of `predict()` after cross-validation, else the smallest.
glmnet_lambda <- function(model) {
  # A relaxed fit chooses its penalty together with gamma, and finds both by this name.
  if (inherits(model, "cv.relaxed")) "lambda.1se" else model$lambda.1se %||% min(model$lambda)
}

# A copy whose `predict()` asks for no offset.
without_glmnet_offset <- function(model) {
  if (inherits(model, "cv.glmnet")) {
    model$glmnet.fit <- without_glmnet_offset(model$glmnet.fit)
    return(model)
  }
  if (inherits(model, "relaxed")) {
    model$relaxed$offset <- FALSE
  }
  model$offset <- FALSE
  model
}

# The function from the linear predictor to the response.
glmnet_inverse <- function(fit) {
  inverses <- list(lognet = stats::plogis, fishnet = exp, coxnet = exp, multnet = softmax)
  c(fit$family$linkinv, inverses[intersect(class(fit), names(inverses))], identity)[[1]]
}

# The `link` of a fit's adapter.
glmnet_link <- function(fit) {
  names <- list(lognet = "logit", fishnet = "log", coxnet = "log", multnet = "softmax")
  family_link(fit$family) %||% new_link(unlist(names[class(fit)], use.names = FALSE), "link")
}

glmnet_features <- function(fit) rownames(if (is.list(fit$beta)) fit$beta[[1]] else fit$beta)

glmnet_engine <- function() {
  families <- c("elnet", "lognet", "fishnet", "coxnet", "multnet", "mrelnet", "glmnetfit")
  new_engine(
    c(
      paste(families, "glmnet"),
      paste("relaxed", families, "glmnet"),
      "cv.glmnet",
      "cv.relaxed cv.glmnet"
    ),
    read_glmnet,
    honoured = c("s", "gamma", "type"),
    # mlr3 passes it, to no effect.
    ignored = "use_pred_offset",
    plain_call = function(call) {
      call$arguments$type <- "link"
      list(fit = without_glmnet_offset(call$fit), arguments = call$arguments)
    }
  )
}

# `arguments`: a named list: those of `predict()`.
read_glmnet <- function(model, data, arguments, threads) {
  fit <- model$glmnet.fit %||% model
  type <- read_type(arguments$type, c("link", "response"))
  lambda <- arguments$s %||% if (inherits(model, "cv.glmnet")) "lambda.1se" else model$lambda
  if (isTRUE(fit$offset)) {
    unreadable("the model was fitted with an offset")
  }
  if (length(lambda) != 1 || length(arguments$gamma) > 1 || is.data.frame(data)) {
    unreadable("predict() gets several penalties, or no matrix")
  }
  beta <- if (is.null(arguments$gamma)) {
    stats::coef(model, s = lambda)
  } else {
    stats::coef(model, s = lambda, gamma = arguments$gamma)
  }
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
