# What a prepared recipe does, in a workflow or in caret.

# What a recipe does to its outcome in training, as for `find_outcome()`, or `NULL`.
recipe_outcome <- function(recipe) {
  name <- recipe$var_info$variable[recipe$var_info$role %in% "outcome"]
  names_it <- function(step) {
    words <- function(field) c(names(field), colnames(field), if (is.character(field)) field)
    # across() may change any column that it mentions.
    is_across <- function(input) is.call(input) && "across" %in% all.names(input)
    across <- Filter(is_across, as.list(step[["inputs"]]))
    name %in% c(unlist(lapply(unclass(step), words)), unlist(lapply(across, all.vars)))
  }
  last <- if (length(name) == 1) max(which(vapply(recipe$steps, names_it, NA)), 0) else 0
  if (last == 0) {
    return(NULL)
  }
  transform <- function(y, data) {
    data <- as_model_frame(data)
    data[[name]] <- y
    for (step in recipe$steps[seq_len(last)]) {
      baked <- recipes::bake(step, new_data = tibble::as_tibble(data))
      # A step that picks or sorts rows is for the training data only.
      is_for_rows <- step$skip &&
        (nrow(baked) != nrow(data) || inherits(step, c("step_arrange", "step_sample")))
      data <- if (is_for_rows) data else baked
    }
    data[[name]]
  }
  steps <- Filter(names_it, recipe$steps)
  nest <- function(inner, step) paste0(sub("^step_", "", class(step)[1]), "(", inner, ")")
  list(name = Reduce(nest, steps, name), column = name, transform = transform)
}

# The recipe steps that make each of their columns from one column, row by row.
# fmt: skip
columnwise_steps <- paste0("step_", c(
  "BoxCox", "YeoJohnson", "bin2factor", "bs", "center", "corr", "cut", "date", "discretize",
  "dummy", "factor2string", "filter_missing", "holiday", "hyperbolic", "impute_mean",
  "impute_median", "impute_mode", "indicate_na", "integer", "inverse", "invlogit", "lincomb", "log",
  "logit", "normalize", "novel", "ns", "nzv", "other", "percentile", "poly", "range", "relevel",
  "relu", "rename", "rm", "scale", "select", "spline_b", "spline_natural", "sqrt", "string2factor",
  "time", "unknown", "unorder", "zv"
))

# The columns that a step combines, by their names at that stage.
# Gives a character vector, or `NULL` unless the step is known to act row by row.
mixed_in_step <- function(step, recipe) {
  if (isTRUE(step$skip) || class(step)[1] %in% columnwise_steps) {
    return(character())
  }
  switch(
    class(step)[1],
    step_interact = mixed_in_interactions(step$objects),
    step_mutate = mixed_in_mutation(step$inputs, recipe$last_term_info$variable),
    step_pca = as.character(rownames(step$res$rotation)),
    step_ratio = as.character(unlist(step$columns))
  )
}

mixed_in_interactions <- function(formulas) {
  variables <- lapply(formulas, function(terms) as.list(attr(terms, "variables"))[-1])
  variables <- unlist(variables, use.names = FALSE)
  if (all(vapply(variables, is.symbol, NA))) as.character(variables)
}

mixed_in_mutation <- function(inputs, names) {
  is_proved <- function(input) {
    is_rowwise_call(rlang::quo_squash(input), names, rlang::quo_get_env(input))
  }
  used <- lapply(inputs, function(input) intersect(all.vars(input), names))
  if (all(vapply(inputs, is_proved, NA))) {
    # One input may use what another has made.
    if (any(lengths(used) > 1)) unlist(used, use.names = FALSE) else character()
  }
}

has_rowwise_steps <- function(recipe) {
  !any(vapply(lapply(recipe$steps, mixed_in_step, recipe), is.null, NA))
}

