# The arguments that methods share exist wherever they make sense, and mean the same.

# Shapley values must add up, and so keep every variable. A fit's own measures take no rows.
methods_and_what_they_lack <- list(
  model_parts = NULL,
  sage_importance = NULL,
  shap_importance = NULL,
  interaction_importance = NULL,
  model_effects = NULL,
  surrogate_model = NULL,
  cv_importance = NULL,
  drop_column_importance = NULL,
  null_importance = NULL,
  shap_values = "variables",
  lime_values = c("label", "variables"),
  intrinsic_importance = c("weights", "positive")
)

test_that("every method has the shared arguments, and leaves them to the explainer by default", {
  exports <- mget(getNamespaceExports("modelparts"), asNamespace("modelparts"), inherits = TRUE)
  methods <- Filter(function(f) names(formals(f))[1] %in% c("explainer", "fit"), exports)
  expect_setequal(names(methods), c(names(methods_and_what_they_lack), "permutation_importance"))
  for (name in names(methods)) {
    shared <- setdiff(
      c("weights", "positive", "label", "variables"),
      methods_and_what_they_lack[[name]]
    )
    defaults <- as.list(formals(methods[[name]]))[shared]
    expect_identical(defaults, sapply(shared, function(name) NULL), info = name)
  }
})

test_that("no shared argument reaches a predict function through the dots", {
  predict <- function(model, newdata, variables, label, max_vars) newdata$wt
  explainer <- as_explainer(NULL, mtcars, "mpg", predict_function = predict)
  expect_fault(shap_values(explainer, variables = "wt"), "argument", "variables")
  expect_fault(lime_values(explainer, mtcars[1, ], label = "a"), "argument", "label")
  expect_fault(model_parts(explainer, max_vars = 2), "argument", "print")
})

test_that("weights in a call weight the background and the mean of Shapley values", {
  fit <- lm(mpg ~ wt + hp, mtcars)
  explainer <- as_explainer(fit, mtcars, "mpg")
  weights <- ifelse(mtcars$wt > 3.5, 20, 1)
  expected <- coef(fit)[["wt"]] * (mtcars$wt - weighted.mean(mtcars$wt, weights))
  expect_equal(unname(shap_values(explainer, weights = weights)[, "wt"]), expected)
  found <- shap_importance(explainer, weights = weights, variables = "wt", label = "heavy")
  expect_equal(found$importance, weighted.mean(abs(expected), weights))
  expect_identical(found$label, "heavy")
})

test_that("an argument in a call does what it does in the explainer", {
  fit <- glm(am ~ wt + qsec, binomial, mtcars[-(1:3), ]) |> suppressWarnings()
  fit$coefficients <- fit$coefficients / 50
  given <- list(weights = rep(1:4, 8), positive = 0)
  plain <- as_explainer(fit, mtcars, "am")
  set <- do.call(as_explainer, c(list(fit, mtcars, "am"), given))
  methods <- list(
    function(...) shap_values(...),
    function(...) lime_values(..., new_data = mtcars[1, ], seed = 1),
    function(...) predict(surrogate_model(..., seed = 1), mtcars)
  )
  for (method in methods) {
    found <- do.call(method, c(list(plain), given))
    expect_equal(found, method(set))
    expect_false(isTRUE(all.equal(found, method(plain))))
  }
})

test_that("variables picks what is reported, and changes no share", {
  explainer <- as_explainer(lm(mpg ~ wt * hp + qsec, mtcars), mtcars, "mpg")
  for (method in list(sage_importance, shap_importance, intrinsic_importance)) {
    all <- tidy(method(explainer, seed = 1))
    some <- tidy(method(explainer, seed = 1, variables = c("hp", "qsec")))
    expect_setequal(some$variable, c("hp", "qsec"))
    expect_equal(some$importance, all$importance[match(some$variable, all$variable)])
    expect_fault(method(explainer, variables = "hpp"), "variables", "hp")
  }
})

test_that("the names that people type are accepted", {
  explainer <- as_explainer(glm(am ~ wt, binomial, mtcars), mtcars, "am")
  effects <- function(type) model_effects(explainer, "wt", type)
  expect_equal(effects("ale"), effects("accumulated"))
  expect_equal(effects("PDP"), effects("partial"))
  meant <- c(AUC = "one_minus_auc", roc_auc = "one_minus_auc", f1 = "one_minus_f1", RMSE = "rmse")
  for (name in names(meant)) {
    parts <- function(loss) model_parts(explainer, loss, seed = 1)
    expect_equal(parts(name), parts(meant[[name]]))
  }
  expect_equal(builtin_loss("auc")(c(0, 1, 1), c(0.5, 0.2, 0.9)), 0.5)
})
