#' @export
model_adapter.lgb.Booster <- function(model, ...) {
  load_packages("lightgbm")
  header <- lightgbm_header(model)
  predict <- function(model, newdata, type = "response", ...) {
    newdata <- as_model_matrix(newdata, header$feature_names)
    if (is_lightgbm_3()) {
      return(predict_lightgbm_3(model, newdata, type, ...))
    }
    stats::predict(model, newdata, type = type, ...)
  }
  link <- function(model, newdata, ..., type = NULL) predict(model, newdata, type = "raw", ...)
  is_classifier <- isTRUE(header$objective[1] %in% c("binary", "multiclass", "multiclassova"))
  codes <- if (is_classifier) seq_len(max(as.integer(header$num_class), 2)) - 1
  new_adapter(
    predict,
    model$data_processor$factor_levels %||% codes,
    features = header$feature_names,
    link = lightgbm_link(header$objective, if (is.null(header$average_output)) "raw"),
    # A random forest cannot be fitted with an offset, and its raw scores are not yet averaged.
    offset = if (is.null(header$average_output)) {
      list(link = link, inverse = lightgbm_inverse(header$objective))
    },
    lacks_offset = function(data) had_init_score(model),
    package = "lightgbm",
    record = lightgbm_record,
    engine = lightgbm_engine(),
    dalex = c("gives_numbers", if (is_lightgbm_3() && header$num_class != "1") "fails")
  )
}

# Whether the loaded `predict()` method is from before lightgbm 4, which gave it a `type`.
is_lightgbm_3 <- function() {
  isNamespaceLoaded("lightgbm") &&
    !"type" %in% names(formals(utils::getS3method("predict", "lgb.Booster")))
}

predict_lightgbm_3 <- function(model, newdata, type, ...) {
  check_choice(type, c("response", "raw"))
  values <- if (type == "raw") {
    stats::predict(model, newdata, rawscore = TRUE, ...)
  } else {
    stats::predict(model, newdata, ...)
  }
  # The classes of each row come in turn.
  is_flat <- is.null(dim(values)) && length(values) > nrow(newdata)
  if (is_flat) matrix(values, nrow(newdata), byrow = TRUE) else values
}

# The function from raw scores to the response.
# `objective`: the words of the header's line, or `NULL` for a custom one.
lightgbm_inverse <- function(objective) {
  slope <- sigmoid_slope(objective)
  switch(
    c(objective, "custom")[1],
    binary = ,
    multiclassova = function(score) stats::plogis(slope * score),
    cross_entropy = stats::plogis,
    cross_entropy_lambda = function(score) log1p(exp(score)),
    multiclass = softmax,
    poisson = ,
    gamma = ,
    tweedie = exp,
    if ("sqrt" %in% objective) function(score) score * abs(score) else identity
  )
}

# The `link` of a booster's adapter.
lightgbm_link <- function(objective, type) {
  slope <- sigmoid_slope(objective)
  switch(
    c(objective, "custom")[1],
    binary = ,
    multiclassova = new_link(
      if (slope == 1) "logit" else "scaled logit",
      type,
      function(share) stats::qlogis(share) / slope
    ),
    cross_entropy = new_link("logit", type),
    cross_entropy_lambda = new_link("inverse softplus", type, function(rate) log(expm1(rate))),
    multiclass = new_link("softmax", type),
    poisson = ,
    gamma = ,
    tweedie = new_link("log", type),
    if ("sqrt" %in% objective) new_link("sqrt", type, function(y) sign(y) * sqrt(abs(y)))
  )
}

sigmoid_slope <- function(objective) {
  as.numeric(sub("sigmoid:", "", grep("^sigmoid:", objective, value = TRUE)))
}

# Whether the training set, which a booster keeps unless it is loaded from text, has an offset.
had_init_score <- function(model) {
  private <- function(object) object$.__enclos_env__$private
  # Training that goes on from another model starts from its scores, but takes its trees along.
  is.null(private(model)$init_predictor) &&
    any(private(private(model)$train_set)$info$init_score != 0)
}

# The words of each line in the header of a lightgbm model.
lightgbm_header <- function(model) {
  text <- model$save_model_to_string(num_iteration = 1L)
  lines <- strsplit(sub("\nTree=.*", "", text), "\n", fixed = TRUE)[[1]]
  stats::setNames(strsplit(sub("^[^=]*=", "", lines), " ", fixed = TRUE), sub("=.*", "", lines))
}

lightgbm_engine <- function() {
  new_engine(
    "lgb.Booster R6",
    read_lightgbm,
    honoured = c("type", "params"),
    member = list(translate = from_lightgbm_member, predict = predict_by_lightgbm_member),
    plain_call = without_arguments,
    # A booster holds a pointer, which does not travel.
    to_worker = function(model) model$save_model_to_string(),
    on_worker = lightgbm_from_text
  )
}

# An argument that `predict()` does not know is kept, so that the call is left to the booster.
from_lightgbm_member <- function(given) {
  is_flag <- rlang::is_bool(given[["rawscore"]])
  c(
    list(newdata = given[["data"]]),
    if (is_flag && given[["rawscore"]]) list(type = "raw"),
    given[!names(given) %in% c("data", if (is_flag) "rawscore")]
  )
}

predict_by_lightgbm_member <- function(model, newdata, type = "response", ...) {
  model$predict(newdata, rawscore = type == "raw", ...)
}

lightgbm_from_text <- function(text, threads) lightgbm::lgb.load(model_str = text)

# `arguments`: a named list: those of `predict()`.
read_lightgbm <- function(model, data, arguments, threads) {
  if (is_lightgbm_3()) {
    unreadable("the engine reads lightgbm from version 4")
  }
  is_linked <- read_type(arguments$type, c("response", "raw")) == "response"
  if (is.data.frame(data) || !all(names(arguments$params) %in% c("num_threads", "verbose"))) {
    unreadable("predict() gets a data frame, or parameters that change its predictions")
  }
  booster <- lightgbm_booster(model, threads)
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

# The engine's description of a booster, from the text that it keeps if that is up to date. Writing
# the text anew takes many times as long as reading it.
lightgbm_booster <- function(model, threads) {
  read <- function(text) checked(.Call(wrap__read_lightgbm, text, threads))
  if (is.raw(model$raw)) {
    kept <- read(rawToChar(model$raw))
    # Further training, or another best round, leaves the text as it was.
    n_rounds <- min(model$current_iter(), if (isTRUE(model$best_iter > 0)) model$best_iter)
    if (kept$model$n_trees == n_rounds * kept$model$n_outputs) {
      return(kept)
    }
    release_handle(kept$model$handle)
  }
  read(model$save_model_to_string())
}

# The engine's table for a lightgbm model that was fitted with `zero_as_missing`.
# `flagged`, `used`: the features whose zeros are missing, and those in use.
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

lightgbm_record <- function(model) {
  private <- function(object) object$.__enclos_env__$private
  trained <- private(private(model)$train_set)
  # The folds of lgb.cv() keep the labels of all rows, and an earlier model had rows of its own.
  if (is.null(trained$used_indices) && is.null(private(model)$init_predictor)) {
    list(y = trained$info$label)
  }
}
