# Numbers, levels, dates and missing values on the axes of one plot.
#
# Points are a data frame of `value` and `level`, as in `model_effects()`. A ruler is one panel's
# axis, a list:
# * `place`: a function from points to their positions, or `NA` for those that it leaves out.
# * `breaks`, `labels`, `limits`: as for a continuous scale.
# * `is_discrete`: whether it has only levels. Missing values are always at the far end.
# * `step`: the room of one level, or of the missing values.
# * `note`: what a reader must know of it, or `NULL`.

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
new_ruler <- function(points, column, room) {
  distinct <- unique(points$value[!is.na(points$value)])
  is_time <- inherits(column, c("Date", "POSIXt", "difftime"))
  is_named <- !is.na(points$level) & !is.na(points$value) & !is_time
  is_coded <- any(is_named) && (length(distinct) <= 12 || !anyNA(points$level))
  if (is_coded || !any(is.finite(distinct))) {
    level_ruler(points, column, room)
  } else {
    number_ruler(points, unique(points[is_named, c("value", "level")]), column, room)
  }
}

level_ruler <- function(points, column, room) {
  key <- function(points) ifelse(is.na(points$value), points$level, as.character(points$value))
  points <- points[!duplicated(key(points)), ]
  points <- points[order(points$level %in% missing_level, points$value), ]
  seen <- if (!is.null(column)) key(as_points(column))
  n_levels <- length(setdiff(c(key(points), seen), missing_level))
  counts <- tabulate(match(seen, key(points)), nrow(points))
  points <- points[sort(utils::head(order(-counts), max(room %/% 2.5, 4))), ]
  n_shown <- sum(key(points) != missing_level)
  list(
    place = function(others) match(key(others), key(points)),
    breaks = seq_len(nrow(points)),
    labels = point_text(points),
    limits = c(0.5, nrow(points) + 0.5),
    is_discrete = TRUE,
    step = 1,
    note = if (n_shown < n_levels) paste(n_shown, "of", counted(n_levels), "levels")
  )
}

# `named`: points: the numbers that have a label.
number_ruler <- function(points, named, column, room) {
  values <- points$value[is.finite(points$value)]
  is_time <- inherits(column, c("Date", "POSIXt", "hms"))
  warp <- if (!is_time) tail_warp(values)
  forward <- warp$forward %||% identity
  ends <- forward(range(values))
  span <- if (diff(ends) > 0) diff(ends) else max(abs(ends), 1) / 10
  has_missing <- any(points$level %in% missing_level & is.na(points$value))
  count <- min(max(room %/% 8, 3), 6) - has_missing
  ticks <- if (is_time) {
    time_ticks(range(values), column, count)
  } else {
    number_ticks(values, warp, count)
  }
  gap <- ends[2] + span * min(8 / room, 0.5)
  # Numbers give way to the labels near them.
  is_clear <- function(at) {
    all(abs(at - c(forward(named$value), if (has_missing) gap)) > span * 7 / room)
  }
  ticks <- rbind(ticks[vapply(forward(ticks$value), is_clear, NA), ], named)
  ticks <- ticks[order(ticks$value), ]
  note <- c(
    if (inherits(column, "difftime") && !is_time) units(column),
    warp$note
  )
  list(
    place = function(others) {
      at <- replace(forward(others$value), is.infinite(others$value), NA)
      at[which(at < ends[1] | at > ends[2])] <- NA
      replace(at, has_missing & others$level %in% missing_level & is.na(others$value), gap)
    },
    breaks = c(forward(ticks$value), if (has_missing) gap),
    labels = c(shorten(ticks$level, 16), if (has_missing) missing_level),
    limits = c(ends[1], if (has_missing) gap + span * 3 / room else ends[2]) +
      span * c(-0.03, 0.03),
    is_discrete = FALSE,
    step = span * 3 / room,
    note = if (length(note) > 0) toString(note)
  )
}

