data <- toy()
x <- features(data)[1:25, ]
forest <- fit_ranger(data)
other <- fit_ranger(data, trees = 7, mtry = 1)
linear <- lm(y ~ a * b + g, data)
encode <- function(rows) model.matrix(~ a + b + c + g, rows)[, -1, drop = FALSE]
booster <- fit_xgboost(encode(data), data$y)
classifier <- fit_xgboost(encode(data), data$y > 0, objective = "binary:logistic")

ask <- function(fit, rows) predict(fit, rows)$predictions

explained <- function(model, f, rows = x, ...) {
  shap_values(as_explainer(model, rows, predict_function = f), rows[2:3, ], seed = 1, ...)
}

outputs_of <- function(found) if (is.list(found)) unclass(found) else list(found)

is_exact <- function(found) is.null(attr(outputs_of(found)[[1]], "std_error"))

# `to_scale`: takes the function's predictions to the scale of the values.
expect_brute_force <- function(model, f, ..., to_scale = identity, rows = x, tolerance = 1e-5) {
  found <- explained(model, f, rows, ...)
  expect_true(is_exact(found), info = deparse1(body(f)))
  own <- function(rows) to_scale(as.matrix(f(model, rows)))
  values <- sapply(outputs_of(found), function(values) unclass(values)[1, names(rows)])
  expected <- brute_shapley(own, rows, rows[2, ])
  expect_equal(values, expected, tolerance = tolerance, ignore_attr = TRUE)
  baseline <- sapply(outputs_of(found), function(values) attr(values, "baseline")[1])
  expect_equal(baseline, colMeans(own(rows)), tolerance = tolerance, ignore_attr = TRUE)
}

# The values must be sampled ones of the user's own function, or be refused.
expect_not_exact <- function(model, f, rows = x) {
  found <- tryCatch(explained(model, f, rows), modelparts_error = function(error) NULL)
  expect_true(is.null(found) || !is_exact(found), info = deparse1(body(f)))
}

test_that("values are exact behind an encoder that takes each feature from one column", {
  formula <- ~ . - 1
  expect_brute_force(booster, function(m, d) predict(m, encode(d)))
  expect_brute_force(booster, function(m, d) predict(m, xgboost::xgb.DMatrix(encode(d))))
  expect_brute_force(booster, function(m, d) {
    frame <- model.frame(~., d, na.action = na.pass)
    predict(m, stats::model.matrix(~., data = frame)[, -1])
  })
  encoders <- list(
    function(d) model.matrix(formula, d),
    function(d) model.matrix(~ exp(a) + I(b > 0) + g, d, list(g = "contr.sum")),
    function(d) Matrix::sparse.model.matrix(formula, d),
    function(d) data.matrix(d)
  )
  for (encoder in encoders) {
    fit <- fit_xgboost(encoder(features(data)), data$y)
    expect_brute_force(fit, function(m, d) predict(m, encoder(d)))
  }
  expect_brute_force(fit_lightgbm(encode(data), data$y), function(m, d) m$predict(encode(d)))
  sparse <- glmnet::glmnet(encode(data), data$y, lambda = 0.01)
  expect_brute_force(sparse, function(m, d) predict(m, encode(d))[, 1])
})

test_that("a dummy that has the name of another column counts for its own", {
  rows <- transform(x, gq = c, c = NULL)
  encoder <- function(d) model.matrix(~ a + g, d)
  fit <- fit_xgboost(encoder(data), data$y)
  expect_brute_force(fit, function(m, d) predict(m, encoder(d)), rows = rows)
})

test_that("strings are encoded row by row only with their levels", {
  rows <- transform(x, g = as.character(g))
  with_levels <- function(m, d) {
    predict(m, model.matrix(~., d, xlev = list(g = c("p", "q", "r")))[, -1])
  }
  expect_brute_force(booster, with_levels, rows = rows)
  expect_not_exact(booster, function(m, d) predict(m, encode(d)), rows)
  coded <- fit_xgboost(numeric_features(data), data$y)
  expect_not_exact(coded, function(m, d) predict(m, data.matrix(d)), rows)
})

