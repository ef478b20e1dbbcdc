#' @export
model_adapter.train <- function(model, ...) {
  is_classifier <- model$modelType == "Classification"
  needs_complete_rows <- inherits(model$finalModel, "randomForest") &&
    !any(grepl("Impute", names(model$preProcess$method)))
  predict <- function(model, newdata, ...) {
    # By default caret leaves out incomplete rows.
    as_type <- function(type, rows) {
      stats::predict(model, rows, type, na.action = stats::na.pass, ...)
    }
    of_rows <- function(rows) {
      if (is_classifier) {
        probabilities_or_labels(as_type("prob", rows), as_type("raw", rows))
      } else {
        as_type("raw", rows)
      }
    }
    if (needs_complete_rows) {
      on_complete_rows(used_columns(model, newdata), of_rows)
    } else {
      of_rows(newdata)
    }
  }
  prepare <- if (is.null(model$recipe)) forest_recoder(model$finalModel)
  new_adapter(predict, if (is_classifier) model$levels, prepare = prepare)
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
