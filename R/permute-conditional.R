# Conditional permutation: each group is drawn given the other columns that the model reads.

# One attempt at a job with `conditional`.
# Gives the same as `permute()`. Each measure may also say which group `has_caveat`, and so no
# standard error, with the `caveat` as a line.
permute_conditionally <- function(job, attempt) {
  read <- read_columns(attempt$mixer)
  if (!is.null(job$sampler)) {
    attempt$mixer <- with_redraw(attempt$mixer, new_redraw(job, attempt$task$data, read))
    return(lapply(permute(job, attempt), allow_for_fitting, job, nrow(attempt$task$data)))
  }
  inputs <- local_sampler_inputs(job, attempt, read)
  n_rows <- min(nrow(attempt$task$data), job$sample_size * job$rounds)
  widening <- rep(1, length(job$groups))
  is_fitted <- lengths(inputs$groups) > 0
  progress <- local_progress("Fitting samplers")
  state <- random_state()
  scores <- NULL
  pass <- sampler_passes(is_fitted, attempt$task$data, job$threads)
  for (at in seq_len(max(pass))) {
    own <- which(pass == at & is_fitted)
    n_before <- sum(pass < at & is_fitted)
    advance <- function(n_done) progress((n_before + n_done) / sum(is_fitted))
    attempt$neighbourhoods <- vector("list", length(job$groups))
    samplers <- fit_samplers(inputs$given, inputs$groups[own], job, attempt, advance)
    attempt$neighbourhoods[own] <- lapply(samplers, `[[`, "neighbourhoods")
    widening[own] <- vapply(samplers, sampler_widening, 1, n_rows)
    rm(samplers)
    # Every pass takes the same draws, as one run would.
    set_random_state(state)
    found <- permute_in_parts(job, attempt, pass == at)
    scores <- if (at == 1) found else merge_scores(scores, found, pass == at)
  }
  lapply(scores, widen_scores, widening, names(job$groups))
}

# The factor by which a standard error must grow to allow for a sampler's faults. A fault that is a
# share of the change biases the importance by about that share of its scale, whereas the standard
# error is about that scale over the root of the rows.
# `sampler`: an element of the list from `fit_samplers()`.
sampler_widening <- function(sampler, n_rows) {
  # A mismatch moves the estimate towards rejection; overfitting moves it towards zero.
  (1 + sampler$mismatch * sqrt(n_rows)) * sqrt(1 + sampler$overfit^2 * n_rows / 4)
}

# Beyond this, the rough size of a bias is no basis for an interval.
max_widening <- 3

widen_scores <- function(scores, widening, names) {
  is_withheld <- widening > max_widening
  scores$spreads <- widen_spreads(scores$spreads, replace(widening, is_withheld, NA))
  scores$has_caveat <- is_withheld
  scores$caveat <- if (any(is_withheld)) sampler_caveat(names[is_withheld])
  scores
}

# Widen the standard errors, since a sampler may have learnt its spread from these very rows. An
# importance grows with the variance of the draws. A normal variance has the relative variance 2 /
# n, a quarter of which the receiving rows show already.
allow_for_fitting <- function(scores, job, n_rows) {
  full <- mean(scores$full)
  rise <- (rowMeans(scores$permuted) - full) / if (job$type == "ratio") full else 1
  widening <- sqrt(1 + 1.5 * (rise / scores$spreads$std_error)^2 / n_rows)
  scores$spreads <- widen_spreads(scores$spreads, replace(widening, !is.finite(widening), 1))
  scores
}

widen_spreads <- function(spreads, widening) {
  spreads$std_error <- spreads$std_error * widening
  spreads$blocks <- Map(`*`, spreads$blocks, widening)
  spreads
}

# `names`: the groups whose intervals are withheld.
sampler_caveat <- function(names) {
  paste0(
    "No interval or p-value for ",
    toString(quoted(utils::head(names, 5))),
    if (length(names) > 5) paste(" and", length(names) - 5, "more"),
    ": the shuffle does not follow the dependence on the other columns closely enough. ",
    "Group related columns, or give `conditional` a sampler."
  )
}
