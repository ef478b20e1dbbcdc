# Runs in several parts, each with every draw and a share of the groups.

# One attempt at a job with a finite number of rounds, in as many parts as suit its mixer.
permute_in_parts <- function(job, attempt, is_own = TRUE) {
  n_rows <- min(job$sample_size, nrow(attempt$task$data))
  passes <- list_passes(attempt$mixer, job$groups, n_rows)
  if (length(passes) == 1 && identical(passes[[1]]$mixer, attempt$mixer)) {
    run <- if (is_worth_sharding(job, attempt)) permute_on_workers else permute
    return(run(job, attempt, is_own))
  }
  payload <- list(job = job, attempt = attempt, state = random_state())
  run_pass <- function(pass) permute_shard(c(payload, pass[1]), pass$is_own & is_own)
  merge_shards(lapply(passes, run_pass))
}

# Whether workers would beat this process's threads, once the model has been sent to them.
is_worth_sharding <- function(job, attempt) {
  cost <- engine_cost(attempt$mixer)
  if (is.null(cost) || count_workers() <= job$threads) {
    return(FALSE)
  }
  run <- describe_run(job, attempt)
  !run$keeps && is_long(cost * run$n_rows * job$rounds * sum(run$is_active))
}

# Give each worker every draw and a share of the groups.
permute_on_workers <- function(job, attempt, is_own) {
  mixer <- attempt$mixer
  # The model and the data travel once, with the mixer.
  task <- as.list(attempt$task)
  attempt[c("task", "mixer")] <- list(
    task[setdiff(names(task), c("model_call", "adapter", "data"))],
    NULL
  )
  pool <- mixer_pool(list(job = job, attempt = attempt, mixer = mixer, state = random_state()))
  shard <- cumsum(can_move(mixer, job$groups) & is_own) %% pool$size
  shares <- lapply(unique(shard), function(at) shard == at & is_own)
  merge_shards(pool_map(pool, shares, permute_shard))
}

# `parts`: a list of what `permute_shard()` gives.
merge_shards <- function(parts) {
  set_random_state(parts[[1]]$state)
  merge <- function(scores, part) merge_scores(scores, part$scores, part$is_own)
  Reduce(merge, parts[-1], parts[[1]]$scores)
}

# Some scores, with those of some groups taken from others.
merge_scores <- function(scores, others, is_own) {
  for (at in seq_along(scores)) {
    scores[[at]]$permuted[is_own, ] <- others[[at]]$permuted[is_own, ]
    scores[[at]]$n_missing[is_own] <- others[[at]]$n_missing[is_own]
    own <- lapply(others[[at]]$spreads, `[`, is_own)
    scores[[at]]$spreads <- Map(replace, scores[[at]]$spreads, list(is_own), own)
  }
  scores
}

# `payload`: a list: the `job`, the `attempt`, its `mixer` and the `state` of R's generator.
permute_shard <- function(payload, is_own) {
  attempt <- replace(payload$attempt, "mixer", payload["mixer"])
  attempt$task <- changed(attempt$task, data = payload$mixer$data)
  without_draws({
    set_random_state(payload$state)
    list(scores = permute(payload$job, attempt, is_own), is_own = is_own, state = random_state())
  })
}
