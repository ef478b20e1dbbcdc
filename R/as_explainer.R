#' Bundle a model with the data to explain it on
#'
#' `as_explainer()` finds what a model predicts and how to ask it, and checks that the model, the
#' data and the target fit together. The result works in every function of this package, and in
#' DALEX's.
#'
#' @section Models:
#' These need no `predict_function`: lm and glm; the models of glmnet, ranger, randomForest, rpart,
#' gbm, xgboost, lightgbm, mgcv, earth, lme4, nlme, nnet, partykit and survival; the SVMs of e1071
#' and kernlab; gausspr; naiveBayes; MASS's lda, qda, polr, rlm and glmmPQL; caret's knn3 and
#' knnreg; parsnip fits, workflows, and caret and mlr3 models; and a plain `function(newdata)`. For
#' any other class, `predict()` is tried. [model_adapter()] adds a class.
#'
#' Predictions are on the response scale, with each package's own defaults: a `cv.glmnet` at
#' `lambda.1se`, and a gbm at its cross-validated number of trees. A `glmnet` path is used at its
#' smallest penalty, and a ranger classifier without probabilities gives its vote shares. Models
#' that take a matrix also accept a data frame of numeric columns, matched by name.
#'
#' A column of another type than in training is converted or refused, and so is a value that differs
#' from a training level only in case or spaces. Any other level that the model never saw gets a
#' warning. Of lme4's nested groups, a new pair of known groups has no effect of its own. xgboost
#' knows a factor's levels only by their position: give it the levels of the training data, in the
#' same order. Too few are an error, but another order cannot be detected. randomForest knows
#' strings in the same way, so in any but its training data they must be a factor, with the sorted
#' strings of training as its levels. An ordered factor in its formula must keep all its levels, in
#' their order.
#'
#' @section tidymodels:
#' The result of `tune::last_fit()` needs nothing else: it holds the fitted workflow and the test
#' rows, of which only the workflow's predictors become variables. With a workflow or a parsnip fit,
#' `y` may be left out if `data` has the outcome's column.
#'
#' A workflow's case weights, and the columns to which its recipe gives any other role, such as
#' `"ID"`, are no variables. They can still be named as `by`, `weights` or `cluster`. One that the
#' predictions need stays with its row, and new rows must have it. Only such a column is kept in the
#' explainer's `data`, where DALEX's own functions take it for a variable. As in tune, frequency
#' weights become the explainer's `weights`, and importance weights do not. A grouped split does not
#' record its groups, so give them as `cluster`.
#'
#' @section mlr3:
#' Any trained learner works, also a graph or an `AutoTuner`. `data` may be a `Task`, which gives
#' its rows in use, its target and its labels. Its `weights_measure` become the `weights` and its
#' `group` the `cluster`. Columns with a role other than that of a feature are no variables.
#'
#' The learners that `resample(store_models = TRUE)` keeps lack their task, so they need a `Task` as
#' `data`. Or give the `ResampleResult`, as in `as_explainer(result$learners[[2]], result)`, to
#' explain one on its own test rows. That is safer, since mlr3 does not list tuned learners in the
#' order of their iterations. A result with one iteration needs nothing else.
#'
#' @section Your own predict function:
#' Together with `y`, it sets the kind of prediction, whatever the model inside it. For a target of
#' 0 and 1, one column is the probability of 1; as in DALEX, its default loss is still RMSE if the
#' model is a regression. For a `Surv` target, it is a risk, which is high for
#' an early event.
#'
#' @section Held-out rows:
#' A model does too well on the rows that it was fitted on, so intervals and p-values need rows that
#' are known to be held out: from `held_out = TRUE`, from a split such as `last_fit()`'s, or from
#' this evidence in the fit.
#'
#' * It keeps its columns, its numeric target or its fitted values, as lm, glm, gam, mixed and
#'   survival models, SVMs, gbm, nnet, caret and workflows do. Most rows match no training row, and
#'   the rest match no more often than by chance.
#' * It keeps its rows' numbers, as randomForest and rpart do, and the rows are another part of one
#'   data frame.
#' * It is a deep regression forest, or probability forest of ranger, whose leaves lack the rows.
#'
#' xgboost, glmnet and plain functions keep nothing. Behind your own function, each fit that it
#' calls `predict()` on must show it, and a target counts only if you at most rescale one fit's
#' predictions. A small share of training rows among new ones can go unseen,
#' and so can a larger one in a probability forest on coarse columns. Then set `held_out = FALSE`.
#'
#' @section Transformed targets:
#' If the model was fitted to a function of the target, as with `log(price) ~ .` or a recipe's
#' `step_log(price, skip = TRUE)`, losses are on the model's scale, and their titles say so. Values
#' of `y` may be on either scale. If undoing a usual transformation or link would plainly mend the
#' predictions, that is an error or, from your own `predict_function`, a warning.
#'
#' @section Offsets:
#' An `offset` stays with its row and is never permuted, and so does any argument in `...` that has
#' a value for each row. It takes the place of any offset in the model's formula. Your own predict
#' function gets it as its argument `offset`. A model whose fit shows an offset that its `predict()`
#' does not find in the data needs one. A booster from `xgb.train()` or `lgb.train()` may not show
#' it. Rows other than the explainer's need an offset of their own: as a column, if `offset` is a
#' name, or else as the argument `offset` of the function that gets them.
#'
#' @param model A fitted model, the result of `tune::last_fit()`, or an mlr3 `ResampleResult`.
#' @param data A data frame, tibble, data.table, dense or sparse matrix, or mlr3 `Task`: the rows to
#'   explain on. Held-out rows show what the model needs to generalise. `NULL` if `model` holds
#'   them.
#' @param y A vector, a one-column data frame or a `Surv` object: the target. Or a string: the
#'   column of `data` that holds it, which is then taken out of the data. For a binomial model, it
#'   may be a matrix of successes and failures, which are scored as shares weighted by the trials.
#'   `NULL` takes the outcome that the model names, if `data` hold it. Effects and Shapley values
#'   need none.
#' @param ... Named arguments of the predict function, or of the `predict()` method behind it.
#' @param predict_function A `function(model, newdata)`, or `NULL`. It returns a number for each
#'   row or, for a classifier, the positive class's probability or a column for each class.
#' @param weights A numeric vector of case weights, or a string: the column that holds them, which
#'   is taken out of the data unless the model uses it. `NULL` for none, or those of the framework.
#' @param offset A numeric vector on the link scale, or a string: the column that holds it, which is
#'   then no variable unless the model uses it. With several outputs, a matrix with a column
#'   for each. `NULL` for none, and `0` to score a model without the offset that it was fitted with.
#' @param cluster A vector, or a string: the column that holds it, which is taken out of the data
#'   unless the model uses it. Rows with the same value belong together, as a patient's visits do,
#'   and intervals allow for that. `NULL` if the rows are independent.
#' @param held_out A flag: whether the model was fitted on other rows than these. Intervals and
#'   p-values need that. `NULL` looks for evidence in the fit.
#' @param positive A value of `y`: the positive one of two classes. By default (`NULL`) it is the
#'   class that the model predicts or, if that is unknown, the second in the order of the levels. If
#'   `y` is 0 and 1 but the model's classes have names, it is the name that 1 stands for. If
#'   nothing else shows which class one column of predictions is for, it is for this one.
#' @param type A string: `"regression"`, `"classification"` (two classes), `"multiclass"` or
#'   `"survival"`. By default (`NULL`) it is found from the model and the target. Any other
#'   string, such as `"response"`, is passed on to `predict()`.
#' @param label A string that names the model in tables and plots. `NULL` uses its class.
#' @param labels A named character vector, as `c(column = "Label")`: the names to show in printed
#'   tables and plots. Labels that the columns carry, as those from haven do, are used without it. A
#'   result's `variable` keeps the columns' names.
#' @return A list of class `explainer`. With two classes, its `y` is 1 for the positive class and 0
#'   for the other, and its `predict_function` gives the positive class's probability. For DALEX's
#'   functions, its `y` is on the model's scale, and its `data` hold any offset as a column.
#' @export
#' @examples
#' train <- quakes[1:700, ]
#' test <- quakes[701:1000, ]
#' model <- glm(mag > 5 ~ stations + depth, binomial, train)
#' explainer <- as_explainer(model, test[c("stations", "depth")], test$mag > 5)
#' explainer
#' model_parts(explainer, seed = 1)
as_explainer <- function(
  model,
  data = NULL,
  y = NULL,
  ...,
  predict_function = NULL,
  weights = NULL,
  offset = NULL,
  cluster = NULL,
  held_out = NULL,
  positive = NULL,
  type = NULL,
  label = NULL,
  labels = NULL
) {
  if (missing(model)) {
    fail("argument", "{.arg model} is required.")
  }
  inputs <- unpack_inputs(model, data)
  model <- inputs$model
  data <- with_column_names(check_data(inputs$data, min_rows = 1))
  roles <- roles_of(model, data, inputs$roles)
  if (isTRUE(inputs$is_grouped) && is.null(cluster)) {
    note("cluster", "The rows were split in groups. For valid intervals, name them as `cluster`.")
  }
  is_task <- is.null(type) || is_task_type(type)
  arguments <- c(list(...), list(offset = offset, type = type)[c(!is.null(offset), !is_task)])
  outcome <- if (is.null(y)) own_outcome(model, data, roles, is.null(predict_function))
  if (identical(type, "regression") && inherits(outcome$y, "Surv")) {
    outcome$y <- NULL
  }
  explainer <- new_explainer(
    model,
    without_columns(data, outcome$columns),
    y %||% outcome$y,
    predict_function,
    weights %||% role_column(roles, "weights", data),
    if (is_task) type,
    label,
    arguments,
    cluster %||% role_column(roles, "cluster", data),
    held_out %||% inputs$held_out
  )
  explainer$labels <- column_labels(c(check_labels(labels, data), inputs$labels), data)
  arguments$offset <- column_or_values(offset, data, "offset")
  needed <- needed_roles(explainer, roles, split_arguments(arguments, data))
  carried <- as_role_values(data, needed)
  explainer$data <- without_columns(explainer$data, roles$aside)
  if (length(roles$aside) > 0) {
    explainer$aside <- lapply(stats::setNames(nm = roles$aside), get_column, data = data)
  }
  task <- new_task(explainer, positive = positive, dots = c(arguments, carried), needs_y = FALSE)
  scored <- without_rows(task, missing_targets(task$y))
  predictor <- local_predictor(scored, function(type) list(), "auto", 1, is_thorough = TRUE)
  layout <- predictor$layout
  check_orientation(layout, predictor$probe, scored)
  explainer[c("data", "y", "weights")] <- list(
    with_row_values(task$data, NULL),
    task$y,
    task$weights
  )
  explainer$model_info$type <- layout$type
  is_normalised <- !layout$gives_labels && layout$scale != "free"
  if (is_normalised && layout$scale == "class") {
    explainer$classes <- layout$classes
    codes <- if (!is.null(task$y)) class_codes(task$y, layout$values)
    if (length(layout$classes) == 2) {
      explainer[c("y", "y_values")] <- list(codes, layout$y_values)
    } else if (!is.null(codes)) {
      explainer$y <- factor(codes, seq_along(layout$classes) - 1, layout$classes)
    }
  }
  explainer$positive <- layout$positive
  explainer <- with_scaled_target(explainer, scored, predictor)
  offset_column <- name_offset_column(offset, task$data)
  adds_offset <- !is.null(offset_column) && !offset_column %in% colnames(task$data)
  if (adds_offset) {
    # DALEX's functions hand the predict function nothing but rows of the data.
    explainer$data <- with_column(explainer$data, offset_column, row_values(task$data)$offset)
  }
  explainer$data <- with_role_columns(explainer$data, carried)
  explainer[c("predict_function", "residual_function")] <- explainer_functions(
    task$model_call,
    if (is_normalised) layout,
    data = if (!all(is_role_value(row_values(task$data)))) task$data,
    offset_column = offset_column,
    adds_offset = adds_offset,
    role_columns = if (length(needed) > 0) needed,
    strings = task$strings
  )
  explainer
}

