# Bars of importance, with their boxes or intervals.

#' The bars to draw, in one order for all panels
#' @param bars A named list of data frames from `piece_bars()`.
#' @param max_vars A count.
#' @param strongest_on_top A flag.
#' @noRd
choose_bars <- function(bars, max_vars, strongest_on_top) {
  all <- do.call(rbind, unname(bars))
  strength <- tapply(
    all$importance - all$null,
    factor(all$variable, rev(unique(all$variable))),
    mean
  )
  order <- utils::tail(names(sort(strength)), min(max_vars, length(strength)))
  shown <- all[all$variable %in% order, ]
  shown$variable <- factor(shown$variable, if (strongest_on_top) order else rev(order))
  shown$label <- factor(shown$label, names(bars))
  shown
}

#' @param bars A data frame from `choose_bars()`.
#' @param thickness A number.
#' @return A list of the `layer` and its `caption`, or `NULL`.
#' @noRd
box_layer <- function(bars, thickness) {
  boxes <- bars[!is.na(bars$middle), ]
  mapping <- ggplot2::aes(
    xmin = .data$least,
    xlower = .data$lower,
    xmiddle = .data$middle,
    xupper = .data$upper,
    xmax = .data$greatest
  )
  if (nrow(boxes) > 0) {
    list(
      layer = ggplot2::geom_boxplot(
        mapping,
        boxes,
        stat = "identity",
        position = "identity",
        orientation = "y",
        width = 0.36 * thickness,
        colour = ink,
        fill = "white",
        linewidth = 0.35
      )
    )
  }
}

#' @inheritParams box_layer
#' @param level A number.
#' @param withheld A character vector: the lines that say why some bars have no interval.
#' @noRd
interval_layer <- function(bars, thickness, level, withheld) {
  intervals <- bars[!is.na(bars$conf_low), ]
  withheld <- strwrap(withheld, 90)
  if (nrow(intervals) == 0 && length(withheld) > 0) {
    return(list(caption = paste(withheld, collapse = "\n")))
  }
  if (nrow(intervals) == 0) {
    fail("argument", "{.code show_intervals = TRUE} needs a result with standard errors.")
  }
  list(
    layer = ggplot2::geom_errorbar(
      ggplot2::aes(xmin = .data$conf_low, xmax = .data$conf_high),
      intervals,
      orientation = "y",
      width = 0.36 * thickness,
      colour = ink,
      linewidth = 0.5
    ),
    caption = paste(
      c(paste0("Lines are ", format(100 * level), "% confidence intervals."), withheld),
      collapse = "\n"
    )
  )
}
