# The encoding of a reading whose features are the columns of a model matrix. A row with a gap has
# missing features. The method may treat it otherwise: see `blank_rows`.
# `levels`, `contrasts`: lists, or `NULL`: what the method passes as `xlev` and `contrasts.arg`.
# `columns`: a function that picks the features from the matrix's column names.
design_encoding <- function(
  terms,
  data,
  levels = NULL,
  contrasts = NULL,
  columns = function(names) names != "(Intercept)"
) {
  terms <- stats::delete.response(terms)
  expressions <- predictor_expressions(terms)
  inputs <- formula_inputs(expressions, as_model_frame(data), environment(terms) %||% baseenv())
  design <- function(data) {
    make <- function() {
      frame <- stats::model.frame(
        terms,
        as_model_frame(data),
        xlev = levels,
        na.action = stats::na.pass
      )
      stats::.checkMFClasses(attr(terms, "dataClasses"), frame)
      # Without its levels, a column of strings would be coded by those that are in the call.
      if (!all(names(Filter(is.character, frame)) %in% names(levels))) {
        stop()
      }
      stats::model.matrix(terms, frame, contrasts.arg = contrasts)
    }
    try_or(make(), unreadable("its formula fails on these data"))
  }
  first <- design(take_rows(data, spread_rows(nrow(data), 100)))
  kept <- seq_len(ncol(first))[columns(colnames(first))]
  coding <- attr(terms, "factors")
  variables <- lapply(attr(first, "assign")[kept], function(term) {
    if (term > 0) which(coding[, term] > 0)
  })
  only_source <- function(at) {
    if (length(unique(inputs$source[at])) == 1) inputs$source[at[1]] else NA_integer_
  }
  source <- vapply(variables, only_source, 1L)
  encode <- function(data) {
    features <- design(data)
    if (!identical(colnames(features), colnames(first))) {
      unreadable("its formula makes different columns for different rows")
    }
    engine_table(take_columns(features, kept))
  }
  list(
    encode = encode,
    source = source,
    is_column = logical(length(kept)),
    features = colnames(first)[kept],
    mixed = intersect(
      unlist(lapply(expressions[unlist(variables[is.na(source)])], all.vars)),
      column_names(data)
    )
  )
}

# A function's value for each row, from calls on the distinct rows alone. NA for a row with a gap.
on_distinct_rows <- function(columns, evaluate) {
  codes <- row_codes(columns)
  rows <- which(codes == seq_along(codes))
  rows <- rows[!Reduce(`|`, lapply(columns, function(values) is.na(values[rows])))]
  # A basis takes far more memory than its rows.
  found <- lapply(chunks(length(rows), 10000), function(at) {
    evaluate(lapply(columns, `[`, rows[at]))
  })
  (unlist(found) %||% NA)[match(codes, rows)]
}
