# The proof that the direct route gives what the outer code would.

#' A predictor on the direct route, or `NULL` if there is no proof for it or it would not pay
#' @param predictor A predictor.
#' @param data A container: all the rows that will be mixed.
#' @param n_asked A number: roughly how many mixed rows will be predicted.
#' @noRd
as_direct <- function(predictor, data, n_asked) {
  if (is.null(predictor$structure) || !is.null(predictor$layout$labels)) {
    return(NULL)
  }
  seen <- predictor$probe$answers[[1]]
  reading <- seen$reading
  predictor$draws <- find_draws(predictor$probe$observed)
  predictor$shortcut <- list(
    reading = reading,
    source = named_sources(predictor$structure, seen, data),
    n_columns = ncol(data),
    takes_data = predictor$structure$is_bare && identical(seen$data, predictor$probe$data),
    choice = find_choice(seen, predictor)
  )
  is_possible <- !is.null(predictor$shortcut$choice) &&
    !is.null(predictor$draws) &&
    !anyNA(reading$source[reading$used])
  if (is_possible && is.null(predictor$shortcut$source)) {
    # Tracing takes all the rows through the outer code twice.
    predictor$shortcut <- if (2 * nrow(data) <= n_asked) trace_shortcut(predictor, data)
  }
  if (is_possible && !is.null(predictor$shortcut)) on_route(predictor, "direct")
}

#' A predictor's shortcut with its sources, or `NULL` unless each feature follows one column
#' @param predictor A predictor with a shortcut.
#' @param data A container.
#' @noRd
trace_shortcut <- function(predictor, data) {
  encode <- function(data) direct_features(predictor, data)
  tryCatch(modelparts_unreadable = function(error) NULL, {
    features <- encode(data)
    source <- traced_sources(encode, data, features)
    found <- list(source = replace(source, source == 0, NA), data = data, features = features)
    if (!anyNA(source[predictor$shortcut$reading$used])) {
      replace(predictor$shortcut, names(found), found)
    }
  })
}

#' Which of the fit's predictions the task's are, or `NULL` if the probe does not show that
#' @param seen A list: the `reading`, and the `values` that it gave for the probe.
#' @param predictor A predictor.
#' @return A list: the engine's `columns`, and whether to take their `complement`.
#' @noRd
find_choice <- function(seen, predictor) {
  layout <- predictor$layout
  shown <- seen$reading$columns
  expected <- predictor$probe$predicted
  if (nrow(expected) > nrow(seen$values)) {
    expected <- take(expected, stats::complete.cases(expected))
  }
  agrees <- function(columns, complement = FALSE) {
    found <- seen$values[, columns, drop = FALSE]
    identical(dim(found), dim(expected)) &&
      !all(is.na(expected)) &&
      predictions_agree(if (complement) 1 - found else found, expected, 1e-13)
  }
  classes <- layout$positive %||% layout$classes %||% layout$names
  by_name <- match_classes(classes, seen$reading$classes[shown])
  orders <- if (ncol(expected) == 1) {
    as.list(seq_along(shown))
  } else if (ncol(expected) == length(shown)) {
    unique(list(seq_along(shown), layout$columns, length(shown) + 1L - layout$columns))
  }
  orders <- if (length(by_name) > 0 && agrees(by_name)) list(by_name) else Filter(agrees, orders)
  if (length(orders) == 1) {
    list(columns = shown[orders[[1]]], complement = FALSE)
  } else if (length(shown) == 1 && agrees(1, complement = TRUE)) {
    list(columns = 1L, complement = TRUE)
  }
}
