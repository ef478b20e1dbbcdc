data <- toy(60)
x <- features(data)
numbers <- as.matrix(data[1:3])
model <- lm(y ~ ., data)
explainer <- as_explainer(model, data, "y")
expect_as_fitted <- function(...) expect_predicts(as_explainer(model, ...), fitted(model))

test_that("advice on making an explainer works", {
  expect_advice(
    model_parts(model),
    "as_explainer(model, data, y)" = model_parts(as_explainer(model, x, data$y))
  )
  expect_advice(as_explainer(model), "`data` is required" = expect_as_fitted(data))
  expect_advice(
    model_parts(as_explainer(model, x)),
    "again with `y`" = model_parts(as_explainer(model, x, data$y))
  )
  expect_advice(
    model_parts(DALEX::explain(function(d) d$a, verbose = FALSE)),
    "again with `data`" = model_parts(dalex(model, data))
  )
  expect_advice(
    as_explainer(model, x, data$y[-1]),
    "one value of the target for each row" = expect_as_fitted(x, data$y)
  )
  expect_advice(
    model_parts(as_explainer(function(d) d$a, x, c(1, rep(NA, 59)))),
    "missing values" = model_parts(as_explainer(function(d) d$a, x, data$y))
  )
})

test_that("advice on the names of columns works", {
  named <- function(...) as_explainer(function(d) d[, 1], `colnames<-`(numbers, c(...)))
  expect_advice(named("a", "", "c"), "a name of its own" = named("a", "b", "c"))
  expect_advice(named("a", "a", "c"), "a name of its own" = named("a", "b", "c"))
  sparse <- Matrix::Matrix(unname(numbers), sparse = TRUE)
  expect_advice(
    as_explainer(function(d) d[, 1], sparse),
    "colnames()" = as_explainer(function(d) d[, 1], `colnames<-`(sparse, c("a", "b", "c")))
  )
  reserved <- as_explainer(function(d) d$a, cbind(x, `_baseline_` = 1:60), data$y)
  expect_advice(
    model_parts(reserved),
    "Rename the column" = model_parts(as_explainer(function(d) d$a, cbind(x, b0 = 1:60), data$y)),
    "another name" = model_parts(reserved, variable_groups = list(b0 = "_baseline_"))
  )
})

test_that("advice on the types and levels of columns works", {
  text <- transform(data, a = replace(a, 2, "n/a"))
  expect_advice(
    as_explainer(model, text),
    "Convert it to numbers, with NA" = expect_predicts(
      as_explainer(model, transform(data, a = replace(a, 2, NA))),
      replace(fitted(model), 2, NA)
    )
  )
  expect_advice(
    as_explainer(model, transform(data, g = as.integer(g))),
    "a factor with those levels" = expect_as_fitted(data)
  )
  expect_advice(
    as_explainer(model, transform(data, g = toupper(g))),
    "as in training" = expect_as_fitted(transform(data, g = as.character(g)))
  )
})

test_that("advice on a model that takes a matrix works", {
  coded <- data.matrix(x)
  path <- glmnet::glmnet(coded, data$y, lambda = 0.1)
  encode <- function(model, newdata) predict(model, data.matrix(newdata))
  expect_advice(
    as_explainer(path, x),
    "Encode the data" = expect_predicts(as_explainer(path, coded), predict(path, coded)),
    "in a `predict_function`" = expect_predicts(
      as_explainer(path, x, predict_function = encode),
      predict(path, coded)
    )
  )
  unnamed <- glmnet::glmnet(unname(numbers), data$y, lambda = 0.1)
  expect_advice(
    as_explainer(unnamed, coded),
    "exactly the columns" = expect_predicts(
      as_explainer(unnamed, numbers),
      predict(unnamed, numbers)
    )
  )
})

