#' Plot importance
#'
#' One bar for each variable, and one panel for each result. For [model_parts()], a bar runs from
#' the full model's loss to the loss after permutation, and a box spans the rounds: its whiskers are
#' their least and greatest values. Panels share their axis, unless their losses lie so far apart
#' that the bars would vanish, as those of classes often do.
#'
#' @section Several results:
#' Give them one after another, as in `plot(a, b)`. Names become their labels, as in
#' `plot(small = a, large = b)`. For a plain list of results, which R's `plot()` does not hand on,
#' write `do.call(plot, results)`. A list may also follow a result: `plot(a, results)`.
#'
#' @param x,object An importance result, or the list that several losses, subgroups or classes give.
#' @param ... Further results, of this package or of `DALEX::model_parts()`, or lists of them.
#' @param variables A character vector: the variables to draw, in that order. `NULL` for the
#'   strongest.
#' @param max_vars A whole number: the most variables to show. `NULL` draws all the `variables`, or
#'   else up to 20, or fewer among many panels. `Inf` shows all.
#' @param label A character vector with a name for each result, in place of its model's label. Or
#'   `NULL`.
#' @param show_boxplots A flag: whether to draw boxes over the rounds. `NULL` draws them unless
#'   panels have their own axes, and the boxes would take most of those from the bars.
#' @param show_intervals A flag: whether to draw the confidence intervals of [summary.modelparts()]
#'   in place of the boxes.
#' @param level A number between 0 and 1: their confidence level.
#' @param bar_width A number: the bars' thickness. At 14 they touch.
#' @param desc_sorting A flag: whether the strongest variable is at the top.
#' @param title,subtitle Strings. `NULL` says what the result is and how it was made, and `""`
#'   leaves the line out. Long ones are wrapped to fit 7 inches.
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
#'
#' results <- lapply(list(Location = small, Everything = large), model_parts, seed = 1)
#' do.call(plot, results)
plot.modelparts <- function(
  x,
  ...,
  variables = NULL,
  max_vars = NULL,
  label = NULL,
  show_boxplots = NULL,
  show_intervals = FALSE,
  level = 0.95,
  bar_width = 10,
  desc_sorting = TRUE,
  title = NULL,
  subtitle = NULL,
  type = NULL
) {
  results <- gather_results(if (!missing(x)) list(x), list(...))
  results <- labelled_results(results, label)
  pieces <- as_pieces(results, use_names = TRUE)
  if (length(pieces) > max_panels) {
    note(
      "panels",
      "Drawing the first ",
      max_panels,
      " of ",
      counted(length(pieces)),
      " results. Subset them to see others."
    )
    pieces <- pieces[seq_len(max_panels)]
  }
  details <- lapply(pieces, `[[`, "details")
  type <- type %||% if (has_pairs(pieces)) "heatmap" else "bar"
  if (check_choice(type, c("bar", "heatmap")) == "heatmap") {
    if (!has_pairs(pieces)) {
      fail("argument", "A heat map needs {.code interaction_importance(pairwise = TRUE)}.")
    }
    return(plot_pairs(results, pieces, variables, max_vars) + given_titles(title, subtitle))
  }
  bars <- lapply(pieces, piece_bars, check_number(level, 0, 1))
  shown <- choose_bars(bars, variables, max_vars, check_flag(desc_sorting))
  thickness <- check_number(bar_width, 0) / 14
  titles <- vapply(details, axis_title, "")
  if (length(unique(titles)) > 1 && length(results) > 1) {
    caution(
      "mixed",
      "The results measure different things, so each has its own axis: {.val {unique(titles)}}."
    )
  }
  spread <- if (check_flag(show_intervals)) {
    asked_intervals(shown, details, thickness, level)
  } else if (is.null(show_boxplots) || check_flag(show_boxplots)) {
    round_boxes(
      with_quartiles(shown, pieces),
      details,
      thickness,
      may_omit = is.null(show_boxplots) && length(unique(titles)) == 1
    )
  }
  plot_bars(results, shown, details, titles, thickness, spread) + given_titles(title, subtitle)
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

# Small classes have rounds that scatter far beyond their means.
round_boxes <- function(bars, details, thickness, may_omit) {
  bar_share <- function(panel) bars_extent(panel) / bars_extent(panel, panel$least, panel$greatest)
  shares <- vapply(split(bars, bars$label, drop = TRUE), bar_share, 1)
  if (may_omit && are_far_apart(bars) && any(shares < 0.6, na.rm = TRUE)) {
    return(list(caption = "The rounds scatter widely: `show_boxplots = TRUE` shows how far."))
  }
  c(box_layer(bars, thickness), list(caption = unique(unlist(lapply(details, `[[`, "boxes")))))
}

# The intervals, or the reason that they are withheld.
asked_intervals <- function(shown, details, thickness, level) {
  intervals <- interval_layer(shown, thickness)
  withheld <- withheld_lines(details)
  if (is.null(intervals) && length(withheld) == 0) {
    fail("argument", "{.code show_intervals = TRUE} needs a result with standard errors.")
  }
  line <- if (!is.null(intervals)) {
    paste0("Lines are ", format(100 * level), "% confidence intervals.")
  }
  list(layer = intervals$layer, caption = c(line, intervals$caption, withheld))
}

# A piece's bars and intervals, on the scale of its table, strongest first.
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
  } else {
    bars$end <- bars$importance
    bars$start <- details$null
  }
  bars
}

# Bars with the quartiles of their rounds.
# `bars`: a data frame from `choose_bars()`.
with_quartiles <- function(bars, pieces) {
  of_piece <- function(piece, variables) {
    table <- piece$table
    if (is_permutation_table(table)) {
      is_round <- table$permutation > 0
      split(table$dropout_loss[is_round], factor(table$variable[is_round], variables))
    } else {
      at <- match(variables, piece$details$statistics$variable)
      lapply(at, function(at) as.double(take(piece$details$rounds, at)))
    }
  }
  rounds <- unlist(Map(of_piece, pieces, split(as.character(bars$variable), bars$label)), FALSE)
  quartiles <- vapply(
    rounds,
    stats::quantile,
    numeric(5),
    names = FALSE,
    na.rm = TRUE,
    USE.NAMES = FALSE
  )
  bars[c("least", "lower", "middle", "upper", "greatest")] <- as.data.frame(t(quartiles))
  bars
}

# More would leave no room for their bars at any usual size.
max_panels <- 36
