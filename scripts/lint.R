# Lints all R code: the package, its tests and vignettes, the benchmarks and these scripts.

# Tests and benchmarks see their helpers.
library(testthat)
library(modelparts)
invisible(source_test_helpers("tests/testthat", globalenv()))
source("bench/timing.R")
source("bench/workloads.R")

lints <- list(lintr::lint_package(), lintr::lint_dir("bench"), lintr::lint_dir("scripts"))
for (found in Filter(length, lints)) {
  print(found)
}
cat(sum(lengths(lints)), "lints\n")
quit(status = as.integer(sum(lengths(lints)) > 0))
