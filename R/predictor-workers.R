# Sending a predictor to workers. The engine's models cannot travel, so each worker reads its own.

# A pool whose payload holds a predictor.
predictor_pool <- function(payload, data) {
  predictor <- payload$predictor
  model_call <- predictor$model_call
  new_pool(
    payload,
    predictor$threads,
    functions = c(model_call$predict, model_code(model_call$model, colnames(data))),
    objects = list(model_call$model, data),
    pack = pack_predictor,
    unpack = unpack_predictor
  )
}

pack_predictor <- function(payload) {
  predictor <- payload$predictor
  engine <- predictor$model_call$adapter$engine
  predictor$model_call["model"] <- list((engine$to_worker %||% identity)(
    predictor$model_call$model
  ))
  # An adapter holds another copy of the model.
  predictor$model_call$adapter <- NULL
  predictor$on_worker <- engine$on_worker
  predictor$is_known_code <- predictor$interceptor$is_known_code
  predictor[c("engine_call", "interceptor", "structure", "asked")] <- NULL
  predictor$probe$answers <- NULL
  if (!is.null(predictor$shortcut)) {
    predictor$shortcut[c("reading", "data", "features")] <- NULL
  }
  `[[<-`(payload, "predictor", predictor)
}

unpack_predictor <- function(payload, threads) {
  predictor <- payload$predictor
  predictor$threads <- threads
  if (!is.null(predictor$on_worker)) {
    predictor$model_call$model <- predictor$on_worker(predictor$model_call$model, threads)
  }
  predictor$model_call$adapter <- try_or(adapter_of(predictor$model_call$model))
  if (predictor$route != "function") {
    predictor$interceptor <- new_interceptor(threads, predictor$is_known_code, predictor$model_call)
    predictor$engine_call <- with_stand_ins(predictor$model_call, predictor$interceptor)
  }
  if (predictor$route == "direct") {
    seen <- capture_features(predictor$engine_call, predictor$interceptor, predictor$probe$data)
    predictor$shortcut$reading <- seen$reading
  }
  `[[<-`(payload, "predictor", predictor)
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
