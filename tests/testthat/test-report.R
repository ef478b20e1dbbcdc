data <- toy()
labels <- c(a = "Age in *years*", b = "Body mass")
explainer <- toy_explainer(data, labels = labels)

every_result <- function(explainer) {
  importance <- model_parts(explainer, seed = 1)
  rows <- explainer$data[1:2, ]
  list(
    importance = importance,
    summary = summary(importance),
    losses = model_parts(explainer, c("rmse", "mae"), seed = 1),
    difference = test_difference(importance, variables = c("a", "b")),
    intrinsic = intrinsic_importance(explainer),
    shap = shap_values(explainer, rows),
    shap_importance = shap_importance(explainer),
    sage = sage_importance(explainer, N = 50, seed = 1),
    effects = model_effects(explainer, list("a", c("a", "g"))),
    interactions = interaction_importance(explainer, pairwise = TRUE),
    lime = lime_values(explainer, rows, seed = 1),
    tree = surrogate_model(explainer, seed = 1),
    linear = surrogate_model(explainer, "linear", seed = 1),
    comparison = compare_importance(importance, shap = shap_importance(explainer)),
    groups = correlated_groups(explainer)
  )
}
results <- every_result(explainer)
knitted <- function(x, ...) strsplit(knitr::knit_print(x, ...), "\n")[[1]]

for (name in names(results)) {
  test_that(paste("the", name, "result shows its labels when printed, knitted and tidied"), {
    result <- results[[name]]
    expect_output(print(result), labels[["a"]], fixed = TRUE)
    expect_match(knitted(result), "Age in \\*years\\*", fixed = TRUE, all = FALSE)
    expect_lt(length(knitted(result)), 35)
    table <- tidy(result)
    expect_identical(class(table), "data.frame")
    expect_match(unlist(table), labels[["a"]], fixed = TRUE, all = FALSE)
  })
}

test_that("tidy tables hold the results' numbers under the columns' names", {
  table <- tidy(results$importance, conf.level = 0.5)
  expect_identical(table$variable[1:2], c("a", "b"))
  expect_identical(table$conf_low, unname(confint(results$importance, level = 0.5)[, 1]))
  expect_null(tidy(results$importance, conf.int = FALSE)$conf_low)
  expect_identical(unique(tidy(results$losses)$label), c("lm: rmse", "lm: mae"))
  table <- tidy(results$shap)
  expect_identical(table$shap, as.vector(t(unclass(results$shap))))
  expect_identical(table$value[table$variable == "g"], as.character(data$g[1:2]))
  expect_identical(select_variables(results$importance, n = 1), "a")
})

test_that("results print and knit in a settled form", {
  expect_snapshot({
    results$importance
    results$summary
    model_parts(explainer, by = data$a > 0, variables = "b", seed = 1)
    writeLines(knitted(results$importance))
    writeLines(knitted(results$shap))
    writeLines(knitted(results$effects))
  })
})

test_that("errors name their cause", {
  expect_snapshot(error = TRUE, {
    model_parts(explainer, variables = "aa")
    model_effects(explainer, type = "partia")
    shap_values(explainer, data[1, -1])
    as_explainer(explainer$model, data, "y", labels = c(age = "Age"))
  })
})

test_that("a knitted table of many variables is short", {
  wide <- as.data.frame(seeded(matrix(rnorm(7000), 100)))
  lines <- knitted(model_parts(as_explainer(rowSums, wide, rowSums(wide)), seed = 1))
  expect_length(grep("^\\|V", lines), 20)
  expect_match(lines, "and 50 more variables", all = FALSE)
})

test_that("haven's labels reach the tables, and change no number", {
  coded <- transform(data, g = as.double(g), y = y + 3 * (g == "r"))
  labelled <- coded
  attr(labelled$a, "label") <- "Age"
  labelled$g <- haven::labelled(coded$g, c(North = 1, South = 2, West = 3), "Region")
  model <- lm(y ~ ., coded)
  explainer <- as_explainer(model, labelled, "y")
  found <- model_parts(explainer, by = "g", seed = 1)
  expect_named(found, c("North", "South", "West"))
  expect_output(print(found), "Region")
  plain <- model_parts(as_explainer(model, coded, "y"), by = "g", seed = 1)
  expect_identical(found$West$dropout_loss, plain$`3`$dropout_loss)
  expect_identical(model_effects(explainer, "g")$level, c("North", "South", "West"))
  row <- labelled[match(3, coded$g), ]
  expect_contains(lime_values(explainer, row, seed = 1)$value, "West")
  expect_contains(tidy(shap_values(explainer, row))$value, "West")
  expect_match(surrogate_model(explainer, seed = 1)$rules$rule, "Region = West", all = FALSE)
})

test_that("variables keep their intervals when renamed, even with each other's names", {
  fit <- function(data, y) lm(y ~ ., data)
  for (result in list(
    model_parts(toy_explainer(), seed = 1),
    cv_importance(fit, data, "y", seed = 1)
  )) {
    expected <- summary(result)
    names <- unname(c(a = "b", b = "a", c = "Noise")[result$variable])
    result$variable <- ifelse(is.na(names), result$variable, names)
    found <- summary(result)
    expect_identical(found$variable[1:2], c("b", "a"))
    expect_contains(found$variable, "Noise")
    expect_identical(as.list(found)[2:6], as.list(expected)[2:6])
    expect_draws(plot(result, show_intervals = TRUE))
  }
})

