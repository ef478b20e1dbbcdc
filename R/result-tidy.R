#' Results as tables
#'
#' `tidy()` gives any result of this package as a plain data frame, ready for dplyr or for a table
#' in a report.
#'
#' * An importance result: its [summary()][summary.modelparts], with a `label`.
#' * [shap_values()]: for each `row`, `variable` and `class`, the `value` as text, the `shap` value,
#'   its `std_error`, the `baseline` and the `label`.
#' * [surrogate_model()]: its rules, with the `fidelity` and the `label`.
#' * [compare_importance()]: the `importance` for each `variable` and `label`.
#' * [correlated_groups()]: the `group` of each `variable`.
#' * Any other: its own columns.
#'
#' A result that is for a subgroup (`by`), for a class, or by a loss has their names in the
#' character columns `subgroup`, `class` and `loss`. So do its summary, and comparisons and tests of
#' it. Where variables have [labels][as_explainer()], those are in `variable_label`. Results that
#' were saved without the name of their subgroup or class have it only in their `label`.
#'
#' @param x A result.
#' @param conf.int A flag: whether to keep the columns of the intervals.
#' @param conf.level A number between 0 and 1: their confidence level.
#' @param ... For an importance result, `adjust`, `variables` and `max_vars`, as in
#'   [summary()][summary.modelparts].
#' @return A data frame.
#' @export
#' @examples
#' explainer <- as_explainer(lm(mag ~ ., quakes[1:700, ]), quakes[701:1000, ], "mag")
#' tidy(model_parts(explainer, seed = 1), conf.level = 0.9)
#' head(tidy(shap_values(explainer)))
# nolint start: object_name_linter.
tidy.modelparts <- function(x, conf.int = TRUE, conf.level = 0.95, ...) {
  # nolint end
  table <- summary(x, level = check_number(conf.level, 0, 1), ...)
  table$label <- table[["label"]] %||% names(details_of(table))
  table <- tidy(table)
  if (check_flag(conf.int)) table else table[setdiff(names(table), c("conf_low", "conf_high"))]
}

#' @export
tidy.modelparts_list <- tidy.modelparts

#' @export
tidy.modelparts_summary <- function(x, ...) {
  check_dots(list(...))
  with_keys(plain_frame(x), details_of(x), summary_places(x))
}

#' @export
tidy.modelparts_effects <- function(x, ...) {
  check_dots(list(...))
  variables <- unique(x$variable)
  has_labels <- length(joined_labels(details_of(x))) > 0
  tidy_table(x, if (has_labels) stats::setNames(effect_names(variables, details_of(x)), variables))
}

#' @export
tidy.modelparts_lime <- function(x, ...) {
  check_dots(list(...))
  tidy_table(x, attr(x, "labels"))
}

#' @export
tidy.modelparts_shap <- function(x, ...) {
  check_dots(list(...))
  matrices <- shap_matrices(x)
  first <- matrices[[1]]
  about <- attr(first, "about")
  advice <- "Give {.fn shap_values} fewer rows at a time."
  check_memory(80 * length(first) * length(matrices), about$values, advice)
  text_of <- function(column) {
    if (is.na(column)) {
      rep(NA_character_, nrow(first))
    } else {
      column_text(get_column(about$values, column))
    }
  }
  texts <- unlist(lapply(about[["columns"]] %||% seq_len(ncol(first)), text_of))
  of_output <- function(values) {
    table <- new_frame(
      row = rep(rownames(values) %||% as.character(seq_len(nrow(values))), ncol(values)),
      variable = rep(colnames(values), each = nrow(values)),
      value = texts,
      shap = as.vector(values),
      std_error = as.vector(attr(values, "std_error") %||% NA_real_),
      baseline = attr(values, "baseline"),
      label = about$label
    )
    table$class <- attr(values, "output")
    table[order(rep(seq_len(nrow(values)), ncol(values))), ]
  }
  tidy_table(stack_tables(lapply(matrices, of_output)), about[["labels"]])
}

#' @export
tidy.modelparts_surrogate <- function(x, ...) {
  check_dots(list(...))
  tidy_table(cbind(x$rules, fidelity = x$fidelity, label = x$label))
}

#' @export
tidy.modelparts_comparison <- function(x, ...) {
  check_dots(list(...))
  shares <- plain_frame(x)[-1]
  table <- new_frame(
    variable = rep(x$variable, length(shares)),
    label = rep(names(shares), each = nrow(x)),
    importance = unlist(shares)
  )
  table <- with_keys(table, details_of(x), match(table$label, names(details_of(x))))
  tidy_table(table, attr(x, "labels"))
}

#' @export
tidy.modelparts_groups <- function(x, ...) {
  check_dots(list(...))
  tidy_table(new_frame(group = rep(names(x), lengths(x)), variable = unlist(x)), attr(x, "labels"))
}

# A plain data frame, with a `variable_label` if there are labels.
tidy_table <- function(table, labels = NULL) {
  table <- `row.names<-`(plain_frame(table), NULL)
  table$variable_label <- if (length(labels) > 0) display_names(table$variable, labels)
  table
}

# A table with a column for the subgroup, the class and the loss, if any of its results has one.
# `places`: for each row, the position of its result among the `details`.
with_keys <- function(table, details, places) {
  for (field in setdiff(key_fields, names(table))) {
    values <- vapply(details, function(one) one[[field]] %||% NA_character_, "")[places]
    table[[field]] <- if (!all(is.na(values))) unname(values)
  }
  table
}

# Each of a column's values as text.
column_text <- function(column) {
  if (!is.atomic(column) || !is.null(dim(column))) {
    return(rep(NA_character_, NROW(column)))
  }
  texts <- as.character(without_labels(column))
  labels <- value_labels(column) %||% texts
  ifelse(is.na(labels), texts, labels)
}
