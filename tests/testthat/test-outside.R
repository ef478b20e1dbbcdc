# The package in outside/ knows modelparts by its exported functions alone.

outside_library <- withr::local_tempdir()
callr::rcmd(
  "INSTALL",
  c("--no-test-load", paste0("--library=", outside_library), test_path("outside")),
  fail_on_status = TRUE
)
# R CMD check would take a name that is written out for a dependency.
outside_name <- read.dcf(test_path("outside", "DESCRIPTION"), "Package")[[1]]
outside <- loadNamespace(outside_name, lib.loc = c(outside_library, .libPaths()))

outside_rows <- function(n = 60) {
  data.frame(
    a = round(rnorm(n), 1),
    b = runif(n),
    c = sample(1:4, n, replace = TRUE),
    kind = sample(c("x", "y z", "w"), n, replace = TRUE)
  )
}

expect_engine_serves <- function(fit, x, y, margin, output = 1) {
  explainer <- as_explainer(fit, x, y)
  reference <- DALEX::explain(
    fit,
    x,
    explainer$y,
    predict_function = predict,
    precalculate = FALSE,
    verbose = FALSE
  )
  reference$model_info$type <- explainer$model_info$type
  found <- withr::with_seed(1, model_parts(explainer, B = 3, engine = "native"))
  expect_identical(attr(found, "route"), "direct")
  expected <- withr::with_seed(1, DALEX::model_parts(reference, B = 3))
  expect_equal(found$dropout_loss, expected$dropout_loss)
  values <- shap_values(explainer, x[1:2, ], engine = "native")
  values <- if (is.list(values)) values[[output]] else values
  expect_null(attr(values, "std_error"))
  expect_equal(unname(values[2, ]), brute_shapley(margin, x, x[2, ])[, 1])
}

test_that("another package's trees get the engine, and exact Shapley values", {
  withr::local_seed(1)
  for (has_gaps in c(FALSE, TRUE)) {
    x <- outside_rows()
    if (has_gaps) {
      x$a[c(2, 9, 30)] <- NA
      x$kind[c(5, 9)] <- NA
      x$kind <- factor(x$kind)
    }
    fit <- outside$random_trees(x, 8)
    expect_engine_serves(fit, x, rnorm(60), function(rows) predict(fit, rows))
    fit <- outside$random_trees(x, 8, c("no", "yes"))
    y <- sample(fit$classes, 60, replace = TRUE)
    expect_engine_serves(fit, x, y, function(rows) qlogis(predict(fit, rows)))
    fit <- outside$random_trees(x, 8, c("p", "q", "r"))
    centred <- function(rows) log(predict(fit, rows))[, 3] - rowMeans(log(predict(fit, rows)))
    expect_engine_serves(fit, x, factor(rep(fit$classes, 20)), centred, 3)
  }
})

test_that("another package's sum of terms gets the engine, and exact Shapley values", {
  withr::local_seed(2)
  x <- outside_rows()
  fit <- outside$sum_of_terms(-0.4, c(w = 0, x = 1, "y z" = -1))
  expect_engine_serves(fit, x, rpois(60, 2), function(rows) log(predict(fit, rows)))
  effect <- model_effects(as_explainer(fit, x), "b", grid = list(b = 0.5), engine = "native")
  expect_equal(effect$effect, mean(predict(fit, transform(x, b = 0.5))))
})

test_that("terms may have a column for each class", {
  slopes <- rbind(Sepal.Length = c(1, 0, -1), Petal.Width = c(-2, 1, 3))
  predict <- function(model, newdata, ...) {
    odds <- exp(as.matrix(newdata[rownames(slopes)]) %*% slopes)
    odds / rowSums(odds)
  }
  terms <- lapply(asplit(slopes, 1), function(slope) function(x) outer(x, as.vector(slope)))
  engine <- engine_terms(terms, link = "softmax")
  adapter <- list(predict = predict, classes = levels(iris$Species), engine = engine)
  rlang::local_bindings(model_adapter.by_class = function(...) adapter, .env = globalenv())
  explainer <- as_explainer(structure(list(), class = "by_class"), iris, "Species")
  centred <- (slopes - rowMeans(slopes))["Petal.Width", 3]
  expect_equal(
    unname(shap_values(explainer, engine = "native")$virginica[, "Petal.Width"]),
    centred * (iris$Petal.Width - mean(iris$Petal.Width))
  )
})

