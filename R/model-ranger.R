#' @export
model_adapter.ranger <- function(model, ...) {
  forest <- model$forest
  predict <- function(model, newdata, type = "response", ...) {
    if (type != "response") {
      return(stats::predict(model, newdata, type = type, ...)$predictions)
    }
    switch(
      model$treetype,
      Classification = stats::predict(as_vote_forest(model), newdata, ...),
      Survival = stats::predict(with_inner_class(model, "modelparts_risks"), newdata, ...),
      stats::predict(model, newdata, ...)$predictions
    )
  }
  classes <- ranger_classes(forest, sort(forest$class.values))
  adapter <- switch(
    model$treetype,
    "Probability estimation" = new_adapter(
      predict,
      classes,
      # Without a factor response, the columns are in the order in which the classes appeared.
      columns = if (is.null(forest$levels)) ranger_classes(forest, forest$class.values)
    ),
    Classification = new_adapter(predict, classes),
    Survival = new_adapter(
      predict,
      type = "survival",
      risk = "the summed cumulative hazard",
      curves = ranger_curves
    ),
    new_adapter(predict)
  )
  is_voting <- model$treetype == "Classification"
  adapter <- with_fields(
    adapter,
    formula = ranger_formula(model$call) %||% ranger_outcome(model),
    package = "ranger",
    damage = if (is.factor(model$predictions) && !is.null(forest)) {
      lacking_part(model, "forest$levels")
    },
    record = ranger_record,
    lacks_probabilities = is_voting,
    engine = ranger_engine(model),
    dalex = if (is_voting) "votes"
  )
  # Either no column had levels, or the forest is from ranger 0.14, which seldom kept them.
  if (is.null(forest$covariate.levels)) {
    return(c(adapter, prepare = function(data) check_unrecorded_levels(data, forest)))
  }
  trained <- stats::setNames(forest$covariate.levels, forest$independent.variable.names)
  numeric <- names(trained)[lengths(trained) == 0]
  prepare <- function(data) check_numeric_columns(data, numeric)
  c(adapter, list(prepare = prepare, levels = trained[lengths(trained) > 0], numeric = numeric))
}

ranger_curves <- function(model, newdata, times, ...) {
  stats::predict(with_inner_class(model, "modelparts_curves"), newdata, times = times, ...)
}

# A survival forest with this class gives each row's risk: the sum of its cumulative hazards.
#' @export
predict.modelparts_risks <- function(object, data, ...) {
  rowSums(rbind(stats::predict(without_class(object, "modelparts_risks"), data, ...)$chf))
}

# And with this one, the chance of surviving each of some times.
#' @export
predict.modelparts_curves <- function(object, data, times, ...) {
  hazards <- stats::predict(without_class(object, "modelparts_curves"), data, ...)$chf
  exp(-t(hazards_at(t(matrix(hazards, nrow(data))), times, object$forest)))
}

# Cumulative hazards, with a row for each of some times.
# `hazards`: a numeric matrix, with a row for each of the forest's death times.
# `forest`: a list: the `forest` of a survival `ranger`.
hazards_at <- function(hazards, times, forest) {
  steps <- findInterval(times, forest$unique.death.times)
  hazards[pmax(steps, 1), , drop = FALSE] * (steps > 0)
}

# The formula that is written out in a call of `ranger()`, or `NULL`. One that was passed in a
# variable is not looked up, since the variable may have changed.
ranger_formula <- function(call) {
  arguments <- as.list(call)[-1]
  given <- c(arguments[["formula"]], arguments[!nzchar(rlang::names2(arguments))], list(NULL))[[1]]
  if (rlang::is_string(given)) {
    given <- str2lang(given)
  }
  if (rlang::is_call(given, "~", n = 2)) stats::as.formula(given, globalenv())
}

# A formula with just the outcome whose names a forest records, or `NULL`.
ranger_outcome <- function(model) {
  names <- lapply(c(model$dependent.variable.name, model$status.variable.name), as.symbol)
  if (length(names) > 0) {
    outcome <- if (length(names) == 1) names[[1]] else as.call(c(quote(Surv), names))
    stats::as.formula(call("~", outcome, 1), baseenv())
  }
}

