every_plot <- function(explainer) {
  importance <- model_parts(explainer, B = 3, seed = 1)
  values <- shap_values(explainer, explainer$data[1:20, ])
  pairs <- interaction_importance(explainer, pairwise = TRUE)
  maker <- function(x, ...) {
    fixed <- list(x, ...)
    function(...) do.call(plot, c(fixed, list(...)))
  }
  list(
    importance = maker(importance),
    intervals = maker(importance, show_intervals = TRUE, level = 0.995),
    subgroups = maker(model_parts(explainer, by = "g", B = 2, seed = 1)),
    losses = maker(model_parts(explainer, c("rmse", "mae"), B = 2, seed = 1)),
    summary = maker(summary(importance)),
    difference = maker(test_difference(importance, model_parts(explainer, B = 3, seed = 2))),
    heatmap = maker(pairs),
    pair_bars = maker(pairs, type = "bar"),
    comparison = maker(compare_importance(importance, shap = values)),
    groups = maker(correlated_groups(explainer)),
    effects = maker(model_effects(explainer)),
    maps = maker(model_effects(explainer, c("a:b", "a:g", "b:c"), grid = 5)),
    beeswarm = maker(values),
    shap_bars = maker(values, "bar"),
    waterfall = maker(values, "waterfall"),
    dependence = maker(values, "dependence", colour = "b"),
    lime = maker(lime_values(explainer, explainer$data[1:4, ], seed = 1)),
    tree = maker(surrogate_model(explainer, seed = 1)),
    linear = maker(surrogate_model(explainer, "linear", seed = 1))
  )
}
plots <- every_plot(toy_explainer())

classes_with <- function(generic) {
  methods <- ls(asNamespace("modelparts"), pattern = paste0("^", generic, "\\.modelparts"))
  sub("^\\w+\\.", "", methods)
}

test_that("every result has a plot method, and those share their arguments", {
  classes <- classes_with("plot")
  expect_contains(classes, classes_with("describe_result"))
  expect_setequal(classes_with("autoplot"), classes)
  # A surrogate's rows are rules, and neither it, LIME nor groups are drawn by model.
  lacking <- list(
    modelparts_surrogate = c("variables", "label"),
    modelparts_lime = "label",
    modelparts_groups = "label"
  )
  for (class in classes) {
    shared <- setdiff(c("variables", "max_vars", "label", "title", "subtitle"), lacking[[class]])
    expect_identical(
      as.list(formals(getS3method("plot", class)))[shared],
      stats::setNames(vector("list", length(shared)), shared),
      info = class
    )
  }
})

test_that("every plot takes a title and a subtitle, and refuses what it does not know", {
  for (make in plots) {
    labels <- make(title = "{T}", subtitle = "S\n2")$labels
    expect_identical(c(labels$title, labels$subtitle), c("{T}", "S\n2"))
    expect_type(make()$labels$title, "character")
    expect_null(make(title = "")$labels$title)
    expect_fault(make(titel = "T"), "argument", "title")
    expect_fault(make(title = 1:2), "argument", "title")
    expect_fault(make(max_vars = 0), "argument", "max_vars")
  }
  expect_fault(plots$dependence(color = "a"), "argument", "either")
})

# The variables that a plot names, from the top or from its first panel.
drawn_variables <- function(plot) {
  text <- plot_text(plot)
  axis <- ggplot2::ggplot_build(plot)$layout$panel_params[[1]]$y
  down <- text$y[[1]][order(-stats::na.omit(axis$break_positions()))]
  intersect(sub(" = .*", "", c(text$panels, down)), names(toy()))
}

test_that("`variables` are drawn in their order, and `max_vars` is the most that are", {
  by_rule_or_pair <- c("heatmap", "pair_bars", "maps", "tree", "linear")
  for (name in setdiff(names(plots), c(by_rule_or_pair, "groups"))) {
    make <- plots[[name]]
    expect_identical(drawn_variables(make(variables = c("b", "a"))), c("b", "a"), info = name)
    expect_identical(drawn_variables(make(variables = c("b", "a"), max_vars = 1)), "b", info = name)
    expect_length(drawn_variables(make(max_vars = 3)), 3)
    expect_fault(make(variables = "z"), "variables")
    expect_fault(make(variables = character()), "variables")
  }
  expect_setequal(drawn_variables(plots$groups(variables = c("c", "a"))), c("a", "c"))
  cell <- plots$heatmap(variables = c("c", "a"))$data
  expect_identical(paste(cell$across, cell$down), "c a")
  expect_fault(plots$heatmap(variables = "a"), "variables", "pair")
})

test_that("`label` names the model", {
  for (name in setdiff(names(plots), c("comparison", "groups", "lime", "tree", "linear"))) {
    text <- plot_text(plots[[name]](label = "mine"))
    expect_match(c(text$titles, text$panels), "mine", all = FALSE, info = name)
    expect_fault(plots[[name]](label = c("a", "b")), "argument", "label")
  }
  expect_identical(levels(plots$comparison(label = c("u", "v"))$data$label), c("u", "v"))
  classes <- shap_values(class_explainer(), n_background = 5, seed = 1)
  expect_match(plot_text(plot(classes, label = "mine"))$panels, "^mine")
})

