# Text that fits a figure 7 inches wide. Widths and sizes are in points.

# What the margins leave.
page_width <- 478
heading_size <- 9.5
# What a legend at the side takes, and an upward axis of numbers with its title.
legend_width <- 90
numbers_width <- 60

# The size at which plain text is as wide as bold text.
bold <- function(size) 1.14 * size

# No device is open when a plot is made, so these are the widths of a wide font, DejaVu Sans.
text_width <- function(texts, size) {
  count <- function(pattern) nchar(texts) - nchar(gsub(pattern, "", texts, perl = TRUE))
  n_double <- pmax(nchar(texts, "width") - nchar(texts), 0)
  ems <- 0.62 *
    nchar(texts) -
    0.31 * count("[ijlI.,:;' ]") -
    0.21 * count("[frt()/-]") +
    0.11 * count("(?!I)\\p{Lu}") +
    0.22 * count("[wMW=+<>#\u00d7]") +
    0.4 * count("[m%@]") +
    0.4 * n_double
  size * ems
}

# The width that the labels of an upward axis take.
labels_width <- function(labels) max(text_width(labels, 8.8), 0) + 5

# Texts broken after spaces and underscores, or else wherever a line is full. Their own line breaks
# stay.
wrap_lines <- function(texts, width, size) {
  wrap_line <- function(line) {
    words <- regmatches(line, gregexpr("[^ _]+[ _]*|[ _]+", line))[[1]]
    is_long <- text_width(trimws(words), size) > width
    words <- unlist(replace(as.list(words), is_long, strsplit(words[is_long], "")))
    lines <- character()
    current <- ""
    for (word in words) {
      if (nzchar(current) && text_width(trimws(paste0(current, word)), size) > width) {
        lines <- c(lines, trimws(current, "right"))
        current <- ""
      }
      current <- paste0(current, word)
    }
    paste(c(lines, current), collapse = "\n")
  }
  wrap_text <- function(lines) paste(vapply(lines, wrap_line, ""), collapse = "\n")
  vapply(strsplit(unname(texts), "\n", fixed = TRUE), wrap_text, "")
}

# Names on at most two lines, each shortened only as far as it must be. Distinct ones stay distinct.
fit_names <- function(names, width, size) {
  fitted <- wrap_lines(names, width, size)
  most <- ceiling(4 * width / size)
  while (any(is_long <- grepl("\n.*\n", fitted)) && most >= 8) {
    fitted[is_long] <- wrap_lines(shorten(names, most)[is_long], width, size)
    most <- floor(0.9 * most)
  }
  fitted
}

# The title of the horizontal axis, which is centred below the panels.
# `beside`: as for `plot_panels()`.
across_title <- function(text, beside) wrap_lines(text, page_width - beside + 20, 11)

upward_title <- function(text) wrap_lines(text, 250, 11)

legend_title <- function(text) wrap_lines(text, 72, 9)

capitalise <- function(text) paste0(toupper(substr(text, 1, 1)), substring(text, 2))

# Numbers as text, each with the digits that it needs.
# `digits`: the most significant digits, though whole numbers are never rounded.
number_text <- function(x, digits = 4) {
  vapply(
    x,
    format,
    "",
    digits = digits,
    scientific = 4,
    big.mark = if (any(abs(x) >= 1e4, na.rm = TRUE)) thousands_mark() else ""
  )
}

axis_numbers <- function(x) number_text(x, 12)

# Names as an axis shows them. Each member of a pair or a group is shortened by itself.
axis_names <- function(names, labels, width = 36) {
  shown <- display_names(names, labels)
  joints <- gregexpr(" [+\u00d7] ", shown)
  members <- regmatches(shown, joints, invert = TRUE)
  for (size in 2:3) {
    at <- which(lengths(members) == size & nchar(shown) > width)
    short <- shorten(unlist(members[at]), max((width + 7) %/% size - 3, 9))
    members[at] <- split_by_index(short, rep(seq_along(at), each = size), length(at))
  }
  join <- function(members, joints) paste0(members, c(joints, ""), collapse = "")
  joined <- as.character(Map(join, members, regmatches(shown, joints)))
  is_joint <- lengths(members) %in% 2:3 & !joined %in% joined[duplicated(joined)]
  ifelse(is_joint, joined, shorten(shown, width))
}
