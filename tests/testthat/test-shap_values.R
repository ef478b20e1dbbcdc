data <- awkward()
x <- numeric_features(data)

plain <- function(values) cbind(matrix(values, nrow(values)), attr(values, "baseline"))

interventional <- function(predict, background, row) {
  shapley(
    function(known) mean(predict(replace(background, which(known), row[known]))),
    ncol(background)
  )
}

tree_path <- function(...) shap_values(..., method = "tree_path")

test_that("tree-path values equal xgboost's and lightgbm's own", {
  classes <- findInterval(data$y, c(0, 2))
  model <- fit_xgboost(
    x,
    as.numeric(data$y > 1),
    objective = "binary:logistic",
    max_depth = 8,
    min_child_weight = 0.1
  )
  values <- tree_path(as_explainer(model, x, data$y > 1))
  expect_equal(plain(values), unname(predict(model, x, predcontrib = TRUE)), tolerance = 1e-5)
  expect_identical(attr(values, "scale"), "link")
  expect_equal(
    plain(tree_path(as_explainer(model, x, data$y > 1, positive = FALSE))),
    -plain(values)
  )
  model <- fit_xgboost(x, classes, objective = "multi:softprob", num_class = 3)
  expect_equal(
    plain(tree_path(as_explainer(model, x, classes))$`1`),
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
    do.call(cbind, lapply(tree_path(as_explainer(model, x, classes)), plain)),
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

test_that("a small forest's tree-path values are the brute-force Shapley values", {
  # On a full grid, the share of rows in a branch is what independent columns would give.
  grid <- expand.grid(a = 1:4, b = 1:3, g = factor(c("p", "q", "r")))
  grid$y <- grid$a * grid$b + 3 * (grid$g == "q") * (grid$a > 2)
  for (model in list(
    fit_ranger(grid, trees = 4, min.node.size = 2),
    fit_forest(grid, nodesize = 2)
  )) {
    explainer <- as_explainer(model, grid, "y")
    expected <- interventional(function(rows) predict(explainer, rows), grid[1:3], grid[19, 1:3])
    expect_equal(as.vector(tree_path(explainer, grid[19, ])), expected)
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
  expect_fault(shap_values(strings, transform(rows, g = "new")), "predict", "new level")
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

test_that("marginal values of trees equal brute force over the explainer's weighted rows", {
  small <- data[1:40, c("a", "b", "g", "many", "y")]
  clean <- awkward(gaps = FALSE)[names(small)]
  weights <- rep(c(0, 1, 2, 1), 10)
  for (case in list(
    list(fit_ranger(data[names(small)]), small),
    list(fit_ranger(data[names(small)], node.stats = TRUE), small),
    list(fit_forest(clean), clean[1:40, ]),
    list(fit_gbm(data[names(small)]), small),
    list(rpart::rpart(y ~ ., data[names(small)], cp = 0.001), small)
  )) {
    explainer <- as_explainer(case[[1]], case[[2]], "y", weights = weights)
    row <- explainer$data[which.max(rowSums(is.na(explainer$data))), ]
    found <- shap_values(explainer, row)
    expected <- interventional(
      function(x) predict(explainer, x),
      explainer$data[rep(1:40, weights), ],
      row
    )
    expect_equal(as.vector(found), expected)
    expect_null(attr(found, "std_error"))
  }
})

test_that("gbm's unused branches have no cover, and rpart's surrogates get their credit", {
  grid <- expand.grid(a = 0:1, b = 0:1, c = 0:1, copy = 1:25)[1:3]
  grid$y <- 4 * grid$a + 2 * grid$b + grid$c
  model <- gbm::gbm(
    y ~ .,
    "gaussian",
    grid,
    n.trees = 1,
    interaction.depth = 7,
    shrinkage = 1,
    bag.fraction = 1
  )
  expect_equal(unname(colMeans(abs(tree_path(as_explainer(model, grid, "y"))))), c(2, 1, 0.5))
  close <- data.frame(a = 1:100, b = 1:100 + c(0, 3), y = rep(c(0, 10), each = 50))
  explainer <- as_explainer(rpart::rpart(y ~ ., close), close, "y")
  # The prediction moves only if a is known to be missing and b is known.
  found <- tree_path(explainer, data.frame(a = NA_real_, b = c(1, 99)))
  expect_equal(plain(found), cbind(c(-2.5, 2.5), c(-2.5, 2.5), 5))
  expect_fault(tree_path(toy_explainer()), "method", "trees")
})

test_that("the scale is the link on each engine and in each framework, but for an own function", {
  binary <- transform(toy(60), y = factor(seeded(rnorm(60, y, 6), 3) > 0, labels = c("no", "yes")))
  x <- features(binary)
  model <- glm(y ~ ., binomial("cloglog"), binary)
  terms <- predict(model, x[1:3, ], type = "terms")
  flow <- workflows::workflow(
    y ~ .,
    parsnip::set_engine(parsnip::logistic_reg(), "glm", family = binomial("cloglog"))
  )
  own <- function(model, newdata) predict(model, newdata, type = "response")
  for (engine in c("auto", "predict")) {
    run <- function(explainer, ...) shap_values(explainer, x[1:3, ], engine = engine, seed = 1, ...)
    for (found in list(
      run(as_explainer(model, binary, "y")),
      run(dalex(model, binary, binary$y == "yes")),
      run(as_explainer(parsnip::fit(flow, binary), binary, "y")),
      run(as_explainer(model, binary, "y", predict_function = own), scale = "link")
    )) {
      expect_equal(found[TRUE, ], terms[TRUE, ], tolerance = 1e-6)
      expect_identical(attr(found, "scale"), "link")
    }
    expect_equal(run(as_explainer(model, binary, "y", positive = "no"))[TRUE, ], -terms[TRUE, ])
    response <- run(as_explainer(model, binary, "y"), scale = "response")
    expect_equal(rowSums(plain(response)), unname(own(model, x[1:3, ])))
    expect_equal(
      plain(run(as_explainer(model, binary, "y", predict_function = own))),
      plain(response)
    )
  }
  squared <- as_explainer(model, binary, "y", predict_function = function(m, x) own(m, x)^2)
  expect_fault(shap_values(squared, scale = "link"), "scale", "own response")
})

test_that("margins survive probabilities of 0 and 1, and a softmax is centred on each engine", {
  apart <- transform(toy(40), y = a > 0)
  model <- suppressWarnings(glm(y ~ a + b, binomial, apart))
  found <- shap_values(as_explainer(model, apart, "y"), engine = "predict", seed = 1)
  expect_equal(found[, 1:2], predict(model, type = "terms")[TRUE, ])
  classes <- findInterval(data$y, c(0, 2))
  booster <- fit_xgboost(x, classes, objective = "multi:softprob", num_class = 3, max_depth = 2)
  explainer <- as_explainer(booster, x[1:50, ], classes[1:50])
  margins <- predict(booster, x[1:2, ], outputmargin = TRUE)
  exact <- shap_values(explainer, x[1:2, ])
  expect_equal(
    sapply(exact, function(v) rowSums(plain(v))),
    margins - rowMeans(margins),
    tolerance = 1e-5,
    ignore_attr = TRUE
  )
  sampled <- shap_values(explainer, x[1:2, ], engine = "predict", seed = 1)
  expect_equal(lapply(sampled, plain), lapply(exact, plain), tolerance = 1e-5)
})

test_that("a survival booster is explained by its risk, and says so", {
  times <- exp(data$y / 2)
  rows <- xgboost::xgb.DMatrix(x, label_lower_bound = times, label_upper_bound = times, nthread = 1)
  model <- xgboost::xgb.train(list(objective = "survival:aft", nthread = 1), rows, 5)
  explainer <- as_explainer(model, x, survival::Surv(times, rep(1, 300)))
  for (engine in c("native", "predict")) {
    found <- shap_values(explainer, x[1:3, ], engine = engine, seed = 1)
    expect_equal(rowSums(plain(found)), -log(unname(predict(model, x[1:3, ]))), tolerance = 1e-5)
    expect_output(print(found), "risk score \\(minus the log of the time\\)")
  }
})

test_that("a group is one player, and not the sum of its columns' values", {
  small <- toy(30)
  explainer <- as_explainer(lm(y ~ a * b * c + g, small), small, "y")
  members <- list(c("a", "b"), "c", "g")
  worth <- function(known) {
    columns <- unlist(members[known])
    mean(predict(explainer, replace(small, columns, small[2, columns])))
  }
  groups <- list(ab = c("a", "b"))
  for (engine in c("native", "predict")) {
    found <- shap_values(explainer, small[2, ], variable_groups = groups, engine = engine, seed = 1)
    expect_equal(found[1, ], stats::setNames(shapley(worth, 3), c("ab", "c", "g")))
  }
  expect_fault(
    shap_values(explainer, variable_groups = list(p = 1:2, q = 2:3)),
    "variables",
    "\"b\""
  )
})

test_that("standard errors cover the choice of background rows", {
  rare <- seeded(data.frame(x = rnorm(2000), size = rlnorm(2000), flag = rbinom(2000, 1, 0.01)))
  f <- function(d) d$x + 0.3 * d$size + 20 * d$flag
  explainer <- as_explainer(f, rare, f(rare))
  exact <- c(1, 0.3, 20) * (unlist(rare[1, ]) - colMeans(rare))
  is_covered <- function(seed) {
    found <- shap_values(explainer, rare[1, ], seed = seed)
    abs(found[1, ] - exact) <= 2 * attr(found, "std_error")[1, ]
  }
  expect_gt(mean(sapply(1:60, is_covered)), 0.88)
})

test_that("unused columns of wide data get zero, and one that only a rare mix needs does not", {
  wide <- as.data.frame(seeded(matrix(rnorm(3000), 100)))
  row <- transform(wide[2, ], V1 = 77)
  for (bonus in c(0, 5)) {
    f <- function(d) d$V2 + bonus * (d$V1 == 77) * (d$V2 == wide$V2[1])
    found <- shap_values(as_explainer(f, wide, wide$V2 + wide$V3), row, seed = 1)
    expect_equal(
      as.vector(found),
      c(bonus / 200, row$V2 - mean(wide$V2) - bonus / 200, numeric(28))
    )
  }
})

test_that("a confident classifier keeps its margins behind steps that combine columns", {
  rows <- droplevels(iris[1:100, ])
  steps <- recipes::step_pca(recipes::recipe(Species ~ ., rows), recipes::all_predictors())
  flow <- suppressWarnings(parsnip::fit(workflows::workflow(steps, parsnip::logistic_reg()), rows))
  margins <- function(x) {
    predict(workflows::extract_fit_engine(flow), recipes::bake(workflows::extract_recipe(flow), x))
  }
  expect_gt(max(abs(margins(rows))), 40)
  found <- shap_values(as_explainer(flow, rows, "Species"), rows[1, ], seed = 1)
  expect_equal(as.vector(found), interventional(margins, rows[1:4], rows[1, 1:4]))
})

test_that("predictions that are not the model's response are explained as they are", {
  counts <- transform(toy(60), y = exp(y / 3))
  spec <- parsnip::set_engine(parsnip::linear_reg(), "glm", family = gaussian("log"))
  shifted <- tailor::adjust_predictions_custom(tailor::tailor(), .pred = .pred - 3)
  flow <- parsnip::fit(workflows::workflow(y ~ ., spec, shifted), counts)
  found <- shap_values(as_explainer(flow, counts, "y"), counts[1:2, ], seed = 1)
  expect_equal(rowSums(plain(found)), predict(flow, counts[1:2, ])$.pred)
  raw <- fit_xgboost(x, as.numeric(data$y > 1), objective = "binary:logitraw")
  found <- tree_path(as_explainer(raw, x, data$y > 1))
  expect_equal(plain(found), unname(predict(raw, x, predcontrib = TRUE)), tolerance = 1e-5)
})

test_that("a row that the model predicts never gets missing values", {
  fit <- lm(y ~ a + b + c, toy())
  within <- stats::approxfun(range(fitted(fit)), range(fitted(fit)))
  explainer <- as_explainer(fit, toy(), "y", predict_function = function(m, d) {
    within(predict(m, d))
  })
  expect_fault(shap_values(explainer, seed = 1), "prediction_missing", "every mix")
  expect_fault(shap_importance(explainer, seed = 1), "prediction_missing", "every mix")
})
