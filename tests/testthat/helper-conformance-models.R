# A model package joins the conformance suite with one entry in `conformance_models`.
#
# * `fit(x, y)` and `predict(fit, x)` call the package. `y` is a number, a factor or a `Surv`.
#   `predict` gives a number for each row, or a column for each class in the order of the levels.
# * `native`: whether the engine reads the model. `linear`: whether it is additive before its link.
# * `exact_shap`: the tasks for which the engine has exact Shapley values, if it reads the model.
# * `numeric`: whether it needs numeric columns. `matrices`: the kinds of matrix that it takes.
# * `gain(fit)`: the package's own importance, by feature.
# * `yhat`: what DALEX's `yhat()` gives, if that is not `predict`.
# * `parsnip(task)`, `caret(task)`, `mlr3(task)`: the model in each framework that has it.
# * `only`: the tasks of one of those three that lacks some. `formula`: parsnip's, if not `y ~ .`.
# * `without`: frameworks that cannot hold it, though it has what they ask for.
model_entry <- function(fit, predict, ...) {
  defaults <- list(
    tasks = c("regression", "binary", "multiclass"),
    native = TRUE,
    linear = FALSE,
    exact_shap = c("regression", "binary", "multiclass", "survival"),
    numeric = FALSE,
    tolerance = 1e-9
  )
  utils::modifyList(defaults, list(fit = fit, predict = predict, ...))
}

task_of <- function(y) {
  if (!is.factor(y)) {
    "regression"
  } else if (nlevels(y) == 2) {
    "binary"
  } else {
    "multiclass"
  }
}

by_task <- function(task, regression, binary, multiclass = binary) {
  switch(task, regression = regression, binary = binary, multiclass = multiclass)
}

with_target <- function(x, y) {
  x <- as.data.frame(x)
  x$y <- y
  x
}

target_codes <- function(y) if (is.factor(y)) as.integer(y) - 1 else y

frame_to_matrix <- function(x) if (is.data.frame(x)) as.matrix(x) else x

parsnip_spec <- function(spec, task, engine, ...) {
  mode <- by_task(task, "regression", "classification")
  parsnip::set_mode(parsnip::set_engine(spec, engine, ...), mode)
}

glmnet_entry <- function(fit, penalty, ...) {
  model_entry(
    function(x, y) {
      fit(
        frame_to_matrix(x),
        y,
        family = by_task(task_of(y), "gaussian", "binomial", "multinomial")
      )
    },
    function(fit, x) drop(predict(fit, frame_to_matrix(x), s = penalty(fit), type = "response")),
    yhat = function(fit, x) drop(predict(fit, x, s = min(fit$lambda), type = "response")),
    linear = TRUE,
    numeric = TRUE,
    matrices = c("dense", "sparse"),
    ...
  )
}

xgboost_entry <- function(settings, ...) {
  model_entry(
    function(x, y) {
      objective <- by_task(task_of(y), "reg:squarederror", "binary:logistic", "multi:softprob")
      task <- c(list(objective = objective), if (nlevels(y) > 2) list(num_class = nlevels(y)))
      do.call(fit_xgboost, c(list(frame_to_matrix(x), target_codes(y)), task, settings))
    },
    function(fit, x) predict(fit, frame_to_matrix(x)),
    numeric = TRUE,
    matrices = c("dense", "sparse"),
    tolerance = 1e-5,
    ...
  )
}

