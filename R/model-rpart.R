#' @export
model_adapter.rpart <- function(model, ...) {
  classes <- rpart_classes(model)
  predict <- function(model, newdata, ...) {
    attr(model, "ylevels") <- classes
    predict_type(if (is.null(classes)) "vector" else "prob")(model, newdata, ...)
  }
  shares <- 1 + length(classes) + seq_along(classes)
  # A node's label follows the loss matrix, and is the first class in a tie.
  decide <- function(model, newdata, ...) {
    model$frame$yval2[, shares] <- diag(length(classes))[model$frame$yval, ]
    classes[max.col(predict(model, newdata, ...), "first")]
  }
  has_own_rule <- length(classes) > 1 &&
    any(max.col(model$frame$yval2[, shares, drop = FALSE], "last") != model$frame$yval)
  new_adapter(
    predict,
    classes,
    decide = if (has_own_rule) decide,
    offset = rpart_offset(model),
    # predict() adds no offset, and gives rates where the target was cbind(time, count).
    lacks_offset = function(data) {
      is_rate <- model$method == "poisson" && attr(model$terms, "dataClasses")[1] == "nmatrix.2"
      model$method %in% c("anova", "poisson") && (is_rate || !is.null(attr(model$terms, "offset")))
    },
    package = "rpart",
    record = rpart_record,
    engine = new_engine(
      "rpart",
      read_rpart,
      honoured = "type",
      plain_call = without_arguments,
      gains = rpart_gains
    )
  )
}

# The `offset` of a tree's adapter, or `NULL` if its method takes none.
rpart_offset <- function(model) {
  is_poisson <- model$method == "poisson"
  link <- function(model, newdata, ..., type = NULL) {
    model$terms <- zero_offset_terms(model$terms)
    values <- stats::predict(model, with_zero_offset(newdata), type = "vector", ...)
    if (is_poisson) log(values) else values
  }
  if (is_poisson || model$method == "anova") {
    list(link = link, inverse = if (is_poisson) exp else identity)
  }
}

# A tree's classes, without the unused last levels on which rpart's own `predict()` fails.
rpart_classes <- function(model) {
  if (model$method == "class") attr(model, "ylevels")[seq_len(ncol(model$frame$yval2) / 2 - 1)]
}

rpart_gains <- function(reading) {
  model <- reading$fit
  has_gains <- nrow(model$frame) == 1 || !is.null(model$variable.importance)
  check_intact(has_gains, "it lacks its importance")
  gains <- c(numeric(), model$variable.importance)[reading$columns_split]
  replace(gains, is.na(gains), 0)
}

# `arguments`: a named list: those of `predict()`.
read_rpart <- function(model, data, arguments, threads) {
  classes <- rpart_classes(model)
  read_type(arguments$type, if (is.null(classes)) "vector" else "prob")
  if (!is.data.frame(data) || any(attr(model$terms, "order") > 1)) {
    unreadable("predict() gets no data frame, or the formula has interactions")
  }
  expressions <- predictor_expressions(model$terms)
  expressions <- expressions[!grepl("^offset\\(", names(expressions))]
  levels <- unname(as.list(attr(model, "xlevels"))[names(expressions)])
  inputs <- formula_inputs(expressions, data, environment(model$terms))
  columns <- rpart_columns(inputs, data)
  if (!all(rownames(model$splits) %in% unlist(columns))) {
    unreadable("the tree splits on columns that its formula does not name")
  }
  spec <- c(
    lapply(rpart_nodes(model, unlist(columns), length(classes)), list),
    list(
      first_id = 1,
      strict = TRUE,
      is_categorical = rep.int(lengths(levels) > 0, lengths(columns)),
      level_sets = if (!is.null(model$csplit)) asplit(model$csplit - 2, 1),
      leaves = "shares",
      offsets = numeric(max(length(classes), 1))
    )
  )
  convert <- function(values, at) as_strict_feature(values, levels[[at]])
  new_reading(
    read_nodes(spec, threads),
    input_encoding(inputs, convert, lengths(columns)),
    columns_split = unlist(columns),
    classes = classes,
    never_missing = TRUE
  )
}

# For each variable, the names under which a tree splits on its columns.
rpart_columns <- function(inputs, data) {
  name <- function(values, name) {
    if (NCOL(values) == 1) name else paste0(name, colnames(values) %||% seq_len(ncol(values)))
  }
  Map(name, inputs$evaluate(data), inputs$names)
}

# An rpart tree's nodes, then a leaf for each split at which a row may stop, then its surrogates.
rpart_nodes <- function(model, variables, n_classes) {
  frame <- model$frame
  ids <- as.numeric(row.names(frame))
  inner <- which(frame$var != "<leaf>")
  left <- match(2 * ids[inner], ids)
  right <- match(2 * ids[inner] + 1, ids)
  check_intact(!is.na(c(left, right)), "a split leads to a node that does not exist")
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

rpart_record <- function(model) {
  # Other methods keep the target in a form of their own.
  is_plain <- model$method == "anova" && is.null(attr(model$terms, "offset"))
  frame_record(
    model,
    y = if (is_plain) {
      model[["y"]]
    } else if (model$method == "class") {
      factor(model[["y"]])
    },
    names = names(model$where)
  )
}
