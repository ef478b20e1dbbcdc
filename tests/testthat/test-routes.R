data <- toy()
binary <- toy_classes(factor(c("no", "yes")))
forest <- fit_ranger(data)
linear <- lm(y ~ ., data)

own <- function(model, f, data = toy(), ...) dalex(model, data, predict_function = f, ...)

expect_route <- function(explainer, route, ...) {
  expect_identical(attr(model_parts(explainer, B = 1, seed = 1), "route"), route)
  engine <- if (route == "function") "predict" else "native"
  expect_parity(explainer, N = 120, B = 2, engines = engine, ...)
}

test_that("a function that only passes columns on and picks from the answer goes direct", {
  `%>%` <- recipes::`%>%`
  x <- numeric_features(data)
  expect_route(own(forest, function(m, d) predict(m, d)$predictions), "direct")
  # nolint start: pipe_consistency_linter.
  expect_route(own(1, function(m, d) d %>% predict(object = linear) %>% unname()), "through")
  expect_route(own(1, function(m, d) linear %>% predict(d) %>% unname()), "direct")
  # nolint end
  reversed <- function(m, d) {
    columns <- as.matrix(d[, 3:1])
    as.numeric(stats::predict(m, columns))
  }
  expect_route(own(fit_xgboost(x[, 3:1], data$y), reversed), "direct", tolerance = 1e-6)
  for (pick in list(
    function(m, d) predict(m, d, type = "prob")[, "yes"],
    function(m, d) 1 - predict(m, newdata = d, "prob")[, 1]
  )) {
    expect_route(own(fit_forest(binary), pick, binary, y = as.integer(binary$y) - 1), "direct")
  }
})

test_that("a function that takes an svm's probabilities goes direct", {
  second <- function(m, d) attr(predict(m, d, probability = TRUE), "probabilities")[, "yes"]
  model <- seeded(e1071::svm(y ~ ., binary, probability = TRUE))
  expect_route(own(model, second, binary, y = as.integer(binary$y) - 1), "direct")
})

test_that("any other function runs as it is, around the engine", {
  functions <- list(
    function(m, d) round(predict(m, d)$predictions),
    function(m, d) pmin(return(predict(m, d)$predictions), 5),
    function(m, d) predict(m, d)$predictions * rep_len(1, nrow(d)),
    function(m, d) predict(m, transform(d, a = a + b))$predictions,
    function(m, d) (predict(m, d)$predictions + predict(forest, d)$predictions) / 2,
    function(m, d) predict(m, d)$predictions + predict(linear, d),
    function(m, d) predict(m, d[order(d$a), ])$predictions[order(order(d$a))],
    function(m, d) ifelse(d$g == "p", 0, predict(m, d)$predictions)
  )
  for (f in functions) {
    expect_route(own(forest, f), "through")
  }
  both <- function(m, d) predict(m$first, d) + predict(m$more[[1]], d)$predictions
  expect_route(own(list(first = linear, more = list(forest)), both), "through")
})

test_that("a rule that only a rare permuted row meets is kept", {
  rare <- function(m, d) {
    predict(m, d) + 1000 * (d$a == max(data$a) & d$b > 1.5)
  }
  explainer <- own(linear, rare)
  expect_parity(explainer, B = 40)
  expect_gt(max(seeded(model_parts(explainer, B = 40), 11)$dropout_loss), 50)
})

test_that("a function that the user has defined is not taken for the one of that name", {
  unname <- function(x) replace(x, x > 4.5, 4.5)
  expect_route(own(linear, function(m, d) unname(predict(m, d))), "through")
})

test_that("a function that changes the model gets the predictions of the changed one", {
  edited <- function(m, d) {
    m$coefficients[["a"]] <- 0
    predict(m, d)
  }
  expect_route(own(linear, edited), "through")
})

test_that("the user's code sees the user's model, whichever way it reaches predict()", {
  picky <- function(m, d) predict(m, d) * if (class(m)[1] == "lm") 1 else 2
  expect_route(own(linear, picky), "through")
  expect_route(own(linear, function(m, d) if (class(m) == "lm") stats::predict(m, d)), "through")
  same <- function(m, d) do.call("predict", list(m, d)) + !identical(m, linear)
  expect_route(own(linear, same), "through")
  blend <- function(m, d) rowMeans(sapply(m, predict, d))
  expect_route(own(list(linear, lm(y ~ a, data)), blend), "through")
  held <- new.env()
  held$fit <- linear
  held$predict <- function(rows) picky(held$fit, rows)
  expect_route(own(held, function(m, d) m$predict(d)), "through")

  predict.boxed <- function(object, newdata, ...) picky(object$fit, newdata)
  boxed <- structure(list(fit = linear), class = "boxed")
  expect_route(own(boxed, function(m, d) predict(m, d)), "through")
  rlang::local_bindings(predict.boxed = predict.boxed, .env = globalenv())
  expect_route(dalex(boxed, data, type = "regression"), "through")
  expect_native(as_explainer(boxed, data, "y"))
})

