# Each result describes itself once, in a method of `describe_result()`. That is rendered by
# `result-print.R` at the console, `result-knit.R` in a document and `result-frame.R` around a plot.
#
# A description is a list:
# * `title`: the kind of result.
# * `sections`: one for each model, subgroup, class or explained row that is shown.
# * `omitted`, `notes`: a list of `omission()`s, and sentences, that hold for all the sections.
# * `hint`: a sentence that helps only at the console.
#
# A section is a list, in which anything may be `NULL`:
# * `label`, `quantity`: whose numbers these are, and what they measure.
# * `method`: a line that says how they came about. `lines`: any others to read before them.
# * `table`, `kinds`: a data frame, and each column's kind.
# * `omitted`, `notes`: as above, for this section.
#
# The kinds of column:
# * "text", "number", "p_value".
# * "estimate": an estimate, its error or its limits. They are read together, so share decimals.
# * "loss": a number whose late digits matter, since it is compared with its neighbours.
# * "unshared": a number in its own row's units, and so rounded without regard to its column.
# * "share": a number up to 1, rounded to decimals and not to digits.
# * "name": text that names the rows. "prose": text that may be long.

describe_result <- function(x, view) UseMethod("describe_result")

# What a description is for, and how much it may hold.
# `medium`: "console", "document" or "plot".
# `max_vars`, `n`, `digits`: as the user gave them. `NULL` leaves them to the result.
new_view <- function(medium, max_vars = NULL, n = NULL, digits = NULL) {
  list(
    medium = medium,
    max_vars = if (!is.null(max_vars)) check_count(max_vars),
    n = if (!is.null(n)) check_count(n),
    digits = if (!is.null(digits)) check_count(digits, min = 0, max = 22)
  )
}

most_variables <- function(view, console = 30) {
  view[["max_vars"]] %||% switch(view$medium, console = console, document = 20, plot = Inf)
}

most_results <- function(view, document = 6) {
  view[["n"]] %||% switch(view$medium, console = 10, document = document, plot = Inf)
}

new_description <- function(title, sections, omitted = NULL, notes = NULL, hint = NULL) {
  list(title = title, sections = unname(sections), omitted = omitted, notes = notes, hint = hint)
}

new_section <- function(
  view,
  table,
  label = NULL,
  quantity = NULL,
  method = NULL,
  lines = NULL,
  kinds = column_kinds(table),
  omitted = NULL,
  notes = NULL
) {
  # A frame has no table, so the argument is then never worked out.
  has_table <- view$medium != "plot"
  list(
    label = label,
    quantity = quantity,
    method = method,
    lines = lines,
    table = if (has_table) table,
    kinds = if (has_table) kinds,
    omitted = omitted,
    notes = notes
  )
}

section_heading <- function(section) {
  parts <- c(section$label, section$quantity)
  if (length(parts) > 0) paste(parts, collapse = ": ")
}

# The kinds of columns whose names are our own, and not the user's.
column_kinds <- function(table) {
  estimates <- c("importance", "difference", "std_error", "conf_low", "conf_high")
  kinds <- rep("number", length(table))
  kinds[names(table) %in% estimates] <- "estimate"
  kinds[names(table) %in% c("dropout_loss", "mean_dropout_loss")] <- "loss"
  kinds[names(table) %in% c("weight", "coefficient", "value", "value2")] <- "unshared"
  kinds[names(table) == "p_value"] <- "p_value"
  replace(kinds, !vapply(table, is.numeric, NA), "text")
}

without_empty_columns <- function(table) {
  table[!vapply(table, function(column) all(is.na(column)), NA)]
}

# That at most `limit` of some `items` are shown.
# `quality`: how those were chosen. `arg`: the argument that sets the limit, if one does.
omission <- function(items, limit, noun = "variables", quality = "strongest", arg = "max_vars") {
  list(items = items, limit = limit, noun = noun, quality = quality, arg = arg)
}

omitted_results <- function(count, limit, noun = "results", arg = "n") {
  omission(seq_len(count), limit, noun, "first", arg)
}

# A sentence for each omission that leaves something out.
# `can_print`: whether to advise an argument of `print()`.
omission_lines <- function(omitted, can_print) {
  line <- function(one) {
    count <- length(one$items) - one$limit
    if (count <= 0) {
      return(NULL)
    }
    noun <- if (count == 1) singular(one$noun) else one$noun
    advice <- if (can_print && !is.null(one$arg)) {
      paste0("print(x, ", one$arg, " = Inf) shows all.")
    } else {
      "tidy(x) lists all."
    }
    paste0("... and ", counted(count), " more ", noun, ": ", advice)
  }
  unlist(lapply(omitted, line))
}

singular <- function(noun) switch(noun, classes = "class", leaves = "leaf", sub("s$", "", noun))

# All positions in their own order or, if they are too many, the strongest first.
strongest_places <- function(strengths, limit) {
  if (length(strengths) <= limit) seq_along(strengths) else order(-strengths)[seq_len(limit)]
}

# Rows or columns that the user has picked from a result, and so wants to see as they are.
describe_plain_table <- function(x, view) {
  table <- plain_frame(x)
  variables <- unique(table[["variable"]])
  max_vars <- most_variables(view, console = Inf)
  if (length(variables) > max_vars) {
    table <- table[table$variable %in% variables[seq_len(max_vars)], , drop = FALSE]
  }
  max_rows <- if (view$medium == "document") max(max_vars, 20) else Inf
  omitted <- list(
    omitted_results(nrow(table), max_rows, "rows", arg = NULL),
    omission(variables, max_vars, quality = "first")
  )
  new_description(NULL, list(new_section(view, utils::head(table, max_rows), omitted = omitted)))
}
