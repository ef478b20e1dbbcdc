# The data as a surrogate sees them: numbers and factors, with nothing missing.

# Some rows of some columns, as a named list of numbers and factors.
surrogate_columns <- function(data, columns, rows) {
  part <- if (is.data.frame(data)) {
    lapply(.subset(data, columns), take, rows)
  } else {
    as_model_frame(data[rows, columns, drop = FALSE])
  }
  as_plain <- function(x) {
    if (is_class_like(x)) factor(without_labels(x), ordered = FALSE) else without_labels(x)
  }
  stats::setNames(lapply(part, as_plain), column_names(data)[columns])
}

# An empty copy of a column. If the column has missing values, its `fill` stands in for them.
column_template <- function(column) {
  template <- column[0]
  if (anyNA(column) && is.factor(column)) {
    levels(template) <- union(levels(column), "(missing)")
    attr(template, "fill") <- "(missing)"
  } else if (anyNA(column)) {
    finite <- as.double(column)[is.finite(column)]
    attr(template, "fill") <- if (length(finite) > 0) stats::median(finite) else 0
  }
  template
}

# A column as plain numbers or a factor, with nothing missing that its template can fill.
# `template`: its template. Numbers are taken from its `origin`, if it has one.
filled_column <- function(column, template) {
  values <- if (is.factor(template)) as.character(column) else as.double(column)
  values[is.na(values)] <- attr(template, "fill") %||% NA
  if (is.factor(template)) {
    factor(values, levels(template), ordered = is.ordered(template))
  } else {
    values - (attr(template, "origin") %||% 0)
  }
}

# The template of each column of a surrogate's frame, under the user's name.
# `templates`: a named list: those of the user's columns. Numbers with a fill gain a flag.
frame_templates <- function(templates) {
  flag <- function(template) {
    structure(missing_flag(template), label = attr(template, "label", exact = TRUE))
  }
  c(templates, lapply(templates[has_flag(templates)], flag))
}

has_flag <- function(templates) vapply(templates, function(x) is.numeric(attr(x, "fill")), NA)

missing_flag <- function(column) factor(is.na(column), c(FALSE, TRUE), c("present", "missing"))

safe_names <- function(names) make.names(c(".prediction", sub("^\\.+", "", names)), TRUE)[-1]

# A plain data frame with names that are safe in a formula.
# Gives the frame, whose columns are those of `frame_templates()`.
surrogate_frame <- function(columns, templates) {
  flags <- lapply(columns[has_flag(templates)], missing_flag)
  frame <- list2DF(unname(c(Map(filled_column, columns, templates), flags)))
  stats::setNames(frame, safe_names(names(frame_templates(templates))))
}

# A formula that does not hold on to the data.
surrogate_formula <- function() stats::as.formula(".prediction ~ .", baseenv())

# Whether numbers differ only in their later digits, as times within a day do.
is_far_from_zero <- function(column) {
  finite <- as.double(column)[is.finite(column)]
  spread <- if (length(finite) > 0) max(finite) - min(finite) else 0
  spread > 0 && abs(finite[1]) > 1000 * spread
}

# Templates with the name to show as their `label`, and with haven's `labels` for their values.
with_template_labels <- function(templates, task) {
  with_labels <- function(template, name, shown) {
    column <- if (is.data.frame(task$data)) .subset2(task$data, name)
    # Numbers are codes only if every one has a label.
    is_coded <- is.numeric(column) && !anyNA(value_labels(column) %||% NA)
    structure(
      template,
      label = if (shown != name) shown,
      labels = if (is_coded) attr(column, "labels")
    )
  }
  Map(with_labels, templates, names(templates), display_names(names(templates), task$labels))
}

# The names to show for some templates.
template_names <- function(templates) {
  shown <- function(template, name) attr(template, "label", exact = TRUE) %||% name
  unlist(Map(shown, templates, names(templates)), use.names = FALSE)
}
