#' Plot and print effects
#'
#' Each variable gets a panel, strongest first, and all share the vertical axis. Grey bars along the
#' bottom show where the data lie. Models, subgroups and classes are told apart by colour, and then
#' by the kind of line.
#'
#' An axis whose extreme values would squeeze the rest together is logarithmic, or compressed in its
#' tails, unless `transform_axes = FALSE`. One with more levels than fit shows the commonest. The
#' panel's heading then says so. Fewer panels leave room for more levels.
#'
#' Pairs are drawn as heat maps, with a dot for each row of the data. If a result has both single
#' variables and pairs, name the pairs in `variables` to see them.
#'
#' `print()` lists each variable's strength, and where its effect is lowest and highest. Taking rows
#' with `[` and joining results with `rbind()` keep all that the plot needs.
#'
#' @section Adding to the plot:
#' Layers are in the data's units, whatever the axis: `geom_vline(xintercept = 5)` is drawn where it
#' reads 5. Give a date for an axis of dates, and a level's name for one of levels. A line is left
#' out of the panels that have no place for it. To draw in one panel only, give the layer's data a
#' column `panel` with the variable's name. A scale that you add replaces those of all panels,
#' and so does `xlim()`. To zoom in and keep a logarithmic axis, use `coord_cartesian()`.
#'
#' @param x,object The result of [model_effects()].
#' @param ... For `plot()`, further results, or lists of them. Names become their labels.
#' @param variables A character vector: the variables or pairs to draw, in that order. `NULL` for
#'   the strongest.
#' @param max_vars A whole number: the most variables to show. `NULL` draws all the `variables`, or
#'   else up to 6, or 4 pairs. `Inf` shows all.
#' @param max_curves A whole number: the most individual curves in a panel. Their mean is that of
#'   all rows.
#' @param transform_axes A flag: whether the axis of a variable with extreme values may be
#'   logarithmic or compressed.
#' @inheritParams plot.modelparts
#' @return `plot()` returns a ggplot, and `print()` returns `x` invisibly.
#' @export
#' @examples
#' line <- as_explainer(lm(mpg ~ wt + hp, mtcars), mtcars, "mpg")
#' curve <- as_explainer(lm(mpg ~ log(wt) * hp, mtcars), mtcars, "mpg")
#' plot(line = model_effects(line), curve = model_effects(curve), max_vars = 2)
#' plot(model_effects(curve, "wt", type = "ice"))
#' plot(model_effects(curve, "wt:hp"))
#'
#' limit <- data.frame(panel = "hp", at = 200)
#' plot(model_effects(curve)) + ggplot2::geom_vline(ggplot2::aes(xintercept = at), limit)
plot.modelparts_effects <- function(
  x,
  ...,
  variables = NULL,
  max_vars = NULL,
  label = NULL,
  max_curves = 50,
  transform_axes = TRUE,
  title = NULL,
  subtitle = NULL
) {
  results <- gather_results(if (!missing(x)) list(x), list(...))
  results <- labelled_results(results, label)
  pieces <- effect_pieces(results)
  check_count(max_curves)
  check_flag(transform_axes)
  if (length(pieces) == 0) {
    fail("argument", "The result has no rows left in it.")
  }
  details <- lapply(pieces, `[[`, "details")
  chosen <- choose_effects(pieces, variables, max_vars)
  table <- stack_tables(lapply(pieces, effect_rows, chosen$variables))
  series <- effect_series(table, details)
  quantities <- unique(vapply(details, effect_quantity, ""))
  if (length(unique(lapply(details, `[`, c("quantity", "positive")))) > 1) {
    caution(
      "mixed",
      "The results predict different things, but share an axis: {.val {quantities}}."
    )
  }
  quantity <- capitalise(paste(quantities, collapse = ", or "))
  drawn <- if (chosen$are_pairs) {
    plot_effect_pairs(series$table, chosen$variables, details, quantity, transform_axes)
  } else {
    plot_effect_curves(
      series$table,
      chosen$variables,
      details,
      quantity,
      max_curves,
      transform_axes
    )
  }
  remarks <- c(chosen$caption, series$caption, drawn$caption)
  drawn$plot +
    plot_frame(results, remarks = remarks, has_headings = FALSE) +
    given_titles(title, subtitle)
}

#' @rdname plot.modelparts_effects
#' @export
autoplot.modelparts_effects <- function(object, ...) plot(object, ...)

# The `variables` to draw, whether they `are_pairs`, and a `caption` on those left out.
choose_effects <- function(pieces, variables, max_vars) {
  all <- effect_variables(pieces)
  pairs <- unlist(lapply(pieces, function(piece) {
    table <- piece$table
    unique(table$variable[!is.na(table[["value2"]]) | !is.na(table[["level2"]])])
  }))
  is_pair <- all %in% pairs
  offered <- which(is_pair == all(is_pair))
  chosen <- choose_variables(all, offered, variables, max_vars, if (all(is_pair)) 4 else 6)
  are_pairs <- unique(is_pair[chosen$at])
  if (length(are_pairs) > 1) {
    fail("variables", "{.arg variables} must name either single variables or pairs.")
  }
  hides_pairs <- is.null(variables) && any(is_pair) && !are_pairs
  list(
    variables = chosen$names,
    are_pairs = are_pairs,
    caption = c(
      omission_caption(
        chosen$limit %||% Inf,
        length(offered),
        if (are_pairs) "pairs" else "variables"
      ),
      if (hides_pairs) "To see pairs, name them in `variables`."
    )
  )
}

# Make factors of the columns that tell curves apart, and drop the curves that are too many.
# Gives a list: the `table`, with a `label`, a `class` and a `subgroup`, and a `caption`.
effect_series <- function(table, details) {
  as_factor <- function(values, levels = NULL) {
    values <- replace(values %||% rep(NA, nrow(table)), is.na(values %||% NA), "all")
    factor(values, intersect(c(levels, unique(values)), values))
  }
  sizes <- unlist(unname(lapply(details, `[[`, "sizes"))) %||% integer()
  table$label <- as_factor(table$label)
  table$class <- as_factor(table[["class"]])
  table$subgroup <- as_factor(table[["subgroup"]], names(sizes))
  subgroups <- levels(table$subgroup)
  size <- sizes[match(subgroups, names(sizes))]
  largest <- utils::head(order(-size), 8)
  # Models that saw different rows have no one size for a subgroup.
  is_sized <- vapply(subgroups, function(name) length(unique(sizes[names(sizes) == name])) == 1, NA)
  levels(table$subgroup) <- paste0(
    shorten(subgroups, 24),
    ifelse(is_sized, paste0(" (", counted(size), " rows)"), "")
  )
  is_kept <- as.integer(table$subgroup) %in% largest & as.integer(table$class) <= 12
  list(
    table = droplevels(table[is_kept, ]),
    caption = c(
      omission_caption(length(largest), length(subgroups), "subgroups", "largest"),
      omission_caption(12, nlevels(table$class), "classes", "first")
    )
  )
}
