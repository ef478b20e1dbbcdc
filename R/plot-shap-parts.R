# What the plots of Shapley values share.

# As `choose_variables()`.
choose_players <- function(x, variables, max_vars, default, ranking = shap_order(x)) {
  choose_variables(colnames(shap_matrices(x)[[1]]), ranking, variables, max_vars, default)
}

player_names <- function(x, variables) {
  first <- shap_matrices(x)[[1]]
  display_names(colnames(first)[variables], attr(first, "about")[["labels"]])
}

# What the values add up to, in words.
shap_quantity <- function(x) {
  first <- shap_matrices(x)[[1]]
  about <- attr(first, "about")
  if (is.null(about$quantity) && attr(first, "scale") == "link") {
    about$quantity <- "prediction on the link scale"
  }
  predicted_text(about, if (!is.list(x)) attr(first, "output"))
}

# Up to 2,000 of the rows that have values.
drawn_rows <- function(x) {
  # A row that the model cannot predict has no value at all.
  known <- which(!is.na(x[, 1]))
  if (length(known) == 0) {
    fail("prediction_missing", "The model cannot predict any of the rows.")
  }
  known[spread_rows(length(known), 2000)]
}
