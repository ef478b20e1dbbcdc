# Which combinations of model, framework, task, container and method are run, and how one is made.

conformance_containers <- list(
  "data frame" = identity,
  tibble = function(x) tibble::as_tibble(x),
  data.table = function(x) data.table::as.data.table(x),
  dense = function(x) as.matrix(x),
  sparse = function(x) {
    loadNamespace("Matrix")
    methods::as(as.matrix(x), "CsparseMatrix")
  }
)

conformance_data <- function(task, is_numeric, seed) {
  withr::local_seed(seed)
  n <- 100
  x <- data.frame(a = rnorm(n), b = rnorm(n), g = gl(3, 1, n, c("p", "q", "r")), spare = rnorm(n))
  signal <- 2 * x$a + x$b * (1 + (x$g == "r")) + 1.5 * (x$g == "q") + rnorm(n)
  if (is_numeric) {
    x$g <- as.integer(x$g) - 1
  }
  classes <- function(labels) cut(rank(signal + rnorm(n)), length(labels), labels)
  y <- switch(
    task,
    regression = signal,
    binary = classes(c("no", "yes")),
    multiclass = classes(c("fair", "good", "top")),
    survival = survival::Surv(exp(-signal / 3), runif(n) < 0.8)
  )
  list(x = x, y = y)
}

containers_for <- function(entry, framework) {
  frames <- c("data frame", "tibble", "data.table")
  if (framework$needs != "fit") {
    frames
  } else if (entry$numeric && isTRUE(framework$as_given)) {
    entry$matrices
  } else {
    c(frames, entry$matrices)
  }
}

methods_for <- function(entry, task, framework) {
  has_coefficients <- entry$linear && framework == "bare" && task != "multiclass"
  c(
    "groups",
    if (task != "survival") "all pairs",
    "sampled Shapley values",
    if (entry$native) "default Shapley values",
    "effects",
    "LIME",
    "surrogate",
    if (!is.null(entry$gain)) "gain",
    if (has_coefficients) "coefficients"
  )
}

# A bare model meets every task, container and method. In the other frameworks these take turns,
# unless MODELPARTS_CROSS is "full", which runs every task and method in each.
conformance_plan <- function(is_full = Sys.getenv("MODELPARTS_CROSS") == "full") {
  in_turn <- function(choices, turn) choices[turn %% length(choices) + 1]
  plan <- list()
  for (model in grep(Sys.getenv("MODELPARTS_MODELS"), names(conformance_models), value = TRUE)) {
    entry <- conformance_models[[model]]
    for (name in setdiff(names(conformance_frameworks), entry$without)) {
      framework <- conformance_frameworks[[name]]
      containers <- containers_for(entry, framework)
      tasks <- entry$only[[framework$needs]]
      tasks <- if (is.null(tasks)) entry$tasks else tasks
      n_tasks <- length(tasks)
      count <- if (name == "bare") {
        max(length(containers), n_tasks)
      } else if (is_full) {
        n_tasks
      } else {
        1
      }
      # Shifts that do not depend on the other entries keep a case the same when one is added.
      shift <- sum(utf8ToInt(model))
      turn <- match(name, names(conformance_frameworks))
      for (at in seq_len(if (is.null(entry[[framework$needs]])) 0 else count)) {
        task <- in_turn(tasks, shift + turn + at)
        methods <- setdiff(methods_for(entry, task, name), framework$without)
        has_all <- is_full || name == "bare" && at <= n_tasks
        plan[[length(plan) + 1]] <- list(
          model = model,
          framework = name,
          task = task,
          container = in_turn(containers, shift %/% 3 + turn + at),
          methods = if (has_all) methods else in_turn(methods, shift + turn + at)
        )
      }
    }
  }
  plan
}

# Fits the model, and gives it with held-out rows, its own predictions and a maker of explainers.
local_case <- function(planned, frame = parent.frame()) {
  entry <- conformance_models[[planned$model]]
  framework <- conformance_frameworks[[planned$framework]]
  contain <- conformance_containers[[planned$container]]
  is_bare <- framework$needs == "fit"
  is_numeric <- planned$container %in%
    c("dense", "sparse") ||
    (entry$numeric && (is_bare || isTRUE(framework$as_given)))
  if (framework$needs == "parsnip") {
    # parsnip looks for its contrasts on the search path.
    hushed(withr::local_package("parsnip", .local_envir = frame))
  }
  training <- conformance_data(planned$task, is_numeric, 1)
  # No model learns from `spare`. One that knows columns by position sees it as a constant.
  training$x$spare <- if (is_bare && is_numeric) 0
  x <- if (is_bare) contain(training$x) else training$x
  model <- seeded(hushed(framework$fit(entry, x, training$y, planned$task)))
  own <- function(model, newdata, ...) plain_predictions(framework$predict(entry, model, newdata))
  if (isTRUE(framework$yhat)) {
    local_yhat(model, own, frame)
  }
  keep_draws <- if (isFALSE(framework$draws)) withr::with_preserve_seed else identity
  case <- c(planned[c("framework", "task")], conformance_data(planned$task, is_numeric, 2))
  c(
    case,
    list(
      entry = entry,
      model = model,
      inner = function() framework$inner(model),
      contain = contain,
      own = function(x) keep_draws(own(model, contain(x))),
      explain = function(data, y) framework$explain(model, data, y, planned$task, own)
    )
  )
}
