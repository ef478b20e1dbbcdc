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

#' @export
model_support.lgb.Booster <- function(model) {
  list(
    package = "lightgbm",
    classes = "lgb.Booster R6",
    read = read_lightgbm,
    honoured = c("type", "params"),
    plain_call = function(call) list(fit = call$fit, arguments = list()),
    # A booster holds a pointer, which does not travel.
    to_worker = function(model) {
      structure(list(text = model$save_model_to_string()), class = class(model))
    },
    on_worker = function(model, threads) lightgbm::lgb.load(model_str = model$text),
    dalex_gives_numbers = TRUE
  )
}

#' @param model An `lgb.Booster`.
#' @param data A container.
#' @param arguments A named list: those of `predict()`.
#' @param threads A count.
#' @noRd
read_lightgbm <- function(model, data, arguments, threads) {
  is_linked <- read_type(arguments$type, c("response", "raw")) == "response"
  if (is.data.frame(data) || !all(names(arguments$params) %in% c("num_threads", "verbose"))) {
    unreadable("predict() gets a data frame, or parameters that change its predictions")
  }
  booster <- checked(.Call(wrap__read_lightgbm, model$save_model_to_string(), threads))
  encoding <- column_encoding(data)
  if (any(booster$zero_is_missing) && ncol(data) == length(booster$zero_is_missing)) {
    encoding$encode <- function(data) {
      zeros_as_missing(data, booster$zero_is_missing, booster$model$used)
    }
  }
  new_reading(
    linked_if(booster$model, is_linked),
    encoding,
    gain = booster$gain,
    never_missing = TRUE
  )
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