test_that("a branch on a fit's class holds in a region that the first predictions lack", {
  large <- transform(toy(2000), y = y + 20, region = rep_len(1:40, 2000))
  large$region[large$region == 7][-(20:24)] <- 8
  fits <- lapply(split(large, large$region), function(part) lm(y ~ a, part))
  fits[[7]] <- glm(y ~ a, Gamma("log"), large)
  by_region <- function(m, d) {
    of_region <- function(fit, rows) {
      if (class(fit)[1] == "glm") exp(predict(fit, rows)) else predict(fit, rows)
    }
    parts <- split(d, d$region)
    unsplit(Map(of_region, m[names(parts)], parts), d$region)
  }
  expect_parity(own(fits, by_region, large), B = 1, variables = "a")
})

test_that("a custom method of caret sees the user's model", {
  method <- caret::getModelInfo("lm", regex = FALSE)[[1]]
  # nolint next: object_name_linter.
  method$predict <- function(modelFit, newdata, ...) {
    predict(modelFit, as.data.frame(newdata)) * if (class(modelFit)[1] == "lm") 1 else 2
  }
  model <- caret::train(y ~ ., data, method = method, trControl = caret::trainControl("none"))
  expect_route(dalex(model, data), "through")
})

test_that("a result says why a readable model was not read, and native refuses", {
  x <- replace(numeric_features(data), seq(7, 200, 50), -999)
  booster <- xgboost::xgb.train(
    list(nthread = 1),
    xgboost::xgb.DMatrix(x, label = data$y, missing = -999),
    5
  )
  explainer <- as_explainer(booster, x, data$y, missing = -999)
  expect_output(print(model_parts(explainer)), "engine was not used.*\"missing\"")
  expect_output(print(shap_values(explainer, x[1:2, ])), "engine was not used")
  expect_fault(model_parts(explainer, engine = "native"), "native", "missing")
  expect_no_match(capture_output(print(model_parts(own(1, function(m, d) d$a)))), "engine")
})

test_that("a fault in a reader is an error, even if the outer code catches errors", {
  local_mocked_bindings(read_linear = function(...) stop("our bug"))
  hiding <- function(m, d) tryCatch(predict(m, d), error = function(error) d$a)
  expect_error(model_parts(own(linear, hiding)), "our bug")
})

test_that("a reader that is wrong only on thresholds or gaps is not used", {
  model <- rpart::rpart(y ~ ., data)
  read <- read_nodes
  local_mocked_bindings(read_nodes = function(spec, threads) {
    read(replace(spec, "strict", FALSE), threads)
  })
  expect_fallback(dalex(model, data), "differ")
  local_mocked_bindings(read_nodes = function(spec, threads) {
    read(replace(spec, c("surrogate", "missing"), list(NULL)), threads)
  })
  gappy <- transform(data, c = replace(c, 1:100, NA), a = replace(a, which.max(a), NA))
  expect_fallback(dalex(model, gappy), "differ")
})

test_that("a model that fills gaps from the other rows keeps those rows", {
  gappy <- transform(data, a = replace(a, 1:40, NA))
  model <- lm(y ~ b + ifelse(is.na(a), mean(a, na.rm = TRUE), a), gappy)
  expect_parity(dalex(model, gappy), N = 100, B = 2)
})

test_that("a function that clips by the batch gets DALEX's calls", {
  large <- toy(3000)
  clipping <- function(m, d) predict(m, transform(d, b = pmin(b, quantile(b, 0.995))))
  expect_parity(own(linear, clipping, large), N = 300, B = 2)
})

test_that("draws that mlr3 takes for ties are DALEX's, and do not matter with a seed", {
  three <- toy_classes(factor(c("low", "mid", "top")))
  learner <- mlr3::lrn("classif.rpart", predict_type = "prob")
  learner$train(mlr3::as_task_classif(three, target = "y"))
  explainer <- own(learner, function(m, d) m$predict_newdata(d)$prob, three, type = "multiclass")
  expect_parity(explainer, B = 2)
  expect_native(explainer)
})

test_that("SHAP and LIME fall back for rows that the engine cannot follow", {
  model <- fit_ranger(data, respect.unordered.factors = "partition")
  explainer <- as_explainer(model, data, "y")
  rows <- transform(data[1:2, ], g = replace(g, 1, NA))
  for (method in list(shap_values, lime_values)) {
    expect_equal(
      method(explainer, rows, seed = 1),
      method(explainer, rows, seed = 1, engine = "predict")
    )
  }
})

