# The `link` of an adapter: see `model_adapter()`.

# A link, or `NULL` for the identity.
# `name`: `"softmax"`, a name that `make.link()` knows, or any other with `linkfun`.
new_link <- function(name, type = NULL, linkfun = NULL, ...) {
  if (!is.null(name) && name != "identity") {
    linkfun <- linkfun %||% if (name == "softmax") centred_logs else stats::make.link(name)$linkfun
    list(name = name, linkfun = linkfun, type = type, ...)
  }
}

family_link <- function(family) {
  if (is.function(family$linkfun)) new_link(family$link, "link", family$linkfun)
}

# Margins that a softmax turns into given probabilities. Of two classes, those are the log-odds.
centred_logs <- function(shares) {
  if (NCOL(shares) == 1) stats::qlogis(shares) else log(shares) - rowMeans(log(shares))
}

# A fit's link, for a framework through which its linear predictor cannot be asked for.
outer_link <- function(adapter) {
  if (!is.null(adapter[["link"]])) replace(adapter$link, "type", list(NULL))
}
