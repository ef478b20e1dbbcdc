# The fields that an adapter may have, and their types.

field_type <- function(words, fits, fields = NULL, required = NULL) {
  list(words = words, fits = fits, fields = fields, required = required)
}

list_of <- function(required, ...) {
  field_type("a named list", function(x) is.list(x) && rlang::is_named2(x), list(...), required)
}

some_of <- function(choices, most) {
  words <- paste(if (most == 1) "one of" else "any of", toString(sprintf('"%s"', choices)))
  field_type(words, function(x) is.character(x) && length(x) <= most && all(x %in% choices))
}

a_function <- field_type("a function", is.function)
a_flag <- field_type("TRUE or FALSE", function(x) isTRUE(x) || isFALSE(x))
a_string <- field_type("a string", function(x) rlang::is_string(x))
strings <- field_type("a character vector", is.character)
class_labels <- field_type("a vector of classes", function(x) is.atomic(x) && !anyDuplicated(x))

task_types <- c("regression", "classification", "multiclass", "survival")

adapter_type <- list_of(
  required = "predict",
  predict = a_function,
  type = some_of(task_types, 1),
  classes = class_labels,
  columns = class_labels,
  positive = field_type("one class", function(x) is.atomic(x) && length(x) == 1),
  decide = a_function,
  is_binomial = a_flag,
  success_column = field_type("1 or 2", function(x) isTRUE(x %in% 1:2)),
  link = list_of(
    required = c("name", "linkfun"),
    name = a_string,
    linkfun = a_function,
    type = a_string,
    is_negated = a_flag
  ),
  guessed = a_flag,
  features = strings,
  prepare = a_function,
  levels = field_type("a named list", function(x) is.list(x) && rlang::is_named2(x)),
  numeric = strings,
  training_rows = a_function,
  formula = field_type("a formula", is.call),
  outcome = list_of(
    required = c("name", "column", "transform"),
    name = a_string,
    column = a_string,
    transform = a_function
  ),
  offset = list_of(
    required = c("link", "inverse"),
    link = a_function,
    inverse = a_function,
    argument = a_string
  ),
  lacks_offset = a_function,
  risk = a_string,
  gives_times = a_flag,
  curves = a_function,
  matches_curves = a_function,
  strata = a_function,
  engine = field_type(
    "the value of engine_trees() or engine_terms()",
    function(x) inherits(x, "modelparts_engine")
  ),
  record = a_function,
  package = strings,
  damage = a_string,
  on_error = a_function,
  dalex = some_of(c("fails", "votes", "gives_numbers", "ignores_column"), 4),
  lacks_probabilities = a_flag,
  has_negative_shares = a_flag,
  needs_complete_rows = a_flag,
  needs_recoding = a_flag,
  framework = list_of(
    required = "class",
    class = a_string,
    swap = a_function,
    is_rowwise = a_function,
    mixed_columns = a_function,
    keeps_names = a_flag,
    draws_on_ties = a_flag,
    roles = a_function,
    refitting = a_function
  )
)

check_adapter <- function(adapter, model) {
  faults <- field_faults(adapter, adapter_type, NULL)
  if (length(faults) > 0) {
    fail(
      c("adapter", "model"),
      c(
        "The {.fn model_adapter} method for this {.cls {class(model)[1]}} gives a faulty list.",
        stats::setNames(sprintf("{faults[%d]}", seq_along(faults)), rep("x", length(faults))),
        i = "{.help model_adapter} lists the fields."
      )
    )
  }
}

# A sentence for each fault of a value. `path` holds the names that lead to it.
field_faults <- function(value, type, path) {
  name <- function(...) paste0("`", paste(c(path, ...), collapse = "$"), "`")
  if (!type$fits(value)) {
    return(paste0(if (is.null(path)) "It" else name(), " must be ", type$words, "."))
  }
  if (is.null(type$fields)) {
    return(NULL)
  }
  given <- names(value)[!vapply(value, is.null, NA)]
  known <- names(type$fields)
  unknown <- function(field) {
    paste(c(paste(name(field), "is no field."), suggestion(field, known)), collapse = " ")
  }
  within <- function(field) field_faults(value[[field]], type$fields[[field]], c(path, field))
  unlist(c(
    lapply(setdiff(type$required, given), function(field) paste(name(field), "is required.")),
    lapply(setdiff(names(value), known), unknown),
    lapply(intersect(given, known), within)
  ))
}