test_that("every result has the words for a plot's frame", {
  expect_snapshot(
    for (name in names(results)) {
      words <- unlist(frame_strings(results[[name]], max_vars = 2))
      writeLines(c(name, paste0("  ", names(words), ": ", words)))
    }
  )
})

test_that("with a decimal comma, a comma is never anything else and a point never that", {
  large <- transform(data[rep(1:200, 6), ], y = 5000 * y, a = 1e4 * a)
  large_explainer <- toy_explainer(large)
  made <- function() {
    pinball <- builtin_loss("pinball", quantile = 0.8)
    c(seeded(every_result(large_explainer)), list(model_parts(large_explainer, pinball, seed = 1)))
  }
  shown <- function(x) c(capture.output(print(x)), knitted(x), unlist(frame_strings(x, 2)))
  # Cells are padded to the width of their column.
  squeezed <- function(lines) unname(gsub("-{2,}", "-", gsub(" ", "", lines)))
  before <- made()
  expected <- lapply(before, function(x) {
    lines <- gsub("(?<=\\d),(?=\\d{3})", "", shown(x), perl = TRUE)
    squeezed(gsub("(?<=\\d)\\.(?=\\d)", ",", lines, perl = TRUE))
  })
  withr::local_options(OutDec = ",")
  expect_no_warning(found <- lapply(made(), function(x) squeezed(shown(x))))
  expect_identical(found, expected)
  # LIME holds its values as text, in which a number cannot be told from a level's name.
  is_numeric <- names(before) != "lime"
  expect_identical(lapply(before[is_numeric], function(x) squeezed(shown(x))), expected[is_numeric])
})

test_that("a decimal comma leaves the user's own text alone", {
  classes <- c("1,000 or more", "under (level 0.5)")
  data$y <- factor(classes[1 + (data$y > 0)], rev(classes))
  model <- glm(y ~ a, binomial, data)
  result <- model_parts(as_explainer(model, data, "y", label = "2,500 trees"), seed = 1)
  withr::local_options(OutDec = ",")
  expect_output(print(result), "^2,500 trees.*\"1,000 or more\"")
})

test_that("a decimal comma reaches the bounds in a tree's rules, and not its names or levels", {
  data <- data.frame(v1.5 = rep(c(0.25, 1.25, 2.25), 40), dose = rep(c("0.5", "v1.5 < 2.5"), 60))
  model <- function(newdata) 4 * newdata$v1.5 + (newdata$dose == "0.5")
  explainer <- as_explainer(model, data, model(data))
  tree <- surrogate_model(explainer, seed = 1)
  withr::local_options(OutDec = ",")
  expect_output(print(tree), "0,75 <= v1.5 < 1,75 & dose = v1.5 < 2.5", fixed = TRUE)
})

test_that("every other result prints and knits in a settled form", {
  other <- model_parts(explainer, B = 2, seed = 2, label = "other")
  results$models <- test_difference(results$importance, other)
  expect_snapshot(
    for (name in setdiff(names(results), c("importance", "summary"))) {
      writeLines(paste("#", name))
      print(results[[name]], max_vars = 2, n = 2)
      writeLines(knitted(results[[name]], max_vars = 2, n = 2))
    }
  )
})

for (name in names(results)) {
  test_that(paste("the", name, "result never ignores `variables` or `label`"), {
    x <- results[[name]]
    for (show in list(print, knitr::knit_print, summary)) {
      expect_fault(show(x, label = "mine"), "argument", "label")
      expect_fault(show(x, variable = "a"), "argument", "variable")
      expect_error(show(x, variables = "absent"), "variables")
    }
  })
}

test_that("`variables` picks what is printed, knitted and summarised", {
  picked <- c("importance", "summary", "losses", "intrinsic", "sage", "lime", "comparison")
  for (x in results[picked]) {
    for (text in list(capture.output(print(x, variables = "b")), knitted(x, variables = "b"))) {
      expect_match(text, "Body mass", all = FALSE)
      expect_no_match(text, "Age in")
    }
  }
  effects <- capture.output(print(model_effects(explainer), variables = "b"))
  expect_match(effects, "Body mass", all = FALSE)
  expect_no_match(effects, "Age in")
  all <- tidy(results$losses, adjust = "holm")
  expect_equal(
    tidy(results$losses, adjust = "holm", variables = "b"),
    `row.names<-`(all[all$variable == "b", ], NULL)
  )
  expect_identical(summary(results$shap, variables = "b")$variable, "b")
  expect_s3_class(summary(results$lime), "table")
})

test_that("knitted slopes keep their digits, whatever the units of the other variables", {
  data$a <- 1e4 * data$a
  model <- function(newdata) 0.000162 * newdata$a + 3 * newdata$b
  explainer <- as_explainer(model, data[c("a", "b")], model(data))
  lime <- lime_values(explainer, data[1, ], seed = 1)
  for (x in list(lime, surrogate_model(explainer, "linear", seed = 1))) {
    expect_match(knitted(x), "\\| *0\\.00016\\d\\|", all = FALSE)
    expect_match(knitted(x), "\\| *(3\\.00|2\\.9\\d)\\|", all = FALSE)
  }
})
