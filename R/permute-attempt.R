# A job is what was asked of `model_parts()`, and is fixed once it is made: the checked options, the
# `losses` and the `layout`. Some of what it needs shows only while it runs, so that is kept apart,
# in an attempt:
#
# * `task`: without the rows that cannot be scored. `is_scanned`: whether every row has been tried.
# * `target`, `subgroups`, `measures`: what to score on those rows. `members`: each subgroup's rows.
# * `strata`: how to sample them, if not at random.
# * `mixer`: for those rows.

new_attempt <- function(job, task, predictor, is_scanned = FALSE) {
  target <- code_target(task, job$layout, job$losses)
  subgroups <- if (job$per_class) {
    droplevels(factor(target$y, seq_along(job$layout$classes) - 1, job$layout$classes))
  } else if (!is.null(job$by)) {
    droplevels(job$by[task$rows])
  }
  members <- if (!is.null(subgroups)) unname(split(seq_along(subgroups), subgroups))
  measures <- list_measures(job, levels(subgroups), lengths(members))
  check_memory(result_bytes(job, measures), task$data, smaller_result)
  n_asked <- min(job$sample_size, nrow(task$data)) * job$rounds * length(job$groups)
  mixer <- permuting_mixer(predictor, task, n_asked, is.null(job$seed) && is.finite(job$rounds))
  list(
    task = task,
    is_scanned = is_scanned,
    target = target,
    subgroups = subgroups,
    members = members,
    measures = measures,
    strata = NULL,
    # A sampler's draws are new values, which the engine cannot take from other rows.
    mixer = if (is.null(job$sampler)) mixer else one_by_one(in_r(mixer))
  )
}

# What to score: each loss, in each subgroup or class.
# Gives a list of losses that also have the `subgroup`'s name, and its `code` or `class`.
list_measures <- function(job, names, sizes) {
  in_subgroups <- function(loss) {
    # A loss that compares classes cannot be scored on the rows of one.
    is_against_rest <- job$per_class && is.null(loss$fun) && loss$form != "rows"
    lapply(seq_along(names), function(at) {
      where <- if (is_against_rest) {
        list(class = match(names[at], job$layout$classes))
      } else {
        # Without intervals there is no test that needs the blocks.
        list(code = at, keeps_blocks = sizes[at] >= least_units)
      }
      c(loss, subgroup = names[at], where)
    })
  }
  if (is.null(names)) job$losses else unlist(lapply(job$losses, in_subgroups), FALSE)
}

# About the most bytes that a job's losses and results take at once.
result_bytes <- function(job, measures = list(list())) {
  n_rows <- (length(job$groups) + 2) * if (is.finite(job$rounds)) job$rounds + 1 else 1
  has_blocks <- vapply(measures, function(measure) measure$keeps_blocks %||% TRUE, NA)
  # A table's row while it is built, and once it is; and a variable's statistics.
  64 * n_rows + sum(48 * n_rows + (250 + 550 * has_blocks) * length(job$groups))
}

smaller_result <- "Use fewer rounds ({.arg B}), variables, losses or subgroups."

# What the engine needs to score the built-in measures.
engine_scoring <- function(job, attempt) {
  fields <- function(measure) {
    measure$name <- measure[["twin"]] %||% measure$name
    known <- c("name", "parameter", "code", "class", "is_reversed", "keeps_blocks")
    measure[names(measure) %in% known]
  }
  list(
    target = attempt$target,
    codes = attempt$subgroups,
    units = units_of(attempt$task),
    is_ratio = job$type == "ratio",
    measures = lapply(Filter(function(measure) is.null(measure$fun), attempt$measures), fields)
  )
}

# The engine's description of what is sampled independently.
units_of <- function(task, rows = seq_along(task$rows)) {
  if (is.null(task$cluster)) {
    # A row keeps its number, so that it is in the same block for every model.
    list(of_row = if (length(rows) < task$n_given) task$rows[rows], count = task$n_given)
  } else {
    list(of_row = task$cluster[rows], count = task$n_clusters)
  }
}

# What a mixer needs to know of a run.
describe_run <- function(job, attempt, is_own = TRUE) {
  is_custom <- vapply(attempt$measures, function(measure) !is.null(measure$fun), NA)
  is_smooth <- vapply(job$losses, `[[`, "", "needs") %in% c("number", "probability")
  is_against_rest <- vapply(attempt$measures, function(measure) !is.null(measure[["class"]]), NA)
  n_rows <- min(job$sample_size, nrow(attempt$task$data))
  list(
    data = attempt$task$data,
    groups = job$groups,
    is_active = can_move(attempt$mixer, job$groups) & is_own,
    n_rows = n_rows,
    rounds = job$rounds,
    seed = job$seed,
    # The subgroups of a loss share out the rows, but each has some cost of its own.
    round_bytes = 500 *
      length(attempt$measures) +
      n_rows * (16 + 24 * (length(job$losses) + sum(is_against_rest))),
    predicts_first = job$losses[[1]]$predicts_first,
    # Whether R needs the predictions, and whether a loss ranks them or cuts them.
    keeps = any(is_custom),
    last_bits = any(is_custom) || !all(is_smooth)
  )
}

# The rows of each class and subgroup, and how many of them each sample takes.
list_strata <- function(job, attempt) {
  task <- attempt$task
  kind <- switch(job$layout$scale, class = attempt$target$y, survival = attempt$target$events)
  keys <- Filter(
    Negate(is.null),
    list(kind, attempt$subgroups, if (!is.null(task$weights)) task$weights > 0)
  )
  rows <- split(seq_len(nrow(task$data)), keys, drop = TRUE)
  spare <- job$sample_size - length(rows)
  if (spare < 0) {
    fail(
      "argument",
      "{.arg N} is too small to hold each of the {length(rows)} classes and subgroups."
    )
  }
  # One row from each, and the others in proportion.
  shares <- spare * cumsum(lengths(rows) - 1) / sum(lengths(rows) - 1)
  Map(
    function(rows, size) list(rows = rows, size = size),
    unname(rows),
    1 + diff(c(0, round(shares)))
  )
}
