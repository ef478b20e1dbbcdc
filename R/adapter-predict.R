# Predicting as an adapter says. A model call passes its adapter on, if it holds one.

predict_by_adapter <- function(model, newdata, ..., .adapter = adapter_of(model)) {
  ask_adapter(.adapter, model, newdata, ...)
}

ask_adapter <- function(adapter, model, newdata, ...) {
  newdata <- (adapter[["prepare"]] %||% identity)(newdata)
  if (is.null(adapter[["offset"]]) || !"offset" %in% ...names()) {
    return(adapter$predict(model, newdata, ...))
  }
  with_offset <- function(..., offset, type = NULL) {
    link <- adapter$offset$link(model, newdata, ...)
    if (NCOL(offset) != NCOL(link) && any(offset != 0)) {
      fail(
        "offset",
        "{.arg offset} has {NCOL(offset)} column{?s}, but the linear predictor has {NCOL(link)}."
      )
    }
    offset_inverse(adapter, type)(link + offset)
  }
  with_offset(...)
}

# The function from the linear predictor to the type of prediction that was asked for.
offset_inverse <- function(adapter, type) {
  inverse <- adapter$offset$inverse
  if (is.null(type)) {
    inverse
  } else if (isTRUE(adapter$gives_times)) {
    function(link) inverse(link, type)
  } else if (identical(type, adapter[["link"]]$type)) {
    identity
  } else {
    inverse
  }
}

# A model's own decisions, as probabilities of 0 and 1.
# `.classes`: the class of each column to give, which has its name.
decide_by_adapter <- function(model, newdata, ..., .classes, .adapter = adapter_of(model)) {
  labels <- .adapter$decide(model, (.adapter[["prepare"]] %||% identity)(newdata), ...)
  1 * outer(as.character(labels), .classes, `==`)
}

# A model's survival probabilities.
curves_by_adapter <- function(model, newdata, times, ..., .adapter = adapter_of(model)) {
  .adapter$curves(model, (.adapter[["prepare"]] %||% identity)(newdata), times, ...)
}