test_that("gain works behind any recipe, with features of several columns under their own names", {
  recipe <- recipes::recipe(y ~ ., data) |>
    recipes::step_dummy(g) |>
    recipes::step_mutate(a = exp(a)) |>
    recipes::step_pca(b, c)
  boost <- parsnip::set_engine(parsnip::boost_tree("regression"), "xgboost", nthread = 1)
  model <- parsnip::fit(workflows::workflow(recipe, boost), data)
  gains <- with(
    xgboost::xgb.importance(workflows::extract_fit_engine(model)),
    setNames(Gain, Feature)
  )
  expected <- c(gains[c("a", "PC1", "PC2")], g = sum(gains[c("g_q", "g_r")]), b = 0)
  found <- intrinsic_importance(as_explainer(model, data, "y"))
  expect_equal(importance_of(found, names(expected)), unname(expected), tolerance = 1e-5)
})

test_that("a forest with the statistics of its nodes is the same forest", {
  run <- function(...) {
    model <- fit_ranger(binary, probability = TRUE, keep.inbag = TRUE, ...)
    importance_of(intrinsic_importance(as_explainer(model, binary, "y"), "oob", seed = 1))
  }
  expect_equal(run(node.stats = TRUE, oob.error = FALSE), run())
})

test_that("an mlr3 graph that gives labels is scored by them, and left as it was", {
  loadNamespace("mlr3learners")
  for (id in c("classif.svm", "classif.ranger", "classif.rpart")) {
    graph <- mlr3pipelines::concat_graphs(mlr3pipelines::po("scale"), mlr3::lrn(id))
    learner <- seeded(mlr3::as_learner(graph)$train(mlr3::as_task_classif(
      binary[-4],
      target = "y"
    )))
    found <- model_parts(as_explainer(learner, binary[-4], "y"), "accuracy", B = 1, seed = 1)
    expect_identical(learner$predict_type, "response")
    expect_equal(full_loss(found), mean(learner$predict_newdata(binary)$response == binary$y))
  }
})

test_that("a task cannot be changed", {
  task <- new_task(toy_explainer())
  expect_error(task$data <- NULL, "locked")
})

test_that("codes that depend on the strings in a call are those of DALEX's calls", {
  strings <- transform(data, g = replace(as.character(g), c(3, 90, 150), "a"))
  model <- fit_xgboost(numeric_features(strings), data$y)
  explainer <- own(model, function(m, d) predict(m, data.matrix(d)), strings)
  expect_parity(explainer, N = 40, B = 6, tolerance = 1e-6)
})

test_that("steps at the model's own predictions fall as in R", {
  large <- toy(1500)
  model <- lm(y ~ ., large)
  knots <- quantile(predict(model, large), 1:49 / 50, type = 1)
  explainer <- own(model, function(m, d) findInterval(predict(m, d), knots) / 5 - 5, large)
  expected <- seeded(DALEX::model_parts(explainer, B = 3))
  expect_same_table(seeded(model_parts(explainer, B = 3)), expected)
})

test_that("a method that is called by its name, or a fit in a default or a table, is reached", {
  expect_route(own(linear, function(m, d) predict.lm(m, d)), "through")
  expect_route(own(1, function(m, d, fit = linear) predict(fit, d)), "through")
  expect_route(
    own(tibble::tibble(fit = list(linear)), function(m, d) predict(m$fit[[1]], d)),
    "direct"
  )
})

test_that("components that are rounding noise do not make rows look dependent", {
  recipe <- recipes::recipe(y ~ ., data) |>
    recipes::step_dummy(g, one_hot = TRUE) |>
    recipes::step_normalize(recipes::all_predictors()) |>
    recipes::step_pca(recipes::all_predictors(), num_comp = 6)
  tree <- parsnip::decision_tree("regression", tree_depth = 2)
  model <- parsnip::fit(workflows::workflow(recipe, tree), data)
  expect_native(as_explainer(model, data, "y"))
  expect_no_error(shap_values(as_explainer(model, data, "y"), data[1:2, ], n_background = 5))
})

test_that("a function that rescales each prediction goes direct", {
  centre <- 0.25
  for (f in list(
    function(m, d) 5 * expm1(predict(m, d)$predictions / 5),
    function(m, d) pmax(-3, predict(m, d)$predictions + centre),
    function(m, d) {
      plain <- predict(m, d)$predictions
      capped <- pmin(plain, 5)
      return(plain * m$num.trees / m$num.trees) # nolint: return_linter.
    }
  )) {
    expect_route(own(forest, f), "direct")
  }
  # Only a permuted row reaches this cap.
  cap <- max(fitted(linear)) + 0.01
  capped <- own(linear, function(m, d) pmin(predict(m, d), cap))
  expect_route(capped, "direct")
  expect_parity(capped, B = 30)
  model <- glm(y ~ ., binomial, binary)
  first <- function(m, d) plogis(predict(m, d))
  expect_route(own(model, first, binary, y = as.integer(binary$y) - 1), "direct")
  shifts <- c(0, 0.1)
  expect_route(own(linear, function(m, d) predict(m, d) + shifts[2]), "direct")
  expect_parity(own(linear, function(m, d) predict(m, d) + shifts), N = 120, B = 2)
})

