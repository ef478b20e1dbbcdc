# Time and peak memory of every method, dense and sparse, as the rows and the columns grow tenfold.
# An argument picks cases by a pattern. It fails if a case does, or passes a cap. Linux only.

source("bench/timing.R")
source("bench/scale-cases.R")

cap_kilobytes <- 6e6
cap_seconds <- 60

megabytes <- function(field) {
  line <- grep(field, readLines("/proc/self/status"), value = TRUE)
  as.numeric(gsub("\\D", "", line)) / 1024
}

measure <- function(case) {
  set.seed(1)
  prepared <- suppressWarnings(case$prepare(case$shape[1], case$shape[2]))
  gc()
  writeLines("5", "/proc/self/clear_refs")
  before <- megabytes("VmRSS")
  time <- seconds(function() suppressMessages(suppressWarnings(prepared$run())))
  size <- as.numeric(object.size(prepared$x)) / 2^20
  c(seconds = time, data_mb = size, extra_mb = megabytes("VmHWM") - before)
}

# A process of its own gives the peak of one call, and an abort or a hang ends only that case.
# A fork need not load the packages again. It is safe because this process starts no threads.
measure_apart <- function(case) {
  job <- parallel::mcparallel({
    system2("prlimit", c("--pid", Sys.getpid(), sprintf("--as=%.0f", 1024 * cap_kilobytes)))
    tryCatch(measure(case), error = function(error) paste("error:", class(error)[1]))
  })
  found <- suppressWarnings(parallel::mccollect(job, wait = FALSE, timeout = cap_seconds))
  if (is.null(found)) {
    tools::pskill(job$pid, tools::SIGKILL)
    suppressWarnings(parallel::mccollect(job))
    return("out of time")
  }
  found[[1]] %||% "aborted"
}

describe <- function(name, found) {
  is_done <- is.numeric(found)
  figures <- if (is_done) found else c(seconds = NA, data_mb = NA, extra_mb = NA)
  row <- data.frame(case = name, as.list(round(figures, 2)))
  row$allowed_mb <- 256 + 2 * row$data_mb
  row$outcome <- if (!is_done) {
    found
  } else if (row$extra_mb > row$allowed_mb) {
    "over"
  } else {
    "ok"
  }
  message(name, ": ", row$outcome, ", ", row$seconds, " s, ", row$extra_mb, " MB")
  row
}

invisible(lapply(c("Matrix", "glmnet", "xgboost", "lightgbm", "DALEX", "rpart"), is_installed))
cases <- chosen(cases)
rows <- lapply(names(cases), function(name) describe(name, measure_apart(cases[[name]])))
table <- do.call(rbind, rows)
report(table, "scale")
if (anyNA(table$seconds)) {
  stop("Some cases did not finish.", call. = FALSE)
}
