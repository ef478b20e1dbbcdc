# Reading the trees that `engine_trees()` is given.

check_trees <- function(trees) {
  trees <- if (is.data.frame(trees)) list(trees) else trees
  if (!is.list(trees) || length(trees) == 0 || !all(vapply(trees, is.data.frame, NA))) {
    fail_argument(trees, "trees", "a list of data frames")
  }
  required <- c("variable", "left", "right", "value")
  for (tree in trees) {
    for (name in setdiff(required, names(tree))) {
      fail("argument", "Each of the {.arg trees} needs the column {.field {name}}.")
    }
    is_split <- !is.na(tree$variable)
    if (!all(c(tree$left[is_split], tree$right[is_split]) %in% seq_len(nrow(tree))[-1])) {
      fail(
        "argument",
        "In {.arg trees}, {.field left} and {.field right} must be rows after the root."
      )
    }
    if (anyNA(tree_field(tree, "threshold")[is_split & !splits_on_levels(tree)])) {
      fail(
        "argument",
        "In {.arg trees}, each split needs a {.field threshold} or some {.field levels}."
      )
    }
  }
  trees
}

tree_field <- function(tree, name) as.double(tree[[name]] %||% rep(NA, nrow(tree)))

splits_on_levels <- function(tree) {
  !is.na(tree$variable) & lengths(tree[["levels"]] %||% vector("list", nrow(tree))) > 0
}

read_stated_trees <- function(trees, intercept, link, strict, data, threads) {
  of_nodes <- function(field) unlist(lapply(trees, field), FALSE, FALSE)
  variables <- of_nodes(function(tree) as.character(tree$variable))
  has_levels <- of_nodes(splits_on_levels)
  # A column that is split both by size and by its values makes two features.
  kinds <- ifelse(is.na(variables), NA, paste(has_levels, variables))
  first <- which(!duplicated(kinds) & !is.na(kinds))
  feature <- match(kinds, kinds[first])
  # Trees without a split still need a feature.
  names <- if (length(first) > 0) variables[first] else column_names(data)[1]
  sets <- of_nodes(function(tree) lapply(tree[["levels"]][splits_on_levels(tree)], as.character))
  levels <- lapply(seq_along(names), function(at) unique(unlist(sets[feature[has_levels] == at])))
  # One more code stands for all the other levels.
  sides <- function(set, at) ifelse(c(levels[[at]] %in% set, FALSE), -1, 1)
  threshold <- of_nodes(function(tree) tree_field(tree, "threshold"))
  threshold[has_levels] <- seq_along(sets) - 1
  tree_of_node <- rep.int(seq_along(trees), vapply(trees, nrow, 1L))
  by_tree <- function(values) unname(split(as.double(values), tree_of_node))
  child <- function(name) {
    rows <- of_nodes(function(tree) tree_field(tree, name))
    by_tree(replace(rows, is.na(feature) | is.na(rows), 0))
  }
  all_have <- function(name) all(vapply(trees, function(tree) name %in% names(tree), NA))
  width <- NCOL(trees[[1]]$value)
  spec <- list(
    feature = by_tree(feature),
    threshold = by_tree(threshold),
    left = child("left"),
    right = child("right"),
    value = lapply(trees, function(tree) {
      as.double(t(as.matrix(tree$value)[is.na(tree$variable), , drop = FALSE]))
    }),
    first_id = 1,
    strict = strict,
    is_categorical = lengths(levels) > 0,
    level_sets = unname(Map(sides, sets, feature[has_levels])),
    leaves = "shares",
    offsets = rep_len(as.double(intercept), width),
    link = link
  )
  spec$missing <- if (all_have("missing")) child("missing")
  spec$cover <- if (all_have("cover")) lapply(trees, tree_field, "cover")
  takes_gaps <- all_have("missing")
  convert <- function(values, at) {
    if (!takes_gaps && anyNA(values)) {
      unreadable("its trees do not say where missing values go")
    }
    if (is.null(levels[[at]])) {
      return(as_strict_feature(values, NULL))
    }
    as_feature(as.character(values), levels[[at]], unseen = length(levels[[at]]) + 1L)
  }
  new_reading(read_nodes(spec, threads), input_encoding(named_inputs(names, data), convert))
}