test_that("the link scale is found behind an encoder", {
  own <- function(m, d) predict(m, encode(d))
  expect_brute_force(classifier, own, scale = "link", to_scale = qlogis, tolerance = 1e-4)
  other_class <- function(m, d) 1 - predict(m, xgboost::xgb.DMatrix(encode(d)))
  expect_brute_force(classifier, other_class, scale = "link", to_scale = qlogis, tolerance = 1e-4)
  expect_identical(attr(explained(classifier, own), "scale"), "response")

  three <- fit_xgboost(
    encode(data),
    toy_classes(0:2)$y,
    objective = "multi:softprob",
    num_class = 3
  )
  centred <- function(shares) log(shares) - rowMeans(log(shares))
  expect_brute_force(three, own, scale = "link", to_scale = centred, tolerance = 1e-4)

  margins <- qlogis(own(classifier, x[2:3, ]))
  unproved <- function(m, d) own(m, transform(d, a = a + 0))
  for (found in list(
    explained(classifier, own, scale = "link", engine = "predict"),
    explained(classifier, unproved, scale = "link")
  )) {
    expect_equal(rowSums(found) + attr(found, "baseline"), margins, tolerance = 1e-5)
  }
  for (f in list(
    function(m, d) own(m, d)^2,
    function(m, d) plogis(2 * predict(m, encode(d), outputmargin = TRUE))
  )) {
    expect_fault(explained(classifier, f, scale = "link"), "scale", "own response")
  }
})

test_that("tree paths behind an encoder are xgboost's, with a column's dummies as one variable", {
  encoder <- function(d) model.matrix(~ a + b + c + I(g == "q"), d)[, -1]
  fit <- fit_xgboost(encoder(data), data$y > 0, objective = "binary:logistic")
  expected <- predict(fit, encoder(x[2:3, ]), predcontrib = TRUE)[, 1:4]
  for (is_raw in c(FALSE, TRUE)) {
    own <- function(m, d) predict(m, encoder(d), outputmargin = is_raw)
    found <- explained(fit, own, method = "tree_path")
    expect_equal(unclass(found)[, names(x)], expected, tolerance = 1e-5, ignore_attr = TRUE)
  }
  found <- explained(classifier, function(m, d) predict(m, encode(d)), method = "tree_path")
  grouped <- explained(
    classifier,
    NULL,
    encode(x),
    method = "tree_path",
    variable_groups = list(g = c("gq", "gr"))
  )
  expect_equal(unclass(found)[, names(x)], unclass(grouped)[, names(x)])
})

test_that("gaps that an encoder passes on are explained exactly", {
  rows <- x
  rows$a[c(2, 7)] <- NA
  rows$g[c(3, 9)] <- NA
  own <- function(m, d) predict(m, model.matrix(~., model.frame(~., d, na.action = na.pass))[, -1])
  expect_brute_force(booster, own, rows = rows)
  expect_brute_force(booster, function(m, d) own(m, d) / 2 + own(booster, d), rows = rows)
})

test_that("an encoder that combines columns or looks at other rows gives no exact values", {
  filled <- function(frame) replace(frame, "a", frame$a - mean(frame$a))
  shift <- c(0, 1)
  encoders <- list(
    function(d) model.matrix(~ a * b + g, d),
    function(d) model.matrix(~ a + I(a > 0 & b > 1) + g, d),
    function(d) model.matrix(~ scale(a) + b, d),
    function(d) model.matrix(~ I(a - mean(a)) + b, d),
    function(d) model.matrix(~ I(a + shift) + b, d),
    function(d) model.matrix(~ factor(a > 0) + b, d),
    function(d) model.matrix(~ a + b, model.frame(~ a + b, d, na.action = filled)),
    function(d) scale(encode(d)),
    function(d) encode(d[order(d$a), ]),
    function(d, encode = function(d) scale(d[1:3])) encode(d)
  )
  for (encoder in encoders) {
    fit <- fit_xgboost(encoder(features(data)), data$y)
    own <- function(m, d) predict(m, encoder(d))
    suppressWarnings(expect_not_exact(fit, own))
  }
})

test_that("permutations behind an encoder are DALEX's", {
  crossed <- function(d) model.matrix(~ a * b + c + g, d)
  for (encoder in list(encode, crossed)) {
    own <- function(m, d) predict(m, xgboost::xgb.DMatrix(encoder(d), nthread = 1))
    explainer <- dalex(fit_xgboost(encoder(data), data$y), data, predict_function = own)
    expect_parity(explainer, B = 2, tolerance = 1e-6)
  }
  explainer <- dalex(booster, data, predict_function = function(m, d) predict(m, encode(d)))
  expect_identical(attr(model_parts(explainer, B = 1), "route"), "direct")
})

