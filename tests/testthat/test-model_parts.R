apartments <- DALEX::apartments[1:300, ]
titanic <- DALEX::titanic_imputed[seq(1, 2207, 6), ]
hr <- DALEX::HR[1:300, ]

on_data <- function(model, data, target, ...) {
  DALEX::explain(model, data[names(data) != target], data[[target]], ..., verbose = FALSE)
}

on_matrix <- function(data, target, y, type, ...) {
  x <- data.matrix(data[names(data) != target])
  codes <- if (is.factor(y)) as.integer(y) - 1 else y
  DALEX::explain(fit_xgboost(x, codes, ...), x, y, type = type, verbose = FALSE)
}

forest <- function(formula, data, ...) ranger::ranger(formula, data, num.trees = 10, seed = 1, ...)

cases <- list(
  regression = list(
    explainers = list(
      on_data(lm(m2.price ~ ., apartments), apartments, "m2.price"),
      on_data(forest(m2.price ~ ., apartments), apartments, "m2.price"),
      on_matrix(apartments, "m2.price", apartments$m2.price, "regression")
    ),
    losses = list(DALEX::loss_root_mean_square, DALEX::loss_sum_of_squares, function(o, p) {
      mean(abs(p - o))
    }),
    groups = list(size = c("surface", "no.rooms"), place = c("district", "floor", "surface"))
  ),
  binary = list(
    explainers = list(
      on_data(glm(survived ~ ., binomial, titanic), titanic, "survived"),
      on_data(forest(factor(survived) ~ ., titanic, probability = TRUE), titanic, "survived"),
      on_matrix(
        titanic,
        "survived",
        titanic$survived,
        "classification",
        objective = "binary:logistic"
      )
    ),
    losses = list(
      DALEX::loss_one_minus_auc,
      DALEX::loss_one_minus_accuracy,
      DALEX::get_loss_one_minus_accuracy(0.3)
    ),
    groups = list(family = c("sibsp", "parch"), wealth = c("class", "fare"), gender = "gender")
  ),
  multiclass = list(
    explainers = list(
      on_data(forest(status ~ ., hr, probability = TRUE), hr, "status"),
      on_matrix(hr, "status", hr$status, "multiclass", objective = "multi:softprob", num_class = 3)
    ),
    losses = list(DALEX::loss_cross_entropy, function(o, p) mean(1 - p[cbind(seq_along(o), o)])),
    groups = list(person = c("gender", "age"), work = c("hours", "evaluation", "salary"))
  )
)

for (task in names(cases)) {
  test_that(paste("the table and the generator's state equal DALEX's for", task), {
    case <- cases[[task]]
    grid <- expand.grid(
      loss = seq_along(case$losses),
      sampled = c(TRUE, FALSE),
      grouped = c(TRUE, FALSE)
    )
    for (explainer in case$explainers) {
      for (at in seq_len(nrow(grid))) {
        for (type in c("raw", "ratio", "difference")) {
          expect_parity(
            explainer,
            case$losses[[grid$loss[at]]],
            type = type,
            N = if (grid$sampled[at]) 120,
            B = 2,
            variable_groups = if (grid$grouped[at]) case$groups,
            tolerance = if (inherits(explainer$model, "xgb.Booster")) 1e-4 else 1e-9
          )
        }
      }
    }
  })
}

test_that("DALEX's defaults and its other arguments give its table", {
  explainer <- on_data(lm(m2.price ~ ., DALEX::apartments), DALEX::apartments_test, "m2.price")
  expect_parity(explainer)
  expect_parity(explainer, B = 1, n_sample = 50, label = "one round")
  expect_parity(explainer, B = 2.5, N = 50, type = "variable_importance")
  expect_parity(explainer, B = 0, N = Inf, variables = c("floor", "district"))
  expect_parity(
    explainer,
    B = 2,
    variables = list(size = c("surface", "no.rooms"), floor = "floor")
  )
  expect_parity(cases$binary$explainers[[2]], B = 3)
  expect_parity(cases$multiclass$explainers[[1]], B = 3)
})

test_that("other kinds of generator give DALEX's table too", {
  for (kind in list(
    c("L'Ecuyer-CMRG", "Rejection"),
    c("Mersenne-Twister", "Rounding"),
    c("Knuth-TAOCP", "Rejection")
  )) {
    withr::with_preserve_seed({
      suppressWarnings(RNGkind(kind[1], sample.kind = kind[2]))
      expect_parity(cases$binary$explainers[[2]], N = 100, B = 2)
      RNGkind("default", sample.kind = "default")
    })
  }
})

test_that("samples from many rows, and runs of many batches, equal DALEX's", {
  data <- toy(70000)
  explainer <- dalex(lm(y ~ ., data[1:100, ]), data)
  expect_parity(explainer, N = NULL, B = 2)
  expect_parity(explainer, N = 40, B = 3)
  local_mocked_bindings(batch_size = function(...) list(cells = 90, rounds = 2))
  expect_parity(explainer, N = 40, B = 3)
  expect_parity(cases$binary$explainers[[2]], N = 40, B = 3)
  expect_parity(cases$regression$explainers[[2]], function(o, p) max(p - o), N = 20, B = 5)
})

