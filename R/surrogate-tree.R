# Fitting a surrogate tree, and putting it into words with the user's own names.

# A column's template, made ready for a tree. With more than two classes, rpart tries every subset
# of a factor's levels. Many levels are therefore put in order, along the direction in which their
# classes differ most.
tree_template <- function(template, column, predicted) {
  if (!is.factor(template) && is_far_from_zero(column)) {
    ends <- range(as.double(column), finite = TRUE)
    attr(template, "digits") <- min(4 + ceiling(log10(max(abs(ends)) / diff(ends))), 15)
  }
  if (ncol(predicted) < 3 || nlevels(template) <= 12) {
    return(template)
  }
  counts <- unclass(table(filled_column(column, template), predicted_classes(predicted)))
  sizes <- pmax(rowSums(counts), 1)
  shares <- sweep(counts / sizes, 2, colSums(counts) / sum(counts))
  scores <- shares %*% svd(shares * sqrt(sizes), 0, 1)$v
  structure(template, levels = levels(template)[order(scores)], class = c("ordered", "factor"))
}

# `templates`: a named list: those of the user's columns.
# Gives a list: the `model` and its `rules`.
fit_surrogate_tree <- function(frame, predicted, templates, max_depth) {
  rlang::check_installed("rpart", "to fit a surrogate tree.")
  unit <- magnitude(predicted)
  has_classes <- ncol(predicted) > 1
  frame$.prediction <- if (has_classes) {
    factor(colnames(predicted)[predicted_classes(predicted)])
  } else {
    predicted[, 1] / unit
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
  if (!has_classes) {
    model$frame$yval <- model$frame$yval * unit
    model$frame$dev <- model$frame$dev * unit^2
  }
  columns <- split_columns(model, templates)
  nodes <- model$frame
  ids <- as.numeric(row.names(nodes))
  is_leaf <- nodes$var == "<leaf>"
  rule <- function(leaf) {
    path <- rev(leaf %/% 2^seq(0, log2(leaf)))
    splits <- match(utils::head(path, -1), ids[!is_leaf])
    column <- rownames(model$splits)[splits]
    steps <- split(seq_along(splits), factor(column, unique(column)))
    condition <- function(at) {
      describe_splits(model, splits[at], path[-1][at] %% 2 == 0, columns[splits[at[1]]])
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

# The template of each split's column, under the user's name.
# `templates`: a named list: those of the user's columns.
split_columns <- function(model, templates) {
  templates <- frame_templates(templates)
  templates[match(rownames(model$splits), safe_names(names(templates)))]
}

# The values that pass all of a path's splits on one column.
# Gives a list: the `levels`, or else the `lower` and `upper` bound as text, whether it `has_lower`
# and `has_upper`, and whether it `has_missing` values.
split_side <- function(model, splits, goes_left, column) {
  index <- model$splits[splits, "index"]
  if (is.factor(column)) {
    sides <- model$csplit[index, seq_along(levels(column)), drop = FALSE]
    return(list(levels = levels(column)[colSums(sides != ifelse(goes_left, 1, 3)) == 0]))
  }
  is_upper <- goes_left == (model$splits[splits, "ncat"] < 0)
  lower <- max(index[!is_upper], -Inf)
  upper <- min(index[is_upper], Inf)
  codes <- sort(attr(column, "labels", exact = TRUE))
  is_inside <- lower <= codes & codes < upper
  if (any(is_inside)) {
    return(list(levels = names(codes)[is_inside]))
  }
  # Dates and times are shown as such, and numbers far from zero keep the digits that differ.
  shown <- function(value) {
    digits <- if (!is.object(column)) attr(column, "digits") %||% 5
    format(`attributes<-`(value, attributes(column)), digits = digits)
  }
  fill <- attr(column, "fill")
  list(
    lower = shown(lower),
    upper = shown(upper),
    has_lower = !all(is_upper),
    has_upper = any(is_upper),
    has_missing = isTRUE(lower <= fill && fill < upper)
  )
}

# One condition for all of a path's splits on one column.
describe_splits <- function(model, splits, goes_left, column) {
  name <- template_names(column)
  side <- split_side(model, splits, goes_left, column[[1]])
  if (length(side$levels) == 1) {
    return(paste(name, "=", side$levels))
  }
  if (length(side$levels) > 0) {
    return(paste0(name, " in {", toString(side$levels), "}"))
  }
  condition <- if (side$has_upper) {
    paste(c(if (side$has_lower) c(side$lower, "<="), name, "<", side$upper), collapse = " ")
  } else {
    paste(name, ">=", side$lower)
  }
  if (side$has_missing) paste0("(", condition, " or missing)") else condition
}
