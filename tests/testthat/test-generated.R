# MODELPARTS_SEEDS picks other set-ups, as in "1:2000" or "17,250".

expect_generated <- function(setup) {
  own <- function(x) suppressWarnings(setup$own(setup$model, x))
  kept <- !is.na(seeded(own(setup$x)))
  has_warned <- FALSE
  # The models' own packages warn too, about gaps and ranks.
  note <- function(warning) {
    has_warned <<- has_warned || inherits(warning, "modelparts_warning_missing")
    invokeRestart("muffleWarning")
  }
  run_loops <- function() {
    explainer <- suppressWarnings(
      as_explainer(setup$model, setup$x, setup$y, predict_function = setup$predict_function)
    )
    run <- function() model_parts(explainer, setup$loss, N = setup$size, B = 2)
    expect_loop(
      function() withCallingHandlers(run(), warning = note),
      function() loop_losses(own, setup$x[kept, ], setup$y[kept], setup$loss, setup$size, 2),
      setup$native,
      setup$tolerance,
      setup$about
    )
  }
  expect_untouched(run_loops(), setup$model, setup$x, function() own(setup$x), setup$about)
  expect_identical(has_warned, !all(kept), info = setup$about)
}

for (seed in generator_seeds()) {
  test_that(paste("set-up", seed, "gives the losses of a loop over its own predictions"), {
    setup <- generate_setup(seed)
    withCallingHandlers(
      expect_generated(setup),
      error = function(error) {
        if (!inherits(error, "expectation")) rlang::abort(setup$about, parent = error)
      }
    )
  })
}

for (seed in generator_seeds()) {
  setup <- generate_everyday(seed)
  test_that(paste("what DALEX gets right is neither refused nor changed.", setup$about), {
    theirs <- dalex(setup$model, setup$x, setup$y, predict_function = setup$own)
    ours <- as_explainer(setup$model, setup$x, setup$y, predict_function = setup$own)
    expected <- seeded(DALEX::model_parts(theirs, setup$loss, B = 2))
    at_value <- function(value) mean(setup$own(setup$model, transform(setup$x, a = value)))
    for (explainer in list(theirs, ours)) {
      # A model that is worse than chance gets a warning.
      found <- seeded(suppressWarnings(model_parts(explainer, setup$loss, B = 2)))
      expect_same_table(found, expected, 1e-6)
      expect_engine(found, TRUE)
      effects <- model_effects(explainer, "a", grid = list(a = -1:1))
      expect_equal(effects$effect, vapply(-1:1, at_value, 1), tolerance = 1e-6)
    }
  })
}

test_that("seeds can be given as ranges and lists", {
  expect_equal(generator_seeds("3:5,9"), c(3, 4, 5, 9))
})
