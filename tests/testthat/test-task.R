# Where DALEX is silently wrong, or fails obscurely, the answer is the right one or a clear error.

auc_loss <- function(y, p) DALEX::loss_one_minus_auc(as.numeric(y), as.vector(p))

test_that("classes are matched to columns by name", {
  model <- ranger::ranger(Species ~ ., iris, probability = TRUE, num.trees = 10, seed = 1)
  right <- model_parts(dalex(model, iris[1:4], iris$Species), seed = 1)
  for (y in list(
    factor(iris$Species, rev(levels(iris$Species))),
    as.character(iris$Species),
    factor(iris$Species, c("other", levels(iris$Species)))
  )) {
    for (engine in c("native", "predict")) {
      expect_same_table(model_parts(dalex(model, iris[1:4], y), seed = 1, engine = engine), right)
    }
  }
  absent <- droplevels(iris[51:150, ])
  expected <- DALEX::loss_cross_entropy(iris$Species[51:150], predict(model, absent)$predictions)
  expect_equal(full_loss(model_parts(dalex(model, absent[1:4], absent$Species), B = 1)), expected)
  expect_fault(
    model_parts(dalex(model, iris[1:4], as.integer(iris$Species) - 1)),
    "classes",
    "no column for"
  )
  as_tibble <- function(model, data) tibble::as_tibble(predict(model, data)$predictions[, 3:1])
  expect_same_table(
    model_parts(dalex(model, iris[1:4], iris$Species, predict_function = as_tibble), seed = 1),
    right
  )
})

test_that("an svm trained on reversed rows is scored on the right columns", {
  model <- seeded(e1071::svm(Species ~ ., iris[150:1, ], probability = TRUE))
  probabilities <- attr(predict(model, iris, probability = TRUE), "probabilities")
  expected <- DALEX::loss_cross_entropy(as.character(iris$Species), probabilities)
  expect_equal(full_loss(model_parts(dalex(model, iris[1:4], iris$Species), B = 1)), expected)
})

test_that("the positive column does not depend on the first training row", {
  data <- toy_classes()
  data <- data[order(-data$y), ]
  forest <- fit_ranger(data, probability = TRUE)
  for (engine in c("native", "predict")) {
    result <- model_parts(dalex(forest, data), B = 1, engine = engine)
    expect_equal(full_loss(result), auc_loss(data$y, predict(forest, data)$predictions[, 1]))
    expect_identical(attr(result, "positive"), "1")
  }
  svm <- seeded(e1071::svm(factor(y) ~ ., data, probability = TRUE))
  positive <- attr(predict(svm, data, probability = TRUE), "probabilities")[, "1"]
  expect_equal(full_loss(model_parts(dalex(svm, data), B = 1)), auc_loss(data$y, positive))
  expect_equal(
    full_loss(model_parts(dalex(svm, data), function(o, p) mean((o - p)^2), B = 1)),
    mean((data$y - positive)^2)
  )
})

test_that("every coding of a binary target gives one result", {
  data <- toy_classes()
  model <- glm(y ~ ., binomial, data)
  codings <- list(
    data$y + 1,
    2 * data$y - 1,
    2 * data$y,
    data$y == 1,
    factor(data$y, labels = c("no", "yes")),
    c("no", "yes")[data$y + 1],
    data["y"],
    cbind(data$y),
    factor(data$y, 1:0),
    factor(data$y, 0:2)
  )
  for (loss in c("one_minus_auc", "one_minus_accuracy", "log_loss", "rmse")) {
    right <- model_parts(dalex(model, data), loss, seed = 1, B = 2)
    for (y in codings) {
      expect_same_table(
        model_parts(suppressWarnings(dalex(model, data, y)), loss, seed = 1, B = 2),
        right
      )
    }
  }
})

test_that("the class that a prediction is for is found from the model, or else set", {
  data <- toy_classes(factor(c("stay", "churn")))
  model <- fit_forest(data)
  churn <- predict(model, data, type = "prob")[, "churn"]
  expected <- auc_loss(data$y == "churn", churn)
  explain <- function(...) suppressWarnings(dalex(model, data, ...))
  by_model <- model_parts(
    explain(predict_function = function(m, d) predict(m, d, type = "prob")[, 1]),
    B = 1
  )
  expect_equal(full_loss(by_model), expected)
  expect_output(print(by_model), "positive class \"churn\"")
  expect_equal(full_loss(model_parts(explain(predict_function_target_column = 1), B = 1)), expected)
  expect_equal(
    full_loss(model_parts(explain(y = factor(data$y, c("stay", "churn"))), B = 1)),
    expected
  )
  hidden <- explain(predict_function = function(m, d) predict(m, d, type = "prob")[, 1]^2)
  expect_fault(model_parts(hidden), "positive", "Set `positive`")
  expect_equal(full_loss(expect_no_warning(model_parts(hidden, positive = "churn"))), expected)
  expect_fault(model_parts(hidden, positive = "chrun"), "positive", "churn")
  for (engine in c("native", "predict")) {
    f1 <- model_parts(
      explain(),
      builtin_loss("one_minus_f1", cutoff = 0.41),
      positive = "churn",
      B = 1,
      engine = engine
    )
    expect_equal(
      full_loss(f1),
      1 - yardstick::f_meas_vec(data$y, factor(ifelse(churn >= 0.41, "churn", "stay")))
    )
  }
})

