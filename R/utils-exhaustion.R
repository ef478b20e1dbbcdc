# Running out of time or memory says nothing about a model or its data, so no handler of ours may
# take it for an answer. R gives these errors no class, so they are known by their messages.

exhaustion_messages <- c(
  "reached elapsed time limit",
  "reached CPU time limit",
  "reached session elapsed time limit",
  "reached session CPU time limit",
  "cannot allocate vector of size %0.1f %s",
  "cannot allocate vector of size %0.f %s",
  "cannot allocate memory block of size %0.f %s",
  "vector memory limit of %0.1f %s reached, see mem.maxVSize()",
  "cons memory limit of %llu nodes reached, see mem.maxNSize()",
  "vector memory exhausted",
  "cons memory exhausted",
  "memory exhausted",
  "'R_Calloc' could not allocate memory (%llu of %llu bytes)",
  "could not allocate memory (%u %s) in C function 'R_AllocStringBuffer'",
  "std::bad_alloc",
  # As older versions of R have them.
  "cannot allocate vector of size %0.1f Gb",
  "cannot allocate vector of size %0.1f Mb",
  "cannot allocate vector of size %0.f Kb",
  "vector memory exhausted (limit reached?)",
  "cons memory exhausted (limit reached?)",
  "memory exhausted (limit reached?)"
)

# Whether an error's message tells of time or memory running out, in English or in R's language.
is_exhaustion <- function(error) {
  formats <- unique(c(exhaustion_messages, gettext(exhaustion_messages, domain = "R")))
  patterns <- paste0("\\Q", gsub("%[0-9$.l]*[fsu]", "\\\\E.+\\\\Q", formats), "\\E")
  # Frameworks quote the message inside their own.
  inherits(error, c("TimeoutException", "modelparts_error_memory")) ||
    any(grepl(paste(patterns, collapse = "|"), error$message, perl = TRUE, useBytes = TRUE))
}

# Signal again an error of time or memory, even from among the causes of another. Every handler that
# recovers from errors at large starts with this.
# Gives any other error.
stop_if_exhausted <- function(error) {
  if (is.list(error) && inherits(error[["parent"]], "condition")) {
    stop_if_exhausted(error[["parent"]])
  }
  if (is_exhaustion(error)) stop(error) else error
}

# The value of some code, or of other code if it fails for any reason but time or memory.
try_or <- function(code, otherwise = NULL) {
  tryCatch(code, error = function(error) {
    stop_if_exhausted(error)
    otherwise
  })
}
