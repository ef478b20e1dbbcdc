# A sampler of the user's own. Its draws are new values, which the engine cannot take from other
# rows, so each has a call of the model to itself.

# A function that puts a new draw of one group into some rows.
# Gives a function of a container, its `rows` in the data, and a group's index.
new_redraw <- function(job, data, read) {
  seed <- seed_or_draw(job$seed)
  given <- with_column_names(with_row_values(data, NULL))
  n_draws <- integer(length(job$groups))
  function(part, rows, group) {
    columns <- job$groups[[group]]
    if (!any(columns %in% read)) {
      return(part)
    }
    n_draws[group] <<- n_draws[group] + 1L
    names <- column_names(data)[columns]
    key <- paste(c(sprintf("%.0f", seed), n_draws[group], enc2utf8(names)), collapse = "\t")
    draw_seed <- strtoi(substr(rlang::hash(charToRaw(key)), 1, 7), 16)
    drawn <- without_draws(job$sampler(given, names), draw_seed)
    own <- stats::setNames(lapply(columns, get_column, data = data), names)
    drawn <- Map(check_drawn_column, drawn_columns(drawn, names), own, names)
    with_columns(part, columns, lapply(drawn, take, rows))
  }
}

# A sampler's answer as a list with the wanted columns.
drawn_columns <- function(drawn, names) {
  if (length(dim(drawn)) == 2 && !is.data.frame(drawn)) {
    drawn <- stats::setNames(
      lapply(seq_len(ncol(drawn)), get_column, data = drawn),
      colnames(drawn)
    )
  } else if (is.atomic(drawn) && !is.null(drawn)) {
    drawn <- list(drawn)
  }
  if (is.list(drawn) && all(names %in% names(drawn))) {
    return(.subset(drawn, names))
  }
  if (!is.list(drawn) || !is.null(names(drawn)) || length(drawn) != length(names)) {
    fail(
      "sampler",
      c(
        "The {.arg conditional} function must return the column{?s} {.val {names}}.",
        i = "Return a data frame or a matrix with those names, or a vector for one column."
      )
    )
  }
  drawn
}

# Check a draw, and return it as the kind of column that it replaces.
check_drawn_column <- function(drawn, own, name) {
  refuse <- function(fault) {
    fail("sampler", "The {.arg conditional} function's draw of {.val {name}} {fault}.")
  }
  if (NROW(drawn) != NROW(own)) {
    refuse(paste("has", NROW(drawn), "values, but the data have", NROW(own), "rows"))
  }
  if (anyNA(drawn) && !anyNA(own)) {
    refuse("has missing values, but the column has none")
  }
  if (is.factor(own) || is.character(own)) {
    places <- match(as.character(drawn), if (is.factor(own)) c(levels(own), NA) else own)
    if (anyNA(places)) {
      refuse(paste0("holds ", quoted(as.character(drawn)[is.na(places)][1]), ", which is no level"))
    }
    return(replace(own, TRUE, as.character(drawn)))
  }
  if (!(is.numeric(own) && is.numeric(drawn)) && !identical(class(drawn), class(own))) {
    refuse(paste0("is of class ", class(drawn)[1], ", but the column is of class ", class(own)[1]))
  }
  if (NCOL(drawn) != NCOL(own)) {
    refuse(paste("has", NCOL(drawn), "columns, but needs", NCOL(own)))
  }
  if (is.null(dim(own))) unname(drop(drawn)) else drawn
}
