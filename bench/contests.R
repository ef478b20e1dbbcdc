# A contest is one of our calls, and any peer's call for the same thing.

source("bench/timing.R")
source("bench/workloads.R")
source("bench/everyday.R")
source("bench/unprofiled.R")
library(modelparts)

explainer_of <- function(name) {
  withr::with_seed(1, c(workloads, everyday, unprofiled)[[name]]()$explainer)
}

contest <- function(peer, ours, theirs = NULL) {
  list(peer = peer, runs = c(ours = ours, theirs = theirs))
}

# Sets up one explainer, and gives it to both contenders.
on_workload <- function(name, peer, ours, theirs = NULL) {
  function() {
    explainer <- explainer_of(name)
    contest(peer, function() ours(explainer), if (!is.null(theirs)) function() theirs(explainer))
  }
}
