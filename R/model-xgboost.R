# Predicting from xgboost. `model-xgboost-reading.R` describes its fits to the engine.

#' @export
model_adapter.xgb.Booster <- function(model, ...) {
  load_packages("xgboost")
  facts <- xgboost_facts(model)
  objective <- facts$objective
  finish <- switch(
    objective,
    "binary:logitraw" = function(values, offset) stats::plogis(values),
    # A longer time is a lower risk.
    "survival:aft" = function(values, offset) -values
  )
  predict <- function(model, newdata, type = NULL, ...) {
    is_finished <- is.null(type) || type == "response" && objective == "binary:logitraw"
    type <- type %||% "response"
    if (type == "response" && objective == "multi:softmax") {
      model <- with_inner_class(model, "modelparts_softmax")
    }
    values <- predict_xgboost(model, xgboost_input(newdata, facts), type, ...)
    if (!is.null(finish) && is_finished) finish(values) else values
  }
  is_classifier <- grepl("^(binary|multi):", objective)
  codes <- if (is_classifier) seq_len(max(facts$n_classes, 2)) - 1
  adapter <- new_adapter(
    predict,
    attr(model, "metadata")$y_levels %||% codes,
    features = facts$features,
    prepare = function(data) check_xgboost_types(data, facts),
    link = xgboost_link(objective),
    offset = xgboost_offset(model, facts),
    lacks_offset = function(data) passes_base_margin(attr(model, "call") %||% model[["call"]]),
    package = "xgboost",
    engine = xgboost_engine(model, finish),
    dalex = c("gives_numbers", if (is_old_xgboost(model) && objective == "multi:softprob") "fails")
  )
  if (startsWith(objective, "survival:")) {
    adapter$type <- "survival"
    adapter$gives_times <- objective == "survival:aft"
    adapter$risk <- if (adapter$gives_times) "minus the time" else "the relative hazard"
  } else if (objective == "reg:logistic") {
    # Its target may be classes or shares.
    adapter$type <- NULL
  }
  adapter
}

# Stop at a column of another type than in training, which xgboost would take as it comes.
check_xgboost_types <- function(data, facts) {
  columns <- if (is.data.frame(data)) match(facts$features, names(data))
  for (at in intersect(which(!is.na(columns)), seq_along(facts$types))) {
    column <- get_column(data, columns[at])
    if (facts$types[at] == "c" && !is.factor(column)) {
      fail(
        "data",
        c(
          "{.val {facts$features[at]}} held categories in training, but is no factor.",
          i = "Give it as a factor with all the levels of the training data, in the same order."
        )
      )
    }
    if (facts$types[at] != "c" && (is.factor(column) || is.character(column))) {
      fail(
        "data",
        c(
          "{.val {facts$features[at]}} held numbers in training, but is a factor or text.",
          i = "Convert it to numbers, with NA for a missing one."
        )
      )
    }
  }
  data
}

# Ask any kind of booster for a type of prediction, with a column for each class.
# `type`: a string. Only fits from `xgboost()` have more than `"response"` and `"raw"`.
predict_xgboost <- function(model, newdata, type, ...) {
  if (inherits(model, "xgboost")) {
    return(stats::predict(model, newdata, type = type, ...))
  }
  check_choice(type, c("response", "raw"))
  ask <- function(...) {
    # Old versions would give the classes of all rows in one vector.
    if (is_old_xgboost(model) && !"reshape" %in% ...names()) {
      return(stats::predict(model, newdata, reshape = TRUE, ...))
    }
    stats::predict(model, newdata, ...)
  }
  if (type == "raw") ask(outputmargin = TRUE, ...) else ask(...)
}

# A `multi:softmax` booster with this class gives probabilities in place of labels.
#' @export
predict.modelparts_softmax <- function(object, newdata, ...) {
  softmax(predict_xgboost(without_class(object, "modelparts_softmax"), newdata, "raw", ...))
}

# The `link` of a booster's adapter.
xgboost_link <- function(objective) {
  switch(
    objective,
    "binary:logistic" = ,
    "binary:logitraw" = ,
    "reg:logistic" = new_link("logit", "raw"),
    "count:poisson" = ,
    "reg:gamma" = ,
    "reg:tweedie" = ,
    "survival:cox" = new_link("log", "raw"),
    "survival:aft" = new_link("log", "raw", function(risk) -log(-risk), is_negated = TRUE),
    "multi:softprob" = ,
    "multi:softmax" = new_link("softmax", "raw")
  )
}

# The `offset` of a booster's adapter, or `NULL` if its objective is unknown.
xgboost_offset <- function(booster, facts) {
  inverse <- switch(
    sub("^rank:.*", "rank", facts$objective),
    "binary:logistic" = ,
    "binary:logitraw" = ,
    "reg:logistic" = stats::plogis,
    "binary:hinge" = function(margin) (margin > 0) + 0,
    "count:poisson" = ,
    "reg:gamma" = ,
    "reg:tweedie" = ,
    "survival:cox" = exp,
    "survival:aft" = function(margin, type = NULL) {
      if (is.null(type)) {
        -exp(margin)
      } else if (type == "raw") {
        margin
      } else {
        exp(margin)
      }
    },
    "multi:softprob" = ,
    "multi:softmax" = softmax,
    "reg:squarederror" = ,
    "reg:linear" = ,
    "reg:squaredlogerror" = ,
    "reg:absoluteerror" = ,
    "reg:pseudohubererror" = ,
    "reg:quantileerror" = ,
    rank = identity
  )
  # A `base_margin` takes the place of the base score.
  link <- function(model, newdata, ..., type = NULL) {
    margins <- predict_xgboost(model, xgboost_input(newdata, facts), "raw", ...)
    margins - rep(xgboost_base_score(booster, facts$n_features), each = nrow(newdata))
  }
  if (!is.null(inverse)) list(link = link, inverse = inverse, argument = "base_margin")
}

# Whether a call, or one inside it, passes a `base_margin`. A booster has no other record of one.
passes_base_margin <- function(call) {
  is.call(call) &&
    (!is.null(as.list(call)[["base_margin"]]) || any(vapply(as.list(call), passes_base_margin, NA)))
}

softmax <- function(margins) {
  odds <- exp(margins - apply(margins, 1, max))
  odds / rowSums(odds)
}

# The booster's columns, as a data frame if it takes categories and else as a matrix.
xgboost_input <- function(data, facts) {
  if ("c" %in% facts$types && is.data.frame(data)) {
    return(take_columns(data, match_features(data, facts$features)))
  }
  as_model_matrix(data, facts$features)
}

# Each output's base score as a margin. It is measured, since versions store it on other scales.
xgboost_base_score <- function(model, n_features) {
  margins <- function(...) {
    row <- xgboost::xgb.DMatrix(matrix(0, 1, n_features), nthread = 1, ...)
    rbind(predict_xgboost(without_class(model, "xgboost"), row, "raw"))
  }
  with_score <- margins()
  as.vector(with_score - margins(base_margin = 0 * with_score))
}
