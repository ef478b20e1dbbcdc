# The core of the methods that fit the model again.
#
# A study holds the user's `fit`, the data and the target. A refit is a list: a `seed`, and the
# `test` rows or the share to `holdout`. It trains on the other rows, unless it has its own `train`.
# It may name columns to `drop`, or to `blind` by shuffling. Or it may `shuffle` the target, with
# which the `matched` columns then move.

# Check what all these methods share.
# `dots`: a named list: further arguments for the predict function.
new_study <- function(
  fit,
  inputs,
  y,
  dots,
  losses,
  predict_function,
  weights,
  cluster,
  positive,
  label,
  labels,
  seed,
  threads
) {
  data <- inputs$data
  refitting <- refitting_of(fit, data)
  if (length(losses) > 1) {
    fail("argument", "{.arg loss_function} must be one loss here, not {length(losses)}.")
  }
  roles <- roles_of(fit, data, inputs$roles)
  y <- y %||% outcome_column(roles, data)
  y_name <- if (!is.function(fit)) name_outcome(fit, roles, y)
  if (!inherits(fit, "Learner")) {
    # Only a learner finds a task's offset by its role.
    dots[["offset"]] <- dots[["offset"]] %||% inputs$roles$used
  }
  arguments <- split_arguments(dots, data)
  named <- unlist(Filter(rlang::is_string, list(weights, cluster, dots[["offset"]])))
  # A workflow cannot do without the predictors that it names.
  taken <- c(if (rlang::is_string(y)) y, y_name, setdiff(named, roles$predictors), roles$aside)
  carried <- if (!is.function(fit)) as_role_values(data, roles$aside)
  has_own_weights <- !is.null(weights)
  weights <- column_or_values(weights, data, "weights") %||% role_column(roles, "weights", data)
  cluster <- column_or_values(cluster, data, "cluster") %||% role_column(roles, "cluster", data)
  study <- list(
    fit = fit,
    refitting = refitting,
    roles = roles,
    data = with_row_values(without_columns(data, taken), c(arguments$per_row, carried)),
    y = check_target(column_or_values(y, data, "y"), nrow(data)),
    y_name = y_name,
    weights = check_weights(weights, nrow(data)),
    has_own_weights = has_own_weights,
    cluster = check_cluster(cluster %||% inputs$cluster, nrow(data)),
    labels = column_labels(c(check_labels(labels, data), inputs$labels), data),
    dots = arguments$constant,
    own = names(formals(rlang::caller_fn())),
    losses = losses,
    predict_function = predict_function,
    positive = check_positive(positive),
    label = if (!is.null(label)) check_string(label),
    rows = seq_len(nrow(data)),
    n_given = nrow(data),
    threads = resolve_threads(threads),
    seed = seed_or_draw(seed)
  )
  study <- without_rows(study, missing_targets(study$y))
  caution_dropped_rows(study)
  study$n_classes <- NROW(unique(study$y))
  check_fit_arguments(study)
  study$target_copies <- column_names(study$data)[target_columns(study)]
  for (name in study$target_copies) {
    note("target", "The column ", quoted(name), " equals the target, and `fit` is given it.")
  }
  study
}

# The name under which a framework's model gets the target, or `NULL` for any.
name_outcome <- function(fit, roles, y) {
  given <- if (rlang::is_string(y)) y
  if (!inherits(fit, "workflow") || isTRUE(given %in% roles$outcome)) {
    return(given)
  }
  if (length(roles$outcome) != 1) {
    fail("fit", "The workflow must name one outcome, or {.arg y} one of those that it names.")
  }
  roles$outcome
}

# The labels of a study's variables.
study_labels <- function(study, groups) {
  with_group_labels(groups, column_names(study$data), study$labels)
}

# `count` seeds that depend on the study's alone.
refit_seeds <- function(study, count) {
  without_draws(sample.int(.Machine$integer.max, count), study$seed)
}

# Carry out refits, on the workers if there are any.
# `assess`: a `function(explainer, study, refit)` of this package.
# Gives a list of what `assess` returned.
run_refits <- function(study, refits, assess) {
  check_refits(study, length(refits), length(study$options$groups))
  study$assess <- assess
  functions <- c(list(study$fit, study$predict_function), lapply(study$losses, `[[`, "source"))
  functions <- c(functions, study$options$sampler, study$refitting$code)
  pool <- new_pool(study, study$threads, functions, list(study$data))
  # Each wave has a cost, so workers take a few large ones.
  size <- if (pool$size == 0) 1 else ceiling(length(refits) / (4 * pool$size))
  shares <- lapply(chunks(length(refits), size), function(at) refits[at])
  unlist(
    pool_map(pool, shares, run_share, progress = local_progress("Refitting")),
    recursive = FALSE
  )
}

run_share <- function(study, refits) {
  study$threads <- study$worker_threads %||% study$threads
  lapply(refits, function(refit) without_draws(run_refit(study, refit), refit$seed))
}

