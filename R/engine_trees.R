#' Describe a model to the engine
#'
#' A [model_adapter()] method can give one of these as its `engine`. The model is then predicted in
#' Rust, and its Shapley values are exact, as for the packages that modelparts knows.
#' `vignette("extending")` has an example of each.
#'
#' Both describe the adapter's `predict` as `intercept` plus a sum, with the inverse of the `link`
#' applied to that. They must give the same columns: one for a number, or for the probability of the
#' second of two classes, and otherwise one for each class.
#'
#' Every call checks the description against `predict`: on up to 1,000 rows, on mixes of them,
#' on any new rows or grid, and on some of the trees' thresholds. If they differ, the model's own
#' `predict` is used, and a line says so. `engine = "native"` makes that an error, which suits a
#' package's tests. The check cannot find a difference that none of those rows shows.
#'
#' The engine is not used with an offset, and Shapley values are sampled if the adapter has a
#' `prepare`.
#'
#' @param trees A list of data frames, one for each tree, whose values are summed. Each has a row
#'   for each node, with the root first, and these columns:
#'   * `variable`: the name of the column on which the node splits, or `NA` for a leaf.
#'   * `threshold`: a number. Values up to it go left.
#'   * `levels`: if there are factors or strings, a list with the values that go left. All others go
#'     right.
#'   * `left`, `right`: the rows of the children.
#'   * `value`: a leaf's number, or a matrix with a column for each output. For a forest's mean,
#'     divide it by the number of trees.
#'   * `missing`, optionally: the row of the child for a missing value. Without it, the engine is
#'     not used on data with gaps.
#'   * `cover`, optionally: the node's training rows, for `method = "tree_path"` in [shap_values()].
#' @param terms A list. Each element is named after a column, and says what that adds:
#'   * a number: its slope.
#'   * a named numeric vector: the number for each level.
#'   * a function of the column that treats each value by itself. It gives a vector, or a matrix
#'     with a column for each output.
#'
#'   An element that is a list of those stands for their product, and needs no name.
#' @param intercept A numeric vector, with a number for each output.
#' @param link A string: `"identity"`, `"logit"`, `"log"`, `"probit"` or `"softmax"`.
#' @param strict A flag: whether a value that equals the threshold goes right.
#' @return A description for the `engine` field of [model_adapter()]. `trees` and `terms` are only
#'   evaluated once the engine needs them.
#' @export
#' @examples
#' # A stump that predicts 25 for cars of up to 3,000 lb, and 16 for the others.
#' engine_trees(list(data.frame(
#'   variable = c("wt", NA, NA),
#'   threshold = c(3, NA, NA),
#'   left = c(2, NA, NA),
#'   right = c(3, NA, NA),
#'   value = c(NA, 25, 16)
#' )))
#' engine_terms(list(wt = -3, hp = function(x) -4 * log(x), list(wt = 1, am = -0.5)), 50)
engine_trees <- function(trees, intercept = 0, link = "identity", strict = FALSE) {
  check_flag(strict)
  stated_engine(intercept, link, function(data, threads) {
    read_stated_trees(check_trees(trees), intercept, stated_links[[link]], strict, data, threads)
  })
}

#' @rdname engine_trees
#' @export
engine_terms <- function(terms, intercept = 0, link = "identity") {
  stated_engine(intercept, link, function(data, threads) {
    read_stated_terms(check_terms(terms), intercept, stated_links[[link]], data)
  })
}

# The engine's name for each link.
stated_links <- c(
  identity = "identity",
  logit = "plain_logit",
  log = "plain_log",
  probit = "probit",
  softmax = "softmax"
)

stated_engine <- function(intercept, link, read) {
  if (!is.numeric(intercept) || length(intercept) == 0 || !all(is.finite(intercept))) {
    fail_argument(intercept, "intercept", "a finite number for each output")
  }
  new_engine(
    classes = NULL,
    read = function(fit, newdata, arguments, threads) read(newdata, threads),
    own_call = function(data) list(newdata = data, arguments = list()),
    is_stated = TRUE,
    link = new_link(check_choice(link, names(stated_links))),
    trial_size = 1000,
    honoured = "type"
  )
}

#' @export
print.modelparts_engine <- function(x, ...) {
  writeLines("<A model's description for the engine of modelparts>")
  invisible(x)
}
