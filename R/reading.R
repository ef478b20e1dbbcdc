# Reading a model into the engine, and checking the result against the predict function.
#
# A reading is a list:
#
# * `handle`, `used`, `n_outputs`, `is_linear`, `family`, `n_trees`, `cost`, `batch_rows`: the
#   engine's model and facts about it.
# * `encode`: a function from a container to the engine's table of features.
# * `source`: for each feature, the data column that it is made from, or NA.
# * `features`: their names, where the model's own importance goes by name.
# * `gain`: for each feature, the loss reduction, if the model's dump holds it.
# * `classes`: the class of each output, if the model names them.
# * `tolerance`: how closely the model's own arithmetic can be followed.
# * `never_missing`: whether the model predicts whatever is missing.
# * `fit`: the model that was read, out of any wrapper.

#' Read a model, or signal `unreadable()`
#' @param model A fitted model.
#' @param data A container.
#' @param threads A count.
#' @param tuning A list that may hold the `lambda` or the number of `trees` to predict with.
#' @noRd
read_model <- function(model, data, threads, tuning = list()) {
  # Other classes inherit from these and predict otherwise, so the whole class must match.
  reader <- switch(
    paste(class(model), collapse = " "),
    "lm" = ,
    "aov lm" = ,
    "glm lm" = ,
    "negbin glm lm" = read_linear,
    "ranger" = read_ranger,
    "randomForest" = ,
    "randomForest.formula randomForest" = read_random_forest,
    "gbm" = read_gbm,
    "rpart" = read_rpart,
    "xgb.Booster" = ,
    "xgboost xgb.Booster" = read_xgboost,
    "lgb.Booster R6" = read_lightgbm,
    "workflow" = read_workflow,
    "train" = ,
    "train train.formula" = read_caret,
    if (inherits(model, c("glmnet", "cv.glmnet")) && !inherits(model, c("relaxed", "cv.relaxed"))) {
      read_glmnet
    } else if (inherits(model, "model_fit")) {
      read_parsnip
    } else if (inherits(model, "Learner")) {
      read_mlr3
    } else {
      unreadable("the engine does not read models of class ", quoted(class(model)[1]))
    }
  )
  reading <- reader(model, data, threads, tuning)
  defaults <- list(fit = model, tolerance = 1e-10, never_missing = FALSE)
  c(reading, defaults[setdiff(names(defaults), names(reading))])
}

#' Evaluate a step of reading, and give the reason if it cannot be done
#' @param code An expression that gives a reading.
#' @return The reading, or a list that holds only the `reason`.
#' @noRd
reading_or_reason <- function(code) {
  tryCatch(without_draws(suppressWarnings(code)), error = function(error) {
    if (inherits(error, paste0("modelparts_error_", c("model", "levels", "interrupt")))) {
      stop(error)
    }
    prefix <- if (!inherits(error, "modelparts_unreadable")) "the model could not be read: "
    list(reason = paste0(prefix, conditionMessage(error)))
  })
}

#' Read a task's model, if its predict function allows that
#' @param task A task.
#' @param engine A string: `"auto"`, `"native"` or `"predict"`.
#' @param threads A count.
#' @noRd
read_native <- function(task, engine, threads) {
  is_adapted <- inherits(task$predict, "modelparts_predict")
  arguments <- c(task$arguments, if (is_adapted) environment(task$predict)$arguments)
  # A penalty or a number of trees is all that the readers can take over.
  tuning <- list(lambda = arguments[["s"]], trees = arguments[["n.trees"]], origin = task$origin)
  reason <- if (engine == "predict") {
    "engine = \"predict\" was asked for"
  } else if (engine == "auto" && task$origin == "user") {
    "the predict function is the user's own"
  } else if (engine == "auto" && !all(names(arguments) %in% c("s", "n.trees", "num.threads"))) {
    "further arguments go to the predict function"
  }
  if (!is.null(reason)) {
    return(list(reason = reason))
  }
  reading_or_reason(read_model(task$model, task$data, threads, tuning))
}

