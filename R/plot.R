#' Plot importance
#'
#' One bar for each variable, and one panel for each result. For [model_parts()], a bar runs from
#' the full model's loss to the loss after permutation, and a box spans the rounds: its whiskers are
#' their least and greatest values.
#'
#' @param x,object An importance result, or a list of them.
#' @param ... Further results, of this package or of `DALEX::model_parts()`.
#' @param max_vars A whole number: how many of the strongest variables to show. `NULL`
#'   shows up to 20, and `Inf` all.
#' @param show_boxplots A flag: whether to draw boxes over the rounds.
#' @param show_intervals A flag: whether to draw the confidence intervals of [summary.modelparts()]
#'   in place of the boxes.
#' @param level A number between 0 and 1: their confidence level.
#' @param bar_width A number: the bars' thickness. At 14 they touch.
#' @param desc_sorting A flag: whether the strongest variable is at the top.
#' @param title,subtitle Strings, or `NULL`. The default subtitle says how the result was made.
#' @param type A string: `"bar"` or, for the pairs of [interaction_importance()], `"heatmap"`. That
#'   is their default, and shows up to 10 variables: those in the strongest pairs.
#' @return A ggplot.
#' @export
#' @examples
#' train <- quakes[1:700, ]
#' test <- quakes[701:1000, ]
#' small <- as_explainer(lm(mag ~ depth + long, train), test, "mag", label = "small")
#' large <- as_explainer(lm(mag ~ ., train), test, "mag", label = "large")
#' plot(model_parts(small, seed = 1), model_parts(large, seed = 1), max_vars = 3)
#' plot(model_parts(large, seed = 1), show_intervals = TRUE)
plot.modelparts <- function(
  x,
  ...,
  max_vars = NULL,
  show_boxplots = TRUE,
  show_intervals = FALSE,
  level = 0.95,
  bar_width = 10,
  desc_sorting = TRUE,
  title = "Variable importance",
  subtitle = NULL,
  type = NULL
) {
  others <- list(...)
  check_dots(Filter(is_option, others))
  pieces <- as_pieces(c(list(x), others))
  type <- type %||% if (has_pairs(pieces)) "heatmap" else "bar"
  methods <- unique(unlist(lapply(pieces, function(piece) piece$details$method)))
  if (check_choice(type, c("bar", "heatmap")) == "heatmap") {
    if (!has_pairs(pieces)) {
      fail("argument", "A heat map needs {.code interaction_importance(pairwise = TRUE)}.")
    }
    title <- if (missing(title)) "Interactions of pairs" else title
    subtitle <- subtitle %||% if (length(methods) == 1) methods
    return(plot_pairs(pieces, max_vars) + ggplot2::labs(title = title, subtitle = subtitle))
  }
  bars <- lapply(pieces, piece_bars, check_number(level, 0, 1))
  shown <- choose_bars(bars, check_max_vars(max_vars), check_flag(desc_sorting))
  thickness <- check_number(bar_width, 0) / 14
  titles <- unique(vapply(pieces, function(piece) axis_title(piece$details), ""))
  if (length(titles) > 1 && !(inherits(x, "modelparts_list") && length(others) == 0)) {
    caution(
      "mixed",
      "The results measure different things, so each has its own axis: {.val {titles}}."
    )
  }
  spread <- if (check_flag(show_intervals)) {
    interval_layer(shown, thickness, level, withheld_lines(lapply(pieces, `[[`, "details")))
  } else if (check_flag(show_boxplots)) {
    c(box_layer(shown, thickness), caption = pieces[[1]]$details$boxes)
  }
  n_shown <- nlevels(shown$variable)
  # Panels side by side share their rows, or each would need its own labels.
  is_stacked <- panel_columns(length(pieces), n_shown) == 1
  frees_rows <- is_stacked && nrow(shown) < length(pieces) * n_shown
  scales <- c("fixed", "free_x", "free_y", "free")[1 + (length(titles) > 1) + 2 * frees_rows]
  caption <- c(
    omission_caption(n_shown, length(unique(unlist(lapply(bars, `[[`, "variable"))))),
    spread$caption
  )
  ggplot2::ggplot(shown, ggplot2::aes(y = .data$variable)) +
    ggplot2::geom_tile(
      ggplot2::aes(
        x = (.data$start + .data$end) / 2,
        width = abs(.data$end - .data$start),
        fill = .data$label
      ),
      height = thickness,
      show.legend = FALSE
    ) +
    ggplot2::geom_vline(
      ggplot2::aes(xintercept = .data$start),
      shown[!duplicated(shown$label), ],
      colour = ink,
      linewidth = 0.3
    ) +
    spread$layer +
    plot_panels(length(pieces), n_shown, scales) +
    value_axis() +
    ggplot2::scale_y_discrete(labels = shorten) +
    ggplot2::scale_fill_manual(values = plot_colours(length(pieces))) +
    ggplot2::labs(
      x = paste(titles, collapse = "\n"),
      y = NULL,
      title = title,
      subtitle = subtitle %||% if (length(methods) == 1) methods,
      caption = if (length(caption) > 0) paste(caption, collapse = " ")
    ) +
    plot_theme()
}

#' @rdname plot.modelparts
#' @export
plot.modelparts_list <- plot.modelparts

#' @rdname plot.modelparts
#' @export
autoplot.modelparts <- function(object, ...) plot(object, ...)

#' @rdname plot.modelparts
#' @export
autoplot.modelparts_list <- autoplot.modelparts

#' A piece's bars, boxes and intervals, on the scale of its table, strongest first
#' @param piece A piece.
#' @param level A number.
#' @noRd
piece_bars <- function(piece, level) {
  details <- piece$details
  table <- piece$table
  bars <- summarise_details(details, level)
  bars[c("label", "null")] <- details[c("label", "null")]
  if (is_permutation_table(table)) {
    means <- table[table$permutation == 0, ]
    bars$end <- means$dropout_loss[match(bars$variable, means$variable)]
    # The full model's own row may have been subset away.
    shift <- if (details$type == "raw") bars$end - orient(bars$importance, details) else 0
    bars$start <- if (details$type == "raw") shift[1] else details$null
    bars[c("conf_low", "conf_high")] <- lapply(bars[c("conf_low", "conf_high")], function(x) {
      shift + orient(x, details)
    })
    is_round <- table$permutation > 0
    rounds <- split(table$dropout_loss[is_round], factor(table$variable[is_round], bars$variable))
  } else {
    bars$end <- bars$importance
    bars$start <- details$null
    rounds <- lapply(match(bars$variable, details$statistics$variable), function(at) {
      as.double(take(details$rounds, at))
    })
  }
  quartiles <- vapply(rounds, stats::quantile, numeric(5), names = FALSE, na.rm = TRUE)
  bars[c("least", "lower", "middle", "upper", "greatest")] <- as.data.frame(t(quartiles))
  bars
}
