# Lints all R code: the package, its tests and vignettes, the benchmarks and these scripts.

# Tests and benchmarks see their helpers.
library(testthat)
library(modelparts)
invisible(source_test_helpers("tests/testthat", globalenv()))
source("bench/contenders.R")
source("bench/contests.R")

lints <- list(lintr::lint_package(), lintr::lint_dir("bench"), lintr::lint_dir("scripts"))
for (found in Filter(length, lints)) {
  print(found)
}
cat(sum(lengths(lints)), "lints\n")

# Calls run one way, so no files of the package may use each other in a cycle.
files <- list.files("R", full.names = TRUE)
code <- lapply(files, parse, keep.source = FALSE)
defined <- lapply(code, function(file) {
  unlist(lapply(Filter(is.call, file), function(x) deparse(x[[2]])))
})
uses <- function(file) {
  codetools::findGlobals(as.function(list(as.call(c(quote(`{`), as.list(file))))))
}
reaches <- t(sapply(lapply(code, uses), function(used) {
  sapply(defined, function(x) any(x %in% used))
}))
for (via in seq_along(files)) {
  reaches <- reaches | outer(reaches[, via], reaches[via, ], "&")
}
in_cycle <- files[diag(reaches)]
cat(length(in_cycle), "files in cycles", in_cycle, "\n")

# Methods use a predictor or a mixer through its functions, and through these fields alone.
public <- c(
  paste0("predictor$", c("layout", "probe", "width", "reason", "remark", "threads")),
  paste0("mixer$", c("predictor", "data", "draws", "dependence"))
)
lines <- unlist(lapply(files[!grepl("^(predictor|mixer)", basename(files))], readLines))
fields_of <- function(name) regmatches(lines, gregexpr(paste0("\\b", name, "\\$\\w+"), lines))
private <- setdiff(unlist(lapply(c("predictor", "mixer"), fields_of)), public)
cat(length(private), "private fields in methods", private, "\n")
quit(status = as.integer(sum(lengths(lints), length(in_cycle), length(private)) > 0))
