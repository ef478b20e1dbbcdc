# Stop because an argument is not what was expected.
fail_argument <- function(value, arg, expected, hint = NULL) {
  is_shown <- is.atomic(value) && length(value) == 1 && !is.object(value)
  arrived <- if (is_shown) "{.val {value}}" else "{.obj_type_friendly {value}}"
  fail("argument", c(paste0("{.arg {arg}} must be {expected}, not ", arrived, "."), hint))
}

# Whether a value is one number that is not missing.
is_number <- function(value) is.numeric(value) && length(value) == 1 && !is.na(value)

# Check a whole number, and return it.
# `min`, `max`: numbers. `Inf` is accepted if `max` is `Inf`.
check_count <- function(value, min = 1, max = Inf, arg = deparse(substitute(value))) {
  if (!is_number(value) || value < min || value != floor(value)) {
    fail_argument(value, arg, paste("a whole number of at least", counted(min)))
  }
  if (value > max) {
    fail("limit", "{.arg {arg}} can be at most {counted(max)}, not {counted(value)}.")
  }
  as.double(value)
}

# Check a finite number within bounds, and return it.
check_number <- function(value, above = -Inf, below = Inf, arg = deparse(substitute(value))) {
  if (!is_number(value) || value <= above || value >= below) {
    bounds <- c(if (above > -Inf) paste("above", above), if (below < Inf) paste("below", below))
    fail_argument(value, arg, trimws(paste("a finite number", paste(bounds, collapse = " and "))))
  }
  as.double(value)
}

# Check `TRUE` or `FALSE`, and return it.
check_flag <- function(value, arg = deparse(substitute(value))) {
  if (!rlang::is_bool(value)) {
    fail_argument(value, arg, "TRUE or FALSE")
  }
  value
}

check_string <- function(value, arg = deparse(substitute(value))) {
  if (!rlang::is_string(value)) {
    fail_argument(value, arg, "a single string")
  }
  value
}

# Check one of several strings, and return it.
check_choice <- function(value, choices, arg = deparse(substitute(value))) {
  if (!rlang::is_string(value) || !value %in% choices) {
    hint <- if (rlang::is_string(value)) suggestion(value, choices)
    fail_argument(value, arg, paste("one of", toString(quoted(choices))), hint)
  }
  value
}

# The choice that a name means, in any case. `aliases` has a choice for each other name.
spelt_choice <- function(value, choices, aliases, arg = deparse(substitute(value))) {
  known <- c(aliases, stats::setNames(nm = choices))
  is_known <- rlang::is_string(value) && tolower(value) %in% names(known)
  if (is_known) known[[tolower(value)]] else check_choice(value, choices, arg)
}

# They mean the same in every method, so no predict function gets them through the dots.
shared_arguments <- c("weights", "positive", "label", "variables", "max_vars")

check_seed <- function(seed) {
  if (!is.null(seed)) check_count(seed, -.Machine$integer.max, .Machine$integer.max)
}

# Check the number of rows to use, and return it as a count.
check_sample_size <- function(size) {
  if (is.null(size)) {
    return(Inf)
  }
  if (!is_number(size) || size < 2) {
    fail_argument(size, "N", "a number of rows of at least 2, or NULL for all")
  }
  floor(size)
}

# Refuse arguments that nothing would use.
# `own`: the function's own arguments, to suggest.
check_dots <- function(dots, accepted = character(), own = names(formals(rlang::caller_fn()))) {
  names <- rlang::names2(dots)
  if (!all(nzchar(names))) {
    unnamed <- dots[[which(!nzchar(names))[1]]]
    shown <- if (is.atomic(unnamed) && length(unnamed) == 1) ".val" else ".obj_type_friendly"
    fail(
      "argument",
      c(
        paste0("An argument has no name: {", shown, " {unnamed}}."),
        i = "Pass it by name, as in {.code name = value}."
      )
    )
  }
  unknown <- setdiff(names, accepted)
  if (length(unknown) > 0) {
    fail(
      "argument",
      c(
        "{.arg {unknown[1]}} is not an argument of this function.",
        if (!unknown[1] %in% shared_arguments) {
          suggestion(unknown[1], setdiff(c(own, accepted), "..."))
        },
        i = if (unknown[1] %in% loss_parameters && "loss_function" %in% own) {
          "Set it with {.fn builtin_loss}, and pass that as {.arg loss_function}."
        },
        i = if (unknown[1] %in% c("max_vars", "variables") && any(c("explainer", "fit") %in% own)) {
          "To show fewer variables, pass {.arg max_vars} to {.fn print} or {.fn plot}."
        },
        i = if (unknown[1] == "predict_function" && "explainer" %in% own) {
          "Pass it to {.fn as_explainer}."
        }
      )
    )
  }
  dots
}

# A list that can no longer be changed, as an environment.
fixed <- function(fields) {
  env <- list2env(fields, parent = emptyenv())
  lockEnvironment(env, bindings = TRUE)
  env
}

# A fixed object that differs from another in some fields.
changed <- function(.object, ...) fixed(replace(as.list(.object), ...names(), list(...)))

loss_parameters <- c("cutoff", "quantile", "power", "horizon")
