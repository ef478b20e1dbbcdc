data <- toy()
fit <- lm(y ~ ., data)
values <- shap_values(as_explainer(fit, data, "y", labels = c(a = "Age")), data[11:60, ])

step_ends <- function(plot) plot$data$end[plot$data$kind == "total"]

test_that("a waterfall runs from the baseline to the prediction, and pools the weak", {
  plot <- plot(values, "waterfall", row = 3, max_vars = 2)
  expect_equal(step_ends(plot), c(mean(predict(fit)), predict(fit)[[13]]))
  steps <- values[3, order(-abs(values[3, ]))]
  expect_equal(diff(plot$data$end)[1:3], unname(c(steps[1:2], sum(steps[3:4]))))
  expect_plot_snapshot(plot, "y")
  expect_snapshot(plot$data$text)
  expect_identical(plot(values, "waterfall", row = "13", max_vars = 2)$data, plot$data)
  expect_match(plot_text(plot(values, "waterfall", variables = "g"))$y[[1]], "^g = ", all = FALSE)
})

test_that("options that do not fit are refused", {
  for (row in list(0, 51, 1.5, "1", 1:2, NA)) {
    expect_fault(plot(values, "waterfall", row = row), "argument", "from 1 to 50")
  }
  expect_fault(plot(values, row = 1), "argument", "waterfall")
  expect_fault(plot(values, color = "a"), "argument", "dependence")
  expect_fault(plot(values, "dependence", variables = "z"), "variables")
  expect_fault(plot(values, "dependence", colour = "z"), "variables")
})

test_that("dependence has each row's value and its Shapley value", {
  plot <- plot(values, "dependence", variables = c("b", "g"), colour = "g")
  points <- split(layers_of(plot, "GeomPoint")[[1]], ~PANEL)
  expect_equal(points[[1]]$x, data$b[11:60])
  expect_equal(points[[1]]$y, unname(values[, "b"]))
  expect_equal(round(points[[2]]$x), as.integer(data$g[11:60]))
  expect_identical(match(points[[1]]$colour, palette), as.integer(data$g[11:60]))
})

test_that("every kind of column, and groups, read properly", {
  rows <- mixed_data()
  found <- shap_values(mixed_explainer(), n_background = 4, seed = 1)
  expect_plot_snapshot(plot(found, "dependence", variables = names(rows), colour = "school"), "x")
  gap <- which(is.na(rows$gap))[1]
  expect_plot_snapshot(plot(found, "waterfall", row = gap, variables = names(rows)), "y")
  for (colour in names(rows)) {
    expect_draws(plot(found, "dependence", max_vars = 1, colour = colour))
  }
  expect_contains(plot_text(plot(found))$y[[1]], "Education")
  grouped <- shap_values(toy_explainer(), variable_groups = list(both = c("a", "b")))
  expect_contains(plot_text(plot(grouped, "waterfall"))$y[[1]], "both")
  expect_identical(plot_text(plot(grouped, "dependence"))$panels, c("g", "c"))
  expect_fault(plot(grouped, "dependence", variables = "both"), "variables", "single column")
  expect_draws(plot(grouped))
})

test_that("the likeliest classes each get a waterfall, and all get a colour", {
  explainer <- class_explainer(5)
  found <- shap_values(explainer, n_background = 5, seed = 1)
  plot <- plot(found, "waterfall", row = 2)
  highest <- sort(predict(explainer)[2, ], decreasing = TRUE)[1:3]
  expect_equal(step_ends(plot)[c(2, 4, 6)], unname(highest))
  expect_identical(plot_text(plot)$panels, names(highest))
  expect_identical(plot(found[["k"]], "waterfall")$labels$x, 'Probability of "k"')
  expect_plot_snapshot(plot(found, "dependence", max_vars = 2), "x")
  expect_draws(plot(found, "dependence", colour = "b"))
  expect_draws(plot(found))
})

test_that("each row has its own baseline, and a row without a prediction has no plot", {
  counts <- transform(data, y = round(exp(y / 4)), exposure = 1 + abs(c))
  fit <- glm(y ~ a + b, poisson, counts, offset = log(exposure))
  counts$a[2] <- NA
  found <- shap_values(as_explainer(fit, counts[-2, ], "y"), counts[1:5, ])
  expect_equal(step_ends(plot(found, "waterfall", row = 4))[2], predict(fit)[[4]])
  expect_identical(plot(found, "waterfall")$labels$x, "Log of the prediction")
  attr(found, "baseline") <- 1:5
  expect_equal(step_ends(plot(found, "waterfall", row = 4))[1], 4)
  expect_fault(plot(found, "waterfall", row = 2), "prediction_missing")
  expect_identical(nrow(plot(found, "dependence", variables = "b")$data), 4L)
})

test_that("wide sparse results print and plot their strongest variables", {
  x <- seeded(Matrix::rsparsematrix(80, 4000, 0.1))
  colnames(x) <- paste0("V", seq_len(ncol(x)))
  y <- 9 * x[, 3000] + 3 * x[, 7]
  found <- shap_values(as_explainer(fit_xgboost(x, y, max_depth = 2), x, y))
  expect_equal(shap_sizes(found)$sums, colSums(abs(found)))
  lines <- capture.output(print(found, max_vars = 2))
  expect_match(lines[3], paste(names(sort(-colSums(abs(found))))[1:2], collapse = " +"))
  expect_match(lines, "3,998 more variables", all = FALSE)
  for (type in c("beeswarm", "bar", "waterfall", "dependence")) {
    expect_draws(plot(found, type))
  }
  expect_equal(plot(found, "dependence", max_vars = 1)$data$x, x[, 3000])
})

test_that("saved results have every plot", {
  saved <- readRDS(test_path("fixtures", "saved-format-1.rds"))$results
  for (found in saved[c("shap", "shap_classes")]) {
    expect_draws(plot(found, "waterfall"))
    expect_draws(plot(found, "dependence"))
  }
  expect_match(plot_text(plot(saved$shap, "waterfall"))$y[[1]], "^a = ", all = FALSE)
})
