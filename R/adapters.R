# How each model package predicts. See model_adapter() for what these methods return.

#' @export
model_adapter.lm <- function(model, ...) new_adapter(predict_type("response"))

#' @export
model_adapter.glm <- function(model, ...) {
  response <- if (!is.null(model$model)) model$model[[1]]
  is_binary <- model$family$family %in% c("binomial", "quasibinomial") && all(model$y %in% 0:1)
  if (!is_binary) {
    return(new_adapter(predict_type("response")))
  }
  classes <- if (nlevels(response) == 2) levels(response) else 0:1
  new_adapter(predict_type("response"), classes)
}

#' @export
model_adapter.coxph <- function(model, ...) new_adapter(predict_type("lp"), type = "survival")

#' @export
model_adapter.survreg <- function(model, ...) {
  # A risk score is high where the predicted time is short.
  new_adapter(function(...) -predict_type("lp")(...), type = "survival")
}

#' @export
model_adapter.glmnet <- function(model, ...) {
  fit <- model$glmnet.fit %||% model
  predict <- function(model, newdata, s = glmnet_lambda(model), ...) {
    newdata <- as_model_matrix(newdata, glmnet_features(fit))
    drop_last(stats::predict(model, newdata, s = s, type = "response", ...))
  }
  is_binomial <- isTRUE(fit$family$family %in% c("binomial", "quasibinomial"))
  classes <- fit$classnames %||% if (is_binomial) 0:1
  adapter <- new_adapter(predict, classes, features = glmnet_features(fit))
  if (inherits(fit, "coxnet")) {
    adapter$type <- "survival"
  }
  adapter
}

#' @export
model_adapter.cv.glmnet <- model_adapter.glmnet

#' The penalty at which to predict: that of `predict()` after cross-validation, else the smallest
#' @param model A `glmnet` or a `cv.glmnet`.
#' @noRd
glmnet_lambda <- function(model) model$lambda.1se %||% min(model$lambda)

#' @param fit A `glmnet`.
#' @noRd
glmnet_features <- function(fit) rownames(if (is.list(fit$beta)) fit$beta[[1]] else fit$beta)

#' A matrix from an array whose third dimension has one slice
#' @param x A vector, a matrix or such an array.
#' @noRd
drop_last <- function(x) {
  if (length(dim(x)) == 3 && dim(x)[3] == 1) array(x, dim(x)[1:2], dimnames(x)[1:2]) else x
}

#' @export
model_adapter.ranger <- function(model, ...) {
  forest <- model$forest
  predict <- function(model, newdata, ...) stats::predict(model, newdata, ...)$predictions
  classes <- ranger_classes(forest, sort(forest$class.values))
  adapter <- switch(
    model$treetype,
    "Probability estimation" = new_adapter(
      predict,
      classes,
      # Without a factor response, the columns are in the order in which the classes appeared.
      columns = if (is.null(forest$levels)) ranger_classes(forest, forest$class.values)
    ),
    Classification = new_adapter(predict_ranger_votes, classes),
    Survival = new_adapter(
      function(model, newdata, ...) rowSums(rbind(stats::predict(model, newdata, ...)$chf)),
      type = "survival"
    ),
    new_adapter(predict)
  )
  has_levels <- which(lengths(forest$covariate.levels) > 0)
  numeric <- setdiff(
    forest$independent.variable.names,
    forest$independent.variable.names[has_levels]
  )
  c(adapter, prepare = function(data) check_numeric_columns(data, numeric))
}

#' @param forest A list: the `forest` of a `ranger`.
#' @param values A numeric vector: some of its `class.values`.
#' @noRd
ranger_classes <- function(forest, values) as.character(forest$levels[values] %||% values)

#' The share of trees that vote for each class
#' @param model A `ranger` classifier.
#' @param newdata A container.
#' @param ... Further arguments of its `predict()` method.
#' @noRd
predict_ranger_votes <- function(model, newdata, ...) {
  votes <- stats::predict(model, newdata, predict.all = TRUE, ...)$predictions
  values <- sort(model$forest$class.values)
  shares <- vapply(values, function(value) rowSums(votes == value), numeric(nrow(votes)))
  matrix(
    shares / ncol(votes),
    nrow(votes),
    dimnames = list(NULL, ranger_classes(model$forest, values))
  )
}

#' @export
model_adapter.randomForest <- function(model, ...) {
  is_classifier <- model$type == "classification"
  predict <- function(model, newdata, ...) {
    if (is.null(model$terms) && !is.null(colnames(newdata))) {
      newdata <- take_columns(newdata, match_features(newdata, rownames(model$importance)))
      colnames(newdata) <- rownames(model$importance)
    }
    type <- if (is_classifier) "prob" else "response"
    on_complete_rows(used_columns(model, newdata), function(rows) {
      stats::predict(model, rows, type, ...)
    })
  }
  new_adapter(predict, if (is_classifier) model$classes, prepare = forest_recoder(model))
}