test_that("no heading is clipped at 7 by 5 inches", {
  long <- "Mean Weekly Working Hours of Women and Men who Commute, Measured at Home"
  labels <- c(a = long, b = toupper(long), c = gsub(" ", "_", long), g = strrep("Mammogram ", 6))
  wordy <- every_plot(toy_explainer(labels = labels, label = long))
  for (name in names(plots)) {
    expect_identical(clipped_headings(plots[[name]]()), character(), info = name)
    plot <- wordy[[name]](title = strrep(long, 2), subtitle = strrep(toupper(long), 2))
    expect_identical(clipped_headings(plot), character(), info = name)
  }
  expect_identical(clipped_headings(plots$lime() + ggplot2::ggtitle(long)), long)
})

test_that("each of LIME's headings keeps its whole prediction", {
  explainer <- toy_explainer(labels = c(a = strrep("Age ", 10)))
  rows <- `row.names<-`(toy()[1:4, ], paste("A customer with a very long name, number", 1:4))
  plot <- plot(lime_values(explainer, rows, seed = 1))
  shown <- sub(".*prediction\\s(\\S+),.*", "\\1", plot_text(plot)$panels)
  expect_equal(as.double(shown), unname(signif(predict(explainer, rows), 3)))
  expect_identical(clipped_headings(plot), character())
})

test_that("with a decimal comma, no number has a point or a mark between thousands", {
  drawn_text <- function(plot) {
    withr::local_pdf(NULL)
    labels <- function(grob) {
      c(if (inherits(grob, "text")) grob$label, lapply(c(grob$grobs, grob$children), labels))
    }
    as.character(unlist(labels(ggplot2::ggplotGrob(plot))))
  }
  numbers <- function(make) {
    text <- drawn_text(make())
    unlist(regmatches(text, gregexpr("\\d+([.,]\\d+)*", text)))
  }
  for (scale in c(1, 30000)) {
    explainer <- toy_explainer(transform(toy(), y = scale * y, a = scale * a))
    expected <- lapply(every_plot(explainer), function(make) {
      chartr(".", ",", gsub(",", "", numbers(make)))
    })
    withr::with_options(list(OutDec = ","), {
      expect_no_warning(found <- lapply(every_plot(explainer), numbers))
    })
    expect_identical(found, expected)
  }
})

test_that("the marks of every plot of values follow a scale that the user adds", {
  plots <- every_plot(toy_explainer(toy()))
  shifted <- scales::new_transform("shifted", \(x) log(x + 50), \(at) exp(at) - 50)
  columns <- c("x", "xmin", "xmax", "xend", "xintercept", "xlower", "xmiddle", "xupper")
  places <- function(plot) {
    layers <- ggplot2::ggplot_build(plot)$data
    as.double(unlist(lapply(layers, function(layer) layer[intersect(columns, names(layer))])))
  }
  withr::local_pdf(NULL)
  for (name in setdiff(names(plots), c("heatmap", "effects", "maps", "dependence"))) {
    under <- function(...) suppressMessages(plots[[name]]() + ggplot2::scale_x_continuous(...))
    expect_equal(shifted$inverse(places(under(transform = shifted))), places(under()), info = name)
  }
})

test_that("bars on a log scale run from the model's own loss to the permuted one", {
  result <- model_parts(as_explainer(lm(mpg ~ wt, mtcars), mtcars[c("mpg", "wt")]), seed = 1)
  bar <- ggplot2::layer_data(suppressMessages(plot(result) + ggplot2::scale_x_log10()), 1)
  means <- result[result$permutation == 0, ]
  expected <- means$dropout_loss[match(c("_full_model_", "wt"), means$variable)]
  expect_equal(10^c(bar$xmin, bar$xmax), expected)
})

test_that("log scales keep every cell of a heat map, and the band below the curves", {
  data <- expand.grid(a = c(0.01, 1:9), b = c(0.01, 1:9))
  explainer <- as_explainer(function(newdata) newdata$a * newdata$b, data, data$a)
  logged <- function(variable) {
    plot <- plot(model_effects(explainer, variable), transform_axes = FALSE)
    suppressMessages(plot + ggplot2::scale_x_log10() + ggplot2::scale_y_log10())
  }
  cells <- layers_of(logged("a:b"), "GeomRect")[[1]]
  expect_equal(10^c(min(cells$xmin), min(cells$ymin)), c(0.005, 0.005))
  band <- layers_of(logged("a"), "GeomRect")[[1]]
  curve <- log10(c(0.01, 9) * mean(data$b))
  expect_equal(10^min(band$xmin), 0.005)
  expect_equal(range(band$ymin, band$ymax), curve[1] - c(0.17, 0.04) * diff(curve))
})
