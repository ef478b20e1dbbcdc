# Putting stand-ins where only packages whose source we have read can see them.
#
# A stand-in has one more class than its fit, on which other code could branch. So such code keeps
# the real fit, and runs as a copy whose `predict()` is a gate. The gate makes the stand-in as the
# fit leaves that code. Nothing of the user's is changed.

# The model call to intercept, or `NULL` if it cannot reach a fit that the engine reads.
with_stand_ins <- function(model_call, interceptor) {
  model <- model_call$model
  if (interceptor$is_known_code || is_stated_call(model_call)) {
    return(with_known_code(model_call, interceptor))
  }
  predict <- model_call$predict
  method <- yhat_method(predict, model)
  is_adapter <- identical(predict, predict_by_adapter)
  if ((is_adapter || home_package(method) == "DALEX") && is_unread_fit(model_call$adapter)) {
    return(NULL)
  }
  copy <- model_call
  copy[c("model", "arguments")] <- lapply(copy[c("model", "arguments")], gated, interceptor)
  if (is_adapter && !is.function(model)) {
    # An adapter may hold the model's functions.
    copy$adapter <- if (identical(copy$model, model)) copy$adapter else adapter_of(copy$model)
    copy$adapter$predict <- gated(copy$adapter$predict, interceptor)
    return(copy)
  }
  copy$predict <- if (!is.null(method)) {
    new_gate(predict, "yhat", interceptor)
  } else if (identical(predict, stats::predict) || isS4(predict)) {
    new_gate(predict, "predict", interceptor)
  } else if (is_adapter) {
    predict
  } else {
    gated(predict, interceptor)
  }
  if (!identical(copy, model_call)) copy
}

with_known_code <- function(model_call, interceptor) {
  adapter <- model_call$adapter
  fit <- model_call$model
  is_bare <- identical(model_call$predict, predict_by_adapter) && !is.null(adapter$engine$own_call)
  if (is_bare) {
    model_call$adapter$predict <- simply_read(adapter, fit, interceptor)
  }
  # Another package's adapter is not shown a stand-in.
  if (is_stated_call(model_call)) {
    interceptor$n_fits <- 1
  } else {
    model_call$model <- swap_fits(fit, interceptor)
  }
  if (interceptor$n_fits > 0) model_call
}

is_unread_fit <- function(adapter) {
  !is.null(adapter[["package"]]) && is.null(adapter[["framework"]]) && !is_readable(adapter)
}

# A readable fit's stand-in, or a copy of a framework with stand-ins for the fits inside.
swap_fits <- function(model, interceptor) {
  adapter <- adapter_at(interceptor, model)
  if (!is.null(adapter$framework$swap)) {
    adapter$framework$swap(model, function(part) swap_fits(part, interceptor))
  } else if (is_readable(adapter)) {
    stand_in(model, interceptor)
  } else {
    model
  }
}

is_users_function <- function(object) {
  typeof(object) == "closure" && !isS4(object) && !isNamespace(environment(object))
}

# Copies a function, or a list that holds some, so that it reaches gates.
gated <- function(object, interceptor) {
  # Bounds the search through large or recursive objects.
  visits <- 0
  visit <- function(object, callers = list()) {
    visits <<- visits + 1
    deeper <- function(part) visit(part, c(callers, list(if (is.function(object)) object)))
    if (visits > 1e4 || length(callers) > 8) {
      NULL
    } else if (isS4(object)) {
      if (is_users_generic(object)) {
        gated_generic(object, interceptor)
      } else if (inherits(object, "refMethodDef")) {
        deeper(as_plain_function(object))
      }
    } else if (is_dmatrix_maker(object)) {
      noting_dmatrix_maker(interceptor)
    } else if (typeof(object) == "closure") {
      if (!any(vapply(callers, identical, NA, object))) gated_function(object, deeper, interceptor)
    } else if (
      typeof(object) == "list" &&
        !is.data.frame(object) &&
        !is_known_model(adapter_at(interceptor, object))
    ) {
      gated_list(object, deeper)
    }
  }
  visit(object) %||% object
}

# This and `gated_function()` give `NULL` if there is nothing to change.
gated_list <- function(object, visit) {
  parts <- unclass(object)
  copies <- lapply(parts, function(part) if (is.function(part) || is.list(part)) visit(part))
  if (any(lengths(copies) > 0)) {
    `class<-`(replace(parts, lengths(copies) > 0, copies[lengths(copies) > 0]), oldClass(object))
  }
}

gated_function <- function(f, visit, interceptor) {
  code <- c(as.list(formals(f)), list(body(f)))
  names <- setdiff(unlist(lapply(code, all.names)), c(names(formals(f)), "..."))
  is_users <- is_users_function(f)
  # do.call() may name the generic in a string.
  generics <- union(names[is_gate(names)], if ("do.call" %in% names) "predict")
  generics <- mget(generics, environment(f), "function", list(NULL), TRUE)
  generics <- Filter(function(found) isS4(found) || nzchar(home_package(found)), generics)
  others <- if (is_users) visible_objects(setdiff(names, names(generics)), environment(f))
  copies <- c(
    Filter(length, lapply(others, visit)),
    Map(new_gate, generics, names(generics), list(interceptor)),
    if (any(is_gate(names)) || is_users && "::" %in% names) {
      list("::" = gated_colons(`::`, interceptor), ":::" = gated_colons(`:::`, interceptor))
    }
  )
  members <- intersect(predicting_members, names)
  # A function that does not predict may leave that to any method of a wrapper.
  members <- if (length(members) == 0 && is_users) names else members
  code <- if ("$" %in% names && length(members) > 0) {
    with_gated_methods(body(f), members, interceptor)
  }
  is_rewritten <- !is.null(code) && !identical(code, body(f))
  if (is_rewritten) {
    body(f) <- code
  }
  if (length(copies) > 0 || is_rewritten) {
    `environment<-`(f, list2env(copies, parent = environment(f)))
  }
}

