# From the scores of a job to its result.

# The result, or the list of results, of finished jobs.
# `outcomes`: a list of what `run_job()` gives.
permutation_results <- function(outcomes, losses = NULL) {
  first <- outcomes[[1]]
  label <- first$attempt$task$label
  if (length(losses) < 2 && is.null(first$attempt$subgroups)) {
    return(permutation_result(
      first$scores[[1]],
      first$attempt$measures[[1]],
      label,
      first$job,
      first$attempt
    ))
  }
  of_outcome <- function(outcome) {
    measures <- outcome$attempt$measures
    name <- function(measure) toString(c(if (length(losses) > 1) measure$key, measure$subgroup))
    names <- vapply(measures, name, "")
    labels <- paste0(label, ": ", names)
    results <- Map(
      permutation_result,
      outcome$scores,
      measures,
      labels,
      list(outcome$job),
      list(outcome$attempt)
    )
    stats::setNames(results, names)
  }
  key <- function(loss) loss[["key"]] %||% ""
  measures <- unlist(lapply(outcomes, function(outcome) outcome$attempt$measures), FALSE)
  places <- match(vapply(measures, key, ""), vapply(losses, key, ""))
  results <- unlist(lapply(outcomes, of_outcome), FALSE)
  structure(results[order(places)], class = c("modelparts_list", "list"))
}

permutation_result <- function(scores, measure, label, job, attempt) {
  task <- attempt$task
  losses <- unname(rbind(scores$full, scores$permuted, scores$baseline))
  means <- rowMeans(losses)
  if (job$type == "ratio" && means[1] <= 0) {
    fail_ratio(means[1])
  }
  variables <- c(reserved_names[1], names(job$groups), reserved_names[2])
  ranked <- c(1, 1 + order(means[seq_along(job$groups) + 1]), length(means))
  n_rounds <- if (ncol(losses) > 1) ncol(losses) else 0
  values <- c(means[ranked], if (n_rounds > 0) losses)
  table <- new_frame(
    variable = c(variables[ranked], rep(variables, n_rounds)),
    permutation = rep(as.double(0:n_rounds), each = length(variables)),
    dropout_loss = switch(
      job$type,
      raw = values,
      difference = values - means[1],
      ratio = values / means[1]
    ),
    label = label
  )
  structure(
    table,
    class = c("modelparts", "model_parts", "feature_importance_explainer", "data.frame"),
    B = job$rounds,
    loss_name = measure$loss_name,
    loss = measure$name,
    type = job$type,
    N = min(job$sample_size, nrow(task$data)),
    task = job$layout$type,
    positive = job$layout$positive,
    engine = if (route_of(attempt$mixer) == "function") "predict" else "native",
    route = route_of(attempt$mixer),
    engine_reason = attempt$mixer$predictor$reason,
    format = result_format,
    details = list(permutation_details(scores, measure, label, job, attempt))
  )
}