# Check the data for a forest that takes a factor's codes as they come, and return them.
# `forest`: a list: the `forest` of a `ranger`, without `covariate.levels`.
check_unrecorded_levels <- function(data, forest) {
  features <- forest$independent.variable.names
  columns <- if (is.data.frame(data)) .subset(data, intersect(features, names(data)))
  for (name in names(Filter(is.character, columns))) {
    # ranger would number the strings anew in each batch of rows.
    if (all(is.na(suppressWarnings(as.numeric(columns[[name]]))))) {
      fail(
        "levels",
        c(
          "{.val {name}} holds text, but the forest has no record of its levels.",
          i = "Give it as a factor with all the levels of the training data, in the same order."
        )
      )
    }
  }
  factors <- Filter(is.factor, columns)
  needed <- vapply(match(names(factors), features), ranger_codes_needed, 1, forest = forest)
  could_be_codes <- needed <= vapply(factors, nlevels, 1)
  check_numeric_columns(data, setdiff(features, names(factors)[could_be_codes]))
  for (at in which(is.finite(needed))) {
    check_level_count(factors[[at]], needed[at], names(factors)[at])
  }
  data
}

# The fewest levels whose codes could give a feature's thresholds, or `Inf` if no codes could.
ranger_codes_needed <- function(feature, forest) {
  if (!forest$is.ordered[feature]) {
    return(0)
  }
  # This runs before every prediction, so it looks at a few trees only.
  thresholds <- unlist(lapply(seq_len(min(forest$num.trees, 25)), function(tree) {
    is_split <- forest$child.nodeIDs[[tree]][[1]] != 0
    forest$split.values[[tree]][is_split & forest$split.varIDs[[tree]] == feature - 1]
  }))
  thresholds <- thresholds[is.finite(thresholds)]
  if (any(thresholds < 1)) Inf else max(floor(thresholds) + 1, 0)
}

ranger_classes <- function(forest, values) as.character(forest$levels[values] %||% values)

# A `ranger` classifier whose `predict()` gives the share of trees that vote for each class.
as_vote_forest <- function(model) with_inner_class(model, "modelparts_votes")

#' @export
predict.modelparts_votes <- function(object, data, ...) {
  model <- without_class(object, "modelparts_votes")
  votes <- stats::predict(model, data, predict.all = TRUE, ...)$predictions
  values <- sort(model$forest$class.values)
  shares <- vapply(values, function(value) rowSums(votes == value), numeric(nrow(votes)))
  matrix(
    shares / ncol(votes),
    nrow(votes),
    dimnames = list(NULL, ranger_classes(model$forest, values))
  )
}

ranger_engine <- function(model) {
  plain_class <- switch(
    model$treetype,
    Classification = "modelparts_votes",
    Survival = "modelparts_risks"
  )
  new_engine(
    paste0(c("", paste0("modelparts_", c("votes ", "risks ", "curves "))), "ranger"),
    read_ranger,
    honoured = c("num.trees", if (inherits(model, "modelparts_curves")) "times"),
    # ranger has no `probability` or `predict.type`, but DALEX and mlr3 pass them.
    ignored = c("seed", "num.threads", "verbose", "quantiles", "probability", "predict.type"),
    draw = function(arguments) if (is.null(arguments$seed)) stats::runif(1),
    plain_call = function(call) {
      list(fit = `class<-`(call$fit, c(plain_class, "ranger")), arguments = list())
    },
    cut = cut_ranger,
    gains = ranger_gains,
    bags = list(counts = model$inbag.counts, predicted = model$predictions)
  )
}

cut_ranger <- function(call, trees) {
  fit <- call$fit
  # fmt: skip
  by_tree <- c(
    "child.nodeIDs", "split.varIDs", "split.values", "terminal.class.counts", "chf",
    "num.samples.nodes"
  )
  by_tree <- intersect(by_tree, names(fit$forest))
  fit$forest[by_tree] <- lapply(fit$forest[by_tree], `[`, trees)
  fit$num.trees <- fit$forest$num.trees <- length(trees)
  list(fit = fit, arguments = call$arguments[names(call$arguments) != "num.trees"])
}

