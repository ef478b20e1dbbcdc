data <- toy(60)
x <- features(data)
explainer <- toy_explainer(data)
fit_lm <- function(data, y) lm(y ~ ., data)
normals <- function(n, p) seeded(matrix(rnorm(n * p), n, dimnames = list(NULL, paste0("x", 1:p))))
summing <- function(x) as_explainer(rowSums, x, rowSums(x) + 1)
# With little memory to spare, small calls reach the limit.
sparing <- function(megabytes, code) {
  withr::with_options(list(modelparts.spare_bytes = megabytes * 2^20), code)
}

test_that("advice on too much data works", {
  # R does not store this column.
  huge <- data.frame(a = 1:(1e8 + 1))
  expect_advice(
    as_explainer(function(d) d$a, huge),
    "a sample" = as_explainer(function(d) d$a, data.frame(a = sample(huge$a[1:1000], 10)))
  )
  long <- summing(normals(1001, 2))
  expect_advice(
    model_parts(long, by = "x1"),
    "cut()" = expect_length(model_parts(long, by = cut(long$data[, "x1"], 2)), 2)
  )
  wide <- normals(10, 400)
  expect_advice(
    sparing(1, correlated_groups(wide)),
    "some of the columns" = sparing(1, correlated_groups(wide[, 1:100])),
    "spare_bytes" = sparing(8, correlated_groups(wide))
  )
})

test_that("advice on too large a permutation works", {
  run <- function(..., losses = c("rmse", "mae"), by = "g", rounds = 600) {
    sparing(1, model_parts(explainer, losses, by = by, B = rounds, ...))
  }
  expect_advice(
    run(),
    "rounds (`B`)" = run(rounds = 10),
    "variables" = run(variables = "a"),
    "losses" = run(losses = "rmse"),
    "subgroups" = run(by = NULL)
  )
  long <- summing(cbind(normals(15000, 1), few = 0:1))
  expect_advice(
    model_parts(long, B = Inf),
    "rows (`N`)" = model_parts(long, B = Inf, N = 100),
    "variables" = model_parts(long, B = Inf, variables = "few"),
    "a finite `B`" = model_parts(long, B = 2)
  )
  expect_advice(
    sparing(0.5, model_parts(long, B = Inf)),
    "rows (`N`)" = sparing(0.5, model_parts(long, B = Inf, N = 100)),
    "a finite `B`" = sparing(0.5, model_parts(long, B = 2))
  )
  vast <- data.frame(a = seq_len(8e5) / 8e5, y = seq_len(8e5) %% 2)
  linear <- as_explainer(lm(y ~ a, vast[1:11, ]), vast)
  expect_advice(
    model_parts(linear, "mae", B = Inf),
    "rows (`N`)" = model_parts(linear, "mae", B = Inf, N = 100),
    "a finite `B`" = model_parts(linear, "mae", B = 2)
  )
  absolute <- function(observed, predicted) mean(abs(observed - predicted))
  small <- summing(normals(2000, 20))
  repeated <- lapply(stats::setNames(nm = 1:60), function(at) "x1")
  resampled <- function(size = NULL, groups = repeated) {
    sparing(0.2, {
      model_parts(small, absolute, B = 1, N = size, variable_groups = groups, intervals = TRUE)
    })
  }
  expect_advice(
    resampled(),
    "rows (`N`)" = resampled(50),
    "variables" = resampled(groups = repeated[1])
  )
  conditional <- function(x) sparing(1, model_parts(summing(x), conditional = TRUE, B = 1, N = 50))
  expect_advice(conditional(normals(15000, 2)), "fewer rows" = conditional(normals(50, 2)))
})

test_that("advice on too many refits works", {
  cv <- function(...) cv_importance(fit_lm, data, "y", ..., B = 1)
  expect_advice(cv(repeats = 3e5), "`repeats`" = cv(repeats = 2))
  expect_advice(
    sparing(0.05, cv(folds = 6, repeats = 2)),
    "`folds`" = sparing(0.05, cv(folds = 2, repeats = 2)),
    "`repeats`" = sparing(0.05, cv(folds = 6))
  )
  null <- function(refits) sparing(0.05, null_importance(fit_lm, data, "y", refits = refits, B = 1))
  expect_advice(null(99), "`refits`" = null(4))
  dropped <- function(...) sparing(0.08, drop_column_importance(fit_lm, data, "y", ...))
  expect_advice(dropped(), "`folds`" = dropped(folds = 2), "`variables`" = dropped(variables = "a"))
})

