# gam and bam.

#' @export
model_adapter.gam <- function(model, ...) {
  family <- model$family
  terms <- if (is.list(model$pterms)) model$pterms else list(model$pterms)
  adapter <- switch(
    family$family,
    "Cox PH" = gam_cox_adapter(model),
    "multinom" = new_adapter(predict_type("response"), 0:length(terms)),
    if (startsWith(family$family, "Ordered Categorical")) {
      gam_ordinal_adapter(family$getTheta(TRUE))
    } else if (inherits(family, "general.family")) {
      new_adapter(predict_gam_mean)
    } else {
      # A family with its own predict() has more than a link between the predictor and the mean.
      offset <- if (is.null(family$predict)) list(link = gam_link, inverse = family$linkinv)
      family_adapter(predict_type("response"), family, model$model[[1]], offset = offset)
    }
  )
  if (is.list(model$formula)) {
    adapter$formula <- model$formula[[1]]
  }
  adapter$lacks_offset <- function(data) {
    # predict() drops the `offset` argument of the fit.
    any(model$model[["(offset)"]] != 0) || any(vapply(terms, is_offset_outside, NA, data))
  }
  adapter
}

#' The linear predictor without any offset
#' @param model A `gam` with one linear predictor.
#' @param newdata A container.
#' @param type Not used.
#' @param ... Further arguments of `predict()`.
#' @noRd
gam_link <- function(model, newdata, type = NULL, ...) {
  if (is.null(attr(model$pterms, "offset"))) {
    return(as.vector(predict_type("link")(model, newdata, ...)))
  }
  model$terms <- zero_offset_terms(model$terms)
  model$pterms <- zero_offset_terms(model$pterms)
  needed <- all.vars(attr(stats::delete.response(model$terms), "predvars"))
  needed <- c(intersect(all.vars(model$pred.formula), needed), ".zero_offset")
  formula <- stats::reformulate(sprintf("`%s`", needed))
  model$pred.formula <- structure(formula, full = formula)
  # A discrete bam would evaluate the offset anew.
  as.vector(mgcv::predict.gam(model, with_zero_offset(newdata), type = "link", ...))
}

#' @param cuts A numeric vector.
#' @noRd
gam_ordinal_adapter <- function(cuts) {
  classes <- seq_len(length(cuts) + 1)
  inverse <- function(link) unname(ordinal_probabilities(link, cuts, stats::plogis, classes))
  new_adapter(predict_type("response"), classes, offset = list(link = gam_link, inverse = inverse))
}

#' @param model A `gam` of the family `cox.ph`.
#' @noRd
gam_cox_adapter <- function(model) {
  baseline <- model$family$data
  strata <- if (is.matrix(model$y)) {
    function(data) {
      target <- model$formula[[2]]
      # The time may be absent, so only the second column is evaluated.
      column <- if (rlang::is_call(target, "cbind", 2)) target[[3]] else bquote(.(target)[, 2])
      if (!all(all.vars(column) %in% colnames(data))) {
        fail("data", "The data lack {.val {all.vars(column)}}, which holds the model's strata.")
      }
      as.numeric(eval(column, as_model_frame(data), environment(model$formula)))
    }
  }
  # Its "response" is the survival to each row's own time.
  predict <- predict_type("link")
  curves <- function(model, newdata, times, type = NULL, ...) {
    # mgcv keeps the baseline from the last time to the first.
    steps <- split(seq_along(baseline$tr), if (is.null(strata)) 1 else baseline$tr.strat)
    hazards <- lapply(lapply(steps, rev), function(at) {
      c(0, baseline$h[at])[findInterval(times, baseline$tr[at]) + 1]
    })
    of_row <- if (is.null(strata)) rep.int(1, nrow(newdata)) else strata(newdata)
    hazard_curves(predict(model, newdata, ...), as.character(of_row), hazards)
  }
  new_adapter(
    predict,
    type = "survival",
    offset = list(link = gam_link, inverse = identity),
    curves = curves,
    strata = strata
  )
}

#' The mean under a family with several parameters
#' @param model A `gam`.
#' @param newdata A container.
#' @param type A string.
#' @param ... Further arguments of `predict()`.
#' @noRd
predict_gam_mean <- function(model, newdata, type = "response", ...) {
  family <- model$family$family
  if (!family %in% c("gaulss", "gammals", "twlss", "ziplss")) {
    fail(
      "model",
      c("mgcv predicts no single mean for the family {.val {family}}.", i = predict_function_advice)
    )
  }
  as.matrix(predict_type(type)(model, newdata, ...))[, 1]
}

#' @export
model_support.gam <- function(model) list(package = "mgcv", dalex_ignores_column = TRUE)
