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
  - r-generics
  - r-ggplot2
  - r-scales
  - r-rlang
  # Oracles and peers
  - r-dalex
  - r-iml
  - r-ingredients
  - r-kernelshap
  - r-yardstick
  # Models and their wrappers
  - r-caret
  - r-e1071
  - r-earth
  - r-gbm
  - r-glmnet
  - r-kernlab
  - r-lightgbm
  - r-lme4
  - r-mass
  - r-mgcv
  - r-mlr3
  - r-mlr3learners
  - r-mlr3pipelines
  - r-mlr3tuning
  - r-nlme
  - r-nnet
  - r-paradox
  - r-parsnip
  - r-partykit
  - r-r6
  - r-randomforest
  - r-ranger
  - r-recipes
  - r-rpart
  - r-rsample
  - r-survival
  - r-tailor
  - r-tune
  - r-workflows
  - r-xgboost
  # Data for the benchmarks
  - r-modeldata
  # Containers and workers
  - r-bit64
  - r-data.table
  - r-dplyr
  - r-future
  - r-haven
  - r-hms
  - r-matrix
  - r-tibble
  - r-vctrs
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
