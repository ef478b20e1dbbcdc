# caret's own models, knn3 and knnreg. framework-caret.R has train().

#' @export
model_adapter.knn3 <- function(model, ...) {
  predict <- function(model, newdata, type = "prob", ...) {
    # An unused level would shift the names of the columns.
    model$learn$y <- factor(model$learn$y)
    # It draws to break ties between labels, which says nothing about the probabilities.
    without_draws(predict_knn(model, newdata, type = type, ...))
  }
  new_adapter(
    predict,
    levels(factor(model$learn$y)),
    features = knn_features(model),
    package = "caret",
    record = knn_record,
    engine = new_engine("knn3", read_knn3, honoured = "type", draw_for = draw_for_votes)
  )
}

#' @export
model_adapter.knnreg <- function(model, ...) {
  new_adapter(
    predict_knn,
    features = knn_features(model),
    package = "caret",
    record = knn_record,
    engine = new_engine("knnreg", read_knnreg)
  )
}

predict_knn <- function(model, newdata, ...) {
  ask <- function(rows) stats::predict(model, rows, ...)
  if (is.null(model$terms)) {
    return(on_complete_rows(as_model_matrix(newdata, knn_features(model)), ask))
  }
  on_rows_with(newdata, right_side_variables(model$terms), function(rows) {
    # knnreg ignores its `xlevels`, and neither model records those of strings.
    rows <- recode_columns(rows, model$xlevels, function(column, levels, name) {
      factor(column, levels, ordered = attr(model$terms, "dataClasses")[[name]] == "ordered")
    })
    ask(with_dummy_levels(rows, model$terms, colnames(model$learn$X)))
  })
}

knn_features <- function(model) if (is.null(model$terms)) colnames(model$learn$X)

# `arguments`: a named list: those of `predict()`.
read_knn3 <- function(model, data, arguments, threads) {
  read_type(arguments$type, "prob")
  settings <- utils::modifyList(list(l = 0, prob = TRUE, use.all = TRUE), as.list(model$theDots))
  is_plain <- length(settings) == 3 &&
    all(nzchar(rlang::names2(model$theDots))) &&
    isTRUE(settings$l == 0) &&
    isTRUE(settings$use.all)
  if (!is_plain) {
    unreadable("it picks among tied neighbours at random, or needs a minimum number of votes")
  }
  classes <- as.factor(model$learn$y)
  encoding <- point_encoding(data, model$terms, model$xlevels, model$contrasts)
  neighbours <- read_neighbours(model, as.integer(classes), max(as.integer(classes)))
  new_reading(
    neighbours,
    encoding,
    classes = levels(classes)[seq_len(neighbours$n_outputs)],
    tolerance = 0
  )
}

read_knnreg <- function(model, data, arguments, threads) {
  encoding <- point_encoding(data, model$terms, contrasts = model$contrasts)
  new_reading(read_neighbours(model, as.double(model$learn$y), 0L), encoding, tolerance = 0)
}

# The engine's description of a model.
# `targets`: each training row's number, or the code of its class.
read_neighbours <- function(model, targets, n_classes) {
  points <- as.matrix(model$learn$X)
  if (is.character(points) || anyNA(targets) || !isTRUE(model$k >= 1)) {
    unreadable("its training data are not all numbers, or k is not a count")
  }
  storage.mode(points) <- "double"
  checked(.Call(wrap__read_neighbours, points, targets, n_classes, as.integer(model$k)))
}

# Take the draws with which `knn3` breaks ties between labels, even if asked for probabilities. It
# does so twice. First it goes through each row's classes, and takes a uniform for each that equals
# the best so far, which starts at 0. Then it samples one of each row's best, if several.
# `values`: the share of each class, in the order of the levels.
draw_for_votes <- function(values) {
  best <- 0
  n_uniforms <- 0
  for (class in seq_len(ncol(values))) {
    shares <- values[, class]
    n_uniforms <- n_uniforms + sum(shares == best)
    best <- pmax(shares, best)
  }
  stats::runif(n_uniforms)
  n_best <- .rowSums(values == best, nrow(values), ncol(values))
  runs <- rle(n_best[n_best > 1])
  for (run in seq_along(runs$lengths)) {
    sample.int(runs$values[run], runs$lengths[run], replace = TRUE)
  }
}

knn_record <- function(model) {
  list(x = model$learn$X, y = model$learn$y, names = rownames(model$learn$X))
}
