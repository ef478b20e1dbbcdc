#' Test a difference in importance
#'
#' Is one variable more important than another, or does one model rely on a variable more than
#' another model does? Overlapping intervals do not answer this, since estimates from the same rows
#' err together.
#'
#' A result of [model_parts()] keeps the influence of each of 60 random blocks of rows, or of
#' clusters, on each importance. The standard error is that of the blocks' differences. It errs on
#' the large side with few rounds. A loss of your own has from 10 to 60 blocks, by its rows and
#' rounds.
#'
#' @param x A result of [model_parts()].
#' @param y Another such result, with the same rows and loss, or `NULL`.
#' @param variables A character vector. Without `y`, the two variables to compare. With `y`, those
#'   to compare between the results, or `NULL` for all that both have.
#' @inheritParams summary.modelparts
#' @return A data frame with the columns `variable`, `difference` (the first minus the second),
#'   `std_error`, `conf_low`, `conf_high` and the two-sided `p_value`.
#' @export
#' @examples
#' train <- quakes[1:500, ]
#' test <- quakes[501:1000, ]
#' linear <- model_parts(as_explainer(lm(mag ~ ., train), test, "mag"), seed = 1)
#' test_difference(linear, variables = c("long", "depth"))
#'
#' curved <- lm(mag ~ log(stations) + lat + long + depth, train)
#' test_difference(linear, model_parts(as_explainer(curved, test, "mag"), seed = 1))
test_difference <- function(x, y = NULL, variables = NULL, level = 0.95, adjust = "none") {
  check_number(level, 0, 1)
  check_choice(adjust, stats::p.adjust.methods)
  sides <- list(testable_details(x, "x"), testable_details(y %||% x, "y"))
  shared <- c(rows_key = "rows and clusters", title = "loss", null = "type")
  for (field in names(shared)) {
    if (!identical(sides[[1]][[field]], sides[[2]][[field]])) {
      fail("argument", "{.arg x} and {.arg y} must have the same {shared[[field]]}.")
    }
  }
  known <- intersect(sides[[1]]$statistics$variable, sides[[2]]$statistics$variable)
  if (is.null(y) && length(variables) != 2 || length(known) == 0) {
    fail(
      "argument",
      "Give two {.arg variables}, or a second result that shares some with the first."
    )
  }
  variables <- if (is.null(variables)) {
    known
  } else {
    known[match_columns(
      variables,
      known,
      "variables",
      if (is.null(y)) "the result" else "both results"
    )]
  }
  chosen <- if (is.null(y)) as.list(variables) else list(variables, variables)
  table <- difference_table(sides, chosen, level)
  table$p_value <- stats::p.adjust(table$p_value, adjust)
  labels <- vapply(sides, `[[`, "", "label")
  label <- if (is.null(y)) labels[[1]] else paste(quoted(labels), collapse = " minus ")
  name <- function(names) if (is.null(y)) paste(names, collapse = " - ") else names
  shown <- c(sides[[1]][["labels"]], sides[[2]][["labels"]])
  table$variable_label <- if (length(shown) > 0) name(display_names(variables, shown))
  details <- c(
    sides[[1]][c("title", "type", "direction")],
    shared_keys(sides),
    list(label = label, level = level)
  )
  structure(
    c(list(variable = name(variables)), table),
    class = c("modelparts_summary", "data.frame"),
    row.names = .set_row_names(length(chosen[[1]])),
    notes = withheld_lines(sides),
    details = list(details)
  )
}

testable_details <- function(x, arg) {
  pieces <- as_pieces(list(x))
  if (length(pieces) != 1 || is.null(pieces[[1]]$details[["blocks"]])) {
    fail(
      "argument",
      c(
        "{.arg {arg}} must be one result of {.fn modelparts::model_parts}.",
        i = if (length(pieces) > 1) {
          "It holds {length(pieces)} results. Pick one."
        } else {
          "If an earlier version saved it, or its variables were renamed, run it again."
        }
      )
    )
  }
  pieces[[1]]$details
}

# `chosen`: a list of two character vectors: the variables of each.
difference_table <- function(sides, chosen, level) {
  # Smaller numbers of blocks divide the larger ones.
  n_blocks <- min(unlist(lapply(sides, function(side) lengths(side$blocks))), 60)
  influences <- function(side, variables) {
    fold <- function(sums) rowSums(matrix(sums %||% 0, n_blocks, max(length(sums) / n_blocks, 1)))
    vapply(side$blocks[variables], fold, numeric(n_blocks), USE.NAMES = FALSE)
  }
  field <- function(name) {
    Map(
      function(side, at) side$statistics[[name]][match(at, side$statistics$variable)],
      sides,
      chosen
    )
  }
  difference <- do.call(`-`, field("importance"))
  spread <- spread_of(do.call(`-`, Map(influences, sides, chosen)))
  has_none <- any(lengths(lapply(sides, `[[`, "withheld")) > 0)
  is_withheld <- has_none | is.na(do.call(`+`, field("std_error")))
  std_error <- replace(spread$std_error, is_withheld, NA)
  df <- pmin(spread$df, sides[[1]]$df, sides[[2]]$df)
  df[is_withheld] <- NA
  # Either importance may lack a heavy tail's largest values.
  widened <- std_error * (1 + (2 + 450 / sides[[1]]$n_rows) / df)
  above <- t_inference(difference, widened, df, spread$skew, 0, level)
  below <- t_inference(-difference, widened, df, -spread$skew, 0, level)
  list(
    difference = difference,
    std_error = std_error,
    conf_low = above$conf_low,
    conf_high = -below$conf_low,
    p_value = pmin(2 * pmin(above$p_value, below$p_value), 1)
  )
}
