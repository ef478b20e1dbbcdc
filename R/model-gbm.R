#' @export
model_adapter.gbm <- function(model, ...) {
  # nolint next: object_name_linter.
  predict <- function(model, newdata, n.trees = gbm_trees(model), type = "response", ...) {
    if (is.null(model$Terms)) {
      newdata <- take_columns(as_plain_frame(newdata), match_features(newdata, model$var.names))
    } else {
      newdata <- as.data.frame(newdata)
    }
    drop_last(stats::predict(model, newdata, n.trees = n.trees, type = type, ...))
  }
  link <- function(model, newdata, ..., type = NULL) {
    # gbm would warn that it leaves the offset out.
    if (!is.null(model$Terms)) {
      attr(model$Terms, "offset") <- NULL
    }
    predict(model, newdata, type = "link", ...)
  }
  trained <- stats::setNames(model$var.levels, gbm_inputs(model))
  levels <- Filter(is.character, trained)
  numeric <- setdiff(names(trained), names(levels))
  # gbm matches factors by name, but misreads strings.
  prepare <- function(data) {
    check_numeric_columns(data, numeric)
    recode_columns(as_plain_frame(data), levels, function(x, ...) as.factor(x))
  }
  distribution <- model$distribution$name
  classes <- if (distribution %in% c("bernoulli", "adaboost", "huberized")) 0:1 else model$classes
  adapter <- new_adapter(
    predict,
    classes,
    prepare = prepare,
    levels = levels,
    numeric = numeric,
    formula = if (!is.null(model$Terms)) stats::formula(model$Terms),
    link = gbm_link(distribution),
    offset = list(link = link, inverse = gbm_inverse(distribution)),
    # predict() adds no offset, not even that of a formula.
    lacks_offset = function(data) {
      !is.null(attr(model$Terms, "offset")) || any(model[["data"]]$offset != 0, na.rm = TRUE)
    },
    package = "gbm",
    record = gbm_record,
    engine = new_engine("gbm", read_gbm, honoured = c("n.trees", "type"), gains = gbm_gains)
  )
  if (distribution == "coxph") {
    adapter[c("type", "risk")] <- list("survival", "the log of the relative hazard")
  }
  adapter
}

# Data in which `data[, i]` is a vector, without which gbm does not see a factor.
as_plain_frame <- function(data) if (is.data.frame(data)) as.data.frame(data) else data

# The names of the columns that the trees were grown on.
gbm_inputs <- function(model) {
  if (is.null(model$Terms)) {
    return(model$var.names)
  }
  # `var.names` holds the formula's terms, which differ from its variables if some interact.
  variables <- attr(stats::terms(stats::reformulate(model$var.names)), "variables")
  vapply(as.list(variables)[-1], deparse1, "")
}

# The function from the link scale to the response.
gbm_inverse <- function(distribution) {
  switch(
    distribution,
    bernoulli = ,
    pairwise = stats::plogis,
    adaboost = function(link) stats::plogis(2 * link),
    poisson = exp,
    multinomial = softmax,
    identity
  )
}

# The `link` of a model's adapter.
gbm_link <- function(distribution) {
  switch(
    distribution,
    bernoulli = ,
    pairwise = new_link("logit", "link"),
    adaboost = new_link("half logit", "link", function(share) stats::qlogis(share) / 2),
    poisson = new_link("log", "link"),
    multinomial = new_link("softmax", "link")
  )
}

# The number of trees that gbm's `predict()` uses by default.
gbm_trees <- function(model) {
  errors <- if (model$train.fraction < 1) model$valid.error else model$cv.error
  if (is.null(errors)) model$n.trees else which.min(errors)
}

gbm_gains <- function(reading) {
  gbm::relative.influence(reading$fit, reading$n_trees / reading$n_outputs, sort. = FALSE)
}

# `arguments`: a named list: those of `predict()`.
read_gbm <- function(model, data, arguments, threads) {
  type <- read_type(arguments$type, c("link", "response"))
  n_classes <- model$num.classes %||% 1
  n_rounds <- arguments$n.trees %||% gbm_trees(model)
  if (!is_number(n_rounds) || n_rounds < 1) {
    unreadable("predict() is not given one number of trees")
  }
  check_intact(length(model$trees) >= model$n.trees * n_classes, "its number of trees is wrong")
  trees <- model$trees[seq_len(min(n_rounds, model$n.trees) * n_classes)]
  field <- function(at) lapply(trees, `[[`, at)
  links <- c(
    bernoulli = "plain_logit",
    pairwise = "plain_logit",
    adaboost = "half_logit",
    poisson = "plain_log",
    multinomial = "softmax"
  )
  spec <- list(
    feature = field(1),
    threshold = field(2),
    value = field(2),
    left = field(3),
    right = field(4),
    missing = field(5),
    cover = field(7),
    first_id = 0,
    strict = TRUE,
    is_categorical = model$var.type > 0,
    level_sets = model$c.splits,
    offsets = rep(model$initF, n_classes),
    link = c(links[names(links) == model$distribution$name & type == "response"], "identity")[[1]]
  )
  inputs <- if (is.null(model$Terms)) {
    if (isS4(data) || inherits(data, "tbl_df") && any(vapply(data, is.factor, NA))) {
      unreadable("gbm takes no sparse matrix, and misreads the factors of a tibble")
    }
    named_inputs(column_names(data), data)
  } else {
    formula_inputs(
      predictor_expressions(stats::terms(stats::reformulate(model$var.names))),
      data,
      environment(model$Terms)
    )
  }
  convert <- function(values, at) {
    if (!is.factor(values)) {
      if (isTRUE(model$var.type[at] > 0)) {
        unreadable("a column is no factor, but was one in training")
      }
      # To gbm, NaN is not missing: it compares false, and goes right.
      return(
        if (anyNA(values)) replace(as_feature(values), is.nan(values), Inf) else as_feature(values)
      )
    }
    levels <- model$var.levels[at][[1]]
    if (!is.character(levels) || anyNA(levels)) {
      unreadable("a factor's levels cannot be matched to those in training")
    }
    # The thresholds of an ordered factor count its levels from 0.
    as_feature(values, levels, unseen = NA_integer_) - (model$var.type[at] == 0)
  }
  new_reading(
    read_nodes(spec, threads),
    input_encoding(inputs, convert),
    classes = model$classes,
    never_missing = TRUE
  )
}

gbm_record <- function(model) {
  data <- model[["data"]]
  n_rows <- length(data$x) / length(model$var.names)
  # The later rows only measure the error. Factors are kept as codes.
  rows <- seq_len(model$nTrain)
  columns <- utils::head(which(!vapply(model$var.levels, is.character, NA)), 10)
  x <- lapply(columns, function(at) data$x[(at - 1) * n_rows + rows])
  list(x = list2DF(stats::setNames(x, model$var.names[columns])), y = data$y[rows])
}
