# Every importance result is a data frame of class `modelparts` with a `label` column. Its attribute
# `details` is a list with an element for each label:
#
# * `label`, `title`: the model, and what was measured.
# * `labels`: the variables' display names, if they have any.
# * `statistics`: a data frame of `variable`, `importance`, `std_error` and, if a test other than
#   Student's was used, `p_value`. It may also have each variable's `df`, `skew` and `h2`.
# * `pairs`: if the variables are pairs, a data frame of each `variable`'s `first` and `second`.
# * `df`, `null`: the degrees of freedom otherwise, and the importance of a useless variable.
# * `withheld`: a line that says why no interval or p-value may be shown. `caveat`: one that says
#   why some variables have none.
# * `blocks`, `rows_key`: for each variable, the influences of random blocks of rows on its
#   importance; and a string that is the same for results on the same rows.
# * `rounds`, `boxes`: for a result that is not a permutation table, a matrix of variables by
#   repeats, and a line that says what those are.
# * `type`, `direction`, `n_rows`, `means`: for a permutation table. The last has the `full` loss
#   and each variable's `permuted` one.
# * `subgroup`, `class`, `loss`: the names of those that it is for, if any. Older results lack them.
# * `n_subgroup`: the rows in its subgroup or class, if it has one.
# * `method`, `error`: lines that say how the result, and its standard errors, came about.
# * `positive`: the positive one of two classes. It is empty under a yardstick metric.
# * `remark`: a line that says why a model of a kind that the engine reads was not read.
#
# Saved results must stay readable: if this layout changes, raise `result_format` and migrate the
# older ones in `details_of()`.

result_format <- 1L

# The details that tell one model's results apart, and that `tidy()` gives as columns.
key_fields <- c("subgroup", "class", "loss")

# A result that is not a permutation table.
# `statistics`: a data frame of `variable` and `importance`, and any of the other statistics.
new_result <- function(label, title, method, statistics, df = NaN, null = 0, ...) {
  statistics$std_error <- statistics[["std_error"]] %||% NA_real_
  details <- list(
    label = label,
    title = title,
    method = method,
    statistics = statistics,
    df = df,
    null = null,
    ...
  )
  table <- summarise_details(details)
  table$label <- label
  structure(
    table,
    class = c("modelparts", "data.frame"),
    format = result_format,
    details = list(details)
  )
}

# A result's details.
details_of <- function(x) {
  if (isTRUE(attr(x, "format") > result_format)) {
    fail(
      "format",
      "This result was saved by a later version of modelparts. Please update the package."
    )
  }
  attr(x, "details", exact = TRUE)
}

is_permutation_table <- function(x) {
  all(c("variable", "permutation", "dropout_loss", "label") %in% names(x))
}

plain_frame <- function(x) {
  structure(.subset(x, seq_along(x)), class = "data.frame", row.names = .row_names_info(x, 0L))
}

summarise_details <- function(details, level = 0.95, adjust = "none") {
  statistics <- details$statistics[order(-details$statistics$importance), ]
  if (!is.null(details$withheld)) {
    statistics[c("std_error", "p_value")] <- NA_real_
  }
  df <- statistics[["df"]] %||% details$df
  found <- t_inference(
    statistics$importance,
    statistics$std_error,
    replace(df, which(df <= 0), NA),
    statistics[["skew"]],
    details$null,
    level,
    details[["n_rows"]] %||% Inf
  )
  p_value <- statistics[["p_value"]] %||% as.double(found$p_value)
  numbers <- list(
    importance = statistics$importance,
    std_error = statistics$std_error,
    conf_low = found$conf_low,
    conf_high = found$conf_high,
    p_value = stats::p.adjust(p_value, adjust)
  )
  list2DF(c(
    list(variable = statistics$variable),
    lapply(numbers, function(x) replace(x, is.nan(x), NA)),
    statistics[names(statistics) == "h2"]
  ))
}
