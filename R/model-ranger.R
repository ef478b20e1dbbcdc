#' @export
model_adapter.ranger <- function(model, ...) {
  forest <- model$forest
  predict <- function(model, newdata, ...) stats::predict(model, newdata, ...)$predictions
  classes <- ranger_classes(forest, sort(forest$class.values))
  adapter <- switch(
    model$treetype,
    "Probability estimation" = new_adapter(
      predict,
      classes,
      # Without a factor response, the columns are in the order in which the classes appeared.
      columns = if (is.null(forest$levels)) ranger_classes(forest, forest$class.values)
    ),
    Classification = new_adapter(predict_ranger_votes, classes),
    Survival = new_adapter(
      function(model, newdata, ...) rowSums(rbind(stats::predict(model, newdata, ...)$chf)),
      type = "survival"
    ),
    new_adapter(predict)
  )
  has_levels <- which(lengths(forest$covariate.levels) > 0)
  numeric <- setdiff(
    forest$independent.variable.names,
    forest$independent.variable.names[has_levels]
  )
  c(adapter, prepare = function(data) check_numeric_columns(data, numeric))
}

#' @param forest A list: the `forest` of a `ranger`.
#' @param values A numeric vector: some of its `class.values`.
#' @noRd
ranger_classes <- function(forest, values) as.character(forest$levels[values] %||% values)

#' The share of trees that vote for each class
#' @param model A `ranger` classifier.
#' @param newdata A container.
#' @param ... Further arguments of its `predict()` method.
#' @noRd
predict_ranger_votes <- function(model, newdata, ...) {
  votes <- stats::predict(model, newdata, predict.all = TRUE, ...)$predictions
  values <- sort(model$forest$class.values)
  shares <- vapply(values, function(value) rowSums(votes == value), numeric(nrow(votes)))
  matrix(
    shares / ncol(votes),
    nrow(votes),
    dimnames = list(NULL, ranger_classes(model$forest, values))
  )
}

#' @inheritParams read_model
#' @noRd
read_ranger <- function(model, data, threads, tuning) {
  forest <- model$forest
  if (!isTRUE(forest$treetype %in% c("Regression", "Probability estimation", "Classification"))) {
    unreadable("only ranger's regression and classification forests are read")
  }
  children <- function(side) {
    lapply(forest$child.nodeIDs, function(tree) if (side <= length(tree)) tree[[side]])
  }
  spec <- list(
    feature = forest$split.varIDs,
    threshold = forest$split.values,
    cover = forest$num.samples.nodes,
    left = children(1),
    right = children(2),
    missing = children(3),
    first_id = 0,
    is_categorical = !forest$is.ordered,
    level_sets = "bits_right",
    offsets = numeric(max(length(forest$class.values), 1)),
    divisor = forest$num.trees
  )
  check_intact(
    identical(length(spec$left), as.integer(forest$num.trees)),
    "its number of trees is wrong"
  )
  leaves <- switch(
    forest$treetype,
    Regression = list(value = forest$split.values),
    Classification = list(
      value = lapply(forest$split.values, match, forest$class.values),
      leaves = "votes"
    ),
    list(value = lapply(forest$terminal.class.counts, unlist, FALSE, FALSE), leaves = "shares")
  )
  inputs <- named_inputs(forest$independent.variable.names, data)
  convert <- function(values, at) {
    levels <- if (is.data.frame(data)) forest$covariate.levels[[at]]
    if (!forest$is.ordered[at] && anyNA(values)) {
      unreadable("ranger does not define where a missing level goes in a partition")
    }
    as_feature(values, levels, unseen = length(levels) + 1L)
  }
  encoding <- if (is.data.frame(data)) {
    input_encoding(inputs, convert)
  } else {
    column_encoding(inputs$source)
  }
  read_nodes(
    c(spec, leaves),
    encoding,
    threads,
    features = inputs$names,
    classes = ranger_classes(forest, forest$class.values),
    never_missing = all(forest$is.ordered)
  )
}

#' @param fit A `ranger`.
#' @noRd
check_ranger_gains <- function(fit) {
  if (!startsWith(fit$importance.mode, "impurity")) {
    fail(
      "measure",
      c(
        "This ranger fit does not hold its gains.",
        i = "Fit it with {.code importance = \"impurity\"}."
      )
    )
  }
  # In small nodes, ranger 0.18 scores such splits as if nothing were missing. A column of noise
  # then gains many times the target's whole sum of squares.
  has_learnt_missing <- length(fit$forest$child.nodeIDs[[1]]) > 2
  if (fit$treetype == "Regression" && has_learnt_missing) {
    fail(
      "measure",
      c(
        "ranger overstates the gains of a regression forest that was fitted on missing values.",
        i = "Impute them or fit with {.code na.action = \"na.omit\"}, or use {.fn model_parts}."
      )
    )
  }
}
