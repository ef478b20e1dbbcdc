#' Limits on size
#'
#' Input past a limit is refused at once, with an error of class `modelparts_error_limit`.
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
