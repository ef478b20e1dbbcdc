# What each method must give for a case from `local_case()`.

# `native` is `NA` where either engine will do.
expect_engine <- function(result, native, info = NULL) {
  allowed <- c(if (!isFALSE(native)) "native", if (!isTRUE(native)) "predict")
  found <- attr(result, "engine")
  problem <- paste0("The engine is ", found, ": ", attr(result, "engine_reason"))
  expect(isTRUE(found %in% allowed), problem, info = info)
}

# Gaps are measured against the spread, since values may be far from zero.
expect_close <- function(found, expected, tolerance, spread = diff(range(expected)), info = NULL) {
  gap <- max(abs(as.vector(found) - as.vector(expected))) / spread
  is_close <- length(found) == length(expected) && isTRUE(gap <= tolerance)
  expect(is_close, paste("Values differ by", signif(gap, 3), "of their spread."), info = info)
}

# `run` and `loop` are called from one seed, and must give the same losses and take the same draws.
expect_loop <- function(run, loop, native, tolerance, info = NULL) {
  from_seed <- function(f) seeded(list(value = f(), state = globalenv()$.Random.seed), 7)
  expected <- from_seed(loop)
  found <- from_seed(run)
  table <- as.data.frame(found$value)
  losses <- tapply(table$dropout_loss, table[c("variable", "permutation")], sum)
  expect_identical(sort(rownames(losses)), sort(rownames(expected$value)), info = info)
  rounds <- cbind(rowMeans(expected$value), if (ncol(expected$value) > 1) expected$value)
  expect_close(losses[rownames(rounds), ], rounds, tolerance, info = info)
  expect(identical(found$state, expected$state), "The draws differ.", info = info)
  expect_engine(found$value, native, info)
}

expect_case_loop <- function(case, explainer, size, rounds, groups = NULL) {
  loss <- c(
    regression = "rmse",
    binary = "one_minus_auc",
    multiclass = "cross_entropy",
    survival = "one_minus_concordance"
  )[[case$task]]
  expect_loop(
    function() model_parts(explainer, N = size, B = rounds, variable_groups = groups),
    function() loop_losses(case$own, case$x, case$y, loss, size, rounds, groups),
    case$entry$native,
    case$entry$tolerance
  )
}

expect_all_pairs <- function(case, explainer) {
  rows <- 1:14
  loss <- by_task(case$task, "rmse", "brier", "cross_entropy")
  expected <- all_pairs_losses(case$own, case$x[rows, ], case$y[rows], loss)
  if (loss == "cross_entropy") {
    # A sum over rows, each of which is averaged over its donors.
    expected[-1] <- expected[-1] / (length(rows) - 1)
  }
  found <- model_parts(case$explain(case$contain(case$x[rows, ]), case$y[rows]), loss, B = Inf)
  losses <- found$dropout_loss[match(names(expected), found$variable)]
  expect_close(losses, expected, case$entry$tolerance)
  expect_engine(found, case$entry$native)
}

expect_shapley <- function(case, explainer, engine) {
  rows <- case$x[1:2, ]
  # A framework gives only probabilities, and some here are too near 0 or 1 to have margins.
  scale <- if (engine == "predict" && case$framework != "bare") "response"
  found <- shap_values(
    explainer,
    case$contain(rows),
    scale = scale,
    n_background = nrow(case$x),
    B = 6,
    seed = 1,
    engine = engine
  )
  outputs <- if (is.list(found)) unclass(found) else list(found)
  is_exact <- is.null(attr(outputs[[1]], "std_error"))
  if (engine == "predict" || case$framework == "bare") {
    expect_identical(is_exact, engine == "auto" && case$task %in% case$entry$exact_shap)
  }
  totals <- sapply(outputs, function(values) rowSums(values) + attr(values, "baseline"))
  is_link <- attr(outputs[[1]], "scale") == "link"
  predicted <- case$own(case$x)
  expect_close(
    if (is_link) from_link(totals, case$task) else totals,
    as.matrix(predicted)[1:2, ],
    case$entry$tolerance,
    diff(range(predicted))
  )
  first_row <- function(part) sapply(outputs, function(values) part(values)[1, names(case$x)])
  values <- first_row(unclass)
  scaled <- function(x) if (is_link) to_link(case$own(x), case$task) else case$own(x)
  errors <- if (is_exact) 0 else first_row(function(values) attr(values, "std_error"))
  excess <- pmax(abs(values - brute_shapley(scaled, case$x, rows[1, ])) - 5 * errors, 0)
  expect_close(excess, 0 * excess, 10 * case$entry$tolerance, diff(range(scaled(case$x))))
  expect_true(!is_exact || all(values["spare", ] == 0))
  # The engine never changes the scale.
  other <- shap_values(
    explainer,
    case$contain(rows[1, ]),
    scale = scale,
    n_background = 2,
    seed = 1,
    engine = "predict"
  )
  expect_identical(
    attr(if (is.list(other)) other[[1]] else other, "scale"),
    attr(outputs[[1]], "scale")
  )
}

