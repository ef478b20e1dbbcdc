for (planned in conformance_plan()) {
  title <- paste0(
    toString(planned[c("model", "framework", "task", "container")]),
    ": ",
    if (length(planned$methods) > 1) "all methods" else paste("permutations and", planned$methods),
    " follow its own predict() and change nothing"
  )
  test_that(title, {
    case <- local_case(planned)
    data <- case$contain(case$x)
    run_methods <- function() {
      explainer <- case$explain(data, case$y)
      expect_case_loop(case, explainer, size = 70, rounds = 2)
      for (method in planned$methods) {
        conformance_methods[[method]](case, explainer)
      }
    }
    expect_untouched(run_methods(), case$model, data, function() case$own(case$x))
  })
}

test_that("every model meets every task, container and method that it can, and every framework", {
  plan <- conformance_plan(is_full = FALSE)
  full <- conformance_plan(is_full = TRUE)
  for (field in c("framework", "task", "container", "methods")) {
    pairs <- function(plan) unique(unlist(lapply(plan, function(x) paste(x$model, x[[field]]))))
    expect_setequal(pairs(plan), pairs(full))
  }
  expect_setequal(unlist(lapply(plan, `[[`, "methods")), names(conformance_methods))
  expect_setequal(unlist(lapply(plan, `[[`, "container")), names(conformance_containers))
})

test_that("a graph that predicts labels still does so after it is explained", {
  loadNamespace("mlr3learners")
  data <- conformance_data("binary", TRUE, 1)
  task <- mlr3::as_task_classif(with_target(data$x, data$y), target = "y")
  for (id in c("classif.rpart", "classif.ranger", "classif.svm")) {
    model <- seeded(in_graph(mlr3::lrn(id))$train(task))
    # Copying a graph resets a cache in it.
    model$clone(deep = TRUE)
    expect_untouched(
      model_parts(as_explainer(model, data$x, data$y), "accuracy", B = 1, seed = 1),
      model,
      data$x,
      function() hushed(as.data.frame(model$predict_newdata(data$x)$data[c("response")])),
      info = id
    )
  }
})

test_that("the check of state sees changes by reference", {
  table <- data.table::data.table(a = c(1, 2))
  learner <- in_graph(mlr3::lrn("classif.rpart"))
  before <- lapply(list(table, learner), deep_state)
  data.table::set(table, 1L, "a", 3)
  learner$graph$pipeops$classif.rpart$predict_type <- "prob"
  expect_false(identical(deep_state(table), before[[1]]))
  expect_false(identical(deep_state(learner), before[[2]]))
})

test_that("the plain loop gives DALEX's losses for a model that draws as it predicts", {
  for (task in c("regression", "binary", "multiclass")) {
    case <- local_case(
      list(model = "ranger", framework = "DALEX", task = task, container = "data frame")
    )
    explainer <- case$explain(case$x, case$y)
    loss <- by_task(task, "rmse", "one_minus_auc", "cross_entropy")
    table <- seeded(DALEX::model_parts(explainer, N = 70, B = 2))
    found <- seeded(loop_losses(case$own, case$x, case$y, loss, 70, 2))
    expect_close(found, table$dropout_loss[table$permutation > 0], 1e-12)
  }
})
