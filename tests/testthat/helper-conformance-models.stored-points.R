# Entries for models that compare a row with stored points. This file sorts after the first.

conformance_models$ksvm <- model_entry(
  function(x, y) kernlab::ksvm(y ~ ., with_target(x, y), prob.model = is.factor(y)),
  function(fit, x) {
    kernlab::predict(fit, x, if (fit@type == "C-svc") "probabilities" else "response")
  },
  exact_shap = character(),
  without = "DALEX",
  parsnip = function(task) parsnip_spec(parsnip::svm_rbf(rbf_sigma = 0.2), task, "kernlab"),
  caret = function(task) list(method = "svmRadial", tuneGrid = data.frame(sigma = 0.2, C = 1))
)
conformance_models$knn3 <- model_entry(
  function(x, y) caret::knn3(y ~ ., with_target(x, y)),
  function(fit, x) withr::with_preserve_seed(predict(fit, x)),
  tasks = c("binary", "multiclass"),
  exact_shap = character(),
  without = "DALEX"
)
conformance_models$knnreg <- model_entry(
  function(x, y) caret::knnreg(y ~ ., with_target(x, y)),
  function(fit, x) predict(fit, x),
  tasks = "regression",
  exact_shap = character()
)
