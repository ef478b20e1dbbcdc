data <- toy(60)
x <- features(data)
two <- toy_classes(factor(c("no", "yes")), 60)
three <- toy_classes(factor(c("u", "v", "w")), 60)
own <- function(f, y = data$y, ...) as_explainer(f, x, y, ...)
linear <- function(d) 2 * d$a + d$b
chance <- function(d) plogis(linear(d))
label <- function(d) factor(linear(d) > 0, c(FALSE, TRUE), c("no", "yes"))
shares <- function(d) prop.table(exp(outer(linear(d), c(u = -1, v = 0, w = 1))), 1)
expect_rmse <- function(result, predicted, y = data$y) {
  expect_equal(full_loss(result), sqrt(mean((y - predicted)^2)))
}

test_that("advice on what a predict function returns works", {
  unknown <- structure(list(), class = "unknown")
  with_function <- function() own(unknown, predict_function = function(model, d) linear(d))
  expect_advice(own(unknown), "predict_function =" = expect_predicts(with_function(), linear(x)))
  expect_advice(
    own(function(d) as.list(d$a)),
    "a number for each row" = expect_predicts(with_function(), linear(x)),
    "probabilities for each class" = expect_predicts(own(shares, three$y), shares(x))
  )
  expect_advice(own(function(d) d$a[-1]), "with NA" = own(function(d) c(NA, d$a[-1])))
  gaps <- transform(data, a = replace(a, 1, NA))
  svm <- e1071::svm(y ~ ., data)
  expect_advice(
    model_parts(suppressWarnings(dalex(svm, gaps))),
    "as_explainer()" = expect_warning(model_parts(as_explainer(svm, gaps, "y")), "Left out 1 row")
  )
  model <- lm(y ~ a, data)
  expect_advice(
    model_parts(own(model, predict_function = function(model, newdata) predict(model))),
    "Pass `newdata` on" = expect_rmse(
      model_parts(own(model, predict_function = function(model, newdata) predict(model, newdata))),
      fitted(model)
    )
  )
  expect_advice(
    suppressWarnings(model_parts(own(lm(data$y ~ data$a)))),
    "`y ~ x`" = expect_rmse(model_parts(own(model)), fitted(model))
  )
})

test_that("advice on labels in place of numbers works", {
  expect_advice(
    own(function(d) as.character(label(d)), NULL),
    "return a factor" = expect_predicts(own(label, NULL), label(x))
  )
  expect_advice(
    model_parts(own(label, two$y), "log_loss"),
    "a `predict_function` that gives them" = model_parts(own(chance, two$y), "log_loss"),
    "one_minus_accuracy" = expect_equal(
      full_loss(model_parts(own(label, two$y), "one_minus_accuracy")),
      mean(label(x) != two$y)
    )
  )
  svm <- function(...) as_explainer(e1071::svm(y ~ ., two, ...), two, "y")
  expect_advice(
    model_parts(svm(), "brier"),
    "Fit the model with probabilities" = model_parts(svm(probability = TRUE), "brier")
  )
  coded <- dalex(e1071::naiveBayes(y ~ ., two), two, as.numeric(two$y == "yes"))
  raw <- function(model, newdata) predict(model, newdata, type = "raw")[, "yes"]
  expect_advice(
    model_parts(coded),
    "as_explainer()" = model_parts(as_explainer(coded$model, two, "y")),
    "gives probabilities" = model_parts(dalex(coded$model, two, coded$y, predict_function = raw))
  )
  of_labels <- dalex(1, data, predict_function = function(model, d) label(d))
  of_numbers <- dalex(1, data, predict_function = function(model, d) linear(d))
  squared <- function(observed, predicted) mean((observed - as.numeric(predicted))^2)
  expect_advice(model_effects(of_labels), "a number for each row" = model_effects(of_numbers))
  expect_advice(
    sage_importance(of_labels, squared),
    "a number for each row" = sage_importance(
      of_numbers,
      squared,
      n_background = 4,
      tolerance = 0.5
    )
  )
})

