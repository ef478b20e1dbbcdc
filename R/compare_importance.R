#' Compare measures or models
#'
#' Puts importance results side by side. Each is divided by its strongest variable's importance, so
#' that all run up to 1; a ratio first has 1 taken from it.
#'
#' The agreement of two results \eqn{a} and \eqn{b} is over the pairs of variables that both have:
#' \deqn{\frac{\sum (a_i - a_j)(b_i - b_j)}{\sum |a_i - a_j| \, |b_i - b_j|}.}
#' It is 1 if they put every pair in the same order, and -1 if they reverse every pair. A pair
#' counts by its gaps, so the chance order of variables near zero hardly matters.
#'
#' @param ... At least two importance results, of this package or of `DALEX::model_parts()`, or a
#'   list of them. Names become their labels. For `plot()`, not used.
#' @return A data frame with the column `variable` and a column for each result, in the order of the
#'   mean. Its attribute `agreement` is the matrix of agreements.
#' @export
#' @examples
#' train <- quakes[1:700, ]
#' test <- quakes[701:1000, ]
#' explainer <- as_explainer(lm(mag ~ ., train), test, "mag")
#' comparison <- compare_importance(
#'   permutation = model_parts(explainer, seed = 1),
#'   shap = shap_importance(explainer),
#'   coefficient = intrinsic_importance(explainer)
#' )
#' comparison
#' plot(comparison)
compare_importance <- function(...) {
  results <- gather_results(NULL, list(...))
  details <- lapply(as_pieces(results, use_names = TRUE), `[[`, "details")
  if (length(details) < 2) {
    fail("argument", "A comparison needs at least two results.")
  }
  variables <- unique(unlist(
    lapply(details, function(one) one$statistics$variable),
    use.names = FALSE
  ))
  scale <- function(one) {
    values <- one$statistics$importance[match(variables, one$statistics$variable)] - one$null
    largest <- max(values, na.rm = TRUE)
    if (largest > 0) values / largest else values / max(abs(values), 1e-300, na.rm = TRUE)
  }
  scaled <- do.call(cbind, lapply(details, scale))
  colnames(scaled) <- make.unique(c("variable", names(details)), " ")[-1]
  columns <- asplit(scaled, 2)
  agreement <- outer(columns, columns, Vectorize(rank_agreement))
  order <- order(-rowMeans(scaled, na.rm = TRUE))
  table <- cbind(new_frame(variable = variables[order]), scaled[order, , drop = FALSE])
  structure(
    table,
    class = c("modelparts_comparison", "data.frame"),
    agreement = agreement,
    labels = joined_labels(details),
    details = stats::setNames(
      lapply(details, function(one) one[names(one) %in% key_fields]),
      colnames(scaled)
    ),
    format = result_format
  )
}

# Concordant less discordant pairs, as a share of both, each weighted by its gaps.
# Gives a number, or `NA` if either is constant.
rank_agreement <- function(a, b) {
  shared <- which(!is.na(a + b))
  agreement <- .Call(wrap__rank_agreement, as.double(a[shared]), as.double(b[shared]))
  if (is.nan(agreement)) NA_real_ else agreement
}
