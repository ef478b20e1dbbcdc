# Finding the readable fits in a model and in the user's functions. Nothing of the user's is
# changed: whatever holds a fit is copied.

#' A model call in which each readable fit is a stand-in
#' @param model_call A list of the `model`, the `predict` function and its `arguments`.
#' @param desk A desk.
#' @param parts A character vector: which of the three to search.
#' @noRd
with_stand_ins <- function(model_call, desk, parts = c("model", "predict", "arguments")) {
  # Bounds the search through large or recursive objects.
  visits <- 0
  visited <- list()
  swap <- function(object, depth = 0) {
    visits <<- visits + 1
    deeper <- function(part) swap(part, depth + 1)
    inner <- if (is.object(object)) model_support(object)$swap
    if (is_readable(object)) {
      if (is_installed(model_support(object)$package)) stand_in(object, desk) else object
    } else if (visits > 1e4 || depth > 8) {
      object
    } else if (!is.null(inner)) {
      inner(object, deeper)
    } else if (typeof(object) == "list") {
      swap_in_list(object, deeper, desk)
    } else if (is_users_function(object) && !any(vapply(visited, identical, NA, object))) {
      visited <<- c(visited, object)
      swap_in_function(object, deeper, desk)
    } else {
      object
    }
  }
  model_call[parts] <- lapply(model_call[parts], swap)
  model_call
}

#' @param package A string.
#' @noRd
is_installed <- function(package) {
  isNamespaceLoaded(package) || requireNamespace(package, quietly = TRUE)
}

#' @param object Any object.
#' @noRd
is_users_function <- function(object) {
  typeof(object) == "closure" && !isS4(object) && !isNamespace(environment(object))
}

#' Those of some values that hold a fit, with stand-ins in them. The others are `NULL`.
#' @param values A list.
#' @param swap A function of any object.
#' @param desk A desk.
#' @noRd
swap_each <- function(values, swap, desk) {
  lapply(values, function(value) {
    n_fits <- desk$n_fits
    swapped <- if (isS4(value) || is.recursive(value) && !is.language(value)) swap(value)
    if (desk$n_fits > n_fits) list(swapped)
  })
}

#' @param object A list of any class.
#' @inheritParams swap_each
#' @noRd
swap_in_list <- function(object, swap, desk) {
  parts <- unclass(object)
  swapped <- swap_each(parts, swap, desk)
  for (at in which(lengths(swapped) > 0)) {
    parts[at] <- swapped[[at]]
  }
  if (any(lengths(swapped) > 0)) `class<-`(parts, oldClass(object)) else object
}

#' A function that sees stand-ins where it saw fits in its environment
#' @param f A closure.
#' @inheritParams swap_each
#' @noRd
swap_in_function <- function(f, swap, desk) {
  used <- unique(unlist(lapply(c(as.list(formals(f)), list(body(f))), all.names)))
  names <- setdiff(used, c(names(formals(f)), "..."))
  methods <- names[startsWith(names, "predict.")]
  values <- list()
  env <- environment(f)
  # Past these, everything belongs to packages.
  while (
    !isNamespace(env) && !identical(env, emptyenv()) && !identical(env, parent.env(globalenv()))
  ) {
    here <- names[vapply(names, exists, NA, envir = env, inherits = FALSE)]
    # An argument of the function's maker may be missing.
    values[here] <- lapply(here, function(name) try_or(env[[name]]))
    names <- setdiff(names, here)
    env <- parent.env(env)
  }
  methods <- lapply(stats::setNames(nm = methods), get0, environment(f), "function")
  swapped <- c(
    lapply(Filter(length, swap_each(values, swap, desk)), `[[`, 1),
    lapply(Filter(function(method) nzchar(home_package(method)), methods), dispatching)
  )
  if (length(swapped) > 0) {
    environment(f) <- list2env(swapped, parent = environment(f))
  }
  f
}

#' A predict method that is called by its name, and yet reaches a stand-in
#' @param method A function.
#' @noRd
dispatching <- function(method) {
  force(method)
  function(object, ...) {
    is_own <- inherits(object, "modelparts_stand_in") &&
      identical(find_method("predict", real_fit(object), "stats"), method)
    (if (is_own) stats::predict else method)(object, ...)
  }
}
