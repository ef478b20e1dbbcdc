# What a plot says and where it puts things, whatever the fonts and the version of ggplot2.

plot_text <- function(plot) {
  withr::local_pdf(NULL)
  built <- ggplot2::ggplot_build(plot)
  layout <- built$layout
  axis <- function(panel, side) {
    scale <- panel[[side]]
    trimws(unlist(scale$get_labels()))[!is.na(scale$break_positions())]
  }
  facet <- layout$facet$params
  keys <- layout$layout[names(facet$facets)]
  legends <- Filter(
    function(scale) scale$is_discrete() && is.character(scale$name) && any(nzchar(scale$name)),
    built$plot$scales$non_position_scales()$scales
  )
  list(
    titles = unlist(lapply(
      c(title = "title", subtitle = "subtitle", x = "x", y = "y", caption = "caption"),
      function(name) plot$labels[[name]]
    )),
    panels = if (length(keys) > 0) unname(unlist(facet$labeller(keys))),
    x = lapply(layout$panel_params, axis, "x"),
    y = lapply(layout$panel_params, axis, "y"),
    legends = unique(lapply(legends, function(scale) c(scale$name, unname(scale$get_labels()))))
  )
}

# The data of a plot's layers of one kind, such as "GeomLine".
layers_of <- function(plot, geom) {
  is_kind <- vapply(plot$layers, function(layer) class(layer$geom)[1] == geom, NA)
  lapply(unname(which(is_kind)), ggplot2::layer_data, plot = plot)
}

# ggplot2 chooses the ticks of a plain axis of values, so `axes` names those that the package sets.
expect_plot_snapshot <- function(plot, axes) {
  expect_draws(plot)
  text <- plot_text(plot)
  line <- function(name, parts) {
    paste0(name, ": ", paste(gsub("\n", " / ", parts), collapse = " | "))
  }
  lines <- c(
    unlist(Map(line, names(text$titles), text$titles)),
    if (any(nzchar(text$panels))) line("panels", text$panels),
    unlist(lapply(axes, function(side) {
      lapply(unique(text[[side]]), line, name = paste(side, "axis"))
    })),
    unlist(lapply(text$legends, line, name = "legend"))
  )
  expect_snapshot(writeLines(gsub("\u00d7", "x", lines)))
}

# A column of each kind, under a model whose effects are known.
mixed_data <- function(n = 120) {
  at <- seq_len(n)
  shuffled <- function(values, step) values[(at * step) %% n + 1]
  data.frame(
    day = as.Date("2020-01-01") + 7 * at,
    time = shuffled(as.POSIXct("2021-03-01", tz = "Asia/Tokyo") + 600 * at, 7),
    income = shuffled(round(exp(9 + 1.6 * qnorm(ppoints(n)))), 11),
    gap = shuffled(replace(at / 20, 1:12, NA), 13),
    region = shuffled(factor(rep_len(c("south", "north", NA), n), c("south", "north")), 17),
    school = haven::labelled(
      shuffled(rep(c(1, 2, 3), each = n / 3), 19),
      c(Primary = 1, Secondary = 2, University = 3),
      label = "Education"
    )
  )
}

mixed_explainer <- function(data = mixed_data(), ...) {
  model <- function(newdata) {
    (as.double(newdata$day) - 18000) /
      20 +
      (as.double(newdata$time) - 1614524400) / 4000 +
      2 * log(newdata$income) +
      ifelse(is.na(newdata$gap), 5, newdata$gap) +
      2 * (newdata$region %in% "north") +
      as.vector(unclass(newdata$school)) / 2
  }
  as_explainer(model, data, model(data), label = "known", ...)
}

class_explainer <- function(n_classes = 3) {
  classes <- letters[10 + seq_len(n_classes)]
  data <- toy_classes(factor(classes), 60)
  model <- function(newdata) {
    odds <- exp(outer(newdata$a + newdata$b / 3, seq_len(n_classes)))
    `colnames<-`(odds / rowSums(odds), classes)
  }
  as_explainer(model, data, "y", label = "softmax")
}

# The headings that are wider than their room when a plot is drawn at 7 by 5 inches.
clipped_headings <- function(plot) {
  # Cairo has the system's own font, which on Linux is much wider than that of pdf().
  withr::local_png(withr::local_tempfile(), width = 7, height = 5, units = "in", res = 72)
  table <- ggplot2::ggplotGrob(plot)
  inches <- function(width) grid::convertWidth(width, "in", valueOnly = TRUE)
  widths <- inches(table$widths)
  is_panel <- grid::unitType(table$widths) == "null"
  widths[is_panel] <- (7 - sum(widths)) / sum(is_panel)
  edges <- cumsum(c(0, widths))
  texts <- function(grob) {
    if (inherits(grob, "text")) {
      list(grob)
    } else {
      do.call(c, lapply(c(grob$grobs, grob$children), texts))
    }
  }
  too_wide <- function(at) {
    ends <- edges[c(table$layout$l[at], table$layout$r[at] + 1)]
    is_centred <- table$layout$name[at] == "xlab-b"
    room <- if (is_centred) 2 * min(mean(ends), 7 - mean(ends)) else diff(ends)
    wide <- Filter(function(text) inches(grid::grobWidth(text)) > room, texts(table$grobs[[at]]))
    lapply(wide, `[[`, "label")
  }
  headings <- grep("^(title|subtitle|caption|strip|xlab-b)", table$layout$name)
  as.character(unlist(lapply(headings, too_wide)))
}
