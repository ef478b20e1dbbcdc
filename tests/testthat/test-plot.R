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
