# A stand-in is a copy of a fit with one more class. Its predict() returns what the real method
# would, but from the engine. A call that it does not understand goes to the real method.
#
# The stand-ins of one predictor share an interceptor, which is an environment:
#
# * `threads`: a count.
# * `is_known_code`: whether we have read the outer code. Any other may tell predictions apart by
#   their last bits, and reaches its stand-ins through gates.
# * `swapped`: the models that have passed a gate. `only`: if set, the one model that gates swap.
# * `described`: the models that have been met, each with its `adapter`.
# * `known`: for each kind of call so far, its `key` and its `reading` or the `reason` for none.
# * `packed`: the latest objects that the outer code has packed rows into, as an `xgb.DMatrix`.
# * `n_fits`: how many fits have a stand-in.
# * `answers`, `reason`, `fault`: what the latest call of the outer code did. See `intercept()`.
# * `asked`: its calls of `predict()`. Each has a `model`, its `data`, and any `inner` calls.
# * `block_rows`: if the rows are blocks that differ from the first in few columns, a block's size.
# * `mode`: `"answer"`; `"capture"`, to leave the outer code with the features; `"inspect"`, to
#   do so whatever kind of prediction is asked for; or `"watch"`, to leave all to the real method.
# * `n_earlier`: the calls to answer before one is captured.
# * `dictated`: if set, the numbers with which to answer each call.

new_interceptor <- function(threads, is_known_code = TRUE, model_call = NULL) {
  fields <- list(
    threads = threads,
    is_known_code = is_known_code,
    described = if (!is.null(model_call$adapter)) list(model_call[c("model", "adapter")]),
    known = list(),
    n_fits = 0
  )
  list2env(fields, parent = emptyenv())
}

# An object's adapter, which is made when the object is first met.
adapter_at <- function(interceptor, model) {
  entry <- Find(function(entry) identical(entry$model, model), interceptor$described)
  if (is.null(entry) && has_adapter(model)) {
    entry <- list(model = model, adapter = adapter_if_any(model))
    # Code that fits a model in every call would fill the memory.
    interceptor$described <- utils::head(c(interceptor$described, list(entry)), 400)
  }
  entry$adapter
}

# Free the engine's models.
clear_interceptor <- function(interceptor) {
  for (entry in interceptor$known) {
    release_handle(entry$reading$handle)
  }
}

stand_in <- function(fit, interceptor) {
  interceptor$n_fits <- interceptor$n_fits + 1
  if (isS4(fit)) {
    attr(fit, "modelparts") <- list(interceptor = interceptor, class = class(fit))
    return(`attr<-`(fit, "class", stand_in_class(fit, adapter_at(interceptor, fit))))
  }
  # An environment's class is shared by all that refer to it.
  copy <- if (is.environment(fit)) `class<-`(rlang::env_clone(fit), class(fit)) else fit
  attr(copy, "modelparts") <- list(
    interceptor = interceptor,
    original = if (is.environment(fit)) fit
  )
  `class<-`(copy, c("modelparts_stand_in", class(fit)))
}

# Holds the S4 classes and methods of stand-ins. They are made on first use, since the packages
# that they extend are optional.
s4_definitions <- new.env()

# The name of a subclass of an S4 fit's class, whose `predict()` is that of a stand-in.
stand_in_class <- function(fit, adapter) {
  name <- paste0("modelparts_", class(fit))
  generic <- predict_generic(fit, adapter)
  if (is.null(s4_definitions[[name]])) {
    methods::setPackageName("modelparts", s4_definitions)
    methods::setClass(name, contains = class(fit), where = s4_definitions)
    if (isS4(generic)) {
      methods::setMethod(generic, name, predict.modelparts_stand_in, where = s4_definitions)
    } else {
      registerS3method("predict", name, predict.modelparts_stand_in, asNamespace("stats"))
    }
    s4_definitions[[name]] <- structure(name, package = "modelparts")
  }
  s4_definitions[[name]]
}

# The fit that a stand-in stands for, with any change that the outer code has made to it.
real_fit <- function(object) {
  if (isS4(object)) {
    class <- attr(object, "modelparts")$class
    return(`attr<-`(`attr<-`(object, "modelparts", NULL), "class", class))
  }
  attr(object, "modelparts")$original %||%
    without_class(`attr<-`(object, "modelparts", NULL), "modelparts_stand_in")
}

