now <- function() proc.time()[["elapsed"]]

# A progress bar that appears once a run has proved long, and never while knitting.
# Gives a function of the share that is done.
local_progress <- function(name, frame = parent.frame()) {
  force(frame)
  shows_at <- now() + getOption("cli.progress_show_after", 2)
  bar <- start <- NULL
  function(share) {
    # cli would count from the bar's first showing, when some of the work is already done.
    if (is.null(start) || share < start$share) {
      start <<- list(time = now(), share = share)
    }
    if (isTRUE(getOption("knitr.in.progress")) || now() < shows_at) {
      return(invisible())
    }
    is_new <- is.null(bar)
    if (is_new) {
      format <- "{cli::pb_name}{cli::pb_bar} {cli::pb_percent} {cli::pb_status}"
      # A time limit in the midst of this would leave cli with half a bar.
      bar <<- suspendInterrupts(cli::cli_progress_bar(
        name,
        total = 1000,
        format = format,
        auto_terminate = FALSE,
        .envir = frame
      ))
    }
    cli::cli_progress_update(
      set = floor(1000 * share),
      status = time_left(now() - start$time, share - start$share, 1 - share),
      id = bar,
      force = is_new,
      .envir = frame
    )
  }
}

# The time for the share that is `left`, at the pace at which another was `done`.
time_left <- function(seconds, done, left) {
  if (done <= 0 || left <= 0) {
    return("")
  }
  seconds <- max(seconds * left / done, 1)
  units <- c(s = 1, min = 60, h = 3600)
  unit <- units[findInterval(seconds, c(0, 100, 6000))]
  paste0("(about ", counted(seconds / unit), " ", names(unit), " left)")
}
