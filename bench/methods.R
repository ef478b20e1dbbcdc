# Times every other method beside the nearest peer, on a small and a large input.

source("bench/contests.R")
source("bench/explanations.R")

# The loop that a user would write: shuffle a column of the test rows, and predict.
loop_importance <- function(model, data, y, predict) {
  loss <- function(data) sqrt(mean((y - predict(model, data))^2))
  shuffled <- function(name) {
    mean(replicate(10, loss(replace(data, name, list(sample(data[[name]]))))))
  }
  vapply(names(data), shuffled, 1) - loss(data)
}

fit_small_ranger <- function(data, y, ...) ranger::ranger(x = data, y = y, num.trees = 100, ...)
predict_forest <- function(model, data) predict(model, data)$predictions
homes <- DALEX::apartments[-1]
prices <- DALEX::apartments$m2.price
by_fold <- function(assess) lapply(split(seq_along(prices), 1:5), assess)

iml_predictor <- function(e) iml::Predictor$new(e$model, e$data, e$predict_function, e$y)
default_run <- "model_parts(), one loss"

# A model that uses every column of a wide sparse matrix.
on_sparse <- function(method) {
  function() {
    x <- Matrix::rsparsematrix(1e4, 2e4, nnz = 2e5, dimnames = list(NULL, paste0("w", 1:2e4)))
    y <- as.vector(x %*% rnorm(ncol(x)))
    explainer <- as_explainer(glmnet::glmnet(x, y, alpha = 0, lambda = 1), x, y)
    contest("", function() method(explainer))
  }
}

contests <- list(
  "exact: ranger-apartments, 9,000 rows" = on_workload(
    "ranger-apartments",
    "DALEX, 1,000 rows",
    function(e) model_parts(e, B = Inf),
    DALEX::model_parts
  ),
  "exact: xgboost-wide" = on_workload(
    "xgboost-wide",
    "DALEX, 1,000 rows",
    function(e) model_parts(e, B = Inf),
    DALEX::model_parts
  ),
  "exact: lm-wide" = on_workload(
    "lm-wide",
    "DALEX, 1,000 rows",
    function(e) model_parts(e, B = Inf),
    DALEX::model_parts
  ),
  "three losses: ranger-apartments" = on_workload(
    "ranger-apartments",
    default_run,
    function(e) model_parts(e, c("rmse", "mae", "one_minus_r2")),
    model_parts
  ),
  "subgroups: ranger-apartments" = on_workload(
    "ranger-apartments",
    default_run,
    function(e) model_parts(e, by = "district"),
    model_parts
  ),
  "conditional: ranger-apartments" = on_workload(
    "ranger-apartments",
    default_run,
    function(e) model_parts(e, conditional = TRUE),
    model_parts
  ),
  "conditional: gbm-fifa" = on_workload(
    "gbm-fifa",
    default_run,
    function(e) model_parts(e, conditional = TRUE),
    model_parts
  ),
  "correlated groups: fifa" = on_workload(
    "gbm-fifa",
    "cor() and hclust()",
    correlated_groups,
    function(e) hclust(as.dist(1 - abs(cor(e$data, method = "spearman"))))
  ),
  "correlated groups: 2,000 x 2,000" = function() {
    x <- simulate(2000, 2000)$x
    contest("cor() and hclust()", function() correlated_groups(x), function() {
      hclust(as.dist(1 - abs(cor(x, method = "spearman"))))
    })
  },
  "cross-validated: ranger" = function() {
    contest("R loop", function() cv_importance(fit_small_ranger, homes, prices), function() {
      by_fold(function(test) {
        loop_importance(
          fit_small_ranger(homes[-test, ], prices[-test]),
          homes[test, ],
          prices[test],
          predict_forest
        )
      })
    })
  },
  "drop-column: ranger" = function() {
    contest(
      "R loop",
      function() drop_column_importance(fit_small_ranger, homes, prices),
      function() {
        by_fold(function(test) {
          lapply(1:6, function(drop) {
            predict_forest(fit_small_ranger(homes[-test, -drop], prices[-test]), homes[test, ])
          })
        })
      }
    )
  },
  "null: ranger" = function() {
    contest(
      "ranger::importance_pvalues()",
      function() null_importance(fit_small_ranger, homes, prices),
      function() {
        model <- ranger::ranger(
          m2.price ~ .,
          DALEX::apartments,
          num.trees = 100,
          importance = "permutation"
        )
        ranger::importance_pvalues(model, "altmann", 99, m2.price ~ ., DALEX::apartments)
      }
    )
  },
  "gain: xgboost-wide" = on_workload(
    "xgboost-wide",
    "xgb.importance()",
    intrinsic_importance,
    function(e) xgboost::xgb.importance(e$model)
  ),
  "coefficient: lm-wide" = on_workload("lm-wide", "", intrinsic_importance),
  "out of bag: ranger" = function() {
    explainer <- as_explainer(fit_small_ranger(homes, prices, keep.inbag = TRUE), homes, prices)
    contest(
      "a refit with importance",
      function() intrinsic_importance(explainer, "oob"),
      function() fit_small_ranger(homes, prices, importance = "permutation")
    )
  },
  "surrogate: ranger-apartments" = on_workload("ranger-apartments", "", surrogate_model),
  "surrogate: xgboost-wide" = on_workload("xgboost-wide", "", surrogate_model),
  "LIME: ranger-apartments, 1 row" = on_workload(
    "ranger-apartments",
    "iml",
    function(e) lime_values(e, e$data[1, ]),
    function(e) iml::LocalModel$new(iml_predictor(e), e$data[1, ], dist.fun = "gower")
  ),
  "LIME: xgboost-wide, 100 rows" = on_workload("xgboost-wide", "", function(e) {
    lime_values(e, e$data[1:100, ])
  }),
  "LIME: glmnet, 20,000 sparse columns, 1 row" = on_sparse(function(e) {
    lime_values(e, e$data[1, , drop = FALSE])
  }),
  "surrogate: glmnet, 20,000 sparse columns" = on_sparse(surrogate_model)
)

# iml loads gower, which takes a thread from OpenMP and so from the boosters' own SHAP.
contests <- c(explanations, contests)

measure <- function(name) {
  set.seed(1)
  contest <- contests[[name]]()
  times <- unname(c(race(contest$runs, 5, 5), NA))
  message(name, ": ", toString(signif(times[1:2], 3)))
  data.frame(
    method = name,
    seconds = times[1],
    peer = contest$peer,
    peer_seconds = times[2],
    speed_up = times[2] / times[1]
  )
}

report(do.call(rbind, lapply(names(chosen(contests)), measure)), "methods")
versions(c("DALEX", "iml", "hstats", "kernelshap", "ranger", "xgboost", "lightgbm"))
