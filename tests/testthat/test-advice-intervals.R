# confint() sends the line that a result without intervals prints.
data <- toy(60)
new <- toy(60, 2)
model <- lm(y ~ ., data)
fit_lm <- function(data, y) lm(y ~ ., data)
parts <- function(..., rows = new) model_parts(as_explainer(model, rows), ...)
cv <- function(...) cv_importance(fit_lm, data, "y", ..., B = 2)
dropped <- function(...) drop_column_importance(fit_lm, data, "y", ...)
expect_intervals <- function(result) expect_true(all(is.finite(confint(result))))

test_that("advice on rows that may not be held out works", {
  expect_advice(
    confint(parts(rows = data)),
    "other rows" = expect_intervals(parts(rows = new)),
    "cv_importance()" = expect_intervals(cv()),
    "held_out = TRUE" = expect_intervals(parts(rows = data, held_out = TRUE))
  )
  expect_advice(
    confint(parts(rows = data, held_out = FALSE)),
    "other rows with held_out = TRUE" = expect_intervals(parts(rows = new, held_out = TRUE)),
    "cv_importance()" = expect_intervals(cv())
  )
  unknown <- as_explainer(function(d) 2 * d$a, new, "y")
  expect_advice(
    confint(model_parts(unknown)),
    "held_out = TRUE" = expect_intervals(model_parts(unknown, held_out = TRUE))
  )
  forest <- as_explainer(fit_ranger(data, keep.inbag = TRUE), data, "y")
  expect_advice(
    confint(intrinsic_importance(forest, "oob")),
    "cv_importance()" = expect_intervals(
      cv_importance(function(data, y) fit_ranger(cbind(data, y)), data, "y", B = 2)
    )
  )
})

test_that("advice on too few rows works", {
  expect_advice(
    confint(parts(rows = new[1:19, ])),
    "need 20 rows" = expect_intervals(parts(rows = new[1:20, ]))
  )
  clustered <- function(n) model_parts(as_explainer(model, new, cluster = rep_len(1:n, 60)))
  expect_advice(confint(clustered(19)), "need 20 clusters" = expect_intervals(clustered(20)))
  with_ones <- function(n) {
    y <- as.numeric(rank(-new$y) <= n)
    model_parts(as_explainer(function(d) plogis(d$a), features(new), y, held_out = TRUE))
  }
  expect_advice(confint(with_ones(14)), "15 rows of each class" = expect_intervals(with_ones(15)))
})

test_that("advice on intervals that were not computed works", {
  expect_advice(confint(parts(intervals = FALSE)), "intervals = FALSE" = expect_intervals(parts()))
  expect_advice(confint(cv(intervals = FALSE)), "intervals = FALSE" = expect_intervals(cv()))
  slow <- function(observed, predicted) {
    Sys.sleep(0.02)
    mean(abs(observed - predicted))
  }
  expect_advice(
    confint(parts(slow, B = 1, variables = "a")),
    "intervals = TRUE" = expect_intervals(parts(slow, B = 1, variables = "a", intervals = TRUE))
  )
  whole <- function(observed, predicted) {
    if (length(observed) %% 60 != 0 || anyDuplicated(observed)) {
      NA
    } else {
      mean(abs(observed - predicted))
    }
  }
  expect_advice(confint(parts(whole, intervals = TRUE)))
  expect_advice(
    confint(sage_importance(as_explainer(model, new), whole, n_background = 4, tolerance = 0.5))
  )
  expect_advice(confint(shap_importance(as_explainer(model, new))))
})

test_that("advice on folds that give no intervals works", {
  expect_advice(confint(cv(folds = 15)), "fewer folds" = expect_intervals(cv(folds = 12)))
  expect_advice(
    confint(cv(folds = list(1:25))),
    "several folds" = expect_intervals(cv(folds = list(1:25, 26:50)))
  )
  pairs <- function(train, test) list(train = train, test = test)
  expect_advice(confint(cv(folds = pairs(list(1:20, 1:40), list(21:40, 41:60)))))
  expect_advice(confint(cv(folds = pairs(list(41:60, 41:60), list(1:20, 21:40)))))
  id <- rep(1:30, 2)
  grouped <- seeded(rsample::group_bootstraps(cbind(data, id), "id", times = 4))
  attr(grouped, "group") <- NULL
  expect_advice(
    confint(cv(folds = grouped)),
    "as cluster" = expect_intervals(cv(folds = grouped, cluster = id))
  )
  expect_advice(
    confint(dropped(remove = TRUE)),
    "remove = FALSE" = expect_intervals(dropped(remove = FALSE))
  )
  absolute <- function(observed, predicted) mean(abs(observed - predicted))
  expect_advice(
    confint(dropped(loss_function = absolute, folds = list(1:25, 16:40, 36:60))),
    "share no rows" = expect_intervals(dropped(loss_function = absolute, folds = rep(1:3, 20)))
  )
})

test_that("advice on a conditional shuffle that misses a dependence works", {
  x <- toy(1000)[c("a", "b", "c")]
  draw <- function(d) sin(3 * d$a * d$b) + rnorm(nrow(d), sd = 0.1)
  x$proxy <- seeded(draw(x), 2)
  explainer <- as_explainer(rowSums, x, rowSums(x) + seeded(rnorm(1000), 3), held_out = TRUE)
  run <- function(...) model_parts(explainer, ..., B = 2, seed = 1)
  result <- run(conditional = TRUE, variables = c("c", "proxy"))
  related <- list(related = c("a", "b", "proxy"))
  expect_advice(
    confint(result),
    "Group related columns" = expect_intervals(run(conditional = TRUE, variable_groups = related)),
    "a sampler" = expect_intervals(run(
      conditional = function(d, names) draw(d),
      variables = "proxy"
    ))
  )
  expect_advice(select_variables(result))
})

test_that("advice on selecting without p-values works", {
  result <- parts(rows = data)
  expect_advice(
    select_variables(result),
    "other rows" = expect_contains(select_variables(parts()), "a"),
    "`n`" = expect_equal(select_variables(result, n = 1), "a"),
    "`threshold`" = expect_equal(select_variables(result, threshold = 0.5), c("a", "b"))
  )
})
