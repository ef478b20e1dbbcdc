test_that("every container gives one result, and reaches the predict function as it is", {
  data <- toy()
  x <- as.matrix(data[1:3])
  x[abs(x) < 0.5] <- 0
  sparse <- Matrix::Matrix(x, sparse = TRUE)
  containers <- list(
    x,
    as.data.frame(x),
    tibble::as_tibble(x),
    data.table::as.data.table(x),
    sparse,
    methods::as(sparse, "TsparseMatrix"),
    methods::as(sparse, "RsparseMatrix"),
    Matrix::Matrix(x, sparse = FALSE)
  )
  results <- lapply(containers, function(container) {
    before <- serialize(container, NULL)
    predict <- function(model, newdata) {
      stopifnot(identical(class(newdata), class(container)))
      drop(as.matrix(newdata) %*% c(2, 1, 0))
    }
    explainer <- as_explainer(1, container, data$y, predict_function = predict)
    result <- model_parts(
      explainer,
      N = 50,
      B = 3,
      variable_groups = list(a = "a", ab = c("a", "b")),
      seed = 1
    )
    expect_identical(serialize(container, NULL), before)
    result
  })
  for (result in results[-1]) {
    expect_same_table(result, results[[1]])
  }
})

test_that("a data.table can be changed by reference in the predict function", {
  data <- data.table::as.data.table(toy())
  predict <- function(model, newdata) data.table::set(newdata, j = "extra", value = newdata$a)$extra
  expect_gt(
    importance_of(
      expect_no_warning(model_parts(as_explainer(1, data, "y", predict_function = predict))),
      "a"
    ),
    0.5
  )
  expect_named(data, names(toy()))
})

test_that("columns of any kind keep their class and move as a unit", {
  data <- toy(60)
  a <- data$a
  rich <- data.frame(
    text = as.character(a),
    day = as.Date("2020-01-01") + a,
    time = as.POSIXct("2020-01-01", "UTC") + a,
    level = ordered(a),
    flag = a > 0
  )
  rich$pair <- cbind(a, -a)
  rich$items <- lapply(a, function(value) list(value))
  readers <- list(
    text = as.numeric,
    day = function(x) as.numeric(x - as.Date("2020-01-01")),
    time = function(x) as.numeric(x - as.POSIXct("2020-01-01", "UTC"), units = "secs"),
    level = function(x) as.numeric(levels(x))[x],
    pair = function(x) (x[, 1] - x[, 2]) / 2,
    items = unlist
  )
  run <- function(predict, name) {
    seeded(model_parts(
      as_explainer(1, rich, data$y, predict_function = predict),
      variable_groups = list(x = name),
      B = 2
    ))
  }
  expected <- run(function(m, d) d$pair[, 1], "pair")
  expect_gt(importance_of(expected), 0.5)
  for (name in names(readers)) {
    expect_same_table(run(function(m, d) readers[[name]](d[[name]]), name), expected, 1e-6)
  }
})

test_that("any column name works, and stays text", {
  data <- toy()
  names <- c("5% {drop}", "_größe", "a b", "if")
  renamed <- stats::setNames(data, c(names, "y"))
  result <- seeded(model_parts(toy_explainer(renamed)))
  expect_identical(attr(result, "engine"), "native")
  expect_equal(result$dropout_loss, seeded(model_parts(toy_explainer(data)))$dropout_loss)
  expect_setequal(as.character(plot(result)$data$variable), names)
  expect_fault(
    model_parts(toy_explainer(renamed), variables = "5% {drpo}"),
    "variables",
    "5% \\{drop\\}"
  )
  expect_identical(
    summary(model_parts(as_explainer(
      function(x) x[, 2],
      unname(as.matrix(data[1:3])),
      data$b + 1
    )))$variable[1],
    "2"
  )
})

test_that("ambiguous names are refused", {
  x <- as.matrix(toy()[1:3])
  named <- function(...) as_explainer(rowSums, `colnames<-`(x, c(...)), toy()$y)
  expect_fault(named("a", "b", "a"), "data", "\"a\"")
  expect_fault(named("a", "", "c"), "data", "Column 2")
  expect_fault(model_parts(named("a", "_baseline_", "c")), "variables", "_baseline_")
  expect_fault(
    as_explainer(rowSums, Matrix::Matrix(unname(x), sparse = TRUE), toy()$y),
    "data",
    "no column names"
  )
})
