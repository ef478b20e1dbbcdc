# Numbers, levels, dates and missing values on the axes of one plot.
#
# Points are a data frame of `value` and `level`, as in `model_effects()`. Layers hold numbers in
# the data's units, and a position is such a number once it is transformed. An axis is a list:
# * `place`: a function from points to their positions, or `NA` for those that it leaves out.
# * `read`: the same for what any layer holds: numbers, dates or the names of levels.
# * `value`: a function from positions back to the data's units.
# * `transform`, `breaks`, `labels`: as for a continuous scale.
# * `limits`: the least range of positions.
# * `is_discrete`: whether it has only levels. Missing values are always at the far end.
# * `step`: the room of one level, or of the missing values.
# * `note`: what a reader must know of it, or `NULL`.
# * `scaling`: the same of its transformation, which a scale that the user adds makes untrue.

missing_level <- "(missing)"

# A column's values as points.
as_points <- function(column) {
  is_level <- is_class_like(column)
  level <- value_labels(column) %||% rep(NA_character_, length(column))
  if (is_level) {
    level <- ifelse(is.na(level), as.character(column), level)
  }
  value <- if (is_level) NA_real_ else as.double(unclass(column))
  level[is_blank(column) | is.na(level) & is.na(value)] <- missing_level
  new_frame(level = level, value = value)
}

# Points as a reader would write them.
point_text <- function(points, digits = 4) {
  replace(points$level, is.na(points$level), number_text(points$value[is.na(points$level)], digits))
}

# `points`: points: those that the axis must hold. Levels keep their order.
# `column`: the data's column, or `NULL`. It gives the type, and the levels' frequencies.
# `room`: about how many characters fit along the axis.
plot_axis <- function(points, column, room, may_transform) {
  distinct <- unique(points$value[!is.na(points$value)])
  is_time <- inherits(column, c("Date", "POSIXt", "difftime"))
  is_named <- !is.na(points$level) & !is.na(points$value) & !is_time
  is_coded <- any(is_named) && (length(distinct) <= 12 || !anyNA(points$level))
  if (is_coded || !any(is.finite(distinct))) {
    level_axis(points, column, room)
  } else {
    named <- unique(points[is_named, c("value", "level")])
    number_axis(points, named, column, room, may_transform)
  }
}

level_axis <- function(points, column, room) {
  key <- function(points) ifelse(is.na(points$value), points$level, as.character(points$value))
  points <- points[!duplicated(key(points)), ]
  points <- points[order(points$level %in% missing_level, points$value), ]
  seen <- if (!is.null(column)) key(as_points(column))
  n_levels <- length(setdiff(c(key(points), seen), missing_level))
  counts <- tabulate(match(seen, key(points)), nrow(points))
  points <- points[sort(utils::head(order(-counts), max(room %/% 2.5, 4))), ]
  n_shown <- sum(key(points) != missing_level)
  positions <- seq_len(nrow(points))
  codes <- level_codes(points)
  labels <- point_text(points)
  limits <- c(0.5, nrow(points) + 0.5)
  read <- function(x) {
    if (is_class_like(x)) {
      return(match(as.character(x), labels))
    }
    at <- stats::approx(codes, c(0, positions, nrow(points) + 1), plain_numbers(x))$y
    inside(at, limits + c(-0.1, 0.1))
  }
  list(
    place = function(others) match(key(others), key(points)),
    read = read,
    value = function(at) stats::approx(seq_along(codes) - 1, codes, at)$y,
    transform = scales::transform_identity(),
    breaks = positions,
    labels = labels,
    limits = limits,
    is_discrete = TRUE,
    step = 1,
    note = if (n_shown < n_levels) paste(n_shown, "of", counted(n_levels), "levels")
  )
}

# The numbers that stand for levels, with one more at each end: their own if they are rising
# numbers, such as haven's codes, and else 1, 2, 3 as in ggplot2.
level_codes <- function(points) {
  known <- points[!points$level %in% missing_level, ]
  codes <- ifelse(is.na(known$value), suppressWarnings(as.double(known$level)), known$value)
  if (length(codes) == 0 || !all(is.finite(codes)) || is.unsorted(codes, strictly = TRUE)) {
    return(0:(nrow(points) + 1))
  }
  step <- max(diff(range(codes)) / length(codes), 1)
  c(codes[1] - step, codes, max(codes) + step * seq_len(nrow(points) - nrow(known) + 1))
}

