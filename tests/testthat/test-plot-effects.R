explainer <- toy_explainer(labels = c(a = "Age"))
effects <- model_effects(explainer)

test_that("curves hold the table's points, strongest first, over the data's distribution", {
  plot <- plot(effects)
  expect_identical(plot_text(plot)$panels, c("Age", "b", "g", "c"))
  line <- layers_of(plot, "GeomLine")[[1]]
  expect_equal(
    line[line$PANEL == 1, c("x", "y")],
    effects[1:50, c("value", "effect")],
    ignore_attr = TRUE
  )
  dots <- layers_of(plot, "GeomPoint")[[1]]
  expect_equal(dots$y, effects$effect[effects$variable == "g"])
  bars <- layers_of(plot, "GeomRect")[[1]]
  expect_lt(max(bars$ymax), min(effects$effect))
  bars <- bars[bars$PANEL == 3, ]
  heights <- (bars$ymax - bars$ymin)[order(bars$xmin)]
  expect_equal(proportions(heights), as.vector(proportions(table(toy()$g))))
  expect_s3_class(autoplot(effects), "ggplot")
})

test_that("numbers, levels, dates, times, labels and missing values share a plot", {
  found <- model_effects(mixed_explainer())
  expect_plot_snapshot(plot(found), "x")
  expect_snapshot(found)
  income <- found[found$variable == "income", ]
  expect_equal(layers_of(plot(income), "GeomLine")[[1]]$x, log10(income$value))
  gap <- plot(found, variables = "gap")
  expect_equal(
    layers_of(gap, "GeomPoint")[[1]]$y,
    found$effect[found$variable == "gap" & is.na(found$value)]
  )
  expect_gt(layers_of(gap, "GeomPoint")[[1]]$x, max(layers_of(gap, "GeomLine")[[1]]$x))
})

test_that("odd columns can be drawn", {
  data <- data.frame(
    constant = 1,
    flag = c(TRUE, FALSE),
    empty = NA_real_,
    wait = as.difftime(1:60, units = "days"),
    endless = c(Inf, 1:59),
    many = sprintf("A level with a long name, number %02d, of many", c(1:40, rep(40, 20))),
    `a "{b}"` = 1:60 * 1e-9,
    check.names = FALSE
  )
  odd <- as_explainer(function(newdata) newdata$flag + as.double(newdata$wait), data, sqrt(1:60))
  for (type in c("partial", "accumulated", "ice")) {
    found <- model_effects(odd, type = type)
    expect_draws(plot(found, max_vars = Inf))
    expect_output(print(found), "wait")
  }
  for (variable in names(data)) {
    expect_draws(plot(model_effects(odd, variable)))
    expect_draws(plot(model_effects(
      odd,
      list(c(variable, setdiff(c("wait", "flag"), variable)[1]))
    )))
  }
  expect_plot_snapshot(plot(model_effects(odd), variables = c("many", "wait", "flag")), "x")
})

test_that("variables can be chosen and capped", {
  expect_identical(
    plot(effects, max_vars = 2)$labels$caption,
    "The 2 strongest of 4 variables. Grey bars show the data."
  )
  expect_identical(plot_text(plot(effects, variables = c("c", "a")))$panels, c("c", "Age"))
  expect_fault(plot(effects, variables = "z"), "variables")
  expect_fault(plot(effects, maxvars = 2), "argument", "max_vars")
  expect_fault(plot(effects, model_parts(explainer, B = 1)), "argument", "model_effects")
  expect_fault(plot(effects[0, ]), "argument", "no rows")
  expect_output(print(effects, max_vars = 1), "3 more variables")
})

test_that("a scale that the user adds replaces the panels' own", {
  plot <- plot(effects, variables = "a")
  plot <- suppressMessages(plot + ggplot2::scale_x_continuous(breaks = 1, labels = "one"))
  expect_identical(plot_text(plot)$x, list("one"))
})

