# A predictor answers "these rows, with these columns from those rows". It owns the checks, the
# fallback, the chunks and the workers. Methods ask it for what they need, and never for its route:
#
# * direct: the engine mixes the features itself (`predictor-direct.R`).
# * through: R runs the user's and the framework's code, and the engine answers the innermost
#   predict() (`predictor-through.R`).
# * function: R runs everything (`predictor-function.R`).
#
# It is a list:
#
# * `route`, `reason`: a string each. The second says why the engine is not used, or is `NULL`.
# * `model_call`: the task's. `engine_call`, `interceptor`: the same with stand-ins, and their interceptor.
# * `layout`, `probe`: what some first predictions have shown.
# * `asked`: the calls of `predict()` that those took, as the interceptor has them.
# * `engine`, `threads`: what the user asked for.
# * `structure`: what is proved about the code around the fit, or `NULL`. See `call_structure()`.
#
# `for_rows()` adds what a run on particular rows needs.

# Probe a task, and make a predictor that is freed when the calling function returns.
# `size`: the rows with which to probe a model that is not read.
local_predictor <- function(
  task,
  losses,
  engine,
  threads,
  size = 1000,
  is_thorough = FALSE,
  frame = parent.frame()
) {
  interceptor <- new_interceptor(threads, is_known_code(task), task$model_call)
  defer(function() clear_interceptor(interceptor), frame)
  predictor <- list(model_call = task$model_call, engine = engine, threads = threads)
  engine_call <- if (engine != "predict") with_stand_ins(task$model_call, interceptor)
  probe <- if (!is.null(engine_call)) {
    probe_engine(task, engine_call, interceptor, if (is_thorough) size)
  }
  predictor$asked <- interceptor$asked
  has_fit <- interceptor$n_fits > 0 || is_readable(task$adapter)
  reason <- if (engine == "predict") {
    "engine = \"predict\" was asked for"
  } else if (!has_fit) {
    paste("the engine does not read", describe_model(task))
  } else if (is.null(probe)) {
    "the predict function does not call predict() on the model"
  } else {
    probe$reason
  }
  if (is.null(reason)) {
    predictor[c("engine_call", "interceptor", "structure")] <- list(
      engine_call,
      interceptor,
      probe$structure
    )
    predictor <- on_route(predictor, "through")
  } else {
    predictor <- without_engine(predictor, reason, is_readable = has_fit && engine != "predict")
    probe <- probe_function(task, size)
  }
  caution_unseen_levels(unseen_levels(task$data, task$levels))
  losses <- losses(task_type(task, probe$raw))
  if (task$origin == "dalex") {
    check_dalex_predicts(task, losses)
  }
  predictor$layout <- find_layout(task, probe, losses)
  probe$predicted <- read_predictions(probe$raw, predictor$layout, nrow(probe$data))
  predictor$probe <- probe
  predictor
}

describe_model <- function(task) {
  class <- class(task$model_call$model)[1]
  if (is.null(task$adapter$framework$swap)) {
    paste("models of class", quoted(class))
  } else {
    paste("the model inside this", class)
  }
}

on_route <- function(predictor, route) {
  predictor$route <- route
  structure(predictor, class = paste0("modelparts_", unique(c(route, "function"))))
}

# A predictor that calls the real model.
without_engine <- function(predictor, reason, is_readable = TRUE) {
  if (predictor$engine == "native") {
    fail(
      "native",
      c(
        "The native engine cannot score this model: {reason}.",
        i = "Use {.code engine = \"auto\"} to call its predict function instead."
      )
    )
  }
  predictor[c("engine_call", "interceptor", "structure")] <- NULL
  predictor$reason <- reason
  predictor$remark <- if (is_readable) {
    paste0("The engine was not used for this model: ", reason, ".")
  }
  on_route(predictor, "function")
}

# The predictor for the next route, after one has failed.
fall_back <- function(predictor, reason) {
  without_shortcut(predictor) %||% without_engine(predictor, reason)
}

# A predictor that will not take the direct route again, or `NULL` if it was not on it.
without_shortcut <- function(predictor) {
  if (predictor$route == "direct") {
    predictor[c("structure", "shortcut")] <- NULL
    on_route(predictor, "through")
  }
}

engines <- c("auto", "native", "predict")

# A task whose target is on the scale of its predictor's predictions.
# `losses`: a list of losses. Only one of the user's own may expect two scales.
with_matching_scale <- function(task, predictor, losses) {
  predict <- function(rows) suppressWarnings(predict_rows(predictor, task$data, rows))
  is_checked <- any(vapply(losses, `[[`, "", "needs") == "number")
  on_model_scale(task, predictor$layout, predictor$probe, predict, is_checked)
}
