# Simulates how often model_parts()' 95% intervals cover the truth, and its tests reject a useless
# variable. The arguments are the number of runs, and a pattern that picks cases.

source("bench/timing.R")
library(modelparts)

arguments <- c(commandArgs(TRUE), NA, NA)
n_runs <- if (is.na(arguments[1])) 1000 else as.integer(arguments[1])

# The target depends strongly on x1 and weakly on x2. The model also leans on the useless x3.
simulator <- function(task, column = rnorm, error = rnorm, intercept = 0, cluster_size = 1) {
  function(n_rows) {
    id <- (seq_len(n_rows) - 1) %/% cluster_size + 1
    draw <- function(from) from(max(id))[id]
    data <- data.frame(x1 = draw(column), x2 = draw(column), x3 = draw(column))
    signal <- intercept + 1.5 * data$x1 + 0.4 * data$x2
    y <- switch(
      task,
      number = signal + (draw(error) + error(n_rows)) / sqrt(2),
      class = factor(runif(n_rows) < plogis(signal), c(FALSE, TRUE), c("no", "yes")),
      classes = cut(signal + rlogis(n_rows), c(-Inf, -1, 1, Inf), c("low", "mid", "top")),
      time = survival::Surv(rexp(n_rows, exp(signal)), runif(n_rows) < 0.7)
    )
    predict <- function(model, newdata) {
      link <- intercept + 1.5 * newdata$x1 + 0.4 * newdata$x2 + 0.3 * newdata$x3
      switch(
        task,
        class = plogis(link),
        classes = cbind(plogis(-1 - link), plogis(1 - link) - plogis(-1 - link), plogis(link - 1)),
        link
      )
    }
    list(data = data, y = y, predict_function = predict, cluster = if (cluster_size > 1) id)
  }
}

case <- function(name, simulate, loss, n_rows = 500, ..., is_weighted = FALSE) {
  options <- list(...)
  importance <- function(n_rows, options, loss) {
    weights <- if (is_weighted) runif(n_rows, 0.2, 2)
    explainer <- do.call(
      as_explainer,
      c(list(1, weights = weights, held_out = TRUE), simulate(n_rows))
    )
    do.call(model_parts, c(list(explainer, loss, threads = 1), options))
  }
  function() {
    by_name <- function(result) summary(result)[order(summary(result)$variable), ]
    exact <- replace(options, c("N", "B", "intervals"), list(NULL, 4, FALSE))
    truth <- by_name(importance(1e6, exact, loss))$importance
    # A sum is over the rows of one round.
    truth <- truth * if (identical(loss, own_sum)) options$N / 1e6 else 1
    run <- function() {
      result <- importance(n_rows, options, loss)
      table <- by_name(result)
      pair <- test_difference(result, variables = c("x2", "x3"))
      c(
        (table$conf_low <= truth & truth <= table$conf_high)[1:2],
        table$p_value[3] <= 0.05,
        pair$conf_low <= truth[2] - truth[3] & truth[2] - truth[3] <= pair$conf_high
      )
    }
    # A sample may lack a class, or have a loss of zero to divide by.
    attempt <- function(at) {
      tryCatch(suppressMessages(suppressWarnings(run())), modelparts_error = function(e) rep(NA, 4))
    }
    outcomes <- vapply(seq_len(n_runs), attempt, logical(4))
    shares <- round(100 * rowMeans(outcomes, na.rm = TRUE), 1)
    data.frame(
      case = name,
      rows = n_rows,
      shown = round(100 * mean(!is.na(outcomes[1, ]))),
      strong = shares[1],
      weak = shares[2],
      difference = shares[4],
      useless = shares[3]
    )
  }
}

numbers <- simulator("number")
skewed <- simulator("number", rlnorm)
classes <- simulator("class")
rare <- simulator("class", intercept = -5)
visits <- simulator("number", cluster_size = 20)
times <- simulator("time")
own_rmse <- function(observed, predicted) sqrt(mean((observed - predicted)^2))
own_sum <- function(observed, predicted) sum(abs(observed - predicted))
own_median <- function(observed, predicted) median(abs(observed - predicted))

cases <- list(
  case("RMSE", numbers, "rmse"),
  case("MSE, B = 1", numbers, "mse", B = 1),
  case("RMSE, B = Inf", numbers, "rmse", B = Inf),
  case("MAE, weights", numbers, "mae", is_weighted = TRUE),
  case("R squared, ratio", numbers, "one_minus_r2", type = "ratio"),
  case("RMSE, N = 200", numbers, "rmse", 2000, N = 200),
  case("RMSE, small", numbers, "rmse", 20),
  case("MSE, small, ratio", numbers, "mse", 30, type = "ratio"),
  case("MSE, small, B = Inf", numbers, "mse", 30, B = Inf),
  case("RMSE, lognormal columns", skewed, "rmse", 200),
  case("RMSE, lognormal columns, small", skewed, "rmse", 50),
  case("RMSE, t errors", simulator("number", error = function(n) rt(n, 3)), "rmse", 200),
  case("RMSE, 50 clusters", visits, "rmse", 1000),
  case("RMSE, 20 clusters, B = Inf", visits, "rmse", 400, B = Inf),
  case("AUC", classes, "one_minus_auc"),
  case("AUC, small", classes, "one_minus_auc", 50),
  case("AUC, 2% positive", rare, "one_minus_auc", 1000),
  case("AUC, 2% positive, ratio", rare, "one_minus_auc", 1000, type = "ratio"),
  case("AUC, 2% positive, N = 400", rare, "one_minus_auc", 4000, N = 400),
  case("AUC, 40 clusters", simulator("class", cluster_size = 10), "one_minus_auc", 400),
  case("PR-AUC", classes, "one_minus_pr_auc"),
  case("PR-AUC, 2% positive", rare, "one_minus_pr_auc", 1500),
  case("Log loss, 2% positive", rare, "log_loss"),
  case("Accuracy", classes, "accuracy"),
  case("Accuracy, small", classes, "accuracy", 50),
  case("F1", classes, "one_minus_f1"),
  case("F1, 15% positive", simulator("class", intercept = -2.5), "one_minus_f1", 200),
  case("Balanced accuracy, three classes", simulator("classes"), "one_minus_balanced_accuracy"),
  case("Concordance", times, "one_minus_concordance"),
  case("Concordance, small", times, "one_minus_concordance", 40),
  case("yardstick's roc_auc, ratio", classes, yardstick::roc_auc, type = "ratio"),
  case("Own RMSE", numbers, own_rmse),
  case("Own RMSE, lognormal columns", skewed, own_rmse, 200),
  case("Own RMSE, 50 clusters", visits, own_rmse, 1000),
  case("Own RMSE, B = 1, ratio", numbers, own_rmse, B = 1, type = "ratio"),
  case("Own sum, N = 200", numbers, own_sum, 2000, N = 200),
  case("Own median", numbers, own_median)
)

is_chosen <- function(case) is.na(arguments[2]) || grepl(arguments[2], environment(case)$name)
seeded <- function(case) withr::with_seed(1, case())
report(
  do.call(
    rbind,
    parallel::mclapply(Filter(is_chosen, cases), seeded, mc.cores = getOption("mc.cores", 2))
  ),
  "coverage"
)
