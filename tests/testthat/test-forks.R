# Forks are made in another process, which can be ended if it hangs. That also keeps parallel's
# handler of SIGCHLD from meeting that of processx, after which it cannot account for its children.
in_process <- function(code, ...) callr::r(code, list(...), timeout = 120)

test_that("calls work in a fork, and with forks as workers, after the parent has used threads", {
  skip_on_os("windows")
  needs("future", "lightgbm", "xgboost")
  found <- in_process(data = toy(2000), function(data) {
    x <- as.matrix(data[1:3])
    fits <- list(
      function(data, y) {
        xgboost::xgb.train(list(nthread = 2), xgboost::xgb.DMatrix(data, label = y, nthread = 2), 3)
      },
      function(data, y) {
        settings <- list(objective = "regression", verbose = -1, num_threads = 2)
        lightgbm::lgb.train(settings, lightgbm::lgb.Dataset(data, label = y), 3)
      }
    )
    models <- lapply(fits, function(fit) fit(x, data$y))
    run <- function(at) {
      refitted <- modelparts::cv_importance(fits[[at]], x, data$y, folds = 2, B = 1, seed = 1)
      own <- function(model, newdata) predict(model, newdata)
      explainer <- modelparts::as_explainer(models[[at]], x, data$y, predict_function = own)
      permute <- function(engine) {
        modelparts::model_parts(explainer, B = 2, seed = 1, engine = engine)
      }
      c(refitted$importance, permute("native")$dropout_loss, permute("predict")$dropout_loss)
    }
    found <- list(loaded_late = parallel::mclapply(1:2, run, mc.cores = 2), here = lapply(1:2, run))
    found$inside <- parallel::mclapply(1:2, run, mc.cores = 2)
    future::plan(future::multicore, workers = 2)
    c(found, list(workers = lapply(1:2, run)))
  })
  for (way in c("loaded_late", "inside", "workers")) {
    expect_equal(found[[way]], found$here, tolerance = 1e-6)
  }
})
