# Readers for xgboost and lightgbm, whose dumps the engine parses.

#' @inheritParams read_model
#' @noRd
read_xgboost <- function(model, data, threads, tuning) {
  booster <- checked(.Call(wrap__read_xgboost, xgboost::xgb.save.raw(model, "ubj"), threads))
  # Of xgboost's two classes, only this one looks at column names.
  tuning$origin <- if (inherits(model, "xgboost")) "adapter" else tuning$origin
  source <- matrix_source(data, xgboost::getinfo(model, "feature_name"), tuning)
  if (is.data.frame(data)) {
    needed <- checked(.Call(wrap__level_counts, booster$model$handle))
    for (at in which(needed[seq_along(source)] > 0)) {
      column <- get_column(data, source[at])
      if (is.factor(column)) check_level_count(column, needed[at], names(data)[source[at]])
    }
  }
  convert <- function(values) if (is.factor(values)) as.integer(values) - 1L else as_feature(values)
  c(
    booster$model,
    column_encoding(source, absent = NA_real_, convert),
    list(gain = booster$gain, tolerance = 1e-5, never_missing = TRUE)
  )
}

#' @inheritParams read_model
#' @noRd
read_lightgbm <- function(model, data, threads, tuning) {
  booster <- checked(.Call(wrap__read_lightgbm, model$save_model_to_string(), threads))
  source <- matrix_source(data, lightgbm_header(model)$feature_names, tuning)
  encoding <- column_encoding(source)
  if (any(booster$zero_is_missing)) {
    encoding$encode <- function(data) {
      zeros_as_missing(take_columns(data, source), booster$zero_is_missing, booster$model$used)
    }
  }
  c(booster$model, encoding, list(gain = booster$gain, never_missing = TRUE))
}

#' The engine's table for a lightgbm model that was fitted with `zero_as_missing`
#' @param data A container of the model's features.
#' @param flagged,used Logical vectors: the features whose zeros are missing, and those in use.
#' @noRd
zeros_as_missing <- function(data, flagged, used) {
  blank <- function(values) replace(values, which(abs(values) <= 1e-35), NA)
  if (!is_sparse(data)) {
    columns <- lapply(seq_along(flagged), get_column, data = data)
    return(engine_table(replace(columns, flagged, lapply(columns[flagged], blank)), nrow(data)))
  }
  if (any(used & !flagged)) {
    unreadable("only some columns treat zero as missing")
  }
  data <- as_compressed(data)
  data@x <- blank(data@x)
  engine_table(data, absent = NA_real_)
}
