#' @export
model_adapter.ksvm <- function(model, ...) {
  terms <- model@terms
  support <- model@xmatrix
  columns <- colnames(if (is.list(support)) support[[1]] else support)
  is_classifier <- grepl("^(C|nu|spoc|kbb)-b?svc$", model@type)
  has_probabilities <- is_classifier && !ksvm_lacks_probabilities(model)
  default <- if (has_probabilities) "probabilities" else "response"
  predict <- function(model, newdata, type = default, ...) {
    ask <- function(rows) kernlab::predict(model, rows, type = type, ...)
    if (is.null(terms)) {
      return(on_complete_rows(as.matrix(as_model_matrix(newdata, columns)), ask))
    }
    on_rows_with(newdata, right_side_variables(terms), function(rows) {
      ask(with_dummy_levels(rows, terms, columns))
    })
  }
  new_adapter(
    predict,
    if (is_classifier) model@lev,
    features = if (is.null(terms)) columns,
    numeric = if (!is.null(terms)) names(which(attr(terms, "dataClasses")[-1] == "numeric")),
    formula = if (!is.null(terms)) stats::formula(terms),
    # Its labels come from the decision values.
    decide = if (has_probabilities) with_fixed_type(predict, "response")
  )
}

#' @param model A `ksvm`.
#' @noRd
ksvm_lacks_probabilities <- function(model) is.null(unlist(model@prob.model))

#' @export
model_support.ksvm <- function(model) {
  list(package = "kernlab", lacks_probabilities = ksvm_lacks_probabilities(model))
}

#' Give factors the levels of training, for a model that keeps only the names of its dummies
#' @param data A data frame.
#' @param terms Terms.
#' @param columns A character vector: the names of the training matrix, without an intercept.
#' @noRd
with_dummy_levels <- function(data, terms, columns) {
  kinds <- attr(terms, "dataClasses")[-1]
  terms <- stats::delete.response(terms)
  labels <- attr(terms, "term.labels")
  categorical <- names(kinds)[kinds %in% c("factor", "character", "ordered", "logical")]
  plain <- names(kinds)[kinds %in% c("factor", "character")]
  for (name in Reduce(intersect, list(plain, labels, names(data)))) {
    longer <- setdiff(categorical[startsWith(categorical, name)], name)
    own <- columns[startsWith(columns, name)]
    is_foreign <- function(column) {
      column %in%
        labels ||
        any(startsWith(column, longer)) ||
        grepl(":", column, fixed = TRUE) && any(attr(terms, "order") > 1)
    }
    known <- substring(Filter(Negate(is_foreign), own), nchar(name) + 1)
    values <- as.character(data[[name]])
    # Without an intercept, the first factor has a dummy for every level.
    has_baseline <- attr(terms, "intercept") == 1 || name != intersect(labels, categorical)[1]
    others <- setdiff(values, known)
    is_as_trained <- identical(utils::tail(levels(data[[name]]), length(known)), known) &&
      nlevels(data[[name]]) == length(known) + has_baseline
    if (!is_as_trained && length(others) <= has_baseline) {
      data[[name]] <- factor(values, c(if (has_baseline) c(others, ".baseline")[1], known))
    }
  }
  found <- if (length(categorical) > 0) colnames(stats::model.matrix(terms, data))
  if (!is.null(found) && !is.null(columns) && !identical(setdiff(found, "(Intercept)"), columns)) {
    fail(
      "levels",
      c(
        "The levels of {.val {categorical}} are not those of training.",
        i = "Give factors with all the levels of the training data, in the same order."
      )
    )
  }
  data
}
