#' Teach modelparts a kind of model
#'
#' [as_explainer()] calls this generic to learn what a model predicts and how to ask it. Write a
#' method to support another class, as `vignette("extending")` shows. The default method calls
#' `predict(model, newdata)` and leaves the task to be found from the target and the predictions.
#'
#' A method returns a list of the fields below. Only `predict` is required, and `NULL` means that a
#' fact is unknown. A field with another name or of the wrong type is an error. The models that
#' modelparts knows are described in the same way.
#'
#' @section What the model predicts:
#' * `predict`: a `function(model, newdata, ...)` that predicts on the response scale. For a
#'   classifier it gives a matrix of probabilities with a column for each class or, with two
#'   classes, the probability of the second. `newdata` has all the explainer's columns, and may be a
#'   matrix: pick columns by name.
#' * `engine`: from [engine_trees()] or [engine_terms()], for speed and exact Shapley values.
#' * `type`: `"regression"`, `"classification"` (two classes), `"multiclass"` or `"survival"`.
#' * `classes`: a character vector, if the model knows its classes.
#' * `columns`: the classes in the order of unnamed prediction columns, if that differs.
#' * `positive`: a string, if the positive class is not the second.
#' * `decide`: a `function(model, newdata, ...)` that gives class labels, if the model's own rule
#'   can differ from taking the most probable class.
#' * `is_binomial`: `TRUE` if a target of two columns holds successes and failures.
#'   `success_column` is 2 if the failures come first.
#' * `link`: if the predictions come from a linear predictor or a margin, a list of the link's
#'   `name`, the `linkfun` that takes them back there and, if `predict` can give it, the `type` that
#'   asks for it. `is_negated` is `TRUE` if that gives minus the margin. [stats::make.link()]
#'   gives such a list. [shap_values()] works on this scale.
#' * `formula`: the model's formula, if `formula(model)` does not give it. Its left side shows a
#'   transformed outcome.
#' * `outcome`: for an outcome that is transformed outside a formula, a list of its `column`, the
#'   `name` of the result, and the `transform`, a `function(y, data)`.
#' * `guessed`: `TRUE` if nothing is known of the model but that `predict()` may work.
#'
#' @section What data it takes:
#' * `features`: a character vector, if the model takes a matrix and knows its columns.
#' * `prepare`: a `function(data)` that makes the data safe for this model, such as by putting
#'   factor levels in the order of training. It gets rows that it has already prepared, and must
#'   leave those as they are. Make new features in `predict`.
#' * `levels`, `numeric`: a named list of the levels that columns had in training, and the names of
#'   those that held numbers. By default they come from the model's `xlevels` and terms.
#' * `training_rows`: for a model that codes strings by their sorted place in the training data, a
#'   `function(data, y)` that gives those data if it can tell them, and else `NULL`.
#' * `offset`: a list of `link`, a `function(model, newdata, ...)` that gives the linear predictor
#'   without any offset, and `inverse`, the function from there to what `predict` gives. Its
#'   `argument` may name the argument in which the model's package takes an offset.
#' * `lacks_offset`: a `function(data)` that is `TRUE` if the model was fitted with an offset that
#'   `predict` does not find in the data.
#' * `record`: a `function(model)` that gives what the model keeps of its training rows, so that
#'   others are known to be held out: a list of their columns `x`, their numeric target `y` or their
#'   row `names`. By default they come from the model frame.
#'
#' @section Survival models:
#' * `risk`: a string that says what the model's score is.
#' * `gives_times`: `TRUE` if `predict`, when it is given a `type`, is high for a late event. As a
#'   regression, it is asked for `type = "response"`.
#' * `curves`: a `function(model, newdata, times, ...)` that gives a matrix of survival
#'   probabilities, with a column for each time.
#' * `matches_curves`: a `function(model, rows, times, curves)` that is `FALSE` if those are not the
#'   package's own.
#' * `strata`: a `function(data)` that gives each row's stratum, if risks compare only within those.
#'
#' @section Its package:
#' * `package`: the names of the packages to load. A model that is read from a file loads none.
#' * `damage`: a string that names a part which this fit has lost. It is then refused as damaged.
#' * `on_error`: a function of an error from the user's own predict function, which may add advice.
#' * `dalex`: the faults of DALEX's predict function for this model. It `"fails"`, gives the label
#'   with the most `"votes"`, or `"ignores_column"` in `predict_function_target_column`.
#'   `"gives_numbers"` says that it never turns labels into codes.
#'
#' These flags tell a framework about the fit inside it:
#'
#' * `lacks_probabilities`: it was fitted to give labels only.
#' * `has_negative_shares`: its probabilities can be negative beyond rounding.
#' * `needs_complete_rows`: it fails on a row with a missing value.
#' * `needs_recoding`: the data must go through its `prepare`.
#'
#' @section Frameworks:
#' For a model that wraps a fit, as a workflow does, `framework` is a list:
#'
#' * `class`: a string, the class of the wrapper. This one is required.
#' * `swap`: a `function(model, swap)` that gives a copy with `swap()` applied to the inner fit.
#' * `is_rowwise`: a `function(data)`. It is `TRUE` if each column that the fit gets is made row by
#'   row, from one column of the data or from the `mixed_columns`, and the wrapper does no more with
#'   the fit's predictions than to pick some or take them from 1.
#' * `mixed_columns`: a `function(data)` that names the columns which are combined.
#' * `keeps_names`: `TRUE` if the columns that the fit gets keep their names.
#' * `draws_on_ties`: `TRUE` if the wrapper's predictions take a random number for each tie.
#' * `roles`: a `function(data)` that gives a list of column names: the `outcome`, the `predictors`,
#'   those set `aside`, those of them `required` or `used`, the `weights` and the `cluster`.
#' * `refitting`: a `function(columns)` that gives a list with the function that can `fit` the
#'   wrapper anew, and the `packages` and `code` that a worker needs for it.
#'
#' @param model A fitted model.
#' @param ... Not used.
#' @return A named list of the fields above.
#' @export
#' @examples
#' # A spline keeps no name, so this is for fits on the column `wt`.
#' model_adapter.smooth.spline <- function(model, ...) {
#'   list(predict = function(model, newdata, ...) predict(model, newdata[, "wt"])$y)
#' }
#' model_adapter(glm(am ~ wt, binomial, mtcars))$type
model_adapter <- function(model, ...) {
  survive_fork()
  UseMethod("model_adapter")
}

#' @export
model_adapter.default <- function(model, ...) {
  # A gate finds the generic by this name.
  predict <- (if (isS4(model)) methods::getGeneric("predict", mustFind = FALSE)) %||% stats::predict
  ask <- function(model, newdata, ...) {
    newdata <- if (is.data.frame(newdata)) as_model_frame(newdata) else newdata
    predict(model, newdata, ...)
  }
  list(predict = ask, guessed = TRUE)
}

#' @export
model_adapter.function <- function(model, ...) {
  list(predict = function(model, newdata, ...) model(newdata, ...))
}