test_that("values are exact for a weighted sum of fits, however it is written", {
  weights <- c(0.3, 0.7)
  functions <- list(
    function(m, d) (predict(m[[1]], d)$predictions + predict(m[[2]], d)$predictions) / 2,
    function(m, d) weights[1] * ask(m[[1]], d) - ask(m[[2]], d) * weights[2] + 4,
    function(m, d) rowMeans(sapply(m, ask, d)),
    function(m, d) drop(cbind(ask(m[[1]], d), ask(m[[2]], d)) %*% weights),
    function(m, d) Reduce(`+`, lapply(m, function(fit) predict(fit, d)$predictions)) / length(m),
    function(m, d) rowSums(do.call(cbind, lapply(1:2, function(i) weights[i] * ask(m[[i]], d)))),
    function(m, d) 100 * ask(m[[1]], d),
    function(m, d) {
      first <- ask(m[[1]], d)
      first + 0.5 * (predict(linear, d) - first)
    }
  )
  for (f in functions) {
    expect_brute_force(list(forest, other), f, tolerance = 1e-9)
  }
  expect_brute_force(booster, function(m, d) (ask(forest, d) + predict(m, encode(d))) / 2)
  flow <- parsnip::fit(parsnip::linear_reg(), y ~ a + g, data)
  expect_brute_force(flow, function(m, d) ask(forest, d) / 4 + predict(m, d)$.pred)
  blend <- R6::R6Class(
    public = list(
      fits = list(forest, other),
      predict = function(rows) rowMeans(vapply(self$fits, ask, numeric(nrow(rows)), rows))
    )
  )
  expect_brute_force(blend$new(), function(m, d) m$predict(d))
})

test_that("a sum is found in the predict() method of the user's own class", {
  predict.blend <- function(x, newdata, ...) {
    (ask(x$first, newdata) + predict(x$second, newdata)) / 2
  }
  blend <- structure(list(first = forest, second = linear), class = "blend")
  expect_brute_force(blend, function(m, d) predict(m, d), tolerance = 1e-9)
  rlang::local_bindings(predict.blend = predict.blend, .env = globalenv())
  expect_equal(
    explained(blend, NULL)[, names(x)],
    explained(blend, function(m, d) predict(m, d))[, names(x)]
  )
  expect_true(is_exact(explained(blend, NULL)))
})

test_that("a mean of probabilities is exact for each class, and for the positive one", {
  mean_of <- function(m, d) (ask(m[[1]], d) + predict(m[[2]], d, type = "prob")) / 2
  grow <- function(classes) list(fit_ranger(classes, probability = TRUE), fit_forest(classes))
  expect_brute_force(grow(toy_classes(factor(c("u", "v", "w")))), mean_of, tolerance = 1e-9)

  binary <- toy_classes(factor(c("no", "yes")))
  fits <- grow(binary)
  for (positive in c("no", "yes")) {
    explainer <- as_explainer(
      fits,
      x,
      binary$y[1:25],
      predict_function = mean_of,
      positive = positive
    )
    found <- shap_values(explainer, x[2, ])
    expect_true(is_exact(found))
    expected <- brute_shapley(function(rows) mean_of(fits, rows)[, positive], x, x[2, ])
    expect_equal(unclass(found)[1, names(x)], drop(expected), ignore_attr = TRUE)
  }
})

test_that("a sum has its parts' groups, weights, tree paths and importance", {
  both <- function(m, d) 0.25 * ask(m[[1]], d) + 0.75 * ask(m[[2]], d)
  blend <- as_explainer(list(forest, other), x, predict_function = both)
  for (options in list(
    list(method = "tree_path"),
    list(weights = seq_len(25), variable_groups = list(ab = c("a", "b")))
  )) {
    values <- function(explainer) {
      unclass(do.call(shap_values, c(list(explainer), options)))[, TRUE]
    }
    expected <- 0.25 * values(as_explainer(forest, x)) + 0.75 * values(as_explainer(other, x))
    expect_equal(values(blend), expected)
  }
  expect_equal(
    importance_of(shap_importance(blend)),
    importance_of(shap_importance(shap_values(blend)))
  )
})

