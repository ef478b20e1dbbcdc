test_that("the bindings refuse unknown, missing and mistyped fields", {
  score <- function(loss = list(name = "mse", parameter = NULL), target = list(y = c(1, 2))) {
    checked(.Call(wrap__loss_score, loss, target, c(1, 4)))$loss
  }
  refuses <- function(code, message) expect_error(code, message, class = "modelparts_error_engine")

  expect_equal(score(), 2)
  expect_equal(score(target = list(y = c(1, 2), weights = NULL)), 2)
  refuses(score(target = list(y = c(1, 2), weight = c(1, 3))), "`weight` is not known")
  refuses(score(target = list(y = c(1, 2), y = c(1, 2))), "given twice")
  refuses(score(target = list(y = c("1", "2"))), "numbers in the field `y`")
  refuses(score(target = c(1, 2)), "a list")
  refuses(score(list(name = "mse")), "`parameter` is missing")
  refuses(score(list(name = 1, parameter = NULL)), "one string")
  refuses(score(list(name = "pinball", parameter = c(0.1, 0.9))), "one number")
  refuses(score(list(name = "pinball", parameter = NULL)), "needs its parameter")
  refuses(checked(.Call(wrap__null_p_values, 1, cbind(1, 2), "gaussian")), "one of")
})