expect_effects <- function(case, explainer) {
  found <- model_effects(explainer, c("a", "b"), grid = 3)
  found <- found[found$variable == "b", ]
  mean_at <- function(value) colMeans(as.matrix(case$own(replace(case$x, "b", value))))
  expected <- do.call(rbind, lapply(unique(found$value), mean_at))
  expect_close(found$effect, expected, case$entry$tolerance, diff(range(case$own(case$x))))
}

expect_lime <- function(case, explainer) {
  rows <- case$contain(case$x[1:2, ])
  run <- function(...) lime_values(explainer, rows, n_neighbours = 200, max_vars = 4, seed = 1, ...)
  found <- run()
  predicted <- as.matrix(case$own(case$x))
  first <- found[!duplicated(found$row), ]
  output <- if (ncol(predicted) > 1) match(first$class, levels(case$y)) else 1
  tolerance <- case$entry$tolerance
  expect_close(first$prediction, predicted[cbind(1:2, output)], tolerance, diff(range(predicted)))
  # Effects that differ only by rounding may come in either order, or be left out.
  effects <- function(x) {
    keys <- list(x$row, factor(x$variable, names(case$x)))
    tapply(x$effect, keys, sum, default = 0)
  }
  expected <- effects(run(engine = "predict"))
  expect_close(effects(found), expected, tolerance, diff(range(predicted)))
}

expect_surrogate <- function(case, explainer) {
  imitated <- function(explainer, ...) {
    surrogate <- surrogate_model(explainer, "linear", variables = names(case$x), seed = 1, ...)
    c(predict(surrogate, case$contain(case$x)), surrogate$fidelity)
  }
  # These predictions are made without the package.
  predicted <- as.matrix(case$own(case$x))
  colnames(predicted) <- if (ncol(predicted) > 1) levels(case$y)
  look_up <- function(newdata) drop(predicted[match(unlist(newdata[, "a"]), case$x$a), ])
  expected <- imitated(as_explainer(look_up, case$contain(case$x), case$y))
  expect_close(imitated(explainer), expected, case$entry$tolerance)
  expect_close(imitated(explainer, engine = "predict"), expected, case$entry$tolerance)
  by_default <- function(...) {
    predict(surrogate_model(explainer, "linear", seed = 1, ...), case$contain(case$x))
  }
  expect_close(by_default(), by_default(engine = "predict"), case$entry$tolerance)
}

expect_gain <- function(case, explainer) {
  gains <- case$entry$gain(case$inner())
  # Dummies count as their column, and features of several columns keep their own names.
  expected <- tapply(gains, sub("^g.*", "g", names(gains)), sum)
  found <- intrinsic_importance(explainer, "gain")
  expect_close(importance_of(found, names(expected)), expected, 1e-6, max(expected))
  expect_close(sum(found$importance), sum(expected), 1e-6, max(expected))
}

expect_coefficients <- function(case, explainer) {
  terms <- additive_terms(function(x) to_link(case$own(x), case$task), case$x)
  found <- intrinsic_importance(explainer, "coefficient")
  expected <- vapply(terms, stats::sd, 1)
  expect_close(importance_of(found, names(terms)), expected, 10 * case$entry$tolerance)
}

conformance_methods <- list(
  groups = function(case, explainer) {
    expect_case_loop(case, explainer, Inf, 1, list(numbers = c("a", "b"), mixed = c("g", "b")))
  },
  "all pairs" = expect_all_pairs,
  "sampled Shapley values" = function(case, explainer) expect_shapley(case, explainer, "predict"),
  "default Shapley values" = function(case, explainer) expect_shapley(case, explainer, "auto"),
  effects = expect_effects,
  LIME = expect_lime,
  surrogate = expect_surrogate,
  gain = expect_gain,
  coefficients = expect_coefficients
)

# Runs the code, and checks that the model, the data and the model's own predictions stay the same.
expect_untouched <- function(code, model, data, own, info = NULL) {
  predicted <- seeded(own())
  before <- list(model = deep_state(model), data = deep_state(data))
  force(code)
  expect(identical(deep_state(model), before$model), "The model has changed.", info = info)
  expect(identical(deep_state(data), before$data), "The data have changed.", info = info)
  expect_identical(seeded(own()), predicted, info = info)
}
