# What the methods that explain predictions, and not losses, share.

# A predictor that needs no target, and is freed when the calling function returns.
local_plain_predictor <- function(task, engine, threads, frame = parent.frame()) {
  check_choice(engine, engines)
  # Without a loss, predictions that do not match the target can still be explained.
  any_loss <- function(type) list(list(needs = "anything", fun = identity))
  predictor <- local_predictor(task, any_loss, engine, resolve_threads(threads), frame = frame)
  if (!is.null(predictor$layout$labels) && predictor$layout$scale != "class") {
    fail(
      "prediction_type",
      c("The model predicts labels, but numbers are needed.", i = predict_function_advice)
    )
  }
  with_company(predictor, task)
}

# The name of each column of the predictions, or `NULL` if there is one plain number.
output_names <- function(predictor) {
  layout <- predictor$layout
  width <- predictor$width
  layout$positive %||%
    layout$classes %||%
    if (width > 1) layout$names %||% as.character(seq_len(width))
}

# Samples of the rows that a task's model can predict and that have weight. Without a `seed`, the
# rows are those that DALEX and hstats draw.
# Gives a function from a size up to `most` to a task, whose rows are among those of any larger one.
row_sampler <- function(task, predictor, most, seed) {
  task <- with_predictable_rows(task, predictor)
  caution_dropped_rows(task)
  task <- without_weightless_rows(task)
  n_rows <- nrow(task$data)
  draw <- function() sample.int(n_rows, min(most, n_rows))
  drawn <- NULL
  function(size) {
    if (size >= n_rows) {
      return(task)
    }
    drawn <<- drawn %||% if (is.null(seed)) draw() else without_draws(draw(), seed)
    with_rows(task, sort(drawn[seq_len(size)]))
  }
}

row_shares <- function(task) proportions(task$weights %||% rep(1, nrow(task$data)))

# The rows that a method used, in words.
describe_rows <- function(task) {
  n_rows <- nrow(task$data)
  paste0(
    if (n_rows < task$n_given) paste(counted(n_rows), "of ") else "all ",
    counted(task$n_given),
    if (!is.null(task$weights)) " weighted",
    " rows"
  )
}

# The columns that a method shows unless it is told which.
# All but copies of the target or, of more than 200, those that the model uses.
default_columns <- function(task, predictor) {
  all <- seq_len(ncol(task$data))
  columns <- setdiff(
    if (length(all) > 200) columns_in_use(predictor, task$data) else all,
    target_columns(task)
  )
  if (length(columns) > 0) columns else utils::head(all, 200)
}
