# Telling the training rows from what a fit keeps of them in all: totals and errors.

#' The rows that may be the training rows: all, or else the first or the last so many
#' @param n_trained A count, or `NULL`.
#' @param n_rows A count.
#' @noRd
training_blocks <- function(n_trained, n_rows) {
  if (isTRUE(n_trained <= n_rows)) {
    lapply(unique(c(0, n_rows - n_trained)), `+`, seq_len(n_trained))
  }
}

#' @param found A number.
#' @param expected A numeric vector, or `NULL`.
#' @param tolerance A number, relative to `expected`.
#' @noRd
is_any_close <- function(found, expected, tolerance = 1e-9) {
  !is.null(expected) && any(abs(found - expected) < tolerance * abs(expected), na.rm = TRUE)
}

#' Whether a block of rows has the training target's mean, variance or out-of-bag error
#' @param record A record.
#' @param y A double vector: the task's target.
#' @param layout A layout.
#' @noRd
has_same_totals <- function(record, y, layout) {
  is_same <- function(rows) {
    y <- y[rows]
    # Other rows can have the same totals if the target takes few values, or was standardised.
    n_values <- length(unique(utils::head(y, 500)))
    variance <- stats::var(y)
    has_moment <- n_values >= 10 &&
      is_any_close(variance, record[["variance"]]) ||
      n_values >= 40 && is_any_close(mean(y), record[["mean"]], 2e-7)
    has_moment && !is_any_close(variance, 1, 1e-6) || has_same_oob_error(record[["oob"]], y, layout)
  }
  any(vapply(training_blocks(record[["n"]], length(y)), is_same, NA))
}

#' Whether a block of rows has the means that the columns had in training
#' @param record A record.
#' @param data A container.
#' @noRd
has_same_means <- function(record, data) {
  is_same <- function(rows) {
    count <- function(pair) {
      column <- pair$column[rows]
      is_telling <- length(unique(utils::head(column, 500))) >= 10 &&
        isTRUE(abs(pair$values) > 1e-6 * stats::sd(column))
      if (is_telling) is_any_close(mean(column), pair$values) else NA
    }
    agree <- vapply(paired_columns(as.list(record$means), data), count, NA)
    sum(agree, na.rm = TRUE) >= 2 && all(agree, na.rm = TRUE)
  }
  !is.null(record[["means"]]) && any(vapply(training_blocks(record$n, nrow(data)), is_same, NA))
}

#' @param oob A record's `oob`, or `NULL`.
#' @param y A double vector: a target for each training row.
#' @param layout A layout.
#' @noRd
has_same_oob_error <- function(oob, y, layout) {
  predicted <- oob$predicted
  if (NROW(predicted) != length(y) || !is_irregular(utils::head(y, 2000))) {
    return(FALSE)
  }
  if (is.factor(predicted)) {
    # Counts are soon met by chance, unless the labels tell much about the target.
    labels <- comparable_labels(predicted, layout)
    n_classes <- length(layout$classes)
    chance <- sum(tabulate(labels + 1, n_classes) * as.double(tabulate(y + 1, n_classes)))
    n_right <- sum(labels == y, na.rm = TRUE)
    p_value <- stats::dbinom(n_right, sum(!is.na(labels)), chance / sum(!is.na(labels)) / length(y))
    # Each pair of a class and a label must be as frequent as it was.
    counts <- tabulate(y * n_classes + labels + 1)
    is_same <- identical(sort(counts[counts > 0]), sort(oob$confusion[oob$confusion > 0]))
    return(is_same && isTRUE(p_value < training_level))
  }
  if (is.matrix(predicted)) {
    columns <- match(
      y,
      comparable_labels(colnames(predicted) %||% seq_len(ncol(predicted)), layout)
    )
    predicted <- predicted[cbind(seq_along(y), columns)]
    y <- 1
  }
  is_any_close(mean((y - predicted)^2, na.rm = TRUE), oob$error)
}

#' The probability that each row's class is given
#' @param predicted A double matrix from `read_predictions()`.
#' @param y A double vector: the classes, from 0.
#' @noRd
true_class_shares <- function(predicted, y) {
  if (ncol(predicted) == 1) abs(1 - y - predicted[, 1]) else predicted[cbind(seq_along(y), y + 1)]
}

