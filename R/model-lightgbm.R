#' @export
model_adapter.lgb.Booster <- function(model, ...) {
  header <- lightgbm_header(model)
  predict <- function(model, newdata, ...) {
    stats::predict(model, as_model_matrix(newdata, header$feature_names), ...)
  }
  is_classifier <- isTRUE(header$objective[1] %in% c("binary", "multiclass", "multiclassova"))
  codes <- if (is_classifier) seq_len(max(as.integer(header$num_class), 2)) - 1
  classes <- model$data_processor$factor_levels %||% codes
  new_adapter(predict, classes, features = header$feature_names)
}

#' The words of each line in the header of a lightgbm model
#' @param model An `lgb.Booster`.
#' @noRd
lightgbm_header <- function(model) {
  text <- model$save_model_to_string(num_iteration = 1L)
  lines <- strsplit(sub("\nTree=.*", "", text), "\n", fixed = TRUE)[[1]]
  stats::setNames(strsplit(sub("^[^=]*=", "", lines), " ", fixed = TRUE), sub("=.*", "", lines))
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