#' Probe a task, and give it a `native` reading that agrees with the probe, or a `reason`
#' @param task A task.
#' @param losses As for `probe_task()`.
#' @param engine A string: `"auto"`, `"native"` or `"predict"`.
#' @param threads A count.
#' @param size A count: the rows with which to probe a model that is not read.
#' @noRd
choose_engine <- function(task, losses, engine, threads, size = 1000) {
  # Reading comes first: it catches a corrupt model, on which its own predict() could hang.
  reading <- read_native(task, engine, threads)
  is_read <- is.null(reading$reason)
  task <- probe_patiently(task, losses, if (is_read) 40 else size, mixed = is_read)
  if (is_read) {
    whole <- local_handle(reading$handle)
    reading <- reading_or_reason(verify_reading(reading, whole, task, threads))
  }
  if (is.null(reading$reason)) {
    task$native <- reading
    return(task)
  }
  without_native(task, reading$reason, engine)
}

#' Make a task use its predict function
#' @param task A probed task.
#' @param reason A string.
#' @param engine A string: the engine that was asked for.
#' @noRd
without_native <- function(task, reason, engine) {
  if (engine == "native") {
    fail(
      "native",
      c(
        "The native engine cannot score this model: {reason}.",
        i = "Use {.code engine = \"auto\"} to call its predict function instead."
      )
    )
  }
  release_handle(task$native$handle)
  task$native <- NULL
  task$reason <- reason
  task
}

#' Keep the outputs of a reading that reproduce the probe, or signal `unreadable()`
#' @param reading A reading.
#' @param whole An external pointer: its model, with all outputs.
#' @param task A probed task.
#' @param threads A count.
#' @noRd
verify_reading <- function(reading, whole, task, threads) {
  expected <- task$probe$predicted
  if (!is.null(task$layout$labels) || task$probe$draw == "unknown") {
    unreadable("the predict function gives labels or draws random numbers")
  }
  found <- predict_native(reading, task$probe$data, threads)
  agrees <- function(choice) {
    chosen <- found[, choice$columns, drop = FALSE]
    identical(dim(chosen), dim(expected)) &&
      predictions_agree(if (choice$complement) 1 - chosen else chosen, expected, reading$tolerance)
  }
  choice <- Find(agrees, output_choices(reading, task$layout))
  if (is.null(choice) || all(is.na(expected))) {
    unreadable("the engine's predictions differ from those of the predict function")
  }
  reading$handle <- checked(.Call(wrap__model_select, whole, choice$columns, choice$complement))
  reading
}

#' The ways in which packages and wrappers turn a model's outputs into predictions, likeliest first
#' @param reading A reading.
#' @param layout A layout.
#' @noRd
output_choices <- function(reading, layout) {
  choice <- function(columns, complement = FALSE) list(columns = columns, complement = complement)
  n_outputs <- reading$n_outputs
  by_name <- match_classes(layout$positive %||% layout$classes %||% layout$names, reading$classes)
  orders <- if (length(layout$columns) > 1) {
    list(by_name, layout$columns, n_outputs + 1 - layout$columns)
  } else if (n_outputs <= 2) {
    c(list(by_name), as.list(seq_len(n_outputs)))
  }
  orders <- Filter(function(order) length(order) > 0 && all(order %in% seq_len(n_outputs)), orders)
  c(lapply(orders, choice), if (n_outputs == 1) list(choice(1, TRUE)))
}

#' @param reading A reading.
#' @param data A container.
#' @param threads A count.
#' @noRd
predict_native <- function(reading, data, threads) {
  checked(.Call(wrap__model_predict, reading$handle, reading$encode(data), 0, threads))
}

