# coxph and survreg.

#' @export
model_adapter.coxph <- function(model, ...) new_adapter(predict_type("lp"), type = "survival")

#' @export
model_adapter.survreg <- function(model, ...) {
  # A risk score is high where the predicted time is short.
  new_adapter(function(...) -predict_type("lp")(...), type = "survival")
}

#' @export
model_support.coxph <- function(model) list(package = "survival")

#' @export
model_support.survreg <- function(model) list(package = "survival", dalex_fails = TRUE)
