# lme and gls, and the nonlinear fits that inherit from them.

#' @export
model_adapter.lme <- function(model, ...) {
  load_packages("nlme")
  new_adapter(predict_nlme, levels = nlme_levels(model), package = "nlme", record = nlme_record)
}

#' @export
model_adapter.gls <- model_adapter.lme

predict_nlme <- function(model, newdata, ...) {
  variables <- right_side_variables(model$terms %||% stats::formula(model))
  random <- model$modelStruct$reStruct
  if (!is.null(random) && !isTRUE(list(...)[["level"]] == 0)) {
    formulas <- c(nlme::getGroupsFormula(model), unlist(stats::formula(random)))
    variables <- c(variables, unlist(lapply(formulas, all.vars)))
  }
  on_rows_with(newdata, variables, function(rows) c(stats::predict(model, rows, ...)))
}

nlme_levels <- function(model) Filter(length, lapply(model$contrasts, rownames))

nlme_record <- function(model) {
  innermost <- function(values) if (is.matrix(values)) values[, ncol(values)] else c(values)
  fitted <- innermost(model$fitted)
  # The residuals of glmmPQL() are those of a working response.
  y <- if (!inherits(model, "glmmPQL")) fitted + innermost(model$residuals)
  list(x = model[["data"]][names(fitted), , drop = FALSE], y = y, names = names(fitted))
}
