# Readers that reach the model inside parsnip, workflows, caret and mlr3.

#' Read a model that sees the data through a preprocessor which acts column by column
#' @param fit The inner model.
#' @param preprocess A function from a container to what the inner model is given.
#' @inheritParams read_model
#' @noRd
read_wrapped <- function(fit, preprocess, data, threads, tuning) {
  processed <- preprocess(take_rows(data, spread_rows(nrow(data), 10)))
  source <- match(column_names(processed), column_names(data))
  if (anyNA(source)) {
    source <- trace_sources(preprocess, data, source)
  }
  tuning$origin <- "wrapper"
  reading <- read_model(fit, processed, threads, tuning)
  encode <- reading$encode
  reading$encode <- function(data) encode(preprocess(data))
  reading$source <- source[reading$source]
  reading$never_missing <- FALSE
  reading
}

#' Find the column behind each processed one, by varying one column of a row at a time
#' @param preprocess A function of a container.
#' @param data A container.
#' @param source An integer vector: the columns that are known by name, and otherwise NA.
#' @noRd
trace_sources <- function(preprocess, data, source) {
  varied <- if (ncol(data) <= 500) seq_len(ncol(data)) else setdiff(seq_len(ncol(data)), source)
  telling_rows <- function(column) {
    values <- get_column(data, column)
    if (is_class_like(values)) {
      return(which(!duplicated(values)))
    }
    ranked <- order(values, na.last = NA)
    c(ranked[spread_rows(length(ranked), 5)], utils::head(which(is.na(values)), 1))
  }
  donors <- lapply(varied, telling_rows)
  owner <- c(0L, rep.int(varied, lengths(donors)))
  if (length(owner) * length(source) > 2e7) {
    unreadable("the preprocessor makes too many columns to trace")
  }
  rows <- rep.int(c(setdiff(seq_len(nrow(data)), incomplete_rows(data)), 1L)[1], length(owner))
  sources <- vector("list", ncol(data))
  sources[varied] <- Map(
    function(column, donors) replace(rows, owner == column, donors),
    varied,
    donors
  )
  processed <- preprocess(take_rows(data, rows, sources, keep_names = FALSE))
  if (is_sparse(processed)) {
    processed <- as.matrix(processed)
  }
  for (at in which(is.na(source))) {
    values <- get_column(processed, at)
    owners <- unique(owner[match(values, values) != 1])
    if (length(owners) > 1 || length(values) != length(owner)) {
      unreadable("the preprocessor combines columns")
    }
    source[at] <- owners[1]
  }
  source
}

#' Signal `unreadable()` unless each term of a preprocessing formula uses one column
#' @param terms A `terms` object, or `NULL`.
#' @param data A container.
#' @noRd
check_columnwise_terms <- function(terms, data) {
  if (any(attr(terms, "order") > 1)) {
    unreadable("the preprocessor's formula has interactions")
  }
  if (!is.null(terms)) {
    formula_inputs(predictor_expressions(terms), data, environment(terms) %||% baseenv())
  }
}

#' @inheritParams read_model
#' @noRd
read_parsnip <- function(model, data, threads, tuning) {
  check_columnwise_terms(model$preproc$terms, data)
  tuning$lambda <- rlang::eval_tidy(model$spec$args$penalty)
  read_wrapped(model$fit, function(data) parsnip::prepare_data(model, data), data, threads, tuning)
}

# The recipe steps that make each of their columns from one column, row by row, or that act only in
# training.
columnwise_steps <- paste0(
  "step_",
  c(
    "BoxCox",
    "YeoJohnson",
    "bin2factor",
    "bs",
    "center",
    "corr",
    "cut",
    "discretize",
    "dummy",
    "factor2string",
    "impute_mean",
    "impute_median",
    "impute_mode",
    "indicate_na",
    "integer",
    "inverse",
    "invlogit",
    "lincomb",
    "log",
    "logit",
    "normalize",
    "novel",
    "ns",
    "nzv",
    "ordinalscore",
    "other",
    "poly",
    "range",
    "relevel",
    "relu",
    "rm",
    "scale",
    "select",
    "spline_b",
    "spline_natural",
    "sqrt",
    "string2factor",
    "unknown",
    "unorder",
    "zv"
  )
)

#' @inheritParams read_model
#' @noRd
read_workflow <- function(model, data, threads, tuning) {
  blueprint <- workflows::extract_mold(model)$blueprint
  for (step in blueprint$recipe$steps) {
    if (!isTRUE(step$skip) && !class(step)[1] %in% columnwise_steps) {
      unreadable("the recipe's ", class(step)[1], "() may combine columns or rows")
    }
  }
  if (length(model$post$actions) > 0) {
    unreadable("the workflow has a postprocessor")
  }
  check_columnwise_terms(blueprint$terms$predictors, data)
  forge <- function(data) hardhat::forge(data, blueprint)$predictors
  read_wrapped(workflows::extract_fit_parsnip(model), forge, data, threads, tuning)
}

#' @inheritParams read_model
#' @noRd
read_caret <- function(model, data, threads, tuning) {
  fit <- model$finalModel
  columnwise <- c(
    "center",
    "scale",
    "range",
    "BoxCox",
    "YeoJohnson",
    "expoTrans",
    "medianImpute",
    "ignore",
    "remove"
  )
  if (
    !all(names(model$preProcess$method) %in% columnwise) ||
      any(model$control$predictionBounds != 0, na.rm = TRUE)
  ) {
    unreadable("caret combines columns or clips the predictions")
  }
  terms <- if (inherits(model, "train.formula")) stats::delete.response(model$terms)
  check_columnwise_terms(terms, data)
  preprocess <- function(data) {
    if (!is.null(terms)) {
      frame <- stats::model.frame(
        terms,
        as.data.frame(data),
        na.action = stats::na.pass,
        xlev = model$xlevels
      )
      data <- stats::model.matrix(terms, frame, contrasts.arg = model$contrasts)
    }
    data <- take_columns(
      data,
      which(column_names(data) %in% c(fit$xNames, model$preProcess$method$remove))
    )
    if (is.null(model$preProcess)) data else stats::predict(model$preProcess, data)
  }
  tuning[c("lambda", "trees")] <- list(fit$lambdaOpt, fit$tuneValue$n.trees)
  read_wrapped(fit, preprocess, data, threads, tuning)
}

#' @inheritParams read_model
#' @noRd
read_mlr3 <- function(model, data, threads, tuning) {
  fit <- if (is.object(model$model)) model$model else model$model$model
  task <- model$state$train_task
  if (!is.null(model$fallback) || "offset" %in% task$properties) {
    unreadable("the learner has a fallback or an offset")
  }
  source <- named_inputs(model$state$feature_names %||% task$feature_names, data)$source
  takes_matrix <- inherits(fit, c("xgb.Booster", "glmnet", "cv.glmnet"))
  preprocess <- function(data) {
    data <- take_columns(data, source)
    if (takes_matrix) as_model_matrix(data, NULL) else data
  }
  # mlr3 predicts from a whole glmnet path at this penalty.
  tuning$lambda <- model$param_set$values[["s"]] %||% if (inherits(fit, "glmnet")) 0.01
  read_wrapped(fit, preprocess, data, threads, tuning)
}
