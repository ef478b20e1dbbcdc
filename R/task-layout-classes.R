# Matching a classifier's predictions to the classes of the target.

class_layout <- function(task, probe, layout, takes_codes) {
  raw <- probe$raw
  values <- observed_classes(task$y)
  layout$has_one_class <- length(values) == 1
  if (layout$has_one_class && layout$width <= 2) {
    values <- both_classes(task, values, layout$names)
  }
  layout$scale <- "class"
  votes_in_codes <- task$origin == "dalex" && votes_for_labels(task)
  layout <- if (is_class_like(raw) || takes_codes || votes_in_codes) {
    label_layout(layout, raw, values)
  } else if (layout$width > 2) {
    multiclass_layout(task, probe, layout, values)
  } else {
    binary_layout(task, probe, layout, values)
  }
  if (length(layout$classes) > 2 && !is.null(task$positive)) {
    fail("positive", "{.arg positive} needs two classes, but there are {length(layout$classes)}.")
  }
  if (layout$gives_labels && length(layout$classes) == 2) {
    order <- positive_last(layout$classes, task$positive %||% layout$classes[2])
    layout[c("classes", "values", "labels")] <- lapply(
      layout[c("classes", "values", "labels")],
      `[`,
      order
    )
  }
  layout$positive <- if (length(layout$classes) == 2) layout$classes[2]
  layout$y_values <- users_values(task, layout$values)
  layout
}

# Two classes as the target would write them, of which only one occurs.
# `names`: the names of the prediction columns, or `NULL`.
both_classes <- function(task, value, names) {
  y <- task$y
  codes <- if (is.logical(y)) {
    c("FALSE", "TRUE")
  } else if (is.numeric(y)) {
    c("0", "1")
  }
  candidates <- list(
    if (length(task$classes) == 2) codes,
    task$adapter$classes,
    levels(y),
    names,
    codes
  )
  Find(function(classes) length(classes) == 2 && value %in% classes, candidates) %||%
    fail(
      "target",
      c(
        "{.arg y} has only one class, {.val {value}}, and nothing shows what the other is.",
        i = "Give it as a factor with both levels."
      )
    )
}

# Classes as the user wrote them, in a vector of the user's type.
# `values`: how the task's target writes them.
users_values <- function(task, values) {
  y <- task$y
  if (length(task$classes) == 2 && setequal(values, c("0", "1"))) {
    (task$y_values %||% factor(task$classes, task$classes))[as.integer(values) + 1]
  } else if (is.factor(y)) {
    factor(values, union(intersect(levels(y), values), values), ordered = is.ordered(y))
  } else {
    typed <- suppressWarnings(methods::as(values, mode(y)))
    if (anyNA(typed)) values else typed
  }
}

# The order of two classes that puts the positive one second.
positive_last <- function(classes, positive) {
  at <- match_classes(positive, classes)
  if (is.null(at)) {
    fail("positive", "{.arg positive} must be {.or {.val {classes}}}, not {.val {positive}}.")
  }
  c(3 - at, at)
}

label_layout <- function(layout, raw, values) {
  predicted <- if (is.factor(raw)) {
    levels(raw)
  } else if (is.logical(raw)) {
    c("FALSE", "TRUE")
  } else {
    observed_classes(raw)
  }
  if (is.numeric(raw) && (layout$width > 1 || any(raw != round(raw), na.rm = TRUE))) {
    fail(
      "prediction_type",
      c(
        "The loss compares labels for equality, but the model predicts numbers that are no labels.",
        i = if (layout$width == 1 && length(values) > 2) {
          "Predict a label for each row, or a probability for each class."
        } else {
          "For probabilities, use the loss {.val accuracy} or {.val one_minus_accuracy}."
        }
      )
    )
  }
  at <- match_classes(predicted, values) %||% match(predicted, values)
  if (all(is.na(at))) {
    fail("classes", "The model predicts {.val {predicted}}, but {.arg y} holds {.val {values}}.")
  }
  layout$classes <- layout$values <- c(values, predicted[is.na(at)])
  labels <- replace(layout$classes, at[!is.na(at)], predicted[!is.na(at)])
  layout$labels <- if (is.factor(raw)) {
    factor(labels, union(predicted, labels))
  } else {
    methods::as(labels, mode(raw))
  }
  layout$gives_labels <- TRUE
  layout
}

# The classes of the prediction columns, if their names or the model tell.
column_classes <- function(task, probe, layout, values) {
  known <- task$adapter$columns %||% task$adapter$classes
  is_named_by_model <- length(known) == layout$width && !is.null(match_classes(values, known))
  if (!is.null(layout$names) || !is_named_by_model) {
    layout$names
  } else if (task$origin == "user") {
    # The user's function may have put the columns in another order.
    recognise_classes(task, probe) %||% task$adapter$classes
  } else {
    known
  }
}

multiclass_layout <- function(task, probe, layout, values) {
  y <- task$y
  # Columns that nothing names are in the order of the levels.
  names <- column_classes(task, probe, layout, values) %||%
    Find(
      function(names) length(names) == layout$width && all(values %in% names),
      list(
        levels(y),
        values,
        if ("0" %in% values) as.character(seq_len(layout$width) - 1),
        if (is.numeric(y) && max(y, na.rm = TRUE) == layout$width) {
          as.character(seq_len(layout$width))
        }
      )
    )
  if (is.null(names)) {
    fail(
      "classes",
      c(
        "There are {layout$width} unnamed prediction columns for {length(values)} classes.",
        i = "Name the columns after the classes."
      )
    )
  }
  # Where it can, the order follows the levels, which a custom loss may rely on.
  known <- if (!is.null(match_classes(levels(y) %||% values, names))) {
    levels(y) %||% values
  } else {
    values
  }
  at <- match_columns_to_classes(known, names)
  layout$columns <- c(at, setdiff(seq_along(names), at))
  layout$classes <- layout$values <- c(known, sub("^\\.pred_", "", names[-at]))
  layout
}

