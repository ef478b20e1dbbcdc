#' @keywords internal
#' @useDynLib modelparts, .registration = TRUE
#' @importFrom rlang %||% .data
"_PACKAGE"

#' @importFrom ggplot2 autoplot
#' @export
ggplot2::autoplot