test_that("rows without a target or a prediction are left out before any draw", {
  data <- toy_classes()
  model <- glm(y ~ ., binomial, data)
  holed <- data
  holed$a[1:30] <- NA
  holed$y[25:40] <- NA
  for (engine in c("native", "predict")) {
    for (loss in list("one_minus_auc", "cross_entropy", function(o, p) sum(abs(o - p)))) {
      run <- function(data) {
        seeded(model_parts(dalex(model, data), loss, N = 100, B = 3, engine = engine))
      }
      expect_warning(found <- run(holed), "40 rows of 200", class = "modelparts_warning_missing")
      expect_same_table(found, run(data[-(1:40), ]))
    }
  }
})

test_that("a prediction that is missing for complete rows is found too", {
  data <- transform(toy(), b = b + 2)
  model <- lm(y ~ a + log(b), data[data$b > 0, ])
  run <- function(data, ...) seeded(model_parts(suppressWarnings(dalex(model, data)), ...))
  for (engine in c("native", "predict")) {
    expect_same_table(suppressWarnings(run(data, engine = engine)), run(data[data$b > 0, ]))
  }
  nothing <- function(model, data) rep(NA, nrow(data))
  expect_fault(model_parts(dalex(model, data, predict_function = nothing)), "data", "Only 0 rows")
})

test_that("a few predictions that go missing after a permutation are left out, as in DALEX", {
  data <- toy(400)
  model <- lm(y ~ ., data)
  within <- function(m, d) {
    predicted <- predict(m, d)
    ifelse(abs(predicted) > max(abs(fitted(m))) * 1.001, NA, predicted)
  }
  explainer <- dalex(model, data, predict_function = within)
  expected <- seeded(DALEX::model_parts(explainer))
  own <- function(observed, predicted) sqrt(mean((observed - predicted)^2))
  for (loss in list(NULL, own, yardstick::rmse)) {
    expect_warning(found <- seeded(model_parts(explainer, loss)), "went missing")
    expect_same_table(found, expected)
    expect_false(anyNA(
      summary(suppressWarnings(model_parts(explainer, loss, held_out = TRUE)))$p_value
    ))
  }
  sums <- suppressWarnings(model_parts(explainer, c("sse", "mse"), seed = 1))
  expect_equal(sums$sse$dropout_loss, 400 * sums$mse$dropout_loss)
})

test_that("a subgroup that cannot be scored is left out and named", {
  data <- toy_classes()
  explainer <- as_explainer(fit <- glm(y ~ ., binomial, data), data, "y")
  by <- replace(rep(c("north", "south"), 100), which(data$y == 1)[1:5], "isle")
  picky <- function(observed, predicted) {
    stopifnot(length(unique(observed)) == 2)
    plain_losses$one_minus_auc(factor(observed), predicted)
  }
  for (loss in list(NULL, picky)) {
    expect_warning(
      found <- model_parts(explainer, loss, by = by),
      "isle",
      class = "modelparts_warning_subgroups"
    )
    expect_named(found, c("north", "south"))
    expect_equal(full_loss(found$north), picky(data$y[by == "north"], fitted(fit)[by == "north"]))
  }
  expect_fault(model_parts(explainer, by = data$y), "loss_value", "any subgroup")
  expect_error(model_parts(explainer, function(o, p) stop("my fault"), by = by), "my fault")
})

test_that("a prediction or a loss that goes missing after a permutation names the variable", {
  data <- transform(toy(), c = a + 1)
  picky <- function(model, data) ifelse(data$c > data$a, data$a, NA)
  expect_fault(
    model_parts(dalex(1, data, predict_function = picky), variables = c("b", "c")),
    "prediction_missing",
    "\"c\""
  )
  loss <- function(o, p) if (abs(cor(o, p) - 0.7) < 0.15) NA else 1
  expect_fault(model_parts(toy_explainer(), loss, seed = 1), "loss_value", "\"b\"")
})