# `arguments`: a named list: those of `predict()`.
read_ranger <- function(model, data, arguments, threads) {
  forest <- model$forest
  kinds <- c("Regression", "Probability estimation", "Classification", "Survival")
  if (!isTRUE(forest$treetype %in% kinds)) {
    unreadable("the fit did not keep its forest")
  }
  gives_shares <- inherits(model, "modelparts_votes")
  if (forest$treetype == "Classification" && !gives_shares) {
    unreadable("ranger breaks tied votes at random, unless it is fitted with probabilities")
  }
  if (!isTRUE(all.equal(arguments$num.trees %||% model$num.trees, model$num.trees))) {
    unreadable("predict() is told to use only some of the trees")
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
  leaves <- ranger_leaves(model, arguments$times)
  is_sorted <- !is.null(forest$class.values) && (gives_shares || !is.null(forest$levels))
  is_bare <- identical(class(model), "ranger")
  is_survival <- forest$treetype == "Survival"
  new_reading(
    read_nodes(replace(spec, names(leaves), leaves), threads),
    ranger_encoding(forest, data),
    columns = if (is_sorted) order(forest$class.values),
    classes = ranger_classes(forest, forest$class.values),
    never_missing = all(forest$is.ordered),
    extract = if (is_bare) function(answer) answer[[if (is_survival) "chf" else "predictions"]],
    complete = if (is_bare) {
      function(numbers, template, newdata) {
        found <- if (is_survival) {
          list(chf = numbers, survival = exp(-numbers))
        } else {
          list(predictions = numbers)
        }
        found <- c(found, num.samples = nrow(newdata), num.trees = as.double(model$num.trees))
        replace(template, names(found), found)
      }
    }
  )
}

# The fields of `read_nodes()` that say what a forest's leaves hold.
# `times`: a numeric vector, or `NULL` unless curves are asked for.
ranger_leaves <- function(model, times) {
  forest <- model$forest
  switch(
    forest$treetype,
    Regression = list(value = forest$split.values),
    Classification = list(
      value = lapply(forest$split.values, match, forest$class.values),
      leaves = "votes"
    ),
    Survival = c(ranger_hazards(model, times), leaves = "shares"),
    list(value = of_ranger_leaves(forest, forest$terminal.class.counts), leaves = "shares")
  )
}

ranger_hazards <- function(model, times) {
  forest <- model$forest
  n_times <- length(forest$unique.death.times)
  summarised <- function(summarise) {
    of_ranger_leaves(forest, forest$chf, function(hazards) {
      check_intact(length(hazards) > 0 && length(hazards) %% n_times == 0, "a leaf lacks hazards")
      summarise(`dim<-`(hazards, c(n_times, length(hazards) / n_times)))
    })
  }
  if (inherits(model, "modelparts_risks")) {
    return(list(value = summarised(colSums)))
  }
  if (inherits(model, "modelparts_curves")) {
    return(list(
      value = summarised(function(hazards) c(hazards_at(hazards, times, forest))),
      offsets = numeric(length(times)),
      divisor = -forest$num.trees,
      link = "plain_log"
    ))
  }
  # The engine holds several copies of the leaves, and a sum for each time, row and variable.
  if (n_times > 500 || n_times * sum(lengths(forest$chf)) > 2^24) {
    unreadable("the survival forest is too large to give its hazards at every death time")
  }
  list(value = summarised(c), offsets = numeric(n_times))
}

# For each tree, the numbers of its leaves in turn.
# `trees`: a list: for each tree, a numeric vector for each node.
# `summarise`: a function that is applied to each tree's numbers.
of_ranger_leaves <- function(forest, trees, summarise = identity) {
  # With `node.stats = TRUE`, the splits have numbers too.
  if (!is.null(forest$num.samples.nodes)) {
    trees <- Map(function(nodes, children) nodes[children[[1]] == 0], trees, forest$child.nodeIDs)
  }
  lapply(trees, function(nodes) summarise(unlist(nodes, FALSE, FALSE)))
}

ranger_encoding <- function(forest, data) {
  inputs <- named_inputs(forest$independent.variable.names, data)
  if (!is.data.frame(data) && all(forest$is.ordered)) {
    return(column_encoding(data, inputs$source))
  }
  input_encoding(inputs, function(values, at) {
    levels <- if (!is.matrix(data)) forest$covariate.levels[[at]]
    # A level of NA that the forest has not seen takes the missing values with it.
    levels <- c(levels, if (length(levels) > 0 && anyNA(levels(values))) NA)
    codes <- as_feature(values, levels, unseen = length(levels) + 1L)
    if (!forest$is.ordered[at] && anyNA(codes)) {
      unreadable("ranger does not define where a missing level goes when it splits a factor")
    }
    codes
  })
}

ranger_gains <- function(reading) {
  fit <- reading$fit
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
  check_intact(!is.null(fit$variable.importance), "it lacks its importance")
  fit$variable.importance[reading$features]
}

ranger_record <- function(model) {
  # Only deep trees on bootstrap samples do so much better on their own rows that a mix shows.
  is_bootstrap <- isTRUE(model$replace && model$min.node.size <= 10) &&
    !isTRUE(model$max.depth > 0) &&
    !"..." %in% all.names(model$call) &&
    !any(grepl("^(sample|case|inbag)", names(model$call)))
  forest <- if (model$treetype == "Regression") {
    list(n = model$num.samples)
  } else if (model$treetype == "Probability estimation" && is_bootstrap) {
    list(oob_error = model$prediction.error, n = model$num.samples)
  }
  if (isTRUE(is.finite(forest[[1]]))) list(forest = forest)
}
