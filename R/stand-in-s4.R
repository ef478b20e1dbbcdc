# The method that an S4 generic would run, so that a copy of it can run in its place.

is_users_generic <- function(object) {
  isS4(object) && inherits(object, "standardGeneric") && !isNamespaceLoaded(object@package)
}

# Gives a plain function, or `NULL` unless calling that is the same as calling the generic.
selected_method <- function(generic, ...) {
  is_standard <- inherits(generic, "standardGeneric") && length(generic@valueClass) == 0
  if (!is_standard || ...length() == 0 || !isS4(..1) || "..." %in% generic@signature) {
    return(NULL)
  }
  places <- matched_arguments(generic, stats::setNames(as.list(seq_len(...length())), ...names()))
  class_of <- function(name) {
    if (is.null(places[[name]])) "missing" else class(...elt(places[[name]]))
  }
  classes <- lapply(colnames(methods::findMethodSignatures(generic)), class_of)
  # Dispatch follows an unregistered S3 class in ways that selectMethod() does not.
  is_plain <- function(class) length(class) == 1 || methods::isClass(class[1])
  method <- if (all(vapply(classes, is_plain, NA))) {
    methods::selectMethod(generic, vapply(classes, `[`, "", 1), optional = TRUE)
  }
  needs_dispatch <- c("callNextMethod", "callGeneric", "standardGeneric", "UseMethod", ".Generic")
  method <- if (typeof(method) == "closure") with_local_as_code(as_plain_function(method))
  if (!is.null(method) && !any(needs_dispatch %in% all.names(body(method)))) method
}

# A method with more arguments than its generic holds its code as a ready function, `.local`.
with_local_as_code <- function(method) {
  first <- if (rlang::is_call(body(method), "{", n = 2)) body(method)[[2]]
  if (rlang::is_call(first, "<-") && typeof(first[[3]]) == "closure") {
    body(method)[[2]][[3]] <- call("function", formals(first[[3]]), body(first[[3]]))
  }
  method
}

as_plain_function <- function(f) as.function(c(formals(f), list(body(f))), environment(f))
