#' Plot and print effects
#'
#' Each variable gets a panel, strongest first, and all share the vertical axis. Grey bars along the
#' bottom show where the data lie. Models, subgroups and classes are told apart by colour, and then
#' by the kind of line.
#'
#' An axis whose extreme values would squeeze the rest together is logarithmic, or compressed in its
#' tails, and one with more levels than fit shows the commonest. The panel's heading then says so.
#' Fewer panels leave room for more levels.
#'
#' Pairs are drawn as heat maps, with a dot for each row of the data. If a result has both single
#' variables and pairs, name the pairs in `variables` to see them.
#'
#' `print()` lists each variable's strength, and where its effect is lowest and highest. Taking rows
#' with `[` and joining results with `rbind()` keep all that the plot needs.
#'
#' @param x,object The result of [model_effects()].
#' @param ... For `plot()`, further results, or lists of them. Names become their labels.
#' @param variables A character vector: the variables or pairs to draw, in that order. `NULL` for
#'   the strongest.
#' @param max_vars A whole number: the most variables to show. `NULL` draws all the `variables`, or
#'   else up to 6, or 4 pairs. `Inf` shows all.
#' @param max_curves A whole number: the most individual curves in a panel. Their mean is that of
#'   all rows.
#' @param title,subtitle Strings, or `NULL` for those that say how the result was made.
#' @return `plot()` returns a ggplot, and `print()` returns `x` invisibly.
#' @export
#' @examples
#' line <- as_explainer(lm(mpg ~ wt + hp, mtcars), mtcars, "mpg")
#' curve <- as_explainer(lm(mpg ~ log(wt) * hp, mtcars), mtcars, "mpg")
#' plot(line = model_effects(line), curve = model_effects(curve), max_vars = 2)
#' plot(model_effects(curve, "wt", type = "ice"))
#' plot(model_effects(curve, "wt:hp"))
plot.modelparts_effects <- function(
  x,
  ...,
  variables = NULL,
  max_vars = NULL,
  max_curves = 50,
  title = NULL,
  subtitle = NULL
) {
  pieces <- effect_pieces(gather_results(if (!missing(x)) list(x), list(...)))
  check_count(max_curves)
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
    plot_effect_pairs(series$table, chosen$variables, details, quantity)
  } else {
    plot_effect_curves(series$table, chosen$variables, details, quantity, max_curves)
  }
  titles <- unique(effect_titles[vapply(details, `[[`, "", "type")])
  methods <- unique(vapply(details, `[[`, "", "method"))
  about <- c(if (length(details) == 1) shorten(names(details)), if (length(methods) == 1) methods)
  drawn$plot +
    ggplot2::labs(
      title = title %||% if (length(titles) == 1) titles else "Effects",
      subtitle = subtitle %||% if (length(about) > 0) wrap_lines(paste(about, collapse = ". "), 85),
      caption = join_caption(chosen$caption, series$caption, drawn$caption)
    )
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
  asked <- if (!is.null(variables)) {
    all[unique(match_columns(variables, all, "variables", "the result"))]
  }
  are_pairs <- all((asked %||% all) %in% pairs)
  if (!is.null(asked) && (length(asked) == 0 || !are_pairs && any(asked %in% pairs))) {
    fail("variables", "{.arg variables} must name either single variables or pairs.")
  }
  offered <- asked %||% all[(all %in% pairs) == are_pairs]
  default <- if (!is.null(asked)) {
    Inf
  } else if (are_pairs) {
    4
  } else {
    6
  }
  shown <- utils::head(offered, check_max_vars(max_vars, default))
  noun <- if (are_pairs) "pairs" else "variables"
  caption <- if (is.null(asked)) {
    c(
      omission_caption(length(shown), length(offered), noun),
      if (length(offered) < length(all)) "To see pairs, name them in `variables`."
    )
  }
  list(variables = shown, are_pairs = are_pairs, caption = caption)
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
