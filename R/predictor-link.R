# The scale on which predictions are explained. A predictor's `link` is that of the task's adapter,
# with:
#
# * `is_flipped`: whether the task's positive class is the first of the model's two.
# * `arguments`, `weights`: if the model can be asked for its linear predictor, how; and the matrix
#   that makes the task's outputs of that. Predictions near 0 or 1 have lost it.
# * `choice`: otherwise, if the engine can give it, which of the fit's outputs are the task's.

# A predictor whose mixed rows are predicted on a scale.
# `prefers_link`: whether, without a `scale`, the user's own function also gets any link it has.
on_scale <- function(predictor, task, scale, prefers_link = FALSE) {
  # A survival model's link is that of its risk.
  link <- if (!predicts_times(task)) task$adapter[["link"]]
  type <- task$model_call$arguments[["type"]] %||% "response"
  is_usual <- is_packages_function(task) &&
    any(type %in% c("response", "prob", "probs")) &&
    !isTRUE(task$model_call$arguments[["outputmargin"]])
  is_asked <- !is.null(scale)
  scale <- scale %||% if (is_usual || prefers_link) "link" else "response"
  if (is.null(link) || scale == "response" || !has_response_form(predictor, task)) {
    return(predictor)
  }
  classes <- task$adapter$classes
  link$is_flipped <- length(classes) == 2 &&
    identical(match_classes(predictor$layout$positive %||% NA, classes), 1L)
  weights <- if (!is_usual || !is.null(link$type)) adapter_weights(predictor, task, link)
  # Behind an encoder the adapter cannot be asked in the function's place, so there are no weights.
  encode <- function(data) rows_given_to_model(task, data)
  if (!is_usual && is.null(weights %||% adapter_weights(predictor, task, link, encode))) {
    if (!is_asked) {
      return(predictor)
    }
    fail(
      "scale",
      c(
        "The predict function does not give the model's own response, so it has no link scale.",
        i = "Leave {.arg scale} out, to explain the predictions as they are."
      )
    )
  }
  if (!is.null(link$type) && !is.null(weights) && is.null(row_values(task$data))) {
    link$arguments <- replace(task$model_call$arguments, "type", link$type)
    link$weights <- if (isTRUE(link$is_negated)) -weights else weights
  }
  link$choice <- if (is.null(link$weights)) choice_of_margins(predictor, task)
  changed(predictor, link = link)
}

scale_of <- function(predictor) if (is.null(predictor$link)) "response" else "link"

# A predictor that leaves several classes' margins as they stand, and does not centre them.
with_raw_margins <- function(predictor) {
  is_centred <- length(predictor$layout$classes) > 2 && !is.null(predictor$link)
  if (is_centred) {
    changed(predictor, link = replace(predictor$link, "name", "margins"))
  } else {
    predictor
  }
}

# Whether a classifier's predictions are probabilities, and not labels or their codes.
has_response_form <- function(predictor, task) {
  predicted <- predictor$probe$predicted
  n_classes <- length(task$adapter$classes)
  is_shares <- all(predicted >= 0 & predicted <= 1, na.rm = TRUE) &&
    (n_classes == 2 || ncol(predicted) == n_classes)
  !predictor$layout$gives_labels && (n_classes == 0 || is_shares)
}

# Which of the fit's predictions the task's are, if the outer code does no more with them.
choice_of_margins <- function(predictor, task) {
  structure <- predictor$structure
  if (!is.null(structure) && is.null(structure$finish) && is.null(row_values(task$data))) {
    find_choice(predictor$answers[[1]], predictor)
  }
}

# A reading's model before its link, until the calling function returns.
local_before_link <- function(reading, frame = parent.frame()) {
  chosen <- local_handle(checked(.Call(wrap__model_select, reading$handle, reading$columns, FALSE)))
  local_handle(checked(.Call(wrap__model_before_link, chosen)), frame)
}

# The engine's margins for the features that the outer code makes of some data.
# Gives a matrix, or `NULL` if the engine cannot follow these rows.
captured_margins <- function(predictor, data) {
  seen <- tryCatch(
    capture_features(predictor$engine_call, predictor$interceptor, data),
    modelparts_unreadable = function(error) NULL
  )
  if (identical(seen$features$n_rows, nrow(data))) {
    model <- local_before_link(seen$reading)
    margins <- checked(.Call(wrap__model_predict, model, seen$features, 0, predictor$threads))
    choice <- predictor$link$choice
    margins %*% margin_weights(predictor$link, ncol(margins), choice$columns, choice$complement)
  }
}

