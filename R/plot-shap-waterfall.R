# One row's steps from the baseline to its prediction.
plot_waterfall <- function(x, row, variables, max_vars) {
  matrices <- shap_matrices(x)
  at <- check_row(row, matrices[[1]])
  values <- do.call(cbind, lapply(unname(matrices), function(one) one[at, ]))
  if (anyNA(values)) {
    fail("prediction_missing", "The model cannot predict row {.val {row}}, so it has no values.")
  }
  baseline <- function(one) rep_len(attr(one, "baseline"), nrow(one))[at]
  baselines <- vapply(matrices, baseline, 1)
  outputs <- utils::head(order(-baselines - colSums(values)), 3)
  ranking <- order(-rowSums(abs(values[, outputs, drop = FALSE])))
  # A pool of one would hide a name, and save no room.
  default <- if (nrow(values) == 11) 11 else 10
  shown <- choose_players(x, variables, max_vars, default, ranking)$at
  n_pooled <- nrow(values) - length(shown)
  texts <- c(
    "Baseline",
    step_names(x, shown, at, is_narrow = length(outputs) > 1),
    if (n_pooled > 0) paste0(counted(n_pooled), " other variable", if (n_pooled > 1) "s"),
    "Prediction"
  )
  of_output <- function(output) {
    changes <- c(values[shown, output], if (n_pooled > 0) sum(values[-shown, output]))
    heading <- if (is.list(x)) names(x)[output] else shap_heading(x)
    waterfall_steps(baselines[[output]], changes, heading)
  }
  steps <- do.call(rbind, lapply(outputs, of_output))
  steps$label <- factor(steps$label, unique(steps$label))
  name <- rownames(matrices[[1]])[at] %||% as.character(at)
  title <- paste0(
    "Shapley values of row ",
    at,
    if (name != at) paste0(" (", quoted(shorten(name)), ")")
  )
  omitted <- omission_caption(length(outputs), length(matrices), "classes", "highest")
  draw_waterfall(steps, texts) +
    ggplot2::labs(x = across_title(capitalise(shap_quantity(x)), labels_width(texts)), y = NULL) +
    plot_frame(x, remarks = omitted) +
    given_titles(title, shorten(attr(matrices[[1]], "about")$label, 80))
}

# Check `row`, and return its position.
check_row <- function(row, values) {
  at <- if (rlang::is_string(row)) {
    match(row, rownames(values))
  } else if (is_number(row)) {
    match(row, seq_len(nrow(values)))
  }
  if (is.null(at) || is.na(at)) {
    fail_argument(row, "row", paste("a row's name, or a position from 1 to", counted(nrow(values))))
  }
  at
}

# The variables' names, each with its value in one row if it has one.
step_names <- function(x, variables, row, is_narrow) {
  about <- attr(shap_matrices(x)[[1]], "about")
  value <- function(variable) {
    column <- shap_column(about, variable)
    if (is.null(column)) {
      NA_character_
    } else if (inherits(column, c("Date", "POSIXt", "difftime")) && !is.na(column[row])) {
      format(column[row], digits = if (inherits(column, "difftime")) 4)
    } else {
      point_text(as_points(column)[row, ], 5)
    }
  }
  values <- vapply(variables, value, "")
  names <- shorten(player_names(x, variables), if (is_narrow) 20 else 28)
  ifelse(is.na(values), names, paste(names, "=", shorten(values, 20)))
}

# A row for the baseline, for each change, and for the prediction.
waterfall_steps <- function(baseline, changes, label) {
  totals <- baseline + cumsum(c(0, changes))
  ends <- c(totals, totals[length(totals)])
  # All numbers get the decimals that give the largest change three digits.
  decimals <- max(2 - floor(log10(max(abs(changes), 1e-9 * abs(totals), 1e-300))), 0)
  text <- function(x, flag) {
    if (decimals > 8) {
      return(formatC(x, 3, format = "g", flag = flag, width = 1))
    }
    # Adding zero drops the sign of a negative one.
    formatC(
      round(x, decimals) + 0,
      digits = decimals,
      format = "f",
      flag = flag,
      big.mark = thousands_mark()
    )
  }
  new_frame(
    step = seq_along(ends),
    start = c(baseline, totals),
    end = ends,
    kind = c("total", ifelse(changes < 0, "down", "up"), "total"),
    text = c(text(baseline, ""), text(changes, "+"), text(ends[length(ends)], "")),
    label = label
  )
}

# `steps`: a data frame from `waterfall_steps()`, for each panel.
draw_waterfall <- function(steps, texts) {
  is_total <- steps$kind == "total"
  n_panels <- nlevels(steps$label)
  margin <- (max(nchar(steps$text)) + 2) * c(0.02, 0.055, 0.1)[n_panels]
  ggplot2::ggplot(steps, ggplot2::aes(y = .data$step)) +
    ggplot2::geom_segment(
      ggplot2::aes(x = .data$end, xend = .data$end, yend = .data$step + 1),
      steps[steps$step < length(texts), ],
      colour = "#97a0ad",
      linewidth = 0.3
    ) +
    ggplot2::geom_rect(
      ggplot2::aes(
        xmin = pmin(.data$start, .data$end),
        xmax = pmax(.data$start, .data$end),
        ymin = .data$step - 0.35,
        ymax = .data$step + 0.35,
        fill = .data$kind
      ),
      steps[!is_total, ],
      show.legend = FALSE
    ) +
    ggplot2::geom_point(ggplot2::aes(.data$end), steps[is_total, ], colour = ink, size = 2.2) +
    ggplot2::geom_text(
      ggplot2::aes(
        pmax(.data$start, .data$end),
        label = paste0("  ", .data$text),
        fontface = ifelse(.data$kind == "total", "bold", "plain")
      ),
      hjust = 0,
      size = 3,
      colour = ink
    ) +
    plot_panels(levels(steps$label), n_panels, labels_width(texts)) +
    value_axis(expand = ggplot2::expansion(c(0.05, margin)), n.breaks = if (n_panels > 1) 4) +
    ggplot2::scale_y_reverse(breaks = seq_along(texts), labels = texts, expand = c(0, 0.6)) +
    ggplot2::scale_fill_manual(values = c(up = palette[1], down = palette[2])) +
    plot_theme(panel.spacing.x = ggplot2::unit(0.8, "lines")) +
    if (n_panels == 1) ggplot2::theme(strip.text = ggplot2::element_blank())
}