run_refit <- function(study, refit) {
  n_rows <- nrow(study$data)
  targets <- if (isTRUE(refit$shuffle)) shuffled_rows(study) else seq_len(n_rows)
  test <- refit$test %||% holdout_rows(take(study$y, targets), row_units(study), refit$holdout)
  if (length(test) < 2 || n_rows - length(test) == 1) {
    fail("argument", "{.arg holdout} must leave two rows to test on and two to train on.")
  }
  train <- refit[["train"]] %||% if (length(test) == n_rows) test else seq_len(n_rows)[-test]
  data <- with_row_values(study$data, NULL)
  if (length(refit$matched) > 0) {
    data <- with_moved_columns(data, refit$matched, targets)
  }
  if (length(refit$blind) > 0) {
    data <- with_moved_columns(data, refit$blind, blinding_rows(n_rows, train, test, refit))
  }
  data <- take_columns(data, setdiff(seq_len(ncol(data)), refit$drop))
  # Weights, offsets and columns with other roles belong to the target, and are shuffled with it.
  part <- function(rows) {
    list(
      data = take_rows(data, rows),
      y = take(study$y, targets[rows]),
      weights = study$weights[targets[rows]],
      values = lapply(row_values(study$data), take, targets[rows])
    )
  }
  training <- c(part(train), list(removed = column_names(study$data)[refit$drop]))
  model <- fit_model(study, training, isTRUE(refit$shuffle))
  testing <- part(test)
  explainer <- new_explainer(
    model,
    testing$data,
    testing$y,
    study$predict_function,
    testing$weights,
    label = study$label,
    cluster = study$cluster[test],
    held_out = length(test) < n_rows
  )
  explainer$training <- training
  study$dots <- c(study$dots, testing$values)
  withCallingHandlers(study$assess(explainer, study, refit), error = function(error) {
    if (inherits(error, paste0("modelparts_error_", c("predict", "levels", "classes", "target")))) {
      fail(
        "refit",
        parent = error,
        c(
          "A refit cannot be scored on its {length(test)} test rows.",
          i = "If its training rows lack a rare level or class, merge that with another.",
          i = if (!is.null(refit$test)) "If its test rows lack a class, use fewer folds."
        )
      )
    }
  })
}

with_moved_columns <- function(data, columns, rows) {
  take_rows(data, seq_along(rows), replace(vector("list", ncol(data)), columns, list(rows)))
}

refit_task <- function(explainer, study) {
  explainer$y_name <- study$y_name
  dots <- study$dots
  if (is.null(study$predict_function) && any(is_role_value(dots))) {
    used <- roles_of(explainer$model, with_role_columns(explainer$data, dots))$used
    dots <- dots[!is_role_value(dots) | names(dots) %in% paste0(role_mark, used)]
  }
  # A fold may hold only two of the target's values.
  task <- new_task(
    explainer,
    positive = study$positive,
    dots = dots,
    own = study$own,
    n_classes = study$n_classes
  )
  task_for_loss(task, study$losses[[1]])
}

# A function of the task's type that gives the losses for a refit.
refit_losses <- function(study) {
  # Cross entropy is a sum, which would depend on the size of the folds.
  default <- function(type) if (type == "multiclass") named_loss("log_loss") else default_loss(type)
  function(type) study$losses %||% list(default(type))
}

check_one_loss <- function(titles) {
  if (length(unique(titles)) > 1) {
    fail(
      "loss",
      c(
        "The refits suggest different losses: {.val {unique(titles)}}.",
        i = "Set {.arg loss_function}."
      )
    )
  }
}

# One refit's permutation importance.
# Gives its details, and the number of rows `left_out`.
assess_by_permutation <- function(explainer, study, refit) {
  options <- replace(study$options, c("seed", "threads"), list(refit$seed, study$threads))
  outcome <- run_job(options, refit_task(explainer, study), refit_losses(study))
  task <- outcome$attempt$task
  details <- details_of(permutation_results(list(outcome)))[[1]]
  c(details[names(details) != "blocks"], left_out = task$n_given - nrow(task$data))
}

# The importances of several refits, as a matrix of variables by refits.
importance_matrix <- function(assessed) {
  check_one_loss(vapply(assessed, `[[`, "", "title"))
  variables <- assessed[[1]]$statistics$variable
  column <- function(details) {
    details$statistics$importance[match(variables, details$statistics$variable)]
  }
  do.call(cbind, lapply(assessed, column))
}

# `count`: the held-out rows that had no prediction.
caution_left_out <- function(count) {
  if (count > 0) {
    caution("missing", "Left out {count} held-out row{?s} whose prediction is missing.")
  }
}

# What a rise in a loss is called.
change_title <- function(details) {
  change <- if (identical(details$type, "ratio")) {
    "ratio"
  } else if (details$direction == "maximize") {
    "fall"
  } else {
    "rise"
  }
  paste0(details$title, ", ", change)
}