test_that("samples are stratified when one loses a class", {
  data <- toy(400)
  data$y <- as.numeric(rank(-data$a) <= 3)
  explainer <- dalex(
    1,
    data,
    predict_function = function(m, d) plogis(d$a),
    type = "classification"
  )
  expect_message(
    result <- model_parts(explainer, N = 20, seed = 1),
    class = "modelparts_note_stratified"
  )
  expect_equal(full_loss(result), 0)
  expect_gt(importance_of(result, "a"), 0.2)
  expect_output(print(result), "stratified sample")
})

test_that("one class in all the data is an error under AUC", {
  data <- toy_classes()
  expect_fault(
    model_parts(dalex(glm(y ~ ., binomial, data), data[data$y == 1, ])),
    "target",
    "only one"
  )
})

test_that("the target, the data and the predictions must agree in length and shape", {
  data <- toy()
  model <- lm(y ~ ., data)
  with_predictions <- function(f, ...) {
    model_parts(
      dalex(model, data, predict_function = f, precalculate = FALSE, type = "regression"),
      ...
    )
  }
  expect_fault(
    model_parts(suppressWarnings(dalex(model, data, data$y[-1]))),
    "target",
    "199 values"
  )
  expect_fault(with_predictions(function(m, d) 1), "prediction_shape", "1 prediction for 200")
  expect_fault(with_predictions(function(m, d) d$a[c(TRUE, FALSE)]), "prediction_shape")
  expect_fault(with_predictions(function(m, d) cbind(d$a, d$b)), "prediction_shape", "2 columns")
  expect_fault(with_predictions(function(m, d) factor(d$a > 0)), "prediction_type", "labels")
  expect_fault(with_predictions(function(m, d) list(d$a)), "prediction_type", "list")
  expect_fault(
    with_predictions(function(m, d) if (identical(d$a, data$a)) d$a else d$a[-1]),
    "prediction_shape"
  )
  right <- model_parts(dalex(model, data), seed = 1)
  for (wrap in list(cbind, data.frame, tibble::as_tibble_col, array)) {
    expect_same_table(with_predictions(function(m, d) wrap(unname(predict(m, d))), seed = 1), right)
  }
  expect_fault(model_parts(dalex(model, data[1, ])), "data", "2 rows")
})

test_that("binary predictions work as a vector or as two columns", {
  data <- toy_classes()
  model <- glm(y ~ ., binomial, data)
  two <- function(m, d) predict(m, d, type = "response") |> (\(p) cbind("1" = p, "0" = 1 - p))()
  for (loss in list(DALEX::loss_one_minus_auc, DALEX::loss_cross_entropy)) {
    expect_same_table(
      model_parts(
        dalex(model, data, predict_function = two, type = "classification"),
        loss,
        seed = 1
      ),
      model_parts(dalex(model, data), loss, seed = 1)
    )
  }
  own_column <- function(o, p) mean((o - p[, "1"])^2)
  expect_same_table(
    model_parts(
      dalex(model, data, predict_function = two, type = "classification"),
      own_column,
      seed = 1
    ),
    model_parts(dalex(model, data), "brier", seed = 1)
  )
})

test_that("labels, codes and percentages are not scored as probabilities", {
  data <- toy_classes(factor(c("no", "yes")))
  explain <- function(model, ...) suppressWarnings(dalex(model, data, ...))
  expect_fault(model_parts(explain(fit_ranger(data))), "prediction_type", "hard labels")
  expect_fault(
    model_parts(explain(nnet::multinom(y ~ ., data, trace = FALSE), y = as.integer(data$y))),
    "prediction_type",
    "codes"
  )
  learner <- mlr3::lrn("classif.rpart")$train(mlr3::as_task_classif(data, target = "y"))
  expect_fault(
    model_parts(explain(learner, y = as.integer(data$y) - 1)),
    "prediction_type",
    "codes"
  )
  model <- glm(y ~ ., binomial, data)
  expect_fault(model_parts(explain(model, type = "regression")), "target", "factor")
  percent <- explain(model, predict_function = function(m, d) {
    100 * predict(m, d, type = "response")
  })
  for (loss in c("cross_entropy", "one_minus_accuracy", "brier", "rmse")) {
    expect_fault(model_parts(percent, loss), "prediction_range", "between 0 and 1")
  }
  expect_fault(
    model_parts(explain(model), DALEX::loss_accuracy),
    "prediction_type",
    "probabilities"
  )
})

