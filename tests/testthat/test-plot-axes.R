rows <- mixed_data()
explainer <- mixed_explainer(rows)
effects <- model_effects(explainer)
values <- shap_values(explainer, n_background = 4, seed = 1)
line_at <- function(at) ggplot2::geom_vline(xintercept = at)

# The position of the last layer's line in each panel that has one.
line_positions <- function(plot, side = "x") {
  expect_draws(plot)
  line <- ggplot2::layer_data(plot, length(plot$layers))
  panels <- ggplot2::ggplot_build(plot)$layout$layout$panel
  stats::setNames(line[[paste0(side, "intercept")]], panels[line$PANEL])
}

# The positions of a panel's ticks, named by their labels.
tick_positions <- function(plot, panel = 1, side = "x") {
  axis <- ggplot2::ggplot_build(plot)$layout$panel_params[[panel]][[side]]
  ticks <- stats::setNames(as.double(axis$get_breaks()), trimws(axis$get_labels()))
  ticks[!is.na(ticks)]
}

test_that("a number lands where each axis reads it, and nowhere else", {
  for (plot in list(
    plot(effects, variables = names(rows)),
    plot(values, "dependence", variables = names(rows))
  )) {
    expect_equal(line_positions(plot + line_at(4)), c(income = log10(4), gap = 4))
    expect_equal(tick_positions(plot, 3)[["10,000"]], 4)
    expect_equal(tick_positions(plot, 4)[["4"]], 4)
    expect_identical(tick_positions(plot + line_at(4), 1), tick_positions(plot, 1))
    expect_equal(line_positions(plot + line_at(-1)), c(gap = -1))
  }
})

test_that("dates, times and levels land on their own axes", {
  plot <- plot(effects, variables = c("income", "day", "region"))
  expect_equal(
    line_positions(plot + line_at(as.Date("2021-01-01"))),
    c(day = tick_positions(plot, 2)[["2021"]])
  )
  expect_equal(line_positions(plot + line_at("north")), c(region = 2))
  plot <- plot(effects, variables = "time")
  noon <- as.POSIXct("2021-03-01 03:00", tz = "UTC")
  expect_equal(line_positions(plot + line_at(noon)), c(time = tick_positions(plot)[["12:00"]]))
})

test_that("levels that are numbers keep their numbers", {
  data <- data.frame(
    size = factor(c(4, 6, 8, 12)),
    answer = haven::labelled(c(0, 6, 7, 99), c(Never = 0, Refused = 99))
  )
  found <- model_effects(as_explainer(function(newdata) as.double(newdata$size), data, 1:4 / 3))
  plot <- plot(found, variables = names(data))
  expect_equal(line_positions(plot + line_at(6)), c(size = 2, answer = 2))
  expect_identical(names(tick_positions(plot, 2)), c("Never", "6", "7", "Refused"))
  expect_equal(plot$data$x, c(4, 6, 8, 12, 0, 6, 7, 99))
})

test_that("ticks on a compressed axis stand where their numbers land", {
  data <- data.frame(wild = sinh(seq(-8, 9, length.out = 60))^3)
  plot <- plot(shap_values(as_explainer(lm(seq_len(60) ~ wild, data), data, 1:60)), "dependence")
  expect_identical(plot_text(plot)$panels, "wild (tails compressed)")
  ticks <- tick_positions(plot)
  expect_gte(length(ticks), 3)
  numbers <- as.double(gsub(",", "", names(ticks)))
  expect_equal(line_positions(plot + line_at(numbers)), ticks, ignore_attr = TRUE)
})

test_that("both axes of a pair are in the data's units", {
  plot <- plot(model_effects(explainer, c("income:gap", "gap:income")))
  expect_equal(
    line_positions(plot + ggplot2::geom_hline(yintercept = 5), "y")[c("income:gap", "gap:income")],
    c(5, log10(5)),
    ignore_attr = TRUE
  )
  expect_equal(line_positions(plot + line_at(5))[["income:gap"]], log10(5))
})

