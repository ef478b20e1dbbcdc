#' Teach modelparts a kind of model
#'
#' [as_explainer()] calls this generic to learn what a model predicts and how to ask it. Write a
#' method to support another class. The default method calls `predict(model, newdata)` and leaves
#' the task to be found from the target and the predictions.
#'
#' @param model A fitted model.
#' @param ... Not used.
#' @return A list with these elements, of which only `predict` is required:
#'
#' * `predict`: a `function(model, newdata, ...)` that predicts on the response scale. For a
#'   classifier it gives a matrix of probabilities with a column for each class or, with two
#'   classes, the probability of the second.
#' * `type`: `"regression"`, `"classification"` (two classes), `"multiclass"` or `"survival"`.
#' * `classes`: a character vector, if the model knows its classes.
#' * `columns`: the classes in the order of unnamed prediction columns, if that differs.
#' * `positive`: a string, if the positive class is not the second.
#' * `features`: a character vector, if the model takes a matrix and knows its columns.
#' * `prepare`: a `function(data)` that makes the data safe for this model, such as by putting
#'   factor levels in the order of training.
#' * `levels`, `numeric`: a named list of the levels that columns had in training, and the names of
#'   those that held numbers. By default they come from the model's `xlevels` and terms.
#' * `formula`: the model's formula, if `formula(model)` does not give it. Its left side shows a
#'   transformed outcome.
#' * `is_binomial`: `TRUE` if a target of two columns holds successes and failures.
#'   `success_column` is 2 if the failures come first.
#' * `decide`: a `function(model, newdata, ...)` that gives class labels, if the model's own rule
#'   can differ from taking the most probable class.
#' * `link`: if the predictions come from a linear predictor or a margin, a list of the link's
#'   `name`, the `linkfun` that takes them back there and, if `predict` can give it, the `type` that
#'   asks for it. [shap_values()] works on that scale.
#' * `risk`: a string that says what a survival model's score is.
#' * `gives_times`: `TRUE` if a survival model's `predict`, when it is given a `type`, is high for a
#'   late event. As a regression, it is asked for `type = "response"`.
#' * `offset`: a list of `link`, a `function(model, newdata, ...)` that gives the linear predictor
#'   without any offset, and `inverse`, the function from there to what `predict` gives. Its
#'   `argument` may name the argument in which the model's package takes an offset.
#' * `lacks_offset`: a `function(data)` that is `TRUE` if the model was fitted with an offset that
#'   `predict` does not find in the data.
#' * `curves`: a `function(model, newdata, times, ...)` that gives a matrix of survival
#'   probabilities, with a column for each time.
#' * `strata`: a `function(data)` that gives each row's stratum, if risks compare only within those.
#' * `record`: a `function(model)` that gives what the model keeps of its training rows, so that
#'   others are known to be held out: a list of their columns `x`, their numeric target `y` or their
#'   row `names`. By default they come from the model frame.
#' @export
#' @examples
#' model_adapter.smooth.spline <- function(model, ...) {
#'   list(predict = function(model, newdata, ...) predict(model, newdata[[1]])$y)
#' }
#' model_adapter(glm(am ~ wt, binomial, mtcars))$type
model_adapter <- function(model, ...) {
  survive_fork()
  UseMethod("model_adapter")
}

# Predict as a model's adapter says.
predict_by_adapter <- function(model, newdata, ...) {
  ask_adapter(adapter_of(model), model, newdata, ...)
}

ask_adapter <- function(adapter, model, newdata, ...) {
  newdata <- (adapter[["prepare"]] %||% identity)(newdata)
  if (is.null(adapter[["offset"]]) || !"offset" %in% ...names()) {
    return(adapter$predict(model, newdata, ...))
  }
  with_offset <- function(..., offset, type = NULL) {
    link <- adapter$offset$link(model, newdata, ...)
    if (NCOL(offset) != NCOL(link) && any(offset != 0)) {
      fail(
        "offset",
        "{.arg offset} has {NCOL(offset)} column{?s}, but the linear predictor has {NCOL(link)}."
      )
    }
    offset_inverse(adapter, type)(link + offset)
  }
  with_offset(...)
}

# The function from the linear predictor to the type of prediction that was asked for.
offset_inverse <- function(adapter, type) {
  inverse <- adapter$offset$inverse
  if (is.null(type)) {
    inverse
  } else if (isTRUE(adapter$gives_times)) {
    function(link) inverse(link, type)
  } else if (identical(type, adapter[["link"]]$type)) {
    identity
  } else {
    inverse
  }
}

# A model's own decisions, as probabilities of 0 and 1.
# `.classes`: the class of each column to give, which has its name.
decide_by_adapter <- function(model, newdata, ..., .classes) {
  adapter <- adapter_of(model)
  labels <- adapter$decide(model, (adapter[["prepare"]] %||% identity)(newdata), ...)
  1 * outer(as.character(labels), .classes, `==`)
}

# A model's survival probabilities.
curves_by_adapter <- function(model, newdata, times, ...) {
  adapter <- adapter_of(model)
  adapter$curves(model, (adapter[["prepare"]] %||% identity)(newdata), times, ...)
}

# A model's adapter, with the package that predicts from it loaded.
adapter_of <- function(model) {
  survive_fork()
  for (package in model_support(model)$package) {
    if (!isNamespaceLoaded(package)) {
      rlang::check_installed(package, "to predict from this model.")
      loadNamespace(package)
    }
  }
  is_ours <- home_package(find_method("model_adapter", model, "modelparts")) == "modelparts"
  adapter <- if (is_ours) with_intact_model(model, model_adapter(model)) else model_adapter(model)
  if (!is.list(adapter) || !is.function(adapter$predict)) {
    fail("model", "{.fn model_adapter} must return a list whose {.field predict} is a function.")
  }
  adapter
}

# An adapter for a classifier or, without classes, for a regression.
new_adapter <- function(predict, classes = NULL, ...) {
  type <- c("regression", "classification", "multiclass")[findInterval(length(classes), 2:3) + 1]
  classes <- if (length(classes) > 1) as.character(classes)
  utils::modifyList(list(predict = predict, type = type, classes = classes), list(...))
}

#' @export
model_adapter.default <- function(model, ...) {
  predict <- function(model, newdata, ...) {
    generic <- if (isS4(model)) methods::getGeneric("predict", mustFind = FALSE)
    newdata <- if (is.data.frame(newdata)) as_model_frame(newdata) else newdata
    (generic %||% stats::predict)(model, newdata, ...)
  }
  list(predict = predict, guessed = TRUE)
}

#' @export
model_adapter.function <- function(model, ...) {
  list(predict = function(model, newdata, ...) model(newdata, ...))
}

# What a framework's adapter takes over from that of the fit inside.
# Gives that adapter, with whether the fit `has_own_rule` for its labels.
inner_adapter <- function(fit) {
  # It only helps, and may fail on a fit that the framework has trimmed.
  adapter <- try_or(adapter_of(fit), list(guessed = TRUE))
  c(adapter, has_own_rule = isTRUE(adapter$guessed) || !is.null(adapter$decide))
}
