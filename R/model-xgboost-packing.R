# An `xgb.DMatrix` does not give its rows back, so they are noted as it is made.

is_dmatrix_maker <- function(f) {
  home_package(f) == "xgboost" && identical(f, xgboost::xgb.DMatrix)
}

# A copy of `xgb.DMatrix()` that leaves a note with an interceptor.
noting_dmatrix_maker <- function(interceptor) {
  function(...) {
    packed <- xgboost::xgb.DMatrix(...)
    note <- list(packed = packed, given = list(...))
    # Code that packs each row by itself would fill the memory.
    interceptor$packed <- utils::head(c(list(note), interceptor$packed), 4)
    packed
  }
}

# The rows of an `xgb.DMatrix`, or `NULL` unless predictions depend on those alone.
dmatrix_rows <- function(packed, interceptor) {
  note <- Find(function(note) identical(note$packed, packed), interceptor$packed)
  given <- if (!is.null(note)) matched_arguments(xgboost::xgb.DMatrix, note$given)
  missing <- given[["missing"]] %||% NA
  is_plain <- is_container(given[["data"]]) &&
    all(names(given) %in% c("data", "missing", "label", "weight", "nthread", "silent")) &&
    isTRUE(is.na(missing)) &&
    # Both of these can have been changed in place since.
    !inherits(given[["data"]], "data.table") &&
    length(xgboost::getinfo(packed, "base_margin")) == 0
  if (is_plain) given[["data"]]
}

as_dmatrix <- function(rows) xgboost::xgb.DMatrix(rows, nthread = 1)