#' Whether a block of rows has the deviance of the training rows
#' @inheritParams has_same_totals
#' @param predict A function that predicts some of the task's rows.
#' @noRd
has_same_deviance <- function(record, y, layout, predict) {
  if (is.null(record[["deviances"]]) || layout$scale != "class") {
    return(FALSE)
  }
  is_same <- function(rows) {
    # This spares the predictions for nearly all other rows.
    shares <- tabulate(y[rows] + 1) / length(rows)
    if (!is_any_close(-2 * sum(shares * log(shares), na.rm = TRUE), record$deviances[1], 1e-6)) {
      return(FALSE)
    }
    deviance <- -2 * mean(log(true_class_shares(predict(rows), y[rows])))
    !is_any_close(deviance, record$deviances[1], 1e-5) &&
      is_any_close(deviance, record$deviances, 1e-7)
  }
  any(vapply(training_blocks(record$n, length(y)), is_same, NA))
}

#' Whether a forest errs far less on the rows than it did out of bag
#' @inheritParams has_same_deviance
#' @param predictor A predictor.
#' @noRd
beats_oob_error <- function(record, y, predictor, predict) {
  oob <- record$oob
  is_class <- predictor$layout$scale == "class"
  if (is_class == is.numeric(record[["variance"]]) || predictor$layout$gives_labels) {
    return(FALSE)
  }
  # Out of bag, only a third of the trees vote. And the rows may just lack training's outliers.
  limit <- 0.8 * oob$error / (1 + 3 / oob$n_trees) - max(record[["variance"]] - stats::var(y), 0)
  errors_of <- function(predicted, y) {
    if (!is_class) {
      (y - predicted[, 1])^2
    } else if (is.factor(oob$predicted)) {
      predicted_classes(predicted) != y + 1
    } else {
      (1 - true_class_shares(predicted, y))^2
    }
  }
  probe <- predictor$probe
  probed <- errors_of(probe$predicted, y[probe$rows])[probe$is_real & !probe$is_extreme]
  if (length(y) < 30 || record$n < 80 || !isTRUE(mean(probed, na.rm = TRUE) < limit)) {
    return(FALSE)
  }
  rows <- spread_rows(length(y), 400)
  predicted <- predict(rows)
  errors <- errors_of(predicted, y[rows])
  # The spread that the errors would have if they were as large as out of bag.
  spread <- if (is_class) {
    sqrt(oob$error * (1 - oob$error) * if (is.factor(oob$predicted)) 1 else 0.5)
  } else {
    oob$error * max(stats::sd(errors) / mean(errors), sqrt(2))
  }
  margin <- 3.5 * spread * sqrt(1 / length(rows) + 1 / record$n)
  isTRUE(mean(errors) < min(limit, oob$error - margin)) &&
    (!is_class || is_underconfident(predicted, y[rows], oob))
}

#' Whether a forest is often in doubt and yet right, unlike on new rows that are just easy
#' @inheritParams true_class_shares
#' @param oob A record's `oob`.
#' @noRd
is_underconfident <- function(predicted, y, oob) {
  labels <- predicted_classes(predicted) - 1
  doubts <- 1 - true_class_shares(predicted, labels)
  # The third of the trees that have not seen a training row err on it as they do out of bag.
  least_doubt <- 0.3 * oob$error * if (is.factor(oob$predicted)) 1 else 1.6
  is_close <- doubts > 0.1
  mean(doubts) > least_doubt &&
    stats::ppois(sum((labels != y)[is_close]), 0.6 * sum(doubts[is_close])) < 0.01
}

#' A fit's target, coded as `comparable_target()` codes the task's
#' @param y A vector, a matrix or a `Surv`.
#' @param layout A layout.
#' @noRd
comparable_labels <- function(y, layout) {
  if (layout$scale != "class" || NCOL(y) > 1) {
    return(first_numbers(y))
  }
  distinct <- if (is.factor(y)) levels(y) else sort(unique(as.vector(y)))
  codes <- match(distinct, layout$classes)
  if (sum(!is.na(codes)) < min(length(distinct), length(layout$classes))) {
    codes <- seq_along(distinct)
  }
  codes[if (is.factor(y)) unclass(y) else match(y, distinct)] - 1
}

#' @param y A vector, or a container such as a `Surv`, whose first column is taken.
#' @noRd
first_numbers <- function(y) {
  y <- if (is.data.frame(y)) {
    y[[1]]
  } else if (is.matrix(y)) {
    unclass(y)[, 1]
  } else {
    y
  }
  as.double(if (is.character(y)) factor(y) else unname(y))
}
