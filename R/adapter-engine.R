# The `engine` of an adapter says how the engine reads the fit. It is a list:
#
# * `classes`: the whole class vectors that are read, each pasted into a string. A subclass may
#   predict otherwise.
# * `read`: a `function(fit, newdata, arguments, threads)` that gives a reading (see `reading.R`)
#   of the call `predict(fit, newdata, <arguments>)`.
# * `own_call`: if the adapter's `predict` does no more than one such call, a `function(data)` that
#   gives its `newdata` and `arguments`. The fit is then simply read.
# * `is_stated`: whether it is from `engine_trees()` or `engine_terms()`. It then describes the
#   adapter's `predict` itself, with the `link` that it ends in. `trial_size`: the rows to check.
# * `honoured`, `ignored`: the arguments that `read` gets, and those that change no prediction.
# * `member`: for a fit with a `$predict()` of its own, a function to `translate` a list of that
#   one's arguments into those of `predict()`, and a function that can `predict` through it.
# * `cut`: a `function(call, trees)` that gives the `fit` and the `arguments` for just some trees,
#   if `predict()` takes long to set a large model up.
# * `finish`: a `function(values, offset)` that the adapter applies to what `predict()` gives.
#   `is_reworked`: whether it does more than that.
# * `draw`: a `function(arguments)` that takes from R's generator what `predict()` takes.
# * `draw_for`: a `function(values)` that takes those further draws that depend on the predictions,
#   given the matrix of the numbers that `predict()` returns.
# * `plain_call`: a function that turns any list of a `fit` and its `arguments` into one that `read`
#   understands, for measures that do not depend on the call.
# * `gains`: a function of a reading that gives each feature's gain.
# * `bags`: a forest's in-bag `counts`, and what it `predicted` out of bag.
# * `to_worker`, `on_worker`: a `function(model)` that makes it fit to travel, and a
#   `function(model, threads)` that restores it.
new_engine <- function(
  classes,
  read,
  own_call = NULL,
  is_stated = FALSE,
  link = NULL,
  trial_size = 40,
  honoured = NULL,
  ignored = NULL,
  member = NULL,
  cut = NULL,
  finish = NULL,
  is_reworked = FALSE,
  draw = NULL,
  draw_for = NULL,
  plain_call = identity,
  gains = NULL,
  bags = NULL,
  to_worker = identity,
  on_worker = NULL
) {
  structure(as.list(environment()), class = "modelparts_engine")
}

without_arguments <- function(call) list(fit = call$fit, arguments = list())

is_readable <- function(adapter) !is.null(adapter[["engine"]])

# Whether the engine answers `fit$<name>()`.
has_read_member <- function(adapter, name) name == "predict" && !is.null(adapter$engine$member)

# Whether a model is a readable fit, or a framework that can take stand-ins.
is_known_model <- function(adapter) is_readable(adapter) || !is.null(adapter$framework$swap)

# Whether a model is a readable fit, or a framework that acts row by row around one.
is_rowwise <- function(adapter, data) {
  ask <- adapter$framework$is_rowwise
  if (is.null(ask)) is_readable(adapter) && !adapter$engine$is_reworked else ask(data)
}

# A model with a further class of ours before those of its package, so that `predict()` does more.
with_inner_class <- function(model, class) {
  `class<-`(model, append(class(model), class, inherits(model, "modelparts_stand_in")))
}

without_class <- function(model, class) `class<-`(model, class(model)[class(model) != class])

# The generic that reaches a fit's `predict()` method. That of an S4 method is its package's.
predict_generic <- function(fit, adapter) {
  package <- adapter[["package"]][1]
  is_s4 <- isS4(fit) && !is.null(package) && "predict" %in% getNamespaceExports(package)
  if (is_s4) getExportedValue(package, "predict") else stats::predict
}

# A fit's `predict()` method, with all its arguments.
predict_method <- function(fit, adapter) {
  generic <- predict_generic(fit, adapter)
  if (isS4(generic)) {
    methods::unRematchDefinition(methods::selectMethod(generic, class(fit)))
  } else {
    find_method("predict", fit, "stats")
  }
}
