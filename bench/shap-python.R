# Times SHAP beside the xgboost of a Python installation, which can be newer than R's.
# Usage: Rscript bench/shap-python.R PYTHON

source("bench/timing.R")
source("bench/workloads.R")

timer <- "
import statistics, sys, timeit, numpy, xgboost
model = xgboost.Booster({'nthread': 2}, model_file=sys.argv[1])
rows = xgboost.DMatrix(numpy.loadtxt(sys.argv[2]), feature_names=model.feature_names)
times = timeit.repeat(lambda: model.predict(rows, pred_contribs=True), number=1, repeat=7)
print(xgboost.__version__, statistics.median(times))
"

measure <- function(depth) {
  set.seed(1)
  explainer <- on_simulation(fit_xgboost(100, max_depth = depth), 1e4, 20)$explainer
  rows <- explainer$data[1:2000, ]
  files <- tempfile(fileext = c(".ubj", ".txt"))
  xgboost::xgb.save(explainer$model, files[1])
  write.table(rows, files[2], row.names = FALSE, col.names = FALSE)
  theirs <- read.table(text = system2(commandArgs(TRUE)[1], shQuote(c("-c", timer, files)), TRUE))
  ours <- race(
    list(ours = function() modelparts::shap_values(explainer, rows, method = "tree_path")),
    7
  )
  data.frame(
    depth,
    seconds = ours,
    xgboost = theirs$V1,
    peer_seconds = theirs$V2,
    speed_up = theirs$V2 / ours
  )
}

report(do.call(rbind, lapply(c(4, 6, 10), measure)), "shap-python")