test_that("accuracy of labels equals DALEX's, and ranks the strongest variable first", {
  data <- toy_classes(factor(c("low", "mid", "high")))
  explainer <- suppressWarnings(dalex(fit_ranger(data, trees = 4), data, type = "multiclass"))
  expect_parity(explainer, DALEX::loss_accuracy, B = 3, engines = "predict")
  for (type in c("raw", "ratio")) {
    result <- model_parts(explainer, DALEX::loss_accuracy, type = type, seed = 1)
    expect_identical(summary(result)$variable[1], "a")
    expect_identical(as.character(plot(result, max_vars = 1)$data$variable), "a")
  }
})

test_that("weights act like repeated rows, and are never ignored", {
  data <- toy()
  weights <- rep(0:3, 50)
  model <- lm(y ~ ., data)
  expected <- sqrt(weighted.mean(residuals(model)^2, weights))
  result <- model_parts(dalex(model, data, weights = weights), seed = 1)
  expect_equal(full_loss(result), expected)
  expect_same_table(model_parts(dalex(model, data), weights = weights, seed = 1), result)
  weighted <- function(o, p, weights) sqrt(weighted.mean((o - p)^2, weights))
  expect_same_table(model_parts(dalex(model, data, weights = weights), weighted, seed = 1), result)
  expect_fault(
    model_parts(dalex(model, data, weights = weights), function(o, p) 1),
    "loss",
    "weights"
  )
  for (bad in list(-weights, weights[-1], replace(weights, 1, NA), factor(weights))) {
    expect_fault(model_parts(dalex(model, data), weights = bad), "argument", "weights")
  }
})

test_that("a matrix target is subset by row", {
  data <- toy()
  y <- cbind(data$y, data$a)
  explainer <- dalex(
    lm(y ~ ., features(data)),
    features(data),
    y,
    predict_function = predict,
    type = "regression"
  )
  expected <- model_parts(toy_explainer(data), "sse", N = 50, seed = 1)
  expect_same_table(
    model_parts(explainer, function(o, p) sum((o - p)[, 1]^2), N = 50, seed = 1),
    expected
  )
  expect_fault(model_parts(explainer), "target", "one value")
})

test_that("a ratio needs a positive full-model loss", {
  data <- toy()
  perfect <- dalex(1, data, data$a, predict_function = function(m, d) d$a)
  expect_fault(model_parts(perfect, type = "ratio"), "ratio", "difference")
})

test_that("a target left in the data is kept, with a note", {
  data <- toy()
  explainer <- DALEX::explain(lm(y ~ ., data), data, data$y, verbose = FALSE)
  expect_message(
    model_parts(explainer),
    "\"y\" equals the target",
    class = "modelparts_note_target"
  )
  suppressMessages(expect_parity(explainer, B = 2))
})

test_that("survival models and workflows work through a DALEX explainer", {
  lung <- na.omit(survival::lung[c("time", "status", "age", "ph.ecog")])
  y <- survival::Surv(lung$time, lung$status)
  for (model in list(
    survival::coxph(y ~ age + ph.ecog, lung),
    survival::survreg(y ~ age + ph.ecog, lung)
  )) {
    result <- model_parts(DALEX::explain(model, lung[3:4], y, verbose = FALSE), B = 2)
    expect_equal(full_loss(result), 1 - survival::concordance(model)$concordance)
  }
  data <- toy()
  flow <- parsnip::fit(workflows::workflow(y ~ ., parsnip::linear_reg()), data)
  explainer <- dalex(flow, data, model_info = list(type = "regression"), precalculate = FALSE)
  expect_same_table(model_parts(explainer, seed = 1), model_parts(toy_explainer(data), seed = 1))
})

test_that("the user's errors and warnings keep their class, and ours point at the user's call", {
  data <- toy()
  late <- function(signal) {
    function(m, d) if (identical(d$a, data$a[seq_along(d$a)])) d$a else signal(d)
  }
  failing <- late(function(d) rlang::abort("100% {broken}", "own_error"))
  expect_error(
    model_parts(dalex(1, data, predict_function = failing)),
    "100% {broken}",
    fixed = TRUE,
    class = "own_error"
  )
  expect_error(
    model_parts(toy_explainer(), function(o, p) rlang::abort("no", "own_error")),
    class = "own_error"
  )
  warning_once <- function(m, d) {
    if (nrow(d) > 200) {
      rlang::warn("careful", "own_warning")
    }
    d$a
  }
  expect_warning(
    model_parts(dalex(1, data, predict_function = warning_once)),
    class = "own_warning"
  )
  error <- expect_fault(model_parts(toy_explainer(), variables = "z"), "variables")
  expect_identical(conditionCall(error)[[1]], quote(model_parts))
})
