# Simulates how often sage_importance()'s 95% intervals cover the truth, and its tests reject a
# useless variable. The argument is the number of runs.

source("bench/timing.R")
library(modelparts)

n_runs <- as.integer(c(commandArgs(TRUE), 200)[1])

# The target depends strongly on x1 and weakly on x2. The model also leans on the useless x3.
simulator <- function(correlation = 0, column = rnorm, is_class = FALSE, cluster_size = 1) {
  function(n_rows) {
    cluster <- ceiling(seq_len(n_rows) / cluster_size)
    draw <- function(draw) (draw(max(cluster))[cluster] + draw(n_rows) * (cluster_size > 1))
    x <- data.frame(x1 = draw(column), x2 = draw(column), x3 = draw(rnorm))
    x$x2 <- correlation * x$x1 + sqrt(1 - correlation^2) * x$x2
    signal <- x$x1 + 0.4 * x$x2 + 0.3 * x$x1 * x$x2
    y <- if (is_class) rbinom(n_rows, 1, plogis(signal)) else signal + draw(rnorm)
    link <- if (is_class) plogis else identity
    model <- function(x) link(x$x1 + 0.4 * x$x2 + 0.3 * x$x1 * x$x2 + 0.1 * x$x3)
    as_explainer(
      model,
      x,
      y,
      cluster = if (cluster_size > 1) cluster,
      positive = if (is_class) 1,
      held_out = TRUE
    )
  }
}

by_name <- function(result, column) result[[column]][order(result$variable)]

measure <- function(name, simulate, loss, n_rows) {
  set.seed(1)
  # Large samples, each with a large background, stand for the population.
  large <- function() sage_importance(simulate(20000), loss, N = 4000, n_background = 100, B = 10)
  truth <- rowMeans(replicate(4, by_name(large(), "importance")))
  run <- function() {
    found <- sage_importance(simulate(n_rows), loss)
    is_covered <- by_name(found, "conf_low") <= truth & truth <= by_name(found, "conf_high")
    c(strong = is_covered[1], weak = is_covered[2], useless = by_name(found, "p_value")[3] < 0.05)
  }
  data.frame(case = name, rows = n_rows, t(100 * rowMeans(replicate(n_runs, run()))))
}

cases <- list(
  list("MSE", simulator(), "mse", 300),
  list("RMSE, small", simulator(), "rmse", 50),
  list("RMSE, correlated", simulator(0.8), "rmse", 300),
  list("RMSE, lognormal columns", simulator(column = function(n) rlnorm(n, 0, 0.7)), "rmse", 300),
  list("RMSE, 40 clusters", simulator(cluster_size = 10), "rmse", 400),
  list("AUC", simulator(is_class = TRUE), "one_minus_auc", 400),
  list("Log loss", simulator(is_class = TRUE), "log_loss", 400),
  list("Accuracy", simulator(is_class = TRUE), "accuracy", 400)
)
rows <- parallel::mclapply(cases, do.call, what = measure, mc.cores = getOption("mc.cores", 2))
report(do.call(rbind, rows), "coverage-sage")
