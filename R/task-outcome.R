# What a model was fitted to, where that is a function of the target.

# What a regression was fitted to, if not the target itself.
# Gives a list of its `name`, its values as `y` if they can be known, and whether the target
# `is_named` as the model's own column. `NULL` if there is none.
find_outcome <- function(task) {
  outcome <- model_outcome(task)
  if (is.null(outcome)) {
    return(NULL)
  }
  y <- outcome_values(outcome, task, seq_along(task$y))
  # A function such as y - mean(y) depends on training data that we lack.
  half <- seq_len(length(y) %/% 2)
  is_known <- is.numeric(y) &&
    length(y) == length(task$y) &&
    isTRUE(all.equal(outcome_values(outcome, task, half), y[half]))
  if (!is_known) {
    list(name = outcome$name)
  } else if (!isTRUE(all.equal(y, as.vector(task$y)))) {
    names <- c(task$y_name, column_names(task$data)[target_columns(task)])
    list(name = outcome$name, y = y, is_named = outcome$column %in% names)
  }
}

model_outcome <- function(task) task$adapter[["outcome"]] %||% formula_outcome(task)

# An outcome's values in some rows, or `NULL` if they cannot be computed.
outcome_values <- function(outcome, task, rows) {
  run <- function() {
    data <- with_role_columns(with_row_values(task$data, NULL), row_values(task$data))
    outcome$transform(task$y[rows], frame_of(data, rows))
  }
  try_or(as.vector(without_draws(suppressWarnings(run()))))
}

# The left side of a model's formula, if it is a call.
# Gives a list of its `name`, the target's `column`, and a `function(y, data)` to `transform` the
# target, or `NULL`.
formula_outcome <- function(task) {
  formula <- model_formula(task$model_call$model, task$adapter)
  if (!inherits(formula, "formula") || length(formula) < 3) {
    return(NULL)
  }
  # The terms hold a scale()'s centre as in training.
  outcome <- without_frames((attr(formula, "predvars") %||% formula)[[2]])
  if (!is.call(outcome) || rlang::is_call(outcome, c("cbind", "Surv"))) {
    return(NULL)
  }
  env <- environment(formula) %||% baseenv()
  columns <- column_names(task$data)
  symbols <- all.vars(outcome)
  is_constant <- function(name) rlang::is_scalar_atomic(get0(name, env))
  named <- intersect(symbols, c(task$y_name, columns[target_columns(task)]))
  target <- if (length(named) > 0) named else setdiff(symbols, columns)
  if (length(target) > 1) {
    target <- Filter(Negate(is_constant), target)
  }
  transform <- function(y, data) {
    others <- lapply(stats::setNames(nm = intersect(symbols, columns)), get_column, data = data)
    if (length(target) == 1) eval(outcome, replace(others, target, list(y)), env)
  }
  name <- if (rlang::is_call(formula[[2]], "I")) formula[[2]][[2]] else formula[[2]]
  list(name = deparse1(without_frames(name)), column = target, transform = transform)
}

# An expression with `y` in place of `d$y`, `d[["y"]]` and `d[, "y"]`.
without_frames <- function(expression) {
  if (!is.call(expression)) {
    return(expression)
  }
  last <- as.list(expression)[length(expression)]
  is_column <- rlang::is_call(expression, "$") ||
    rlang::is_call(expression, c("[[", "[")) && rlang::is_string(last[[1]])
  if (is_column) {
    as.symbol(last[[1]])
  } else {
    as.call(c(expression[[1]], lapply(as.list(expression)[-1], without_frames)))
  }
}

# A classifier's classes by the target's names for them, as of `glm(status == "bad" ~ .)`.
outcome_classes <- function(task) {
  own <- task$adapter$classes
  codes <- Find(function(codes) identical(codes, own), list(c("0", "1"), c("FALSE", "TRUE")))
  if (is.null(codes) || !is.factor(task$y) && !is.character(task$y)) {
    return(own)
  }
  outcome <- formula_outcome(task)
  classes <- if (nlevels(task$y) == 2) levels(task$y) else observed_classes(task$y)
  coded <- if (length(classes) == 2 && !is.null(outcome)) {
    pair <- if (is.factor(task$y)) factor(classes, levels(task$y)) else classes
    outcome_values(outcome, list(y = pair, data = task$data), 1:2)
  }
  if (!is.character(coded) && setequal(as.double(coded), 0:1)) classes[order(coded)] else own
}

# The outcome that a model names, if the data hold it: a list of `y`, as values or as a column's
# name, and of the `columns` that it is made from.
own_outcome <- function(model, data, roles, is_models_own) {
  adapter <- if (is_models_own && !is.function(model)) adapter_of(model)
  outcome <- named_outcome(model, data, roles, adapter)
  y <- column_or_values(outcome$y, data, "y")
  classes <- if (is.character(y) || is.factor(y)) adapter$classes
  # Rows that are yet to be scored may hold a blank or a placeholder there.
  is_empty <- NROW(y) == length(missing_targets(y)) ||
    length(classes) > 0 && !any(observed_classes(y) %in% classes) && length(unique(y)) == 1
  if (is_empty) {
    list(columns = c(outcome$columns, Filter(rlang::is_string, outcome["y"])$y))
  } else {
    outcome
  }
}

named_outcome <- function(model, data, roles, adapter) {
  if (length(roles[["outcome"]]) == 1 && roles$outcome %in% column_names(data)) {
    return(list(y = roles$outcome))
  }
  formula <- if (!is.null(adapter)) model_formula(model, adapter)
  outcome <- if (inherits(formula, "formula") && length(formula) == 3) without_frames(formula[[2]])
  columns <- intersect(all.vars(outcome), column_names(data))
  # A transformed column is given raw, so that results can name its scale.
  is_raw <- length(columns) == 1 && (is.symbol(outcome) || identical(adapter$type, "regression"))
  if (is_raw && !rlang::is_call(outcome, c("cbind", "Surv"))) {
    return(list(y = columns))
  }
  home <- new.env(parent = environment(formula) %||% baseenv())
  delayedAssign("Surv", survival::Surv, assign.env = home)
  y <- if (length(columns) > 0) try_or(eval(outcome, as_model_frame(data), home))
  if (NROW(y) == nrow(data)) {
    list(y = y, columns = setdiff(columns, right_side_variables(formula)))
  }
}
