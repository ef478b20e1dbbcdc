# lm and glm.

#' @export
model_adapter.lm <- function(model, ...) linear_adapter(model, identity, "response")

#' @export
model_adapter.glm <- function(model, ...) {
  response <- if (!is.null(model$model)) model$model[[1]]
  is_binomial <- isTRUE(model$family$family %in% c("binomial", "quasibinomial"))
  classes <- if (is_binomial && all(model$y %in% 0:1)) {
    if (nlevels(response) == 2) levels(response) else 0:1
  }
  link <- family_link(model$family)
  linear_adapter(
    model,
    model$family$linkinv,
    "link",
    classes,
    is_binomial = is_binomial,
    link = link
  )
}

# `type` is what `predict()` calls the linear predictor.
linear_adapter <- function(model, inverse, type, ...) {
  link <- function(model, newdata, ...) {
    model$terms <- zero_offset_terms(model$terms)
    model$call$offset <- NULL
    stats::predict(model, with_zero_offset(newdata), type = type, ...)
  }
  lacks_offset <- function(data) {
    calls <- c(special_calls(model$terms), if (!is.null(model$call$offset)) list(model$call$offset))
    is_offset_outside(model$terms, data, calls)
  }
  new_adapter(
    predict_type("response"),
    ...,
    offset = list(link = link, inverse = inverse),
    lacks_offset = lacks_offset,
    package = "stats",
    record = linear_record,
    engine = linear_engine(c("lm", "aov lm", "glm lm", "negbin glm lm")),
    dalex = "ignores_column"
  )
}

# `arguments`: a named list: those of `predict()`.
read_linear <- function(model, data, arguments, threads) {
  type <- read_type(arguments$type, c(if (inherits(model, "glm")) "link", "response"))
  check_whole_frame(data, arguments)
  if (!(arguments$rankdeficient %||% "simple") %in% c("simple", "warnif")) {
    unreadable("predict() is told to leave out some rows")
  }
  design <- new_design(model$terms, model$xlevels, model$contrasts)
  if (!is.null(model$call$offset)) {
    design$expressions <- c(design$expressions, "(offset)" = model$call$offset)
    design$is_offset <- c(design$is_offset, TRUE)
  }
  link <- if (type == "response") model$family$link
  read_sum(design_sum(design, model$coefficients, data), link %||% "identity")
}

linear_engine <- function(classes) {
  new_engine(
    classes,
    read_linear,
    honoured = c("type", "rankdeficient", "na.action"),
    # mlr3 passes it, to no effect.
    ignored = "use_pred_offset"
  )
}

linear_record <- function(model) {
  if (!is.null(model[["model"]]) || !is.null(model[["offset"]])) {
    return(frame_record(model, names = names(model$residuals)))
  }
  record <- fitted_record(model)
  if (inherits(model, "glm")) {
    # Its residuals are working ones, and a call may have asked for the link.
    record$y <- model[["y"]]
    inputs <- record$inputs
    record$inputs <- function(data, call) inputs(data, NULL)
  }
  record
}
