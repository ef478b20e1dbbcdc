# What can be known about an explainer's predict function without calling it.

# Who wrote the function that predicts: `"adapter"`, `"dalex"` or `"user"`.
predict_origin <- function(predict, model) {
  if (identical(predict, predict_by_adapter)) {
    return(if (is.function(model)) "user" else "adapter")
  }
  if (home_package(yhat_method(predict, model)) == "DALEX") "dalex" else "user"
}

# The names of the further arguments that would reach the predict function or the method behind it.
predict_parameters <- function(model_call, origin) {
  predict <- model_call$predict
  model <- model_call$model
  if (origin == "dalex") {
    predict <- yhat_method(predict, model)
  } else if (identical(predict, predict_by_adapter)) {
    predict <- model_call$adapter$predict
  }
  after <- function(f, skipped) if (is.function(f)) names(formals(f))[-seq_len(skipped)]
  passes_dots <- "..." %in% all.names(body(predict)) || identical(predict, stats::predict)
  behind <- if (is.function(model)) {
    after(model, 1)
  } else {
    after(find_method("predict", model, "stats"), 2)
  }
  setdiff(c(after(predict, 2), if (passes_dots) c(behind, "type")), "...")
}
