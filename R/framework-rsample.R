# rsample's splits, as folds.

# The splits in an `rset`, an `rsplit` or a list of those, or else `NULL`.
rsample_splits <- function(x) {
  splits <- if (inherits(x, "rsplit")) {
    list(x)
  } else if (is.data.frame(x)) {
    .subset2(x, "splits")
  } else {
    x
  }
  if (is.list(splits) && length(splits) > 0 && all(vapply(splits, inherits, NA, "rsplit"))) splits
}

# The groups that an `rset` keeps whole, or `NULL`.
rsample_groups <- function(x) {
  name <- if (is.data.frame(x)) attr(x, "group", exact = TRUE)
  if (rlang::is_string(name)) rsample_splits(x)[[1]]$data[[name]]
}

# Whether rsample has made some splits from groups of rows.
has_grouped_splits <- function(splits) any(startsWith(class(splits[[1]]), "group_"))

# The training and test rows of each split.
rsample_folds <- function(splits, data) {
  rlang::check_installed("rsample", "to read these folds.")
  if (!is.null(splits[[1]][["col_id"]])) {
    fail("argument", "Permutations have no test rows, so they cannot be the {.arg folds}.")
  }
  # tune leaves the apparent split out of its estimates too.
  is_apparent <- vapply(splits, inherits, NA, "apparent_split")
  splits <- splits[!is_apparent | all(is_apparent)]
  own <- splits[[1]]$data
  check_same_rows(own, data)
  lapply(splits, function(split) {
    if (!identical(split$data, own)) {
      check_same_rows(split$data, data)
    }
    list(
      train = as.integer(split, data = "analysis"),
      test = as.integer(split, data = "assessment")
    )
  })
}

# Stop unless the data have the rows that a split was made from, in their order.
check_same_rows <- function(own, data) {
  plain <- function(data, name) {
    column <- as_plain_numbers(column_or_values(name, data, "data"))
    if (is.factor(column)) as.character(column) else as.vector(unclass(column))
  }
  differs <- function(name) !isTRUE(all.equal(plain(own, name), plain(data, name), tolerance = 0))
  name <- Find(differs, intersect(colnames(own), colnames(data)))
  why <- if (nrow(own) != nrow(data)) {
    "They have {nrow(own)} rows, and it has {nrow(data)}."
  } else if (!is.null(name)) {
    "They differ in {.val {name}}."
  }
  if (!is.null(why)) {
    fail(
      "argument",
      c(
        "The {.arg folds} were made from other rows than those of {.arg data}.",
        x = why,
        i = "Leave {.arg data} out, to use their own."
      )
    )
  }
}
