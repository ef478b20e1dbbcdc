# Long native runs on a cluster.

#' Whether workers would beat this process's threads, once the model has been sent to them
#' @param job A native job.
#' @noRd
is_worth_sharding <- function(job) {
  task <- job$task
  cells <- min(job$sample_size, nrow(task$data)) * job$rounds * sum(lengths(job$features) > 0)
  is_builtin <- vapply(job$measures, function(measure) is.null(measure$fun), NA)
  count_workers() > job$threads &&
    all(is_builtin) &&
    is_long(cells * task$native$cost)
}

#' @param nanoseconds A number: the estimated time of a run on one thread.
#' @noRd
is_long <- function(nanoseconds) nanoseconds > 1e10

#' Give each worker every draw and a share of the groups
#' @param job A native job.
#' @noRd
permute_on_workers <- function(job) {
  payload <- c(job, list(state = random_state()))
  payload$task[c("native", "adapter")] <- NULL
  pool <- new_pool(payload, job$threads, objects = job$task[c("model", "data")])
  shard <- cumsum(lengths(job$features) > 0) %% pool$size
  parts <- pool_map(pool, lapply(unique(shard), `==`, shard), permute_shard)
  set_random_state(parts[[1]]$state)
  merge <- function(scores, part) {
    for (at in seq_along(scores)) {
      scores[[at]]$permuted[part$is_own, ] <- part$scores[[at]]$permuted[part$is_own, ]
      scores[[at]]$std_error[part$is_own] <- part$scores[[at]]$std_error[part$is_own]
    }
    scores
  }
  Reduce(merge, parts[-1], parts[[1]]$scores)
}

#' @param job A native job without its reading, and with the `state` of R's generator.
#' @param is_own A logical vector: the groups to score.
#' @noRd
permute_shard <- function(job, is_own) {
  job$threads <- job$worker_threads
  reading <- read_native(job$task, "native", job$threads)
  job$task$native <- verify_reading(reading, local_handle(reading$handle), job$task, job$threads)
  local_handle(job$task$native$handle)
  job$features[!is_own] <- list(integer())
  without_draws({
    set_random_state(job$state)
    list(scores = permute_here(job), is_own = is_own, state = random_state())
  })
}
