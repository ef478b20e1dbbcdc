# The frame of the call through which the user entered the package.
user_frame <- function() {
  namespace <- topenv()
  for (frame in seq_len(sys.nframe())) {
    if (identical(environment(sys.function(frame)), namespace)) {
      return(sys.frame(frame))
    }
  }
}

# Stop with an error of class `modelparts_error_<kind>` that points at the user's call.
# `message`: a character vector of cli bullets. Users' text goes in by interpolation only.
fail <- function(kind, message, ..., .envir = parent.frame()) {
  class <- c(paste0("modelparts_error_", kind), "modelparts_error")
  cli::cli_abort(message, ..., class = class, call = user_frame(), .envir = .envir)
}

# Warn with the class `modelparts_warning_<kind>`.
caution <- function(kind, message, .envir = parent.frame()) {
  class <- c(paste0("modelparts_warning_", kind), "modelparts_warning")
  cli::cli_warn(message, class = class, .envir = .envir)
}

# A base condition, for where cli's formatting would cost more than the whole run.
light_condition <- function(class, message, ...) {
  structure(list(message = message, call = NULL, ...), class = c(class, "condition"))
}

# Send a message of class `modelparts_note_<kind>`.
note <- function(kind, ...) {
  class <- c(paste0("modelparts_note_", kind), "modelparts_note", "message")
  message(light_condition(class, paste0(..., "\n")))
}

# Give up on reading a model into the engine.
unreadable <- function(...) {
  stop(light_condition(c("modelparts_unreadable", "error"), paste0(...)))
}

# Abandon an attempt at a run, to start again with what it has learnt.
retry <- function(lesson, ...) {
  stop(light_condition("modelparts_retry", lesson, lesson = lesson, ...))
}

# A bullet that suggests the choice nearest to a misspelt name, if any is near.
suggestion <- function(name, choices) {
  distances <- drop(utils::adist(name, choices, ignore.case = TRUE))
  is_near <- distances <= max(2, nchar(name) / 3) | startsWith(choices, name)
  nearest <- choices[which(is_near)][which.min(distances[which(is_near)])]
  # Doubled braces stay text when the bullet is interpolated.
  quoted <- gsub("([{}])", "\\1\\1", encodeString(nearest, quote = "\""))
  stats::setNames(sprintf("Did you mean %s?", quoted), rep("i", length(nearest)))
}

# Quote a name for a plain message.
quoted <- function(name) encodeString(name, quote = "\"")

positive_text <- function(positive) {
  if (length(positive) > 0) paste(", positive class", quoted(positive))
}

predict_function_advice <- "Along with the model, pass a
  {.code predict_function = function(model, newdata) ...} that returns a number for each row, or a
  column of probabilities for each class."
