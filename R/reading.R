# A reading is the engine's version of one kind of call to a fit's predict() method. It is a list:
#
# * `handle`, `used`, `n_outputs`, `is_linear`, `family`, `cost`, `size`: the engine's model, and
#   its facts.
# * `encode`: a function from `newdata` to the engine's table of features. It must treat the data
#   just as the method does, or signal `unreadable()`.
# * `source`: for each feature, the column of `newdata` that it is made from row by row. NA if there
#   is no proof of that.
# * `is_column`: for each feature, whether it is that column as it stands.
# * `features`: their names.
#
# These have defaults:
#
# * `columns`: the engine's outputs that the method returns, in its order.
# * `classes`: the class of each of the engine's outputs, if the model names them.
# * `gain`: for each feature, the loss reduction, if the model's dump holds it.
# * `products`: for a sum, the features of each term that has several.
# * `tolerance`: how closely the model's own arithmetic can be followed. 0 means to the last bit.
# * `never_missing`: whether the model predicts whatever is missing.
# * `blank_rows`: a function of `newdata` that gives further rows for which the method returns NA.
# * `extract`: a function that finds the numbers in the method's answer, if that holds more.
# * `complete`: then a `function(numbers, template, newdata)` that makes the whole answer, given the
#   method's own for some other rows.
# * `mixed`: the names of the columns of `newdata` that the features without a source are made from.
# * `counts_rows`: whether the method numbers the rows of a matrix that has no row names.

# `encoding`: a list with `encode`, `source`, `is_column` and `features`.
new_reading <- function(model, encoding, ...) {
  reading <- list(
    columns = seq_len(model$n_outputs),
    tolerance = 1e-10,
    never_missing = FALSE,
    counts_rows = FALSE
  )
  given <- Filter(Negate(is.null), c(model, encoding, list(...)))
  replace(reading, names(given), given)
}

# Read trees that a package keeps in R vectors.
# `spec`: a list that describes them to `src/engine/src/formats/node_table.rs`, with a list of trees
#   for each field. A field may also be the `whole` forest's vector, with the trees' `starts` (from
#   0) and `sizes` in it.
read_nodes <- function(spec, threads) {
  spec$link <- spec$link %||% "identity"
  checked(.Call(wrap__read_node_table, spec, threads))
}

# The engine's description of a model, or of the same model before its link.
linked_if <- function(model, is_linked) {
  if (!is_linked) {
    model$handle <- checked(.Call(wrap__model_without_link, local_handle(model$handle)))
    model$is_linear <- TRUE
  }
  model
}

# The kind of prediction that a call asks for, if it is one that is read.
read_type <- function(type, choices, default = choices[1]) {
  type <- type %||% default
  if (!rlang::is_string(type) || !type %in% choices) {
    unreadable("predict() is called with type = ", shorten(deparse1(type), 30))
  }
  type
}