# The names of the data's columns whose values some step combines with those of others.
# `recipe`: a prepared `recipe` of row-wise steps, or `NULL`.
mixed_in_recipe <- function(recipe, data) {
  is_run <- !vapply(recipe$steps, function(step) isTRUE(step$skip), NA)
  mixed <- lapply(recipe$steps[is_run], mixed_in_step, recipe)
  steps <- with_shared_dummies(recipe)$steps[is_run]
  last <- max(which(lengths(mixed) > 0), 0)
  if (last < 2) {
    return(if (last == 1) mixed[[1]])
  }
  # Earlier steps may have made these columns, and their names do not prove from what.
  encode <- function(data) {
    data <- tibble::as_tibble(as_model_frame(data))
    inputs <- list()
    for (at in seq_len(last)) {
      inputs <- c(inputs, data[names(data) %in% mixed[[at]]])
      data <- if (at < last) recipes::bake(steps[[at]], new_data = data)
    }
    as_codes <- function(x) if (is_class_like(x)) as.integer(factor(as.character(x))) else x
    engine_table(lapply(inputs, function(x) as.double(as_codes(x))), length(inputs[[1]]))
  }
  trace <- function() suppressMessages(suppressWarnings(traced_sources(encode, data, encode(data))))
  sources <- try_or(trace(), unreadable("a step of its recipe fails when it is run alone"))
  column_names(data)[sources[!is.na(sources)]]
}

# Those of some columns that a recipe's steps may read as they bake new rows.
read_in_recipe <- function(recipe, columns) {
  if (length(columns) == 0) {
    return(character())
  }
  # With these, code reaches columns without naming them.
  wildcards <- c(".", "across", "c_across", "cur_data", "get", "if_all", "if_any", "pick")
  found_in <- function(x) {
    if (is.symbol(x)) {
      return(if (as.character(x) %in% wildcards) columns else intersect(columns, as.character(x)))
    }
    words <- c(names(x), unlist(attr(x, "dimnames")), if (is.character(x)) x)
    parts <- if (is.call(x) || is.list(x) && !is.data.frame(x)) as.list(unclass(x))
    c(columns[columns %in% words], unlist(lapply(parts, found_in), use.names = FALSE))
  }
  in_step <- function(step) {
    # What these steps have selected is in their other fields, without the columns to leave out.
    is_resolved <- class(step)[1] %in% setdiff(columnwise_steps, "step_select")
    fields <- unclass(step)[setdiff(names(step), c("id", "role", if (is_resolved) "terms"))]
    if (!isTRUE(step$skip) && !inherits(step, "step_rm")) found_in(unname(fields))
  }
  intersect(columns, unlist(lapply(recipe$steps, in_step)))
}

# A recipe as if it had been defined on data without some columns.
recipe_without <- function(recipe, columns) {
  for (part in c("var_info", "term_info")) {
    recipe[[part]] <- recipe[[part]][!recipe[[part]]$variable %in% columns, ]
  }
  for (part in c("template", "ptype")) {
    recipe[[part]] <- recipe[[part]][!names(recipe[[part]]) %in% columns]
  }
  recipe
}

# A copy of a recipe that makes the dummies of equal rows only once. They often take most of the
# time of a whole `predict()`.
with_shared_dummies <- function(recipe) {
  for (at in seq_along(recipe$steps)) {
    step <- recipe$steps[[at]]
    if (class(step)[1] == "step_dummy" && !identical(step$sparse, "yes")) {
      class(recipe$steps[[at]]) <- c("modelparts_dummies", class(step))
    }
  }
  recipe
}

#' @exportS3Method recipes::bake
# nolint next: object_name_linter.
bake.modelparts_dummies <- function(object, new_data, ...) {
  step <- without_class(object, "modelparts_dummies")
  inputs <- intersect(names(step$levels), names(new_data))
  kind <- vctrs::vec_group_id(new_data[inputs])
  if (length(inputs) == 0 || 2 * attr(kind, "n") > nrow(new_data)) {
    return(recipes::bake(step, new_data, ...))
  }
  baked <- recipes::bake(step, new_data[!duplicated(kind), ], ...)
  others <- setdiff(names(new_data), inputs)
  is_made <- !names(baked) %in% others
  columns <- as.list(baked)
  columns[is_made] <- vctrs::vec_slice(baked[is_made], kind)
  columns[!is_made] <- new_data[names(baked)[!is_made]]
  frame_like(columns, baked, .set_row_names(nrow(new_data)))
}