#' @export
model_adapter.rpart <- function(model, ...) {
  classes <- rpart_classes(model)
  predict <- function(model, newdata, ...) {
    predict_type(if (is.null(classes)) "vector" else "prob")(
      structure(model, ylevels = classes),
      newdata,
      ...
    )
  }
  new_adapter(predict, classes)
}

#' A tree's classes, without the unused last levels on which rpart's own `predict()` fails
#' @param model An `rpart`.
#' @noRd
rpart_classes <- function(model) {
  if (model$method == "class") attr(model, "ylevels")[seq_len(ncol(model$frame$yval2) / 2 - 1)]
}

#' @export
model_adapter.gbm <- function(model, ...) {
  # nolint next: object_name_linter.
  predict <- function(model, newdata, n.trees = gbm_trees(model), ...) {
    if (is.null(model$Terms)) {
      newdata <- take_columns(newdata, match_features(newdata, model$var.names))
    } else {
      newdata <- as.data.frame(newdata)
    }
    drop_last(stats::predict(model, newdata, n.trees = n.trees, type = "response", ...))
  }
  # gbm matches factors by name, but misreads strings.
  prepare <- function(data) {
    trained <- Filter(is.character, stats::setNames(model$var.levels, model$var.names))
    check_numeric_columns(data, setdiff(model$var.names, names(trained)))
    recode_columns(data, trained, function(x, ...) as.factor(x))
  }
  distribution <- model$distribution$name
  classes <- if (distribution %in% c("bernoulli", "adaboost", "huberized")) 0:1 else model$classes
  adapter <- new_adapter(predict, classes, prepare = prepare)
  if (distribution == "coxph") {
    adapter$type <- "survival"
  }
  adapter
}

#' The number of trees that gbm's `predict()` uses by default
#' @param model A `gbm`.
#' @noRd
gbm_trees <- function(model) {
  errors <- if (model$train.fraction < 1) model$valid.error else model$cv.error
  if (is.null(errors)) model$n.trees else which.min(errors)
}

#' @export
model_adapter.xgb.Booster <- function(model, ...) {
  learner <- xgboost::xgb.config(model)$learner
  objective <- learner$objective$name
  features <- xgboost::getinfo(model, "feature_name")
  predict <- function(model, newdata, ...) {
    if ("c" %in% xgboost::getinfo(model, "feature_type") && is.data.frame(newdata)) {
      return(stats::predict(model, take_columns(newdata, match_features(newdata, features)), ...))
    }
    stats::predict(model, as_model_matrix(newdata, features), ...)
  }
  n_classes <- max(as.integer(learner$learner_model_param$num_class), 2)
  is_classifier <- grepl("^(binary|multi):", objective)
  classes <- attr(model, "metadata")$y_levels %||% if (is_classifier) seq_len(n_classes) - 1
  adapter <- switch(
    objective,
    "survival:cox" = new_adapter(predict, type = "survival"),
    "survival:aft" = new_adapter(function(...) -predict(...), type = "survival"),
    "binary:logitraw" = new_adapter(function(...) stats::plogis(predict(...)), classes),
    "multi:softmax" = new_adapter(
      function(...) softmax(predict(..., outputmargin = TRUE)),
      classes
    ),
    # Its target may be classes or shares.
    "reg:logistic" = new_adapter(predict, type = NULL),
    new_adapter(predict, classes)
  )
  c(adapter, list(features = features))
}

#' @param margins A numeric matrix.
#' @noRd
softmax <- function(margins) {
  odds <- exp(margins - apply(margins, 1, max))
  odds / rowSums(odds)
}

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
model_adapter.svm <- function(model, ...) {
  is_classifier <- model$type < 2
  predict <- function(model, newdata, ...) {
    if (is.null(model$terms)) {
      newdata <- as_model_matrix(newdata, colnames(model$SV))
    }
    on_complete_rows(used_columns(model, newdata), function(rows) {
      predicted <- stats::predict(model, rows, probability = is_classifier && model$compprob, ...)
      attr(predicted, "probabilities") %||% predicted
    })
  }
  if (!is_classifier) {
    return(new_adapter(predict))
  }
  new_adapter(predict, model$levels[sort(model$labels)], columns = model$levels[model$labels])
}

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
  adapter
}

#' @export
model_adapter.multinom <- function(model, ...) {
  predict <- function(model, newdata, ...) {
    probabilities <- predict_type("probs")(model, newdata, ...)
    if (nrow(newdata) == 1) t(probabilities) else probabilities
  }
  new_adapter(predict, if (length(model$lev) > 0) model$lev else model$lab)
}
