# Where DALEX's predict functions need correcting.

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