test_that("DALEX's explainers and own functions reach a described model's engine", {
  withr::local_seed(3)
  x <- outside_rows()
  fit <- outside$random_trees(x, 8)
  y <- rnorm(60)
  expect_parity(DALEX::explain(fit, x, y, verbose = FALSE))
  doubled <- function(model, newdata) 2 * predict(model, newdata)
  expect_parity(DALEX::explain(fit, x, y, predict_function = doubled, verbose = FALSE))
})

test_that("a description that differs from predict() is not used", {
  withr::local_seed(4)
  x <- outside_rows(300)
  fit <- outside$random_trees(x[c("a", "b")], 8)
  y <- rnorm(300)
  expected <- model_parts(as_explainer(fit, x, y), seed = 1, engine = "predict")
  slips <- list(
    function(tree) replace(tree, "value", list(tree$value * 1.001)),
    function(tree) replace(tree, "threshold", tree$threshold - 1e-9)
  )
  for (slip in slips) {
    fit$stated <- replace(fit$trees, 8, list(slip(fit$trees[[8]])))
    found <- model_parts(as_explainer(fit, x, y), seed = 1)
    expect_match(attr(found, "engine_reason"), "differ")
    expect_equal(found$dropout_loss, expected$dropout_loss)
  }
})

test_that("a faulty description is refused by name", {
  withr::local_seed(5)
  x <- outside_rows()
  fit <- outside$random_trees(x, 1)
  explain <- function(tree) as_explainer(`[[<-`(fit, "stated", list(tree)), x)
  tree <- fit$trees[[1]]
  expect_fault(explain(tree[names(tree) != "right"]), "argument", "right")
  expect_fault(explain(replace(tree, "left", 99)), "argument", "left")
  expect_fault(explain(tree[!names(tree) %in% c("levels", "threshold")]), "argument", "threshold")
  expect_fault(explain(replace(tree, "left", list(replace(tree$left, 2, 2)))), "model")
  expect_fault(as_explainer(outside$sum_of_terms(1:2, c(w = 0)), x), "argument", "Element 1")
  expect_fault(engine_terms(list(a = 1), link = "logistic"), "argument", "link")
})

test_that("an adapter's unknown or mistyped fields are refused by name", {
  explain <- function(...) {
    rlang::local_bindings(model_adapter.made = function(model) list(...), .env = globalenv())
    as_explainer(structure(list(), class = "made"), mtcars, "am")
  }
  predict <- function(model, newdata, ...) plogis(newdata$wt - 3)
  expect_snapshot(error = TRUE, {
    explain(predict = predict, type = "binary", clases = c("0", "1"))
    explain(link = list(name = "logit", fun = qlogis), engine = "trees")
  })
})

test_that("every field of an adapter is in its help", {
  help <- paste(as.character(tools::Rd_db("modelparts")$model_adapter.Rd), collapse = "")
  fields <- c(
    adapter_type$fields,
    unlist(lapply(unname(adapter_type$fields), `[[`, "fields"), FALSE)
  )
  is_named <- vapply(paste0("\\code{", names(fields), "}"), grepl, NA, help, fixed = TRUE)
  expect_identical(names(fields)[!is_named], character())
})

test_that("a wrapper may borrow the adapter of the fit inside it", {
  fit <- randomForest::randomForest(mpg ~ wt + hp, mtcars, ntree = 20)
  method <- function(model, ...) {
    predict <- function(model, newdata, ...) 2 * stats::predict(model$fit, newdata)
    utils::modifyList(model_adapter(model$fit), list(predict = predict))
  }
  rlang::local_bindings(model_adapter.doubled = method, .env = globalenv())
  explainer <- as_explainer(structure(list(fit = fit), class = "doubled"), mtcars)
  expect_equal(
    model_effects(explainer, "wt", grid = list(wt = 3))$effect,
    2 * mean(predict(fit, transform(mtcars, wt = 3)))
  )
})

