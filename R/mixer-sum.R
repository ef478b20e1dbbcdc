# Predictions that are a weighted sum of several fits' own. Shapley values are linear, so those of
# the sum are the sum of theirs.

# `NULL` unless the code's form proves such a sum, and the probe confirms it. Then a list of the
# `constant` of each output and the `parts`. Each has a `predictor` of its own, and the matrix of
# `weights` that makes its share of the outputs.
find_sum <- function(predictor, task) {
  answers <- predictor$answers
  is_open <- is_intercepted(predictor) &&
    !predictor$has_real_calls &&
    is.null(predictor$link) &&
    is.null(predictor$layout$labels) &&
    !is_plain_pick(predictor)
  structure <- if (is_open) sum_structure(task, predictor$interceptor, length(answers))
  is_aligned <- function(answer) nrow(answer$values) == nrow(predictor$probe$data)
  if (is.null(structure) || !all(vapply(answers, is_aligned, NA))) {
    return(NULL)
  }
  values <- lapply(answers, `[[`, "values")
  call <- rep(seq_along(values), vapply(values, ncol, 1L))
  line <- try_or(measured_weights(predictor, call))
  if (is.null(line) || !gives_probe(line, do.call(cbind, values), predictor$probe)) {
    return(NULL)
  }
  part <- function(at) {
    choice <- list(columns = seq_len(sum(call == at)), complement = FALSE)
    own <- c(structure, list(choice = choice, n_earlier_calls = at - 1))
    list(
      predictor = changed(predictor, structure = own, answers = answers[at]),
      weights = line$weights[call == at, , drop = FALSE]
    )
  }
  parts <- lapply(seq_along(answers), part)
  # A fit without weight may yet count through its labels, which have steps.
  if (all(vapply(parts, function(part) any(part$weights != 0), NA))) {
    list(parts = parts, constant = line$constant)
  }
}

# Whether a predictor gives some of one fit's own predictions, and so needs no sum.
is_plain_pick <- function(predictor) {
  !is.null(predictor$structure) &&
    !predictor$structure$hides_link &&
    !is.null(find_choice(predictor$answers[[1]], predictor))
}

# The `weights` and the `constant` of code that is proved linear. It is run on answers that we
# dictate, of which each row raises one number.
# `call`: for each column of the fits' answers, the call of `predict()` that gives it.
measured_weights <- function(predictor, call) {
  # No real prediction is likely to be this, and a probability may be.
  base <- 1 / pi
  step <- 0.5
  dictated <- base + rbind(0, diag(step, length(call)))
  interceptor <- predictor$interceptor
  interceptor$dictated <- lapply(unique(call), function(at) dictated[, call == at, drop = FALSE])
  on.exit(interceptor$dictated <- NULL)
  row <- which(stats::complete.cases(predictor$probe$predicted))[1]
  rows <- take_rows(predictor$probe$data, rep(row, nrow(dictated)), keep_names = FALSE)
  found <- without_draws(suppressMessages(suppressWarnings(predict_once(predictor, rows))))
  weights <- sweep(found[-1, , drop = FALSE], 2, found[1, ]) / step
  list(weights = weights, constant = found[1, ] - base * colSums(weights))
}

gives_probe <- function(line, values, probe) {
  found <- sweep(values %*% line$weights, 2, line$constant, `+`)
  all(is.finite(line$weights)) && predictions_agree(found, probe$predicted, 1e-12)
}

# As `proved_family()`. Trees cost the most, so they speak for a sum that also has terms.
sum_family <- function(sum, method) {
  families <- vapply(sum$parts, function(part) proved_family(part$predictor), "")
  if (all(families %in% c("trees", if (method == "marginal") "terms"))) {
    if ("trees" %in% families) "trees" else "terms"
  }
}

# As `exact_shapley()`, for a sum and the `rows` to explain.
summed_shapley <- function(sum, background, rows, groups, method, use, progress, seed) {
  width <- length(sum$constant)
  for (block in chunks(nrow(rows), ceiling(2^22 / (length(groups) * width)))) {
    data <- stack_rows(background$data, frame_of(rows, block))
    zeros <- rep(list(matrix(0, length(block), length(groups))), width)
    whole <- list(values = zeros, baseline = matrix(sum$constant, length(block), width, TRUE))
    variances <- NULL
    for (at in seq_along(sum$parts)) {
      outputs <- which(colSums(sum$parts[[at]]$weights != 0) > 0)
      add <- function(places, players, found) {
        added <- function(sums, more) `[<-`(sums, places, players, sums[places, players] + more)
        whole$baseline[places, outputs] <<- whole$baseline[places, outputs] + found$baseline
        whole$values[outputs] <<- Map(added, whole$values[outputs], found$values)
        if (!is.null(found$std_error)) {
          variances <<- variances %||% zeros
          variances[outputs] <<- Map(added, variances[outputs], lapply(found$std_error, `^`, 2))
        }
      }
      advance <- function(share) {
        progress((block[1] - 1 + length(block) * (at - 1 + share) / length(sum$parts)) / nrow(rows))
      }
      # Variances add up only if fits of one size draw differently too.
      own_seed <- if (!is.null(seed)) seed + 7919 * at
      shares <- background$shares
      explain_part(sum$parts[[at]], outputs, data, own_seed, shares, groups, method, add, advance)
    }
    whole$std_error <- if (!is.null(variances)) lapply(variances, sqrt)
    use(block, seq_along(groups), whole)
  }
}

explain_part <- function(part, outputs, data, seed, ...) {
  mixer <- local_part_mixer(part, data, outputs, environment())
  # The errors of one tree's outputs go together, so a sum of those would have no standard error.
  exact_shapley(mixer, ..., seed = if (all(colSums(mixer$weights != 0) == 1)) seed)
}

local_part_mixer <- function(part, data, outputs, frame) {
  mixer <- local_mixer(part$predictor, data, frame)
  check_exact_values(mixer)
  replace(mixer, "weights", list(part$weights[, outputs, drop = FALSE]))
}

# A mixer that has one for each of its `parts`, if it is a sum whose dependence can be counted.
local_summed_mixer <- function(predictor, task, frame = parent.frame()) {
  force(frame)
  mixer <- local_mixer(predictor, task$data, frame)
  parts <- find_sum(predictor, task)$parts
  mixer$parts <- if (!is.null(parts)) {
    tryCatch(
      lapply(parts, local_part_mixer, task$data, TRUE, frame),
      modelparts_unreadable = function(error) NULL
    )
  }
  mixer
}

check_exact_values <- function(mixer) {
  if (!has_exact_values(mixer)) {
    unreadable(
      "it needs the trees' own output, before any link or other change, ",
      "and preprocessing that does not combine columns"
    )
  }
}
