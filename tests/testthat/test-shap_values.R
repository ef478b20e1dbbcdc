data <- awkward()
x <- numeric_features(data)

plain <- function(values) cbind(matrix(values, nrow(values)), attr(values, "baseline"))

shapley <- function(worth, n_players) {
  coalitions <- as.matrix(expand.grid(rep(list(c(FALSE, TRUE)), n_players)))
  worths <- apply(coalitions, 1, worth)
  vapply(
    seq_len(n_players),
    function(player) {
      others <- which(!coalitions[, player])
      sum(
        (worths[others + 2^(player - 1)] - worths[others]) /
          (n_players * choose(n_players - 1, rowSums(coalitions)[others]))
      )
    },
    1
  )
}

interventional <- function(predict, background, row) {
  shapley(
    function(known) mean(predict(replace(background, which(known), row[known]))),
    ncol(background)
  )
}

test_that("values equal xgboost's and lightgbm's own", {
  classes <- findInterval(data$y, c(0, 2))
  model <- fit_xgboost(
    x,
    as.numeric(data$y > 1),
    objective = "binary:logistic",
    max_depth = 8,
    min_child_weight = 0.1
  )
  values <- shap_values(as_explainer(model, x, data$y > 1))
  expect_equal(plain(values), unname(predict(model, x, predcontrib = TRUE)), tolerance = 1e-5)
  expect_identical(attr(values, "scale"), "link")
  expect_equal(
    plain(shap_values(as_explainer(model, x, data$y > 1, positive = FALSE))),
    -plain(values)
  )
  model <- fit_xgboost(x, classes, objective = "multi:softprob", num_class = 3)
  expect_equal(
    plain(shap_values(as_explainer(model, x, classes))$`1`),
    unname(predict(model, x, predcontrib = TRUE)[, 2, ]),
    tolerance = 1e-5
  )
  model <- fit_lightgbm(
    x,
    classes,
    objective = "multiclass",
    num_class = 3,
    categorical = "many",
    min_data_per_group = 5
  )
  expect_equal(
    do.call(cbind, lapply(shap_values(as_explainer(model, x, classes)), plain)),
    unname(predict(model, x, type = "contrib"))
  )
})

test_that("values add up to the prediction, for every family", {
  clean <- awkward(gaps = FALSE)
  binary <- transform(clean, y = factor(y > 1))
  cases <- list(
    list(fit_ranger(data), data),
    list(fit_ranger(binary, probability = TRUE, node.stats = TRUE), binary),
    list(fit_forest(clean), clean),
    list(fit_forest(binary), binary),
    list(fit_gbm(data), data),
    list(rpart::rpart(y ~ ., data, cp = 0.001), data),
    list(rpart::rpart(y ~ ., data, usesurrogate = 0), data),
    list(lm(y ~ . + a:g, clean), clean),
    list(e1071::svm(y ~ a + b + g, clean), clean[c("a", "b", "g", "y")])
  )
  for (case in cases) {
    explainer <- as_explainer(case[[1]], case[[2]], "y")
    values <- shap_values(explainer, case[[2]][1:40, ], n_background = 10, seed = 1)
    expect_equal(rowSums(plain(values)), predict(explainer, case[[2]][1:40, ]))
    expect_identical(attr(values, "scale"), "response")
  }
})

test_that("a small forest's values are the brute-force Shapley values", {
  # On a full grid, the share of rows in a branch is what independent columns would give.
  grid <- expand.grid(a = 1:4, b = 1:3, g = factor(c("p", "q", "r")))
  grid$y <- grid$a * grid$b + 3 * (grid$g == "q") * (grid$a > 2)
  for (model in list(
    fit_ranger(grid, trees = 4, min.node.size = 2),
    fit_forest(grid, nodesize = 2)
  )) {
    explainer <- as_explainer(model, grid, "y")
    expected <- interventional(function(rows) predict(explainer, rows), grid[1:3], grid[19, 1:3])
    expect_equal(as.vector(shap_values(explainer, grid[19, ])), expected)
  }
})

test_that("linear models are exact, and so are random orders for pairwise interactions", {
  small <- toy(30)
  third_order <- as_explainer(lm(y ~ a * b * g + poly(c, 2), small), small, "y")
  expected <- interventional(function(rows) predict(third_order, rows), small[1:4], small[3, 1:4])
  expect_equal(as.vector(shap_values(third_order, small[3, ])), expected)
  sampled <- shap_values(third_order, small[3, ], engine = "predict", B = 50, seed = 1)
  expect_true(all(abs(sampled - expected) < 4 * attr(sampled, "std_error") + 1e-12))
  expect_gt(max(attr(sampled, "std_error")), 1e-5)
  pairwise <- as_explainer(lm(y ~ (a + b + g)^2 + c, small), small, "y")
  expect_equal(
    plain(shap_values(pairwise, engine = "predict", seed = 1)),
    plain(shap_values(pairwise))
  )
})

test_that("new rows are matched by name and level, and bad ones are refused", {
  clean <- toy()
  explainer <- as_explainer(
    xgboost::xgboost(features(clean), clean$y, nrounds = 5, nthreads = 1),
    clean,
    "y"
  )
  rows <- clean[clean$g == "r", ][1:3, ]
  expect_identical(shap_values(explainer, droplevels(rows)[5:1]), shap_values(explainer, rows))
  expect_identical(
    dimnames(shap_values(explainer, rows)),
    list(rownames(rows), c("a", "b", "c", "g"))
  )
  expect_fault(shap_values(explainer, rows[-1]), "data", "lacks \"a\"")
  expect_fault(shap_values(explainer, transform(rows, g = "new")), "data", "\"new\"")
  expect_fault(shap_values(explainer, transform(rows, a = "1")), "data", "character")
  expect_fault(shap_values(explainer, newdata = rows), "argument", "new_data")
  expect_true(all(is.na(shap_values(toy_explainer(), transform(rows, a = NA)))))
  expect_fault(shap_importance(toy_explainer(), transform(rows, a = NA)), "prediction_missing")
  strings <- toy_explainer(transform(clean, g = as.character(g)))
  expect_error(shap_values(strings, transform(rows, g = "new")), "new level")
})

test_that("importance is the mean absolute value, and both plots draw", {
  explainer <- toy_explainer()
  values <- shap_values(explainer)
  expect_equal(importance_of(shap_importance(explainer)), colMeans(abs(values)), ignore_attr = TRUE)
  expect_equal(summary(values), summary(shap_importance(explainer)))
  expect_output(print(values), "190 more rows")
  expect_draws(plot(values))
  expect_draws(autoplot(values, type = "bar"))
  three <- toy_classes(factor(1:3))
  expect_draws(plot(shap_values(as_explainer(fit_ranger(three), three, "y"))))
})
