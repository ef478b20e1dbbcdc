test_that("ksvm gives probabilities, and decides by its decision values", {
  for (labels in list(c("no", "yes"), c("u", "v", "w"))) {
    data <- toy_classes(factor(labels))
    fit <- seeded(kernlab::ksvm(y ~ ., data, prob.model = TRUE))
    expect_rows(fit, data, kernlab::predict(fit, data, "probabilities"))
    expect_values(model_adapter(fit)$decide(fit, data), kernlab::predict(fit, data))
    fit <- seeded(kernlab::ksvm(y ~ ., data))
    expect_rows(fit, data, kernlab::predict(fit, data))
  }
})

test_that("ksvm finds its columns and the levels of its factors", {
  data <- toy()
  fit <- seeded(kernlab::ksvm(as.matrix(data[1:2]), data$y))
  expect_rows(fit, data, kernlab::predict(fit, data[1:2]))
  data$group <- rep(c("s", "t"), 100)
  fit <- seeded(kernlab::ksvm(y ~ ., data))
  expect_rows(fit, data, kernlab::predict(fit, data))
  expect_identical(model_adapter(fit)$numeric, c("a", "b", "c"))
  levels(data$g)[2] <- "other"
  expect_fault(adapted(fit, data), "levels")
})

test_that("ksvm takes names and levels that are not syntactic", {
  data <- toy()
  levels(data$g) <- c("none", "part time", "self-employed")
  data$h <- factor(rep(c("a b", "c"), 100))
  for (formula in c(y ~ ., y ~ h + g, y ~ a * g, y ~ g * h, y ~ a + factor(g))) {
    fit <- seeded(kernlab::ksvm(formula, data))
    own <- kernlab::predict(fit, data)
    found <- model_parts(as_explainer(fit, data, "y"), B = 1, seed = 1)
    expect_equal(full_loss(found), sqrt(mean((data$y - own)^2)))
    for (kept in if (!"factor" %in% all.names(formula)) {
      list(data$g != "none", data$g == "part time")
    }) {
      expect_values(adapted(fit, data[kept, ]), own[kept])
      expect_values(adapted(fit, droplevels(data[kept, ])), own[kept])
    }
  }
  x <- cbind("my a" = data$a, y = data$b)
  fit <- seeded(kernlab::ksvm(x, data$y))
  expect_values(predict(as_explainer(fit, x[, 2:1], data$y)), kernlab::predict(fit, x))
})

test_that("a Gaussian process is explained by its probabilities", {
  fit <- seeded(hushed(kernlab::gausspr(Species ~ ., iris)))
  values <- shap_values(as_explainer(fit, iris, "Species"), iris[1, ], n_background = 10, seed = 1)
  totals <- vapply(values, function(x) sum(x) + attr(x, "baseline"), 1)
  expect_values(totals, kernlab::predict(fit, iris[1:2, ], "probabilities")[1, ])
})
