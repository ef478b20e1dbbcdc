# Finding and calling the functions of other packages.

#' The S3 method that dispatch would find, or `NULL`
#' @param generic A string.
#' @param model Any object.
#' @param package A string: the generic's package.
#' @noRd
find_method <- function(generic, model, package) {
  registered <- asNamespace(package)[[".__S3MethodsTable__."]]
  for (name in paste(generic, c(.class2(model), "default"), sep = ".")) {
    method <- get0(name, globalenv(), "function", inherits = FALSE) %||% registered[[name]]
    if (!is.null(method)) {
      return(method)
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
