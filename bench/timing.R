# Shared by the benchmarks. Each prints its figures and writes them to build/bench/.

options(ranger.num.threads = 2, warn = 1, width = 200, cli.progress_show_after = Inf)

seconds <- function(run) {
  start <- Sys.time()
  run()
  as.double(Sys.time()) - as.double(start)
}

# Times contenders in turn, and gives the median for each. One that has used up its share of the
# budget sits out the remaining turns.
race <- function(contenders, turns = 9, budget = 3) {
  times <- lapply(contenders, function(run) numeric())
  for (turn in seq_len(turns)) {
    for (name in names(Filter(function(spent) sum(spent) < budget, times))) {
      times[[name]] <- c(times[[name]], seconds(contenders[[name]]))
    }
  }
  vapply(times, median, 1)
}

is_installed <- function(package) suppressMessages(requireNamespace(package, quietly = TRUE))

# The items whose names match the script's argument.
chosen <- function(items) items[grepl(c(commandArgs(TRUE), "")[1], names(items))]

report <- function(table, name) {
  print(table, digits = 3, row.names = FALSE)
  dir.create("build/bench", FALSE, TRUE)
  write.csv(table, file.path("build/bench", paste0(name, ".csv")), row.names = FALSE)
}

versions <- function(packages) {
  packages <- Filter(is_installed, packages)
  numbers <- vapply(packages, function(package) format(packageVersion(package)), "")
  cat("\n", R.version.string, "; ", toString(paste(packages, numbers)), "\n", sep = "")
}
