# Where DALEX's predict functions need correcting. An adapter's `dalex` lists a model's faults.

# The method behind a predict function that is DALEX's generic `yhat()`, or `NULL`.
yhat_method <- function(predict, model) {
  is_yhat <- home_package(predict) == "DALEX" &&
    identical(body(predict), body(environment(predict)$yhat))
  if (is_yhat && !is.function(model)) find_method("yhat", model, "DALEX")
}

# Make DALEX's `yhat()` give the second class where it would give whichever came second in training.
aim_at_second_class <- function(model, adapter) {
  if (length(adapter$columns) == 2 && is.null(attr(model, "predict_function_target_column"))) {
    attr(model, "predict_function_target_column") <- match(adapter$classes[2], adapter$columns)
  }
  model
}

# The model's columns in the order of training, since DALEX passes them on by position.
in_training_order <- function(data, features) {
  is_shuffled <- length(features) == ncol(data) && setequal(features, colnames(data))
  if (is_shuffled) take_columns(data, match(features, colnames(data))) else data
}

# Stop where DALEX's `yhat()` has turned labels into numbers.
check_dalex_predicts <- function(task, losses) {
  model <- task$model_call$model
  could_be_codes <- any(vapply(losses, function(loss) is.null(loss$fun), NA)) &&
    length(task$model_call$arguments) == 0 &&
    !"gives_numbers" %in% task$adapter$dalex &&
    identical(find_method("yhat", model, "DALEX"), asNamespace("DALEX")$yhat.default)
  predict <- function() {
    rows <- take_rows(task$data, spread_rows(nrow(task$data), 10))
    without_draws(try_or(stats::predict(model, rows)))
  }
  if (could_be_codes && is.factor(predict())) {
    fail(
      "prediction_type",
      c(
        "DALEX turns this model's class labels into their codes, which cannot be scored.",
        i = "Use {.fn as_explainer}, or a {.arg predict_function} that gives probabilities."
      )
    )
  }
}

# Whether the predictions may come from a forest's majority vote.
votes_for_labels <- function(task) {
  task$origin != "adapter" && "votes" %in% task$adapter$dalex
}
