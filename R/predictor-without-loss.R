# What the methods that explain predictions, and not losses, share.

#' A predictor that needs no target, and is freed when the calling function returns
#' @param task A task.
#' @param engine Any object: `engine` as the user gave it.
#' @param threads A count.
#' @param frame The environment of that function.
#' @noRd
local_plain_predictor <- function(task, engine, threads, frame = parent.frame()) {
  check_choice(engine, engines)
  # Without a loss, predictions that do not match the target can still be explained.
  any_loss <- function(type) list(list(needs = "anything", fun = identity))
  predictor <- local_predictor(task, any_loss, engine, threads, frame = frame)
  if (!is.null(predictor$layout$labels) && predictor$layout$scale != "class") {
    fail(
      "prediction_type",
      c("The model predicts labels, but numbers are needed.", i = predict_function_advice)
    )
  }
  predictor
}

#' The name of each column of the predictions, or `NULL` if there is one plain number
#' @param predictor A predictor.
#' @noRd
output_names <- function(predictor) {
  layout <- predictor$layout
  width <- ncol(predictor$probe$predicted)
  layout$positive %||%
    layout$classes %||%
    if (width > 1) layout$names %||% as.character(seq_len(width))
}
