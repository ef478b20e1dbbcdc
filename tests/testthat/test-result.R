result <- model_parts(toy_explainer(), N = 50, seed = 1)

test_that("the result records its run, and printing says when rows were sampled", {
  expect_identical(
    attributes(result)[c("loss", "type", "N", "task", "engine")],
    list(loss = "rmse", type = "raw", N = 50, task = "regression", engine = "native")
  )
  expect_output(expect_invisible(print(result)), "sample of 50 of 200 rows")
  expect_output(
    print(result, digits = 2),
    paste0(" ", format(result$dropout_loss[1:6], digits = 2)[1], "\n")
  )
})

test_that("subsets print, summarise and plot", {
  expect_output(print(result[c("variable", "label")]), "variable label")
  expect_output(print(result[result$permutation == 2, ]), "dropout_loss")
  without_a <- result[!result$variable %in% c("a", "_full_model_"), ]
  expect_equal(summary(without_a), summary(result)[-1, ], ignore_attr = TRUE)
  expect_equal(plot(without_a)$data$start[1], full_loss(result))
  expect_identical(result[, "variable"], result$variable)
  expect_equal(summary(subset(result, variable != "a")), summary(without_a))
  expect_match(knitr::kable(result)[3], "full_model")
})

test_that("renamed labels and variables are followed", {
  renamed <- result
  renamed$label <- "new"
  expect_equal(summary(renamed), summary(result), ignore_attr = "details")
  renamed$variable <- sub("^a$", "Alpha", renamed$variable)
  expect_identical(summary(renamed)$variable[1], "Alpha")
})

test_that("rbind() keeps each result's own details, under a label of its own", {
  other <- model_parts(toy_explainer(), seed = 2)
  both <- summary(rbind(result, other))
  expect_identical(unique(both$label), c("lm", "lm 1"))
  expect_equal(both$std_error, c(summary(result)$std_error, summary(other)$std_error))
  expect_identical(
    nrow(rbind(result, seeded(DALEX::model_parts(toy_explainer())))),
    2L * nrow(result)
  )
})

test_that("a saved result opens in a fresh process that has no DALEX loaded", {
  file <- withr::local_tempfile()
  saveRDS(result, file)
  expect_identical(readRDS(file), result)
  show <- function(file) {
    library(modelparts)
    saved <- readRDS(file)
    list(summary(saved), class(plot(saved)), "DALEX" %in% loadedNamespaces())
  }
  expect_identical(callr::r(show, list(file)), list(summary(result), class(plot(result)), FALSE))
  expect_fault(summary(structure(result, format = 99L)), "format", "later version")
})
