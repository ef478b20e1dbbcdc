# Finding and calling the functions of other packages.

#' The S3 method that dispatch would find, or `NULL`
#' @param generic A string.
#' @param model Any object.
#' @param package A string: the generic's package.
#' @noRd
find_method <- function(generic, model, package) dispatched(generic, model, package)[[1]]

# The same in a list, under its name. `env` is where the generic is called.
dispatched <- function(generic, model, package, env = NULL) {
  registered <- asNamespace(package)[[".__S3MethodsTable__."]]
  for (name in paste(generic, c(.class2(model), "default"), sep = ".")) {
    seen <- get0(name, env %||% globalenv(), "function", inherits = !is.null(env))
    method <- seen %||% registered[[name]]
    if (!is.null(method)) {
      return(stats::setNames(list(method), name))
    }
  }
}

#' Call a predict function, so that tracebacks show names and not the data
#' @param predict A function.
#' @param model A fitted model.
#' @param newdata A container.
#' @param arguments A named list.
#' @noRd
call_predict <- function(predict, model, newdata, arguments) {
  do.call(function(...) predict(model, newdata, ...), arguments, quote = TRUE)
}

#' The name of the function that a call's head means, or `""` if no package defines that function
#' @param head A symbol or a call.
#' @param env The environment in which the call is evaluated.
#' @noRd
package_function <- function(head, env) {
  if (rlang::is_call(head, c("::", ":::"))) {
    return(as.character(head[[3]]))
  }
  found <- if (is.symbol(head)) get0(as.character(head), env, "function")
  is_packaged <- is.primitive(found) ||
    isS4(found) ||
    is.function(found) && isNamespace(environment(found))
  if (is_packaged) as.character(head) else ""
}

#' The name of the package in which a function was written, or `""`
#' @param f A function, or `NULL`.
#' @noRd
home_package <- function(f) {
  if (is.function(f) && isNamespace(environment(f))) environmentName(environment(f)) else ""
}