# A scale on which a few extreme values do not squeeze the rest together.
# Gives a list of its `forward` and `back` functions and its `note`, or `NULL` if an even scale will
# do.
tail_warp <- function(values) {
  distinct <- unique(values)
  is_squeezed <- function(x) diff(stats::quantile(x, c(0.1, 0.9), type = 1)) < diff(range(x)) / 4
  if (length(distinct) <= 10 || !is_squeezed(distinct)) {
    return(NULL)
  }
  if (min(distinct) > 0 && !is_squeezed(log10(distinct))) {
    return(list(
      forward = function(x) log10(pmax(x, 0)),
      back = function(x) 10^x,
      note = "log scale"
    ))
  }
  # This is even among most values, and logarithmic in both tails.
  middle <- stats::median(distinct)
  unit <- min(diff(stats::quantile(distinct, 1:3 / 4)))
  list(
    forward = function(x) asinh((x - middle) / unit),
    back = function(x) sinh(x) * unit + middle,
    note = "tails compressed"
  )
}

# Round numbers along an axis, as points.
# `warp`: a list from `tail_warp()`, or `NULL`.
number_ticks <- function(values, warp, count) {
  inside <- function(ends, n) Filter(function(x) x >= ends[1] && x <= ends[2], pretty(ends, n))
  roundest <- function(ends, least) {
    found <- lapply(1:8, inside, ends = ends)
    Find(function(ticks) length(ticks) >= least, found) %||% unique(ends)
  }
  distinct <- sort(unique(values))
  ticks <- if (length(distinct) <= 2) {
    signif(distinct, 15)
  } else if (is.null(warp)) {
    roundest(range(values), max(count - 1, 2))
  } else {
    ends <- warp$forward(range(values))
    centres <- seq(ends[1], ends[2], length.out = 2 * count + 1)[2 * seq_len(count)]
    near <- function(at) roundest(warp$back(at + c(-1, 1) * diff(ends) / count / 4), 1)[1]
    vapply(centres, near, 1)
  }
  if (all(distinct == round(distinct)) && any(ticks == round(ticks))) {
    ticks <- ticks[ticks == round(ticks)]
  }
  new_frame(value = ticks, level = number_text(ticks, if (length(distinct) <= 2) 4 else 12))
}

# The same for dates and times.
time_ticks <- function(ends, column, count) {
  is_date <- inherits(column, "Date")
  zone <- if (inherits(column, "POSIXt")) attr(column, "tzone")[1] else "UTC"
  unit <- if (is_date) 86400 else 1
  ends <- .POSIXct(ends * unit, zone)
  inside <- function(n) {
    ticks <- pretty(ends, n)
    ticks[ticks >= ends[1] & ticks <= ends[2] & (!is_date | as.double(ticks) %% unit == 0)]
  }
  ticks <- Find(function(x) length(x) >= max(count - 1, 2), lapply(1:8, inside)) %||% unique(ends)
  all_at <- function(form, text) all(format(ticks, form) == text)
  clock <- if (all_at("%S", "00")) "%H:%M" else "%H:%M:%S"
  form <- if (inherits(column, "hms")) {
    clock
  } else if (!all_at("%H%M%S", "000000")) {
    paste0(clock, "\n%Y-%m-%d")
  } else if (all_at("%d", "01")) {
    if (all_at("%m", "01")) "%Y" else "%Y-%m"
  } else {
    "%Y-%m-%d"
  }
  new_frame(value = as.double(ticks) / unit, level = format(ticks, form))
}

# The places of points, with those of one level spread over its room. Multiples of an irrational
# number spread evenly, and leave R's generator alone.
# `side`: 1 or 2, so that two axes are not spread alike.
scattered_places <- function(ruler, points, side = 1) {
  offsets <- (seq_len(nrow(points)) * c(0.7548776662, 0.5698402910)[side]) %% 1 - 0.5
  ruler$place(points) + (ruler$is_discrete | is.na(points$value)) * 0.6 * ruler$step * offsets
}
