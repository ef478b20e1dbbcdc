#' A simple model that imitates another
#'
#' Fits a shallow tree (with rpart) or a linear model to a model's predictions. Read it only as far
#' as its fidelity allows: that is the R squared with which it follows the model on held-out rows,
#' \deqn{1 - \frac{\sum_i (f_i - s_i)^2}{\sum_i (f_i - \bar f)^2},}
#' for the model's predictions \eqn{f} and the surrogate's \eqn{s}. With two classes these are the
#' positive class's probability. With more, a tree imitates the most probable class, and its
#' fidelity is the share of rows on which it agrees.
#'
#' A missing level counts as the level `(missing)`. A missing number counts as the column's median,
#' and the surrogate can also use whether it is missing.
#'
#' @param type A string: `"tree"` or `"linear"`.
#' @param max_depth A whole number: the most conditions in one of the tree's rules.
#' @param holdout A number between 0 and 1: the share of the rows on which to measure fidelity.
#' @param variables A character vector: the columns that the surrogate may use. `NULL` takes all but
#'   the target, list and matrix columns, and those with more than 50 levels.
#' @param N A number: the most rows to use. `NULL` uses all of them.
#' @inheritParams model_parts
#' @inheritParams cv_importance
#' @return A list with the surrogate `model`, its `fidelity`, and its `rules`: for a tree, a data
#'   frame of each leaf's `rule`, `prediction` and `share` of the rows; for a linear model, one of
#'   each term's `rule`, `coefficient` and `effect` for one standard deviation. It has `print()`,
#'   `plot()` and `predict()` methods.
#' @export
#' @examplesIf requireNamespace("rpart", quietly = TRUE)
#' explainer <- as_explainer(lm(mag ~ log(stations) + depth, quakes), quakes, "mag")
#' surrogate <- surrogate_model(explainer, max_depth = 2, seed = 1)
#' surrogate
#' plot(surrogate)
# nolint start: object_name_linter.
surrogate_model <- function(
  explainer,
  type = "tree",
  ...,
  max_depth = 3,
  holdout = 0.25,
  variables = NULL,
  N = 10000,
  seed = NULL,
  engine = "auto",
  threads = NULL
) {
  # nolint end
  task <- new_task(explainer, dots = list(...), needs_y = FALSE, min_rows = 8)
  check_choice(type, c("tree", "linear"))
  check_count(max_depth, max = 30)
  if (type == "linear" && !missing(max_depth)) {
    fail("argument", "{.arg max_depth} only works with {.code type = \"tree\"}.")
  }
  check_number(holdout, 0, 1)
  threads <- resolve_threads(threads)
  size <- min(check_sample_size(N), nrow(task$data))
  predictor <- local_plain_predictor(task, engine, threads)
  rows <- without_draws(sample.int(nrow(task$data), size), seed_or_draw(seed))
  predicted <- predict_rows(predictor, task$data, rows)
  is_known <- is.finite(rowSums(predicted))
  if (!all(is_known)) {
    caution("missing", "Left out {sum(!is_known)} row{?s} whose prediction is missing.")
  }
  predicted <- `colnames<-`(predicted[is_known, , drop = FALSE], output_names(predictor))
  if (nrow(unique(predicted)) < 2) {
    fail("data", "The model gives every row the same prediction, which leaves nothing to imitate.")
  }
  columns <- surrogate_columns(task, variables, rows[is_known])
  templates <- lapply(columns, column_template)
  frame <- surrogate_frame(columns, templates)
  is_test <- seq_len(nrow(frame)) <= holdout * nrow(frame)
  # A linear model cannot predict a level that it has not seen.
  for (column in Filter(is.factor, frame)) {
    is_test[!duplicated(column, fromLast = TRUE)] <- FALSE
  }
  if (min(sum(is_test), sum(!is_test)) < 2) {
    fail("data", "There are too few rows to hold out a share of {holdout}.")
  }
  fit <- if (type == "tree") fit_surrogate_tree else fit_surrogate_lm
  surrogate <- fit(
    take(frame, !is_test),
    take(predicted, !is_test),
    attr(frame, "columns"),
    max_depth
  )
  surrogate <- structure(
    c(
      surrogate,
      list(
        type = type,
        label = task$label,
        positive = predictor$layout$positive,
        remark = predictor$remark,
        n_test = sum(is_test),
        columns = templates
      )
    ),
    class = "modelparts_surrogate",
    format = result_format
  )
  surrogate$fidelity <- fidelity(
    predict_surrogate(surrogate, take(frame, is_test)),
    take(predicted, is_test)
  )
  surrogate
}