test_that("advice on a classifier that is taken for a regression works", {
  expect_advice(
    own(lm(y ~ ., data), replace(data$y, 1, "n/a")),
    "look for text" = own(lm(y ~ ., data), replace(data$y, 1, NA))
  )
  typed <- function(f, y, type, ...) model_parts(own(f, y, type = type), ...)
  expect_advice(
    typed(chance, two$y, "regression"),
    "type = \"classification\"" = typed(chance, two$y, "classification")
  )
  expect_advice(
    typed(function(d) factor(+(d$a > 0), 0:1), +(two$y == "yes"), "regression"),
    "type = \"classification\"" = {
      typed(function(d) factor(+(d$a > 0), 0:1), +(two$y == "yes"), "classification", "accuracy")
    }
  )
  expect_advice(
    typed(function(d) unname(shares(d)), as.integer(three$y), "regression"),
    "type = \"multiclass\"" = typed(
      function(d) unname(shares(d)),
      as.integer(three$y),
      "multiclass"
    )
  )
  both <- lm(cbind(y, c) ~ a, data)
  expect_advice(
    model_parts(own(both)),
    "picks one" = expect_rmse(
      model_parts(own(both, predict_function = function(model, d) predict(model, d)[, "y"])),
      fitted(both)[, "y"]
    )
  )
})

test_that("advice on matching predictions to classes works", {
  expect_advice(own(chance, three$y), "a probability for each class" = own(shares, three$y))
  codes <- as.integer(three$y)
  rating <- function(d) 2 + linear(d) / 4
  expect_advice(
    model_parts(own(rating, codes), "log_loss"),
    "for each class" = model_parts(own(function(d) unname(shares(d)), codes), "log_loss"),
    "\"rmse\"" = expect_rmse(model_parts(own(rating, codes), "rmse"), rating(x), codes)
  )
  expect_advice(
    model_parts(own(rating, codes), "accuracy"),
    "a label" = model_parts(own(function(d) max.col(shares(d), "first"), codes), "accuracy"),
    "for each class" = model_parts(own(function(d) unname(shares(d)), codes), "accuracy")
  )
  binary <- own(chance, two$y)
  expect_advice(
    model_parts(binary, DALEX::loss_accuracy),
    "\"accuracy\"" = expect_equal(
      full_loss(model_parts(binary, "accuracy")),
      mean(label(x) == two$y)
    ),
    "one_minus_accuracy" = model_parts(binary, "one_minus_accuracy")
  )
  outer_two <- c("u", "w")[two$y]
  expect_advice(
    own(function(d) unname(shares(d)), outer_two),
    "Name the columns" = model_parts(own(shares, outer_two))
  )
  expect_advice(
    own(shares, c("low", "mid", "high")[three$y]),
    "in the same way" = own(shares, c("u", "v", "w")[three$y])
  )
  expect_advice(
    own(chance, rep("yes", 60)),
    "a factor with both levels" = own(chance, factor(rep("yes", 60), c("no", "yes")))
  )
})

test_that("advice on the direction of predictions works", {
  reversed <- function(d) 1 - chance(d)
  expect_advice(
    own(reversed, two$y),
    "Set `positive`" = expect_equal(
      full_loss(model_parts(own(reversed, two$y, positive = "no"))),
      full_loss(model_parts(own(chance, two$y)))
    )
  )
  ones <- as.numeric(two$y == "yes")
  backwards <- glm(y ~ a + b, binomial, cbind(x, y = factor(ones, 1:0)))
  expect_advice(
    own(backwards, 1 - ones),
    "a factor with those levels" = expect_lt(
      full_loss(model_parts(own(backwards, factor(ones, 1:0)))),
      0.2
    )
  )
  expect_advice(
    model_parts(own(reversed, ones)),
    "swap the classes" = expect_lt(full_loss(model_parts(own(reversed, 1 - ones))), 0.2)
  )
  score <- function(observed, predicted) cor(observed, predicted)
  expect_advice(
    model_parts(own(linear), score),
    "direction = \"maximize\"" = expect_gt(
      importance_of(model_parts(own(linear), structure(score, direction = "maximize")), "a"),
      0
    )
  )
})

