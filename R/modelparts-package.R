#' @keywords internal
#' @useDynLib modelparts, .registration = TRUE
#' @importFrom rlang %||% .data
"_PACKAGE"

#' @importFrom ggplot2 autoplot
#' @export
ggplot2::autoplot

#' @importFrom generics tidy
#' @export
generics::tidy

# What is kept from call to call. None of it depends on a model or on data.
session <- new.env(parent = emptyenv())
