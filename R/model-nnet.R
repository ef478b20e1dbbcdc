#' @export
model_adapter.nnet <- function(model, ...) {
  convert <- if (is.null(model$terms)) {
    function(data) as_model_matrix(data, NULL)
  } else {
    as_model_frame
  }
  n_outputs <- model$n[3]
  codes <- if (model$softmax) colnames(model$fitted.values) %||% seq_len(n_outputs) else 0:1
  is_classifier <- model$softmax || model$entropy && n_outputs == 1
  adapter <- new_adapter(predict_type("raw", convert), model$lev %||% if (is_classifier) codes)
  # A logistic output fitted by least squares may be either.
  if (is.null(adapter$classes) && model$nsunits == model$nunits) {
    adapter$type <- NULL
  }
  with_nnet_fields(adapter, model)
}

#' @export
model_adapter.multinom <- function(model, ...) {
  has_offset <- !is.null(attr(model$terms, "offset"))
  predict <- function(model, newdata, ...) {
    # The offset is an input of the network, which predict() does not fill.
    if (has_offset) {
      fail(
        "model",
        c(
          "nnet cannot predict from a {.fn multinom} fit with an offset.",
          i = predict_function_advice
        )
      )
    }
    predicted <- predict_type("probs")(model, newdata, ...)
    if (nrow(newdata) == 1 && is.numeric(predicted)) t(predicted) else predicted
  }
  adapter <- new_adapter(
    predict,
    if (length(model$lev) > 0) model$lev else model$lab,
    link = new_link("softmax"),
    lacks_offset = function(data) has_offset
  )
  with_nnet_fields(adapter, model)
}

with_nnet_fields <- function(adapter, model) {
  engine <- new_engine(
    c("nnet", "nnet.formula nnet", "multinom nnet"),
    read_nnet,
    honoured = "type",
    plain_call = function(call) {
      call$arguments$type <- if (inherits(call$fit, "multinom")) "probs" else "raw"
      call
    }
  )
  with_fields(
    adapter,
    package = "nnet",
    damage = lacking_part(model, "nsunits"),
    record = fitted_record,
    engine = engine
  )
}

# `arguments`: a named list: those of `predict()`.
read_nnet <- function(model, data, arguments, threads) {
  if (inherits(model, "multinom")) {
    # parsnip shortens the name.
    read_type(arguments$type, c("probs", "prob"), "class")
  } else {
    read_type(arguments$type, "raw")
  }
  weights <- nnet_weights(model)
  inputs <- seq_len(1 + model$n[1])
  hidden <- seq_len(model$n[2])
  outputs <- model$n[2] + seq_len(model$n[3])
  is_logistic <- model$nsunits == model$nunits
  link <- if (model$softmax) {
    "softmax"
  } else if (is_logistic) {
    "nnet_logit"
  } else {
    "identity"
  }
  classes <- if (model$n[3] > 1) colnames(model$fitted.values)
  counts_rows <- !is.null(model$terms)
  if (length(hidden) == 0) {
    # Without this, one class would be the others' reference, and have no Shapley values.
    weights <- weights - if (model$softmax) rowMeans(weights) else 0
    sum <- nnet_first_layer(model, weights, data)
    return(read_sum(sum, link, classes = classes, counts_rows = counts_rows))
  }
  has_skip <- any(weights[inputs[-1], outputs] != 0)
  first <- nnet_first_layer(
    model,
    weights[inputs, c(hidden, outputs[has_skip]), drop = FALSE],
    data
  )
  layers <- list(
    biases = first$constant,
    weights = c(weights[-inputs, outputs]),
    offsets = if (has_skip) numeric(length(outputs)) else weights[1, outputs],
    link = link
  )
  network <- checked(.Call(wrap__read_network, c(terms_spec(first), layers)))
  new_reading(network, first$encoding, classes = classes, counts_rows = counts_rows)
}

# The weights from the bias, the inputs and the hidden units to the hidden units and the outputs.
# Gives a matrix with a row for each of the first, and a column for each of the second.
nnet_weights <- function(model) {
  sizes <- model$n
  counts <- diff(model$nconn)
  check_intact(
    c(
      length(counts) == sum(sizes) + 1,
      counts >= 0,
      lengths(model[c("conn", "wts")]) == sum(counts)
    ),
    "its weights do not fit its units"
  )
  to <- rep.int(seq_along(counts), counts) - 1 - sizes[1]
  last_source <- sizes[1] + sizes[2] * (to > sizes[2])
  check_intact(c(to > 0, model$conn >= 0, model$conn <= last_source), "its units are not in layers")
  weights <- matrix(0, 1 + sizes[1] + sizes[2], sizes[2] + sizes[3])
  replace(weights, cbind(model$conn + 1, to), model$wts)
}

# The sums that some units take of the inputs.
nnet_first_layer <- function(model, weights, data) {
  sum <- if (is.null(model$terms)) {
    slopes <- lapply(seq_len(model$n[1]), function(at) linear_term(at, weights[at + 1, ]))
    plain <- function(values) as_strict_feature(values, NULL)
    list(
      terms = slopes,
      constant = 0,
      encoding = column_encoding(data, convert = plain),
      n_levels = integer(length(slopes))
    )
  } else {
    nnet_formula_sum(model, weights[-1, , drop = FALSE], data)
  }
  sum$constant <- sum$constant + weights[1, ]
  encode <- sum$encoding$encode
  # With a formula, a row with a gap is left out.
  is_refused <- function(block) {
    values <- if (is.list(block)) block$x else block
    is.null(model$terms) && anyNA(values) || is.double(values) && any(is.infinite(values))
  }
  sum$encoding$encode <- function(data) {
    features <- encode(data)
    if (any(vapply(features$blocks, is_refused, NA))) {
      unreadable("nnet refuses values that are not finite")
    }
    features
  }
  sum
}

# `slopes`: a row for each input, and a column for each unit.
nnet_formula_sum <- function(model, slopes, data) {
  design <- new_design(model$terms, model$xlevels, model$contrasts)
  if (any(design$is_offset)) {
    unreadable("the model has an offset")
  }
  # Only multinom keeps the intercept's column as an input.
  if (design$has_intercept && !inherits(model, "multinom")) {
    slopes <- rbind(0, slopes)
  }
  design_sum(design, slopes, data)
}
