result <- model_parts(toy_explainer(), seed = 1)

test_that("bars run from the full-model loss, and boxes span the rounds", {
  plot <- plot(result)
  expect_draws(plot)
  bars <- ggplot2::layer_data(plot, 1)
  expect_equal(range(bars$xmin, bars$xmax), range(result$dropout_loss[1:5]))
  rounds <- result$dropout_loss[result$variable == "a" & result$permutation > 0]
  box <- ggplot2::layer_data(plot, 3)
  expect_equal(
    unlist(box[box$y == 4, c("xmin", "xlower", "xmiddle", "xupper", "xmax")]),
    quantile(rounds),
    ignore_attr = TRUE
  )
  expect_identical(plot$labels$x, "Root mean square error (RMSE) after permutation")
  expect_match(autoplot(model_parts(toy_explainer(), "mae", type = "ratio"))$labels$x, "MAE.*ratio")
})

test_that("DALEX's arguments work", {
  plot <- plot(
    result,
    max_vars = 2,
    show_boxplots = FALSE,
    bar_width = 7,
    desc_sorting = FALSE,
    title = "T",
    subtitle = "S"
  )
  expect_draws(plot)
  expect_identical(levels(plot$data$variable), c("a", "b"))
  expect_length(plot$layers, 2)
  expect_identical(
    plot$labels[c("title", "subtitle")],
    list(title = "T", subtitle = "S"),
    ignore_attr = TRUE
  )
  expect_fault(plot(result, maxvars = 2), "argument", "max_vars")
})

test_that("intervals can replace the boxes", {
  plot <- plot(result, show_intervals = TRUE)
  expect_draws(plot)
  expect_equal(
    sort(ggplot2::layer_data(plot, 3)$xmin),
    sort(summary(result)$conf_low) + full_loss(result)
  )
})

test_that("several results, DALEX's among them, each get a panel", {
  theirs <- seeded(DALEX::model_parts(toy_explainer()))
  for (plot in list(plot(result, theirs, result), plot(rbind(result, theirs), list(result)))) {
    expect_draws(plot)
    expect_identical(levels(plot$data$label), c("lm", "lm 1", "lm 2"))
  }
  expect_warning(
    plot(result, model_parts(toy_explainer(), "mae")),
    class = "modelparts_warning_mixed"
  )
  expect_draws(plot(model_parts(toy_explainer(), c("rmse", "mae"), by = "g", B = 1)))
  expect_draws(plot(model_parts(toy_explainer(), B = Inf)))
})

test_that("many variables are cut to the strongest, with a caption", {
  x <- seeded(matrix(rnorm(3000), 50))
  wide <- model_parts(as_explainer(rowSums, x, rowSums(x)), B = 2)
  expect_identical(plot(wide)$labels$caption, "The 20 strongest of 60 variables.")
  expect_identical(nrow(plot(wide, max_vars = Inf)$data), 60L)
})

labelled <- toy_explainer(labels = c(a = "Age", b = "Blood pressure"))

test_that("names label several results, also from a plain list", {
  results <- list(one = result, two = result)
  expect_identical(plot_text(do.call(plot, results))$panels, c("one", "two"))
  expect_identical(plot_text(plot(result, results))$panels, c("lm", "one", "two"))
  expect_named(compare_importance(results), c("variable", "one", "two"))
})

test_that("each loss has its own axis title, and each subgroup its size", {
  expect_plot_snapshot(plot(model_parts(labelled, c("rmse", "mae"), seed = 1)), "y")
  expect_plot_snapshot(plot(model_parts(labelled, by = "g", seed = 1)), "y")
})

test_that("boxes stay with their own variable and panel", {
  other <- model_parts(toy_explainer(), variables = c("b", "c"), seed = 2, label = "other")
  boxes <- layers_of(plot(result, other, max_vars = 2), "GeomBoxplot")[[1]]
  rounds <- other$dropout_loss[other$variable == "b" & other$permutation > 0]
  expect_equal(boxes$xmiddle[boxes$PANEL == 2], median(rounds))
})

test_that("one very wide interval is cut and marked", {
  table <- summary(model_parts(labelled, seed = 1))
  table$conf_high[2] <- 1000 * table$importance[1]
  plot <- plot(table)
  drawn <- layers_of(plot, "GeomErrorbar")[[1]]$xmax
  expect_equal(drawn, replace(table$conf_high, 2, 2 * table$importance[1]))
  expect_match(plot$labels$caption, "go further")
})

test_that("a summary is drawn with its own intervals", {
  table <- summary(model_parts(labelled, seed = 1), level = 0.8)
  plot <- autoplot(table)
  expect_equal(plot$data$end, table$importance)
  expect_equal(layers_of(plot, "GeomErrorbar")[[1]]$xmax, table$conf_high)
  expect_plot_snapshot(plot, "y")
  expect_identical(plot_text(plot(table[2:1, ]))$y[[1]], c("Blood pressure", "Age"))
  expect_draws(plot(table[c("variable", "importance")]))
  expect_draws(plot(table[1:5]))
  expect_fault(plot(table[0, ]), "argument")
  expect_equal(plot(summary(model_parts(labelled, type = "ratio")))$data$start, rep(1, 4))
  expect_draws(plot(summary(model_parts(labelled, c("rmse", "mae"), by = "g", B = 2))))
  expect_draws(plot(summary(shap_importance(labelled))))
})

