# Runs the R tests on the installed package. A warning or a skipped test is a failure.

results <- as.data.frame(testthat::test_dir(
  "tests/testthat",
  package = "modelparts",
  load_package = "installed",
  filter = if (nzchar(Sys.getenv("ONLY"))) Sys.getenv("ONLY"),
  reporter = "summary",
  stop_on_failure = FALSE
))
failed <- results$failed > 0 | results$error | results$warning > 0
cat(sprintf(
  "%d passed, %d failed, %d skipped\n",
  sum(!failed & !results$skipped),
  sum(failed),
  sum(results$skipped)
))
quit(status = as.integer(any(failed | results$skipped)))
