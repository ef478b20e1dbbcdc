# Data, a workflow and a task in which some columns are no predictors.

role_data <- function(as_weights = hardhat::frequency_weights, n_rows = 120) {
  withr::local_seed(1)
  data <- data.frame(
    id = paste0("r", seq_len(n_rows)),
    a = rnorm(n_rows),
    size = runif(n_rows, 1, 3),
    b = rnorm(n_rows),
    site = factor(rep_len(c("x", "y"), n_rows)),
    c = rnorm(n_rows)
  )
  data$n <- as_weights(sample(3, n_rows, TRUE))
  data$y <- data$a * data$size + data$b + rnorm(n_rows)
  data
}

role_workflow <- function(data, reads_size = FALSE) {
  recipe <- recipes::update_role(recipes::recipe(y ~ ., data), "id", "size", new_role = "ID")
  recipe <- recipes::update_role(recipe, "site", new_role = "place")
  recipe <- recipes::step_center(recipe, recipes::all_numeric_predictors())
  if (reads_size) {
    recipe <- recipes::step_mutate(recipe, a = !!quote(a * size))
  }
  workflows::add_case_weights(workflows::workflow(recipe, parsnip::linear_reg()), "n")
}

role_task <- function() {
  data <- role_data(as.double)[c("id", "a", "b", "c", "n", "y")]
  data$group <- rep(1:60, 2)
  data$fit_weights <- rev(data$n)
  task <- mlr3::as_task_regr(data, target = "y")
  roles <- c(id = "name", n = "weights_measure", fit_weights = "weights_learner", group = "group")
  for (name in names(roles)) {
    task$set_col_roles(name, roles[[name]])
  }
  task$labels <- c(a = "Age")
  task$filter(11:120)
}

rpart_learner <- function(type = "regr", ...) mlr3::lrn(paste0(type, ".rpart"), ...)

rpart_tuner <- function(type = "regr") {
  learner <- rpart_learner(type, cp = paradox::to_tune(0.01, 0.05))
  grid <- mlr3tuning::tnr("grid_search", resolution = 2)
  mlr3tuning::auto_tuner(grid, learner, mlr3::rsmp("holdout"))
}

# Run mlr3's code from a seed, and without its log.
quietly <- function(code) {
  logger <- lgr::get_logger("mlr3")
  threshold <- logger$threshold
  logger$set_threshold("warn")
  withr::defer(logger$set_threshold(threshold))
  withr::with_seed(1, code)
}
