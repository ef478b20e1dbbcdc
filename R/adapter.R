# Making and checking the one description of a model. `model_adapter.R` documents its fields.

# A model's checked adapter, with the packages that predict from it loaded.
adapter_of <- function(model) {
  adapter <- describe_fit(model)
  check_parts(adapter)
  adapter
}

# The same for any object, even a damaged fit. It is empty if nothing is known of the object.
adapter_if_any <- function(model) {
  if (has_adapter(model)) try_or(describe_fit(model), list()) else list()
}

has_adapter <- function(model) {
  is.object(model) &&
    !is.function(model) &&
    !identical(find_method("model_adapter", model, "modelparts"), model_adapter.default)
}

describe_fit <- function(model) {
  is_ours <- has_our_adapter(model)
  adapter <- if (is_ours) blaming_model(model, model_adapter(model)) else model_adapter(model)
  if (is.list(adapter) && inherits(adapter[["link"]], "link-glm")) {
    adapter$link <- unclass(adapter$link)[intersect(
      names(adapter$link),
      names(adapter_type$fields$link$fields)
    )]
  }
  check_adapter(adapter, model)
  load_packages(adapter[["package"]])
  # A method may have built on the adapter of a parent class, or of a fit inside the model.
  classes <- adapter[["engine"]]$classes
  if (!is.null(classes) && !paste(class(model), collapse = " ") %in% classes) {
    adapter$engine <- NULL
  }
  adapter$link <- adapter[["link"]] %||% adapter[["engine"]]$link
  if (!inherits(model, adapter[["framework"]]$class %||% class(model))) {
    adapter$framework <- NULL
  }
  if (!is_ours && home_package(adapter[["matches_curves"]]) == "modelparts") {
    adapter$matches_curves <- NULL
  }
  adapter
}

has_our_adapter <- function(model) is.null(outside_method(model))

# The `name` and the `package` of a model's adapter method, unless that is ours.
outside_method <- function(model) {
  method <- dispatched("model_adapter", model, "modelparts")
  package <- home_package(method[[1]])
  if (package != "modelparts") list(name = names(method), package = package)
}

# A saved explainer must not fall back on the method for a parent class.
check_outside_method <- function(model, method) {
  load_packages(setdiff(method$package, ""))
  if (!is.null(method) && !identical(outside_method(model)$name, method$name)) {
    fail(
      c("adapter", "model"),
      c(
        "This explainer was made with the method {.fn {method$name}}, which is not found here.",
        i = "Define it again before you use the explainer."
      )
    )
  }
}

# A model that is read from a file does not load its package.
load_packages <- function(packages) {
  for (package in packages) {
    if (!isNamespaceLoaded(package)) {
      rlang::check_installed(package, "to predict from this model.")
      loadNamespace(package)
    }
  }
}

check_parts <- function(adapter) {
  check_intact(is.null(adapter$damage), paste("it lacks", quoted(adapter$damage)))
}

# The first of some elements, written as in "forest$ncat", that a fit does not have.
lacking_part <- function(model, parts) {
  is_lacking <- function(part) {
    is.null(Reduce(.subset2, strsplit(part, "$", fixed = TRUE)[[1]], model))
  }
  Find(is_lacking, parts)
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

# An adapter for a classifier or, without classes, for a regression.
new_adapter <- function(predict, classes = NULL, ...) {
  type <- c("regression", "classification", "multiclass")[findInterval(length(classes), 2:3) + 1]
  classes <- if (length(classes) > 1) as.character(classes)
  with_fields(list(predict = predict, type = type, classes = classes), ...)
}

with_fields <- function(adapter, ...) {
  fields <- Filter(Negate(is.null), list(...))
  replace(adapter, names(fields), fields)
}

# What a framework's adapter takes over from that of the fit inside.
# Gives that adapter, with whether the fit `has_own_rule` for its labels.
inner_adapter <- function(fit) {
  # It only helps, and may fail on a fit that the framework has trimmed.
  adapter <- try_or(adapter_of(fit), list(guessed = TRUE))
  c(adapter, has_own_rule = isTRUE(adapter$guessed) || !is.null(adapter$decide))
}

# The `prepare` that a framework must apply for the fit inside, or `NULL`.
inner_recoder <- function(inner) if (isTRUE(inner$needs_recoding)) inner$prepare
