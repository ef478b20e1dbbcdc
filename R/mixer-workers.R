# Sending a mixer to workers. The engine's models cannot travel, so each worker reads its own.

# A pool whose payload holds a `mixer`.
mixer_pool <- function(payload) {
  mixer <- payload$mixer
  model_call <- mixer$predictor$model_call
  new_pool(
    payload,
    mixer$predictor$threads,
    functions = c(model_call$predict, model_code(model_call$model, colnames(mixer$data))),
    objects = list(model_call$model, mixer$data),
    pack = pack_mixer,
    unpack = unpack_mixer
  )
}

pack_mixer <- function(payload) {
  fields <- as.list(payload$mixer$predictor)
  model_call <- fields$model_call
  engine <- model_call$adapter$engine
  model_call["model"] <- list((engine$to_worker %||% identity)(model_call$model))
  # An adapter holds another copy of the model.
  fields$model_call <- replace(model_call, "adapter", list(NULL))
  fields[c("engine_call", "interceptor", "structure", "asked", "answers")] <- NULL
  payload$packing <- list(
    on_worker = engine$on_worker,
    is_known_code = payload$mixer$predictor$interceptor$is_known_code
  )
  payload$mixer$predictor <- fields
  if (is_in_engine(payload$mixer)) {
    payload$mixer$shortcut[c("reading", "data", "features")] <- NULL
  }
  payload
}

unpack_mixer <- function(payload, threads) {
  fields <- replace(payload$mixer$predictor, "threads", threads)
  packing <- payload$packing
  if (!is.null(packing$on_worker)) {
    fields$model_call$model <- packing$on_worker(fields$model_call$model, threads)
  }
  fields$model_call$adapter <- try_or(adapter_of(fields$model_call$model))
  if (!is.null(packing$is_known_code)) {
    fields$interceptor <- new_interceptor(threads, packing$is_known_code, fields$model_call)
    fields$engine_call <- with_stand_ins(fields$model_call, fields$interceptor)
  }
  if (is_in_engine(payload$mixer)) {
    seen <- capture_features(fields$engine_call, fields$interceptor, fields$probe$data)
    payload$mixer$shortcut$reading <- seen$reading
  }
  payload$mixer$predictor <- fixed(fields)
  payload
}

# Functions whose globals are the user's own that a model needs: in its formula, or as a method.
model_code <- function(model, columns) {
  formula <- model_formula(model, NULL)
  home <- attr(formula, ".Environment") %||% globalenv()
  needs <- if (inherits(formula, "formula")) {
    constants <- setdiff(all.vars(formula[[length(formula)]]), columns)
    is_found <- vapply(constants, exists, NA, envir = home)
    c(setdiff(all.names(formula), all.vars(formula)), constants[is_found])
  }
  using <- function(names, env) {
    as.function(list(as.call(c(quote(list), lapply(names, as.name)))), env)
  }
  list(
    if (is.function(model)) model,
    using(needs, home),
    using(intersect(paste0("predict.", class(model)), names(globalenv())), globalenv())
  )
}