conformance_models <- list(
  lm = model_entry(
    function(x, y) lm(y ~ ., with_target(x, y)),
    function(fit, x) predict(fit, x),
    tasks = "regression",
    linear = TRUE,
    parsnip = function(task) parsnip::linear_reg(),
    caret = function(task) list(method = "lm"),
    mlr3 = function(task) list("lm")
  ),
  glm = model_entry(
    function(x, y) glm(y ~ ., binomial, with_target(x, y)),
    function(fit, x) predict(fit, x, type = "response"),
    tasks = "binary",
    linear = TRUE,
    parsnip = function(task) parsnip::logistic_reg(),
    caret = function(task) list(method = "glm"),
    mlr3 = function(task) list("log_reg")
  ),
  glmnet = glmnet_entry(
    function(...) glmnet::glmnet(..., lambda = c(0.1, 0.03, 0.01)),
    function(fit) min(fit$lambda),
    parsnip = function(task) {
      spec <- by_task(task, parsnip::linear_reg, parsnip::logistic_reg, parsnip::multinom_reg)
      parsnip_spec(spec(penalty = 0.02), task, "glmnet")
    },
    caret = function(task) list(method = "glmnet", tuneGrid = data.frame(alpha = 1, lambda = 0.02)),
    mlr3 = function(task) list("glmnet", s = 0.02)
  ),
  cv.glmnet = glmnet_entry(
    function(...) glmnet::cv.glmnet(..., nfolds = 3, nlambda = 15),
    function(fit) "lambda.1se",
    mlr3 = function(task) list("cv_glmnet", nfolds = 3, nlambda = 15)
  ),
  ranger = model_entry(
    function(x, y) {
      ranger::ranger(
        x = x,
        y = y,
        num.trees = 8,
        probability = is.factor(y),
        importance = "impurity"
      )
    },
    function(fit, x) predict(fit, x)$predictions,
    matrices = c("dense", "sparse"),
    gain = function(fit) fit$variable.importance,
    parsnip = function(task) {
      parsnip_spec(parsnip::rand_forest(trees = 8), task, "ranger", importance = "impurity")
    },
    caret = function(task) {
      grid <- data.frame(mtry = 2, splitrule = by_task(task, "variance", "gini"), min.node.size = 5)
      list(method = "ranger", tuneGrid = grid, num.trees = 8, importance = "impurity")
    },
    mlr3 = function(task) list("ranger", num.trees = 8, importance = "impurity")
  ),
  ranger_votes = model_entry(
    function(x, y) ranger::ranger(x = x, y = y, num.trees = 8, importance = "impurity"),
    function(fit, x) {
      votes <- predict(fit, x, predict.all = TRUE)$predictions
      sapply(seq_along(fit$forest$levels), function(class) rowSums(votes == class) / 8)
    },
    tasks = c("binary", "multiclass"),
    matrices = c("dense", "sparse"),
    gain = function(fit) fit$variable.importance,
    without = c("DALEX", "own function", "yhat method")
  ),
  ranger_survival = model_entry(
    # With a handful of trees, rows in different leaves can have risks that only rounding parts.
    function(x, y) ranger::ranger(x = x, y = y, num.trees = 40, importance = "impurity"),
    function(fit, x) rowSums(rbind(predict(fit, x)$chf)),
    tasks = "survival",
    matrices = "dense",
    gain = function(fit) fit$variable.importance,
    without = c("DALEX", "own function", "yhat method")
  ),
  randomForest = model_entry(
    function(x, y) randomForest::randomForest(x, y, ntree = 8),
    function(fit, x) predict(fit, x, if (fit$type == "regression") "response" else "prob"),
    matrices = "dense",
    gain = function(fit) randomForest::importance(fit)[, 1],
    parsnip = function(task) parsnip_spec(parsnip::rand_forest(trees = 8), task, "randomForest"),
    caret = function(task) list(method = "rf", tuneGrid = data.frame(mtry = 2), ntree = 8)
  ),
  rpart = model_entry(
    function(x, y) rpart::rpart(y ~ ., with_target(x, y), xval = 0),
    function(fit, x) predict(fit, x),
    gain = function(fit) fit$variable.importance,
    parsnip = function(task) parsnip_spec(parsnip::decision_tree(), task, "rpart"),
    caret = function(task) list(method = "rpart", tuneGrid = data.frame(cp = 0.01)),
    mlr3 = function(task) list("rpart")
  ),
  gbm = model_entry(
    function(x, y) {
      data <- with_target(x, if (nlevels(y) == 2) target_codes(y) else y)
      distribution <- by_task(task_of(y), "gaussian", "bernoulli", "multinomial")
      gbm::gbm(y ~ ., distribution, data, n.trees = 10, interaction.depth = 3, n.minobsinnode = 5)
    },
    function(fit, x) drop(predict(fit, x, n.trees = 10, type = "response")),
    gain = function(fit) gbm::relative.influence(fit, 10),
    caret = function(task) {
      grid <- data.frame(n.trees = 10, interaction.depth = 3, shrinkage = 0.1, n.minobsinnode = 5)
      list(method = "gbm", tuneGrid = grid, verbose = FALSE)
    }
  ),
  xgboost = xgboost_entry(
    list(),
    gain = function(fit) with(xgboost::xgb.importance(fit), stats::setNames(Gain, Feature)),
    parsnip = function(task) {
      parsnip_spec(parsnip::boost_tree(trees = 8), task, "xgboost", nthread = 1)
    },
    mlr3 = function(task) list("xgboost", nrounds = 8)
  ),
  gblinear = xgboost_entry(list(booster = "gblinear"), linear = TRUE),
  xgboost_vectors = xgboost_entry(list(multi_strategy = "multi_output_tree"), tasks = "multiclass"),
  lightgbm = model_entry(
    function(x, y) {
      classes <- if (nlevels(y) > 2) nlevels(y) else 1
      fit_lightgbm(frame_to_matrix(x), target_codes(y), objective = task_of(y), num_class = classes)
    },
    function(fit, x) predict(fit, frame_to_matrix(x), params = list(num_threads = 1)),
    numeric = TRUE,
    matrices = c("dense", "sparse"),
    gain = function(fit) with(lightgbm::lgb.importance(fit), stats::setNames(Gain, Feature))
  ),
  gam = model_entry(
    function(x, y) {
      mgcv::gam(y ~ s(a, k = 4) + b + g, by_task(task_of(y), gaussian, binomial), with_target(x, y))
    },
    function(fit, x) predict(fit, x, type = "response"),
    tasks = c("regression", "binary"),
    linear = TRUE,
    formula = y ~ s(a, k = 4) + b,
    parsnip = function(task) parsnip_spec(parsnip::gen_additive_mod(), task, "mgcv"),
    caret = function(task) {
      list(method = "gam", tuneGrid = data.frame(select = FALSE, method = "ML"))
    }
  ),
  svm = model_entry(
    function(x, y) e1071::svm(frame_to_matrix(x), y, probability = is.factor(y), scale = FALSE),
    function(fit, x) {
      predicted <- predict(fit, frame_to_matrix(x), probability = fit$compprob)
      if (fit$compprob) attr(predicted, "probabilities")[, fit$levels] else predicted
    },
    exact_shap = character(),
    numeric = TRUE,
    matrices = "dense",
    caret = function(task) {
      list(
        method = "svmLinear2",
        tuneGrid = data.frame(cost = 1),
        probability = task != "regression"
      )
    },
    mlr3 = function(task) list("svm")
  ),
  nnet = model_entry(
    function(x, y) {
      fit <- function(...) nnet::nnet(..., size = 2, decay = 0.1, linout = !is.factor(y))
      if (is.data.frame(x)) {
        fit(y ~ ., with_target(x, y))
      } else {
        fit(x, if (is.factor(y)) nnet::class.ind(y) else y, softmax = is.factor(y))
      }
    },
    function(fit, x) predict(fit, x),
    exact_shap = character(),
    matrices = "dense",
    parsnip = function(task) {
      parsnip_spec(parsnip::mlp(hidden_units = 2, penalty = 0.1), task, "nnet")
    },
    caret = function(task) {
      grid <- data.frame(size = 2, decay = 0.1)
      c(list(method = "nnet", tuneGrid = grid), if (task == "regression") list(linout = TRUE))
    },
    mlr3 = function(task) list("nnet", size = 2, decay = 0.1)
  ),
  multinom = model_entry(
    function(x, y) nnet::multinom(y ~ ., with_target(x, y)),
    function(fit, x) predict(fit, x, "probs"),
    tasks = c("binary", "multiclass"),
    linear = TRUE,
    parsnip = function(task) parsnip::multinom_reg(),
    only = list(parsnip = "multiclass"),
    caret = function(task) list(method = "multinom", tuneGrid = data.frame(decay = 0)),
    mlr3 = function(task) list("multinom"),
    # DALEX gives its class codes.
    without = "DALEX"
  ),
  coxph = model_entry(
    function(x, y) survival::coxph(y ~ ., with_target(x, y)),
    function(fit, x) predict(fit, x, type = "lp"),
    tasks = "survival",
    linear = TRUE
  ),
  survreg = model_entry(
    function(x, y) survival::survreg(y ~ ., with_target(x, y)),
    function(fit, x) -predict(fit, x, type = "lp"),
    tasks = "survival",
    linear = TRUE,
    # DALEX gives a time, and not a risk.
    without = "DALEX"
  )
)
