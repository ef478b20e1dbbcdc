# Usage: Rscript packages.R check|install PACKAGE...
# Exits with an error unless the imports and the named packages are, or can be, installed.

arguments <- commandArgs(trailingOnly = TRUE)
listed <- function(field) {
  trimws(sub("\\(.*", "", strsplit(read.dcf("DESCRIPTION", field), ",")[[1]]))
}
wanted <- c(
  listed("Imports"),
  setdiff(arguments[-1], "suggested"),
  if ("suggested" %in% arguments) listed("Suggests")
)
absent <- function() Filter(function(package) !nzchar(system.file(package = package)), wanted)

if (arguments[1] == "install" && length(absent()) > 0) {
  if (is.null(getOption("repos")) || "@CRAN@" %in% getOption("repos")) {
    chooseCRANmirror(ind = 1, local.only = TRUE)
  }
  install.packages(absent(), lib = ".toolchain/cran", Ncpus = parallel::detectCores())
}
if (length(absent()) > 0) {
  message("The R on the PATH lacks ", toString(absent()), ".")
  quit(status = 1)
}