#' The surrogate's predictions for a frame from `surrogate_frame()`
#' @param surrogate A surrogate.
#' @param frame A data frame.
#' @noRd
predict_surrogate <- function(surrogate, frame) {
  model <- surrogate$model
  if (surrogate$type == "linear") {
    return(suppressWarnings(stats::predict(model, frame)))
  }
  loadNamespace("rpart")
  stats::predict(model, frame, type = if (model$method == "class") "class" else "vector")
}

#' @param imitated The surrogate's predictions.
#' @param predicted A double matrix: the model's.
#' @noRd
fidelity <- function(imitated, predicted) {
  if (is.factor(imitated)) {
    return(mean(as.character(imitated) == colnames(predicted)[predicted_classes(predicted)]))
  }
  1 - sum((predicted - imitated)^2) / sum(scale(predicted, scale = FALSE)^2)
}

#' @export
predict.modelparts_surrogate <- function(object, newdata, ...) {
  check_dots(list(...))
  newdata <- check_data(if (!missing(newdata)) newdata, "newdata", 1)
  names <- names(object$columns)
  given <- lapply(
    match_columns(names, column_names(newdata), "newdata"),
    get_column,
    data = newdata
  )
  columns <- Map(align_column, given, object$columns, names)
  predict_surrogate(object, surrogate_frame(columns, object$columns))
}

#' @param x A surrogate.
#' @noRd
fidelity_text <- function(x) {
  measure <- if (is.character(x$rules$prediction)) "agreement" else "R\u00b2"
  paste0(
    "Fidelity: ",
    measure,
    " ",
    round(x$fidelity, 3),
    " on ",
    counted(x$n_test),
    " held-out rows",
    positive_text(x$positive)
  )
}

#' @export
print.modelparts_surrogate <- function(x, digits = 4, ...) {
  writeLines(c(
    paste("Surrogate", sub("linear", "linear model", x$type), "for", x$label),
    fidelity_text(x),
    x$remark
  ))
  # Rules can be long, so they come last and are not wrapped into blocks of columns.
  numbers <- format(x$rules[names(x$rules) != "rule"], digits = digits, ...)
  columns <- Map(
    function(name, values) format(c(name, values), justify = "right"),
    names(numbers),
    numbers
  )
  writeLines(do.call(paste, c(unname(columns), list(c("rule", x$rules$rule), sep = "  "))))
  invisible(x)
}

#' @rdname surrogate_model
#' @param x,object The result of `surrogate_model()`.
#' @param max_vars A whole number: the most rules or terms to draw. `NULL` draws up to 16.
#' @export
plot.modelparts_surrogate <- function(x, max_vars = NULL, ...) {
  check_dots(list(...))
  rules <- x$rules
  is_tree <- x$type == "tree"
  is_class <- is.character(rules$prediction)
  rules$label <- rules[["class"]] %||% if (is_class) rules$prediction else x$label
  rules$value <- if (!is_tree) {
    rules$effect
  } else if (is_class) {
    rules$share
  } else {
    rules$prediction
  }
  rules <- rules[!is.na(rules$value), ]
  kept <- sort(utils::head(
    order(-(rules$share %||% abs(rules$value))),
    check_max_vars(max_vars, 16)
  ))
  rules$text <- if (is_tree) wrap_lines(shorten(rules$rule, 170), 60) else shorten(rules$rule)
  plot_signed_bars(
    rules[kept, ],
    title = paste("Surrogate", sub("linear", "linear model", x$type)),
    subtitle = fidelity_text(x),
    x = if (!is_tree) {
      "Effect of one standard deviation more, or of this level"
    } else if (is_class) {
      "Share of the rows"
    } else {
      "Prediction"
    },
    caption = if (length(kept) < nrow(rules)) {
      paste(
        "The",
        length(kept),
        "largest of",
        counted(nrow(rules)),
        if (is_tree) "leaves." else "terms."
      )
    }
  )
}

#' @rdname surrogate_model
#' @export
autoplot.modelparts_surrogate <- function(object, ...) plot(object, ...)
