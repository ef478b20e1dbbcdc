# What the tests of readers share. In each, `...` holds the arguments of `predict()`.

# A predict function whose form proves that it only calls `predict()`.
plain_predict <- function(...) {
  call <- as.call(c(quote(predict), quote(model), quote(newdata), list(...)))
  rlang::new_function(alist(model = , newdata = ), call, globalenv())
}

# The engine's predictions of all rows must be the package's.
expect_reading <- function(fit, data, ...) {
  reading <- model_adapter(fit)$engine$read(fit, data, list(...), 1)
  expect_values(predict_reading(reading, data, 1), predict(fit, data, ...), 1e-11)
  invisible(reading)
}

expect_unreadable <- function(fit, data, reason, ...) {
  read <- function() model_adapter(fit)$engine$read(fit, data, list(...), 1)$encode(data)
  expect_match(tryCatch(read(), modelparts_unreadable = conditionMessage), reason)
}

# So must they be, and then give DALEX's table by the given route.
expect_read <- function(fit, data, ..., route = "direct") {
  reading <- expect_reading(fit, data, ...)
  own <- plain_predict(...)
  if (reading$n_outputs == 1) {
    body(own) <- call("as.vector", body(own))
  }
  data <- data[stats::complete.cases(own(fit, data)), ]
  type <- if (is.factor(data$y)) "multiclass" else "regression"
  explainer <- dalex(fit, data, predict_function = own, type = type, precalculate = FALSE)
  expect_parity(explainer, B = 2, N = 100, engines = "native")
  expect_identical(attr(model_parts(explainer, B = 2, seed = 1), "route"), route)
  invisible(reading)
}

# Exact Shapley values must be those of `own(x)` over every coalition.
expect_exact_shap <- function(fit, data, own, scale) {
  x <- features(data)[1:30, ]
  found <- shap_values(as_explainer(fit, x, data$y[1:30]), x[2, ])
  outputs <- if (is.list(found)) unclass(found) else list(found)
  expect_null(attr(outputs[[1]], "std_error"))
  expect_identical(attr(outputs[[1]], "scale"), scale)
  values <- sapply(outputs, function(values) unclass(values)[1, names(x)])
  expect_close(values, brute_shapley(own, x, x[2, ]), 1e-9)
  expect_values(sapply(outputs, attr, "baseline"), colMeans(as.matrix(own(x))))
}
