# How an axis of numbers or of times is scaled and labelled. Its units are a list:
# * `transform`, `labels`: as for a continuous scale.
# * `breaks`: a function of the limits and of about how many ticks to give.
# * `read`: a function from what a layer holds to positions, or `NA` for what is of another kind.
# * `is_time`; and the `note` and `scaling` of an axis (`plot-axes.R`).

number_units <- function(values, column, may_transform) {
  transform <- (if (may_transform) tail_transform(values)) %||% scales::transform_identity()
  unit <- if (inherits(column, "difftime")) units(column)
  is_whole <- all(values == round(values))
  list(
    transform = transform,
    breaks = function(limits, n) {
      ticks <- if (transform$name == "identity") {
        pretty(limits, n - 1)
      } else {
        transform$breaks(limits, n)
      }
      if (is_whole && diff(limits) >= 1) ticks[ticks == round(ticks)] else ticks
    },
    labels = axis_numbers,
    read = function(x) {
      is_duration <- inherits(x, "difftime") && !is.null(unit)
      x <- if (is_duration) as.double(x, units = unit) else plain_numbers(x)
      # A logarithmic axis has no place for zero or less.
      at <- suppressWarnings(transform$transform(x))
      replace(at, !is.finite(at), NA)
    },
    is_time = FALSE,
    note = unit,
    scaling = switch(transform$name, "log-10" = "log scale", tails = "tails compressed")
  )
}

plain_numbers <- function(x) if (is.numeric(x)) as.double(x) else rep(NA_real_, length(x))

# A transformation under which a few extreme values do not squeeze the rest together, or `NULL` if
# they do not.
tail_transform <- function(values) {
  distinct <- unique(values)
  is_squeezed <- function(x) diff(stats::quantile(x, c(0.1, 0.9), type = 1)) < diff(range(x)) / 4
  if (length(distinct) <= 10 || !is_squeezed(distinct)) {
    return(NULL)
  }
  if (min(distinct) > 0 && !is_squeezed(log10(distinct))) {
    return(scales::transform_log10())
  }
  # This is even among most values, and logarithmic in both tails.
  middle <- stats::median(distinct)
  unit <- min(diff(stats::quantile(distinct, 1:3 / 4)))
  forward <- function(x) asinh((x - middle) / unit)
  back <- function(at) {
    x <- sinh(at) * unit + middle
    # A tick at zero must come back as zero.
    replace(x, which(abs(x) < 1e-14 * abs(middle)), 0)
  }
  breaks <- function(limits, n = 5) {
    cuts <- back(seq(forward(limits[1]), forward(limits[2]), length.out = 3 * n + 1))
    roundest <- function(at) {
      ticks <- unlist(lapply(1:5, pretty, x = cuts[at + 0:1]))
      ticks[ticks >= cuts[at] & ticks <= cuts[at + 1]][1]
    }
    vapply(3 * seq_len(n) - 1, roundest, 1)
  }
  scales::new_transform("tails", forward, back, breaks = breaks)
}

# The units of a column of dates or times, or `NULL` for any other.
time_units <- function(column) {
  zone <- attr(column, "tzone")[1] %||% ""
  breaks <- if (inherits(column, "hms")) scales::breaks_timespan else scales::breaks_pretty
  if (inherits(column, "Date")) {
    transform <- scales::transform_date()
    convert <- function(x) if (inherits(x, c("Date", "POSIXt"))) as.Date(format(x, "%Y-%m-%d"))
  } else if (inherits(column, "POSIXt")) {
    transform <- scales::transform_time(zone)
    convert <- function(x) {
      if (inherits(x, "Date")) {
        as.POSIXct(format(x), zone)
      } else if (inherits(x, "POSIXt")) {
        x
      }
    }
  } else if (inherits(column, "hms")) {
    transform <- scales::transform_hms()
    convert <- function(x) if (inherits(x, "difftime")) as.double(x, units = "secs")
  } else {
    return(NULL)
  }
  list(
    transform = transform,
    breaks = function(limits, n) breaks(n = max(n - 1, 2))(limits),
    labels = if (inherits(column, "hms")) format else function(times) time_labels(times, zone),
    read = function(x) as.double(convert(x) %||% plain_numbers(x)),
    is_time = TRUE
  )
}

# The finest part of each time, with the coarser ones on one line below wherever they change.
time_labels <- function(times, zone) {
  if (any(as.double(times) %% 60 != 0) && inherits(times, "POSIXt")) {
    return(format(times, "%H:%M:%S\n%d %b %Y"))
  }
  label <- scales::label_date_short(sep = " ", tz = zone)
  sub(" ", "\n", label(times), fixed = TRUE)
}
