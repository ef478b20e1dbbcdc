#' Limits on size
#'
#' A size that you state is refused at once if it is past a limit, with an error of class
#' `modelparts_error_limit`. A default size gives way.
#'
#' | What | Limit |
#' |---|---|
#' | Rows of data | 100,000,000 |
#' | Rounds (`B`), or refits | 1,000,000 |
#' | Subgroups of `by` | 1,000 |
#' | Pairs in [interaction_importance()] | 500,000 |
#' | Points in one grid of [model_effects()] | 100,000 |
#' | Rows of its result | 5,000,000 |
#' | Threads | 1,024 |
#' | Rows for a predict function, in any method but a finite `B` | 200,000,000 |
#' | Steps in the engine, in those methods | 500,000,000,000 |
#' | Memory for a call's work and its result | 512 MB and twice the data |
#'
#' The limit on memory allows about 4 million rows of results, or 5,000 columns in
#' [correlated_groups()]. `options(modelparts.spare_bytes = )` replaces its 512 MB. If the system
#' would not give what a call needs, the error has the class `modelparts_error_memory`; if it cannot
#' start the threads, `modelparts_error_threads`.
#'
#' A tree with more than 2,000 levels or 2 billion nodes is not read into the engine. Its model is
#' scored through its predict function.
#'
#' @section Defaults that give way:
#' If a default would pass a limit, the call takes the largest round number that fits. A message of
#' class `modelparts_note_size` names the number and its argument.
#'
#' | Method | Argument that is lowered | At least |
#' |---|---|--:|
#' | [model_effects()], [interaction_importance()] | `N` | 10 |
#' | [sage_importance()], [surrogate_model()] | `N` | 10 |
#' | [shap_importance()] with sampled values | `N`, and then `n_background` | 100, 10 |
#' | [shap_values()] with sampled values | `n_background` | 10 |
#' | [lime_values()] | `n_neighbours` | 500 |
#'
#' At their least, Shapley values and LIME explain any number of rows whose result fits in memory.
#' The number follows from the sizes of the data and the model, and never from the time, the threads
#' or the workers. A lowered number suits the predict function too, so `engine = "predict"` takes
#' the same rows. It differs only if one of the two needs no lowering, or if the engine takes more
#' than 2,500 steps for a prediction.
#'
#' Fewer rows do not help where the columns alone are too many: for pairs, for
#' [correlated_groups()], for refits without each column, or for SAGE of more than about 5,000
#' columns in use. Those calls are refused, as is one whose result would not fit in memory.
#'
#' @name modelparts-limits
NULL

limits <- list(
  rows = 1e8,
  rounds = 1e6,
  subgroups = 1e3,
  pairs = 5e5,
  grid_points = 1e5,
  effect_rows = 5e6,
  threads = 1024,
  predictions = 2e8,
  engine_steps = 5e11,
  spare_bytes = 2^29
)

# Refuse a size that is past its limit.
check_limit <- function(size, limit, what, advice) {
  if (size > limits[[limit]]) {
    fail(
      "limit",
      c(
        "This needs {counted(size)} {what}, but the limit is {counted(limits[[limit]])}.",
        i = advice
      )
    )
  }
}
