#' The state of R's generator, or `NULL` before its first use
#' @noRd
random_state <- function() globalenv()$.Random.seed

#' Set the state of R's generator
#' @param state An integer vector, or `NULL`.
#' @noRd
set_random_state <- function(state) {
  if (is.null(state)) {
    rlang::env_unbind(globalenv(), ".Random.seed")
  } else {
    rlang::env_poke(globalenv(), ".Random.seed", state)
  }
}

#' Evaluate code without moving R's generator
#' @param code An expression.
#' @param seed A whole number from which the code draws, or `NULL` for the current state.
#' @noRd
without_draws <- function(code, seed = NULL) {
  state <- random_state()
  on.exit(set_random_state(state))
  if (!is.null(seed)) {
    set.seed(seed, "Mersenne-Twister", "Inversion", "Rejection")
  }
  code
}

#' The given seed, or one drawn from R's generator
#' @param seed A whole number, or `NULL`.
#' @noRd
seed_or_draw <- function(seed) check_seed(seed) %||% as.double(sample.int(.Machine$integer.max, 1))

#' Evaluate code from a private seed, and see what it takes from R's generator
#' @param code An expression.
#' @param seed A whole number.
#' @return A list: the `value`, the `state` afterwards, and the `draw`, which is `"nothing"`,
#'   `"uniform"` or `"index"` where the engine can replay it, and otherwise `"unknown"`.
#' @noRd
observe_draws <- function(code, seed = 914230571) {
  after <- function(draw) {
    without_draws(list(value = draw, state = random_state()), seed)
  }
  observed <- after(code)
  ends_like <- function(draw) identical(after(draw)$state, observed$state)
  observed$draw <- if (ends_like(NULL)) {
    "nothing"
  } else if (ends_like(stats::runif(1))) {
    "uniform"
  } else if (ends_like(sample.int(1e5, 1))) {
    "index"
  } else {
    "unknown"
  }
  observed
}

#' The state for the engine's copy of R's default generator, or `NULL` for any other kind
#' @noRd
twister_state <- function() {
  state <- random_state()
  is_twister <- state[1] %% 100 == 3
  uses_rejection <- state[1] %/% 10000 == 1
  if (is_twister && uses_rejection && length(state) == 626) state[-1]
}