test_that("advice on the scale of predictions works", {
  y <- exp(3 + data$y / 4)
  logged <- lm(z ~ a + b, cbind(x, z = log(y)))
  expect_advice(
    model_parts(own(logged, y)),
    "give `y` on that scale" = expect_rmse(
      model_parts(own(logged, log(y))),
      fitted(logged),
      log(y)
    ),
    "with a warning" = expect_warning(
      model_parts(own(logged, y, predict_function = function(model, d) predict(model, d))),
      class = "modelparts_warning_scale"
    )
  )
  linked <- glm(y ~ a + b, Gamma("log"), cbind(x, y))
  expect_advice(
    model_parts(own(linked, y, type = "link")),
    "type = \"response\"" = expect_rmse(
      model_parts(own(linked, y, type = "response")),
      fitted(linked),
      y
    )
  )
  expect_advice(
    model_parts(own(function(d) predict(logged, d), y)),
    "the target's units" = model_parts(own(function(d) exp(predict(logged, d)), y))
  )
  expect_advice(
    model_parts(own(function(d) round(linear(d), 1), two$y), "log_loss"),
    "on the response scale" = model_parts(own(chance, two$y), "log_loss"),
    "another loss" = model_parts(own(linear, two$y), "one_minus_auc")
  )
  expect_advice(
    model_parts(own(function(d) round(100 * chance(d)), two$y), "brier"),
    "as fractions" = expect_equal(
      full_loss(model_parts(own(chance, two$y), "brier")),
      mean((chance(x) - (two$y == "yes"))^2)
    )
  )
  doubled <- own(linked, y, predict_function = function(m, d) 2 * predict(m, d, type = "response"))
  expect_advice(
    shap_values(doubled, x[1, ], scale = "link"),
    "Leave `scale` out" = shap_values(doubled, x[1, ])
  )
  logistic <- parsnip::fit(parsnip::logistic_reg(), y ~ a + b, two)
  far <- transform(x[1, ], a = 1000)
  expect_advice(
    shap_values(own(logistic, two$y), far, engine = "predict"),
    "scale = \"response\"" = {
      shap_values(own(logistic, two$y), far, engine = "predict", scale = "response")
    }
  )
})

test_that("advice on missing predictions works", {
  partial <- own(function(d) ifelse(d$a > 1, NA, linear(d)))
  known <- as_explainer(partial$model, data[data$a <= 1, ], "y")
  expect_advice(
    shap_values(partial, x[1, ]),
    "Leave out the rows" = shap_values(known, x[1, ]),
    "handle them" = shap_values(own(linear), x[1, ])
  )
  expect_advice(
    builtin_loss("mae")(1:3, c(2, NA, 2)),
    "Leave out the rows" = expect_equal(builtin_loss("mae")(c(1, 3), c(2, 2)), 1)
  )
  # Its columns `a` and `top` only make sense together.
  ranges <- transform(data[c("a", "b", "y")], top = a + 0.1)
  fussy <- as_explainer(function(d) ifelse(d$top < d$a, NA, linear(d)), ranges, "y")
  robust <- as_explainer(linear, ranges, "y")
  joined <- list(range = c("a", "top"))
  expect_advice(
    model_parts(fussy, B = Inf),
    "variable_groups" = model_parts(fussy, B = Inf, variable_groups = joined),
    "handle such rows" = model_parts(robust, B = Inf)
  )
  expect_advice(
    shap_values(fussy, ranges[1, ]),
    "variable_groups" = shap_values(fussy, ranges[1, ], variable_groups = joined),
    "handle every mix" = shap_values(robust, ranges[1, ])
  )
  expect_advice(model_effects(fussy), "handle every mix" = model_effects(robust))
  expect_advice(
    lime_values(fussy, ranges[1, ]),
    "handle every mix" = lime_values(robust, ranges[1, ])
  )
})

test_that("advice on predictions that depend on other rows works", {
  centred <- own(function(d) linear(d) - mean(d$a))
  expect_advice(
    model_effects(centred),
    "values in training" = model_effects(own(function(d) linear(d) - mean(data$a)))
  )
  expect_advice(model_parts(centred, B = Inf), "a finite `B`" = model_parts(centred, B = 2))
  gaps <- transform(x, a = replace(a, 1:6, NA))
  filling <- function(d) replace(d$a, is.na(d$a), mean(d$a, na.rm = TRUE))
  fixed <- function(d) replace(d$a, is.na(d$a), 0)
  expect_advice(
    shap_values(as_explainer(filling, gaps), gaps[1, ]),
    "in the data first" = shap_values(as_explainer(filling, x), x[1, ]),
    "fixed in training" = shap_values(as_explainer(fixed, gaps), gaps[1, ])
  )
})
