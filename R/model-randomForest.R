# randomForest reads factors by their codes, and codes strings anew in every call.

#' @export
model_adapter.randomForest <- function(model, ...) {
  is_classifier <- model$type == "classification"
  predict <- function(model, newdata, ...) {
    if (is.null(model$terms) && !is.null(colnames(newdata))) {
      newdata <- take_columns(newdata, match_features(newdata, rownames(model$importance)))
      colnames(newdata) <- rownames(model$importance)
    }
    type <- if (is_classifier) "prob" else "response"
    on_complete_rows(used_columns(model, newdata), function(rows) {
      stats::predict(model, rows, type, ...)
    })
  }
  new_adapter(predict, if (is_classifier) model$classes, prepare = forest_recoder(model))
}

#' @inheritParams read_model
#' @noRd
read_random_forest <- function(model, data, threads, tuning) {
  forest <- model$forest
  is_classifier <- model$type == "classification"
  sizes <- forest$ndbigtree
  is_sized <- c(
    length(sizes) == forest$ntree,
    sizes >= 1,
    sizes <= forest$nrnodes,
    length(forest$bestvar) == forest$ntree * forest$nrnodes
  )
  check_intact(is_sized, "its trees have the wrong size")
  by_tree <- function(nodes, skipped = 0) {
    starts <- (seq_along(sizes) - 1) * (length(nodes) %/% length(sizes)) + skipped
    list(whole = nodes, starts = starts, sizes = sizes)
  }
  correction <- model$coefs %||% c(0, 1)
  spec <- list(
    feature = by_tree(forest$bestvar),
    threshold = by_tree(forest$xbestsplit),
    value = by_tree(forest$nodepred),
    left = by_tree(if (is_classifier) forest$treemap else forest$leftDaughter),
    right = if (is_classifier) {
      by_tree(forest$treemap, forest$nrnodes)
    } else {
      by_tree(forest$rightDaughter)
    },
    first_id = 1,
    is_categorical = forest$ncat > 1,
    level_sets = "bits_left",
    leaves = if (is_classifier) "votes" else "numbers",
    offsets = rep(correction[[1]], max(length(model$classes), 1)),
    divisor = forest$ntree / correction[[2]]
  )
  names <- rownames(model$importance) %||% names(model$importance)
  inputs <- if (!is.null(model$terms)) {
    expressions <- predictor_expressions(model$terms)
    formula_inputs(expressions[match(names, names(expressions))], data, environment(model$terms))
  } else {
    named_inputs(if (is.null(colnames(data))) column_names(data) else names, data)
  }
  convert <- function(values, at) {
    if (forest$ncat[[at]] > 1 && !identical(levels(values), forest$xlevels[[at]])) {
      unreadable("a factor's levels differ from those in training")
    }
    as_feature(values)
  }
  read_nodes(spec, input_encoding(inputs, convert), threads, classes = model$classes)
}

#' The `prepare` function for a model that is a randomForest, or `NULL` for any other
#' @param model A fitted model.
#' @noRd
forest_recoder <- function(model) {
  if (!inherits(model, "randomForest")) {
    return(NULL)
  }
  levels <- model$forest$xlevels
  function(data) {
    if (is.character(data)) {
      data <- as_model_frame(data)
    }
    as_trained <- function(x, levels, name) factor(x, levels, ordered = is.ordered(x))
    data <- recode_columns(data, Filter(is.character, levels), as_trained)
    as_codes <- function(x, levels, name) forest_codes(model, data, name)
    recode_columns(data, Filter(Negate(is.character), levels), as_codes)
  }
}

#' A column that the forest knows only by its codes, as an ordered factor with those codes
#' @param model A `randomForest`.
#' @param data A data frame.
#' @param name A string.
#' @noRd
forest_codes <- function(model, data, name) {
  forest <- model$forest
  is_split <- forest$bestvar == match(name, names(forest$xlevels)) & forest$nodestatus != -1
  # A regression's split that gains nothing may hold 0 or, rarely, another column's threshold.
  cuts <- forest$xbestsplit[is_split & forest$xbestsplit != 0]
  is_between_codes <- cuts %% 0.5 == 0 & cuts >= 1
  check_numeric_columns(data, if (sum(!is_between_codes) > 0.1 * length(cuts)) name)
  repeats <- tabulate(match(cuts, cuts), length(cuts))
  is_sure <- is_between_codes & repeats > max(1, 0.005 * length(cuts))
  column <- .subset2(data, name)
  levels <- levels(as.factor(column))
  n_seen <- floor(max(cuts[is_between_codes], 0)) + 1
  if (is.character(column) && could_be_training_data(model, data)) {
    # The rows that the fit left out gave their strings no code.
    levels <- union(levels(as.factor(replace(column, model$na.action, NA))), levels)
  } else if (is.character(column) && length(cuts) > 0 && length(levels) > n_seen) {
    fail(
      "levels",
      c(
        "{.val {name}} has {length(levels)} distinct strings, but the forest shows only {n_seen}.",
        i = "It knows strings only by their position. Give the column as a factor with the levels
             of the training data, in sorted order."
      )
    )
  }
  check_level_count(ordered(column, levels), floor(max(cuts[is_sure], 0)) + 1, name)
}

#' @param model A `randomForest`.
#' @param data A data frame.
#' @noRd
could_be_training_data <- function(model, data) {
  omitted <- model$na.action
  nrow(data) == length(model$predicted) + length(omitted) &&
    all(incomplete_rows(used_columns(model, data)) %in% omitted)
}
