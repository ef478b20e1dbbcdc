# Explains two models of apartment prices, prints the table and writes the plot.

library(modelparts)

set.seed(1)
train <- DALEX::apartments
test <- DALEX::apartments_test
forest <- as_explainer(
  ranger::ranger(m2.price ~ ., train),
  test,
  "m2.price",
  label = "Random forest"
)
linear <- as_explainer(lm(m2.price ~ ., train), test, "m2.price", label = "Linear model")

importance <- model_parts(forest)
print(importance)
cat("\n")
print(summary(importance))

file <- "build/demo.png"
ggplot2::ggsave(file, plot(importance, model_parts(linear)), width = 7, height = 4.4, dpi = 130)
cat("\nThe plot is in ", file, ".\n", sep = "")
