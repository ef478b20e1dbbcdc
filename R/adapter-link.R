# The `link` of an adapter: see `model_adapter()`.

#' A link, or `NULL` for the identity
#' @param name A string: `"softmax"`, a name that `make.link()` knows, or any other with `linkfun`.
#' @param type A string or `NULL`.
#' @param linkfun A function, or `NULL` for the one of that name.
#' @param ... Further elements.
#' @noRd
new_link <- function(name, type = NULL, linkfun = NULL, ...) {
  if (!is.null(name) && name != "identity") {
    linkfun <- linkfun %||% if (name == "softmax") centred_logs else stats::make.link(name)$linkfun
    list(name = name, linkfun = linkfun, type = type, ...)
  }
}

#' The link of a family
#' @param family A family, or `NULL`.
#' @noRd
family_link <- function(family) {
  if (is.function(family$linkfun)) new_link(family$link, "link", family$linkfun)
}

#' Margins that a softmax turns into given probabilities. Of two classes, those are the log-odds.
#' @param shares A matrix with a column for each class or, of two, for one.
#' @noRd
centred_logs <- function(shares) {
  if (NCOL(shares) == 1) stats::qlogis(shares) else log(shares) - rowMeans(log(shares))
}

#' A fit's link, for a framework through which its linear predictor cannot be asked for
#' @param adapter The adapter of that fit.
#' @noRd
outer_link <- function(adapter) {
  if (!is.null(adapter[["link"]])) replace(adapter$link, "type", list(NULL))
}
