# What we know of a model's package, beside how it predicts. Each `model-<package>.R` and
# `framework-<package>.R` has a method.
# Gives a list with any of these elements.
#
# * `package`: a string. A model read from a file does not load its package.
# * `record`: a `function(model)` that gives what it keeps of its training rows. See `training.R`.
# * `parts`: a character vector. The elements, as in `"forest$ncat"`, without which `predict()`
#   would hang or be wrong, and not fail.
# * `matches_curves`: a `function(model, rows, times, curves)`. Whether survival curves that the
#   adapter has rebuilt are the package's own.
# * `on_error`: a function of an error from the user's own predict function, which may add advice.
# * `lacks_probabilities`: a flag. Whether a classifier was fitted to give labels only.
#
# For a fit that the engine reads:
#
# * `classes`: the whole class vectors that are read, each pasted into a string. A subclass may
#   predict otherwise.
# * `read`: a `function(fit, newdata, arguments, threads)` that gives a reading (see `reading.R`)
#   of the call `predict(fit, newdata, <arguments>)`.
# * `honoured`, `ignored`: the arguments that `read` gets, and those that change no prediction.
# * `draw`: a `function(arguments)` that takes from R's generator what `predict()` takes.
# * `draw_for`: a `function(values)` that takes those further draws that depend on the predictions,
#   given the matrix of the numbers that `predict()` returns.
# * `plain_call`: a `function(call)` that turns any list of a `fit` and its `arguments` into one
#   that `read` understands, for measures that do not depend on the call.
# * `gains`: a function of a reading that gives each feature's gain.
# * `bags`: a forest's in-bag `counts`, and what it `predicted` out of bag.
# * `recode`: a `prepare` function for data that a framework hands to the fit.
# * `needs_complete_rows`: a flag.
# * `has_negative_shares`: a flag. Whether its probabilities can be negative beyond rounding.
# * `to_worker`, `on_worker`: a `function(model)` that makes it fit to travel, and a
#   `function(model, threads)` that restores it.
#
# For a framework:
#
# * `swap`: a `function(model, swap)` that gives a copy with `swap()` applied to the inner fit.
# * `is_rowwise`: a `function(model, data)`. Whether each column that the inner fit gets is made
#   row by row from one column of the data or from the `mixed_columns`, and its predictions are at
#   most picked or complemented.
# * `mixed_columns`: a `function(data)` that gives their names.
# * `keeps_names`: a flag. Whether the columns that the fit gets keep their names.
# * `draws_on_ties`: a flag. Whether its own predictions take a random number for each tie.
# * `roles`: a `function(model, data)` that gives the columns' roles. See `task-roles.R`.
# * `refitting`: a `function(model, columns)` that says how to fit it anew. See `refit-fit.R`.
#
# `dalex.R` describes the elements that begin with `dalex_`.
model_support <- function(model) {
  dispatch <- function(model) UseMethod("model_support")
  blaming_model(model, dispatch(model))
}

#' @export
model_support.default <- function(model) list()

# Check a fit's `parts`, and then run code of ours that takes it apart.
with_intact_model <- function(model, code) {
  for (part in model_support(model)[["parts"]]) {
    found <- Reduce(.subset2, strsplit(part, "$", fixed = TRUE)[[1]], model)
    check_intact(!is.null(found), paste("it lacks", quoted(part)))
  }
  blaming_model(model, code)
}

# Run code that can only fail if a fit lacks what its package puts there.
blaming_model <- function(model, code) {
  blame <- function(error) {
    stop_if_exhausted(error)
    fail(
      "model",
      parent = error,
      c(
        "This {.cls {class(model)[1]}} lacks a part, or has one of an unknown form.",
        i = "It may have been trimmed, or saved by another version of its package. Fit it again, or
             load it from an intact file."
      )
    )
  }
  withCallingHandlers(code, simpleError = blame, subscriptOutOfBoundsError = blame)
}

# Whether the engine reads fits of this very class.
is_readable <- function(model) {
  is.object(model) && paste(class(model), collapse = " ") %in% model_support(model)$classes
}

# Whether a model is a readable fit, or a framework that acts row by row around one.
is_rowwise <- function(model, data) {
  ask <- model_support(model)$is_rowwise
  if (is.null(ask)) is_readable(model) else ask(model, data)
}

# A model with a further class of ours before those of its package, so that `predict()` does more.
with_inner_class <- function(model, class) {
  `class<-`(model, append(class(model), class, inherits(model, "modelparts_stand_in")))
}

without_class <- function(model, class) `class<-`(model, class(model)[class(model) != class])

# The generic that reaches a fit's `predict()` method. That of an S4 method is its package's.
predict_generic <- function(fit) {
  is_s4 <- isS4(fit) && "predict" %in% getNamespaceExports(model_support(fit)$package)
  if (is_s4) getExportedValue(model_support(fit)$package, "predict") else stats::predict
}

# A fit's `predict()` method, with all its arguments.
predict_method <- function(fit) {
  if (isS4(predict_generic(fit))) {
    methods::unRematchDefinition(methods::selectMethod(predict_generic(fit), class(fit)))
  } else {
    find_method("predict", fit, "stats")
  }
}