# Run outer code that holds stand-ins. Afterwards the interceptor has the engine's `answers`, and
# the `reason` for any call that it left to the real method.
# Gives the code's value or, in a mode that captures, a list of the captured call's `reading`,
# `columns` and `features`. That is `NULL` if no stand-in was asked.
intercept <- function(interceptor, code, mode = "answer", block_rows = 0, n_earlier = 0) {
  interceptor$n_earlier <- n_earlier
  list2env(
    list(mode = mode, block_rows = block_rows, answers = list(), reason = NULL, fault = NULL),
    interceptor
  )
  interceptor$asked <- interceptor$packed <- list()
  # Outer code may catch errors, but must not hide a corrupt model or a fault of a reader.
  raise <- function(...) if (!is.null(interceptor$fault)) stop(interceptor$fault)
  value <- withRestarts(modelparts_capture = identity, {
    value <- withCallingHandlers(code, error = raise)
    if (mode == "answer") value
  })
  raise()
  value
}

#' @export
predict.modelparts_stand_in <- function(object, ...) {
  interceptor <- attr(object, "modelparts")$interceptor
  fit <- real_fit(object)
  given <- list(...)
  at <- Position(function(argument) inherits(argument, "xgb.DMatrix"), given)
  rows <- if (!is.na(at)) dmatrix_rows(given[[at]], interceptor)
  answer <- if (is.null(rows)) {
    answer_predict(interceptor, fit, given)
  } else {
    packed <- function(model, newdata, ...) stats::predict(model, as_dmatrix(newdata), ...)
    answer_predict(interceptor, fit, replace(given, at, list(rows)), list(packed = packed))
  }
  answer %||% predict_generic(fit, adapter_at(interceptor, fit))(fit, ...)
}

# The engine's answer to `predict(fit, <given>)`, or `NULL` to leave it to the fit.
# `way`: if the outer code asks in another way, a list of one `function(model, newdata, ...)` that
#   does so, under a name for that way. The answer has its form.
answer_predict <- function(interceptor, fit, given, way = NULL) {
  adapter <- adapter_at(interceptor, fit)
  understand <- function() understand_call(fit, given, adapter, interceptor$mode == "inspect", way)
  try_answer(interceptor, fit, Find(is_container, given), understand)
}

# A fit's own `$predict()`, which the engine answers.
intercepted_member <- function(fit, interceptor) {
  member <- adapter_at(interceptor, fit)$engine$member
  function(...) {
    given <- matched_arguments(fit$predict, list(...))
    answer_predict(interceptor, fit, member$translate(given), list(member = member$predict)) %||%
      fit$predict(...)
  }
}

# An adapter's `predict` that the engine answers, with no call of the fit's method in between.
simply_read <- function(adapter, fit, interceptor) {
  force(fit)
  ask <- function(call, rows) as_plain_answer(adapter$predict(call$fit, rows))
  function(model, newdata, ...) {
    if (...length() > 0) {
      return(adapter$predict(model, newdata, ...))
    }
    call <- c(adapter$engine$own_call(newdata), list(fit = fit, adapter = adapter, ask = ask))
    understand <- function() {
      check_own_method(fit, adapter)
      call
    }
    try_answer(interceptor, fit, call$newdata, understand) %||% adapter$predict(fit, newdata)
  }
}

as_plain_answer <- function(answer) {
  answer <- if (is.data.frame(answer)) as.matrix(answer) else answer
  if (is.matrix(answer)) `rownames<-`(answer, NULL) else unname(answer)
}

# The engine's answer to the call that `understand()` gives, or `NULL` to leave it to the fit.
try_answer <- function(interceptor, fit, data, understand) {
  n_answers <- length(interceptor$answers)
  answer <- tryCatch(
    if (interceptor$mode != "watch") answer_call(interceptor, understand()),
    modelparts_unreadable = function(error) {
      interceptor$reason <- conditionMessage(error)
      if (interceptor$mode != "answer") invokeRestart("modelparts_capture", NULL)
    },
    error = function(error) stop(interceptor$fault <- error)
  )
  seen <- if (length(interceptor$answers) > n_answers) interceptor$answers[[n_answers + 1]]
  note_call(interceptor, fit, data, seen[c("reading", "values")])
  answer
}

note_call <- function(interceptor, model, data, more = NULL) {
  if (interceptor$block_rows == 0) {
    interceptor$asked <- c(interceptor$asked, list(c(list(model = model, data = data), more)))
  }
}

