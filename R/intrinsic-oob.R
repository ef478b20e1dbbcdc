# Out-of-bag importance.

# `inner`: a list from `local_inner_fit()`.
oob_importance <- function(task, inner, seed, threads) {
  if (inherits(task$y, "Surv")) {
    fail(
      "measure",
      c(
        "{.val oob} does not apply to survival times.",
        i = "Use {.fn model_parts} on held-out rows, or {.fn cv_importance}."
      )
    )
  }
  reading <- inner$reading
  kept <- reading$adapter$engine$bags
  bags <- kept$counts
  if (is.null(bags)) {
    fail(
      "measure",
      c(
        "{.val oob} needs a forest that recorded which rows each tree was grown on.",
        i = "Fit ranger or randomForest with {.code keep.inbag = TRUE}."
      )
    )
  }
  bags <- engine_table(bags, if (is.list(bags)) length(bags[[1]]) else nrow(bags))
  check_training_rows(task, inner, bags, kept$predicted)
  y <- if (reading$n_outputs > 1) forest_classes(task, reading$classes) else as.double(task$y)
  # The rises by tree are held four times over, and a thread shuffles each variable's rows.
  check_room(length(inner$variables) * (32 * reading$n_trees + 2 * threads * nrow(task$data)))
  features <- inner$encode(task$data)
  who <- players(inner$source, length(inner$variables))
  progress <- local_progress("Permuting out of bag")
  # A part is about a second's work.
  n_parts <- ceiling(reading$n_trees / max(2^22 / nrow(task$data), 4 * threads))
  of_part <- function(part) {
    progress((part - 1) / n_parts)
    spec <- list(seed = seed, part = part, n_parts = n_parts)
    checked(.Call(wrap__oob_rises, reading$handle, features, y, bags, who, spec, threads))
  }
  rises <- do.call(cbind, lapply(seq_len(n_parts), of_part))
  rises <- rises[, !is.na(rises[1, ]), drop = FALSE]
  new_result(
    task$label,
    "Out-of-bag error, rise after permutation",
    paste("Mean over", counted(ncol(rises)), "trees"),
    new_frame(variable = inner$variables, importance = rowMeans(rises)),
    withheld = "No intervals or p-values: the trees share their rows. Use cv_importance().",
    positive = task$positive,
    labels = task$labels
  )
}

# Each row's class as an index, from 0, into a forest's outputs.
forest_classes <- function(task, classes) {
  values <- observed_classes(task$y)
  names <- if (length(task$classes) == 2 && is.numeric(task$y)) task$classes else values
  at <- match_classes(names, classes)
  if (is.null(at) && !is.factor(task$y) && length(values) == 2) {
    at <- match_classes(task$adapter$classes, classes)
  }
  (at %||% match_columns_to_classes(names, classes))[class_codes(task$y, values) + 1] - 1
}

# Stop unless the data give the out-of-bag predictions that the forest recorded.
# `inner`: a list from `local_inner_fit()`.
# `recorded`: those predictions. `NULL` if there are none.
check_training_rows <- function(task, inner, bags, recorded) {
  reading <- inner$reading
  rows <- seq_len(min(nrow(task$data), 50))
  is_same <- bags$n_rows == nrow(task$data) && !anyNA(task$y)
  recorded <- take(recorded, if (is_same) rows else 1)
  if (is_same && length(recorded) > 0) {
    found <- checked(.Call(
      wrap__oob_predictions,
      reading$handle,
      inner$encode(take_rows(task$data, rows)),
      bags
    ))
    gaps <- if (reading$n_outputs == 1) {
      abs(found - recorded) / max(abs(recorded), 1e-300, na.rm = TRUE)
    } else if (is.matrix(recorded)) {
      abs(apply(found, 1, max) - apply(recorded / rowSums(recorded), 1, max))
    } else {
      apply(found, 1, max) - found[cbind(rows, match(as.character(recorded), reading$classes))]
    }
    is_same <- all(gaps < 1e-8, na.rm = TRUE)
  }
  if (!is_same) {
    fail(
      "data",
      c(
        "{.val oob} needs the rows that the forest was fitted on, in the same order.",
        i = "For other rows, use {.fn model_parts}."
      )
    )
  }
}