binary_layout <- function(task, probe, layout, values) {
  if (length(values) > 2) {
    fail(
      "classes",
      c(
        "{.arg y} has {length(values)} classes, but the model gives {layout$width} column{?s}.",
        i = "Predict a probability for each class.",
        i = if (is.numeric(task$y) && layout$width == 1) {
          "If {.arg y} is a quantity, use a loss such as {.val rmse}."
        }
      )
    )
  }
  is_coded <- length(task$classes) == 2 && identical(values, c("0", "1"))
  classes <- if (is_coded) task$classes else named_codes(task, values)
  own <- task$adapter$classes
  own <- if (length(own) == 2 && !is.null(match_classes(classes, own))) own
  has_codes <- !is_coded && is_zero_and_one(task$y, classes)
  # With the levels 1 and 0, a target's numbers may be those names or the factor's codes.
  is_reversed <- has_codes && identical(match_classes(classes, own), 2:1)
  is_stated <- has_codes &&
    layout$width == 1 &&
    (!is_packages_function(task) || is_reversed && task$origin != "adapter")
  scored <- if (layout$width > 1 || is_stated) {
    NULL
  } else if (length(task$classes) == 2) {
    task$classes[2]
  } else {
    scored_class(task, probe, classes)
  }
  default <- if (!is_stated && !is.null(own)) task$adapter$positive %||% own[2]
  order <- positive_last(classes, task$positive %||% scored %||% default %||% classes[2])
  layout$classes <- classes[order]
  layout$values <- values[order]
  if (layout$width == 1) {
    layout$flip <- !is.null(scored) && positive_last(classes, scored)[2] != order[2]
  } else {
    layout$columns <- binary_columns(task, probe, layout, classes)[order[2]]
  }
  is_unknown <- layout$width == 1 && is.null(scored) && is.null(task$positive)
  layout$doubt <- if (is_reversed && is_packages_function(task) && !(is_stated && !is_unknown)) {
    "levels"
  } else if (is_unknown && !is_stated && !(has_codes && is_packages_function(task))) {
    "class"
  }
  layout
}

is_zero_and_one <- function(y, classes) {
  is.logical(y) || is.numeric(y) && identical(classes, c("0", "1"))
}

# The classes that a target's codes stand for, if `positive` gives the model's name for the larger.
named_codes <- function(task, values) {
  own <- task$adapter$classes
  is_named <- length(own) == 2 &&
    isTRUE(task$positive %in% own) &&
    is.null(match_classes(task$positive, values))
  if (is_named && (is.numeric(task$y) || is.logical(task$y))) {
    own[positive_last(own, task$positive)]
  } else {
    values
  }
}

# The prediction column of each of two classes.
binary_columns <- function(task, probe, layout, classes) {
  names <- column_classes(task, probe, layout, classes)
  if (is.null(names)) {
    return(1:2)
  }
  known <- task$adapter$classes
  # A target coded as numbers follows the order of the model's classes.
  if (is.null(match_classes(classes, names)) && !is.factor(task$y) && !is.character(task$y)) {
    return(if (length(known) == 2) match_classes(known, names) %||% 1:2 else 1:2)
  }
  match_columns_to_classes(classes, names)
}

# The class whose probability a vector of predictions is, if the model can tell.
scored_class <- function(task, probe, classes) {
  adapter <- task$adapter
  if (is.null(match_classes(classes, adapter$classes))) {
    return(NULL)
  }
  chosen <- attr(task$model_call$model, "predict_function_target_column")
  scored <- if (task$origin == "user") {
    recognise_classes(task, probe)
  } else if (
    task$origin == "dalex" &&
      !is.null(chosen) &&
      !"ignores_column" %in% task$adapter$dalex
  ) {
    if (is.numeric(chosen)) (adapter$columns %||% adapter$classes)[chosen] else chosen
  } else {
    adapter$classes[2]
  }
  if (!is.null(match_classes(scored, classes)) && length(scored) == 1) scored
}

# For each column of the user's predictions, the class whose probability the model gives there.
recognise_classes <- function(task, probe) {
  adapter <- task$adapter
  is_first <- seq_len(nrow(probe$data)) <= 50
  data <- take_rows(probe$data, which(is_first))
  own <- try_or(
    unwrap_predictions(
      without_draws(suppressWarnings(ask_adapter(task$adapter, task$model_call$model, data))),
      nrow(data)
    )
  )
  if (!is.numeric(own)) {
    return(NULL)
  }
  names <- colnames(own) %||% adapter$columns %||% adapter$classes
  own <- if (NCOL(own) == 1) cbind(1 - own, own) else own
  given <- take(as.matrix(probe$raw), is_first)
  class_of <- function(at) which(colSums(abs(own - given[, at]) > 1e-6, na.rm = TRUE) == 0)
  found <- lapply(seq_len(ncol(given)), class_of)
  if (all(lengths(found) == 1)) names[unlist(found)]
}
