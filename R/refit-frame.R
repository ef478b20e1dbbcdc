# Training rows in the form in which a framework takes them.

# A data frame of training rows as a framework takes them: predictors, other roles and the outcome.
training_frame <- function(training, outcome, y = training$y) {
  with_column(with_role_columns(as_model_frame(training$data), training$values), outcome, y)
}

# A name that no column of some training rows has.
unused_name <- function(name, training) {
  marked <- names(training$values)[is_role_value(training$values)]
  taken <- c(column_names(training$data), substring(marked, nchar(role_mark) + 1))
  utils::tail(make.unique(c(taken, name)), 1)
}

# A target as the factor that a framework's classifier needs.
as_classes <- function(y) if (is.factor(y)) y else factor(as.vector(unclass(y)))