test_that("models, subgroups and classes are told apart", {
  grouped <- model_effects(explainer, "a", by = "g")
  expect_plot_snapshot(plot(first = grouped, second = grouped), "x")
  expect_length(unique(layers_of(plot(grouped, grouped), "GeomLine")[[1]]$group), 6)
  expect_plot_snapshot(plot(model_effects(class_explainer(), c("a", "g"))), "x")
  expect_draws(plot(grouped, effects, model_effects(explainer, "a", "ice")))
  expect_match(
    plot(model_effects(explainer, "a", by = rep(1:10, 20)))$labels$caption,
    "8 largest of 10"
  )
  legend <- plot_text(plot(effects, model_effects(explainer, type = "accumulated")))$legends[[1]]
  expect_identical(legend, c("Model", "lm, partial", "lm, accumulated"))
})

test_that("the axis says what is predicted", {
  data <- toy_classes(factor(c("no", "yes")))
  fit <- glm(y ~ ., binomial, data)
  binary <- as_explainer(fit, data, "y")
  title <- function(...) plot(model_effects(..., variables = "a"))$labels$y
  expect_identical(title(binary), 'Mean probability of "yes"')
  expect_identical(title(binary, scale = "link"), 'Mean log-odds for "yes"')
  expect_identical(
    title(binary, type = "accumulated", positive = "no"),
    'Change in the probability of "no"'
  )
  expect_no_match(
    title(as_explainer(function(newdata) predict(fit, newdata), data, "y")),
    "probability"
  )
  expect_warning(plot(effects, model_effects(binary)), class = "modelparts_warning_mixed")
})

test_that("some individual curves are drawn, with the mean of all", {
  plot <- plot(model_effects(explainer, "a", "ice"), max_curves = 7)
  lines <- layers_of(plot, "GeomLine")
  expect_length(unique(lines[[1]]$group), 7)
  expect_equal(lines[[2]]$y, effects$effect[effects$variable == "a"])
  expect_match(plot$labels$caption, "7 of 200 rows")
  weighted <- function(type) {
    model_effects(explainer, "a", type, N = 50, weights = exp(toy()$b), seed = 1)
  }
  expect_equal(layers_of(plot(weighted("ice")), "GeomLine")[[2]]$y, weighted("partial")$effect)
})

test_that("a pair is a heat map whose cells hold their points", {
  both <- model_effects(explainer, c("b", "a:g"))
  pair <- both[both$variable == "a:g", ]
  plot <- plot(both, variables = "a:g")
  cells <- layers_of(plot, "GeomRect")[[1]]
  expect_true(all(cells$xmin < pair$value & pair$value < cells$xmax))
  expect_equal((cells$ymin + cells$ymax) / 2, match(pair$level2, c("p", "q", "r")))
  expect_equal(plot$data$effect, pair$effect)
  expect_plot_snapshot(plot, c("x", "y"))
  expect_match(plot(both)$labels$caption, "To see pairs")
  expect_fault(plot(both, variables = c("b", "a:g")), "variables", "either")
  expect_plot_snapshot(
    plot(model_effects(mixed_explainer(), c("day:school", "income:gap"))),
    c("x", "y")
  )
  expect_draws(plot(model_effects(class_explainer(), "a:b", "accumulated", by = "g")))
  expect_draws(plot(model_effects(explainer, "a:b", "ice", grid = 3)))
})

test_that("subsets and joins keep what the plot needs", {
  expect_equal(rbind(effects[1:20, ], effects[-(1:20), ]), effects)
  expect_identical(class(effects[c("variable", "effect")]), "data.frame")
  expect_output(print(head(effects)), "value +level +effect")
  joined <- rbind(effects, model_effects(explainer, c("a", "a:b"), by = "g"))
  expect_identical(unique(joined$label), c("lm", "lm 1"))
  expect_draws(plot(joined))
  expect_identical(plot_text(plot(joined[joined$label == "lm", ])), plot_text(plot(effects)))
  expect_identical(class(rbind(effects, as.data.frame(effects))), "data.frame")
  effects$label <- "mine"
  effects$variable[effects$variable == "b"] <- "renamed"
  expect_match(plot(effects)$labels$subtitle, "^mine")
  expect_contains(plot_text(plot(effects))$panels, c("Age", "renamed"))
  expect_output(print(effects), "renamed")
})
