#' @export
model_adapter.svm <- function(model, ...) {
  is_classifier <- model$type < 2
  ask <- function(model, newdata, probability, ...) {
    if (is.null(model$terms)) {
      newdata <- as_model_matrix(newdata, colnames(model$SV))
    }
    on_complete_rows(used_columns(model, newdata), function(rows) {
      predicted <- stats::predict(model, rows, probability = probability, ...)
      attr(predicted, "probabilities") %||% predicted
    })
  }
  predict <- function(model, newdata, ...) {
    ask(model, newdata, is_classifier && model$compprob, ...)
  }
  decide <- function(model, newdata, ...) ask(model, newdata, FALSE, ...)
  new_adapter(
    predict,
    if (is_classifier) model$levels[sort(model$labels)],
    columns = if (is_classifier) model$levels[model$labels],
    # Its labels come from the decision values.
    decide = if (is_classifier && isTRUE(model$compprob)) decide,
    package = "e1071",
    record = svm_record,
    damage = lacking_part(model, c("compprob", "gamma", "degree", "coef0")),
    lacks_probabilities = isFALSE(model$compprob),
    engine = new_engine(
      c("svm", "svm.formula svm"),
      read_svm,
      honoured = c("probability", "decision.values"),
      # mlr3 passes it, to no effect.
      ignored = "type"
    )
  )
}

# `arguments`: a named list: those of `predict()`.
read_svm <- function(model, data, arguments, threads) {
  if (model$sparse || model$type == 2 || model$tot.nSV < 1) {
    unreadable("the SVM is sparse, has one class, or has no support vectors")
  }
  answer <- svm_answer(model, arguments)
  spec <- c(
    svm_decisions(model),
    list(
      kernel = list(
        name = c("linear", "polynomial", "radial", "tanh")[model$kernel + 1],
        gamma = model$gamma,
        offset = model$coef0,
        degree = as.integer(model$degree)
      ),
      vectors = as.matrix(model$SV),
      thresholds = model$rho,
      output = answer$output
    )
  )
  encoding <- svm_encoding(model, data)
  new_reading(
    read_machine(spec, model$scaled, model$x.scale),
    encoding,
    classes = answer$classes,
    extract = answer$extract,
    complete = answer$complete,
    tolerance = if (!is.null(answer$output$labels)) 0,
    counts_rows = TRUE
  )
}

svm_encoding <- function(model, data) {
  encoding <- point_encoding(data, if (inherits(model, "svm.formula")) model$terms, model$xlevels)
  encode <- encoding$encode
  encoding$encode <- function(data) {
    # Even a gap in a column that the formula does not use costs its row.
    if (anyNA(data) || inherits(attr(data, "na.action"), "exclude")) {
      unreadable("its predict() leaves out the rows with missing values")
    }
    encode(data)
  }
  encoding
}

# The `members` and `weights` of each decision value.
svm_decisions <- function(model) {
  weights <- as.matrix(model$coefs)
  if (model$type > 2) {
    return(list(members = list(seq_along(weights)), weights = list(as.vector(weights))))
  }
  check_intact(
    c(dim(weights) == c(sum(model$nSV), model$nclasses - 1), length(model$nSV) == model$nclasses),
    "its coefficients and classes do not fit together"
  )
  # The vectors are sorted by class, and each has a weight against every class but its own.
  class <- rep.int(seq_len(model$nclasses), model$nSV)
  pairs <- utils::combn(model$nclasses, 2, simplify = FALSE)
  members <- lapply(pairs, function(pair) which(class %in% pair))
  against <- function(pair, rows) {
    weights[cbind(rows, ifelse(class[rows] == pair[1], pair[2] - 1, pair[1]))]
  }
  list(members = members, weights = Map(against, pairs, members))
}

# The machine's `output` for a call, and the `classes`, `extract` and `complete` of its reading.
svm_answer <- function(model, arguments) {
  if (!all(vapply(arguments, rlang::is_bool, NA))) {
    unreadable("predict() is given flags that are neither TRUE nor FALSE")
  }
  is_classifier <- model$type < 2
  gives_shares <- is_classifier && isTRUE(arguments$probability)
  if (gives_shares && !model$compprob) {
    unreadable("the SVM was fitted without probabilities")
  }
  if (isTRUE(arguments$decision.values)) {
    if (!is_classifier || gives_shares || model$nclasses > 2) {
      unreadable("predict() is asked for more than the decision value between two classes")
    }
    side <- function(values) 2 - (values[, 1] > 0)
    c(list(output = number_output()), beside_labels(model, "decision.values", side))
  } else if (gives_shares) {
    output <- list(
      coupling = "libsvm",
      n_classes = model$nclasses,
      slopes = model$probA,
      intercepts = model$probB
    )
    c(
      list(output = output, classes = model$levels[model$labels]),
      beside_labels(model, "probabilities", function(values) max.col(values, "first"))
    )
  } else if (is_classifier) {
    output <- list(coupling = "libsvm", labels = level_marks(model$labels))
    list(output = output, extract = level_marks, complete = factor_like)
  } else {
    list(output = number_output(if (any(model$scaled)) model$y.scale))
  }
}

# The `extract` and `complete` of a reading whose numbers are an attribute of the labels.
# `choose`: a function of the numbers that gives each row's place in the model's `labels`.
beside_labels <- function(model, name, choose) {
  complete <- function(numbers, template, newdata) {
    codes <- stats::setNames(model$labels[choose(numbers)], rownames(numbers))
    `attr<-`(factor_like(codes, template), name, numbers)
  }
  list(extract = function(answer) attr(answer, name), complete = complete)
}

#' @export
model_adapter.naiveBayes <- function(model, ...) {
  is_seen <- as.vector(model$apriori > 0)
  predict <- function(model, newdata, type = "raw", ...) {
    # A class without rows has no mean, which would make every probability missing.
    model$levels <- model$levels[is_seen]
    model$apriori <- model$apriori[is_seen]
    model$tables <- lapply(model$tables, take, is_seen)
    # predict() would go on without a column that it does not find.
    newdata <- take_columns(newdata, match_features(newdata, names(model$tables)))
    newdata <- stats::setNames(as.data.frame(as_model_frame(newdata)), names(model$tables))
    stats::predict(model, newdata, type = type, ...)
  }
  levels <- lapply(model$tables[!model$isnumeric], colnames)
  new_adapter(
    predict,
    names(model$apriori)[is_seen],
    levels = Filter(function(x) !identical(x, c("FALSE", "TRUE")), levels),
    numeric = names(model$tables)[model$isnumeric],
    package = "e1071",
    damage = lacking_part(model, "tables")
  )
}

# Only the support vectors bear on an SVM's predictions.
svm_record <- function(model) {
  list(x = unscaled_points(model$SV, model$scaled, model$x.scale), names = names(model$fitted))
}