test_that("a sample from over ten million rows is R's", {
  x <- cbind(a = as.double(seq_len(1.1e7) %% 1000))
  explainer <- structure(
    class = "explainer",
    list(
      model = 1,
      data = x,
      y = x[, 1] + 1,
      predict_function = function(model, x) x[, 1],
      label = "long",
      model_info = list(type = "regression")
    )
  )
  suppressMessages(expect_parity(explainer, N = 30, B = 2, engines = "predict"))
})

test_that("the result has DALEX's shape, and DALEX's functions take it", {
  explainer <- cases$regression$explainers[[1]]
  found <- seeded(model_parts(explainer))
  expected <- seeded(DALEX::model_parts(explainer))
  expect_identical(class(found), c("modelparts", class(expected)))
  expect_identical(lapply(found, class), lapply(expected, class))
  expect_identical(found$variable, expected$variable)
  expect_identical(attr(found, "row.names"), attr(expected, "row.names"))
  expect_identical(ingredients::describe(found), ingredients::describe(expected))
  expect_s3_class(
    suppressWarnings(plot(expected, found[found$permutation == 0, ], show_boxplots = FALSE)),
    "ggplot"
  )
  expect_identical(seeded(permutation_importance(explainer)), found)
})

test_that("no method is registered on DALEX's classes", {
  classes <- getNamespaceInfo("modelparts", "S3methods")[, 2]
  expect_false(any(classes %in% c("model_parts", "feature_importance_explainer", "explainer")))
})

test_that("a seed leaves R's generator alone, and each variable to itself", {
  explainer <- cases$regression$explainers[[2]]
  withr::local_seed(5)
  state <- .Random.seed
  all <- model_parts(explainer, N = 100, seed = 42)
  expect_identical(.Random.seed, state)
  expect_identical(
    importance_of(model_parts(explainer, N = 100, seed = 42, variables = "floor")),
    importance_of(all, "floor")
  )
  expect_same_table(model_parts(explainer, N = 100, seed = 42, engine = "predict"), all)
  expect_false(identical(model_parts(explainer, N = 100, seed = 43)$dropout_loss, all$dropout_loss))
  rm(".Random.seed", envir = globalenv())
  expect_identical(model_parts(explainer, N = 100, seed = 42), all)
  expect_false(exists(".Random.seed", globalenv()))
  expect_s3_class(model_parts(explainer), "modelparts")
})

test_that("the number of threads changes no bit", {
  for (explainer in c(cases$binary$explainers, cases$multiclass$explainers)) {
    expect_identical(
      seeded(model_parts(explainer, threads = 1)),
      seeded(model_parts(explainer, threads = 2))
    )
  }
})

test_that("several losses equal their own runs", {
  explainer <- toy_explainer()
  both <- model_parts(
    explainer,
    list("rmse", worst = function(o, p) max(abs(o - p)), "mae"),
    seed = 1
  )
  expect_named(both, c("rmse", "worst", "mae"))
  expect_same_table(both$mae, model_parts(explainer, "mae", seed = 1))
  expect_same_table(both$worst, model_parts(explainer, function(o, p) max(abs(o - p)), seed = 1))
  expect_output(print(both), "lm: worst")
  expect_identical(unique(summary(both)$label), paste0("lm: ", names(both)))
})

test_that("subgroups split a mean, and match a custom loss on their rows", {
  data <- toy()
  explainer <- toy_explainer(data)
  parts <- model_parts(explainer, "mse", by = "g", seed = 1)
  rounds <- function(x) x$dropout_loss[x$permutation > 0]
  expect_named(parts, c("p", "q", "r"))
  expect_equal(
    drop(sapply(parts, rounds) %*% table(data$g)),
    rounds(model_parts(explainer, "sse", seed = 1))
  )
  custom <- model_parts(explainer, function(o, p) mean((o - p)^2), by = data$g, seed = 1)
  expect_same_table(custom$q, parts$q)
  expect_fault(model_parts(explainer, by = 1:3), "argument", "length 200")
})

test_that("classes are scored on their rows, or against the rest", {
  data <- toy_classes(factor(c("low", "mid", "high")))
  explainer <- as_explainer(fit_ranger(data, probability = TRUE), data, "y")
  predicted <- predict(explainer)
  by_class <- model_parts(explainer, c("log_loss", "one_minus_auc"), per_class = TRUE, seed = 1)
  is_mid <- data$y == "mid"
  expect_equal(full_loss(by_class[["log_loss, mid"]]), -mean(log(predicted[is_mid, "mid"])))
  expect_equal(
    full_loss(by_class[["one_minus_auc, mid"]]),
    DALEX::loss_one_minus_auc(is_mid, predicted[, "mid"])
  )
  expect_fault(model_parts(toy_explainer(), per_class = TRUE), "argument", "classifier")
})
