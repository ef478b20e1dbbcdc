# Fitting a linear surrogate, and putting it into words with the user's own names.

# A column's template, made ready for a linear model. Every coefficient of a factor shares the error
# of its reference level, so that must be common. Numbers far from zero would be taken for the
# intercept, and so get an origin.
linear_template <- function(template, column, predicted) {
  if (is.factor(template)) {
    counts <- table(filled_column(column, template))
    attr(template, "levels") <- union(names(which(counts >= max(counts) / 2))[1], levels(template))
  } else if (is_far_from_zero(column)) {
    attr(template, "origin") <- stats::median(as.double(column)[is.finite(column)])
  }
  template
}

# Whether a term rests on so few rows that it just takes up their errors.
is_handful <- function(count, n_rows) count < min(5, n_rows / 100)

# Rows whose columns come from different rows, with the model's predictions for them. Real rows
# cannot show which of some collinear columns the model relies on, but these can.
# Gives a list: for each column its `sources` among `rows`, and what is `predicted`. `NULL` if the
# model refuses such rows.
mixed_rows <- function(predictor, data, columns, rows, predicted) {
  own <- seq_len(min(length(rows) %/% 2, 1000))
  # A fifth of the values move, so that the rows stay near real ones.
  draw <- function(column) {
    ifelse(stats::runif(length(own)) < 0.2, sample.int(length(rows), length(own)), own)
  }
  mixed <- without_draws(lapply(columns, draw), seed = 1)
  sources <- replace(vector("list", ncol(data)), columns, lapply(mixed, function(at) rows[at]))
  found <- try_mixed_rows(predictor, data, rows[own], sources)
  if (is.null(found)) {
    return(NULL)
  }
  # A wild extrapolation would rule the fit.
  ends <- apply(predicted, 2, range)
  margins <- (ends[2, ] - ends[1, ]) / 10
  kept <- which(colSums(t(found) < ends[1, ] - margins | t(found) > ends[2, ] + margins) == 0)
  list(sources = lapply(mixed, `[`, kept), predicted = take(found, kept))
}

# `mixed`: a list: a further `frame` to fit on and what is `predicted` for it, or `NULL`.
fit_surrogate_lm <- function(frame, predicted, templates, mixed) {
  columns <- frame_templates(templates)
  infinite <- names(columns)[vapply(frame, function(x) any(is.infinite(x)), NA)]
  if (length(infinite) > 0) {
    fail(
      "data",
      c(
        "A linear surrogate cannot use the infinite values in {.val {infinite}}.",
        i = "Use {.code type = \"tree\"}, or choose other {.arg variables}."
      )
    )
  }
  varies <- vapply(frame, function(x) length(unique(x)) > 1, NA)
  frame <- frame[varies]
  if (ncol(frame) == 0) {
    fail(
      "data",
      c("A linear surrogate needs a column that varies.", i = "Choose other {.arg variables}.")
    )
  }
  if (ncol(frame) >= nrow(frame)) {
    fail(
      "data",
      c(
        "A linear surrogate needs more rows than columns.",
        i = "Choose fewer {.arg variables}."
      )
    )
  }
  contrasts <- lapply(Filter(is.factor, frame), function(x) "contr.treatment")
  fitted_on <- rbind(frame, mixed$frame[varies])
  fitted_on$.prediction <- drop(rbind(predicted, mixed$predicted))
  model <- stats::lm(
    surrogate_formula(),
    fitted_on,
    contrasts = if (length(contrasts) > 0) contrasts
  )
  describe <- function(safe, name, template) {
    values <- frame[[safe]]
    levels <- model$xlevels[[safe]]
    if (is.null(levels)) {
      unit <- stats::sd(values / magnitude(values)) * magnitude(values)
      is_rare <- is_handful(sum(values != stats::median(values)), length(values))
      unit <- replace(unit, is_rare, NA)
      return(new_frame(rule = name, unit = unit, origin = attr(template, "origin") %||% 0))
    }
    counts <- tabulate(match(values, levels), length(levels))[-1]
    shares <- replace(counts / length(values), is_handful(counts, length(values)), NA)
    rule <- paste0(name, " = ", levels[-1], " (not ", levels[1], ")")
    new_frame(rule = rule, unit = sqrt(shares * (1 - shares)), origin = 0)
  }
  terms <- Map(describe, names(frame), template_names(columns[varies]), columns[varies])
  intercept <- new_frame(rule = "(Intercept)", unit = NA_real_, origin = 0)
  terms <- do.call(rbind, c(list(intercept), unname(terms)))
  coefficients <- as.matrix(stats::coef(model))
  coefficients[1, ] <- coefficients[1, ] - colSums(coefficients * terms$origin, na.rm = TRUE)
  rules <- new_frame(
    rule = rep(terms$rule, ncol(predicted)),
    coefficient = as.vector(coefficients),
    effect = as.vector(coefficients * terms$unit)
  )
  output <- rep(seq_len(ncol(predicted)), each = nrow(terms))
  if (ncol(predicted) > 1) {
    rules$class <- colnames(predicted)[output]
  }
  list(model = model, rules = `row.names<-`(rules[order(output, -abs(rules$effect)), ], NULL))
}
