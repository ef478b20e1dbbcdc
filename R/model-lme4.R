# lmer and glmer.

#' @export
model_adapter.merMod <- function(model, ...) {
  terms <- stats::terms(model)
  frame <- stats::model.frame(model)
  fixed <- frame[intersect(names(frame)[-1], all.vars(terms))]
  family <- stats::family(model)
  predict <- function(model, newdata, type = "response", ...) {
    # These arguments can make a row's group needless.
    is_grouped <- !any(c("re.form", "allow.new.levels") %in% ...names())
    variables <- right_side_variables(if (is_grouped) stats::formula(model) else terms)
    on_rows_with(newdata, variables, function(rows) stats::predict(model, rows, type = type, ...))
  }
  family_adapter(
    predict,
    family,
    frame[[1]],
    levels = stats::.getXlevels(terms, frame),
    numeric = names(Filter(is.numeric, fixed)),
    # predict() drops the `offset` argument of the fit.
    lacks_offset = function(data) "(offset)" %in% names(frame) || is_offset_outside(terms, data),
    offset = if (is.null(attr(terms, "offset"))) {
      list(link = with_fixed_type(predict, "link"), inverse = family$linkinv)
    }
  )
}

#' @export
model_adapter.nlmerMod <- function(model, ...) {
  new_adapter(function(...) {
    fail(
      "model",
      c("lme4 cannot predict new rows from an {.fn nlmer} fit.", i = predict_function_advice)
    )
  })
}

#' @export
model_support.merMod <- function(model) list(package = "lme4")
