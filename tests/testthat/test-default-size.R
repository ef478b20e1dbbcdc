normals <- function(n, p) seeded(matrix(rnorm(n * p), n, dimnames = list(NULL, paste0("x", 1:p))))
x <- normals(200, 4)
y <- x[, 1] * x[, 2] + x[, 3] + seeded(rnorm(200))^2
product <- function(x) x[, 1] * x[, 2] + x[, 3] + x[, 4]
unread <- as_explainer(product, x, y)

local_limits <- function(..., frame = parent.frame()) {
  local_mocked_bindings(limits = utils::modifyList(limits, list(...)), .env = frame)
}

# A default call says that it takes `size`, and gives what stating that size gives. Stating the
# default is refused.
expect_lowered <- function(method, arg, size, default) {
  stating <- function(size) do.call(method, stats::setNames(list(size), arg))
  notes <- capture_messages(found <- seeded(method()))
  expect_length(notes, 1)
  expect_match(notes, sprintf("^Using %s [a-z ]+ \\(`%s`\\)", size, arg))
  expect_equal(found, expect_silent(seeded(stating(size))))
  expect_fault(stating(default), "limit")
}

test_that("interactions take the most rows whose square fits", {
  local_limits(predictions = 4 * 75^2)
  expect_lowered(function(...) interaction_importance(unread, ...), "N", 75, 1000)
  # Four columns and six pairs: 10 * 47^2 fits, and 10 * 48^2 does not.
  expect_lowered(function(...) interaction_importance(unread, pairwise = TRUE, ...), "N", 47, 1000)
  long <- as_explainer(product, normals(1500, 4))
  expect_lowered(function(...) interaction_importance(long, ...), "N", 75, 1000)
  expect_lowered(function(...) interaction_importance(long, seed = 3, ...), "N", 75, 1000)
})

test_that("effects take fewer rows for their predictions, or for their table", {
  local_limits(predictions = 4 * 50 * 125, effect_rows = 4 * 50 * 60)
  effects <- function(...) model_effects(unread, ...)
  expect_lowered(effects, "N", 120, 1000)
  expect_lowered(function(...) effects(by = x[, 1] > 0, ...), "N", 120, 1000)
  expect_lowered(function(...) effects(type = "ice", ...), "N", 60, 1000)
  local_limits(predictions = 4 * 2 * 90)
  expect_lowered(function(...) effects(type = "ale", ...), "N", 90, 1000)
})

test_that("SAGE takes fewer rows in a round", {
  local_limits(predictions = 2 * 4 * 32 * 10 * 30)
  expect_lowered(function(...) sage_importance(unread, B = 10, ...), "N", 30, 1000)
})

test_that("Shapley values keep their rows, and take fewer background rows", {
  # Each of the 200 rows walks 2 orders both ways, through 3 mixed rows.
  local_limits(predictions = 200 * 12 * 25)
  expect_lowered(function(...) shap_values(unread, ...), "n_background", 25, 100)
  expect_lowered(function(...) shap_importance(unread, N = 200, ...), "n_background", 25, 100)
})

test_that("the importance of Shapley values gives up rows before background rows", {
  local_limits(predictions = 150 * 12 * 100)
  expect_message(found <- shap_importance(unread, seed = 1), "Using 150 rows")
  expect_equal(found, shap_importance(unread, N = 150, seed = 1))
  expect_fault(shap_importance(unread, N = 1000, n_background = 100), "limit")
  local_limits(predictions = 100 * 12 * 40)
  notes <- capture_messages(found <- shap_importance(unread, seed = 1))
  expect_match(notes[1], "Using 40 background rows")
  expect_match(notes[2], "Using 100 rows")
  expect_equal(found, shap_importance(unread, N = 100, n_background = 40, seed = 1))
})

test_that("the least sizes explain any rows that were asked for", {
  expected <- list(
    shap = shap_values(unread, n_background = 10, seed = 1),
    lime = lime_values(unread, x[1:2, ], n_neighbours = 500, seed = 1)
  )
  local_limits(predictions = 1)
  expect_message(found <- shap_values(unread, seed = 1), "Using 10 background rows")
  expect_equal(found, expected$shap)
  expect_message(found <- lime_values(unread, x[1:2, ], seed = 1), "Using 500 neighbours")
  expect_equal(found, expected$lime)
  expect_fault(shap_values(unread, B = 3), "limit")
  expect_fault(shap_values(unread, n_background = 10), "limit")
})

test_that("LIME takes fewer neighbours, and a surrogate fewer rows", {
  local_limits(predictions = 2 * (900 + 228 * 8))
  expect_lowered(function(...) lime_values(unread, x[1:2, ], ...), "n_neighbours", 900, 2000)
  # The data allow 12,800 bytes, and each row takes 320.
  withr::local_options(modelparts.spare_bytes = 20000)
  expect_lowered(function(...) surrogate_model(unread, ...)$fidelity, "N", 100, 10000)
})

test_that("the engine and the predict function take the same rows", {
  data <- data.frame(x, y = as.numeric(y > 1))
  logistic <- as_explainer(glm(y ~ ., binomial, data[1:100, ]), data[101:200, ], "y")
  expect_same_rows <- function(method, ...) {
    run <- function(engine) evaluate_promise(method(logistic, seed = 1, engine = engine, ...))
    found <- lapply(c("auto", "predict"), run)
    expect_match(found[[1]]$messages, "^Using")
    expect_identical(found[[1]]$messages, found[[2]]$messages)
    expect_equal(found[[1]]$result, found[[2]]$result, ignore_attr = TRUE)
  }
  # By itself, the engine would fit more rows than the predict function.
  local_limits(predictions = 2000, engine_steps = 30000)
  expect_same_rows(interaction_importance)
  local_limits(predictions = 5e4, engine_steps = 8e5)
  expect_same_rows(sage_importance, B = 10)
})

test_that("a default that fits is kept, and one that rows cannot mend is refused", {
  local_limits(predictions = 4 * 200^2, effect_rows = 10)
  expect_identical(
    expect_silent(interaction_importance(unread)),
    interaction_importance(unread, N = NULL)
  )
  expect_no_message(expect_fault(model_effects(unread), "limit", "rows of effects"))
})
