data <- toy()
x <- numeric_features(data)
forest <- fit_ranger(data)
booster <- fit_xgboost(x, data$y)

own <- function(model, f, rows = x) dalex(model, rows, data$y, predict_function = f)

expect_engine <- function(explainer) {
  expect_parity(explainer, B = 2, engines = "native", tolerance = 1e-6)
}

expect_no_engine <- function(explainer, reason) {
  expect_fallback(explainer, reason)
  expect_same_table(
    seeded(model_parts(explainer, B = 2)),
    seeded(DALEX::model_parts(explainer, B = 2))
  )
}

test_that("the engine answers for the rows of an xgb.DMatrix", {
  pack <- xgboost::xgb.DMatrix
  gaps <- replace(x, seq(3, 800, 11), NA)
  for (rows in list(x, gaps, Matrix::Matrix(round(x), sparse = TRUE))) {
    expect_native(
      as_explainer(booster, rows, data$y, predict_function = function(m, d) predict(m, pack(d))),
      tolerance = 1e-6
    )
  }
  expect_engine(own(
    booster,
    function(m, d) {
      packed <- xgboost::xgb.DMatrix(data = data.matrix(d), missing = NA, label = d$a, nthread = 1)
      stopifnot(identical(class(packed), "xgb.DMatrix"), typeof(packed) == "externalptr")
      predict(m, newdata = packed, outputmargin = TRUE)
    },
    data
  ))
})

test_that("an answer for an xgb.DMatrix has no row names, as xgboost's has none", {
  both <- function(m, d) {
    rownames(d) <- paste0("row", seq_len(nrow(d)))
    named <- predict(m, d)
    packed <- predict(m, xgboost::xgb.DMatrix(d, nthread = 1))
    named * is.null(names(packed)) + packed * !is.null(names(named))
  }
  expect_engine(own(booster, both))
})

test_that("an xgb.DMatrix that holds more than its rows is left to xgboost", {
  functions <- list(
    function(m, d) predict(m, xgboost::xgb.DMatrix(d, missing = 2)),
    function(m, d) predict(m, xgboost::xgb.DMatrix(d, NULL, NULL, d[, 1])),
    function(m, d) {
      packed <- xgboost::xgb.DMatrix(d)
      xgboost::setinfo(packed, "base_margin", d[, 2])
      predict(m, packed)
    },
    function(m, d) predict(m, xgboost::xgb.slice.DMatrix(xgboost::xgb.DMatrix(d), seq_len(nrow(d))))
  )
  for (f in functions) {
    expect_no_engine(own(booster, f), "xgb.DMatrix")
  }
})

test_that("the engine answers lightgbm's $predict()", {
  fit <- fit_lightgbm(x, as.integer(data$y > 0), objective = "binary")
  expect_engine(own(fit, function(m, d) m$predict(d)))
  expect_engine(own(fit, function(m, d) m$predict(rawscore = TRUE, data = d)))
  expect_engine(own(fit, function(m, d) m$predict(d, raw = TRUE) + m$predict(d)))
  expect_no_engine(own(fit, function(m, d) m$predict(d, num_iteration = 3)), "num_iteration")
  expect_no_engine(own(fit, function(m, d) m$predict(d, predcontrib = TRUE)[, 1]), "predcontrib")
  expect_identical(class(fit), c("lgb.Booster", "R6"))
})

test_that("a fit is reached through any method of an R6 object, which sees its real fields", {
  wrapper <- R6::R6Class(
    public = list(
      initialize = function(fit) private$fit <- fit,
      score = function(rows) exp(private$ask(rows) / 5)
    ),
    private = list(
      fit = NULL,
      ask = function(rows) {
        stopifnot(identical(private$fit, forest))
        predict(private$fit, rows)$predictions
      }
    )
  )$new(forest)
  before <- deep_state(wrapper)
  expect_engine(own(wrapper, function(m, d) m$score(d), data))
  expect_identical(deep_state(wrapper), before)
})

test_that("a fit is reached through the methods of S4 and reference classes", {
  where <- new.env()
  methods::setPackageName(".GlobalEnv", where)
  box <- methods::setClass("box", methods::representation(fit = "ANY"), where = where)
  doubled <- methods::setClass("doubled", contains = "box", where = where)
  ask <- function(object, rows, ...) predict(object@fit, rows)$predictions
  suppressMessages({
    methods::setGeneric(
      "score",
      function(object, rows, ...) standardGeneric("score"),
      where = where
    )
    methods::setGeneric("predict", where = where)
  })
  withr::defer(methods::removeGeneric("predict", where))
  score <- where$score
  methods::setMethod(score, c("box", "data.frame"), ask, where = where)
  methods::setMethod(
    score,
    c("box", "matrix"),
    function(object, rows, ...) rows[, 1],
    where = where
  )
  twice <- function(object, rows, ...) 2 * methods::callNextMethod()
  methods::setMethod(score, c("doubled", "data.frame"), twice, where = where)
  methods::setMethod(where$predict, "box", ask, where = where)

  expect_engine(own(box(fit = forest), function(m, d) predict(m@fit, d)$predictions, data))
  expect_engine(own(box(fit = forest), function(m, d) score(m, rows = d), data))
  expect_engine(own(box(fit = forest), local(function(m, d) predict(m, d), where), data))
  expect_native(as_explainer(box(fit = forest), data, "y"))
  expect_no_engine(own(box(fit = forest), function(m, d) score(m, d)), "does not read")
  expect_no_engine(own(doubled(fit = forest), function(m, d) score(m, d), data), "does not read")

  holder <- methods::setRefClass(
    "holder",
    fields = list(fit = "ANY"),
    methods = list(score = function(rows) predict(fit, rows)$predictions),
    where = where
  )
  expect_engine(own(holder$new(fit = forest), function(m, d) m$score(d), data))
})
