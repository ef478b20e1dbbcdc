# Choosing the route for a run.

#' Make a predictor ready to mix a task's rows, on the quickest route that is sure to be right
#' @param predictor A predictor.
#' @param task Its task, without the rows that it cannot predict.
#' @param n_asked A number: roughly how many mixed rows will be predicted.
#' @param replays A flag: whether the run must leave R's generator as DALEX's calls would.
#' @return The predictor, with the `draws` that one of those calls takes. If the rows cannot be
#'   stacked, it has the reason as its `dependence`, and needs `one_by_one()`.
#' @noRd
for_rows <- function(predictor, task, n_asked, replays) {
  predictor[c("shortcut", "dependence")] <- NULL
  predictor <- on_route(predictor, if (is.null(predictor$desk)) "function" else "through")
  as_direct(predictor, task$data, n_asked) %||% as_stacking(predictor, task, replays)
}
