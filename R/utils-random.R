# The state of R's generator, or `NULL` before its first use.
random_state <- function() globalenv()$.Random.seed

# Set the state of R's generator.
set_random_state <- function(state) {
  if (is.null(state)) {
    rlang::env_unbind(globalenv(), ".Random.seed")
  } else {
    rlang::env_poke(globalenv(), ".Random.seed", state)
  }
}

# Evaluate code without moving R's generator.
# `seed`: a whole number from which the code draws, or `NULL` for the current state.
without_draws <- function(code, seed = NULL) {
  state <- random_state()
  # Without a state to record them, R keeps the kinds of generator that were last used.
  kinds <- if (is.null(state)) RNGkind()
  on.exit({
    if (!is.null(kinds) && !identical(kinds, RNGkind())) {
      suppressWarnings(RNGkind(kinds[1], kinds[2], kinds[3]))
    }
    set_random_state(state)
    # This reads the kinds from the state, so that they outlast its removal.
    RNGkind()
  })
  if (!is.null(seed)) {
    set.seed(seed, "Mersenne-Twister", "Inversion", "Rejection")
  }
  code
}

# The given seed, or one drawn from R's generator.
seed_or_draw <- function(seed) check_seed(seed) %||% as.double(sample.int(.Machine$integer.max, 1))

# An index takes two uniforms for each try. These seeds need so many different tries that no two of
# the patterns in `find_draws()` end alike from both.
telling_seeds <- c(1952, 109)

# Evaluate code from a private seed.
# Gives a list: the `value`, the `seed`, and the generator's `state` afterwards.
observe_draws <- function(code, seed = telling_seeds[1]) {
  without_draws(list(value = code, seed = seed, state = random_state()), seed)
}

# Whether observed code took just these draws.
# `draws`: 0 for each `runif(1)`, and `n` for each `sample.int(n, 1)`.
took_draws <- function(observed, draws) {
  replay <- function() {
    for (n in draws) {
      if (n == 0) stats::runif(1) else sample.int(n, 1)
    }
  }
  identical(observe_draws(replay(), observed$seed)$state, observed$state)
}

# Draws that the engine can replay and that explain each observation, or `NULL`.
find_draws <- function(...) {
  explains <- function(draws) all(vapply(list(...), took_draws, NA, draws))
  # ranger takes a uniform, parsnip an index in its place, and an ensemble several of these.
  mixes <- function(n) asplit(unname(as.matrix(expand.grid(rep(list(c(1e5, 0)), n)))), 1)
  Find(explains, list(numeric(), 0, 1e5)) %||%
    Find(
      explains,
      c(
        lapply(c(mixes(2), mixes(3)), as.vector),
        lapply(4:12, rep.int, x = 1e5),
        list(numeric(min(..1$state[2], 100)))
      )
    )
}

# The state for the engine's copy of R's default generator, or `NULL` for any other kind.
twister_state <- function() {
  state <- random_state()
  is_twister <- state[1] %% 100 == 3
  uses_rejection <- state[1] %/% 10000 == 1
  if (is_twister && uses_rejection && length(state) == 626) state[-1]
}