test_that("pairs are a heat map of the variables that interact most, or bars", {
  model <- function(newdata) with(newdata, 3 * b * c + a * b)
  explainer <- as_explainer(model, toy(), "y", labels = c(b = "Blood pressure"), label = "own")
  pairs <- interaction_importance(explainer, pairwise = TRUE)
  plot <- plot(pairs, max_vars = 3)
  expect_plot_snapshot(plot, c("x", "y"))
  expect_identical(paste(plot$data$across, plot$data$down), c("b c", "b a", "c a"))
  expect_equal(plot$data$importance, importance_of(pairs, c("b:c", "a:b", "a:c")))
  bars <- plot(pairs, type = "bar", max_vars = 2)
  expect_plot_snapshot(bars, "y")
  expect_equal(
    as.double(substring(layers_of(bars, "GeomText")[[1]]$label, 5)),
    round(pairs$h2[1:2], 3)
  )
  expect_draws(plot(pairs[1, ]))
  expect_draws(plot(interaction_importance(toy_explainer(), pairwise = TRUE)))
  expect_draws(plot(interaction_importance(class_explainer(), pairwise = TRUE, per_class = TRUE)))
  expect_draws(suppressWarnings(plot(pairs, result)))
  expect_fault(plot(result, type = "heatmap"), "argument", "pairwise")
})

test_that("labels reach comparisons and groups", {
  comparison <- compare_importance(old = result, new = model_parts(labelled, seed = 1))
  expect_identical(comparison$variable[1], "a")
  expect_output(print(comparison), "Blood pressure")
  expect_plot_snapshot(plot(comparison), "y")
  explainer <- toy_explainer(transform(toy(), c = a + c / 9), labels = c(a = "Age"))
  groups <- correlated_groups(explainer)
  expect_named(groups, c("a + c", "b", "g"))
  expect_output(print(groups), "Together: Age, c")
  expect_contains(plot_text(plot(groups))$y[[1]], "Age")
  expect_contains(
    plot_text(plot(model_parts(explainer, variable_groups = groups)))$y[[1]],
    "Age + c"
  )
})

test_that("shortened names stay distinct, and show where they differ", {
  names <- paste0(
    "satisfaction_with_the_",
    c("price", "staff", "staff"),
    "_at_the_time_of_the_last_visit"
  )
  expect_match(shorten(names[1:2]), "price|staff")
  expect_identical(duplicated(shorten(names)), c(FALSE, FALSE, TRUE))
  names <- c(outer(
    paste0(strrep("a", 30), 1:3, strrep("b", 30)),
    paste0(1:3, strrep("c", 30)),
    paste0
  ))
  for (width in c(8, 15, 36)) {
    expect_identical(anyDuplicated(shorten(c(names, shorten(names[1], width)), width)), 0L)
    expect_identical(anyDuplicated(axis_names(paste(names, "+", names[1]), NULL, width)), 0L)
  }
  expect_identical(shorten("Strongly disagree", 15), "Stro...disagree")
  expect_identical(shorten(c("a", NA)), c("a", NA))
  expect_identical(shorten(character()), character())
})

test_that("bars by class fill their panels, however far apart the classes' losses are", {
  data <- toy_classes(factor(c("k", "l", "m")), 90)
  model <- function(newdata) {
    odds <- exp(outer(newdata$a / 50, 1:3)) * rep(c(30, 5, 1), each = nrow(newdata))
    `colnames<-`(odds / rowSums(odds), c("k", "l", "m"))
  }
  by_class <- model_parts(as_explainer(model, data, "y"), per_class = TRUE, seed = 1)
  plot <- plot(by_class)
  panels <- ggplot2::ggplot_build(plot)$layout$panel_params
  widths <- vapply(panels, function(panel) diff(panel$x.range), 1)
  longest <- vapply(by_class, function(one) max(abs(summary(one)$importance)), 1)
  expect_gt(min(longest / widths), 0.5)
  expect_match(plot$labels$caption, "own axis")
  expect_length(layers_of(plot(by_class, show_boxplots = TRUE), "GeomBoxplot"), 1)
  alike <- ggplot2::ggplot_build(plot(model_parts(labelled, by = "g", seed = 1)))$layout
  expect_length(unique(lapply(alike$panel_params, `[[`, "x.range")), 1)
})

test_that("differences are bars from zero with their intervals, the largest first", {
  first <- model_parts(labelled, seed = 1)
  weak <- as_explainer(lm(y ~ b + c, toy()), toy(), "y", held_out = TRUE, label = "weak")
  tested <- test_difference(model_parts(weak, seed = 1), first)
  plot <- plot(tested)
  expect_draws(plot)
  bars <- ggplot2::layer_data(plot, 1)
  expect_equal(bars$xmin, pmin(tested$difference, 0))
  expect_equal(bars$xmax, pmax(tested$difference, 0))
  lines <- layers_of(plot, "GeomErrorbar")[[1]]
  expect_equal(c(lines$xmin, lines$xmax), c(tested$conf_low, tested$conf_high))
  expect_lt(tested$difference[tested$variable == "a"], 0)
  expect_identical(plot_text(plot(tested, max_vars = 1))$y[[1]], "Age")
  pair <- test_difference(first, variables = c("a", "b"))
  expect_plot_snapshot(plot(pair), "y")
  # Older versions kept no details with a difference.
  expect_draws(plot(structure(pair, details = NULL)))
})