# An explainer whose target is on its model's scale, as DALEX's functions need it.
with_scaled_target <- function(explainer, task, predictor) {
  # The methods that need a target report one that cannot be transformed.
  task <- tryCatch(
    with_matching_scale(task, predictor, list()),
    modelparts_error_target = function(error) task
  )
  if (!is.null(task$scale)) {
    y <- replace(as.double(explainer$y), task$rows, task$y)
    explainer[c("y", "scaled")] <- list(y, list(y = y, given = explainer$y))
  }
  explainer
}

# The column in which an explainer holds its offset, or `NULL`.
name_offset_column <- function(offset, data) {
  if (rlang::is_string(offset)) {
    offset
  } else if (is.vector(row_values(data)$offset)) {
    utils::tail(make.unique(c(colnames(data), ".offset")), 1)
  }
}

# Whether `type` names a task, and is not meant for the model's `predict()`.
is_task_type <- function(type) {
  is_near <- !rlang::is_string(type) || any(utils::adist(type, task_types, ignore.case = TRUE) <= 3)
  is_near && nzchar(check_choice(type, task_types))
}

# Stop if the predictions' class is unknown, and the data speak plainly against the one assumed.
check_orientation <- function(layout, probe, task) {
  if (is.null(layout$doubt) || is.null(layout$positive) || is.null(task$y)) {
    return()
  }
  is_known <- !is.na(probe$predicted[, 1])
  is_positive <- class_codes(task$y[probe$rows[is_known]], layout$values) == 1
  counts <- as.double(c(sum(is_positive), sum(!is_positive)))
  auc <- (mean(rank(probe$predicted[is_known, 1])[is_positive]) - (counts[1] + 1) / 2) / counts[2]
  if (isTRUE(0.5 - auc > max(3.3 * sqrt((sum(counts) + 1) / (12 * prod(counts))), 0.05))) {
    fail_direction(layout)
  }
}

#' @export
print.modelparts_explainer <- function(x, ...) {
  writeLines(c(
    paste("Explainer for", x$label),
    paste0("Task: ", x$model_info$type, positive_text(x$positive)),
    paste0(
      "Data: ",
      counted(nrow(x$data)),
      " rows, ",
      counted(ncol(without_carried(x$data, settings_of(x$predict_function)))),
      " columns",
      if (!is.null(x$weights)) ", weighted"
    )
  ))
  invisible(x)
}

#' @export
predict.modelparts_explainer <- function(object, newdata = object$data, ...) {
  object$predict_function(object$model, newdata, ...)
}
