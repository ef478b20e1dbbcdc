# The toolchain that `make` builds when the R on the PATH lacks a package it needs.
name: modelparts
channels:
  - conda-forge
  - nodefaults
dependencies:
  - r-base=4.5
  - pandoc
  - qpdf
  # Imports
  - r-cli
  - r-ggplot2
  - r-rlang
  # Oracles and peers
  - r-dalex
  - r-iml
  - r-ingredients
  - r-kernelshap
  - r-vip
  - r-yardstick
  # Models and their wrappers
  - r-caret
  - r-e1071
  - r-gbm
  - r-glmnet
  - r-lightgbm
  - r-mgcv
  - r-mlr3
  - r-mlr3learners
  - r-nnet
  - r-parsnip
  - r-randomforest
  - r-ranger
  - r-recipes
  - r-rpart
  - r-survival
  - r-workflows
  - r-xgboost
  # Containers and workers
  - r-data.table
  - r-future
  - r-matrix
  - r-tibble
  # Tools
  - r-callr
  - r-jsonlite
  - r-knitr
  - r-lintr
  - r-remotes
  - r-rmarkdown
  - r-roxygen2
  - r-testthat
  - r-withr
