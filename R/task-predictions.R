# Reading what a predict function returns. Every call's answer passes through here.

# Predictions as a vector, a factor, or a numeric matrix of several columns.
# `raw`: what the predict function returned.
unwrap_predictions <- function(raw, n_rows) {
  if (is.data.frame(raw)) {
    raw <- if (ncol(raw) == 1) raw[[1]] else as.matrix(raw)
  }
  raw <- drop_last(if (isS4(raw) && length(dim(raw)) == 2) as.matrix(raw) else raw)
  is_readable <- is.atomic(raw) &&
    !is.null(raw) &&
    length(dim(raw)) <= 2 &&
    (typeof(raw) %in% c("double", "integer", "logical") || is.character(raw) && NCOL(raw) == 1)
  if (!is_readable) {
    fail(
      "prediction_type",
      c(
        "Predictions must be a vector, a matrix or a data frame, not {.obj_type_friendly {raw}}.",
        i = predict_function_advice
      )
    )
  }
  if (NROW(raw) != n_rows) {
    fail(
      "prediction_shape",
      c(
        "The model gave {NROW(raw)} prediction{?s} for {n_rows} row{?s}.",
        i = "The predict function must return one for each row, with NA where it has none.",
        i = if (NROW(raw) < n_rows) {
          "If it is DALEX's, and leaves out rows with missing values, use {.fn as_explainer}."
        }
      ),
      n_predicted = NROW(raw)
    )
  }
  if (is.logical(raw) && all(is.na(raw))) {
    storage.mode(raw) <- "double"
  }
  if (is.factor(raw)) {
    raw
  } else if (NCOL(raw) == 1) {
    as.vector(unclass(raw))
  } else {
    unclass(raw)
  }
}

# Predictions as the engine takes them: a double matrix with one column, or one for each class.
# `raw`: what the predict function returned.
read_predictions <- function(raw, layout, n_rows) {
  raw <- unwrap_predictions(raw, n_rows)
  if (!is.null(layout$labels)) {
    return(read_labels(raw, layout))
  }
  if (is.factor(raw) || is.character(raw) || NCOL(raw) != layout$width) {
    if (all(is.na(raw))) {
      return(matrix(NA_real_, n_rows, length(layout$columns)))
    }
    fail(
      "prediction_shape",
      "The model first gave {layout$width} column{?s} of numbers, and then
                              {.obj_type_friendly {raw}} with {NCOL(raw)}."
    )
  }
  if (layout$width > 1) {
    is_reordered <- !is.null(layout$names) && !identical(colnames(raw), layout$names)
    order <- if (is_reordered) {
      match_columns_to_classes(layout$names, colnames(raw))
    } else {
      seq_len(layout$width)
    }
    raw <- raw[, order[layout$columns]]
  }
  matrix(if (layout$flip) 1 - raw else as.double(raw), n_rows)
}

# Hard labels as probabilities of 0 and 1 or, on the free scale, as their codes.
read_labels <- function(raw, layout) {
  codes <- match(raw, layout$labels)
  unknown <- unique(as.character(raw[is.na(codes) & !is.na(raw)]))
  if (length(unknown) > 0 || NCOL(raw) > 1) {
    fail(
      "classes",
      "The model predicted {.val {unknown}}, which is not among {.val {layout$labels}}."
    )
  }
  if (layout$scale == "free") {
    return(matrix(as.double(codes)))
  }
  certain <- diag(length(layout$labels))[codes, , drop = FALSE]
  if (ncol(certain) == 2) certain[, 2, drop = FALSE] else certain
}

# Predictions in the form in which the predict function gave them, for a custom loss.
# `predicted`: a double matrix from `read_predictions()`.
present_predictions <- function(predicted, layout) {
  if (!is.null(layout$labels)) {
    return(layout$labels[if (layout$scale == "free") predicted else predicted_classes(predicted)])
  }
  if (layout$width == 1) {
    return(if (layout$flip) 1 - predicted[, 1] else predicted[, 1])
  }
  if (ncol(predicted) == 1) {
    both <- cbind(predicted, 1 - predicted)[, c(layout$columns, 3 - layout$columns), drop = FALSE]
    return(`colnames<-`(both, layout$names))
  }
  `colnames<-`(predicted, layout$names[layout$columns])
}

# The index of each row's most probable class.
# `predicted`: a double matrix from `read_predictions()`.
predicted_classes <- function(predicted) {
  if (ncol(predicted) == 1) 1L + (predicted[, 1] >= 0.5) else max.col(predicted, "first")
}
