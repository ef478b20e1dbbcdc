# Training rows in the form in which a framework takes them.

#' A data frame of training rows as a framework takes them: predictors, other roles and the outcome
#' @param training A list, as for `fit_model()`.
#' @param outcome A string: the outcome's name.
#' @param y The outcome's values.
#' @noRd
training_frame <- function(training, outcome, y = training$y) {
  with_column(with_role_columns(as_model_frame(training$data), training$values), outcome, y)
}

#' A name that no column of some training rows has
#' @param name A string: the name to start from.
#' @inheritParams training_frame
#' @noRd
unused_name <- function(name, training) {
  marked <- names(training$values)[is_role_value(training$values)]
  taken <- c(column_names(training$data), substring(marked, nchar(role_mark) + 1))
  utils::tail(make.unique(c(taken, name)), 1)
}

#' A target as the factor that a framework's classifier needs
#' @param y A vector.
#' @noRd
as_classes <- function(y) if (is.factor(y)) y else factor(as.vector(unclass(y)))