# The weights of the adapter's margins, or `NULL` unless the task's predictions are the adapter's.
# `encode`: a function that makes the adapter's rows of the task's.
adapter_weights <- function(predictor, task, link, encode = identity) {
  probe <- predictor$probe
  rows <- utils::head(which(stats::complete.cases(probe$predicted)), 50)
  arguments <- if (task$origin == "adapter") task$model_call$arguments
  model_call <- list(
    model = task$model_call$model,
    predict = predict_by_adapter,
    adapter = task$adapter,
    arguments = as.list(arguments[names(arguments) != "type"])
  )
  ask <- function() {
    raw <- suppressWarnings(predict_raw(model_call, encode(take_rows(probe$data, rows))))
    as.matrix(unwrap_predictions(raw, length(rows)))
  }
  own <- try_or(without_draws(ask(), seed = 1))
  if (!is.numeric(own)) {
    return(NULL)
  }
  candidates <- if (ncol(own) == 1) cbind(own, 1 - own) else own
  agrees <- function(own, found) predictions_agree(found, own, 1e-6)
  place <- function(found) {
    Position(function(at) agrees(candidates[, at], found), seq_len(ncol(candidates)))
  }
  places <- apply(take(probe$predicted, rows), 2, place)
  if (!anyNA(places) && !anyDuplicated(places)) {
    is_complement <- ncol(own) == 1 && places[1] == 2
    margin_weights(link, ncol(own), if (is_complement) 1 else places, is_complement)
  }
}

# The matrix that turns a fit's margins into a task's outputs on the link scale.
margin_weights <- function(link, width, columns, complement) {
  weights <- diag(width)
  # A softmax fixes its margins only up to their mean.
  if (link$name == "softmax" && width > 1) {
    weights <- (weights - 1 / width) * if (length(columns) == 1) 2 else 1
  }
  weights[, columns, drop = FALSE] * if (complement) -1 else 1
}

# Predictions on a predictor's scale.
predict_on_scale <- function(predictor, data, rows, sources, n_whole = NULL) {
  link <- predictor$link
  size <- if (is_intercepted(predictor)) through_rows(predictor, data) else call_rows(data)
  size <- n_whole %||% min(size, ceiling(2^19 / predictor$width))
  if (is.null(link$weights)) {
    ask <- function(predictor, data) {
      margins <- if (!is.null(link$choice)) captured_margins(predictor, data)
      margins %||% linked_values(predict_once(predictor, data), link)
    }
    return(predict_rows(predictor, data, rows, sources, size, ask))
  }
  for_margins <- function(model_call) {
    margins <- list(predict = predict_by_adapter, arguments = link$arguments, output = NULL)
    if (!is.null(model_call)) replace(model_call, names(margins), margins)
  }
  width <- nrow(link$weights)
  predictor <- changed(
    predictor,
    model_call = for_margins(predictor$model_call),
    engine_call = for_margins(predictor$engine_call),
    layout = list(width = width, columns = seq_len(width), flip = FALSE)
  )
  predict_rows(predictor, data, rows, sources, size) %*% link$weights
}

# Take predictions back to the link scale.
linked_values <- function(predicted, link) {
  if (is.null(link)) {
    return(predicted)
  }
  apply_link <- function(values) `dim<-`(link$linkfun(values), dim(values))
  margins <- try_or(
    suppressWarnings(if (link$is_flipped) -apply_link(1 - predicted) else apply_link(predicted)),
    predicted * NaN
  )
  # R's families stop at this distance from 0 and 1.
  is_clamped <- predicted %in% c(.Machine$double.eps, 1 - .Machine$double.eps, 1 / (1 + 2^52))
  if (any(is_clamped | !is.finite(margins) & !is.na(predicted))) {
    fail(
      "scale",
      c(
        "Some predictions are at or past the ends of their range, and have no {link$name} value.",
        i = "Use {.code scale = \"response\"}."
      )
    )
  }
  margins
}

# What a predictor's numbers are, in words.
# Gives a string, or `NULL` for a plain prediction.
describe_quantity <- function(predictor, task) {
  link <- predictor$link$name
  type <- task$model_call$arguments[["type"]]
  is_own <- !is_packages_function(task)
  if (identical(task$adapter$type, "survival") && !is_own && is.null(type)) {
    risk <- if (task$origin == "adapter") task$adapter[["risk"]]
    if (!is.null(risk) && identical(link, "log")) {
      risk <- sub("^(minus )?", "\\1the log of ", risk)
    }
    paste0("risk score", if (!is.null(risk)) paste0(" (", risk, ")"))
  } else if (identical(link, "logit") || identical(link, "softmax")) {
    if (link == "logit" || predictor$width == 1) {
      "log-odds"
    } else {
      "centred log-probability"
    }
  } else {
    is_number <- !is_own &&
      predictor$layout$scale != "class" &&
      predictor$layout$type == "regression"
    outcome <- if (is_number) model_outcome(task)$name
    what <- paste(c("prediction", outcome), collapse = " of ")
    if (!is.null(link)) {
      paste(link, "of the", what)
    } else if (!is.null(outcome)) {
      what
    }
  }
}

# Whether the predictions are classes' probabilities, and not scores or plain numbers.
gives_probabilities <- function(predictor) {
  predictor$layout$scale == "class" &&
    is.null(predictor$link) &&
    all(abs(predictor$probe$predicted - 0.5) <= 0.5, na.rm = TRUE)
}
