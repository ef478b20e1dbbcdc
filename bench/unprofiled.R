# These are never profiled, and are run only for the published figures.

unprofiled <- list(
  "svm-titanic" = function() {
    # With a survivor first, DALEX would score the wrong class.
    on_titanic(
      function(formula, data) e1071::svm(formula, data[order(data$survived), ], probability = TRUE),
      factor
    )
  },
  "svm-dragons" = function() {
    on_table(e1071::svm, DALEX::dragons, DALEX::dragons_test, "life_length")
  },
  "nnet-apartments" = function() {
    on_apartments(function(formula, data) {
      nnet::nnet(formula, data, size = 5, linout = TRUE, trace = FALSE)
    })
  },
  "randomforest-meats" = function() {
    on_rows(with_y(modeldata::meats[c(seq(1, 100, 4), 102)], "fat"), fit_forest)
  },
  "caret-ranger-sacramento" = function() {
    data <- with_y(modeldata::Sacramento[-(1:2)], "price")
    on_rows(
      data,
      fit_caret("ranger", data.frame(mtry = 3, splitrule = "variance", min.node.size = 5))
    )
  },
  "glm-lending" = function() {
    data <- with_y(modeldata::lending_club, "Class")
    on_rows(data[!names(data) %in% c("addr_state", "sub_grade")], function(data) {
      glm(y ~ ., binomial, data)
    })
  },
  "own-ranger-log-sacramento" = function() {
    price <- function(model, newdata) exp(predict(model, newdata)$predictions)
    fit <- function(data) ranger::ranger(log(y) ~ ., data)
    on_rows(with_y(modeldata::Sacramento, "price"), fit, predict_function = price)
  },
  "dalextra-xgboost-wa-churn" = function() {
    spec <- parsnip::set_engine(
      parsnip::boost_tree("classification", trees = 100),
      "xgboost",
      nthread = 2
    )
    through_dalextra(with_y(modeldata::wa_churn, "churn"), fit_workflow(spec, with_dummies))
  }
)
