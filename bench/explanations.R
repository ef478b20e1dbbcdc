# The contests of effects, interactions, SHAP and SAGE.

shap_contest <- function(package, depth, method = "marginal") {
  function() {
    fit <- if (package == "xgboost") {
      fit_xgboost(100, max_depth = depth)
    } else {
      fit_lightgbm(100, objective = "regression", max_depth = depth, num_leaves = 2^depth)
    }
    explainer <- on_simulation(fit, 1e4, 20)$explainer
    rows <- explainer$data[1:2000, ]
    own <- if (package == "xgboost") list(predcontrib = TRUE) else list(type = "contrib")
    contest(
      package,
      function() shap_values(explainer, rows, method = method, threads = 2),
      function() do.call(predict, c(list(explainer$model, rows), own))
    )
  }
}

against_kernelshap <- function(name, n_rows) {
  on_workload(
    name,
    "kernelshap",
    function(e) shap_values(e, e$data[seq_len(n_rows), ], scale = "response", n_background = 100),
    function(e) {
      kernelshap::kernelshap(
        e$model,
        e$data[seq_len(n_rows), ],
        e$data[1:100, ],
        pred_fun = e$predict_function,
        verbose = FALSE
      )
    }
  )
}

# hstats gets the same grids, for every column.
effects_contest <- function(name) {
  function() {
    e <- explainer_of(name)
    points <- split(model_effects(e), ~variable)
    grids <- lapply(points, function(x) unique(if (anyNA(x$value)) x$level else x$value))
    grids <- Map(
      function(grid, column) if (is.factor(column)) factor(grid, levels(column)) else grid,
      grids,
      as.data.frame(e$data)[names(grids)]
    )
    curve <- function(name) {
      hstats::partial_dep(e$model, name, e$data, e$predict_function, grid = grids[[name]])
    }
    contest(
      "hstats",
      function() model_effects(e),
      if (is_installed("hstats")) function() lapply(names(grids), curve)
    )
  }
}

# hstats() gives each variable's interactions, and those of the pairs among the strongest five.
interactions_contest <- function(name, n_rows) {
  on_workload(
    name,
    "hstats",
    function(e) {
      strongest <- utils::head(interaction_importance(e, N = n_rows)$variable, 5)
      interaction_importance(e, strongest, pairwise = TRUE, N = n_rows)
    },
    if (is_installed("hstats")) {
      function(e) {
        hstats::hstats(
          e$model,
          e$data,
          pred_fun = e$predict_function,
          n_max = n_rows,
          verbose = FALSE
        )
      }
    }
  )
}

alone <- function(name, method, ...) on_workload(name, "", function(e) method(e, ...))

explanations <- list(
  "effects: ranger-apartments" = effects_contest("ranger-apartments"),
  "effects: xgboost-cells" = effects_contest("xgboost-cells"),
  "effects: randomforest-concrete" = effects_contest("randomforest-concrete"),
  "effects: svm-concrete" = effects_contest("svm-concrete"),
  "effects: gam-concrete" = effects_contest("gam-concrete"),
  "effects: glm-titanic" = effects_contest("glm-titanic"),
  "effects: ranger-apartments, all 9,000 rows" = alone(
    "ranger-apartments",
    model_effects,
    N = NULL
  ),
  "accumulated effects: ranger-fifa" = alone("ranger-fifa", model_effects, type = "accumulated"),
  "interactions: ranger-apartments, 300 rows" = interactions_contest("ranger-apartments", 300),
  "interactions: xgboost-cells, 300 rows" = interactions_contest("xgboost-cells", 300),
  "interactions: gbm-fifa, 300 rows" = interactions_contest("gbm-fifa", 300),
  "interactions: ranger-apartments, 900 rows" = alone(
    "ranger-apartments",
    interaction_importance,
    N = 900
  ),
  "interactions: ranger-apartments, 9,000 rows" = alone(
    "ranger-apartments",
    interaction_importance,
    N = NULL
  ),
  "SHAP: xgboost, depth 4" = shap_contest("xgboost", 4),
  "SHAP: xgboost, depth 6" = shap_contest("xgboost", 6),
  "SHAP: xgboost, depth 8" = shap_contest("xgboost", 8),
  "SHAP: lightgbm, depth 4" = shap_contest("lightgbm", 4),
  "SHAP: lightgbm, depth 6" = shap_contest("lightgbm", 6),
  "SHAP: lightgbm, depth 8" = shap_contest("lightgbm", 8),
  "SHAP by tree path: xgboost, depth 6" = shap_contest("xgboost", 6, "tree_path"),
  "SHAP by tree path: lightgbm, depth 8" = shap_contest("lightgbm", 8, "tree_path"),
  "SHAP: ranger-apartments, 20 rows" = against_kernelshap("ranger-apartments", 20),
  "SHAP: randomforest-concrete, 20 rows" = against_kernelshap("randomforest-concrete", 20),
  "SHAP: lm-apartments, 20 rows" = against_kernelshap("lm-apartments", 20),
  "SHAP: svm-concrete, 20 rows" = against_kernelshap("svm-concrete", 20),
  "SHAP: nnet-apartments, 20 rows" = against_kernelshap("nnet-apartments", 20),
  "SHAP importance: ranger-fifa" = alone("ranger-fifa", shap_importance),
  "SAGE: lm-apartments" = alone("lm-apartments", sage_importance),
  "SAGE: ranger-apartments" = alone("ranger-apartments", sage_importance)
)
