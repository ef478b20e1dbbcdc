# A predictor is a task's model, ready to predict. It is fixed once it is made. Methods may read:
#
# * `layout`, `probe`: what some first predictions have shown. `width`: a prediction's columns.
# * `reason`: why the engine is not used, or `NULL`. `remark`: that as a line for the user.
# * `threads`: a count.
#
# The rest is for `predictor*.R` and `mixer*.R` alone, and `make lint` holds them to that:
#
# * `model_call`: the task's. `engine_call`, `interceptor`: if the engine answers the innermost
#   `predict()`, the same with stand-ins, and what those share.
# * `asked`, `answers`: the probe's calls of `predict()`, and the engine's answers to them.
#   `has_real_calls`: whether it left some to the real method.
# * `engine`: what the user asked for.
# * `structure`: what is proved about the code around the fit, or `NULL`. See `call_structure()`.
# * `link`, `company`: see `predictor-link.R` and `with_company()`.
#
# To predict rows with columns from other rows, a method binds it to them: see `mixer.R`.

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
  engine_call <- if (engine != "predict") with_stand_ins(task$model_call, interceptor)
  probe <- if (!is.null(engine_call)) {
    probe_engine(task, engine_call, interceptor, if (is_thorough) size)
  }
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
  fields <- list(
    model_call = task$model_call,
    engine = engine,
    threads = threads,
    asked = interceptor$asked
  )
  if (is.null(reason)) {
    private <- c("structure", "answers", "has_real_calls")
    fields[c("engine_call", "interceptor", private)] <- c(
      list(engine_call, interceptor),
      probe[private]
    )
    probe[private] <- NULL
  } else {
    check_engine_optional(engine, reason)
    fields[c("reason", "remark")] <- list(
      reason,
      if (has_fit && engine != "predict") engine_remark(reason)
    )
    probe <- probe_function(task, size)
  }
  caution_unseen_levels(unseen_levels(task$data, task$levels))
  losses <- losses(task_type(task, probe$raw))
  if (task$origin == "dalex") {
    check_dalex_predicts(task, losses)
  }
  layout <- find_layout(task, probe, losses)
  probe$predicted <- read_predictions(probe$raw, layout, nrow(probe$data))
  fixed(c(fields, list(layout = layout, probe = probe, width = ncol(probe$predicted))))
}

describe_model <- function(task) {
  class <- class(task$model_call$model)[1]
  if (is.null(task$adapter$framework$swap)) {
    paste("models of class", quoted(class))
  } else {
    paste("the model inside this", class)
  }
}

# A predictor that calls the real model.
without_engine <- function(predictor, reason) {
  check_engine_optional(predictor$engine, reason)
  changed(
    predictor,
    engine_call = NULL,
    interceptor = NULL,
    structure = NULL,
    answers = NULL,
    reason = reason,
    remark = engine_remark(reason)
  )
}

# A predictor that keeps another package's description only if that also holds on some new rows.
checked_on <- function(predictor, data) {
  is_stated <- function(answer) answer$reading$adapter$engine$is_stated
  if (!any(vapply(predictor$answers, is_stated, NA))) {
    return(predictor)
  }
  # The engine leaves a single row to the model.
  rows <- c(1L, union(telling_rows(data, 1000), extreme_rows(data, 200)))
  ask <- function(predictor) suppressWarnings(predict_rows(predictor, data, rows))
  found <- ask(predictor)
  real <- ask(changed(predictor, interceptor = NULL))
  if (identical(is.na(found), is.na(real)) && predictions_agree(found, real)) {
    predictor
  } else {
    without_engine(predictor, "the engine's predictions differ from those of its predict()")
  }
}

engine_remark <- function(reason) paste0("The engine was not used for this model: ", reason, ".")

engines <- c("auto", "native", "predict")

# A task whose target is on the scale of its predictor's predictions.
# `losses`: a list of losses. Only one of the user's own may expect two scales.
with_matching_scale <- function(task, predictor, losses) {
  predict <- function(rows) suppressWarnings(predict_rows(predictor, task$data, rows))
  is_checked <- any(vapply(losses, `[[`, "", "needs") == "number")
  on_model_scale(task, predictor$layout, predictor$probe, predict, is_checked)
}
