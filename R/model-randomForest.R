# randomForest reads factors by their codes, and codes strings anew in every call.

#' @export
model_adapter.randomForest <- function(model, ...) {
  is_classifier <- model$type == "classification"
  predict <- function(model, newdata, type = if (is_classifier) "prob" else "response", ...) {
    if (is.null(model$terms) && !is.null(colnames(newdata))) {
      newdata <- take_columns(newdata, match_features(newdata, rownames(model$importance)))
      colnames(newdata) <- rownames(model$importance)
    }
    on_complete_rows(used_columns(model, newdata), function(rows) {
      stats::predict(model, rows, type, ...)
    })
  }
  cutoff <- model$forest$cutoff
  decide <- function(model, newdata, ...) {
    model$classes[max.col(t(t(predict(model, newdata, ...)) / cutoff), "first")]
  }
  new_adapter(
    predict,
    if (is_classifier) model$classes,
    prepare = forest_recoder(model),
    levels = if (rlang::is_named(model$forest$xlevels)) model$forest$xlevels,
    decide = if (length(unique(cutoff)) > 1) decide,
    training_rows = function(data, y) forest_training_rows(model, data, y),
    package = "randomForest",
    damage = if (!is.null(model$forest)) {
      is_regression <- identical(model$type, "regression")
      children <- if (is_regression) c("leftDaughter", "rightDaughter") else "treemap"
      lacking_part(
        model,
        paste0("forest$", c("nodestatus", "bestvar", "xbestsplit", "nodepred", "ncat", children))
      )
    },
    record = random_forest_record,
    needs_recoding = TRUE,
    needs_complete_rows = TRUE,
    engine = random_forest_engine(model)
  )
}

random_forest_engine <- function(model) {
  new_engine(
    c("randomForest", "randomForest.formula randomForest"),
    read_random_forest,
    honoured = "type",
    plain_call = function(call) {
      list(fit = call$fit, arguments = if (model$type == "classification") list(type = "prob"))
    },
    gains = function(reading) as.matrix(model$importance)[, NCOL(model$importance)],
    bags = list(
      counts = model[["inbag"]],
      # A correction of the bias is in the recorded predictions, and not in the trees.
      predicted = if (is.null(model$coefs)) model$votes %||% model$predicted
    )
  )
}

# `arguments`: a named list: those of `predict()`.
read_random_forest <- function(model, data, arguments, threads) {
  forest <- model$forest
  if (is.null(forest) || isS4(data)) {
    unreadable("the fit did not keep its forest, or the data are sparse")
  }
  is_classifier <- model$type == "classification"
  read_type(arguments$type, if (is_classifier) c("prob", "vote") else "response", "response")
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
  inputs <- forest_inputs(model, data)
  convert <- function(values, at) {
    is_nominal <- is.factor(values) && !is.ordered(values)
    levels <- if (forest$ncat[[at]] > 1) forest$xlevels[[at]]
    if (!identical(if (is_nominal) levels(values), levels) || anyNA(levels)) {
      unreadable("a factor's levels differ from those in training")
    }
    if (is.null(model$terms) && anyNA(values)) {
      unreadable("randomForest takes no missing values")
    }
    as_feature(values)
  }
  new_reading(
    read_nodes(spec, threads),
    input_encoding(inputs, convert),
    classes = model$classes,
    blank_rows = inputs$blank_rows,
    counts_rows = TRUE
  )
}

# A forest's inputs and, for a formula, the `blank_rows` of its reading.
forest_inputs <- function(model, data) {
  names <- rownames(model$importance) %||% names(model$importance)
  if (is.null(model$terms)) {
    return(named_inputs(if (is.null(colnames(data))) column_names(data) else names, data))
  }
  expressions <- predictor_expressions(model$terms)
  if (!all(names %in% names(expressions))) {
    unreadable("the forest's variables are not those of its formula")
  }
  data <- as_model_frame(data)
  every <- formula_inputs(expressions, data, environment(model$terms))
  blank_rows <- function(data) {
    incomplete_rows(structure(
      every$evaluate(data),
      class = "data.frame",
      row.names = .set_row_names(nrow(data))
    ))
  }
  c(formula_inputs(expressions[names], data, environment(model$terms)), blank_rows = blank_rows)
}

# The `prepare` function of a forest.
forest_recoder <- function(model) {
  levels <- model$forest$xlevels
  classes <- attr(model$terms, "dataClasses")
  function(data) {
    if (is.character(data)) {
      data <- as_model_frame(data)
    }
    as_trained <- function(x, levels, name) factor(x, levels, ordered = is.ordered(x))
    data <- recode_columns(data, Filter(is.character, levels), as_trained)
    # The forest has no levels for numbers, strings or a formula's ordered factors.
    check_numeric <- function(x, levels, name) {
      is_number <- !isTRUE(classes[name] %in% c("character", "ordered")) && looks_numeric(x)
      check_numeric_columns(data, name[is_number])
      x
    }
    recode_columns(data, Filter(Negate(is.character), levels), check_numeric)
    as_codes <- function(x, levels, name) {
      if (isTRUE(classes[name] == "ordered") && !is.ordered(x)) {
        fail(
          "levels",
          c(
            "{.val {name}} was an ordered factor, whose levels randomForest does not keep.",
            i = "Give it as an ordered factor, with all those levels."
          )
        )
      }
      if (is.character(x)) {
        fail(
          "levels",
          c(
            "randomForest knows the strings in {.val {name}} only by their place among those that it
             was fitted on, and does not keep them.",
            i = "Give the column as a factor whose levels are the sorted strings of the training
                 data."
          )
        )
      }
      splits <- model$forest$xbestsplit[
        model$forest$bestvar == match(name, rownames(model$importance))
      ]
      check_level_count(x, floor(max(splits, 0)) + 1, name)
      factor(x, levels(x), ordered = TRUE)
    }
    recode_columns(data, Filter(Negate(is.character), levels), as_codes)
  }
}

# The rows that a forest was fitted on, or `NULL` unless the target shows that these are they.
forest_training_rows <- function(model, data, y) {
  kept <- setdiff(seq_len(nrow(data)), model$na.action)
  trained <- unname(model$y[seq_along(model$y)])
  if (NCOL(y) != 1 || length(y) != nrow(data) || length(kept) != length(trained)) {
    return(NULL)
  }
  pattern <- function(y) match(y, unique(y))
  is_same <- if (is.factor(trained)) {
    identical(pattern(y[kept]), pattern(trained))
  } else {
    isTRUE(all.equal(as.vector(y[kept]), trained))
  }
  # Any rows that are sorted by class could have the same target.
  is_telling <- sum(diff(pattern(trained)) != 0) >= 10
  if (is_same && is_telling) structure(take_rows(data, kept), is_part = TRUE)
}

random_forest_record <- function(model) {
  is_plain <- model$type == "regression"
  list(
    y = model$y,
    names = names(model$predicted),
    forest = if (is_plain) list(n = length(model$y))
  )
}