test_that("advice on offsets works", {
  counts <- transform(toy_counts()[1:60, ], exposure = log(time), time = NULL)
  rates <- glm(y ~ a, poisson, counts, offset = counts$exposure)
  expect_rates <- function(...) expect_predicts(as_explainer(rates, counts, ...), fitted(rates))
  expect_advice(
    as_explainer(rates, counts[c("a", "y")]),
    "a value for each row" = expect_rates(offset = counts$exposure),
    "the name of its column" = expect_rates(offset = "exposure")
  )
  by_value <- as_explainer(rates, counts, offset = counts$exposure)
  by_name <- as_explainer(rates, counts, offset = "exposure")
  first <- fitted(rates)[1:3]
  expect_advice(
    predict(by_value, counts[1:3, ]),
    "for them too" = expect_values(
      predict(by_value, counts[1:3, ], offset = counts$exposure[1:3]),
      first
    ),
    "the name of the offset's column" = expect_values(predict(by_name, counts[1:3, ]), first)
  )
  shifted <- as_explainer(function(d, shift) d$a + shift, x, shift = data$b)
  expect_advice(
    predict(shifted, x[1:3, ]),
    "for them too" = expect_values(predict(shifted, x[1:3, ], shift = 1:3), x$a[1:3] + 1:3)
  )
  forest <- fit_ranger(data[c("a", "y")])
  added <- function(model, newdata, offset) predict(model, newdata)$predictions + offset
  expect_advice(
    as_explainer(forest, data, offset = "b"),
    "function(model, newdata, offset)" = expect_predicts(
      as_explainer(forest, data, offset = "b", predict_function = added),
      added(forest, data, data$b)
    )
  )
  network <- nnet::multinom(y ~ a + offset(b), toy_classes(n = 60), trace = FALSE)
  chance <- function(model, newdata, offset) plogis(cbind(1, newdata$a) %*% coef(model) + offset)
  expect_advice(
    as_explainer(network, x),
    "function(model, newdata, offset)" = expect_predicts(
      as_explainer(network, x, offset = "b", predict_function = chance),
      fitted(network)
    )
  )
})

test_that("advice on arguments works", {
  expect_advice(
    shap_values(explainer, x[1, ], "link"),
    "by name" = shap_values(explainer, x[1, ], scale = "link")
  )
  expect_advice(
    model_parts(explainer, variabels = "a"),
    "mean \"variables\"" = model_parts(explainer, variables = "a")
  )
  expect_advice(
    model_parts(explainer, type = "ration"),
    "mean \"ratio\"" = model_parts(explainer, type = "ratio")
  )
  expect_advice(
    model_parts(explainer, variables = "aa"),
    "mean \"a\"" = model_parts(explainer, variables = "a")
  )
  expect_advice(
    as_explainer(model, data, labels = c(aa = "Age")),
    "mean \"a\"" = expect_as_fitted(data, labels = c(a = "Age"))
  )
  expect_advice(
    model_parts(explainer, "pinball", quantile = 0.9),
    "builtin_loss()" = model_parts(explainer, builtin_loss("pinball", quantile = 0.9))
  )
  expect_advice(model_effects(explainer, cutoff = 0.9))
  expect_advice(
    model_parts(explainer, predict_function = predict),
    "to `as_explainer()`" = expect_as_fitted(data, predict_function = predict)
  )
  expect_advice(
    model_parts(explainer, N = 20, n_sample = 30),
    "only one of them" = model_parts(explainer, N = 20)
  )
  expect_advice(
    model_parts(explainer, conditional = TRUE, B = Inf),
    "a finite `B`" = model_parts(explainer, conditional = TRUE, B = 2)
  )
  classes <- toy_classes(n = 60)
  classifier <- as_explainer(glm(y ~ a, binomial, classes), classes)
  expect_advice(
    model_parts(classifier, per_class = TRUE, by = "g"),
    "`per_class`" = model_parts(classifier, per_class = TRUE),
    "`by`" = model_parts(classifier, by = "g")
  )
  expect_advice(
    shap_values(explainer, variable_groups = list(ab = c("a", "b"), bc = c("b", "c"))),
    "at most one group" = shap_values(explainer, variable_groups = list(ab = c("a", "b"), c = "c"))
  )
})
