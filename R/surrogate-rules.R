# Fitting each kind of surrogate, and putting it into words with the user's own names.

#' A formula that does not hold on to the data
#' @noRd
surrogate_formula <- function() stats::as.formula(".prediction ~ .", baseenv())

#' @param frame A data frame from `surrogate_frame()`.
#' @param predicted A double matrix.
#' @param columns A named list: an empty copy of each column.
#' @param max_depth A count.
#' @return A list: the `model` and its `rules`.
#' @noRd
fit_surrogate_tree <- function(frame, predicted, columns, max_depth) {
  rlang::check_installed("rpart", "to fit a surrogate tree.")
  names <- names(frame)
  has_classes <- ncol(predicted) > 1
  frame$.prediction <- if (has_classes) {
    factor(colnames(predicted)[predicted_classes(predicted)])
  } else {
    predicted[, 1]
  }
  if (has_classes && nlevels(frame$.prediction) < 2) {
    fail("data", "The model gives every row the same class, which leaves nothing to imitate.")
  }
  control <- rpart::rpart.control(
    maxdepth = max_depth,
    cp = 0.001,
    xval = 0,
    maxcompete = 0,
    maxsurrogate = 0
  )
  model <- rpart::rpart(surrogate_formula(), frame, control = control, y = FALSE)
  nodes <- model$frame
  ids <- as.numeric(row.names(nodes))
  is_leaf <- nodes$var == "<leaf>"
  rule <- function(leaf) {
    path <- rev(leaf %/% 2^seq(0, log2(leaf)))
    splits <- match(utils::head(path, -1), ids[!is_leaf])
    column <- match(rownames(model$splits)[splits], names)
    steps <- split(seq_along(splits), factor(column, unique(column)))
    condition <- function(at) {
      describe_splits(model, splits[at], path[-1][at] %% 2 == 0, columns[column[at[1]]])
    }
    if (length(steps) == 0) "all rows" else paste(vapply(steps, condition, ""), collapse = " & ")
  }
  prediction <- nodes$yval[is_leaf]
  rules <- new_frame(
    rule = vapply(ids[is_leaf], rule, ""),
    share = nodes$n[is_leaf] / nodes$n[1],
    prediction = if (has_classes) levels(frame$.prediction)[prediction] else prediction
  )
  list(
    model = model,
    rules = `row.names<-`(rules[order(-prediction), c("rule", "prediction", "share")], NULL)
  )
}

#' One condition for all of a path's splits on one column
#' @param model An `rpart`.
#' @param splits An integer vector: rows of its `splits`.
#' @param goes_left A logical vector: the side that the path takes at each.
#' @param column A named list of one empty column.
#' @noRd
describe_splits <- function(model, splits, goes_left, column) {
  name <- names(column)
  column <- column[[1]]
  index <- model$splits[splits, "index"]
  if (is.factor(column)) {
    sides <- model$csplit[index, seq_along(levels(column)), drop = FALSE]
    levels <- levels(column)[colSums(sides != ifelse(goes_left, 1, 3)) == 0]
    return(
      if (length(levels) == 1) {
        paste(name, "=", levels)
      } else {
        paste0(name, " in {", toString(levels), "}")
      }
    )
  }
  is_upper <- goes_left == (model$splits[splits, "ncat"] < 0)
  # Dates and times are shown as such.
  shown <- function(value) format(`attributes<-`(value, attributes(column)), digits = 5)
  lower <- max(index[!is_upper], -Inf)
  upper <- min(index[is_upper], Inf)
  condition <- if (any(is_upper)) {
    paste(c(if (!all(is_upper)) c(shown(lower), "<="), name, "<", shown(upper)), collapse = " ")
  } else {
    paste(name, ">=", shown(lower))
  }
  fill <- attr(column, "fill")
  if (isTRUE(lower <= fill && fill < upper)) paste0("(", condition, " or missing)") else condition
}

#' @inheritParams fit_surrogate_tree
#' @noRd
fit_surrogate_lm <- function(frame, predicted, columns, max_depth) {
  infinite <- names(columns)[vapply(frame, function(x) any(is.infinite(x)), NA)]
  if (length(infinite) > 0) {
    fail(
      "data",
      c(
        "A linear surrogate cannot use the infinite values in {.val {infinite}}.",
        i = "Use {.code type = \"tree\"}, or choose other {.arg variables}."
      )
    )
  }
  varies <- vapply(frame, function(x) length(unique(x)) > 1, NA)
  frame <- frame[varies]
  if (ncol(frame) == 0 || ncol(frame) >= nrow(frame)) {
    fail(
      "data",
      c(
        "A linear surrogate needs more rows than columns.",
        i = "Choose some {.arg variables}."
      )
    )
  }
  contrasts <- lapply(Filter(is.factor, frame), function(x) "contr.treatment")
  frame$.prediction <- drop(predicted)
  model <- stats::lm(
    surrogate_formula(),
    frame,
    contrasts = if (length(contrasts) > 0) contrasts
  )
  describe <- function(safe, name) {
    levels <- model$xlevels[[safe]]
    if (is.null(levels)) {
      return(new_frame(rule = name, unit = stats::sd(frame[[safe]])))
    }
    new_frame(rule = paste0(name, " = ", levels[-1], " (not ", levels[1], ")"), unit = 1)
  }
  terms <- Map(describe, utils::head(names(frame), -1), names(columns)[varies])
  terms <- do.call(rbind, c(list(new_frame(rule = "(Intercept)", unit = NA_real_)), unname(terms)))
  coefficients <- as.vector(stats::coef(model))
  rules <- new_frame(
    rule = rep(terms$rule, ncol(predicted)),
    coefficient = coefficients,
    effect = coefficients * terms$unit
  )
  output <- rep(seq_len(ncol(predicted)), each = nrow(terms))
  if (ncol(predicted) > 1) {
    rules$class <- colnames(predicted)[output]
  }
  list(model = model, rules = `row.names<-`(rules[order(output, -abs(rules$effect)), ], NULL))
}
