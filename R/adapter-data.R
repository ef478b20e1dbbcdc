# Bringing data into the form that a model's own predict() needs.

# A predict function that passes `type` to the model's method.
# `default`: the type, unless the user gives another.
predict_type <- function(default, convert = as_model_frame) {
  function(model, newdata, type = default, ...) {
    stats::predict(model, convert(newdata), type = type, ...)
  }
}

# The data as a plain data frame, on whose indexing many models rely.
as_model_frame <- function(data) {
  if (!is.data.frame(data)) {
    as.data.frame(as.matrix(data))
  } else if (length(class(data)) > 1) {
    structure(
      .subset(data, seq_along(data)),
      class = "data.frame",
      row.names = .row_names_info(data, 0L)
    )
  } else {
    data
  }
}

# The data as a numeric matrix, with the columns that the model was fitted on.
# `features`: a character vector, or `NULL` to keep the columns as they are.
as_model_matrix <- function(data, features) {
  data <- take_columns(data, match_features(data, features))
  if (!is.data.frame(data)) {
    return(data)
  }
  is_numeric <- vapply(data, function(column) is.numeric(column) || is.logical(column), NA)
  if (!all(is_numeric)) {
    fail(
      "data",
      c(
        "The model takes a numeric matrix, but {.val {names(data)[!is_numeric]}} {?is/are} not
       numeric.",
        i = "Encode the data as for training, or do so in a {.arg predict_function}."
      )
    )
  }
  matrix(as.double(unlist(data, use.names = FALSE)), nrow(data), dimnames = list(NULL, names(data)))
}

# The columns of the data that a matrix model's features stand for.
match_features <- function(data, features) {
  # glmnet, lightgbm and randomForest invent these names when a model is fitted without any.
  is_invented <- all(grepl("^(V|Column_)[0-9]+$", features)) || is_numbered(features)
  columns <- match(features, colnames(data))
  # lightgbm also writes spaces as underscores.
  columns[is.na(columns)] <- match(features[is.na(columns)], chartr(" ", "_", colnames(data)))
  # kernlab makes the names syntactic.
  syntactic <- if (anyNA(columns)) make.names(c("y", colnames(data)), unique = TRUE)[-1]
  columns[is.na(columns)] <- match(features[is.na(columns)], syntactic)
  is_by_position <- is.null(features) ||
    is.null(colnames(data)) ||
    is_invented && anyNA(columns) ||
    is_numbered(features) && is_numbered(colnames(data))
  if (is_by_position) {
    if (!is.null(features) && length(features) != ncol(data)) {
      fail(
        "data",
        c(
          "The model takes {length(features)} columns by position, but the data have {ncol(data)}.",
          i = "Give exactly the columns that it was fitted on."
        )
      )
    }
    return(seq_len(ncol(data)))
  }
  if (anyNA(columns)) {
    fail("data", "The data lack {.val {features[is.na(columns)]}}, which the model was fitted on.")
  }
  columns
}

# Whether names only count the columns, as those of an unnamed matrix do.
is_numbered <- function(names) {
  isTRUE(names[1] %in% c("1", "V1")) && all(sub("^V", "", names) == seq_along(names))
}

# Whether most of the distinct values of a factor or of strings read as numbers.
looks_numeric <- function(column) {
  isTRUE(mean(is.na(suppressWarnings(as.numeric(observed_classes(column))))) < 0.5)
}

# Stop if a column of numbers has become text, which a forest would take for level codes.
# `numeric`: the columns that held numbers in training.
check_numeric_columns <- function(data, numeric) {
  frame <- if (is.character(data)) as_model_frame(data) else data
  columns <- if (is.data.frame(frame)) .subset(frame, names(frame) %in% numeric)
  for (name in names(columns)[vapply(columns, function(x) is.character(x) || is.factor(x), NA)]) {
    values <- observed_classes(columns[[name]])
    values <- values[order(!is.na(suppressWarnings(as.numeric(values))))]
    fail(
      "data",
      c(
        "{.val {name}} held numbers in training, but holds text, such as {.val {values[1]}}.",
        i = "Convert it to numbers, with NA for a missing one."
      )
    )
  }
  data
}

# Check a factor for a model that knows only the codes of its levels, and return it.
# `needed`: the levels that the model is known to have been fitted on.
check_level_count <- function(column, needed, name) {
  if (nlevels(column) < needed) {
    fail(
      "levels",
      c(
        "{.val {name}} has {nlevels(column)} level{?s}, but had at least {needed} in training.",
        i = "This model knows levels only by their position. Give the column as a factor with
             all the levels of the training data, in the same order."
      )
    )
  }
  column
}

# Predict with a method that fails on incomplete rows, or leaves them out.
on_complete_rows <- function(data, predict) {
  complete <- setdiff(seq_len(nrow(data)), incomplete_rows(data))
  if (length(complete) == nrow(data)) {
    return(predict(data))
  }
  predicted <- if (length(complete) > 0) predict(take_rows(data, complete)) else NA_real_
  take(predicted, match(seq_len(nrow(data)), complete))
}

# The columns that a model's formula uses, or all of them.
used_columns <- function(model, data) {
  if (is.null(model$terms)) {
    return(data)
  }
  data <- as_model_frame(data)
  take_columns(data, which(names(data) %in% all.vars(stats::delete.response(model$terms))))
}

# Recode those factor and character columns that the model knows.
# `levels`: a named list: the levels that each column had in training.
# `recode`: a `function(column, levels, name)`.
recode_columns <- function(data, levels, recode) {
  if (!is.data.frame(data)) {
    return(data)
  }
  columns <- .subset(data, seq_along(data))
  is_categorical <- vapply(columns, function(x) is.factor(x) || is.character(x), NA)
  for (name in intersect(names(levels), names(columns)[is_categorical])) {
    recoded <- recode(columns[[name]], levels[[name]], name)
    unseen <- unique(as.character(columns[[name]][is.na(recoded) & !is.na(columns[[name]])]))
    if (length(unseen) > 0) {
      fail("data", "{.val {name}} has levels that the model has not seen: {.val {unseen}}.")
    }
    columns[[name]] <- recoded
  }
  frame_like(columns, data, .row_names_info(data, 0L))
}

# Probabilities, or else labels. Some engines can give probabilities only if fitted to.
probabilities_or_labels <- function(probabilities, labels) {
  found <- try_or(suppressWarnings(probabilities))
  if (all(is.na(found))) labels else found
}
