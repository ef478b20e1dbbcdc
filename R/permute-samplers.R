# Fitting the engine's samplers for conditional permutation.

# What the samplers are fitted from, until the calling function returns.
# Gives a list: the engine's `given` columns, and the places of the `groups` among them. A group has
# none if a plain shuffle will do.
local_sampler_inputs <- function(job, attempt, read, frame = parent.frame()) {
  data <- attempt$task$data
  given <- if (is.function(attempt$task$model_call$model)) with_inputs(read, job, attempt) else read
  places <- replace(integer(ncol(data)), given, seq_along(given))
  is_read <- seq_len(ncol(data)) %in% read
  groups <- lapply(unname(job$groups), function(group) {
    own <- setdiff(places[group], 0L)
    if (any(is_read[group]) && length(own) < length(given)) own
  })
  if (all(lengths(groups) == 0)) {
    return(list(groups = groups))
  }
  # A copy of the values, a code for each cell, the screen, and one sampler at work.
  copy <- data_bytes(data) * length(given) / ncol(data)
  shared <- length(given) * (nrow(data) + 4096 + if (is_sparse(data)) 0 else 10000)
  advice <- "Give {.arg data} with fewer rows or columns. A smaller {.arg N} does not help."
  check_memory(copy + shared + sampler_bytes(data), data, advice)
  list(given = local_handle(prepare_given(given, job, attempt), frame), groups = groups)
}

sampler_bytes <- function(data) 100 * nrow(data)

# The engine's copy of some columns, with all that their samplers share.
prepare_given <- function(columns, job, attempt) {
  data <- attempt$task$data
  progress <- local_progress("Preparing samplers")
  frame <- environment()
  parts <- lapply(chunks(length(columns), max(job$threads, 2^21 %/% nrow(data))), function(at) {
    progress((at[1] - 1) / length(columns))
    coded <- coded_table(on_moderate_scale(take_columns(data, columns[at])))
    part <- .Call(wrap__conditional_variables, coded$table, coded$is_categorical, job$threads)
    local_handle(checked(part), frame)
  })
  target <- engine_table(list(as.double(attempt$target$y)[seq_len(nrow(data))]), nrow(data))
  checked(.Call(wrap__conditional_given, parts, target, job$layout$scale == "class", job$threads))
}

# For each group, the pass in which it is permuted. A sampler holds 20 bytes for each row, in R and
# again in the engine, so only some fit at a time.
sampler_passes <- function(is_fitted, data, threads) {
  bytes <- 2^26 + data_bytes(data) / 4
  size <- max(bytes %/% (40 * nrow(data)), min(threads, 4 * bytes %/% sampler_bytes(data)), 1)
  pmax(ceiling(cumsum(is_fitted) / size), 1)
}

# `given`: an external pointer from `prepare_given()`.
# `seconds`: about the time between its calls.
fit_samplers <- function(given, groups, job, attempt, progress, seconds = 0.5) {
  size <- min(job$sample_size, nrow(attempt$task$data))
  samplers <- list()
  while (length(samplers) < length(groups)) {
    open <- groups[seq.int(length(samplers) + 1, length(groups))]
    found <- checked(.Call(wrap__conditional_samplers, given, open, size, seconds, job$threads))
    samplers <- c(samplers, found)
    progress(length(samplers))
  }
  samplers
}

# The columns that a plain function reads, and the others that it is given as inputs. A function
# names no inputs, so the data stand for them, but for copies of the target or of the predictions.
with_inputs <- function(read, job, attempt) {
  data <- attempt$task$data
  others <- setdiff(seq_len(ncol(data)), read)
  if (length(others) == 0 || length(read) == 0) {
    return(read)
  }
  rows <- spread_rows(nrow(data), 1000)
  predicted <- suppressWarnings(predict_rows(attempt$mixer$predictor, data, rows))
  targets <- lapply(list(attempt$target$y, attempt$target$events %||% attempt$target$y), `[`, rows)
  data <- take_rows(data, rows)
  known <- coded_table(take_columns(data, read[spread_rows(length(read), 200)]))
  known$table$blocks <- c(targets, list(predicted[, 1]), known$table$blocks)
  # Each call compares all its columns with each other.
  strengths <- lapply(chunks(length(others), max(50, length(known$is_categorical))), function(at) {
    coded <- coded_table(take_columns(data, others[at]))
    table <- replace(coded$table, "blocks", list(c(coded$table$blocks, known$table$blocks)))
    is_class <- rep(job$layout$scale == "class", 2)
    kinds <- c(coded$is_categorical, is_class, FALSE, known$is_categorical)
    found <- column_associations(table, kinds, job$threads)
    found[seq_along(at), -seq_along(at), drop = FALSE]
  })
  strengths <- do.call(rbind, strengths)
  is_copy <- pmax(strengths[, 1], strengths[, 2]) > 0.98 | strengths[, 3] > 0.9999
  closest <- order(-apply(strengths[, -(1:3), drop = FALSE], 1, max))
  sort(c(read, utils::head(others[closest][!is_copy[closest] %in% TRUE], 60)))
}
