# Full trees with random splits and leaves. Node k has the children 2k and 2k + 1.
random_trees <- function(data, n_trees, classes = NULL, depth = 3) {
  n_splits <- 2^depth - 1
  leaves <- rep(NA, n_splits + 1)
  width <- if (length(classes) > 2) length(classes) else 1
  grow <- function(at) {
    variables <- sample(names(data), n_splits, replace = TRUE)
    cuts <- lapply(data[variables], function(x) sample(unique(stats::na.omit(x)), 1))
    tree <- data.frame(
      variable = c(variables, leaves),
      threshold = c(vapply(cuts, function(x) if (is.numeric(x)) x else NA_real_, 1), leaves),
      left = c(2 * seq_len(n_splits), leaves),
      right = c(2 * seq_len(n_splits) + 1, leaves),
      missing = c(2 * seq_len(n_splits) + stats::rbinom(n_splits, 1, 0.5), leaves),
      row.names = NULL
    )
    tree$levels <- c(lapply(cuts, function(x) if (!is.numeric(x)) x), vector("list", n_splits + 1))
    tree$value <- matrix(stats::rnorm(nrow(tree) * width, sd = 0.3), ncol = width)
    tree
  }
  structure(list(trees = lapply(seq_len(n_trees), grow), classes = classes), class = "random_trees")
}

predict.random_trees <- function(object, newdata, ...) {
  margins <- 0.5 + Reduce(`+`, lapply(object$trees, leaf_values, newdata))
  if (length(object$classes) > 2) {
    `colnames<-`(exp(margins) / rowSums(exp(margins)), object$classes)
  } else if (length(object$classes) == 2) {
    stats::plogis(margins[, 1])
  } else {
    margins[, 1]
  }
}

leaf_values <- function(tree, data) {
  node <- rep(1, nrow(data))
  for (at in which(!is.na(tree$variable))) {
    x <- data[[tree$variable[at]]][node == at]
    is_left <- if (is.numeric(x)) x <= tree$threshold[at] else x %in% tree$levels[[at]]
    child <- ifelse(is_left, tree$left[at], tree$right[at])
    node[node == at] <- ifelse(is.na(x), tree$missing[at], child)
  }
  tree$value[node, , drop = FALSE]
}

# nolint next: object_name_linter.
model_adapter.random_trees <- function(model, ...) {
  link <- c("identity", "logit", "softmax")[findInterval(length(model$classes), 2:3) + 1]
  list(
    predict = function(model, newdata, ...) predict(model, newdata),
    classes = model$classes,
    engine = modelparts::engine_trees(model$stated %||% model$trees, 0.5, link)
  )
}

`%||%` <- function(x, y) if (is.null(x)) y else x
