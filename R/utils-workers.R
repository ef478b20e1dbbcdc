# Sharing work among the workers of the user's future::plan().
#
# A pool's payload holds the model and the data. A worker keeps it between waves of work, and asks
# for it again if it turns out to be a new process.

worker_store <- new.env(parent = emptyenv())

# The number of workers in the plan, or 0 for the default of none.
count_workers <- function() {
  if (!isNamespaceLoaded("future") || inherits(future::plan(), "sequential")) {
    return(0)
  }
  # A scheduler's queue has no end.
  min(future::nbrOfWorkers(), 100)
}

# `functions`: a list of the user's functions, whose globals the workers need.
# `objects`: a list of the objects whose methods the workers need.
# `pack`, `unpack`: functions of this package that make the payload fit to travel, and restore it
#   given a worker's threads.
# Gives a pool. Without a plan, it works in this process.
new_pool <- function(
  payload,
  threads,
  functions = list(),
  objects = list(),
  pack = identity,
  unpack = NULL
) {
  survive_fork()
  pool <- list2env(
    list(payload = payload, pack = pack, size = count_workers(), is_sent = FALSE),
    parent = emptyenv()
  )
  if (pool$size == 0) {
    return(pool)
  }
  find_needs <- function(f) future::getGlobalsAndPackages(quote(f()), environment(), maxSize = Inf)
  adapters <- others_methods("model_adapter")
  needs <- lapply(Filter(is.function, c(functions, unname(adapters))), find_needs)
  globals <- unlist(lapply(needs, function(need) as.list(need$globals)), recursive = FALSE)
  globals <- c(globals[!names(globals) %in% names(adapters)], adapters)
  pool$parcel <- list(
    id = basename(tempfile("")),
    threads = max(threads %/% pool$size, 1),
    unpack = unpack,
    globals = globals[names(globals) != "f"],
    attached = unique(unlist(lapply(needs, `[[`, "packages"))),
    namespaces = unique(unlist(lapply(c(objects, globals), method_packages)))
  )
  pool
}

# The packages whose methods work on an object or, for a plain list, on its elements.
method_packages <- function(object) {
  if (rlang::is_bare_list(object)) {
    return(unlist(lapply(Filter(is.object, object), method_packages)))
  }
  methods <- list(find_method("predict", object, "stats"), find_method("[", object, "base"))
  homes <- lapply(Filter(rlang::is_closure, methods), function(method) topenv(environment(method)))
  c(
    vapply(Filter(isNamespace, homes), getNamespaceName, ""),
    if (isS4(object)) attr(class(object), "package")
  )
}

# Apply `work(payload, input)` to each input, with one input for each worker at a time.
pool_map <- function(pool, inputs, work, is_last = TRUE, progress = function(share) NULL) {
  waves <- split(seq_along(inputs), (seq_along(inputs) - 1) %/% max(pool$size, 1))
  results <- vector("list", length(inputs))
  for (wave in waves) {
    results[wave] <- if (pool$size == 0) {
      list(work(pool$payload, inputs[[wave]]))
    } else {
      run_wave(pool, inputs[wave], work, keep = !is_last || max(wave) < length(inputs))
    }
    progress(max(wave) / length(inputs))
  }
  results
}

run_wave <- function(pool, inputs, work, keep) {
  # The user chose to send the model, however large.
  rlang::local_options(future.globals.maxSize = Inf)
  if (inherits(future::plan(), "multicore")) {
    prepare_for_fork()
  }
  launch <- function(input, with_payload) {
    order <- list(id = pool$parcel$id, work = work, input = input, keep = keep)
    if (with_payload) {
      order[c("parcel", "payload")] <- list(pool$parcel, pool$pack(pool$payload))
    }
    future::future(
      quote(serve(order)),
      substitute = FALSE,
      globals = list(serve = serve_order, order = order),
      seed = NULL
    )
  }
  collect <- function(at, with_payload) {
    lapply(lapply(inputs[at], launch, with_payload), future::value)
  }
  replies <- without_draws(tryCatch(
    {
      replies <- collect(seq_along(inputs), !pool$is_sent)
      is_new <- vapply(replies, is.null, NA)
      replace(replies, is_new, collect(which(is_new), TRUE))
    },
    error = fail_wave
  ))
  pool$is_sent <- TRUE
  unwrap <- function(reply, input) {
    if (inherits(reply$value, "modelparts_retry") && !is.null(reply$value$error)) {
      # If stacking caused the fault, it comes again here and asks for the retry itself.
      work(pool$payload, input)
      fail_only_on_worker(reply$value$error)
    }
    if (inherits(reply$value, "condition")) stop(reply$value) else reply$value
  }
  unname(Map(unwrap, replies, inputs))
}

# Name the cause of an error from launching or collecting futures.
fail_wave <- function(error) {
  stop_if_exhausted(error)
  if (grepl("future.globals.maxSize|maximum allowed size", conditionMessage(error))) {
    fail(
      "worker",
      parent = error,
      c(
        "The model and data are too large to send to the workers, by the plan's size limit.",
        i = "Raise {.code options(future.globals.maxSize = )} and call {.fn future::plan} again, or
             use {.code future::plan(\"sequential\")}."
      )
    )
  }
  if (!inherits(error, "FutureError")) {
    stop(error)
  }
  fail(
    "worker",
    parent = error,
    c(
      "A worker stopped before it had finished, so there is no result.",
      i = "It may have run out of memory, or lack a package. Use fewer workers, or call
           {.fn future::plan} again to restart them."
    )
  )
}

fail_only_on_worker <- function(error) {
  fail(
    "worker",
    parent = error,
    c(
      "The model predicts in this process, but fails on a worker.",
      i = "Workers may lack an object or a package that it needs, or it may hold a pointer, which
           cannot be sent. Use {.code future::plan(\"sequential\")} to do without them."
    )
  )
}

# Say why the workers of a plan, if there is one, are left idle.
note_idle_workers <- function(why) {
  if (count_workers() > 0) {
    note("workers", "The workers are not used, and the model is called in turn here: ", why, ".")
  }
}

# Do one piece of work on a worker.
# Gives a list with the `value`, or `NULL` to ask for the payload.
serve_order <- function(order) {
  if (!is.null(order$payload)) {
    lapply(order$parcel$namespaces, loadNamespace)
    list2env(list(parcel = order$parcel, payload = order$payload, is_packed = TRUE), worker_store)
  }
  parcel <- worker_store$parcel
  if (!identical(parcel$id, order$id)) {
    return(NULL)
  }
  if (!order$keep) {
    on.exit(rlang::env_unbind(worker_store, c("parcel", "payload")))
  }
  suppressPackageStartupMessages(lapply(parcel$attached, require, character.only = TRUE))
  # The user's functions look for their globals here, as in any future.
  rlang::local_bindings(!!!parcel$globals, .env = globalenv())
  rlang::local_options(ranger.num.threads = parcel$threads)
  survive_fork()
  if (isNamespaceLoaded("lightgbm") && !is_fork()) {
    lightgbm::setLGBMthreads(parcel$threads)
  }
  if (worker_store$is_packed && !is.null(parcel$unpack)) {
    worker_store$payload <- parcel$unpack(worker_store$payload, parcel$threads)
    worker_store$is_packed <- FALSE
  }
  payload <- c(worker_store$payload, list(worker_threads = parcel$threads))
  list(
    value = tryCatch(
      order$work(payload, order$input),
      modelparts_retry = identity,
      modelparts_unreadable = identity
    )
  )
}

# `nanoseconds`: the estimated time of a run on one thread.
is_long <- function(nanoseconds) nanoseconds > 1e10
