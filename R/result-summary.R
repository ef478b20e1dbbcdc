#' Importance with intervals and tests
#'
#' `summary()` lists the variables of any importance result, strongest first. `confint()` gives the
#' intervals alone.
#'
#' For [model_parts()], the interval is for the importance of the fitted model in the population
#' that the rows came from. The spread over the rounds is no such interval: it shows only shuffle
#' noise. A row matters twice, as the receiver of a value and as its donor. With \eqn{z} the
#' linearised share of one row and round in the estimate, and \eqn{S_i} the sum of the \eqn{z} in
#' which row \eqn{i} has either role, the variance is
#' \deqn{\sum_i S_i^2 - \sum z^2.}
#' This holds for every built-in loss, with weights, with `N` below the number of rows, and for
#' ratios. With a `cluster`, \eqn{S} is summed over each cluster. On very large data the variance is
#' estimated from a subset of at least 2,000 rows. For a loss of your own, \eqn{S} comes from
#' scoring random blocks of the rows again, which gives somewhat wider intervals. The loss must then
#' change smoothly with the rows, as a maximum does not.
#'
#' Intervals are Student's, with fewer degrees of freedom where a few rows make up most of the
#' variance, and are widened on the side to which the \eqn{S_i} are skewed. The upper limit is
#' raised further on few rows, which may lack a heavy tail's largest values. The widening was set
#' for columns as skewed as a lognormal; no interval can allow for every tail.
#'
#' There are no intervals or p-values, and a line says why, for rows that are not known to be held
#' out (see [as_explainer()]), for fewer than 20 rows or clusters, and for fewer than 15 with an
#' event or, if the loss compares classes, in a class. Clusters of very uneven sizes count as fewer.
#'
#' Other results say on their own pages what their intervals cover.
#'
#' @param object An importance result, or a list of them from [model_parts()].
#' @param level A number between 0 and 1: the confidence level.
#' @param adjust A string: a method of [stats::p.adjust()], applied within each result.
#' @param parm A character vector of variables. By default, all.
#' @param ... Not used.
#' @param variables A character vector: the variables to keep, strongest first. `NULL` keeps all.
#' @param max_vars A whole number: how many of the strongest variables to keep for each result.
#'   P-values are still adjusted for all. `NULL` or `Inf` keeps all.
#' @return `summary()` returns a data frame:
#'
#' * `variable`.
#' * `importance`: the rise in the mean loss or, for `type = "ratio"`, the ratio of the means. For a
#'   metric where higher is better, the fall, or the inverse ratio.
#' * `std_error`, `conf_low`, `conf_high`.
#' * `p_value`: one-sided, against a variable that does not help.
#'
#' A column that does not apply is `NA`. Several results also get a `label` column, and variables
#' with [labels][as_explainer()] a `variable_label`. `confint()` returns a matrix with a row for
#' each variable.
#' @seealso [test_difference()].
#' @export
#' @examples
#' explainer <- as_explainer(lm(mag ~ ., quakes[1:500, ]), quakes[501:1000, ], "mag")
#' importance <- model_parts(explainer, seed = 1)
#' summary(importance, adjust = "holm")
#' confint(importance, c("stations", "depth"), level = 0.9)
summary.modelparts <- function(
  object,
  level = 0.95,
  adjust = "none",
  ...,
  variables = NULL,
  max_vars = NULL
) {
  check_dots(list(...))
  check_number(level, 0, 1)
  check_choice(adjust, stats::p.adjust.methods)
  details <- lapply(as_pieces(list(object)), `[[`, "details")
  max_vars <- if (is.null(max_vars)) Inf else check_count(max_vars)
  tables <- lapply(details, summarise_details, level, adjust)
  if (!is.null(variables)) {
    kept <- named_variables(tables, variables)
    tables <- lapply(tables, function(table) table[table$variable %in% kept, ])
  }
  is_cut <- any(vapply(tables, nrow, 1L) > max_vars)
  tables <- lapply(tables, utils::head, max_vars)
  table <- stack_tables(tables)
  if (length(tables) > 1) {
    table$label <- rep(names(tables), vapply(tables, nrow, 1L))
  }
  if (any(lengths(lapply(details, `[[`, "labels")) > 0)) {
    shown <- Map(
      function(table, one) display_names(table$variable, one[["labels"]]),
      tables,
      details
    )
    table$variable_label <- unlist(shown, use.names = FALSE)
  }
  positives <- unlist(lapply(details, `[[`, "positive")) %||% attr(object, "positive")
  notes <- unique(c(
    sprintf("The positive class is %s.", quoted(as.character(positives))),
    unlist(lapply(details, function(one) if (is.null(one$withheld)) one$error)),
    withheld_lines(details),
    if (is_cut) paste0("Weaker variables are left out, by max_vars = ", max_vars, ".")
  ))
  # For its methods, without the numbers that would make a summary as large as its result.
  words <- c(
    "title",
    "type",
    "direction",
    "null",
    "label",
    "labels",
    "method",
    "n_subgroup",
    "withheld",
    "caveat",
    key_fields
  )
  details <- lapply(details, function(one) c(one[names(one) %in% words], level = level))
  structure(table, class = c("modelparts_summary", "data.frame"), notes = notes, details = details)
}

#' @rdname summary.modelparts
#' @export
summary.modelparts_list <- summary.modelparts

# Results that have no importance get R's own summary.
#' @export
summary.modelparts_effects <- function(object, ...) {
  check_foreign_dots(list(...))
  NextMethod()
}

#' @export
summary.modelparts_summary <- summary.modelparts_effects

#' @export
summary.modelparts_comparison <- summary.modelparts_effects

#' @export
summary.modelparts_groups <- summary.modelparts_effects

#' @export
summary.modelparts_lime <- summary.modelparts_effects

#' @export
summary.modelparts_surrogate <- summary.modelparts_effects

#' @rdname summary.modelparts
#' @export
confint.modelparts <- function(object, parm = NULL, level = 0.95, ...) {
  check_dots(list(...))
  table <- summary(object, level)
  for (line in withheld_lines(lapply(as_pieces(list(object)), `[[`, "details"))) {
    note("withheld", line)
  }
  if (!is.null(parm)) {
    variables <- unique(table$variable)
    chosen <- variables[match_columns(parm, variables, "parm", "the result")]
    table <- table[order(match(table$variable, chosen), na.last = NA), ]
  }
  names <- if (is.null(table[["label"]])) {
    table$variable
  } else {
    paste0(table$label, ": ", table$variable)
  }
  percents <- paste(format(50 * c(1 - level, 1 + level), trim = TRUE, digits = 3), "%")
  matrix(c(table$conf_low, table$conf_high), ncol = 2, dimnames = list(names, percents))
}

#' @rdname summary.modelparts
#' @export
confint.modelparts_list <- confint.modelparts

# For each row of a summary, the place of its result among the details, or `NA` if that is unknown.
summary_places <- function(x) {
  stored <- details_of(x)
  if (!is.null(x[["label"]])) {
    return(match(x[["label"]], names(stored)))
  }
  # Summaries that were joined have the details of only the first.
  is_one <- length(stored) == 1 && !anyDuplicated(x[["variable"]])
  rep(if (is_one) 1L else NA_integer_, nrow(x))
}