#' For each group of columns, the features in use that are made from them
#' @param reading A reading.
#' @param groups A list of column indices.
#' @param n_columns A count.
#' @noRd
group_features <- function(reading, groups, n_columns) {
  used <- which(reading$used)
  features <- split_by_index(used, reading$source[used], n_columns)[unlist(groups, FALSE, FALSE)]
  group_of_feature <- rep.int(rep.int(seq_along(groups), lengths(groups)), lengths(features))
  split_by_index(unlist(features), group_of_feature, length(groups))
}

#' The engine's description of who gets the credit for each feature: the column that it is made from
#' @param reading A reading.
#' @param n_columns A count.
#' @noRd
players <- function(reading, n_columns) {
  # A feature without a source is constant, and earns nothing for the first column.
  list(of_feature = replace(reading$source, is.na(reading$source), 1L), count = n_columns)
}

#' @param spec A list: the node table.
#' @param encoding A list with `encode` and `source`.
#' @param threads A count.
#' @param ... Further elements of the reading.
#' @noRd
read_nodes <- function(spec, encoding, threads, ...) {
  spec <- c(spec, list(link = "identity"))
  c(checked(.Call(wrap__read_node_table, spec, threads)), encoding, list(...))
}

#' Read a model that sees the data through a preprocessor which acts column by column
#' @param fit The inner model.
#' @param preprocess A function from a container to what the inner model is given.
#' @inheritParams read_model
#' @noRd
read_wrapped <- function(fit, preprocess, data, threads, tuning) {
  processed <- preprocess(take_rows(data, spread_rows(nrow(data), 10)))
  source <- match(column_names(processed), column_names(data))
  if (anyNA(source)) {
    source <- trace_sources(preprocess, data, source)
  }
  tuning$origin <- "wrapper"
  reading <- read_model(fit, processed, threads, tuning)
  encode <- reading$encode
  reading$encode <- function(data) encode(preprocess(data))
  reading$source <- source[reading$source]
  reading$never_missing <- FALSE
  reading
}

#' Find the column behind each processed one, by varying one column of a row at a time
#' @param preprocess A function of a container.
#' @param data A container.
#' @param source An integer vector: the columns that are known by name, and otherwise NA.
#' @noRd
trace_sources <- function(preprocess, data, source) {
  varied <- if (ncol(data) <= 500) seq_len(ncol(data)) else setdiff(seq_len(ncol(data)), source)
  telling_rows <- function(column) {
    values <- get_column(data, column)
    if (is_class_like(values)) {
      return(which(!duplicated(values)))
    }
    ranked <- order(values, na.last = NA)
    c(ranked[spread_rows(length(ranked), 5)], utils::head(which(is.na(values)), 1))
  }
  donors <- lapply(varied, telling_rows)
  owner <- c(0L, rep.int(varied, lengths(donors)))
  if (length(owner) * length(source) > 2e7) {
    unreadable("the preprocessor makes too many columns to trace")
  }
  rows <- rep.int(c(setdiff(seq_len(nrow(data)), incomplete_rows(data)), 1L)[1], length(owner))
  sources <- vector("list", ncol(data))
  sources[varied] <- Map(
    function(column, donors) replace(rows, owner == column, donors),
    varied,
    donors
  )
  processed <- preprocess(take_rows(data, rows, sources, keep_names = FALSE))
  if (is_sparse(processed)) {
    processed <- as.matrix(processed)
  }
  for (at in which(is.na(source))) {
    values <- get_column(processed, at)
    owners <- unique(owner[match(values, values) != 1])
    if (length(owners) > 1 || length(values) != length(owner)) {
      unreadable("the preprocessor combines columns")
    }
    source[at] <- owners[1]
  }
  source
}

#' Signal `unreadable()` unless each term of a preprocessing formula uses one column
#' @param terms A `terms` object, or `NULL`.
#' @param data A container.
#' @noRd
check_columnwise_terms <- function(terms, data) {
  if (any(attr(terms, "order") > 1)) {
    unreadable("the preprocessor's formula has interactions")
  }
  if (!is.null(terms)) {
    formula_inputs(predictor_expressions(terms), data, environment(terms) %||% baseenv())
  }
}