test_that("only the columns that a recipe or a formula combines go through the outer code", {
  start <- recipes::recipe(y ~ ., data)
  dummies <- recipes::step_dummy(start, "g")
  top <- sort(data$b, TRUE)[4]
  rare <- rlang::quo(ifelse(a > !!sort(data$a, TRUE)[3] & b > !!top, 50, c))
  cases <- list(
    list(recipes::step_mutate(start, gap = a * b, c = exp(c)), c("a", "b", "c")),
    list(recipes::step_mutate(start, c = !!rare), c("a", "b", "c")),
    list(recipes::step_mutate(start, square = a^2), character()),
    list(recipes::step_interact(dummies, ~ a:starts_with("g_")), c("a", "g")),
    list(recipes::step_pca(recipes::step_normalize(dummies, "a"), "a", "c"), c("a", "c")),
    list(recipes::step_ratio(start, "a", denom = recipes::denom_vars("b")), c("a", "b")),
    # The name "a" is reused for what was made from "c".
    list(
      recipes::step_rm(start, "a") |>
        recipes::step_rename(a = "c") |>
        recipes::step_interact(~ a:b),
      c("b", "c")
    ),
    list(y ~ . + a:b, c("a", "b")),
    list(y ~ I(a > c) + b + g, c("a", "c"))
  )
  for (case in cases) {
    model <- parsnip::fit(workflows::workflow(case[[1]], parsnip::linear_reg()), data)
    expect_setequal(model_adapter(model)$framework$mixed_columns(features(data)), case[[2]])
    explainer <- own(model, function(m, d) predict(m, d)$.pred)
    expect_route(explainer, "direct")
    expect_parity(explainer, B = 25, variable_groups = list(ag = c("a", "g"), b = "b", g = "g"))
  }
  booster <- parsnip::boost_tree("regression", trees = 10) |>
    parsnip::set_engine("xgboost", nthread = 1)
  many <- transform(data, h = gl(40, 1, nrow(data)), k = round(b))
  sparse <- recipes::recipe(y ~ ., many) |>
    recipes::step_mutate(gap = k - round(a)) |>
    recipes::step_dummy("g", "h", sparse = "yes")
  model <- parsnip::fit(workflows::workflow(sparse, booster), many)
  expect_route(
    own(model, function(m, d) predict(m, d)$.pred * 1.01, many),
    "direct",
    tolerance = 1e-6
  )
  folded <- function(x, z) abs(x - z)
  expect_route(dalex(lm(y ~ folded(a, b) + c + g, data), data), "direct")
})

test_that("a derived column that depends on the other rows gets DALEX's calls", {
  recipe <- recipes::step_mutate(recipes::recipe(y ~ ., data), a = a - mean(b))
  model <- parsnip::fit(workflows::workflow(recipe, parsnip::linear_reg()), data)
  expect_parity(own(model, function(m, d) predict(m, d)$.pred), N = 100, B = 2)
  centred <- dalex(lm(y ~ I(a - mean(b)) + c + g, data), data)
  expect_parity(centred, N = 100, B = 2, variables = "c")
})

test_that("dummies that are made once for equal rows are those of the step itself", {
  mixed <- transform(data, h = as.character(replace(rev(g), 1:5, NA)), o = as.ordered(g))
  for (keeps in c(FALSE, TRUE)) {
    recipe <- recipes::recipe(y ~ ., mixed) |>
      recipes::step_dummy("g", "h", "o", one_hot = keeps, keep_original_cols = keeps)
    recipe <- suppressWarnings(recipes::prep(recipe))
    bake <- function(recipe) suppressWarnings(recipes::bake(recipe, mixed))
    expect_identical(bake(with_shared_dummies(recipe)), bake(recipe))
  }
})

test_that("draws that depend on the predictions are replayed on the direct route", {
  y <- as.integer(binary$y) - 1
  model <- caret::knn3(y ~ ., binary, k = 4)
  second <- function(m, d) predict(m, d)[, 2]
  expect_route(own(model, second, binary, y = y), "direct")
  expect_parity(own(model, second, binary, y = y), N = 15, B = 3, variables = c("g", "a"))
  expect_route(as_explainer(model, binary, "y"), "direct")
  drawing_loss <- function(observed, predicted) mean((observed - predicted)^2) + 0 * runif(1)
  expect_parity(own(model, second, binary, y = y), loss_function = drawing_loss, B = 2)
})
