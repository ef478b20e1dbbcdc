# Finding and calling the functions of other packages.

# The S3 method that dispatch would find, or `NULL`.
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

# Call a predict function, so that tracebacks show names and not the data.
call_predict <- function(predict, model, newdata, arguments) {
  do.call(function(...) predict(model, newdata, ...), arguments, quote = TRUE)
}

# The name of the function that a call's head means, or `""` if no package defines that function.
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

# The name of the package in which a function was written, or `""`.
home_package <- function(f) {
  if (is.function(f) && isNamespace(environment(f))) environmentName(environment(f)) else ""
}

# The methods for one of our generics that the user or another package has written, by name.
others_methods <- function(generic) {
  homes <- list(globalenv(), asNamespace("modelparts")[[".__S3MethodsTable__."]])
  methods <- unlist(lapply(homes, function(home) {
    mget(names(home)[startsWith(names(home), paste0(generic, "."))], home)
  }))
  is_others <- function(f) is.function(f) && home_package(f) != "modelparts"
  Filter(is_others, methods[!duplicated(names(methods))])
}

# A list of arguments under the full names that a function gives them, or `NULL` if it would not.
matched_arguments <- function(f, given) {
  call <- as.call(c(quote(f), stats::setNames(seq_along(given), names(given))))
  positions <- try_or(unlist(as.list(match.call(f, call))[-1]))
  if (!is.null(positions)) stats::setNames(given[positions], names(positions))
}