predicting_members <- c("predict", "predict_newdata")

# An S4 generic whose methods reach gates.
gated_generic <- function(generic, interceptor) {
  force(generic)
  function(...) {
    method <- selected_method(generic, ...)
    (if (is.null(method)) generic else gated(method, interceptor))(...)
  }
}

is_gate <- function(names) grepl("^(predict|yhat)($|\\.)", names)

# The values of some names, but for those of base R.
visible_objects <- function(names, env) {
  # An argument of the function's maker may be missing.
  values <- lapply(stats::setNames(nm = names), function(name) {
    if (!identical(try_or(get0(name, env)), baseenv()[[name]])) try_or(get0(name, env))
  })
  Filter(function(value) !home_package(value) %in% c("stats", "utils"), values)
}

gated_colons <- function(colons, interceptor) {
  function(package, name) {
    name <- as.character(substitute(name))
    found <- do.call(colons, list(as.character(substitute(package)), name))
    if (is_gate(name)) new_gate(found, name, interceptor) else gated(found, interceptor)
  }
}

# Code whose calls such as `model$predict(rows)` reach gates too.
with_gated_methods <- function(code, members, interceptor) {
  if (!is.call(code) || rlang::is_call(code, c("~", "quote"))) {
    return(code)
  }
  for (at in which(vapply(as.list(code), is.call, NA))) {
    code[[at]] <- with_gated_methods(code[[at]], members, interceptor)
  }
  head <- code[[1]]
  if (rlang::is_call(head, "$") && as.character(head[[3]]) %in% members) {
    method_of <- function(object, name) gated_member(object, name, interceptor)
    code[[1]] <- as.call(list(method_of, head[[2]], as.character(head[[3]])))
  }
  code
}

gated_member <- function(object, name, interceptor) {
  member_of <- function(object) do.call(`$`, list(object, name))
  adapter <- adapter_at(interceptor, object)
  if (is_known_model(adapter) && !name %in% predicting_members) {
    member_of(object)
  } else if (!is.null(adapter$framework$swap)) {
    member_of(swapped_once(object, interceptor))
  } else if (has_read_member(adapter, name)) {
    is_swapped <- inherits(swapped_once(object, interceptor), "modelparts_stand_in")
    if (is_swapped) intercepted_member(object, interceptor) else member_of(object)
  } else {
    gated(member_of(object), interceptor)
  }
}

# `real` is the generic `predict()` or `yhat()`, or one of their methods, under its `name`.
new_gate <- function(real, name, interceptor) {
  force(real)
  generic <- sub("\\..*", "", name)
  gate <- function(object, ...) {
    # Dispatch must find the methods that the caller sees.
    home <- new.env(parent = parent.frame())
    pass_on <- `environment<-`(function(.call, ...) .call(...), home)
    if (missing(object)) {
      return(pass_on(real, ...))
    }
    package <- if (generic == "yhat") "DALEX" else "stats"
    if (!isNamespaceLoaded(package)) {
      return(pass_on(real, object, ...))
    }
    method <- dispatched(generic, object, package, home)
    method <- lapply(method, function(found) attr(found, "real") %||% found)
    if (name != generic && !identical(unname(method), list(real))) {
      return(pass_on(real, object, ...))
    }
    model <- object
    adapter <- adapter_at(interceptor, model)
    is_read <- home_package(unlist(method)[[1]]) %in%
      c(adapter[["package"]], read_packages)
    is_read <- is_read || generic == "predict" && isTRUE(adapter$engine$is_stated)
    if (is_known_model(adapter) && (is_read || isS4(real) && isS4(object))) {
      object <- swapped_once(object, interceptor)
      real <- if (name == generic) real else getExportedValue(package, generic)
    } else {
      list2env(lapply(method, gated, interceptor), home)
      real <- if (isS4(real)) gated_generic(real, interceptor) else real
    }
    n_before <- length(interceptor$asked)
    answer <- pass_on(real, object, ...)
    is_inner <- seq_along(interceptor$asked) > n_before
    # A fit has noted its own call, and so have the fits inside a wrapper.
    if (!any(is_inner) || !is.null(adapter$framework$swap)) {
      inner <- interceptor$asked[is_inner]
      interceptor$asked <- interceptor$asked[!is_inner]
      note_call(interceptor, model, try_or(Find(is_container, list(...))), list(inner = inner))
    }
    answer
  }
  structure(gate, real = real)
}

read_packages <- c("DALEX", "DALEXtra", "modelparts")

swapped_once <- function(model, interceptor) {
  if (!is.null(interceptor$only) && !identical(model, interceptor$only)) {
    return(model)
  }
  known <- Find(function(pair) identical(pair$model, model), interceptor$swapped)
  # Code that fits a model in every call would fill the memory.
  if (is.null(known) && length(interceptor$swapped) < 200) {
    known <- list(model = model, swapped = swap_fits(model, interceptor))
    interceptor$swapped <- c(interceptor$swapped, list(known))
  }
  known$swapped %||% model
}

# Whether a task asks another package's adapter for just what its engine describes.
is_stated_call <- function(model_call) {
  isTRUE(model_call$adapter$engine$is_stated) && identical(model_call$predict, predict_by_adapter)
}
