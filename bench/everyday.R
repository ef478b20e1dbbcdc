# Twenty set-ups in the proportions of public scripts that use DALEX, on data from the modeldata
# package. Each fits on two thirds of the rows, and is explained on all of them.

complete <- function(data) droplevels(as.data.frame(stats::na.omit(data)))

with_y <- function(data, target) {
  data <- complete(data)
  names(data)[names(data) == target] <- "y"
  # With the second class first, DALEX would score the wrong column of an svm.
  if (is.factor(data$y)) {
    data[order(seq_len(nrow(data)) != match(levels(data$y)[1], data$y)), ]
  } else {
    data
  }
}

attrition <- function() with_y(modeldata::attrition, "Attrition")
cells <- function() with_y(modeldata::cells[-1], "class")
churn <- function() with_y(modeldata::mlc_churn[-1], "churn")
concrete <- function() with_y(modeldata::concrete, "compressive_strength")
credit <- function() with_y(modeldata::credit_data, "Status")
ames <- function() {
  data <- with_y(modeldata::ames, "Sale_Price")
  data[c(names(Filter(is.numeric, data)), "Neighborhood", "Bldg_Type", "Central_Air")]
}

on_rows <- function(data, fit, ...) {
  model <- fit(data[seq_len(nrow(data)) %% 3 != 0, ])
  y <- if (is.factor(data$y)) as.integer(data$y) - 1 else data$y
  type <- if (is.factor(data$y)) "classification" else "regression"
  workload(model, data[names(data) != "y"], y, type = type, ...)
}

through_dalextra <- function(data, fit) {
  loadNamespace("DALEXtra")
  on_rows(data, fit)
}

fit_caret <- function(method, grid, ...) {
  function(data) {
    # caret looks for some of its own functions on the search path.
    suppressMessages(library(caret))
    control <- caret::trainControl("none", classProbs = is.factor(data$y))
    caret::train(y ~ ., data, method = method, tuneGrid = grid, trControl = control, ...)
  }
}

fit_workflow <- function(spec, steps) {
  function(data) parsnip::fit(workflows::workflow(steps(recipes::recipe(y ~ ., data)), spec), data)
}

with_dummies <- function(recipe) recipes::step_dummy(recipe, recipes::all_nominal_predictors())

fit_forest <- function(data) randomForest::randomForest(y ~ ., data)

everyday <- list(
  "randomforest-credit" = function() on_rows(credit(), fit_forest),
  "randomforest-concrete" = function() on_rows(concrete(), fit_forest),
  "ranger-attrition" = function() {
    on_rows(attrition(), function(data) ranger::ranger(y ~ ., data, probability = TRUE))
  },
  "ranger-ames" = function() on_rows(ames(), function(data) ranger::ranger(y ~ ., data)),
  "glm-credit" = function() on_rows(credit(), function(data) glm(y ~ ., binomial, data)),
  "xgboost-cells" = function() {
    data <- cells()
    x <- as.matrix(data[names(data) != "y"])
    y <- as.integer(data$y) - 1
    is_train <- seq_along(y) %% 3 != 0
    model <- fit_xgboost(200, objective = "binary:logistic")(x[is_train, ], y[is_train])
    workload(model, x, y, type = "classification")
  },
  "caret-rf-churn" = function() on_rows(churn(), fit_caret("rf", data.frame(mtry = 4))),
  "caret-glmnet-attrition" = function() {
    grid <- data.frame(alpha = 0.5, lambda = 0.005)
    on_rows(attrition(), fit_caret("glmnet", grid, preProcess = c("center", "scale")))
  },
  "own-randomforest-churn" = function() {
    second <- function(model, newdata) predict(model, newdata, type = "prob")[, 2]
    on_rows(churn(), fit_forest, predict_function = second)
  },
  "own-caret-gbm-churn" = function() {
    grid <- data.frame(n.trees = 150, interaction.depth = 3, shrinkage = 0.1, n.minobsinnode = 10)
    second <- function(model, newdata) predict(model, newdata, type = "prob")[, 2]
    on_rows(churn(), fit_caret("gbm", grid, verbose = FALSE), predict_function = second)
  },
  "own-xgboost-exp-ames" = function() {
    fit <- function(data) fit_xgboost(300)(as.matrix(data[names(data) != "y"]), log(data$y))
    price <- function(model, newdata) exp(predict(model, as.matrix(newdata)))
    on_rows(Filter(is.numeric, ames()), fit, predict_function = price)
  },
  "dalextra-ranger-attrition" = function() {
    through_dalextra(
      attrition(),
      fit_workflow(parsnip::rand_forest("classification"), with_dummies)
    )
  },
  "dalextra-xgboost-derived-ames" = function() {
    derive <- function(recipe) {
      recipes::step_mutate(recipe, age = !!quote(Year_Sold - Year_Built)) |>
        recipes::step_other("Neighborhood") |>
        with_dummies()
    }
    spec <- parsnip::boost_tree("regression", trees = 200, learn_rate = 0.05)
    through_dalextra(
      ames(),
      fit_workflow(parsnip::set_engine(spec, "xgboost", nthread = 2), derive)
    )
  },
  "dalextra-glmnet-interactions-credit" = function() {
    interact <- function(recipe) {
      with_dummies(recipe) |>
        recipes::step_interact(~ Income:Amount + Age:Seniority) |>
        recipes::step_normalize(recipes::all_numeric_predictors())
    }
    spec <- parsnip::logistic_reg(engine = "glmnet", penalty = 0.002)
    through_dalextra(credit(), fit_workflow(spec, interact))
  },
  "dalextra-mlr3-ranger-concrete" = function() {
    loadNamespace("mlr3learners")
    through_dalextra(concrete(), function(data) {
      mlr3::lrn("regr.ranger", num.threads = 2)$train(mlr3::as_task_regr(data, target = "y"))
    })
  },
  "caret-ksvm-credit" = function() {
    on_rows(credit(), fit_caret("svmRadial", data.frame(sigma = 0.03, C = 1)))
  },
  "svm-concrete" = function() on_rows(concrete(), function(data) e1071::svm(y ~ ., data)),
  "caret-knn-churn" = function() {
    on_rows(churn(), fit_caret("knn", data.frame(k = 9), preProcess = c("center", "scale")))
  },
  "gam-concrete" = function() {
    on_rows(concrete(), function(data) {
      smooths <- sprintf("s(%s)", setdiff(names(data), "y"))
      mgcv::gam(reformulate(smooths, "y"), data = data)
    })
  },
  "nnet-attrition" = function() {
    on_rows(attrition(), function(data) {
      nnet::nnet(y ~ ., data, size = 5, decay = 0.1, maxit = 200, trace = FALSE)
    })
  }
)
