# What can be known about an explainer's predict function without calling it.

#' Who wrote the function that predicts: `"adapter"`, `"dalex"` or `"user"`
#' @param predict A function.
#' @param model A fitted model.
#' @noRd
predict_origin <- function(predict, model) {
  if (identical(unwrap_predict(predict), predict_by_adapter)) {
    return(if (is.function(model)) "user" else "adapter")
  }
  is_dalex <- function(f) identical(environmentName(environment(f)), "DALEX")
  is_yhat <- is_dalex(predict) && identical(body(predict), body(environment(predict)$yhat))
  if (is_yhat && !is.function(model) && is_dalex(find_method("yhat", model, "DALEX"))) {
    "dalex"
  } else {
    "user"
  }
}

#' The function inside one that `adapted_predict()` made, or any other function itself
#' @param predict A function.
#' @noRd
unwrap_predict <- function(predict) {
  if (inherits(predict, "modelparts_predict")) environment(predict)$predict else predict
}

#' The S3 method that dispatch would find, or `NULL`
#' @param generic A string.
#' @param model Any object.
#' @param package A string: the generic's package.
#' @noRd
find_method <- function(generic, model, package) {
  registered <- asNamespace(package)[[".__S3MethodsTable__."]]
  for (name in paste(generic, c(.class2(model), "default"), sep = ".")) {
    method <- get0(name, globalenv(), "function", inherits = FALSE) %||% registered[[name]]
    if (!is.null(method)) {
      return(method)
    }
  }
}

#' The names of the further arguments that would reach the predict function or the method behind it
#' @param predict A function.
#' @param model A fitted model.
#' @param origin A string from `predict_origin()`.
#' @noRd
predict_parameters <- function(predict, model, origin) {
  predict <- unwrap_predict(predict)
  if (origin == "dalex") {
    predict <- find_method("yhat", model, "DALEX")
  } else if (identical(predict, predict_by_adapter)) {
    predict <- adapter_of(model)$predict
  }
  after <- function(f, skipped) if (is.function(f)) names(formals(f))[-seq_len(skipped)]
  passes_dots <- "..." %in% all.names(body(predict)) || identical(predict, stats::predict)
  behind <- if (is.function(model)) {
    after(model, 1)
  } else {
    after(find_method("predict", model, "stats"), 2)
  }
  setdiff(c(after(predict, 2), if (passes_dots) behind), "...")
}

#' Call a predict function, so that tracebacks show names and not the data
#' @param predict A function.
#' @param model A fitted model.
#' @param newdata A container.
#' @param arguments A named list.
#' @noRd
call_predict <- function(predict, model, newdata, arguments) {
  do.call(function(...) predict(model, newdata, ...), arguments, quote = TRUE)
}

#' Make DALEX's `yhat()` give the second class where it would give whichever came second in training
#' @param model A fitted model.
#' @param adapter Its adapter.
#' @noRd
aim_at_second_class <- function(model, adapter) {
  if (length(adapter$columns) == 2 && is.null(attr(model, "predict_function_target_column"))) {
    attr(model, "predict_function_target_column") <- match(adapter$classes[2], adapter$columns)
  }
  model
}

#' Stop where DALEX's `yhat()` has turned labels into numbers, or can give nothing
#' @param task A task with a DALEX predict function.
#' @param losses A list of losses.
#' @noRd
check_dalex_predicts <- function(task, losses) {
  model <- task$model
  is_builtin <- vapply(losses, function(loss) is.null(loss$fun), NA)
  is_default <- identical(find_method("yhat", model, "DALEX"), asNamespace("DALEX")$yhat.default)
  if (is_default && any(is_builtin) && length(task$arguments) == 0) {
    # The packages that are read natively predict numbers, and need not be asked twice.
    if (!inherits(model, c("xgb.Booster", "lgb.Booster")) && predicts_labels(task)) {
      fail(
        "prediction_type",
        c(
          "DALEX turns this model's class labels into their codes, which cannot be scored.",
          i = "Use {.fn as_explainer}, or a {.arg predict_function} that gives probabilities."
        )
      )
    }
  }
}

#' @param task A probed task.
#' @noRd
predicts_labels <- function(task) {
  rows <- take_rows(task$data, spread_rows(nrow(task$data), 10))
  is.factor(without_draws(tryCatch(stats::predict(task$model, rows), error = function(error) NULL)))
}

#' Whether the predictions come from the majority vote of a ranger forest
#' @param task A task.
#' @noRd
votes_for_labels <- function(task) {
  is_forest <- inherits(task$model, "ranger")
  is_forest && task$origin != "adapter" && task$model$treetype == "Classification"
}

#' The model's columns in the order of training, since DALEX passes them on by position
#' @param data A container.
#' @param features A character vector, or `NULL`.
#' @noRd
in_training_order <- function(data, features) {
  is_shuffled <- length(features) == ncol(data) && setequal(features, colnames(data))
  if (is_shuffled) take_columns(data, match(features, colnames(data))) else data
}