# `named`: points: the numbers that have a label.
number_axis <- function(points, named, column, room, may_transform) {
  values <- points$value[is.finite(points$value)]
  is_missing <- function(points) points$level %in% missing_level & is.na(points$value)
  has_missing <- any(is_missing(points))
  count <- min(max(room %/% 8, 3), 5) - has_missing
  units <- time_units(column) %||% number_units(values, column, may_transform)
  ends <- range(units$read(values))
  span <- if (diff(ends) > 0) diff(ends) else max(abs(ends), 1) / 10
  gap <- if (has_missing) ends[2] + span * min(8 / room, 0.5)
  limits <- c(ends[1], max(ends[2], gap + span * 3 / room)) +
    (diff(ends) == 0) * span * c(-0.03, 0.03)
  if (diff(ends) == 0) {
    only <- units$transform$inverse(ends[1])
    named <- new_frame(
      value = values[1],
      level = if (units$is_time) format(only) else number_text(only)
    )
  }
  marks <- new_frame(
    at = c(units$read(named$value), gap),
    text = c(shorten(named$level, 19), if (has_missing) missing_level)
  )
  read <- function(x) {
    at <- units$read(x)
    # A number that is meant for another panel would stretch an axis of time back to 1970.
    if (units$is_time && is.numeric(x)) inside(at, limits + c(-span, span)) else at
  }
  c(
    list(
      place = function(others) {
        replace(inside(units$read(others$value), ends), is_missing(others), gap %||% NA)
      },
      read = read,
      value = function(at) as.double(units$transform$inverse(at)),
      transform = units$transform,
      limits = limits,
      is_discrete = FALSE,
      step = span * 3 / room,
      note = units$note,
      scaling = units$scaling
    ),
    marked_ticks(units, marks, count, span * 7 / room, last = if (has_missing) ends[2] else Inf)
  )
}

# The `breaks` and `labels` of round values, which give way to the `marks` near them.
# `marks`: a data frame of positions `at` and their `text`.
# `count`: how many ticks are wanted.
# `last`: the position beyond which there are no values.
marked_ticks <- function(units, marks, count, clearance, last) {
  transform <- units$transform
  is_clear <- function(at) all(abs(at - marks$at) > clearance)
  mark_at <- function(at) match(TRUE, abs(at - marks$at) < 1e-6 * clearance)
  list(
    breaks = function(limits) {
      ends <- pmin(transform$transform(limits), last)
      ticks_for <- function(n) {
        sort(inside(transform$transform(unname(units$breaks(transform$inverse(ends), n))), ends))
      }
      # Some of the round values may lie outside the panel.
      offers <- lapply(count + 0:3, ticks_for)
      n_ticks <- lengths(offers)
      ticks <- offers[[which.min(abs(n_ticks - count - 0.1) + 10 * (n_ticks < 2))]]
      transform$inverse(sort(c(Filter(is_clear, ticks), marks$at)))
    },
    labels = function(values) {
      text <- marks$text[vapply(transform$transform(values), mark_at, 1L)]
      is_round <- is.na(text) & !is.na(values)
      replace(text, is_round, if (any(is_round)) units$labels(values[is_round]) else "")
    }
  )
}

inside <- function(x, limits) replace(x, which(x < limits[1] | x > limits[2]), NA)

# The lower edges of marks around positive values stay positive, so that a log scale can draw them.
positive_edges <- function(edges, values) {
  least <- min(values, Inf, na.rm = TRUE)
  if (is.finite(least) && least > 0) replace(edges, which(edges <= 0), least / 2) else edges
}

# Points in the data's units, with those of one level spread over its room. Multiples of an
# irrational number spread evenly, and leave R's generator alone.
# `side`: 1 or 2, so that two axes are not spread alike.
scattered_values <- function(axis, points, side = 1) {
  offsets <- (seq_len(nrow(points)) * c(0.7548776662, 0.5698402910)[side]) %% 1 - 0.5
  is_spread <- axis$is_discrete | is.na(points$value)
  axis$value(axis$place(points) + is_spread * 0.6 * axis$step * offsets)
}

# The axis as a scale of ggplot2's.
# `side`: "x" or "y".
axis_scale <- function(axis, side, room) {
  labels <- axis$labels
  is_crowded <- axis$is_discrete && (max(nchar(labels)) + 1) * length(labels) > room
  is_slanted <- is_crowded && side == "x"
  if (is_slanted || axis$is_discrete && side == "y") {
    labels <- shorten(
      labels,
      if (side == "y") {
        18
      } else if (room > 40) {
        22
      } else {
        15
      }
    )
  }
  make <- if (side == "x") ggplot2::scale_x_continuous else ggplot2::scale_y_continuous
  make(
    transform = axis$transform,
    breaks = axis$breaks,
    minor_breaks = NULL,
    # The spaces make labels that would touch count as overlapping.
    labels = if (is.function(labels)) function(at) sprintf(" %s ", labels(at)) else labels,
    expand = ggplot2::expansion(if (axis$is_discrete) 0 else 0.03),
    guide = if (is_slanted) {
      ggplot2::guide_axis(angle = 45)
    } else {
      ggplot2::guide_axis(check.overlap = TRUE)
    }
  )
}