test_that("a layer can pick its panel, reach the edges, and be fitted on the axis's scale", {
  plot <- plot(values, "dependence", variables = c("income", "gap"))
  own <- ggplot2::geom_vline(ggplot2::aes(xintercept = at), data.frame(panel = "gap", at = 3))
  expect_equal(line_positions(plot + own), c(gap = 3))
  expect_identical(plot_text(plot + own)$panels, plot_text(plot)$panels)
  band <- plot + ggplot2::annotate("rect", xmin = -Inf, xmax = 1000, ymin = -Inf, ymax = Inf)
  expect_equal(
    layers_of(band, "GeomRect")[[1]][c("xmin", "xmax")],
    data.frame(xmin = -Inf, xmax = c(3, 1000))
  )
  smooth <- plot + ggplot2::geom_smooth(method = "lm", formula = y ~ x, se = FALSE)
  fitted <- subset(layers_of(smooth, "GeomSmooth")[[1]], PANEL == 1)
  expect_equal(coef(lm(y ~ x, fitted))[["x"]], 2 * log(10))
})

test_that("the user can turn a transformed axis off, or bring a scale or a facet", {
  income <- effects[effects$variable == "income", ]
  drawn <- function(plot) layers_of(plot, "GeomLine")[[1]]$x
  expect_equal(plot(income)$data$x, income$value)
  expect_equal(drawn(plot(income, transform_axes = FALSE)), income$value)
  expect_identical(plot_text(plot(income, transform_axes = FALSE))$panels, "income")
  expect_equal(drawn(suppressMessages(plot(income) + ggplot2::scale_x_sqrt())), sqrt(income$value))
  expect_equal(drawn(plot(income) + ggplot2::facet_null()), income$value)
  zoomed <- plot(income) + ggplot2::coord_cartesian(xlim = c(1000, 1e4), expand = FALSE)
  expect_equal(ggplot2::ggplot_build(zoomed)$layout$panel_params[[1]]$x.range, 3:4)
  even <- plot(values, "dependence", variables = "income", transform_axes = FALSE)
  expect_equal(layers_of(even, "GeomPoint")[[1]]$x, rows$income)
  pair <- plot(model_effects(explainer, "income:gap"), transform_axes = FALSE)
  expect_equal(line_positions(pair + line_at(5000)), c("income:gap" = 5000))
  expect_fault(plot(income, transform_axes = "log"), "argument")
})

test_that("a constant's only tick is its value", {
  data <- data.frame(dose = c(2.5, NA), day = as.Date("2020-03-07"))
  found <- model_effects(as_explainer(function(newdata) is.na(newdata$dose) + 1, data, 3:4))
  expect_identical(
    plot_text(plot(found, variables = names(data)))$x,
    list(c("2.5", "(missing)"), "2020-03-07")
  )
})

test_that("times with one value or with gaps can be drawn in narrow panels", {
  gaps <- function(values) replace(values, 1:3, NA)
  times <- data.frame(
    day = gaps(as.Date("2020-01-01") + 1:40),
    one_day = as.Date("2020-01-01"),
    seconds = gaps(as.POSIXct("2020-01-01", "UTC") + 1:40 / 3),
    clock = gaps(hms::hms(50 * 1:40)),
    one_clock = hms::hms(rep(5, 40))
  )
  expect_draws(plot(model_effects(as_explainer(
    function(newdata) is.na(newdata$day) + 1,
    times,
    1:40
  ))))
})

test_that("a heading speaks of a log scale only while the axis has ours", {
  drawn_notes <- function(plot) {
    withr::local_pdf(NULL)
    texts <- function(grob) {
      c(if (inherits(grob, "text")) grob$label, lapply(c(grob$grobs, grob$children), texts))
    }
    all <- unlist(texts(suppressWarnings(ggplot2::ggplotGrob(plot))), use.names = FALSE)
    grep("log scale", all, value = TRUE)
  }
  with_scale <- function(plot, scale) drawn_notes(suppressMessages(plot + scale))
  explainer <- mixed_explainer()
  curve <- plot(model_effects(explainer, "income"))
  expect_identical(drawn_notes(curve), "income (log scale)")
  expect_identical(with_scale(curve, ggplot2::xlim(1e3, 1e5)), character())
  expect_identical(with_scale(curve, ggplot2::coord_cartesian(c(1e3, 1e5))), "income (log scale)")

  values <- shap_values(explainer, mixed_data(), seed = 1)
  dependence <- plot(values, "dependence", variables = "income")
  expect_identical(drawn_notes(dependence), "income (log scale)")
  expect_identical(with_scale(dependence, ggplot2::xlim(1e3, 1e5)), character())

  map <- plot(model_effects(explainer, "gap:income"))
  expect_identical(with_scale(map, ggplot2::xlim(0, 9)), "(up: log scale)")
  expect_identical(with_scale(map, ggplot2::ylim(1e3, 1e5)), character())
})
