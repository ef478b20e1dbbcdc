library(testthat)
library(modelparts)

test_check("modelparts")