# What `predict()` would return, or `NULL` if that is best left to it.
answer_call <- function(interceptor, call) {
  engine <- call$adapter$engine
  reading <- reading_for(interceptor, call)
  newdata <- call$newdata
  seen <- list(reading = reading, columns = colnames(newdata), features = reading$encode(newdata))
  n_answers <- length(interceptor$answers)
  if (interceptor$mode != "answer" && n_answers >= interceptor$n_earlier) {
    invokeRestart("modelparts_capture", seen)
  }
  # For one row, packages drop dimensions in ways of their own.
  if (nrow(newdata) == 1) {
    return(NULL)
  }
  values <- interceptor$dictated[[n_answers + 1]] %||%
    predict_reading(
      reading,
      newdata,
      interceptor$threads,
      interceptor$block_rows,
      seen$features
    )
  is_exact <- reading$family == "trees" || reading$tolerance == 0
  if (!interceptor$is_known_code && interceptor$block_rows > 0 && !is_exact) {
    values <- with_real_bits(values, reading, call, interceptor$block_rows)
  }
  # Only the few rows of a probe are looked at again.
  answer <- if (interceptor$block_rows == 0) {
    c(seen, list(data = newdata, values = values))
  } else {
    list()
  }
  interceptor$answers <- c(interceptor$answers, list(answer))
  if (!is.null(engine$draw)) {
    engine$draw(call$given)
  }
  if (!is.null(engine$draw_for)) {
    engine$draw_for(values)
  }
  present_values(values, reading, newdata)
}

# Match a call's arguments to those of the fit's method, or signal `unreadable()`.
# `given`: a list: the other arguments of `predict()`.
# Gives a list: the `fit`, its `adapter`, the `newdata`, the `arguments` for the reader, all that
# are `given`, a function to `ask` the real method about other rows, and the name of any `way`.
understand_call <- function(fit, given, adapter, is_lenient, way = NULL) {
  engine <- adapter$engine
  check_own_method(fit, adapter)
  method <- predict_method(fit, adapter)
  given <- matched_arguments(method, c(list(NULL), given))[-1] %||%
    unreadable("predict() cannot take its arguments")
  defaults <- formals(method)
  newdata <- given[[names(defaults)[2]]]
  if (!is_container(newdata) || nrow(newdata) == 0) {
    unreadable("predict() is given an object of class ", quoted(class(newdata)[1]), " as its data")
  }
  others <- names(given)[
    !names(given) %in% c(names(defaults)[2], engine$honoured, engine$ignored)
  ]
  is_default <- function(name) {
    name %in% names(defaults) && identical(given[[name]], defaults[[name]])
  }
  others <- Filter(Negate(is_default), others)
  if (length(others) > 0 && !is_lenient) {
    unreadable("predict() is called with the argument ", quoted(others[1]))
  }
  call <- list(fit = fit, arguments = given[names(given) %in% engine$honoured])
  if (is_lenient) {
    call <- engine$plain_call(call)
  }
  quiet <- Filter(Negate(is.null), given[names(given) %in% c("num.threads", "verbose")])
  predict <- way[[1]] %||%
    function(model, newdata, ...) predict_generic(model, adapter)(model, newdata, ...)
  ask <- function(call, rows) call_predict(predict, call$fit, rows, c(call$arguments, quiet))
  c(call, list(adapter = adapter, newdata = newdata, given = given, ask = ask, way = names(way)))
}

# We have read the source of a package's own method, and of no other.
check_own_method <- function(fit, adapter) {
  home <- if (is_readable(adapter)) home_package(predict_method(fit, adapter))
  if (!isTRUE(adapter$engine$is_stated) && !any(home %in% c(adapter[["package"]], "modelparts"))) {
    unreadable("its predict() method is not its package's own")
  }
}

# The checked reading for a call, which is made when the first of its kind comes.
reading_for <- function(interceptor, call) {
  # A fit that nothing has changed shares its memory with the known one, and compares at once.
  key <- list(
    call$arguments,
    call$way,
    class(call$newdata),
    colnames(call$newdata),
    ncol(call$newdata),
    call$fit
  )
  entry <- Find(function(entry) identical(entry$key, key), interceptor$known)
  if (is.null(entry)) {
    if (length(interceptor$known) >= 10 * interceptor$n_fits) {
      unreadable("the model or its columns change from call to call")
    }
    check_parts(call$adapter)
    read <- function() blaming_model(call$fit, checked_reading(call, interceptor$threads))
    entry <- tryCatch(
      list(key = key, reading = without_draws(read())),
      modelparts_unreadable = function(error) list(key = key, reason = conditionMessage(error))
    )
    interceptor$known <- c(interceptor$known, list(entry))
  }
  entry$reading %||% unreadable(entry$reason)
}