# A model that is any function, with any fields.
local_described <- function(f, ..., frame = parent.frame()) {
  fields <- list(predict = function(model, newdata, ...) f(newdata), ...)
  method <- function(model, ...) fields
  rlang::local_bindings(model_adapter.described = method, .env = globalenv(), .frame = frame)
  structure(list(), class = "described")
}

test_that("a description is also checked on new rows and on a grid", {
  floored <- function(x) pmax(37 - 3.9 * x$wt, 0)
  model <- local_described(floored, engine = engine_terms(list(wt = -3.9), 37))
  explainer <- as_explainer(model, mtcars[c("wt", "hp")])
  values <- shap_values(explainer, data.frame(wt = 12, hp = 100))
  expect_equal(sum(values) + attr(values, "baseline"), 0)
  expect_equal(model_effects(explainer, "wt", grid = list(wt = c(3, 12)))$effect, c(25.3, 0))
  expect_fault(model_effects(explainer, "wt", grid = list(wt = 12), engine = "native"), "native")
})

test_that("a feature that an adapter prepares still follows its columns", {
  model <- local_described(
    function(x) 2 * x$both,
    prepare = function(data) transform(data, both = wt * hp),
    engine = engine_terms(list(both = 2))
  )
  explainer <- as_explainer(model, mtcars[c("wt", "hp")])
  effect <- model_effects(explainer, "wt", grid = list(wt = 3), engine = "native")$effect
  expect_equal(effect, 6 * mean(mtcars$hp))
})

test_that("descriptions take dates, R's links, and a column that is split in two ways", {
  data <- data.frame(day = as.Date("2020-01-01") + 1:30, k = rep(1:3, 10))
  expect_served <- function(f, ...) {
    values <- shap_values(
      as_explainer(local_described(f, ...), data),
      scale = "response",
      engine = "native"
    )
    expect_equal(unname(rowSums(values)), f(data) - mean(f(data)))
  }
  expect_served(function(x) 0.01 * as.double(x$day), engine = engine_terms(list(day = 0.01)))
  expect_served(
    function(x) plogis(x$k),
    link = make.link("logit"),
    engine = engine_terms(list(k = 1), link = "logit")
  )
  by_size <- data.frame(variable = c("k", NA, NA), threshold = 2, left = 2, right = 3, value = 1:3)
  by_value <- replace(by_size, "levels", list(list(c(1, 3), NULL, NULL)))
  expect_served(
    function(x) 4 + (x$k > 2) + !x$k %in% c(1, 3),
    engine = engine_trees(list(by_size, by_value))
  )
  failing <- local_described(function(x) x$k, engine = engine_terms(list(day = log)))
  expect_match(attr(model_parts(as_explainer(failing, data, data$k)), "engine_reason"), "day")
})

test_that("a script's adapter reaches the workers, and a saved explainer insists on it", {
  method <- function(model, ...) {
    list(predict = function(model, newdata, ...) 0.5 * stats::predict(model, newdata))
  }
  fit <- function(data, y) structure(lm(y ~ wt + hp, data), class = c("halved", "lm"))
  environment(method) <- environment(fit) <- globalenv()
  explainer <- local({
    rlang::local_bindings(model_adapter.halved = method, .env = globalenv())
    run <- function() drop_column_importance(fit, mtcars[c("wt", "hp", "mpg")], "mpg", seed = 1)
    expected <- run()
    local({
      old <- future::plan(future::multisession, workers = 2)
      withr::defer(future::plan(old))
      expect_equal(run(), expected)
    })
    as_explainer(fit(mtcars, mtcars$mpg), mtcars[c("wt", "hp")])
  })
  expect_fault(predict(explainer), "adapter", "model_adapter.halved")
  expect_fault(shap_values(explainer), "adapter", "model_adapter.halved")
})
