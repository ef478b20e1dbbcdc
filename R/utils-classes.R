# Matching the ways in which classes are written.

match_columns_to_classes <- function(classes, names) {
  is_absent <- function(class) is.null(match_classes(class, names)) # nolint: object_usage_linter.
  match_classes(classes, names) %||%
    fail(
      "classes",
      c(
        "The predictions have no column for {.val {Filter(is_absent, classes)}}.",
        i = "Their columns are {.val {names}}. Write the classes of {.arg y} in the same way."
      )
    )
}

# Where each class is among other names for the classes, or `NULL` unless all are there.
match_classes <- function(classes, names) {
  spellings <- list(
    identity,
    function(x) sub("^(\\.pred_|prob\\.)", "", x),
    function(x) sub("^TRUE$", "1", sub("^FALSE$", "0", x)),
    make.names
  )
  for (spell in if (!is.null(names)) spellings) {
    at <- match(spell(classes), spell(names))
    if (!anyNA(at) && !anyDuplicated(at)) {
      return(at)
    }
  }
}

# `values`: how `y` writes each class.
class_codes <- function(y, values) {
  distinct <- unique(y)
  (match(as.character(distinct), values) - 1)[match(y, distinct)]
}
