#' Local linear explanations
#'
#' LIME explains one prediction by fitting a small linear model to the predictions for rows nearby.
#'
#' A neighbour takes each numeric value from a normal distribution around the row's own, moved to
#' the nearest value that occurs in the explainer's data, with wider steps where those are sparse.
#' It keeps each categorical value with probability one half, and otherwise takes that of a random
#' row. Variables are chosen by forward selection and fitted by least squares. A low `r_squared`
#' means that no such linear model describes the predictions around the row.
#'
#' @param new_data A data frame or a matrix: the rows to explain.
#' @param max_vars A whole number: the most variables in each explanation.
#' @param n_neighbours A whole number: the rows to predict for each explanation.
#' @param bandwidth A number: the spread of the neighbours, in standard deviations of each column.
#' @param class A string: the class whose probability to explain, if there are more than two. `NULL`
#'   takes each row's most probable class.
#' @inheritParams model_parts
#' @inheritParams cv_importance
#' @return A data frame with a row for each explained row and chosen variable, strongest first:
#'
#' * `row`, `class`, `variable`, `value`: what is explained, and the variable's value as text.
#' * `weight`: the local slope for one unit or, for a categorical variable, the effect of having
#'   this value and not another.
#' * `effect`: the same for one standard deviation, which makes variables comparable.
#' * `prediction`, `local_prediction`: the model's and the linear model's value at the row.
#' * `r_squared`: the share of the neighbours' variance that the linear model explains.
#' @export
#' @examples
#' explainer <- as_explainer(lm(mpg ~ poly(wt, 2) + hp + qsec, mtcars), mtcars, "mpg")
#' cars <- mtcars[c("Fiat 128", "Cadillac Fleetwood"), ]
#' local <- lime_values(explainer, cars, max_vars = 3, seed = 1)
#' local
#' plot(local)
lime_values <- function(
  explainer,
  new_data,
  ...,
  max_vars = 5,
  n_neighbours = 5000,
  bandwidth = 0.5,
  class = NULL,
  seed = NULL,
  engine = "auto",
  threads = NULL
) {
  if (missing(new_data) || is.null(new_data)) {
    fail("argument", "{.arg new_data} is required: the rows to explain.")
  }
  given <- task_with_new_rows(explainer, new_data, list(...))
  task <- given$task
  rows <- given$rows
  threads <- resolve_threads(threads)
  max_vars <- min(check_count(max_vars), ncol(task$data))
  check_count(n_neighbours, min = 2 * max_vars + 2)
  check_number(bandwidth, 0)
  predictor <- local_plain_predictor(task, engine, threads)
  check_independent_rows(predictor, task)
  check_limit(
    n_neighbours * nrow(rows),
    "predictions",
    "predictions",
    "Explain fewer rows at a time."
  )
  check_limit(
    (n_neighbours + 1e4 + nrow(rows)) * ncol(rows),
    "dense_cells",
    "cells",
    "Use fewer columns or neighbours."
  )
  outputs <- output_names(predictor)
  if (!is.null(class) && length(outputs) < 2 && !identical(as.character(class), outputs)) {
    fail(
      "argument",
      "{.arg class} needs more than two classes. With two, set {.arg positive}
         in the explainer."
    )
  }
  wanted <- if (!is.null(class)) match(check_choice(as.character(class), outputs, "class"), outputs)
  donors <- with_predictable_rows(task, predictor)$data
  donors <- frame_of(donors, spread_rows(nrow(donors), 1e4))
  # A target that the new rows lack is held constant, and so is never chosen.
  constant <- vector("list", ncol(rows))
  constant[lacking_columns(new_data, task)] <- list(rep(1L, nrow(donors) + nrow(rows)))
  frame <- take_rows(stack_rows(donors, rows), seq_len(nrow(donors) + nrow(rows)), constant)
  coded <- coded_table(frame)
  lime <- local_handle(checked(.Call(
    wrap__lime_new,
    coded$table,
    coded$is_categorical,
    nrow(donors),
    n_neighbours,
    bandwidth,
    seed_or_draw(seed)
  )))
  own <- predict_rows(predictor, rows)
  names <- rownames(new_data) %||% as.character(seq_len(nrow(rows)))
  unknown <- which(!is.finite(rowSums(own)))
  if (length(unknown) > 0) {
    fail("prediction_missing", "The model cannot predict these rows: {.val {names[unknown]}}.")
  }
  progress <- local_progress("Explaining")
  explain <- function(row) {
    output <- wanted %||% max.col(own[row, , drop = FALSE], "first")
    fit <- fit_around(predictor, frame, lime, nrow(donors) + row, output, max_vars)
    progress(row / nrow(rows))
    order <- order(-abs(fit$weight))
    value <- function(column) toString(format(take(get_column(rows, column), row), digits = 4))
    new_frame(
      row = rep(names[row], length(order)),
      class = outputs[output] %||% NA_character_,
      variable = column_names(rows)[fit$column[order]],
      value = vapply(fit$column[order], value, ""),
      weight = ifelse(is.na(fit$slope), fit$weight, fit$slope)[order],
      effect = fit$weight[order],
      prediction = own[row, output],
      local_prediction = fit$intercept,
      r_squared = fit$r_squared
    )
  }
  table <- do.call(rbind, lapply(seq_len(nrow(rows)), explain))
  structure(
    table,
    class = c("modelparts_lime", "data.frame"),
    format = result_format,
    remark = predictor$remark
  )
}