test_that("advice on too many effects and interactions works", {
  effects <- function(...) model_effects(explainer, ...)
  expect_advice(
    effects("a", grid = list(a = 0:1e5)),
    "fewer values" = effects("a", grid = list(a = 0:10))
  )
  grid <- function(n) list(a = seq_len(n), b = seq_len(n))
  expect_advice(effects("a:b", grid = grid(400)), "smaller `grid`" = effects("a:b", grid = grid(4)))
  expect_advice(
    effects(c("a", "b", "c"), "ice", grid = grid(5e4), N = 60),
    "`variables`" = effects("c", "ice", grid = grid(5e4)),
    "rows (`N`)" = effects(c("a", "b", "c"), "ice", grid = grid(5e4), N = 2),
    "smaller `grid`" = effects(c("a", "b", "c"), "ice", grid = grid(4))
  )
  long <- summing(cbind(normals(15000, 1), few = 0:1))
  fine <- list(x1 = seq_len(15000))
  expect_advice(
    model_effects(long, grid = fine, N = NULL),
    "`variables`" = model_effects(long, "few", grid = fine, N = NULL),
    "rows (`N`)" = model_effects(long, grid = fine, N = 5),
    "smaller `grid`" = model_effects(long, grid = 5, N = NULL)
  )
  expect_advice(
    interaction_importance(long, N = NULL),
    "rows (`N`)" = interaction_importance(long, N = 50),
    "`variables`" = interaction_importance(long, "few", N = NULL)
  )
  diagonal <- Matrix::Matrix(normals(100, 20) * diag(1, 100, 20), sparse = TRUE)
  sparse <- as_explainer(function(x) Matrix::rowSums(x), diagonal)
  pairwise <- function(..., size = 100) {
    sparing(0.002, interaction_importance(sparse, ..., pairwise = TRUE, N = size))
  }
  expect_advice(pairwise(), "`variables`" = pairwise(1:2), "rows (`N`)" = pairwise(size = 5))
  wide <- summing(normals(5, 1001))
  expect_advice(
    interaction_importance(wide, pairwise = TRUE),
    "some `variables`" = interaction_importance(wide, 1:3, pairwise = TRUE)
  )
})

test_that("advice on too many Shapley values works", {
  plain <- summing(normals(2400, 10))
  first <- plain$data[1, ]
  expect_advice(
    shap_values(plain, n_background = 2400),
    "fewer rows" = shap_values(plain, first, n_background = 2400),
    "`n_background`" = shap_values(plain, n_background = 2)
  )
  expect_advice(
    shap_values(plain, first, n_background = 1),
    "at least 2" = shap_values(plain, first, n_background = 2)
  )
  few <- summing(normals(100, 4))
  sampled <- function(...) sparing(0.1, shap_values(few, few$data[1, ], ...))
  expect_advice(
    sampled(B = 10, n_background = 100),
    "`n_background`" = sampled(B = 10, n_background = 10),
    "`B`" = sampled(B = 2)
  )
  rows <- x[rep(1:60, 50), ]
  several <- as_explainer(function(d) cbind(d$a, d$b, d$c), x)
  expect_advice(
    sparing(0.1, shap_values(several, rows)),
    "fewer rows" = sparing(0.1, shap_values(several, x[1:2, ]))
  )
  tidied <- function(rows) {
    values <- shap_values(explainer, rows)
    sparing(0.1, tidy(values))
  }
  expect_advice(tidied(rows), "fewer rows" = tidied(x))
  many <- summing(normals(5000, 20))
  shared <- function(size) sage_importance(many, N = size, n_background = 200, tolerance = 0.5)
  expect_advice(shared(NULL), "rows (`N`)" = shared(2))
  wide <- summing(normals(10, 60))
  thirds <- split(colnames(wide$data), rep(1:3, 20))
  sage <- function(...) sparing(0.01, sage_importance(wide, ..., tolerance = 0.5))
  expect_advice(sage(), "Join columns" = sage(variable_groups = thirds))
})

test_that("advice on too large a surrogate works", {
  lime <- function(rows, n) lime_values(explainer, x[rows, ], n_neighbours = n)
  expect_advice(lime(1, 1e9), "`n_neighbours`" = lime(1, 100))
  expect_advice(lime(rep(1, 1e5), 2000), "fewer rows" = lime(1:2, 2000))
  expect_advice(sparing(1, lime(1, 1e4)), "`n_neighbours`" = sparing(1, lime(1, 100)))
  expect_advice(sparing(1, lime(rep(1, 1000), 100)), "fewer rows" = sparing(1, lime(1:2, 100)))
  local <- function(x) sparing(1, lime_values(summing(x), x[1, ], n_neighbours = 100))
  expect_advice(local(normals(10, 500)), "fewer columns" = local(normals(10, 5)))
  long <- summing(normals(2000, 10))
  surrogate <- function(...) sparing(0.1, surrogate_model(long, ...))
  expect_advice(
    surrogate(N = 2000),
    "rows (`N`)" = surrogate(N = 100),
    "`variables`" = surrogate(variables = "x1")
  )
})

test_that("advice on workers works", {
  under <- function(strategy, code, ...) {
    old <- future::plan(strategy, ...)
    withr::defer(future::plan(old))
    code
  }
  home <- Sys.getpid()
  homely <- as_explainer(function(d) if (Sys.getpid() == home) d$a else stop("no table"), data, "y")
  expect_advice(
    under(future::multisession, model_parts(homely), workers = I(1)),
    "plan(\"sequential\")" = under("sequential", model_parts(homely))
  )
  large <- as_explainer(numeric(1e5), data, "y", predict_function = function(model, d) d$a)
  limited <- function(bytes) {
    withr::local_options(future.globals.maxSize = bytes)
    under(future::multisession, model_parts(large), workers = I(1))
  }
  expect_advice(
    limited(1e5),
    "future.globals.maxSize" = limited(1e9),
    "plan(\"sequential\")" = under("sequential", model_parts(large))
  )
})
