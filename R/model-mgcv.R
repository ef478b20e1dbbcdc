#' @export
model_support.gam <- function(model) list(package = "mgcv", dalex_ignores_column = TRUE)
