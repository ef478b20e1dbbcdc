# Trees and forests with constant leaves, and trees with a linear model in each leaf.

#' @export
model_adapter.constparty <- function(model, ...) {
  load_packages("partykit")
  response <- model$fitted[["(response)"]]
  default <- if (is.factor(response)) "prob" else "response"
  predict <- function(model, newdata, type = default, ...) {
    predict_party_rows(model, newdata, type = type, ...)
  }
  if (!inherits(response, "Surv")) {
    return(c(new_adapter(predict, levels(response)), party_fields(model)))
  }
  # The median time would tie all the curves that stay above one half.
  horizon <- max(unclass(response)[, ncol(response) - 1])
  mean_time <- function(y, w) {
    curve <- party_curve(y, w)
    sum(diff(c(0, curve$time, horizon)) * c(1, curve$surv))
  }
  risk <- function(model, newdata, type = NULL, ...) {
    if (is.null(type)) {
      -c(predict_party_rows(model, newdata, FUN = mean_time, ...))
    } else {
      predict(model, newdata, type, ...)
    }
  }
  adapter <- new_adapter(
    risk,
    type = "survival",
    risk = "minus the restricted mean time",
    gives_times = TRUE,
    curves = party_curves
  )
  c(adapter, party_fields(model))
}

#' @export
model_adapter.cforest <- model_adapter.constparty

#' @export
model_adapter.lmtree <- function(model, ...) {
  load_packages("partykit")
  predict <- function(model, newdata, type = "response", ...) {
    predict_party_rows(model, newdata, type = type, ...)
  }
  # The leaves know nothing of the `offset` argument of the fit.
  lacks_offset <- function(data) {
    "(offset)" %in% names(model$data) || is_offset_outside(model$info$terms$response, data)
  }
  c(
    family_adapter(predict, model$info$dots$family, model$data[[1]], lacks_offset = lacks_offset),
    party_fields(model)
  )
}

#' @export
model_adapter.glmtree <- model_adapter.lmtree

predict_party_rows <- function(model, newdata, ...) {
  # predict() drops incomplete rows if any column's class differs from that in training.
  rlang::local_options(na.action = "na.pass")
  recode <- function(column, levels, name) {
    factor(column, levels, ordered = is.ordered(model$data[[name]]))
  }
  newdata <- as.data.frame(as_model_frame(newdata))
  stats::predict(model, recode_columns(newdata, party_fields(model)$levels, recode), ...)
}

# An adapter's `levels` and `numeric`.
party_fields <- function(model) {
  columns <- model$data[names(model$data) %in% right_side_variables(model$terms)]
  list(
    levels = lapply(Filter(is.factor, columns), levels),
    numeric = names(Filter(is.numeric, columns)),
    package = "partykit",
    record = party_record
  )
}

party_curves <- function(model, newdata, times, type = NULL, ...) {
  at_times <- function(y, w) {
    curve <- party_curve(y, w)
    c(1, curve$surv)[findInterval(times, curve$time) + 1]
  }
  matrix(predict_party_rows(model, newdata, FUN = at_times, ...), nrow(newdata))
}

party_curve <- function(y, w) survival::survfit(y[w > 0] ~ 1, weights = w[w > 0], se.fit = FALSE)

party_record <- function(model) {
  parts <- unclass(model)
  y <- parts$fitted[["(response)"]] %||% parts$data[[1]]
  record <- list(x = parts$data, y = y, names = attr(parts$data, "row.names"))
  weights <- parts$fitted[["(weights)"]]
  if (any(weights == 0)) lapply(record, take, weights != 0) else record
}
