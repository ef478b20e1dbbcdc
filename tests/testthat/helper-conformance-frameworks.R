# The ways in which a model reaches the package. Each has:
#
# * `needs`: the field that a model's entry must have.
# * `fit(entry, x, y, task)`, `predict(entry, model, x)` and `inner(model)`: the fit inside.
# * `explain(model, data, y, task, own)`, where `own` is `predict` as a `function(model, newdata)`.
# * `as_given`: whether nothing encodes the columns. `yhat`: whether `own` is a `yhat()` method.
framework_entry <- function(holder, ...) {
  explain <- function(model, data, y, task, own) as_explainer(model, data, y)
  utils::modifyList(c(holder, explain = explain), list(...))
}

# Fitting is the other packages' business, and so is what they say about it.
hushed <- function(code) {
  utils::capture.output(value <- suppressMessages(suppressWarnings(code)))
  value
}

# A vector, for the second of two classes, or else a matrix.
plain_predictions <- function(predicted) {
  predicted <- unname(unclass(as.matrix(predicted)))
  if (ncol(predicted) > 2) predicted else as.vector(predicted[, ncol(predicted)])
}

explain_with_dalex <- function(model, data, y, task, own) {
  type <- if (task == "binary") "classification" else task
  y <- if (task == "binary") target_codes(y) else y
  hushed(DALEX::explain(model, data, y, type = type, precalculate = FALSE, verbose = FALSE))
}

# Registers a method as DALEXtra does, until the calling test ends.
local_yhat <- function(model, method, frame = parent.frame()) {
  methods <- stats::setNames(list(method), paste0("yhat.", class(model)[1]))
  table <- asNamespace("DALEX")[[".__S3MethodsTable__."]]
  rlang::local_bindings(!!!methods, .env = table, .frame = frame)
}

held_bare <- list(
  needs = "fit",
  fit = function(entry, x, y, task) entry$fit(x, y),
  predict = function(entry, model, x) entry$predict(model, x),
  inner = identity
)

formula_of <- function(entry) if (is.null(entry$formula)) y ~ . else entry$formula

held_by_parsnip <- list(
  needs = "parsnip",
  fit = function(entry, x, y, task) {
    parsnip::fit(entry$parsnip(task), formula_of(entry), with_target(x, y))
  },
  predict = function(entry, model, x) {
    spec <- if (inherits(model, "workflow")) hardhat::extract_spec_parsnip(model) else model$spec
    predict(model, x, type = if (spec$mode == "classification") "prob" else "numeric")
  },
  inner = function(model) hardhat::extract_fit_engine(model)
)

# One feature comes from two columns. Every step is linear, so a linear model stays additive.
mixing_recipe <- function(data) {
  recipes::recipe(y ~ ., data) |>
    recipes::step_mutate(a = !!str2lang("a + b / 2")) |>
    recipes::step_normalize("b") |>
    recipes::step_dummy("g")
}

clipping_tailor <- function(y) {
  columns <- if (is.factor(y)) paste0(".pred_", levels(y)) else ".pred"
  code <- if (is.factor(y)) paste("0.9 *", columns, "+ 0.1 /", nlevels(y)) else "pmin(.pred, 2)"
  changes <- stats::setNames(lapply(code, str2lang), columns)
  tailor::adjust_predictions_custom(tailor::tailor(), !!!changes)
}

held_by_workflow <- function(preprocessor, postprocessor = function(y) NULL) {
  fit <- function(entry, x, y, task) {
    data <- with_target(x, y)
    workflows::workflow(preprocessor(data), postprocessor = postprocessor(y)) |>
      workflows::add_model(entry$parsnip(task), formula = entry$formula) |>
      parsnip::fit(data)
  }
  utils::modifyList(held_by_parsnip, list(fit = fit))
}

held_by_caret <- function(inputs) {
  list(
    needs = "caret",
    fit = function(entry, x, y, task) {
      control <- caret::trainControl("none", classProbs = is.factor(y))
      do.call(
        caret::train,
        c(inputs(with_target(x, y)), entry$caret(task), trControl = list(control))
      )
    },
    predict = function(entry, model, x) {
      type <- if (model$modelType == "Classification") "prob" else "raw"
      predict(model, x, type, na.action = stats::na.pass)
    },
    inner = function(model) model$finalModel
  )
}

held_by_mlr3 <- function(wrap) {
  list(
    needs = "mlr3",
    fit = function(entry, x, y, task) {
      loadNamespace("mlr3learners")
      arguments <- entry$mlr3(task)
      arguments[[1]] <- paste0(by_task(task, "regr.", "classif."), arguments[[1]])
      arguments$predict_type <- by_task(task, "response", "prob")
      data <- with_target(x, y)
      wrap(do.call(mlr3::lrn, arguments))$train(by_task(
        task,
        mlr3::as_task_regr(data, target = "y"),
        mlr3::as_task_classif(data, target = "y", positive = "yes"),
        mlr3::as_task_classif(data, target = "y")
      ))
    },
    predict = function(entry, model, x) {
      found <- model$predict_newdata(x)
      if (model$task_type == "regr") found$response else found$prob[, sort(colnames(found$prob))]
    },
    inner = function(model) {
      fit <- model$base_learner()$model
      if (identical(class(fit), "list")) fit$model else fit
    }
  )
}

in_graph <- function(learner) {
  steps <- list(mlr3pipelines::po("scale"), mlr3pipelines::po("encode", method = "treatment"))
  mlr3::as_learner(Reduce(mlr3pipelines::concat_graphs, c(steps, learner)))
}

conformance_frameworks <- list(
  bare = framework_entry(held_bare),
  DALEX = framework_entry(
    held_bare,
    predict = function(entry, model, x) {
      if (is.null(entry$yhat)) entry$predict(model, x) else entry$yhat(model, x)
    },
    explain = explain_with_dalex,
    as_given = TRUE
  ),
  "own function" = framework_entry(
    held_bare,
    explain = function(model, data, y, task, own) {
      as_explainer(model, data, y, predict_function = own)
    }
  ),
  "yhat method" = framework_entry(held_bare, explain = explain_with_dalex, yhat = TRUE),
  parsnip = framework_entry(held_by_parsnip),
  "workflow with a formula" = framework_entry(held_by_workflow(function(data) y ~ .)),
  "workflow with a recipe" = framework_entry(held_by_workflow(mixing_recipe)),
  "workflow with a tailor" = framework_entry(held_by_workflow(
    function(data) y ~ .,
    clipping_tailor
  )),
  "workflow with a yhat method" = framework_entry(
    held_by_workflow(mixing_recipe),
    explain = explain_with_dalex,
    yhat = TRUE
  ),
  caret = framework_entry(held_by_caret(function(data) list(y ~ ., data))),
  "caret with preProcess" = framework_entry(held_by_caret(function(data) {
    list(y ~ ., data, preProcess = c("center", "scale", "pca"))
  })),
  "caret with a recipe" = framework_entry(held_by_caret(function(data) {
    list(mixing_recipe(data), data)
  })),
  # Through as_explainer(), mlr3 takes nothing from R's generator.
  mlr3 = framework_entry(held_by_mlr3(identity), as_given = TRUE, draws = FALSE),
  "mlr3 graph" = framework_entry(held_by_mlr3(in_graph), draws = FALSE),
  "mlr3 with a yhat method" = framework_entry(
    held_by_mlr3(identity),
    explain = explain_with_dalex,
    as_given = TRUE,
    yhat = TRUE
  )
)
