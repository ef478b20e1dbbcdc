# Exact Shapley values, which need the direct route.

#' Exact Shapley values, or `NULL` if the predictor cannot give them
#' @param predictor A predictor.
#' @param data,rows Containers without unpredictable rows: the background, and those to explain.
#' @return A list: the `values` and the `baseline` of each output, and their `scale`.
#' @noRd
exact_shapley <- function(predictor, data, rows) {
  if (is.null(predictor$structure)) {
    return(NULL)
  }
  reading <- predictor$probe$answers[[1]]$reading
  # Trees need the rows only for the share that takes each branch.
  data <- frame_of(data, spread_rows(nrow(data), if (reading$family == "trees") 1e4 else Inf))
  # A feature that is constant in the background may vary in the other rows.
  is_named <- !is.null(named_sources(predictor$structure, predictor$probe$answers[[1]], data))
  traced <- if (is_named || identical(rows, data)) data else stack_rows(data, rows)
  predictor <- as_direct(predictor, traced, Inf)
  if (is.null(predictor)) {
    return(NULL)
  }
  model <- local_chosen_model(predictor)
  who <- players(predictor$shortcut$source, ncol(data))
  tryCatch(modelparts_unreadable = function(error) NULL, {
    features <- lapply(list(rows, data), direct_features, predictor = predictor)
    found <- checked(.Call(
      wrap__shap_exact,
      model,
      features[[1]],
      features[[2]],
      who,
      predictor$threads
    ))
    c(found, scale = if (reading$is_linear) "response" else "link")
  })
}
