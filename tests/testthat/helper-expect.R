expect_fault <- function(code, kind, regexp = NULL) {
  expect_error(code, regexp, class = paste0("modelparts_error_", kind))
}

expect_same_table <- function(found, expected, tolerance = 1e-9) {
  expect_identical(found$permutation, expected$permutation)
  rows <- function(x) order(x$permutation, x$variable)
  expect_identical(found$variable[rows(found)], expected$variable[rows(expected)])
  # Rounding may order two equal means either way, so their losses are compared in place too.
  expect_identical(
    found$variable[found$permutation > 0],
    expected$variable[expected$permutation > 0]
  )
  gaps <- c(
    found$dropout_loss - expected$dropout_loss,
    found$dropout_loss[rows(found)] - expected$dropout_loss[rows(expected)]
  )
  expect_lte(max(abs(gaps)), tolerance * max(abs(expected$dropout_loss)))
}

# Every row and the generator's final state must equal DALEX's, on each engine.
expect_parity <- function(explainer, ..., engines = c("native", "predict"), tolerance = 1e-9) {
  force(explainer)
  run <- function(f, ...) {
    withr::with_preserve_seed({
      set.seed(11)
      list(table = f(explainer, ...), state = globalenv()$.Random.seed)
    })
  }
  expected <- run(DALEX::model_parts, ...)
  expect_gt(stats::sd(expected$table$dropout_loss), 0)
  for (engine in engines) {
    found <- run(model_parts, ..., engine = if (engine == "native") "auto" else engine)
    expect_identical(attr(found$table, "engine"), engine, info = attr(found$table, "engine_reason"))
    expect_same_table(found$table, expected$table, tolerance)
    expect_identical(found$table$label, expected$table$label)
    expect_identical(
      attributes(found$table)[c("B", "loss_name")],
      attributes(expected$table)[c("B", "loss_name")]
    )
    expect_identical(found$state, expected$state)
  }
}

# The engine must read the model, and agree with the model's own predict().
expect_native <- function(explainer, ..., tolerance = 1e-9) {
  run <- function(engine) {
    suppressWarnings(model_parts(explainer, ..., B = 2, seed = 3, engine = engine))
  }
  found <- run("auto")
  expect_identical(attr(found, "engine"), "native", info = attr(found, "engine_reason"))
  expect_gt(stats::sd(found$dropout_loss), 0)
  expect_same_table(found, run("predict"), tolerance)
}

expect_fallback <- function(explainer, reason, ...) {
  found <- model_parts(explainer, ..., B = 1, seed = 3)
  expect_identical(attr(found, "engine"), "predict")
  expect_match(attr(found, "engine_reason"), reason)
}

expect_draws <- function(plot) {
  withr::local_pdf(NULL)
  expect_s3_class(plot, "ggplot")
  expect_no_warning(expect_no_message(print(plot)))
}

# A stand-in must give predict()'s answer and take its draws. Returns the stand-in's interceptor.
expect_same_answer <- function(fit, newdata, ...) {
  interceptor <- new_interceptor(2)
  withr::defer(clear_interceptor(interceptor))
  ask <- function(model) {
    observe_draws(suppressWarnings(predict_generic(fit, model_adapter(fit))(model, newdata, ...)))
  }
  expect_equal(intercept(interceptor, ask(stand_in(fit, interceptor))), ask(fit), tolerance = 1e-10)
  interceptor
}

expect_stand_in <- function(fit, newdata, ...) {
  expect_null(expect_same_answer(fit, newdata, ...)$reason)
}

expect_left_to_predict <- function(fit, newdata, reason, ...) {
  expect_match(expect_same_answer(fit, newdata, ...)$reason, reason)
}
