# Runs in several parts, each with every draw and a share of the groups.

#' One attempt at a job with a finite number of rounds, in as many parts as suit its predictor
#' @param job A job.
#' @param attempt An attempt.
#' @return As for `permute()`.
#' @noRd
permute_in_parts <- function(job, attempt) {
  n_rows <- min(job$sample_size, nrow(attempt$task$data))
  passes <- list_passes(attempt$predictor, job$groups, n_rows)
  if (length(passes) == 1 && identical(passes[[1]]$predictor, attempt$predictor)) {
    run <- if (is_worth_sharding(job, attempt)) permute_on_workers else permute
    return(run(job, attempt))
  }
  payload <- list(job = job, attempt = attempt, state = random_state())
  merge_shards(lapply(passes, function(pass) permute_shard(c(payload, pass[1]), pass$is_own)))
}

#' Whether workers would beat this process's threads, once the model has been sent to them
#' @param job A job.
#' @param attempt An attempt.
#' @noRd
is_worth_sharding <- function(job, attempt) {
  cost <- engine_cost(attempt$predictor)
  if (is.null(cost) || count_workers() <= job$threads) {
    return(FALSE)
  }
  run <- describe_run(job, attempt)
  !run$keeps && is_long(cost * run$n_rows * job$rounds * sum(run$is_active))
}

#' Give each worker every draw and a share of the groups
#' @inheritParams is_worth_sharding
#' @noRd
permute_on_workers <- function(job, attempt) {
  predictor <- attempt$predictor
  # The model travels once, with the predictor.
  task <- as.list(attempt$task)
  attempt[c("task", "predictor")] <- list(
    task[setdiff(names(task), c("model_call", "adapter"))],
    NULL
  )
  payload <- list(job = job, attempt = attempt, predictor = predictor, state = random_state())
  pool <- predictor_pool(payload, task$data)
  shard <- cumsum(can_move(predictor, job$groups)) %% pool$size
  merge_shards(pool_map(pool, lapply(unique(shard), `==`, shard), permute_shard))
}

#' @param parts A list of what `permute_shard()` gives.
#' @noRd
merge_shards <- function(parts) {
  set_random_state(parts[[1]]$state)
  merge <- function(scores, part) {
    for (at in seq_along(scores)) {
      scores[[at]]$permuted[part$is_own, ] <- part$scores[[at]]$permuted[part$is_own, ]
      own <- lapply(part$scores[[at]]$spreads, `[`, part$is_own)
      scores[[at]]$spreads <- Map(replace, scores[[at]]$spreads, list(part$is_own), own)
    }
    scores
  }
  Reduce(merge, parts[-1], parts[[1]]$scores)
}

#' @param payload A list: the `job`, the `attempt`, its `predictor` and the `state` of R's
#'   generator.
#' @param is_own A logical vector: the groups to score.
#' @noRd
permute_shard <- function(payload, is_own) {
  attempt <- replace(payload$attempt, "predictor", payload["predictor"])
  without_draws({
    set_random_state(payload$state)
    list(scores = permute(payload$job, attempt, is_own), is_own = is_own, state = random_state())
  })
}
