# Readers for the packages that keep their trees in R vectors. Each describes them to the engine's
# node table (`src/engine/src/formats/node_table.rs`), with a list of trees for each field. A field
# may also be the `whole` forest's vector, with the trees' `starts` (from 0) and `sizes` in it.

#' @param spec A list: the node table.
#' @param encoding A list with `encode` and `source`.
#' @param threads A count.
#' @param ... Further elements of the reading.
#' @noRd
read_nodes <- function(spec, encoding, threads, ...) {
  spec <- c(spec, list(link = "identity"))
  c(checked(.Call(wrap__read_node_table, spec, threads)), encoding, list(...))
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

#' @inheritParams read_model
#' @noRd
read_gbm <- function(model, data, threads, tuning) {
  n_classes <- model$num.classes %||% 1
  n_rounds <- tuning$trees %||%
    if (identical(tuning$origin, "adapter")) gbm_trees(model) else model$n.trees
  check_intact(length(model$trees) >= model$n.trees * n_classes, "its number of trees is wrong")
  trees <- model$trees[seq_len(min(n_rounds, model$n.trees) * n_classes)]
  field <- function(at) lapply(trees, `[[`, at)
  links <- c(
    bernoulli = "plain_logit",
    pairwise = "plain_logit",
    adaboost = "half_logit",
    poisson = "plain_log",
    multinomial = "softmax"
  )
  spec <- list(
    feature = field(1),
    threshold = field(2),
    value = field(2),
    left = field(3),
    right = field(4),
    missing = field(5),
    cover = field(7),
    first_id = 0,
    strict = TRUE,
    is_categorical = model$var.type > 0,
    level_sets = model$c.splits,
    offsets = rep(model$initF, n_classes),
    link = c(links[names(links) == model$distribution$name], "identity")[[1]]
  )
  inputs <- if (is.null(model$Terms)) {
    named_inputs(column_names(data)[matrix_source(data, model$var.names, tuning)], data)
  } else {
    formula_inputs(
      predictor_expressions(stats::terms(stats::reformulate(model$var.names))),
      data,
      environment(model$Terms)
    )
  }
  convert <- function(values, at) {
    if (!is.factor(values)) {
      # To gbm, NaN is not missing: it compares false, and goes right.
      return(
        if (anyNA(values)) replace(as_feature(values), is.nan(values), Inf) else as_feature(values)
      )
    }
    # The thresholds of an ordered factor count its levels from 0.
    as_feature(values, model$var.levels[[at]]) - (model$var.type[at] == 0)
  }
  read_nodes(
    spec,
    input_encoding(inputs, convert),
    threads,
    classes = model$classes,
    never_missing = TRUE
  )
}

#' @inheritParams read_model
#' @noRd
read_rpart <- function(model, data, threads, tuning) {
  expressions <- predictor_expressions(model$terms)
  expressions <- expressions[!grepl("^offset\\(", names(expressions))]
  levels <- unname(as.list(attr(model, "xlevels"))[names(expressions)])
  classes <- rpart_classes(model)
  nodes <- rpart_nodes(model, names(expressions), length(classes))
  spec <- c(
    lapply(nodes, list),
    list(
      first_id = 1,
      strict = TRUE,
      is_categorical = lengths(levels) > 0,
      level_sets = if (!is.null(model$csplit)) asplit(model$csplit - 2, 1),
      leaves = "shares",
      offsets = numeric(max(length(classes), 1))
    )
  )
  convert <- function(values, at) {
    codes <- as_feature(values, levels[[at]])
    if (anyNA(codes[!is.na(values)])) {
      unreadable("a factor has a level that the model has not seen")
    } else {
      codes
    }
  }
  inputs <- formula_inputs(expressions, data, environment(model$terms))
  read_nodes(
    spec,
    input_encoding(inputs, convert),
    threads,
    features = names(expressions),
    classes = classes,
    never_missing = TRUE
  )
}

#' An rpart tree's nodes, then a leaf for each split at which a row may stop, then its surrogates
#' @param model An `rpart`.
#' @param variables A character vector.
#' @param n_classes A count, which is 0 for a regression.
#' @noRd
rpart_nodes <- function(model, variables, n_classes) {
  frame <- model$frame
  ids <- as.numeric(row.names(frame))
  inner <- which(frame$var != "<leaf>")
  left <- match(2 * ids[inner], ids)
  right <- match(2 * ids[inner] + 1, ids)
  check_intact(!is.na(c(left, right)), "a tree has a child out of range")
  uses <- model$control$usesurrogate
  stops <- uses < 2 | frame$n[left] == frame$n[right]
  missing <- ifelse(
    stops,
    nrow(frame) + cumsum(stops),
    ifelse(frame$n[left] > frame$n[right], left, right)
  )
  n_stored <- 1 + frame$ncompete[inner] + frame$nsurrogate[inner]
  is_counted <- c(sum(n_stored) == NROW(model$splits), frame$ncompete >= 0, frame$nsurrogate >= 0)
  check_intact(is_counted, "its splits do not fit its nodes")
  primary <- cumsum(n_stored) - n_stored + 1
  n_surrogates <- frame$nsurrogate[inner] * (uses > 0)
  surrogates <- nrow(frame) + sum(stops) + seq_len(sum(n_surrogates))
  tests <- c(primary, sequence(n_surrogates, primary + 1 + frame$ncompete[inner]))
  at <- function(where, values) {
    replace(numeric(nrow(frame) + sum(stops) + length(surrogates)), where, values)
  }
  at_tests <- function(values) at(c(inner, surrogates), values[tests])
  is_last <- surrogates %in% surrogates[cumsum(n_surrogates)]
  first_surrogate <- ifelse(
    n_surrogates > 0,
    nrow(frame) + sum(stops) + cumsum(n_surrogates) - n_surrogates + 1,
    0
  )
  values <- if (n_classes > 0) {
    frame$yval2[, 1 + n_classes + seq_len(n_classes), drop = FALSE]
  } else {
    cbind(frame$yval)
  }
  kinds <- model$splits[, "ncat"]
  list(
    feature = at_tests(match(rownames(model$splits), variables)),
    threshold = at_tests(model$splits[, "index"] - (kinds > 1)),
    reversed = at_tests(kinds == 1),
    left = at(inner, left),
    right = at(inner, right),
    missing = at(inner, missing),
    surrogate = at(c(inner, surrogates), c(first_surrogate, ifelse(is_last, 0, surrogates + 1))),
    value = as.double(t(values[c(which(frame$var == "<leaf>"), inner[stops]), , drop = FALSE])),
    cover = at(seq_len(nrow(frame)), frame$wt)
  )
}
