now <- function() proc.time()[["elapsed"]]

# A progress bar that appears once a run has proved long, and never while knitting.
# Gives a function of the share that is done.
local_progress <- function(name, frame = parent.frame()) {
  force(frame)
  shows_at <- now() + getOption("cli.progress_show_after", 2)
  bar <- NULL
  function(share) {
    if (isTRUE(getOption("knitr.in.progress")) || now() < shows_at) {
      return(invisible())
    }
    is_new <- is.null(bar)
    if (is_new) {
      format <- "{cli::pb_name}{cli::pb_bar} {cli::pb_percent}"
      # A time limit in the midst of this would leave cli with half a bar.
      bar <<- suspendInterrupts(cli::cli_progress_bar(
        name,
        total = 1000,
        format = format,
        auto_terminate = FALSE,
        .envir = frame
      ))
    }
    cli::cli_progress_update(set = floor(1000 * share), id = bar, force = is_new, .envir = frame)
  }
}