#' One row's local linear model
#' @param predictor A predictor.
#' @param frame A container: the donors, and then the rows to explain.
#' @param lime An external pointer.
#' @param row,output Indices.
#' @param max_vars A count.
#' @noRd
fit_around <- function(predictor, frame, lime, row, output, max_vars) {
  neighbours <- checked(.Call(wrap__lime_neighbours, lime, row, predictor$threads))
  local_handle(neighbours$handle)
  predicted <- predict_rows(
    predictor,
    frame,
    rep.int(row, length(neighbours$sources[[1]])),
    neighbours$sources
  )[, output]
  if (!all(is.finite(predicted))) {
    fail(
      "prediction_missing",
      c(
        "The model gives no finite prediction for some neighbours of a row.",
        i = "Make the predict function handle every mix of the columns' values."
      )
    )
  }
  checked(.Call(wrap__lime_fit, lime, row, neighbours$handle, predicted, max_vars))
}

#' @param x The result of `lime_values()`.
#' @noRd
lime_headings <- function(x) {
  class <- ifelse(is.na(x$class), "prediction ", paste0("P(", x$class, ") = "))
  paste0(
    ifelse(grepl("^[0-9]+$", x$row), "Row ", ""),
    x$row,
    ": ",
    class,
    signif(x$prediction, 3),
    ", R\u00b2 ",
    round(x$r_squared, 2)
  )
}

#' @export
print.modelparts_lime <- function(x, digits = 4, ...) {
  shown <- c("variable", "value", "weight", "effect")
  if (!all(c(shown, "row", "class", "prediction", "r_squared") %in% names(x))) {
    return(NextMethod())
  }
  writeLines(attr(x, "remark") %||% character())
  headings <- lime_headings(x)
  for (heading in unique(headings)) {
    writeLines(c(if (heading != headings[1]) "", heading))
    print(plain_frame(x)[headings == heading, shown], digits = digits, ..., row.names = FALSE)
  }
  invisible(x)
}

#' @rdname lime_values
#' @param x,object The result of `lime_values()`. Up to 8 of its rows are drawn.
#' @export
plot.modelparts_lime <- function(x, ...) {
  check_dots(list(...))
  rows <- unique(x$row)
  shown <- plain_frame(x)[x$row %in% utils::head(rows, 8), ]
  text <- paste(shorten(shown$variable, 28), "=", shorten(shown$value, 18))
  plot_signed_bars(
    new_frame(text = text, value = shown$effect, label = lime_headings(shown)),
    title = "Local linear explanation",
    x = "Effect of one standard deviation more, or of having this level",
    caption = if (length(rows) > 8) paste("The first 8 of", counted(length(rows)), "rows.")
  )
}

#' @rdname lime_values
#' @export
autoplot.modelparts_lime <- function(object, ...) plot(object, ...)