test_that("the errors of a sum of large forests add up as independent ones", {
  large <- toy(3000)
  fit <- fit_ranger(large, trees = 200)
  rows <- features(large)
  twice <- as_explainer(fit, rows, predict_function = function(m, d) (ask(m, d) + ask(m, d)) / 2)
  found <- shap_values(twice, rows[1:20, ], seed = .Machine$integer.max)
  exact <- shap_values(twice, rows[1:20, ], n_background = Inf)
  expect_true(is_exact(exact))
  expect_false(is_exact(found))
  alone <- shap_values(as_explainer(fit, rows), rows[1:20, ])
  ratio <- mean(attr(found, "std_error")) / mean(attr(alone, "std_error"))
  expect_equal(ratio, sqrt(0.5), tolerance = 0.15)
  expect_lt(max(abs(found[, names(x)] - exact[, names(x)]) / attr(found, "std_error")), 4.5)
  expect_equal(rowSums(found) + attr(found, "baseline"), ask(fit, rows[1:20, ]), ignore_attr = TRUE)
})

test_that("what only looks like a weighted sum gives no exact values", {
  by_row <- c(0.5, 0.5, 0.4)
  functions <- list(
    function(m, d) pmax(ask(m[[1]], d), ask(m[[2]], d) - 100),
    function(m, d) pmin(ask(m[[1]], d) + ask(m[[2]], d), 100),
    function(m, d) ask(m[[1]], d) * ask(m[[2]], d),
    function(m, d) ask(m[[1]], d) + 1 / ask(m[[2]], d),
    function(m, d) ask(m[[1]], d) + (d$a < 100) * ask(m[[2]], d),
    function(m, d) ask(m[[1]], d) + by_row * ask(m[[2]], d),
    function(m, d) ask(m[[1]], d) + ask(m[[2]], d)[[1]],
    function(m, d) ask(m[[1]], d) + ask(m[[2]], transform(d, a = a + b)),
    function(m, d) ask(m[[1]], d) + predict(classifier, encode(d)),
    function(m, d) Reduce(pmax, lapply(m, ask, d)),
    function(m, d) rowMeans(sapply(m, ask, d), na.rm = TRUE),
    function(m, d) rowMeans(sapply(m, function(fit) abs(ask(fit, d) + 100)))
  )
  for (f in functions) {
    suppressWarnings(expect_not_exact(list(forest, other), f))
  }
})

test_that("a factor's own contrasts follow it into every mix of rows", {
  withr::local_seed(1)
  x <- data.frame(a = rnorm(30), f = factor(rep(c("u", "v", "w"), 10)))
  contrasts(x$f) <- contr.sum(3)
  y <- x$a + c(0, 5, -3)[x$f]
  fit <- glmnet::glmnet(model.matrix(~ a + f, x), y, lambda = 0.01)
  proved <- function(model, newdata) predict(model, model.matrix(~ a + f, newdata))[, 1]
  unproved <- function(model, newdata) predict(model, unname(model.matrix(~ a + f, newdata)))[, 1]
  for (own in list(proved, unproved)) {
    explainer <- as_explainer(fit, x, y, predict_function = own)
    values <- shap_values(explainer, data.frame(a = x$a[2], f = "v"))
    expect_equal(unname(values[1, ]), brute_shapley(function(rows) own(fit, rows), x, x[2, ])[, 1])
    at_level <- function(level) mean(own(fit, `[<-`(x, TRUE, "f", value = level)))
    expect_equal(
      model_effects(explainer, "f")$effect,
      vapply(levels(x$f), at_level, 1, USE.NAMES = FALSE)
    )
  }
})

test_that("the interactions of a weighted sum of fits are those of a plain loop", {
  withr::local_seed(1)
  x <- mtcars[c("wt", "hp", "qsec", "drat")]
  fits <- list(
    ranger::ranger(x = x[1:3], y = mtcars$mpg, num.trees = 20),
    lm(mtcars$mpg ~ wt + log(drat), x)
  )
  blend <- function(model, newdata) {
    3 + 0.7 * predict(model[[1]], newdata)$predictions - 0.3 * predict(model[[2]], newdata)
  }
  centred <- function(values) values - mean(values)
  dependence <- function(known) {
    centred(vapply(1:32, function(row) mean(blend(fits, replace(x, known, x[row, known]))), 1))
  }
  explainer <- as_explainer(fits, x, predict_function = blend)
  found <- function(variable, ...) {
    result <- interaction_importance(explainer, ...)
    result$importance[result$variable == variable]
  }
  local_mocked_bindings(average_grids = function(...) stop("The sum was not counted."))
  rest <- centred(blend(fits, x)) - dependence(1) - dependence(2:4)
  expect_equal(found("wt"), sqrt(mean(rest^2)))
  rest <- dependence(1:2) - dependence(1) - dependence(2)
  expect_equal(found("wt:hp", pairwise = TRUE), sqrt(mean(rest^2)))
})
