# Objects that the first release saved, beside what each then gave. Never write this file again.
saved <- readRDS(test_path("fixtures", "saved-format-1.rds"))
# A saved model does not load its package.
needs("ranger")
loadNamespace("ranger")

for (name in names(saved$explainers)) {
  explainer <- saved$explainers[[name]]
  predicted <- saved$predictions[[name]]
  rows <- explainer$data[1:3, ]
  title <- function(property) paste("the saved", name, "explainer", property)

  test_that(title("prints and predicts as it did"), {
    expect_output(print(explainer), paste("Explainer for", explainer$label))
    expect_equal(predict(explainer), predicted)
    expect_equal(predict(explainer, rows), utils::head(predicted, 3))
    expect_equal(explainer$predict_function(explainer$model, explainer$data), predicted)
  })

  test_that(title("gives its seeded losses on either engine"), {
    found <- model_parts(explainer, seed = 42)
    expect_equal(found$dropout_loss, saved$seeded[[name]], tolerance = 1e-9)
    expect_engine(found, TRUE)
    found <- permutation_importance(explainer, seed = 42, engine = "predict")
    expect_equal(found$dropout_loss, saved$seeded[[name]], tolerance = 1e-9)
  })

  test_that(title("works in DALEX"), {
    expected <- seeded(DALEX::model_parts(explainer, B = 2))
    expect_same_table(seeded(model_parts(explainer, B = 2)), expected)
  })

  test_that(title("works in every function, as a new one does"), {
    own <- if (name == "own") function(model, newdata) exp(predict(model, newdata) / 4)
    fresh <- as_explainer(explainer$model, explainer$data, explainer$y, predict_function = own)
    loss <- if (name %in% c("glm", "forest")) "brier" else "rmse"
    methods <- list(
      exact = function(x) model_parts(x, loss, B = Inf)$dropout_loss,
      conditional = function(x) model_parts(x, conditional = TRUE, B = 2, seed = 1)$dropout_loss,
      shap = function(x) unname(unlist(lapply(shap_values(x, rows, seed = 1), as.vector))),
      shap_importance = function(x) importance_of(shap_importance(x, N = 10, seed = 1)),
      lime = function(x) lime_values(x, rows, n_neighbours = 200, seed = 1)$effect,
      surrogate = function(x) predict(surrogate_model(x, seed = 1), rows),
      intrinsic = function(x) {
        importance_of(intrinsic_importance(x, if (name == "forest") "splits"))
      },
      groups = function(x) lapply(correlated_groups(x), identity)
    )
    for (method in names(methods)) {
      found <- methods[[method]](explainer)
      expect_gt(length(found), 0)
      expect_equal(found, methods[[method]](fresh), info = method)
    }
  })
}

for (name in setdiff(names(saved$results), "loss")) {
  test_that(paste("the saved", name, "result prints and plots"), {
    expect_output(print(saved$results[[name]]), "\\b(a|Petal.Length)\\b")
    expect_draws(plot(saved$results[[name]]))
    expect_s3_class(autoplot(saved$results[[name]]), "ggplot")
  })
}

for (name in names(saved$summaries)) {
  test_that(paste("the saved", name, "result has the summary that it had"), {
    result <- saved$results[[name]]
    expected <- saved$summaries[[name]]
    expect_equal(as.data.frame(unclass(summary(result))[names(expected)]), expected)
    expect_output(print(summary(result)), expected$variable[1])
    expect_equal(select_variables(result, n = 1), expected$variable[1])
  })
}

test_that("saved lists of results and saved Shapley values are summarised", {
  for (name in c("several", "classes", "shap", "shap_classes")) {
    expect_output(print(summary(saved$results[[name]])), "\\b(a|Petal.Length)\\b")
  }
  shap <- saved$results$shap
  expect_equal(importance_of(shap_importance(shap), colnames(shap)), unname(colMeans(abs(shap))))
})

test_that("saved results have intervals, and can be compared and joined with new ones", {
  parts <- saved$results$parts
  fresh <- model_parts(saved$explainers$lm, seed = 1)
  table <- summary(parts)
  margin <- qt(0.975, attr(parts, "details")[[1]]$df) * table$std_error
  expect_values(confint(parts), cbind(table$importance - margin, table$importance + margin))
  expect_equal(table$importance, summary(fresh)$importance)
  expect_draws(plot(parts, model_parts(saved$explainers$lm, seed = 2, label = "new")))
  expect_equal(
    utils::capture.output(compare_importance(a = parts, b = saved$results$cv)),
    utils::capture.output(saved$results$comparison)
  )
})

test_that("saved groups are permuted together", {
  groups <- saved$results$groups
  explainer <- as_explainer(function(newdata) newdata$a, saved$data, saved$data$y)
  found <- suppressMessages(model_parts(explainer, variable_groups = groups, B = 1, seed = 1))
  expect_setequal(found$variable, c("_full_model_", names(groups), "_baseline_"))
})

test_that("the saved surrogate predicts as it did", {
  expect_equal(predict(saved$results$surrogate, saved$data), saved$surrogate)
})

test_that("the saved loss works alone, as a loss function, and in DALEX", {
  loss <- saved$results$loss
  pinball <- function(observed, predicted) {
    mean(pmax(0.8 * (observed - predicted), -0.2 * (observed - predicted)))
  }
  expect_output(print(loss), "inball")
  expect_equal(
    loss(saved$data$y, saved$predictions$lm),
    pinball(saved$data$y, saved$predictions$lm)
  )
  losses <- function(f, loss) seeded(f(saved$explainers$lm, loss, B = 2))$dropout_loss
  expect_equal(losses(model_parts, loss), losses(model_parts, pinball))
  expect_equal(losses(DALEX::model_parts, loss), losses(model_parts, pinball))
})

test_that("saved results knit and tidy", {
  for (result in saved$results[names(saved$results) != "loss"]) {
    expect_match(knitr::knit_print(result), "|:-", fixed = TRUE)
    expect_identical(class(tidy(result)), "data.frame")
  }
  expect_identical(unique(tidy(saved$results$several)$loss), c("rmse", "mae"))
})
